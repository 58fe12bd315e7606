"""Whole experiments on MuJoCo robots, each of its own size, drive and mixture of habits."""

import collections
import contextlib
import io
import re
import statistics
from typing import Any

from ballbot_learning import api
from ballbot_learning.errors import PlanningError
from ballbot_learning.experiment.config import Config
from ballbot_learning.experiment.plugins import NO_PLUGINS, Plugins
from ballbot_learning.experiment.verdict import claims_a_gain
from ballbot_learning.safety.outcomes import NO_USABLE_POLICY
from ballbot_learning.simulation.simulator import EPOCH, Simulator
from ballbot_learning.studies.coverage import intervals_hold, tally, true_values
from ballbot_learning.studies.parallel import Reporter, run_all
from ballbot_learning.studies.robots import mixture

WORSE = 0.03
"""A kept policy is truly worse if the verdict's rollouts cost this share more on the true state."""
_COUNTS = ("rollouts", "aborted", "excluded", "falls")
_COSTS = ("initial_cost", "final_cost", "true_initial_cost", "true_final_cost")
_NOT_BEGUN: dict[str, Any] = {
    **dict.fromkeys(_COUNTS, 0),
    **dict.fromkeys([*_COSTS, "verdict"]),
    **{"finished": False, "problem": "", "findings": []},
}


def study(
    config: Config,
    plugins: Plugins,
    report: Reporter,
    seeds: int = 200,
    iterations: int = 12,
    first_seed: int = 0,
) -> dict[str, Any]:
    """Run `refit`, or the user's method, on the robot of each seed. Every fault is a false one."""
    config.updated({"learning": {"seed": first_seed}})
    jobs = [(config, seed, iterations, plugins) for seed in range(first_seed, first_seed + seeds)]
    runs = run_all(experiment, jobs, "Learning", report)
    accepted = [run for run in runs if not run["refusal"]]
    return {
        "study": "field",
        "experiments": len(runs),
        "accepted": len(accepted),
        "refusals": dict(
            collections.Counter(_reason(run["refusal"]) for run in runs if run["refusal"])
        ),
        "finished": sum(run["finished"] and not run["problem"] for run in runs),
        "false_faults": sum(bool(run["problem"]) and run["usable"] for run in runs),
        "truly_worse": sum(run["truly_worse"] for run in runs),
        "coverage": tally(run["intervals_hold"] for run in runs),
        "unusable": sum(not run["usable"] for run in runs),
        **{key: sum(run[key] for run in runs) for key in _COUNTS},
        **{f"median_{key}": _median(accepted, key) for key in ("gain", "rollouts", "seconds")},
        "runs": runs,
    }


def experiment(
    config: Config, seed: int, iterations: int, plugins: Plugins = NO_PLUGINS
) -> dict[str, Any]:
    """One robot's run. It has a gain only if no rollout of its verdict was aborted.

    Its `seconds` are the robot's, from before it is armed to its catch after the last rollout.
    """
    drawn, habits = mixture(seed)
    method = config.learning.method if config.learning.needs_plugin else "refit"
    learning = {"learning": {"method": method, "iterations": iterations}}
    config, summary, refusal = config.updated(drawn, learning), _NOT_BEGUN, ""
    plant = Simulator(config.robot, "contact", seed, config.simulator)
    try:
        with contextlib.redirect_stderr(remarks := io.StringIO()):
            summary = api.learn(config, plant, plugins).summary
    except PlanningError as error:
        refusal = str(error)
    verdict, (before, after) = summary["verdict"], (summary[key] for key in _COSTS[2:])
    keeps_learned = bool(verdict and verdict["keeps_learned"])
    return {
        "seed": seed,
        "refusal": refusal,
        "remarks": remarks.getvalue().splitlines(),
        **{key: summary[key] for key in ("finished", "problem", *_COUNTS, *_COSTS)},
        "seconds": plant.time - EPOCH,
        "keeps_learned": keeps_learned,
        "truly_worse": bool(keeps_learned and before and after and after > (1 + WORSE) * before),
        "intervals_hold": intervals_hold(summary["findings"], true_values(config, plant.robot)),
        "gain_shown": claims_a_gain(verdict and verdict["interval"]),
        "gain": verdict["gain"] if verdict and verdict["interval"] else None,
        "usable": not summary["problem"].startswith(NO_USABLE_POLICY),
        "habits": habits,
        "config": drawn,
    }


def _median(runs: list[dict[str, Any]], key: str) -> float | None:
    values = [run[key] for run in runs if run[key] is not None]
    return statistics.median(values) if values else None


def _reason(refusal: str) -> str:
    """A refusal without its advice and its numbers, so that a kind is counted as one."""
    return re.sub(r"-?\d+(\.\d+)?", "…", refusal.partition(". ")[0])
