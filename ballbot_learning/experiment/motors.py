"""Noticing a motor that is dead, reversed, swapped or stuck at its limit."""

import itertools

import numpy as np

from ballbot_learning.control.disturbance import DisturbanceObserver, Evidence
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.robot.state import WHEELS, Values

ODDS = 16.0
"""A fault must fit better than sound motors by this much, in squared standard deviations."""
LASTING = 0.05
SATURATION_TIME = 0.5
NOISE_TIME = 5.0
MODEL_ERROR = 0.15
DELAY_ERROR = 0.02
"""How far off the model may be: as a share of a torque, and in s."""
FLOOR_CHANGE = 1.5
"""A rug or a slope may begin at any moment. This is its standard deviation, in % of the weight."""
PUSH_PER_LEAN = 150.0
"""A force from outside that shows as 1 rad of lean may also act as this many % of slope."""


class MotorMonitor:
    """Asks whether a miswiring explains the observer's surprise far better than noise does.

    Each candidate fault is a matrix F with which the wheels get F u in place of the torques u.
    Floor and pushes act on all wheels without turning the robot, so along those directions more
    is forgiven.
    """

    def __init__(self, robot: Robot, observer: DisturbanceObserver) -> None:
        self._drives, scale = observer.drives, observer.scale
        self._wheels = robot.wheels
        sound = np.eye(WHEELS)
        faults = [sound - loss * np.diag(own) for own in sound for loss in (1, 2)]
        faults += [sound[list(order)] for order in itertools.permutations(range(WHEELS))][1:]
        self._changes = np.array(faults) - sound
        self._outside = scale**2 * (sound - 1 / WHEELS)
        self._noise = scale**2 * sound
        self._least_noise = (scale / 5) ** 2
        self.reset()

    def reset(self) -> None:
        """Forget all evidence."""
        self._mismatch_time = self._saturation_time = 0.0

    def check(self, evidence: Evidence, command: Values) -> str:
        """Take an update of the observer, and the last command. Names the fault, if any."""
        torques, changing, surprise, stuck, push, elapsed = evidence
        drives = self._drives
        doubt = (MODEL_ERROR**2 + np.square(drives.strength_errors)) * torques**2
        doubt += (DELAY_ERROR * changing) ** 2 + (stuck * drives.dry) ** 2
        covariance = self._noise + np.diag(doubt + drives.dry_error**2 + self._least_noise)
        # What is usual is learned from the surprises, but little from any one of them.
        share = min(1.0, 9 * covariance.trace() / (surprise @ surprise + 1e-12))
        self._noise += (share * surprise[:, None] * surprise - self._noise) * (elapsed / NOISE_TIME)
        outside = FLOOR_CHANGE**2 + (PUSH_PER_LEAN * push) ** 2
        effects = self._changes @ torques
        weighted = effects @ np.linalg.inv(covariance + outside * self._outside)
        odds = (weighted * (2 * surprise - effects)).sum(axis=1)
        best = odds.argmax()
        self.peak = max(getattr(self, "peak", 0), min(odds[best], getattr(self, "prev", 0)))
        self.prev = odds[best]
        self._mismatch_time = self._mismatch_time + elapsed if odds[best] > ODDS else 0.0
        if self._mismatch_time > LASTING:
            wheel = int(np.abs(effects[best]).argmax())
            name, told = self._wheels.joints[wheel], torques[wheel]
            return (
                f"the motor of {name} gives {told + surprise[wheel]:.2f} N m when told "
                f"{told:.2f}: it is dead, reversed, swapped or blocked"
            )
        sizes = [abs(value) for value in command]
        saturated = max(sizes) > 0.98 * self._wheels.max_torque
        self._saturation_time = self._saturation_time + elapsed if saturated else 0.0
        if self._saturation_time > SATURATION_TIME:
            return f"the motor of {self._wheels.joints[sizes.index(max(sizes))]} stays saturated"
        return ""
