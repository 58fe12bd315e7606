"""Whether the learned policy is better than the first, from alternating rollouts of both."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

CONFIDENCE = 0.95
"""Of the gain's interval. So the last look claims a gain that is not there in 2.5% of runs."""
EARLY_RISK = 0.024
"""The earlier looks together do so in this share: the first in half of it, and so on."""
NEGLIGIBLE = 0.01
"""A gain or a loss that is surely below this share needs no more rollouts."""
Costs = Sequence[float | None]
"""One entry a rollout, and None for an aborted one."""


@dataclass(frozen=True)
class Verdict:
    """The comparison of the initial and the learned policy.

    Each cost is the mean over the rollouts that were completed, and None if there are none. The
    `gain` is a share of the initial cost. It has an `interval` only if nothing was aborted,
    since the rollouts that are left are no fair sample. The policy that is kept is `usable` if
    it completed at least half of its rollouts.
    """

    initial_cost: float | None
    final_cost: float | None
    gain: float | None
    interval: tuple[float, float] | None
    keeps_learned: bool
    text: str
    initial_aborts: int = 0
    final_aborts: int = 0
    usable: bool = True


class Curve(NamedTuple):
    """The learning curve's `costs`: the initial policy's at 0, the learned one's at `learned`."""

    costs: Costs
    learned: int


def is_settled(initial: Costs, final: Costs, curve: Curve) -> bool:
    """Whether so many rollouts of each policy are enough, with its one in the learning `curve`.

    They are if the gain's interval is clear of zero or negligible, or if nothing was learned. After
    an abort, one policy must never have been aborted. The other must have been so at least twice
    and throughout the verdict, or else be the initial one and clearly dearer where it was not.
    """
    pairs = _pairs(initial, final, curve)
    first, second = zip(*pairs, strict=True)
    better, worse = sorted((first, second), key=lambda costs: costs.count(None))
    if None in better:
        return False
    if worse.count(None) > 1 and set(worse[1:]) == {None}:
        return True
    if None in worse:
        interval = _early_interval([pair for pair in pairs if None not in pair], curve)
        return worse is first and claims_a_gain(interval)
    if not (curve.learned and (interval := _early_interval(pairs, curve))):
        return not curve.learned
    low, high = interval
    return low > 0 or high < 0 or max(-low, high) < NEGLIGIBLE


def judge(initial: Costs, final: Costs, curve: Curve | None = None) -> Verdict:
    """Compare as many rollouts of each policy. A verdict that ends early needs the `curve`.

    The learned one is kept if it is usable, is aborted no more often than the initial one, and
    either costs less or is the only usable one.
    """
    count, aborts = len(initial), (initial.count(None), final.count(None))
    first_usable, usable = (2 * aborted <= count for aborted in aborts)
    before, after = mean_cost(initial), mean_cost(final)
    gain = interval = None
    sentences = []
    if any(aborts):
        sentences.append(
            f"The initial policy was aborted in {aborts[0]} of {count} rollouts and the learned "
            f"one in {aborts[1]}."
        )
    if before is not None and after is not None:
        scale = abs(before) or 1.0
        gain = (before - after) / scale
        finding, spread = "In the others" if any(aborts) else "Too few repeats to tell a gain", ""
        if curve:
            interval = _early_interval(_pairs(initial, final, curve), curve)
        elif count > 1 and not any(aborts):
            below, above = _margins(initial, final)
            interval = (gain - below / scale, gain + above / scale)
        if curve and not curve.learned:
            finding = "Between two rollouts of one policy"
        elif interval:
            finding = "A gain" if claims_a_gain(interval) else "No gain shown"
            spread = f", {CONFIDENCE:.0%} interval {interval[0]:.1%} to {interval[1]:.1%}"
        sentences.append(
            f"{finding}: the cost went from {before:.3f} to {after:.3f} (gain {gain:.1%}{spread})."
        )

    if not (first_usable or usable):
        keeps_learned, decision = False, "Neither is usable."
    elif curve and not curve.learned:
        keeps_learned, decision = False, "No other policy did better, so the initial one is kept."
    elif aborts[1] > aborts[0]:
        keeps_learned, decision = False, "The initial policy was aborted less, and is kept."
    elif not first_usable:
        keeps_learned, decision = True, "Only the learned policy is usable, and it is kept."
    else:
        keeps_learned = gain is not None and gain > 0
        decision = f"The {'learned' if keeps_learned else 'initial'} policy cost less, and is kept."
    text = " ".join([*sentences, decision])
    return Verdict(
        before, after, gain, interval, keeps_learned, text, *aborts, first_usable or usable
    )


