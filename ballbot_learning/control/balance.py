"""The law that keeps the robot up between rollouts: it catches, holds and drives."""

import math

import numpy as np

from ballbot_learning.control.disturbance import DisturbanceObserver
from ballbot_learning.control.lqr import FIRM_POSITION_WEIGHT, crossover, lqr_gain
from ballbot_learning.control.reference import Reference
from ballbot_learning.control.route import MotionLimits
from ballbot_learning.robot.drives import loop_delay
from ballbot_learning.robot.linear import linearise
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.robot.size import lean_effort
from ballbot_learning.robot.state import (
    PHI_X,
    PHI_Y,
    PITCH,
    ROLL,
    WHEELS,
    YAW,
    BallAnglePose,
    Values,
    speed,
)

FIRM_REACH = 0.15
"""The firm law pulls no harder than at this distance, in m."""
GENTLE_REACH = 1.5
"""The same for the gentle law, in m."""
TIGHTER = 2.0
"""A robot that is being driven is pulled to its reference so many times as hard. Where a lean takes
more torque than on Rezero, that falls towards 1: chasing noise would cost more than the motion."""
CALM_SPEED = 0.25
"""Above this speed error, in m/s, the law is entirely gentle."""
FIRMING_TIME = 1.0
"""How long, in s, the firm law takes to fade in."""
STICKY = 0.5
"""Dry friction from which the firm law stiffens, as a slope in %."""
ROLLING_SPEED = 0.1
"""In m/s. On a reference this fast no wheel sticks for long, and a stiff law only chases noise."""
BEARABLE_PHASE = 0.3
"""The phase, in rad, that a delay may take at the law's crossover. The rest is predicted."""
STIFFEST_PHASE = 0.47
"""The law stiffens only until the loop's delay takes this phase at its crossover, in rad."""


class Balancer:
    """An LQR about a `reference`, at the rest lean and against the bias that the `observer` finds.

    With the error e from the reference's state, in the heading's frame, the 3 torques in N m are

        u = feedforward + f s K_firm e + (1 - f) K_gentle e - bias

    The gentle gain catches a moving robot, but is too slack to hold a place against friction. So
    the firmness f rises from 0 to 1 as the robot calms, and the stiffening s ≥ 1 grows with the
    friction that is measured, while the reference is slow.

    A robot that falls quickly cannot have a law that is slow enough for its loop's delay. There e
    is predicted on the linear model, over as much of the delay as the law cannot bear.
    """

    def __init__(self, robot: Robot, limits: MotionLimits, observer: DisturbanceObserver) -> None:
        self._radius, period = robot.ball.radius, 1 / robot.imu.rate
        self._observer = observer
        self._gentle = lqr_gain(robot, period, limits.firmness)
        self._firm = lqr_gain(robot, period, limits.firmness, FIRM_POSITION_WEIGHT)
        self._tighter = min(TIGHTER, max(1.0, TIGHTER / lean_effort(robot)))
        tight_weight = self._tighter**2 * FIRM_POSITION_WEIGHT
        self._tight = lqr_gain(robot, period, limits.firmness, tight_weight)
        highest = limits.firmness * STIFFEST_PHASE / loop_delay(robot)
        crossovers = [crossover(robot, gain) for gain in (self._firm, self._tight)]
        self._most_stiffening = [max(1.0, highest / each) for each in crossovers]
        self._horizon = max(0.0, loop_delay(robot) - BEARABLE_PHASE / crossovers[0])
        self._prediction = np.hstack(linearise(robot).held_for(self._horizon))
        self._under_way, self._limit = np.zeros(WHEELS), robot.torque_limit
        self._firmness = self._time = 0.0
        self.reference = Reference(robot, limits)

    def catch(self, time: float, state: Values) -> None:
        """Stop where the robot is now."""
        self.reference.hold(time, BallAnglePose.of(state))
        self._under_way = np.zeros(WHEELS)
        self._firmness, self._time = float(speed(state, self._radius) < CALM_SPEED / 5), time

    def torque(self, time: float, state: Values) -> Values:
        """The torques that the wheels should put on the ball, before any limit."""
        wanted, feedforward = self.reference.at(time, state[YAW])
        error = self._error(state, wanted)
        calm = _clip(max(0.0, 2 - 2 * speed(error, self._radius) / CALM_SPEED), 1)
        step, self._time = time - self._time, time
        self._firmness = min(calm, self._firmness + step / FIRMING_TIME)
        if self._horizon:
            error = (self._prediction @ [*error, *self._under_way.tolist()]).tolist()
        creeping = max(0.0, 1 - speed(wanted, self._radius) / ROLLING_SPEED)
        friction = creeping * self._observer.drives.dry / self._observer.moving_scale
        driven = self.reference.is_driven
        firm = self._firmness * min(max(1.0, friction / STICKY), self._most_stiffening[driven])
        if driven:
            torque = firm * (self._tight @ self._clipped(error, FIRM_REACH / self._tighter))
        else:
            torque = firm * (self._firm @ self._clipped(error, FIRM_REACH))
        if self._firmness < 1:
            torque += (1 - self._firmness) * (self._gentle @ self._clipped(error, GENTLE_REACH))
        if self._horizon:
            sent = np.minimum(np.maximum(torque, -self._limit), self._limit)
            self._under_way += (sent - self._under_way) * min(
                1.0, 2 * step / (self._horizon + step)
            )
        torque += feedforward
        if self.reference.travels:
            torque += self._observer.probe()
        return [a - b for a, b in zip(torque.tolist(), self._observer.bias, strict=True)]

    def _error(self, state: Values, wanted: Values) -> list[float]:
        """The state's distance from the wanted one, in the heading's frame."""
        error = [value - aim for value, aim in zip(state, wanted, strict=True)]
        error[ROLL] -= self._observer.lean[0]
        error[PITCH] -= self._observer.lean[1]
        yaw_error, error = error[YAW], BallAnglePose(yaw=state[YAW]).express(error)
        error[YAW] = _clip(math.remainder(yaw_error, math.tau), 0.5)
        return error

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
