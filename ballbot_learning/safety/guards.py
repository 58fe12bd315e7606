"""What the supervisor checks at every control step, in whatever phase."""

import math
from typing import NamedTuple

from ballbot_learning.control.allocation import Allocation, DriveCondition
from ballbot_learning.control.controller import Control
from ballbot_learning.control.disturbance import DisturbanceObserver
from ballbot_learning.control.mode import Mode
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.robot.state import FALLEN, PHI_X, PHI_Y, BallAnglePose, Values, speed, tilt
from ballbot_learning.safety.envelope import Envelope
from ballbot_learning.safety.limits import Limits
from ballbot_learning.safety.motors import MotorMonitor
from ballbot_learning.safety.reserve import SLIPPING

FALLING_TIME = 3.0
"""A robot that is down within this time, in s, of a cut that nobody asked for has fallen."""
BRIEF_SLIP = 0.06
"""For this long, in s, a rollout may ask for all of the grip."""


class Alarm(NamedTuple):
    """A fault. Only a `fatal` one, with which no torque keeps the robot up, cuts the torque."""

    fault: str
    fatal: bool = False


class Guards:
    """Watches for a fall, and while the robot is armed its sensors, its motors and the room."""

    def __init__(self, robot: Robot, limits: Limits) -> None:
        self.observer = DisturbanceObserver(robot)
        self.falls = 0
        self._motors = MotorMonitor(robot, self.observer)
        self._allocation = Allocation(robot, self.observer)
        self._limits, self._radius = limits, robot.ball.radius
        self._at_risk_until = -1.0
        self._inside = True
        self._envelope, self._slip_time = Envelope(robot, limits), 0.0

    def reset(self) -> None:
        """Forget all that has been observed."""
        self.observer.reset()
        self._motors.reset()

    def expect_no_fall(self) -> None:
        """The operator has the robot, so what follows is no fall."""
        self._at_risk_until = -1.0

    def check(
        self, control: Control, now: float, home: BallAnglePose | None, obeyed: bool
    ) -> Alarm | None:
        """Take a control step. `home` is the room's origin, and None while disarmed."""
        estimate = control.estimate
        self._slip_time *= control.mode is Mode.POLICY  # Each rollout starts afresh.
        finite = math.isfinite(sum(estimate.state))
        if home:
            self._at_risk_until = now + FALLING_TIME
        if finite and tilt(estimate.state) >= FALLEN and now <= self._at_risk_until:
            self.falls += 1
            self.expect_no_fall()
            suspect = self._motors.suspect
            return Alarm("the robot fell" + (suspect and f", perhaps as {suspect}"), fatal=True)
        if not home:
            return None
        if not finite:
            return Alarm(estimate.fault or "the state is not finite", fatal=True)
        if obeyed and control.mode is Mode.OFF:
            return Alarm(estimate.fault or "the controller lost the state for too long", fatal=True)
        motors = self._check_motors(control)
        fault = estimate.fault or motors or self._check_room(home.express(estimate.state))
        return Alarm(fault) if fault else None

    def too_fast_or_tilted(self, state: Values) -> bool:
        """Whether a drive, which is planned well within the limits, has broken one."""
        return tilt(state) > self._limits.tilt or speed(state, self._radius) > self._limits.speed

    def exhausted(self, control: Control) -> bool:
        """Whether the robot is near the lean from which no torque brings it back."""
        return self._envelope.reserve.exhausted(control.estimate.state, self._condition(control))

    def violation(self, control: Control, here: Values, step: float) -> str:
        """The limit that a rollout breaks at `here` in the room, `step` after the last check.

        The controller keeps within the grip anyway, so a bump or noise may touch that briefly.
        """
        violation = self._envelope.violation(here, self._condition(control))
        slipping = violation == SLIPPING
        self._slip_time = max(0.0, self._slip_time + (step if slipping else -step))
        return "" if slipping and self._slip_time < BRIEF_SLIP else violation

    def _condition(self, control: Control) -> DriveCondition:
        return self._allocation.condition(control.estimate.state, control.torque, control.drive)

    def _check_motors(self, control: Control) -> str:
        estimate = control.estimate
        if not (estimate.usable and control.mode.active):
            self.observer.interrupt()
            return ""
        residuals = self.observer.observe(
            estimate.time, estimate.state, control.torque, control.mode
        )
        fault = self._motors.check(residuals, control.torque) if residuals else ""
        if fault:  # It is latched, and no suspect any more.
            self._motors.reset()
        return fault

    def _check_room(self, here: list[float]) -> str:
        """Only leaving the room is a fault, so that `reset` and `start` bring the robot back."""
        x, y = self._radius * here[PHI_X], self._radius * here[PHI_Y]
        was_inside, self._inside = self._inside, self._limits.room.clearance(x, y) >= 0
        left = was_inside and not self._inside
        return f"the robot left limits.room at ({x:.2f}, {y:.2f}) m" if left else ""
