"""Which outside poses to believe: by their distance from the prediction, and how long it lasts."""

import enum
import math
from dataclasses import dataclass

import numpy as np

from ballbot_learning.estimation.memory import Memory
from ballbot_learning.robot.rotation import ZERO, Vector
from ballbot_learning.robot.state import Array

SIGMAS, TOLERANCE = 4.0, np.array([0.02, 0.02, 0.03])
"""A pose is used within so many standard deviations, and this much more in m, m and rad."""
LARGEST_CORRECTION = np.array([0.3, 0.3, 0.3])
"""In m, m and rad. A robot does not leap, so after a larger jump it is the frame that has moved."""
LASTING, DISAGREEING = 1.0, 4.0
"""A jump counts once it has stood for so many s. Poses that neither fit nor stand are a fault
after the second."""
LEAST_NOISE = np.array([3e-4, 3e-4, 1e-3]) ** 2
NOISE_SAMPLES = 200
"""The noise is averaged over so many poses."""


class Verdict(enum.Enum):
    """What to do with a pose. To FOLLOW is to doubt the odometry, so that the next is used."""

    USE = enum.auto()
    SET_ASIDE = enum.auto()
    FOLLOW = enum.auto()
    NEW_FRAME = enum.auto()


@dataclass
class PoseGate(Memory):
    """Judges each pose, and measures the variances of their `noise`, in m², m² and rad²."""

    noise: Vector = (0.01**2, 0.01**2, 0.02**2)
    samples: float = 1.0
    last: Vector = ZERO
    jump: Vector = ZERO
    jumped_at: float = math.inf
    judged_at: float = 0.0
    unfit_for: float = 0.0

    @property
    def disagrees(self) -> bool:
        """Whether the poses have long been moving in another way than the odometry."""
        return self.unfit_for > DISAGREEING

    def judge(self, surprise: Array, variances: Array, now: float) -> Verdict:
        """Take a pose's distance from the prediction, which should have these `variances`."""
        bound = TOLERANCE + SIGMAS * np.sqrt(variances)
        self._measure_noise(np.minimum(np.abs(surprise - self.last), bound))
        x, y, yaw = surprise.tolist()
        elapsed, self.judged_at, self.last = now - self.judged_at, now, (x, y, yaw)
        if (np.abs(surprise) <= bound).all():
            self.jumped_at, self.unfit_for = math.inf, 0.0
            return Verdict.USE
        self.unfit_for += min(elapsed, LASTING / 2)
        if math.isinf(self.jumped_at) or (np.abs(surprise - self.jump) > bound).any():
            self.jump, self.jumped_at = self.last, now
        if now - self.jumped_at < LASTING:
            return Verdict.SET_ASIDE
        self.jumped_at = math.inf
        small = (np.abs(surprise) <= LARGEST_CORRECTION + bound).all()
        return Verdict.FOLLOW if small else Verdict.NEW_FRAME

    def _measure_noise(self, change: Array) -> None:
        """The change from one pose to the next holds the noise of both."""
        self.samples = min(self.samples + 1, NOISE_SAMPLES)
        noise = self.noise + (change**2 / 2 - self.noise) / self.samples
        x, y, yaw = np.maximum(noise, LEAST_NOISE).tolist()
        self.noise = ((x + y) / 2, (x + y) / 2, yaw)
