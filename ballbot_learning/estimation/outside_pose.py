"""Correcting the odometry, smoothly, by a pose from motion capture or localisation."""

import cmath
import math
from dataclasses import dataclass

import numpy as np

from ballbot_learning.estimation.memory import Memory
from ballbot_learning.estimation.pose_filter import DELAY, PoseFilter
from ballbot_learning.estimation.pose_gate import PoseGate, Verdict
from ballbot_learning.robot import rotation
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.robot.rotation import ZERO, Vector
from ballbot_learning.robot.samples import PoseSample
from ballbot_learning.robot.state import PHI_X, PHI_X_RATE, PHI_Y, PHI_Y_RATE, YAW, Array

LONGEST_DELAY, WAY_PERIOD = 1.0, 0.04
"""The odometry is kept for so long, at this spacing, in s. An older pose has another clock."""
SMOOTHING_TIME, FASTEST_SHIFT, FASTEST_TURN = 0.2, 0.08, 0.1
"""A correction takes this time constant, in s, and at most so many m/s and rad/s."""
DROPOUT = 2.0
"""After so many s without a pose that is used, the robot is on its odometry alone."""
MOST_SCALE_ERROR, KNOWN_SCALE = 0.15, 0.005
"""A pose that needs the odometry scaled or turned by more than the first has other axes or units.
The scale is known once its standard error is below the second."""
MOST_HEIGHT_ERROR, KNOWN_HEIGHT = 0.1, 5e-4
"""A height that is within this share of the ball's radius is taken to count from the floor. It is
known once its standard error is below so many m."""


