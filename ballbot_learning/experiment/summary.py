"""A run in brief: its costs, its verdict, and whether the user got what they asked for."""

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple

from ballbot_learning.experiment.protocol import Purpose
from ballbot_learning.experiment.records import Record, driven_for
from ballbot_learning.experiment.verdict import Curve, judge, mean_cost
from ballbot_learning.learning.methods import NO_METHOD
from ballbot_learning.learning.settings import LearningSettings
from ballbot_learning.safety.outcomes import NO_USABLE_POLICY, RolloutResult

Summary = dict[str, Any]


class RunStatus(NamedTuple):
    """The keys of a summary that do not follow from the rollouts' records."""

    finished: bool = False
    falls: int = 0
    problem: str = ""
    expected_rollouts: int = 0
    screened: int = 0
    findings: tuple[str, ...] = ()


def summarise(
    records: Sequence[Record], plant: str, learning: LearningSettings, run_status: RunStatus
) -> Summary:
    """The summary. Costs come from the records alone, and are null where none was measured.

    A run that is finished has a `problem` too if it left no usable policy.
    """
    initial = driven_for(records, Purpose.INITIAL)
    final = initial if learning.method == NO_METHOD else driven_for(records, Purpose.FINAL)
    curve = _costs(curve_records(records, learning))
    verdict, problem = None, run_status.problem
    if run_status.finished:
        aborted = [record for record in final if record.result is RolloutResult.ABORTED]
        if learning.method == NO_METHOD:
            failure = f"{len(aborted)} of {len(final)} rollouts were aborted" if aborted else ""
        else:
            early = Curve(curve, final[-1].iteration) if 0 < len(final) < learning.repeats else None
            verdict = judge(_costs(initial), _costs(final), early)
            failure = "" if verdict.usable else f"{NO_USABLE_POLICY}: most rollouts were aborted"
        problem = f"{failure}; the last: {aborted[-1].reason}" if failure else problem
    results = [record.result for record in records]
    return {
        **run_status._replace(problem=problem)._asdict(),
        "plant": plant,
        "method": learning.method,
        "seed": learning.seed,
        "initial_cost": mean_cost(_costs(initial)),
        "final_cost": mean_cost(_costs(final)),
        "true_initial_cost": mean_cost([record.true_cost for record in initial]),
        "true_final_cost": mean_cost([record.true_cost for record in final]),
        "verdict": verdict and dataclasses.asdict(verdict),
        "curve": curve,
        "rollouts": len(results),
        "counted": sum(result.counts for result in results),
        "aborted": results.count(RolloutResult.ABORTED),
        "excluded": sum(not result.counts for result in results),
    }


def kept_rollout(records: Sequence[Record], summary: Summary) -> int | None:
    """The rollout that ran the best policy known; None for the initial policy."""
    if verdict := summary["verdict"]:
        return driven_for(records, Purpose.FINAL)[0].id if verdict["keeps_learned"] else None
    evaluated = driven_for(records, Purpose.EVALUATE)
    costs = [(record.cost, record.id) for record in evaluated if record.cost is not None]
    return min(costs)[1] if costs else None


def curve_records(records: Sequence[Record], learning: LearningSettings) -> list[Record]:
    """The rollouts of the learning curve."""
    return driven_for(
        records, Purpose.INITIAL if learning.method == NO_METHOD else Purpose.EVALUATE
    )


def _costs(records: list[Record]) -> list[float | None]:
    return [record.cost for record in records]