def claims_a_gain(interval: Sequence[float] | None) -> bool:
    """Whether a verdict's interval lies above zero, by more than rounding."""
    return interval is not None and interval[0] > 1e-6


def mean_cost(costs: Costs) -> float | None:
    """The mean over the rollouts that have a cost."""
    known = [cost for cost in costs if cost is not None]
    return fmean(known) if known else None


def cost_quantile(costs: Costs, share: float = 0.5) -> float | None:
    """The median, or another quantile. Aborts rank last, and it is None if it falls on one."""
    known = sorted(cost for cost in costs if cost is not None)
    rank = share * (len(costs) - 1)
    return float(np.interp(rank, range(len(known)), known)) if rank <= len(known) - 1 else None


def median_curve(curves: Sequence[Costs], share: float = 0.5) -> list[float | None]:
    """The `cost_quantile` of several runs, at each iteration."""
    return [cost_quantile(costs, share) for costs in zip(*curves, strict=True)]


def shown_cost(cost: float | None) -> str:
    """A counted rollout's cost, or a mean of such, for a person."""
    return "(aborted)" if cost is None else f"{cost:.3f}"


def _margins(initial: Costs, final: Costs) -> tuple[float, float]:
    """Below and above the mean difference, by a paired t-test: t(n - 1) std(differences) / √n.

    Pairs cancel most of a slow drift. But the learned policy runs second, so costs that fall, as
    gears warm up, would pass for a gain: the lower margin also has their fall in one rollout.
    """
    first, second = np.array([initial, final], dtype=float)
    error = np.std(first - second, ddof=1) / np.sqrt(len(first))
    margin = float(stdtrit(len(first) - 1, (1 + CONFIDENCE) / 2) * error)
    drift = float(np.polyfit(2 * np.arange(len(first)), (first + second) / 2, 1)[0])
    return margin + max(0.0, -drift), margin


def _pairs(initial: Costs, final: Costs, curve: Curve) -> list[Costs]:
    return [(curve.costs[0], curve.costs[curve.learned]), *zip(initial, final, strict=True)]


def _early_interval(pairs: Sequence[Costs], curve: Curve) -> tuple[float, float] | None:
    """The gain's interval from n pairs, by a t-test on b in the regression

        log cost = a + b (1 for the learned policy) + c (the rollout's place in the order)

    Noise grows with the cost, and a sinking battery raises both costs alike. Two pairs cannot
    spare a degree of freedom for that drift, and go without c. The look's risk is shared among all
    the policies that were tried, since the luckiest may have been kept. There is no interval
    unless there are two policies, and all their costs are positive.
    """
    costs = np.array(pairs, dtype=float).ravel()
    if not (curve.learned and len(pairs) > 1 and (costs > 0).all()):
        return None
    order = np.arange(len(costs))
    terms = np.column_stack([np.ones(len(costs)), order % 2, order])[:, : len(pairs)]
    solution, spare = np.linalg.pinv(terms), len(costs) - terms.shape[1]
    fitted = solution @ np.log(costs)
    variance = np.sum((np.log(costs) - terms @ fitted) ** 2) / spare
    tried = sum(cost is not None for cost in curve.costs[1:])
    t = -stdtrit(spare, EARLY_RISK / 2 ** min(len(pairs) - 1, 100) / tried)
    margin = t * np.sqrt(variance) * np.linalg.norm(solution[1])
    low, high = -np.expm1(np.minimum(fitted[1] + np.array([margin, -margin]), 50))
    return float(low), float(high)
