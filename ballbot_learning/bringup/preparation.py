"""From options to a run folder. All that can be refused is refused here, before anything moves."""

import dataclasses
import datetime
import os
import sys

from ballbot_learning import settings
from ballbot_learning.bringup.options import LATEST, RUNS, Options
from ballbot_learning.control.policy import Policy
from ballbot_learning.errors import ConfigError, PlanningError, RecordError, RefusedError
from ballbot_learning.experiment.acceptance import accepted_protocol, require_balance
from ballbot_learning.experiment.config import Config, load
from ballbot_learning.experiment.plugins import Plugins
from ballbot_learning.experiment.policy_file import load_policy
from ballbot_learning.files import new_folder, refuse_unless_empty
from ballbot_learning.learning.method import Method
from ballbot_learning.learning.methods import NO_METHOD
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.ros import namespaces
from ballbot_learning.ros.plants import HARDWARE, PLANTS
from ballbot_learning.runs.run import Run, lock
from ballbot_learning.runs.summary import is_complete, stored_status
from ballbot_learning.simulation.simulator import Simulator

FREE_ON_RESUME = ("limits.", "robot.topics.", "simulator.faults", "simulator.heading")
_OTHER_STARTS = (
    ". If refit made it and wrote a robot.yaml, give that as the last configuration file. "
    "Without a saved policy, a new one is planned within the limits"
)


def prepare(options: Options) -> tuple[Run, str]:
    """Create or reopen the run, and claim its namespace. Both are held until this process ends.

    A run that is complete gets no namespace, since nothing is to be started for it.
    """
    namespaces.absolute(options.namespace)
    try:
        return _reopen(options) if options.resume else _create(options)
    except OSError as error:
        raise RecordError(f"cannot use {error.filename or 'the run'}: {error.strerror}") from error


def prepare_drive(options: Options) -> tuple[Config, str, str]:
    """The settings, the plant and the claimed namespace of a robot that is only to be driven."""
    namespaces.absolute(options.namespace)
    config = load(options.config, _overrides(options), hardware=options.plant == HARDWARE)
    plant = _plant(options) or "rough"
    _try_plant(config, plant)
    require_balance(config)
    return config, plant, _claim(plant, options.namespace)


def date_and_time() -> str:
    """The present, as part of a folder's name."""
    return datetime.datetime.now().strftime("%Y-%m-%d_%H-%M-%S")


def _plant(options: Options) -> str | None:
    """A rehearsal takes the options of the real run, and puts a simulator in the robot's place."""
    return "rough" if options.rehearse and options.plant == HARDWARE else options.plant


def _claim(plant: str, namespace: str) -> str:
    if plant == HARDWARE:
        return namespaces.claim_hardware(namespace)
    return namespaces.claim_under(namespaces.SIMULATION, namespace)


def _create(options: Options) -> tuple[Run, str]:
    plant = options.plant or "rough"
    if plant not in PLANTS:
        raise ConfigError(f"the plant must be one of {', '.join(PLANTS)}, not {plant!r}")
    if options.run:
        refuse_unless_empty(options.run)
    start, base = _start(options, plant)
    config = load(options.config, _overrides(options), base=base, hardware=plant == HARDWARE)
    plant = _plant(options) or plant
    scored_alike = dataclasses.replace(config.task, weights=base.task.weights, cost=base.task.cost)
    if start and scored_alike != base.task:
        changes = settings.differences(base.task, config.task, "task")
        raise ConfigError(f"{options.start} was made for another task: {'; '.join(changes)}")
    start = start and start.for_ball(base.robot.ball.radius, config.robot.ball.radius)
    plugins, earlier = Plugins(options.plugin), []
    plugins.note_if_unused(config)
    if options.bags:
        method = config.learning.method
        if method == NO_METHOD or plugins.method_class(method).observe is Method.observe:
            raise ConfigError(
                "only the method refit, or one of yours with `observe`, can start from earlier bags"
            )
        from ballbot_learning.runs.earlier import earlier_recordings

        earlier = earlier_recordings(options.bags, config, plant, options.config)
    _try_plant(config, plant)
    try:
        initial = accepted_protocol(config, plugins, start, earlier).initial
    except PlanningError as error:
        raise PlanningError(f"{error}{_OTHER_STARTS if start else ''}") from error

    namespace = _claim(plant, options.namespace)
    with new_folder(options.run or RUNS / date_and_time(), numbered=not options.run) as path:
        lock(path)
        refuse_unless_empty(path)
        run = Run.create(path, config, plant, initial, earlier, options.namespace, plugins)
    if run.path.parent == RUNS.resolve() and run.path.name != LATEST.name:
        pointer = RUNS / f".{run.id}"
        pointer.symlink_to(run.path.name)
        pointer.replace(LATEST)
    return run, namespace


