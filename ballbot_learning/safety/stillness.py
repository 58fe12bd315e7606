"""How the robot has been moving: the smoothed speeds behind "still", and the way driven."""

import math

from ballbot_learning.robot.samples import Estimate
from ballbot_learning.robot.state import (
    PHI_X_RATE,
    PHI_Y_RATE,
    PITCH_RATE,
    ROLL_RATE,
    YAW_RATE,
    tilt,
)

UPRIGHT = math.radians(5)
"""The largest tilt at arming, in rad."""
STILL_BEFORE_ARMING, STILL_BEFORE_ROLLOUT = 1.0, 0.4
"""In s."""
AVERAGING_TIME = 0.15
"""The time constant of the smoothed rates, in s."""
STILL_SPEED = 0.02
STILL_RATE = 0.02
"""A still robot is slower than `STILL_SPEED`, in m/s, and tilts slower than this, in rad/s."""
HAND_SLACK = 3.0
"""A hand is this many times less steady than the controller."""
MOST_SLACK = 8.0
"""The factor by which those two may widen."""
SETTLING_TIME, WIDENING_TIME = 2.0, 2.0
"""In s. After the first, a robot that is not still gets a unit of slack for each of the second."""
_RATES = (ROLL_RATE, PITCH_RATE, YAW_RATE, PHI_X_RATE, PHI_Y_RATE)


class StillnessDetector:
    """Says for how long the robot has been still, and how far on odometry alone, in s and m.

    Still means as slow as this robot gets: `slack` widens the bounds while it fails to settle, and
    shrinks once it has. `time` is a clock that runs on across gaps and a change of estimator.
    """

    def __init__(self, radius: float) -> None:
        self._radius = radius
        self._rates = [0.0] * len(_RATES)
        self._last: float | None = None
        self.time = self.step = self.still_for = self.distance = 0.0
        self.slack, self._held_for = 1.0, 0.0

    def why_not_let_go(self, estimate: Estimate) -> str:
        """Why a robot in somebody's hands is not ready to balance, or an empty string."""
        if not tilt(estimate.state) < UPRIGHT:
            lean, most = math.degrees(tilt(estimate.state)), math.degrees(UPRIGHT)
            return f"the robot is not upright: it leans {lean:.1f}°, and may lean {most:g}°"
        if not estimate.settled:
            return "the estimate has not settled: hold the robot still"
        if self.still_for < STILL_BEFORE_ARMING:
            return f"the robot has not been still for {STILL_BEFORE_ARMING:g} s"
        return ""

    def update(self, estimate: Estimate, by_hand: bool, holding: bool) -> None:
        """Take an estimate of a robot that is held `by_hand`, `holding` its place, or neither."""
        elapsed = 0.0 if self._last is None else estimate.time - self._last
        self._last = estimate.time
        self.step = max(0.0, min(elapsed, 0.05))
        self.time += self.step
        state = estimate.state
        share = self.step / (AVERAGING_TIME + self.step)
        if not (estimate.usable and math.isfinite(sum(state))):
            self.still_for = 0.0
            return
        self._rates = [
            old + share * (state[i] - old) for old, i in zip(self._rates, _RATES, strict=True)
        ]
        roll, pitch, yaw, x, y = self._rates
        speed = self._radius * math.hypot(x, y)
        slack = HAND_SLACK if by_hand else self.slack
        still = (
            speed < slack * STILL_SPEED and math.hypot(roll, pitch, yaw / 3) < slack * STILL_RATE
        )
        trusted = estimate.settled or not by_hand
        self.still_for = self.still_for + self.step if still and trusted else 0.0
        self._held_for = self._held_for + self.step if holding else 0.0
        if holding:
            settled = self.still_for >= STILL_BEFORE_ROLLOUT
            change = (-1 if settled else not still and self._held_for > SETTLING_TIME) * self.step
            change /= WIDENING_TIME
            self.slack = min(max(self.slack + change, 1.0), MOST_SLACK)
        if estimate.anchored:
            self.distance = 0.0
        elif speed > 2 * STILL_SPEED:
            self.distance += speed * self.step
