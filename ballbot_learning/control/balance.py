"""The law that keeps the robot up between rollouts: it catches, holds and drives."""

import math

import numpy as np

from ballbot_learning.control.lqr import lqr_gain
from ballbot_learning.robot.dynamics import rest_state
from ballbot_learning.robot.linear import linearise
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.robot.state import (
    PHI_X,
    PHI_Y,
    PITCH,
    ROLL,
    YAW,
    Array,
    Pose,
    Values,
    speed,
)

FIRM_POSITION_WEIGHT = 50.0
FIRM_REACH = 0.15
"""The firm law pulls no harder than at this distance, in m."""
GENTLE_REACH = 1.5
CALM_SPEED = 0.25
"""Above this speed error, in m/s, the law is entirely gentle."""
FIRMING_TIME = 1.0
LEAN_TIME = 1.5
MAX_LEAN = 0.15
DRIVE_SPEED = 0.8
DRIVE_LEAN = math.radians(4)
DRIVE_TURN_RATE = 0.8


class Balancer:
    """An LQR about a moving reference and an estimated rest lean.

    A gentle gain catches a moving robot; it is too slack to hold a place against friction, so a
    firm one fades in as the robot calms. The lean at which the robot rests is the part of its
    tilt that causes no acceleration. That absorbs an off-centre mass and an IMU offset alike,
    and unlike an integrator it cannot wind up.
    """

    def __init__(self, robot: Robot) -> None:
        self._radius, period = robot.ball.radius, 1 / robot.imu.rate
        self._linear = linearise(robot)
        self._gentle = lqr_gain(robot, period)
        self._firm = lqr_gain(robot, period, FIRM_POSITION_WEIGHT)
        lean = self._linear.causes[1, 3]
        torque = np.abs(self._linear.causes[2:, 3:]).max()
        self._acceleration = min(DRIVE_LEAN / abs(lean), 0.25 * robot.wheels.max_torque / torque)
        rest = rest_state(robot)
        self._lean = (float(rest[ROLL]), float(rest[PITCH]))
        self._firmness = self._experience = 0.0
        self._previous: tuple[float, Values] | None = None
        self._origin = self._target = Pose()
        self._departure = self.arrival = 0.0

    def catch(self, time: float, state: Values) -> None:
        """Stop where the robot is now."""
        self._origin = self._target = Pose.of(state)
        self._departure = self.arrival = time
        self._firmness, self._previous = 0.0, None

    def drive(self, time: float, state: Values, target: Pose) -> None:
        """Go to `target` along a minimum-jerk path, turning the short way."""
        self._origin = origin = Pose.of(state)
        turn = math.remainder(target.yaw - origin.yaw, math.tau)
        self._target = target._replace(yaw=origin.yaw + turn)
        way = math.dist(origin[:2], target[:2])
        # A minimum-jerk move peaks at 1.875 way / T in speed and 5.77 way / T² in acceleration.
        duration = max(
            1.875 * way * self._radius / DRIVE_SPEED,
            math.sqrt(5.77 * way / self._acceleration),
            1.875 * abs(turn) / DRIVE_TURN_RATE,
            1.5,
        )
        self._departure, self.arrival = time, time + duration

    def torque(self, time: float, state: Values) -> Array:
        """The wheel torques, before any limit."""
        error, feedforward = self._error(time, state)
        if self._previous is not None:
            self._adapt(time - self._previous[0], state, speed(error, self._radius))
        self._previous = time, state
        torque = feedforward + self._firmness * (self._firm @ self._clipped(error, FIRM_REACH))
        if self._firmness < 1:
            torque += (1 - self._firmness) * (self._gentle @ self._clipped(error, GENTLE_REACH))
        return torque

    def _error(self, time: float, state: Values) -> tuple[list[float], Array | float]:
        """The state's distance from the reference in the heading's frame, and the feedforward."""
        error = list(state)
        error[ROLL] -= self._lean[0]
        error[PITCH] -= self._lean[1]
        share, rate, acceleration = self._progress(time)
        way = [to - start for to, start in zip(self._target, self._origin, strict=True)]
        for index, start, length in zip((PHI_X, PHI_Y, YAW), self._origin, way, strict=True):
            error[index] -= start + share * length
            error[index + 1] -= rate * length
        heading = Pose(yaw=state[YAW])
        yaw_error, error = error[YAW], heading.view(error)
        error[YAW] = _clip(math.remainder(yaw_error, math.tau), 0.5)
        if not acceleration:
            return error, 0.0
        forward, left, _ = heading.inverse().compose(Pose(way[0], way[1]))
        causes = self._linear.causes @ (0, 0, way[2], forward, left) * acceleration
        error[ROLL] -= causes[0]
        error[PITCH] -= causes[1]
        return error, causes[2:]

    def _progress(self, time: float) -> tuple[float, float, float]:
        if time >= self.arrival:
            return 1.0, 0.0, 0.0
        duration = self.arrival - self._departure
        s = (time - self._departure) / duration
        return (
            s**3 * (10 - 15 * s + 6 * s * s),
            30 * (s * (1 - s)) ** 2 / duration,
            60 * s * (1 - s) * (1 - 2 * s) / duration**2,
        )

    def _adapt(self, elapsed: float, state: Values, speed_error: float) -> None:
        assert self._previous
        self._experience += elapsed
        averaging = min(LEAN_TIME, 0.4 + self._experience / 3) + elapsed
        calm = _clip(max(0.0, 2 - 2 * speed_error / CALM_SPEED), 1)
        self._firmness = min(calm, self._firmness + elapsed / FIRMING_TIME)
        accelerating = self._linear.explain(self._previous[1], state).tolist()
        roll, pitch = self._lean
        roll += (elapsed * (state[ROLL] - roll) - accelerating[0]) / averaging
        pitch += (elapsed * (state[PITCH] - pitch) - accelerating[1]) / averaging
        self._lean = (_clip(roll, MAX_LEAN), _clip(pitch, MAX_LEAN))

    def _clipped(self, error: list[float], reach: float) -> list[float]:
        distance = self._radius * math.hypot(error[PHI_X], error[PHI_Y])
        if distance <= reach:
            return error
        clipped = list(error)
        clipped[PHI_X] *= reach / distance
        clipped[PHI_Y] *= reach / distance
        return clipped


def _clip(value: float, bound: float) -> float:
    return max(-bound, min(bound, value))
