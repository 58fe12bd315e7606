"""Noticing a motor that is dead, reversed, swapped or stuck at its limit."""

import numpy as np

from ballbot_learning.control.controller import Control
from ballbot_learning.robot.dynamics import rest_state
from ballbot_learning.robot.linear import linearise
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.robot.state import PITCH, ROLL, WHEELS, Values

WINDOW = 0.03
AVERAGING_TIME = 0.12
LASTING = 0.05
SATURATION_TIME = 0.5
SLOWEST_DRIVE = 0.04
"""A sound motor may trail its command by this much, in s."""
PUSH_LEAN = 0.02
PUSH_LEAN_PER_TORQUE = 0.06
"""Motion comes from outside if explaining it takes this much more lean: rad, and rad per N m."""


class MotorMonitor:
    """Compares the commanded torques with those that explain the measured accelerations.

    Wheel torques are internal, so whatever they do, gravity alone changes the angular momentum
    about the floor contact. If that balance fails too, someone pushes and no motor is blamed.
    """

    def __init__(self, robot: Robot, tolerance: float) -> None:
        self._wheels = robot.wheels
        self._tolerance = tolerance
        self._linear = linearise(robot)
        self._rest = rest_state(robot)[[ROLL, PITCH]]
        self.reset()

    def reset(self) -> None:
        """Forget all evidence."""
        self._start: Values | None = None
        self._samples: list[tuple[float, ...]] = []
        self._elapsed = self._mismatch_time = self._saturation_time = 0.0
        self._commanded = np.zeros(2 + WHEELS)
        self._error = np.zeros(2 + WHEELS)

    def check(self, control: Control, step: float) -> str:
        """Take a control step that came `step` after the last. Names the fault, if any."""
        state = control.estimate.state
        self._elapsed += step
        if self._start is not None and self._elapsed < WINDOW - 1e-6:
            self._samples.append((state[ROLL], state[PITCH], *control.torque))
            return ""
        fault = self._judge(self._start, state) if self._start is not None else ""
        self._start, self._elapsed = state, 0.0
        self._samples = [(state[ROLL], state[PITCH], *control.torque)]
        return fault

    def _judge(self, before: Values, after: Values) -> str:
        elapsed = self._elapsed
        causes = np.array(self._samples).sum(axis=0) / len(self._samples)
        causes[:2] -= self._rest
        share = elapsed / (AVERAGING_TIME + elapsed)
        self._commanded += share * (causes - self._commanded)
        self._error += share * (
            self._linear.explain(before, after) / elapsed - causes - self._error
        )

        commanded, error = self._commanded[2:], self._error[2:]
        changing = np.abs(causes[2:] - commanded) / AVERAGING_TIME
        excess = np.abs(error) - np.abs(commanded) / 2 - SLOWEST_DRIVE * changing - self._tolerance
        # The wheels' common error turns the robot, which a push does not.
        internal = np.abs(error).max() + abs(error.sum())
        pushed = np.abs(self._error[:2]).max() > PUSH_LEAN + PUSH_LEAN_PER_TORQUE * internal
        # A bad motor soon spins the robot beyond the linear model, so only the onset is judged.
        wrong = excess.max() > 0 and (self._mismatch_time > 0 or not pushed)
        self._mismatch_time = self._mismatch_time + elapsed if wrong else 0.0
        if self._mismatch_time > LASTING:
            wheel = int(np.abs(error).argmax())
            name, told = self._wheels.joints[wheel], commanded[wheel]
            return (
                f"the motor of {name} gives {told + error[wheel]:.2f} N m when told {told:.2f}: "
                "it is dead, reversed, swapped or blocked"
            )
        torques = np.abs(causes[2:])
        saturated = torques.max() > 0.98 * self._wheels.max_torque
        self._saturation_time = self._saturation_time + elapsed if saturated else 0.0
        if self._saturation_time > SATURATION_TIME:
            return f"the motor of {self._wheels.joints[int(torques.argmax())]} stays saturated"
        return ""