@dataclass(init=False)
class OutsidePose(Memory):
    """Keeps the odometry frame where it lay in the frame of an outside pose at the start.

    Each pose is compared with the odometry of its own time, so its delay does no harm. The state
    goes on from the odometry, and its `gap` to what the `filter` knows is closed slowly, so neither
    a jump nor the end of a dropout jolts the robot. `place` has the corrected x and y, in m, and
    the correction of the heading, in rad. Each row of `ways` is the odometry's (time, x, y, yaw).
    """

    filter: PoseFilter
    gate: PoseGate
    ways: Array
    place: Vector = ZERO
    gap: Vector = ZERO
    height: float = 0.0
    used_at: float = -math.inf
    previous: tuple[float, ...] = (0.0,) * 7

    def __init__(self, robot: Robot, offset: Vector) -> None:
        self._topic, self._offset = robot.topics.pose, offset
        self._radius, self._wheel_radius = robot.ball.radius, robot.wheels.radius
        self.filter, self.gate = PoseFilter(), PoseGate()
        self.ways = np.zeros((round(LONGEST_DELAY / WAY_PERIOD) + 2, 4))

    @property
    def anchored(self) -> bool:
        """Whether a pose has been used of late."""
        return bool(self.ways[-1, 0] - self.used_at < DROPOUT)

    @property
    def radii(self) -> tuple[float, float]:
        """The ball's radius and the wheels', in m; zero where the pose has not shown it.

        The way over the floor follows from the wheels' radius alone. The ball's is its height.
        """
        on_floor = abs(self.height / self._radius - 1) < MOST_HEIGHT_ERROR
        steady = self.gate.noise[0] / self.gate.samples < KNOWN_HEIGHT**2
        known = self.filter.scale_error < KNOWN_SCALE
        wheels = self._wheel_radius * abs(self.filter.scale)
        return self.height if on_floor and steady else 0.0, wheels if known else 0.0

    def fault(self) -> str:
        """What is wrong with the pose, or an empty string. A dropout is no fault."""
        if math.isinf(self.used_at):
            return f"{self._topic} is silent, or has no valid pose"
        if self._misscaled or self.gate.disagrees:
            return (
                f"{self._topic} does not move as the wheels do; it must be in m, with z up and the "
                "body's x forward"
            )
        return ""

    def corrected(self, state: list[float], time: float) -> list[float]:
        """The odometry's next `state`, corrected."""
        radius, ways = self._radius, self.ways
        before, x, y, _ = ways[-1].tolist()
        if before - ways[-2, 0] >= WAY_PERIOD:
            ways[:-1] = ways[1:]
        ways[-1] = time, radius * state[PHI_X], radius * state[PHI_Y], state[YAW]
        moved = radius * complex(state[PHI_X], state[PHI_Y]) - complex(x, y)

        (x, y, heading), gap, turn = self.place, complex(*self.gap[:2]), self.gap[2]
        shift = _part(gap, time - before, FASTEST_SHIFT)
        turned = _part(turn, time - before, FASTEST_TURN).real
        to_true = cmath.rect(1, heading) * (1 if self._misscaled else self.filter.scale)
        place = complex(x, y) + to_true * moved + shift
        rate = to_true * complex(state[PHI_X_RATE], state[PHI_Y_RATE])
        self.place = (place.real, place.imag, heading + turned)
        self.gap = ((gap - shift).real, (gap - shift).imag, turn - turned)
        ball = (place.real / radius, rate.real, place.imag / radius, rate.imag)
        return [*state[:YAW], state[YAW] + heading + turned, state[YAW + 1], *ball]

    def try_again(self) -> None:
        """Give a pose that had other axes or units a new chance. Call it while the wheels stand."""
        if self._misscaled:
            (x, y, correction), now = self.place, self.ways[-1]
            self.filter = PoseFilter.at(now, (complex(x, y), now[3] + correction))
            self.gate, self.gap, self.used_at = PoseGate(), ZERO, -math.inf

    def take(self, sample: PoseSample, age: float) -> None:
        """Take a pose that is `age` s older than the last state, by its stamp."""
        filter_, gate, now = self.filter, self.gate, self.ways[-1]
        numbers = (*sample.position, *sample.orientation)
        # A tracker that has lost its markers sends zeros, or its last pose again.
        valid = abs(math.hypot(*sample.orientation) - 1) < 0.01 and math.hypot(*numbers) < 1e8
        way, rates = self._odometry_at(now[0] - age - filter_.values[DELAY])
        if not valid or numbers == self.previous or self._misscaled or not np.isfinite(way).all():
            return
        self.previous, orientation = numbers, rotation.normalized(sample.orientation)
        x, y, z = rotation.add(sample.position, rotation.rotate(orientation, self._offset), -1)
        seen = complex(x, y), rotation.to_angles(orientation)[2]

        filter_.predict(way)
        if math.isinf(self.used_at):
            filter_.place_origin(seen)
        surprise, slopes = filter_.compare(seen, rates)
        spread = slopes @ filter_.covariance @ slopes.T + np.diag(gate.noise)
        match gate.judge(surprise, spread.diagonal(), time := float(now[0])):
            case Verdict.USE:
                filter_.correct(surprise, slopes, spread)
                self.height += (z - self.height) / (gate.samples if self.height else 1)
                self.used_at = time
            case Verdict.FOLLOW:
                filter_.doubt(float(surprise[:2] @ surprise[:2]), surprise[2] ** 2)
            case Verdict.NEW_FRAME:
                filter_.place_origin(seen)
        (place, heading), (x, y, correction) = filter_.pose_at(now), self.place
        self.gap = (place.real - x, place.imag - y, heading - float(now[3]) - correction)

    @property
    def _misscaled(self) -> bool:
        return abs(self.filter.scale - 1) > MOST_SCALE_ERROR

    def _odometry_at(self, time: float) -> tuple[Array, Array]:
        """The way at a recent time, and the rates of x, y and yaw over that time's own error."""
        ways, doubt = (
            self.ways,
            2 * math.sqrt(self.filter.covariance[DELAY, DELAY]) + WAY_PERIOD / 2,
        )
        times = np.clip(time, ways[0, 0], ways[-1, 0]) + np.array([-doubt, 0, doubt])
        before, way, after = np.transpose([np.interp(times, ways[:, 0], each) for each in ways.T])
        _, x, y, turn = (after - before) / max(after[0] - before[0], 1e-3)
        velocity = cmath.rect(1, self.place[2]) * complex(x, y)
        return way, np.array([velocity.real, velocity.imag, turn])


def _part(gap: complex, step: float, fastest: float) -> complex:
    """The part of a gap that is closed in a step."""
    return gap * min(1.0, step / SMOOTHING_TIME, step * fastest / (abs(gap) or 1.0))
