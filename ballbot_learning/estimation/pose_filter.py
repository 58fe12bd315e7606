"""A Kalman filter on how the odometry errs, as an outside pose shows it."""

import cmath
import math
from dataclasses import dataclass, field

import numpy as np

from ballbot_learning.estimation.memory import Memory
from ballbot_learning.robot.state import Array

SLIP, CREEP = 0.005, 0.0005
"""The odometry's position errs by so many m over 1 m of its way, and over 1 s."""
TURN_ERROR, DRIFT = 0.005, 0.002
"""Its heading errs by so many rad over 1 rad of turning, and over 1 s."""
SCALE_ERROR, DELAY_ERROR = 0.03, 0.15
"""Its scale and direction may be wrong by this share, and a pose's stamp by so many s."""
FIRST_WAY = 0.3
"""The scale is not estimated within so many m of the start, where sway would mislead it."""
X, Y, HEADING, SCALE, SKEW, DELAY, ORIGIN_X, ORIGIN_Y, ORIGIN_YAW = range(9)
_POSE, _ORIGIN = slice(X, SCALE), slice(ORIGIN_X, None)
Pose = tuple[complex, float]
"""A place as x + iy, in m, and a heading in rad."""


def _prior() -> Array:
    return np.diag(np.eye(9)[DELAY] * DELAY_ERROR**2)


@dataclass
class PoseFilter(Memory):
    """The true place p at the time of the last outside pose, and what ties it to both sources:

        Δp = exp(i heading) (scale + i skew) Δway        true yaw = the odometry's + heading
        outside place = origin + exp(i origin_yaw) p(t - delay)

    `scale` is the wheels' true radius over the model's. The pose is older than it says by a
    `delay`, in s. A `way` is the odometry's (time, x, y, yaw) in s, m and rad.
    """

    values: Array = field(default_factory=lambda: np.eye(9)[SCALE])
    covariance: Array = field(default_factory=_prior)
    way: Array = field(default_factory=lambda: np.zeros(4))
    start: Array = field(default_factory=lambda: np.zeros(4))

    @classmethod
    def at(cls, way: Array, pose: Pose) -> "PoseFilter":
        """A filter that knows nothing yet, of a robot that has this pose at this way."""
        made = cls(way=way.copy(), start=way.copy())
        made.values[_POSE] = pose[0].real, pose[0].imag, pose[1] - way[3]
        return made

    @property
    def scale_error(self) -> float:
        """The standard error of the scale."""
        return math.sqrt(self.covariance[SCALE, SCALE]) or SCALE_ERROR

    @property
    def scale(self) -> complex:
        """What turns the odometry's way into the true one."""
        return complex(self.values[SCALE], self.values[SKEW])

    def pose_at(self, way: Array) -> Pose:
        """The true pose at another point of the odometry."""
        x, y, heading = self.values[_POSE].tolist()
        moved = cmath.rect(1, heading) * self.scale * complex(*(way - self.way)[1:3])
        return complex(x, y) + moved, float(way[3]) + heading

    def predict(self, way: Array) -> None:
        """Move on to a point of the odometry."""
        values, (place, _) = self.values, self.pose_at(way)
        elapsed, x, y, turned = (way - self.way).tolist()
        rolled = cmath.rect(1, values[HEADING]) * complex(x, y)
        slopes = np.array([1j * self.scale * rolled, rolled, 1j * rolled])
        motion = np.eye(len(values))
        motion[:2, HEADING:DELAY] = slopes.real, slopes.imag
        self.covariance = motion @ self.covariance @ motion.T
        heading = TURN_ERROR**2 * abs(turned) + DRIFT**2 * abs(elapsed)
        self.doubt(SLIP**2 * abs(rolled) + CREEP**2 * abs(elapsed), heading)
        values[:2], self.way = (place.real, place.imag), way
        if not self.covariance[SCALE, SCALE] and math.hypot(*(way - self.start)[1:3]) > FIRST_WAY:
            self.covariance[SCALE, SCALE] = self.covariance[SKEW, SKEW] = SCALE_ERROR**2

    def doubt(self, position: float, heading: float) -> None:
        """Add to the variances of the position, in m², and of the heading, in rad²."""
        self.covariance[_POSE, _POSE] += np.diag([position, position, heading])

    def place_origin(self, seen: Pose) -> None:
        """Forget where the outside frame lies, and take a first guess from one pose."""
        place, heading = self.pose_at(self.way)
        origin = seen[0] - cmath.rect(1, seen[1] - heading) * place
        self.values[_ORIGIN] = origin.real, origin.imag, seen[1] - heading
        self.covariance[_ORIGIN] = self.covariance[:, _ORIGIN] = 0
        self.covariance[_ORIGIN, _ORIGIN] = np.diag([1 + abs(place), 1 + abs(place), 1]) ** 2

    def compare(self, seen: Pose, rates: Array) -> tuple[Array, Array]:
        """A pose's distance from the prediction, and the 3 x 9 slopes of that prediction.

        Both are along the odometry's axes, in which x, y and yaw change at `rates`.
        """
        (place, heading), (x, y, yaw) = self.pose_at(self.way), self.values[_ORIGIN].tolist()
        back = cmath.rect(1, -yaw)
        off = back * (seen[0] - complex(x, y)) - place
        surprise = np.array([off.real, off.imag, math.remainder(seen[1] - yaw - heading, math.tau)])
        slopes, by_origin = np.eye(3, len(self.values)), np.array([back, 1j * back, 1j * place])
        slopes[:, DELAY] = -rates
        slopes[:, _ORIGIN] = by_origin.real, by_origin.imag, (0, 0, 1)
        return surprise, slopes

    def correct(self, surprise: Array, slopes: Array, spread: Array) -> None:
        """Take a pose, whose `surprise` has the covariance `spread`."""
        shared = slopes @ self.covariance
        gain = np.linalg.solve(spread, shared).T
        self.values += gain @ surprise
        covariance = self.covariance - gain @ shared
        self.covariance = (covariance + covariance.T) / 2
