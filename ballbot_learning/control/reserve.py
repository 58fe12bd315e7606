"""How near the robot is to a lean from which no torque brings it back."""

import numpy as np

from ballbot_learning.robot.dynamics import rest_state
from ballbot_learning.robot.grip import Grip
from ballbot_learning.robot.linear import linearise
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.robot.state import PITCH, PITCH_RATE, ROLL, ROLL_RATE, Values

FULL_GRIP = 0.999


class Reserve:
    """An inverted pendulum with the pole p comes to rest, at best, at the lean tilt + rate / p."""

    def __init__(self, robot: Robot, most_effort: float) -> None:
        self._most_effort = most_effort
        linear = linearise(robot)
        self._grip = Grip(robot)
        self._limit = robot.wheels.max_torque
        self._pole = float(np.linalg.eigvals(linear.a).real.max())
        self._rest = rest_state(robot).tolist()
        # A steady lean goes with a steady acceleration of the ball.
        leans = linear.causes[:2, 3:]
        torques = linear.causes[2:, 3:]
        self._torque_per_lean = (torques @ np.linalg.inv(leans)).tolist()

    def effort(self, state: Values) -> float:
        """The share of the motors' torque, or of the wheels' grip, that holding that lean takes."""
        lean = list(state)
        lean[ROLL] = roll = state[ROLL] - self._rest[ROLL] + state[ROLL_RATE] / self._pole
        lean[PITCH] = pitch = state[PITCH] - self._rest[PITCH] + state[PITCH_RATE] / self._pole
        torque = [by_roll * roll + by_pitch * pitch for by_roll, by_pitch in self._torque_per_lean]
        return max(max(map(abs, torque)) / self._limit, self._grip.load(lean, torque))

    def shortage(self, state: Values, torque: Values) -> str:
        """Why the motion must end while the robot can still be caught, or an empty string."""
        if self._grip.load(state, torque) > FULL_GRIP:
            return "a wheel would slip at robot.wheels.friction; a gentler task needs less torque"
        if not self.effort(state) <= self._most_effort:
            return f"stopping the tilt would take more than limits.effort ({self._most_effort:g})"
        return ""
