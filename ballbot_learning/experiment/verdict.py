"""Whether the learned policy is better than the first, from alternating rollouts of both."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from ballbot_learning.learning.method import ABORT_COST

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Verdict:
    """Mean costs, and the gain as a share of the initial cost, with its confidence interval."""

    initial_cost: float
    final_cost: float
    gain: float
    interval: tuple[float, float] | None
    keeps_learned: bool
    text: str


def judge(initial: list[float], final: list[float]) -> Verdict:
    """Compare the costs pair by pair, which cancels a slow drift such as a sinking battery."""
    before = float(np.mean(initial))
    after = float(np.mean(final))
    count = len(initial)
    scale = abs(before) or 1.0
    gain = (before - after) / scale
    better = after < before
    interval = None
    kept = f"The {'learned' if better else 'initial'} policy cost less, and is kept."
    aborts = [sum(cost >= ABORT_COST for cost in costs) for costs in (initial, final)]
    if any(aborts):
        text = (
            f"The initial policy was aborted in {aborts[0]} of {count} rollouts and the learned "
            f"one in {aborts[1]}, so their costs do not compare. {kept}"
        )
        return Verdict(before, after, gain, None, better, text)
    finding, spread = "Too few repeats to tell a gain", ""
    if count > 1:
        error = np.std(np.subtract(initial, final), ddof=1) / np.sqrt(count) / scale
        margin = float(stdtrit(count - 1, (1 + CONFIDENCE) / 2) * error)
        interval = (gain - margin, gain + margin)
        finding = "A gain" if interval[0] > 1e-6 else "No gain shown"
        spread = f", {CONFIDENCE:.0%} interval {interval[0]:.1%} to {interval[1]:.1%}"
    change = f"the cost went from {before:.3f} to {after:.3f} (gain {gain:.1%}{spread})"
    text = f"{finding}: {change}. {kept}"
    return Verdict(before, after, gain, interval, better, text)


def shown_cost(cost: float | None) -> str:
    """A cost, or a mean of costs, for a person. The penalty for an abort is no number."""
    return "–" if cost is None else "(aborted)" if cost >= ABORT_COST / 20 else f"{cost:.3f}"
