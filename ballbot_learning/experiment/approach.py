"""The motion that leads up to a rollout: the catch, the drive home and the settling."""

from collections.abc import Iterable

from ballbot_learning.control.controller import LONGEST_HELD_TORQUE, NO_ROLLOUT, Control
from ballbot_learning.control.trajectory import Trajectory

LONGEST_APPROACH = 15.0
"""In s. A robot that has stood for longer shows nothing new."""


def continues(before: Control, after: Control) -> bool:
    """Whether a step's torque kept the robot up, outside a rollout, until the step `after`."""
    balancing = before.mode.active and before.estimate.usable and before.rollout == NO_ROLLOUT
    return balancing and 0 <= after.estimate.time - before.estimate.time <= LONGEST_HELD_TORQUE


def approach_to(first: Control, earlier: Iterable[Control]) -> Trajectory | None:
    """The unbroken motion that ends at a rollout's `first` step, in the rollout's frame.

    The `earlier` steps are given from the last one backwards.
    """
    steps = [first]
    for step in earlier:
        too_old = first.estimate.time - step.estimate.time > LONGEST_APPROACH
        if too_old or not continues(step, steps[-1]):
            break
        steps.append(step)
    return motion_of(steps[::-1], origin=-1) if len(steps) > 1 else None


def motion_of(steps: Iterable[Control], origin: int = 0) -> Trajectory:
    """The states and the whole torques of some steps, in the frame of the one at `origin`."""
    samples = [(step.estimate.time, step.estimate.state, step.torque) for step in steps]
    return Trajectory.from_samples(samples, origin)
