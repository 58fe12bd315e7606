"""A motion in the frame of its start: what a plan predicts and a rollout records."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ballbot_learning.robot.state import Array, BallAnglePose, Values


@dataclass(frozen=True, eq=False)
class Trajectory:
    """A motion in the frame of its start, sampled at n + 1 `times`, in s from zero.

    `states` is (n + 1) x 10. `torques` is n x 3, in N m, and each is held until the next time.
    """

    times: Array
    states: Array
    torques: Array

    @classmethod
    def from_samples(
        cls, samples: Sequence[tuple[float, Values, Values]], origin: int = 0
    ) -> "Trajectory":
        """Build one from (time, state, torque) samples in any frame; the last torque is unused.

        Its frame is that of the sample with the index `origin`.
        """
        times, states, torques = map(np.array, zip(*samples, strict=True))
        frame = BallAnglePose.of(states[origin].tolist())
        return cls(times - times[0], np.ascontiguousarray(frame.express_all(states)), torques[:-1])
