"""How near the robot is to a lean from which no torque brings it back."""

import math
import operator

import numpy as np

from ballbot_learning.control.allocation import DriveCondition
from ballbot_learning.robot.drives import loop_delay
from ballbot_learning.robot.dynamics import rest_state
from ballbot_learning.robot.friction import Friction
from ballbot_learning.robot.grip import Grip
from ballbot_learning.robot.linear import linearise
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.robot.rotation import ZERO
from ballbot_learning.robot.state import (
    PITCH,
    PITCH_RATE,
    ROLL,
    ROLL_RATE,
    STATE_SIZE,
    WHEELS,
    Values,
)
from ballbot_learning.robot.wheels import moment_per_slope, torque_on_ball

FULL_GRIP = 0.99
"""The share of the grip from which a wheel counts as slipping."""
SLIPPING = "a wheel would slip at robot.wheels.friction; a gentler task needs less torque"

SOUND_SHARE = 0.75
"""The margin in `limits.effort` covers a wheel that has this share of the model's spare torque."""
UNSEEN_SLOPE, UNSEEN_FRICTION = math.radians(2), 0.1
"""A velocity drive makes up for a slope and for friction unseen, until it stalls. So this slope, in
rad, and this share of its torque are taken to be there."""

_DIRECTIONS, _PROBE = 12, 0.1
"""The bounds are scaled from leans of so many rad, in so many directions."""


class TorqueReserve:
    """Measures how much of the torque and of the grip it would take to stop the tilt.

    An inverted pendulum with the unstable pole p, in 1/s, can at best be brought to rest at

        lean = tilt + tilt' / p

    Holding that lean takes a steady acceleration of the ball, and so a torque at each wheel. The
    present torques act on for the loop's delay, and for the period in which an abort reaches the
    controller, so the lean is carried on that far.

    The catch takes about 1 / p. A voltage drive must also overcome the back-EMF that its wheel
    gains in that time.
    """

    def __init__(self, robot: Robot, most_effort: float) -> None:
        self._most_effort = most_effort
        linear = linearise(robot)
        self._grip = Grip(robot)
        self._limit = robot.wheels.max_torque
        self._pole = linear.pole
        self._rest = rest_state(robot)[[ROLL, PITCH]].tolist()
        self._friction = Friction(robot)
        self._drive = robot.drive
        reaction = loop_delay(robot) + 1 / robot.imu.rate
        self._growth = self._pole * reaction
        self._push = (reaction * linear.b[[ROLL_RATE, PITCH_RATE]] / self._pole).tolist()
        self._unseen = _unseen_load(robot)
        self._torque_per_lean = linear.torque_per_lean.tolist()
        speeding_up = self._friction.wheel_rates[:, 3:] @ linear.ball_per_lean
        self._emf_per_lean = (robot.drive.back_emf * speeding_up / self._pole).tolist()

    def on_model(self, state: Values, command: Values) -> DriveCondition:
        """The condition of the model itself, on a level floor."""
        drive = self._drive
        lost = self._friction(
            state, drive.coulomb_friction / drive.gain, drive.viscous_friction / drive.gain
        )
        delivered = [wanted - part for wanted, part in zip(command, lost, strict=True)]
        back_emf = self._friction.back_emf(state)
        return DriveCondition(delivered, self._rest, ZERO, lost, [1.0] * WHEELS, back_emf)

    def effort(self, state: Values, condition: DriveCondition) -> float:
        """The largest share that holding that lean takes, of the torque or grip that is left."""
        lean = list(state)
        x, y, z = map(operator.sub, condition.delivered, condition.slope)
        for angle, rest, (a, b, c) in zip((ROLL, PITCH), condition.lean, self._push, strict=True):
            now = state[angle] - rest + state[angle + 1] / self._pole
            lean[angle] = (1 + self._growth) * now + a * x + b * y + c * z
        roll, pitch = lean[ROLL], lean[PITCH]
        torque = [by_roll * roll + by_pitch * pitch for by_roll, by_pitch in self._torque_per_lean]
        grip = self._grip.load(lean, torque)
        if any(condition.slope):
            both = [a + b for a, b in zip(torque, condition.slope, strict=True)]
            grip /= max(1 - (self._grip.load(lean, both) - grip), 0.1)
        shares, limits = [grip], (self._limit, self._drive.full_torque)
        least = min(limits) / 10
        wheels = zip(torque, self._emf_per_lean, self._unseen, *condition[2:], strict=True)
        for needed, (by_roll, by_pitch), unseen, slope, friction, strength, emf in wheels:
            sign = math.copysign(1, needed)
            taken = unseen + sign * (slope + friction)
            spare, spare_duty = (
                min(most - taken, (strength * most - taken) / SOUND_SHARE) for most in limits
            )
            with_emf = abs(needed + by_roll * roll + by_pitch * pitch)
            shares.append(abs(needed) / max(spare, least))
            shares.append(with_emf / max(spare_duty - sign * emf, least))
        return max(shares)

    def bounds(self) -> tuple[float, float]:
        """The largest lean, in rad, and norm of the torques, in N m, for any direction at rest."""
        lean, torque = math.inf, math.inf
        upright = [0.0] * STATE_SIZE  # The largest torque begins a lean, before that adds grip.
        for turn in range(_DIRECTIONS):
            roll, pitch = (
                _PROBE * part(math.tau * turn / _DIRECTIONS) for part in (math.cos, math.sin)
            )
            state = [self._rest[0] + roll, 0, self._rest[1] + pitch, *[0.0] * (STATE_SIZE - 3)]
            holding = [
                by_roll * roll + by_pitch * pitch for by_roll, by_pitch in self._torque_per_lean
            ]
            effort = self.effort(state, self.on_model(state, ZERO))
            load = max(self._grip.load(upright, holding), max(map(abs, holding)) / self._limit)
            lean = min(lean, _PROBE * self._most_effort / effort)
            torque = min(torque, math.hypot(*holding) / load)
        return lean, torque

    def slips(self, state: Values, condition: DriveCondition) -> bool:
        """Whether the torques use all of a wheel's grip."""
        return self._grip.load(state, condition.delivered) > FULL_GRIP

    def exhausted(self, state: Values, condition: DriveCondition) -> bool:
        """Whether stopping the tilt would take more than `limits.effort`."""
        return not self.effort(state, condition) <= self._most_effort

    def shortage(self, state: Values, condition: DriveCondition) -> str:
        """Why the motion must end while the robot can still be caught, or an empty string."""
        if self.exhausted(state, condition):
            return f"stopping the tilt would take more than limits.effort ({self._most_effort:g})"
        return SLIPPING if self.slips(state, condition) else ""


def _unseen_load(robot: Robot) -> Values:
    """The torque, in N m, that each wheel may be giving without a sign of it."""
    if robot.drive.mode != "velocity":
        return ZERO
    moment = UNSEEN_SLOPE * moment_per_slope(robot)
    per_moment = np.linalg.norm(np.linalg.inv(torque_on_ball(robot))[:, :2], axis=1)
    return (moment * per_moment + UNSEEN_FRICTION * robot.torque_limit).tolist()
