"""The small motions from which commissioning measures the body."""

import math

import numpy as np

from ballbot_learning.control.route import FlatModel, Waypoint
from ballbot_learning.robot.state import YAW_RATE, Array, BallAnglePose

SWAY_TIME = 8.0
"""In s."""
TONES = ((0.5, 0.45), (1.3, 0.3))
"""Each one's frequency as a share of the unstable pole, and its share of a drive's acceleration.
The slow one shows the height of the centre of mass, and the quick one the inertia."""
FASTEST_POLE = 6.5
"""In 1/s. Quicker tones would show the gears' backlash, and not the body."""
TURN, TURN_FREQUENCY = 0.12, 4.0
"""The heading swings by so many rad, at this many rad/s."""
_DIAGONAL = (1 + 1j) / math.sqrt(2)


class Sway:
    """A route that rocks the robot about a pose, along a diagonal, and ends there at `arrival`.

    Each tone of the flat output, and the heading, is sin²(π t / SWAY_TIME) sin(ω t).
    """

    def __init__(self, model: FlatModel, time: float, pose: BallAnglePose) -> None:
        self._model, self._pose = model, pose
        self._departure, self.arrival = time, time + SWAY_TIME

    def at(self, time: float, heading: float) -> Waypoint:
        """Where the robot should be, and how it should lean if it faces along `heading`."""
        model, age = self._model, min(time - self._departure, SWAY_TIME)
        pole = min(model.pole, FASTEST_POLE)
        progress = sum(
            share * model.acceleration * _tone(age, part * pole) / (part * pole) ** 2
            for part, share in TONES
        )
        flat = (_DIAGONAL * np.asarray(progress)).tolist()
        turn, rate, acceleration = (TURN * _tone(age, TURN_FREQUENCY)[:3]).tolist()
        flat[0] += self._pose.place
        # The body is fitted on the linear model, in which turning and leaning simply add up.
        state, torque = model.waypoint(flat, (self._pose.yaw + turn, 0, acceleration), heading)
        return Waypoint([*state[:YAW_RATE], rate, *state[YAW_RATE + 1 :]], torque)


def _tone(time: float, frequency: float) -> Array:
    """A faded sine and its first four derivatives. The fading makes it a sum of three sines."""
    frequencies = 1j * (frequency + math.tau / SWAY_TIME * np.array([-1, 0, 1]))
    waves = np.array([-0.25, 0.5, -0.25]) * np.exp(frequencies * time)
    return (frequencies ** np.arange(5)[:, None] @ waves).imag
