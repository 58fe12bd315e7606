"""From options to a run folder. All that can be refused is refused here, before anything moves."""

import dataclasses
import datetime
import itertools
import os
from pathlib import Path

from ballbot_learning import settings
from ballbot_learning.control.policy import Policy
from ballbot_learning.errors import ConfigError, PlanningError, RecordError, RefusedError
from ballbot_learning.experiment.config import Config, load
from ballbot_learning.experiment.protocol import Protocol
from ballbot_learning.nodes.options import HARDWARE, LATEST, PLANTS, RUNS, Options
from ballbot_learning.recording.files import write_whole
from ballbot_learning.recording.policy_file import load_policy
from ballbot_learning.recording.run import Run, lock, refuse_unless_empty
from ballbot_learning.simulation.simulator import Simulator

MOST_EARLIER_ROLLOUTS = 200
FREE_ON_RESUME = ("limits.", "simulator.faults", "simulator.heading")


def prepare(options: Options) -> Run:
    """Create or reopen the run, and hold it until this process ends."""
    try:
        return _reopen(options) if options.resume else _create(options)
    except OSError as error:
        raise RecordError(f"cannot use {error.filename or 'the run'}: {error.strerror}") from error


def _create(options: Options) -> Run:
    plant = options.plant or "rough"
    if plant not in PLANTS:
        raise ConfigError(f"the plant must be one of {', '.join(PLANTS)}, not {plant!r}")
    if options.run:
        refuse_unless_empty(options.run)
    start, base = _start(options, plant)
    config = load(options.config, _overrides(options), base=base, hardware=plant == HARDWARE)
    if start and dataclasses.replace(config.task, weights=base.task.weights) != base.task:
        changes = _changes(Config(task=base.task), Config(task=config.task))
        raise ConfigError(f"{options.start} was made for another task: {'; '.join(changes)}")
    earlier = []
    if options.bags:
        if config.learning.method != "refit":
            raise ConfigError("only the method refit can start from earlier bags")
        from ballbot_learning.recording.replay import earlier_rollouts

        earlier = earlier_rollouts(options.bags, MOST_EARLIER_ROLLOUTS)
    if plant != HARDWARE:
        Simulator(config.robot, plant, 0, config.simulator)
    try:
        initial = Protocol(config.problem(), config.learning, config.limits, start).initial
    except PlanningError as error:
        hint = ". If refit made it, give that run's robot.yaml as the last configuration file"
        raise PlanningError(f"{error}{hint if start else ''}") from error

    path = options.run or _new_folder()
    path.mkdir(parents=True, exist_ok=True)
    lock(path)
    run = Run.create(path, config, plant, initial, earlier)
    if run.path.parent == RUNS.resolve() and run.path.name != LATEST.name:
        pointer = RUNS / f".{run.id}"
        pointer.symlink_to(run.path.name)
        pointer.replace(LATEST)
    return run


def _start(options: Options, plant: str) -> tuple[Policy | None, Config]:
    """A saved policy brings its settings along; to a real robot, only its task."""
    if not options.start:
        return None, Config()
    policy, made_for = load_policy(options.start)
    only_task = Config(task=made_for.task, planner=made_for.planner)
    return policy, only_task if plant == HARDWARE else made_for


def _reopen(options: Options) -> Run:
    path = options.run or LATEST
    Run(path)
    lock(path)
    os.close(lock(path / "rollouts"))  # A recorder may have outlived its launcher.
    run = Run(path)
    stored = run.config
    # Files stand for themselves: a key that has been taken out of one is a change too.
    base = Config(learning=stored.learning) if options.config else stored
    if options.config and options.start:
        base = dataclasses.replace(_start(options, run.plant)[1], learning=stored.learning)
    config = load(options.config, _overrides(options), base=base)
    changes = [
        change for change in _changes(stored, config) if not change.startswith(FREE_ON_RESUME)
    ]
    if options.plant not in (None, run.plant):
        changes.append(f"the plant was {run.plant} and is now {options.plant}")
    if changes:
        raise RefusedError(f"{path} cannot be resumed: {'; '.join(changes)}")
    if config != stored:
        Protocol(config.problem(), config.learning, config.limits, run.policy())
        write_whole(path / "config.yaml", config.to_yaml())
    return Run(path)


def _changes(before: Config, after: Config) -> list[str]:
    return [
        f"{key} was {settings.plain(old)} and is now {settings.plain(new)}"
        for (key, old, _), (_, new, _) in zip(
            settings.walk(before), settings.walk(after), strict=True
        )
        if old != new
    ]


def _overrides(options: Options) -> dict[str, object]:
    given = {name: getattr(options, name) for name in ("method", "iterations", "repeats", "seed")}
    return {"learning": {name: value for name, value in given.items() if value is not None}}


def _new_folder() -> Path:
    name = datetime.datetime.now().strftime("%Y-%m-%d_%H-%M-%S")
    for suffix in itertools.chain([""], (f"_{number}" for number in itertools.count(2))):
        try:
            (RUNS / (name + suffix)).mkdir(parents=True)
        except FileExistsError:
            if not RUNS.is_dir():
                raise
        else:
            break
    return RUNS / (name + suffix)
