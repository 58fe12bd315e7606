"""The 10-element state: named indices, and the pose of a frame on the floor.

The body's rotation is Rz(yaw) Ry(pitch) Rx(roll), with x forward, y left and z up. The ball's
centre is at r (phi_x, phi_y). Every coordinate is followed by its rate.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ballbot_learning.robot.rotation import Quaternion, Vector, to_angles

Array = NDArray[np.float64]
Values = Sequence[float] | Array

STATE_SIZE = 10
WHEELS = 3
ROLL, ROLL_RATE, PITCH, PITCH_RATE, YAW, YAW_RATE = range(6)
PHI_X, PHI_X_RATE, PHI_Y, PHI_Y_RATE = range(6, STATE_SIZE)
COORDINATES = slice(0, STATE_SIZE, 2)
RATES = slice(1, STATE_SIZE, 2)
GRAVITY = 9.81
"""In m/s²."""
FALLEN = math.radians(30)
"""The tilt, in rad, past which no torque brings the robot back."""


def compose_state(
    orientation: Quaternion, spin: Vector, phi: Values, phi_rate: Values, near_yaw: float
) -> list[float]:
    """Build a state from the body's rotation and its angular velocity in its own frame.

    Yaw does not wrap: of its possible values, the one closest to `near_yaw` is taken.
    """
    roll, pitch, yaw = to_angles(orientation)
    yaw = near_yaw + math.remainder(yaw - near_yaw, math.tau)
    cos, sin = math.cos(roll), math.sin(roll)
    yaw_rate = (sin * spin[1] + cos * spin[2]) / math.cos(pitch)
    roll_rate = spin[0] + math.sin(pitch) * yaw_rate
    pitch_rate = cos * spin[1] - sin * spin[2]
    angles = [roll, roll_rate, pitch, pitch_rate, yaw, yaw_rate]
    return [*angles, phi[0], phi_rate[0], phi[1], phi_rate[1]]


def tilt(state: Values) -> float:
    """The angle between the body's axis and the vertical, in rad."""
    return math.acos(math.cos(state[ROLL]) * math.cos(state[PITCH]))


def tilts(states: Array) -> Array:
    """The `tilt` of each row."""
    return np.arccos(np.cos(states[:, ROLL]) * np.cos(states[:, PITCH]))


def twisting(angle: float) -> Array:
    """The 10 x 10 matrix from a state to what an IMU shows that is turned left by `angle` rad."""
    cos, sin, matrix = math.cos(angle), math.sin(angle), np.eye(STATE_SIZE)
    matrix[:YAW, :YAW] = np.kron([[cos, sin], [-sin, cos]], np.eye(2))
    return matrix


def positions(states: Array, radius: float) -> Array:
    """The ball's (x, y) in m, as n x 2, for n x 10 `states` and a ball of this `radius`."""
    return radius * states[:, [PHI_X, PHI_Y]]


def speed(state: Values, radius: float) -> float:
    """The ball's speed over the floor, in m/s."""
    return radius * math.hypot(state[PHI_X_RATE], state[PHI_Y_RATE])


class BallAnglePose(NamedTuple):
    """A frame on the floor, in the state's units: two ball angles and a heading, in rad.

    Its origin is at ball.radius (phi_x, phi_y), in m.
    """

    phi_x: float = 0.0
    phi_y: float = 0.0
    yaw: float = 0.0

    @classmethod
    def of(cls, state: Values) -> "BallAnglePose":
        """The frame in which the robot of `state` stands at the origin, facing along x."""
        return cls(state[PHI_X], state[PHI_Y], state[YAW])

    @property
    def place(self) -> complex:
        """The origin, as phi_x + i phi_y."""
        return complex(self.phi_x, self.phi_y)

    def at_rest(self) -> list[float]:
        """The state of a robot that stands upright in this pose."""
        state = [0.0] * STATE_SIZE
        state[PHI_X], state[PHI_Y], state[YAW] = self
        return state

    def express_all(self, states: Array) -> Array:
        """`express` each row of n x 10 `states`."""
        return np.transpose(self.express(states.T.copy()))

    def express(self, state: Values) -> list[float]:
        """Express `state` in this frame."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        x, y = state[PHI_X] - self.phi_x, state[PHI_Y] - self.phi_y
        x_rate, y_rate = state[PHI_X_RATE], state[PHI_Y_RATE]
        seen = list(state)
        seen[YAW] -= self.yaw
        seen[PHI_X] = cos * x + sin * y
        seen[PHI_Y] = cos * y - sin * x
        seen[PHI_X_RATE] = cos * x_rate + sin * y_rate
        seen[PHI_Y_RATE] = cos * y_rate - sin * x_rate
        return seen

    def inverse(self) -> "BallAnglePose":
        """The parent frame, as this frame sees it."""
        return BallAnglePose.of(self.express([0.0] * STATE_SIZE))

    def compose(self, local: "BallAnglePose") -> "BallAnglePose":
        """Express in the parent frame a pose that is given in this frame."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return BallAnglePose(
            self.phi_x + cos * local.phi_x - sin * local.phi_y,
            self.phi_y + sin * local.phi_x + cos * local.phi_y,
            self.yaw + local.yaw,
        )
