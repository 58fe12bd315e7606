"""All the motion that `refit` has seen, and the part of it that a fit takes."""

import math
from collections.abc import Sequence

import numpy as np

from ballbot_learning.control.trajectory import Trajectory
from ballbot_learning.learning.method import Recording, Rollout
from ballbot_learning.learning.stretch import SHORTEST_STRETCH, Stretch
from ballbot_learning.learning.twin import Circumstances
from ballbot_learning.robot.parameters import Robot

MOST_SECONDS = 150.0
"""A fit takes about so much of this run, and as much of earlier ones. What limits it by then is
the model, and not the data."""


class Evidence:
    """This run's `stretches` and `rollouts`, in order, and a sample of earlier recordings."""

    def __init__(self, robot: Robot) -> None:
        self._robot = robot
        self._earlier: list[Stretch] = []
        self.stretches: list[Stretch] = []
        self.rollouts: list[tuple[Rollout, Circumstances]] = []
        self._seconds = 0.0

    def recall(self, recordings: Sequence[Recording]) -> None:
        """Take an even sample. Each has a floor and a battery of its own, a minute into its use."""
        usable = [each for each in recordings if _duration(each) >= SHORTEST_STRETCH]
        every = math.ceil(sum(map(_duration, usable)) / MOST_SECONDS) or 1
        self._earlier = [
            self._stretch(recording)._replace(recording=number, minutes=1.0)
            for number, recording in enumerate(usable[::every], 1)
        ]

    def add(self, rollout: Rollout) -> None:
        """Take a rollout of this run, and the approach to it."""
        both: list[Recording] = [rollout.approach, rollout] if rollout.approach else [rollout]
        for recording in both:
            minutes = (self._seconds + _duration(recording) / 2) / 60
            self._seconds += _duration(recording)
            if _duration(recording) >= SHORTEST_STRETCH:
                self.stretches.append(self._stretch(recording)._replace(minutes=minutes))
        self.rollouts.append((rollout, Circumstances.of(rollout, minutes)))

    def for_a_fit(self) -> list[Stretch]:
        """The earlier recordings' sample, and the latest of this run."""
        ages = np.cumsum([0, *(each.duration for each in self.stretches[::-1])])
        return [*self._earlier, *self.stretches[-np.count_nonzero(ages < MOST_SECONDS) :]]

    def minutes_at_next(self, duration: float) -> float:
        """The middle of the next rollout, if the drive home takes as long as that does."""
        return (self._seconds + 1.5 * duration) / 60

    def _stretch(self, recording: Recording) -> Stretch:
        if isinstance(recording, Rollout):
            return Stretch.of_rollout(recording)
        return Stretch.of_balancing(recording, self._robot)


def _duration(recording: Recording) -> float:
    along = recording if isinstance(recording, Trajectory) else recording.trajectory
    return float(along.times[-1])
