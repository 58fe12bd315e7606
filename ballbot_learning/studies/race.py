"""Every method against the robot's time, on the robots of the field study."""

import contextlib
import io
import itertools
import math
from dataclasses import replace
from typing import Any

from ballbot_learning.control.policy import Policy
from ballbot_learning.errors import PlanningError, RefusedError
from ballbot_learning.experiment.acceptance import accepted_protocol
from ballbot_learning.experiment.config import Config
from ballbot_learning.experiment.plugins import Plugins
from ballbot_learning.experiment.protocol import Protocol, Purpose
from ballbot_learning.experiment.rig import Rig
from ballbot_learning.experiment.verdict import cost_quantile, judge
from ballbot_learning.learning.methods import METHODS
from ballbot_learning.simulation.simulator import EPOCH
from ballbot_learning.studies.parallel import Reporter, run_all
from ballbot_learning.studies.robots import mixture

POLISHED = "refit, then pi2-01"
Curve = list[tuple[float, float | None]]
"""The robot's time in s at each noise-free rollout, and the cost of the policy then held."""


def study(
    config: Config,
    plugins: Plugins,
    report: Reporter,
    seeds: int = 20,
    iterations: int = 12,
    first_seed: int = 0,
) -> dict[str, Any]:
    """Run each method on the first robots that are accepted, all from the same first policy.

    After `refit` and its verdict, PI²-01 goes on from the kept policy for all the `iterations`, to
    show what is left. The other methods run for a third as many.
    """
    config.updated({"learning": {"seed": first_seed}})
    robots: list[tuple[Config, Policy]] = []
    drawn = itertools.islice(itertools.count(first_seed), 10 * seeds)
    while batch := list(itertools.islice(drawn, seeds - len(robots))):
        jobs = [(config.updated(mixture(seed)[0]), plugins) for seed in batch]
        robots += filter(None, run_all(_accepted, jobs, "Planning", report))
    names = ["refit", *(name for name in METHODS if name != "refit")]
    names += [config.learning.method] * config.learning.needs_plugin
    races = [(*robot, name, iterations, plugins) for name in names for robot in robots]
    runs = run_all(_race, races, "Learning", report)
    gains = [run["left"] for run in runs if run.get("left") is not None]
    return {
        "study": "race",
        "seeds": [robot.learning.seed for robot, _ in robots],
        "curves": {
            name: {run["seed"]: run["curves"][name] for run in runs if name in run["curves"]}
            for name in (*names, POLISHED)
        },
        "falls": sum(run["falls"] for run in runs),
        "problems": [run["problem"] for run in runs if "problem" in run],
        "gains_left": gains,
        "median_gain_left": cost_quantile(gains) if gains else None,
    }


def _accepted(config: Config, plugins: Plugins) -> tuple[Config, Policy] | None:
    try:
        with contextlib.redirect_stderr(io.StringIO()):  # The field study has these remarks.
            return config, accepted_protocol(config, plugins).initial
    except PlanningError:
        return None


def _race(
    config: Config, first: Policy, name: str, iterations: int, plugins: Plugins
) -> dict[str, Any]:
    """One method on one robot. A fault or a refusal ends its curve, and is its `problem`."""
    count = iterations if name == "refit" else math.ceil(iterations / 3)
    settings = replace(config.learning, method=name, iterations=count)
    rig, problem = Rig(config, "contact", plugins=plugins), config.problem(plugins)
    protocol = Protocol(problem, settings, config.limits, first, plugins=plugins)
    curves: dict[str, Curve] = {name: []}
    run: dict[str, Any] = {"seed": str(settings.seed), "curves": curves}
    stage = name
    try:
        _learn(rig, protocol, curves[name], to_the_end=name == "refit")
        if verdict := protocol.progress.verdict:
            stage, curves[POLISHED] = POLISHED, []
            kept = protocol.learned if verdict.keeps_learned else first
            problem = replace(problem, robot=protocol.progress.model or problem.robot)
            polish = Protocol(problem, replace(settings, method="pi2-01"), config.limits, kept)
            _learn(rig, polish, curves[POLISHED], to_the_end=False)
            pairs = [
                [rig.rollout(policy).score(problem.cost) for policy in (kept, polish.learned)]
                for _ in range(settings.repeats)
            ]
            run["left"] = judge([pair[0] for pair in pairs], [pair[1] for pair in pairs]).gain
    except (RefusedError, PlanningError) as error:
        run["problem"] = f"Seed {settings.seed}, {stage}: {error}"
    return run | {"falls": rig.falls}


def _learn(rig: Rig, protocol: Protocol, curve: Curve, to_the_end: bool) -> None:
    """Drive the trials before the verdict, or all. Note each cost of the policy that is held."""
    while (trial := protocol.trial) and (to_the_end or trial.purpose is not Purpose.INITIAL):
        rollout = rig.rollout(trial.policy)
        protocol.tell(rollout)
        noise_free = trial.purpose in (Purpose.EVALUATE, Purpose.FINAL)
        if noise_free and protocol.learned.is_close(rollout.policy):
            curve.append((rig.time - EPOCH, rollout.score(protocol.problem.cost)))
