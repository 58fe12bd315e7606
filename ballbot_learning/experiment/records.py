"""What became of each rollout, and the summary of them all."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, NamedTuple

from ballbot_learning.control.cost import Cost
from ballbot_learning.control.trajectory import Trajectory
from ballbot_learning.experiment.agenda import Ledger, Result
from ballbot_learning.experiment.protocol import Purpose
from ballbot_learning.experiment.verdict import judge
from ballbot_learning.learning.method import ABORT_COST
from ballbot_learning.learning.settings import LearningSettings

Summary = dict[str, Any]


@dataclass(frozen=True)
class Record:
    """What became of one rollout. Only one that counts has a cost, the sum of its `terms`."""

    id: int
    result: Result
    reason: str = ""
    purpose: str = ""
    iteration: int = 0
    cost: float | None = None
    true_cost: float | None = None
    terms: dict[str, float] = field(default_factory=dict)

    def scored(self, cost: Cost, along: Trajectory, truth: Trajectory | None) -> "Record":
        """This record with the costs of the estimated motion and, if known, of the true one."""
        terms = cost_terms(cost, along, self.result)
        true_cost = sum(cost_terms(cost, truth, self.result).values()) if truth else None
        return dataclasses.replace(self, cost=sum(terms.values()), true_cost=true_cost, terms=terms)


class News(NamedTuple):
    """What a summary holds beyond the rollouts' records."""

    finished: bool = False
    falls: int = 0
    problem: str = ""
    expected_rollouts: int = 0
    screened: int = 0
    findings: tuple[str, ...] = ()


def cost_terms(cost: Cost, along: Trajectory, result: Result) -> dict[str, float]:
    """A rollout's cost by term, with the penalty for an abort."""
    return cost.terms(along) | ({"abort": ABORT_COST} if result is Result.ABORTED else {})


def ledger_of(run: str, records: Sequence[Record], problem: str = "") -> Ledger:
    """The state of a run's record."""
    discarded = sum(record.result is Result.DISCARDED for record in records)
    counted = tuple(record.id for record in records if record.result.counts)
    return Ledger(run, len(records) + discarded, len(records), counted, problem)


def summarise(
    records: Sequence[Record], plant: str, learning: LearningSettings, news: News
) -> Summary:
    """The summary. Costs come from the records alone, and are null until they are measured."""
    initial = driven_for(records, Purpose.INITIAL)
    final = driven_for(records, Purpose.FINAL)
    pairs = min(len(initial), len(final))
    verdict = judge(_costs(initial[:pairs]), _costs(final[:pairs])) if pairs else None
    final = initial if learning.method == "none" else final
    results = [record.result for record in records]
    return {
        **news._asdict(),
        "plant": plant,
        "method": learning.method,
        "seed": learning.seed,
        "initial_cost": _mean(initial, "cost"),
        "final_cost": _mean(final, "cost"),
        "true_initial_cost": _mean(initial, "true_cost"),
        "true_final_cost": _mean(final, "true_cost"),
        "verdict": dataclasses.asdict(verdict) if verdict and news.finished else None,
        "curve": _costs(curve_records(records, learning)),
        "rollouts": len(results),
        "counted": sum(result.counts for result in results),
        "aborted": results.count(Result.ABORTED),
        "excluded": sum(not result.counts for result in results),
    }


def kept_rollout(records: Sequence[Record], summary: Summary) -> int | None:
    """The rollout that ran the best policy known; None for the initial policy."""
    if verdict := summary["verdict"]:
        return driven_for(records, Purpose.FINAL)[0].id if verdict["keeps_learned"] else None
    evaluated = driven_for(records, Purpose.EVALUATE)
    return min(evaluated, key=lambda record: record.cost or 0.0).id if evaluated else None


def driven_for(records: Sequence[Record], purpose: Purpose) -> list[Record]:
    """The counted rollouts of one purpose."""
    return [record for record in records if record.result.counts and record.purpose == purpose]


def curve_records(records: Sequence[Record], learning: LearningSettings) -> list[Record]:
    """The rollouts of the learning curve."""
    return driven_for(records, Purpose.INITIAL if learning.method == "none" else Purpose.EVALUATE)


def _costs(records: list[Record]) -> list[float]:
    return [record.cost for record in records if record.cost is not None]


def _mean(records: list[Record], key: str) -> float | None:
    values = [getattr(record, key) for record in records]
    return fmean(values) if values and None not in values else None