def _start(options: Options, plant: str) -> tuple[Policy | None, Config]:
    """A saved policy brings its settings along; to a real robot, only its task."""
    if not options.start:
        return None, Config()
    policy, made_for = load_policy(options.start)
    only_task = Config(Robot(made_for.robot.ball), made_for.task, made_for.planner)
    return policy, only_task if plant == HARDWARE else made_for


def _reopen(options: Options) -> tuple[Run, str]:
    """Nothing is written until the last check has passed."""
    from ballbot_learning.runs.incidents import incidents
    from ballbot_learning.runs.plugin_record import (
        check_against_record,
        keep_new_copies,
        require_plugins,
    )
    from ballbot_learning.runs.rollout_store import RolloutStore

    path = options.run or LATEST
    Run(path)
    lock(path)
    os.close(lock(path / "rollouts"))  # A recorder may have outlived its launcher.
    run = Run(path)
    config = _resumed_config(run, options)
    finished, damage = stored_status(run).finished, RolloutStore(run).damage()
    if damage and (finished or len(damage) > max(1, len(run.counted) / 2)):
        why = "it is finished" if finished else "most of it would have to be driven again"
        raise RecordError(
            f"{path} is left as it is, since {why}. {len(damage)} of its {len(run.counted)} "
            f"rollouts cannot be read; the first: {next(iter(damage.values()))}"
        )
    if is_complete(run):
        return run, ""
    incidents(run)
    plugins = Plugins(options.plugin)
    require_plugins(run, config, plugins)
    earlier = list(map(run.earlier, range(run.earlier_rollouts)))
    _try_plant(config, run.plant)
    protocol = config.protocol(plugins, run.policy(), earlier, run.ledger().purposes)
    if config.limits != run.config.limits:
        accepted_protocol(config, plugins, run.policy())
    if config.needs_plugin:
        check_against_record(run, protocol, damage)
    namespace = _claim(run.plant, options.namespace or run.namespace)

    run.settle_unfinished()
    for number, reason in damage.items():
        print(f"Rollout {number} is set aside, and will be repeated: {reason}", file=sys.stderr)
        run.discard(number, reason)
    if config != run.config:
        run.reconfigure(config)
    keep_new_copies(run, plugins)
    return run, namespace


def _resumed_config(run: Run, options: Options) -> Config:
    stored = run.config
    # Files stand for themselves: a key that has been taken out of one is a change too.
    base = Config(learning=stored.learning) if options.config else stored
    if options.config and options.start:
        base = dataclasses.replace(_start(options, run.plant)[1], learning=stored.learning)
    config = load(options.config, _overrides(options), base=base)
    if config.planner.basis_count is None:  # The run's policies have settled it.
        config = config.updated({"planner": {"basis_count": stored.planner.basis_count}})
    before, after = (
        dataclasses.replace(each, simulator=each.simulator.pinned(stored.robot))
        for each in (stored, config)
    )
    changes = [c for c in settings.differences(before, after) if not c.startswith(FREE_ON_RESUME)]
    if _plant(options) not in (None, run.plant):
        changes.append(f"the plant was {run.plant} and is now {_plant(options)}")
    if options.rehearse and run.plant == HARDWARE:
        changes.append("it ran on hardware, and a rehearsal is simulated")
    if changes:
        raise RefusedError(f"{options.run or LATEST} cannot be resumed: {'; '.join(changes)}")
    return config


def _try_plant(config: Config, plant: str) -> None:
    """Build a simulated plant as its node will."""
    if plant != HARDWARE:
        Simulator(config.robot, plant, 0, config.simulator)


def _overrides(options: Options) -> dict[str, object]:
    given = {name: getattr(options, name) for name in ("method", "iterations", "repeats", "seed")}
    return {"learning": {name: value for name, value in given.items() if value is not None}}
