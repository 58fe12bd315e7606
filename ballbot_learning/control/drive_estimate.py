"""The drives as they are today: each motor's strength, and the wheels' friction."""

import math

import numpy as np

from ballbot_learning.robot.parameters import Robot
from ballbot_learning.robot.state import WHEELS, Array
from ballbot_learning.robot.wheels import torque_on_ball, turning_shares

SMOOTHING_TIME = 0.15
"""In s. Quicker changes of the command mostly answer disturbances, and do not cause motion."""
STRENGTHS = (0.4, 1.6)
"""The range of a motor's strength, as shares of the model's."""
MOST_DRY, MOST_VISCOUS = 0.15, 0.03
"""As shares of the torque limit; the second for each rad/s."""
BACK_EMF_ERROR = 0.5
"""The share of the back-EMF that a duty may fail to match. That acts as viscous friction."""
LEVEL = 0.7
"""A floor that seems to slope by less than this, in %, is taken for level."""
NOISE_TIME = 2.0
"""The measurements' noise is averaged over this time, in s."""
MODEL_ERROR = 0.1
"""The share of a torque by which the model may misjudge its effect."""
_FLOOR, _STRENGTH, _DRY, _VISCOUS = slice(0, 3), slice(3, 6), 6, 7


class DriveEstimate:
    """A Kalman filter on what a wheel gives for the command u at the rate w, in N m:

        torque = strength * u - dry * tanh(w / 0.3) - viscous * w + floor

    All is relative to the model, so a robot that is heavier than its model has weak drives.
    `scale` is the wheel torque that holds the robot on a slope of 1%, and `moving_scale` the one
    that speeds it up as much as that slope would without its rotors.
    """

    def __init__(self, robot: Robot, scale: float, moving_scale: float) -> None:
        drive, self._scale = robot.drive, scale
        dry, viscous = drive.coulomb_friction / drive.gain, drive.viscous_friction / drive.gain
        most_dry = max(MOST_DRY * robot.torque_limit, 1.5 * dry)
        if drive.mode == "velocity":  # Its own loop overcomes the friction.
            most_dry = dry
        emf_error = BACK_EMF_ERROR * drive.back_emf
        most_viscous = max(MOST_VISCOUS * robot.torque_limit, 1.5 * viscous, emf_error)
        self._turning = np.array(turning_shares(robot))
        self._frames = np.linalg.inv(torque_on_ball(robot)), torque_on_ball(robot)
        self._prior = np.array([0, 0, 0, 1, 1, 1, dry, viscous], float)
        self._low = np.array(
            [*[-np.inf] * WHEELS, *[STRENGTHS[0]] * WHEELS, 0, min(viscous, -emf_error)]
        )
        self._high = np.array(
            [*[np.inf] * WHEELS, *[STRENGTHS[1]] * WHEELS, most_dry, most_viscous]
        )
        # A battery, or a wrong mass, changes all strengths alike.
        self._prior_covariance = _covariance(2 * scale, 0.1, 0.2, most_dry / 3, most_viscous / 4)
        self._drift = _covariance(scale / 30, 0.001, 0.006, most_dry / 200, most_viscous / 500)
        self._least_noise = (moving_scale / 20) ** 2
        self.reset()

    def reset(self) -> None:
        """Believe the model again."""
        self._values, self._covariance = self._prior, self._prior_covariance
        self._smooth = np.zeros((5, WHEELS))
        self._noise = 100 * self._least_noise
        self._publish()

    def update(self, signals: Array, elapsed: float, driving: bool) -> None:
        """Take 5 x 3 `signals`, `elapsed` s after the last: one column for each wheel.

        The rows are torque, u, tanh, w and 1 - tanh². Strengths are learned only while `driving`:
        at rest every command answers a disturbance.
        """
        self._smooth += (signals - self._smooth) * (elapsed / (SMOOTHING_TIME + elapsed))
        torques, commands, directions, rates, stuck = self._smooth
        values, covariance = self._values, self._covariance + self._drift * elapsed
        slopes = np.empty((WHEELS, len(values)))
        slopes[:, _FLOOR], slopes[:, _STRENGTH] = _EYE, _EYE * commands
        slopes[:, _DRY], slopes[:, _VISCOUS] = -directions, -rates
        error = torques - slopes @ values
        self._noise += (error @ error / WHEELS - self._noise) * elapsed / NOISE_TIME
        # A wheel that stands may have any friction up to the dry one.
        noise = (stuck * values[_DRY]) ** 2 + (MODEL_ERROR * commands) ** 2
        noise += self._noise + self._least_noise
        noise *= 4 * SMOOTHING_TIME / elapsed  # Smoothing makes neighbouring updates alike.
        shared = covariance @ slopes.T
        expected = slopes @ shared + _EYE * noise
        gain = np.linalg.solve(expected, shared.T).T
        if not driving:
            gain[_STRENGTH] = 0
        change = gain @ shared.T
        covariance += gain @ expected @ gain.T - change - change.T
        self._covariance = (covariance + covariance.T) / 2  # Else rounding grows without bound.
        self._values = np.minimum(np.maximum(values + gain @ error, self._low), self._high)
        self._publish()

    def turn(self, angle: float) -> Array:
        """Follow a turn of the robot, in rad, under which the floor's pull stays where it is.

        Returns the change of that pull at each wheel.
        """
        cos, sin, change = math.cos(angle), math.sin(angle), np.eye(len(self._values))
        to_wheels, to_ball = self._frames
        change[_FLOOR, _FLOOR] = to_wheels @ [[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]] @ to_ball
        before, self._values = self._values, change @ self._values
        self._covariance = change @ self._covariance @ change.T
        return (self._values - before)[_FLOOR]

    def _publish(self) -> None:
        values = self._values.tolist()
        self.floor, self.strengths = values[_FLOOR], values[_STRENGTH]
        self.dry, self.viscous = values[_DRY], values[_VISCOUS]
        # A floor does not turn the robot, and a slight pull cannot be told from none.
        pull = self._values[_FLOOR] - sum(self.floor) * self._turning
        sure = min(1.0, max(0.0, math.hypot(*pull) / self._scale - LEVEL))
        self.slope_pull = (sure * pull).tolist()
        spreads = np.sqrt(self._covariance.diagonal()).tolist()
        self.strength_errors, self.dry_error = spreads[_STRENGTH], spreads[_DRY]


_EYE = np.eye(WHEELS)


def _covariance(floor: float, own: float, common: float, dry: float, viscous: float) -> Array:
    covariance = np.diag([*[floor] * WHEELS, *[own] * WHEELS, dry, viscous]) ** 2
    covariance[_STRENGTH, _STRENGTH] += common**2
    return covariance
