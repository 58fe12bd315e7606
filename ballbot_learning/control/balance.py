"""The law that keeps the robot up between rollouts: it catches, holds and drives."""

import math

from ballbot_learning.control.limits import Limits
from ballbot_learning.control.lqr import lqr_gain
from ballbot_learning.control.route import Route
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


class Balancer:
    """An LQR about a `route` and an estimated rest lean.

    A gentle gain catches a moving robot; it is too slack to hold a place against friction, so a
    firm one fades in as the robot calms. The lean at which the robot rests is the part of its
    tilt that causes no acceleration. That absorbs an off-centre mass and an IMU offset alike,
    and unlike an integrator it cannot wind up.
    """

    def __init__(self, robot: Robot, limits: Limits) -> None:
        self._radius, period = robot.ball.radius, 1 / robot.imu.rate
        self._linear = linearise(robot)
        self._gentle = lqr_gain(robot, period)
        self._firm = lqr_gain(robot, period, FIRM_POSITION_WEIGHT)
        rest = rest_state(robot)
        self._lean = (float(rest[ROLL]), float(rest[PITCH]))
        self._firmness = self._experience = 0.0
        self._previous: tuple[float, Values] | None = None
        self.route = Route(robot, limits)

    def catch(self, time: float, state: Values) -> None:
        """Stop where the robot is now."""
        self.route.stay(time, Pose.of(state))
        self._firmness, self._previous = 0.0, None

    def torque(self, time: float, state: Values) -> Array:
        """The wheel torques, before any limit."""
        wanted, feedforward = self.route.at(time, state[YAW])
        error = self._error(state, wanted)
        if self._previous is not None:
            self._adapt(time - self._previous[0], state, speed(error, self._radius))
        self._previous = time, state
        torque = feedforward + self._firmness * (self._firm @ self._clipped(error, FIRM_REACH))
        if self._firmness < 1:
            torque += (1 - self._firmness) * (self._gentle @ self._clipped(error, GENTLE_REACH))
        return torque

    def _error(self, state: Values, wanted: Values) -> list[float]:
        """The state's distance from the wanted one, in the heading's frame."""
        error = [value - aim for value, aim in zip(state, wanted, strict=True)]
        error[ROLL] -= self._lean[0]
        error[PITCH] -= self._lean[1]
        yaw_error, error = error[YAW], Pose(yaw=state[YAW]).view(error)
        error[YAW] = _clip(math.remainder(yaw_error, math.tau), 0.5)
        return error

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
