"""Wheel motion from joint angles that may wrap, reset, freeze or go missing."""

import math
from dataclasses import dataclass

from ballbot_learning.estimation.memory import Memory
from ballbot_learning.estimation.timing import GAP
from ballbot_learning.robot.parameters import Wheels
from ballbot_learning.robot.rotation import ZERO, Vector, add
from ballbot_learning.robot.samples import JointSample
from ballbot_learning.robot.state import WHEELS

GOOD = 0.0
MISSING = 1.0
NOT_FINITE = 2.0
JUMPED = 3.0
FROZEN = 4.0
TROUBLE = {
    MISSING: "is not in joint_states",
    NOT_FINITE: "has no finite position",
    JUMPED: "jumped: its encoder was reset",
    FROZEN: "is frozen: the other sensors say that it turns",
}
JUMP = 0.3
"""A wheel that ends up this far from where it was heading, in rad, was reset."""
MAX_ACCELERATION = 200.0
BRISK_RATE = 0.8
"""A wheel at this rate, in rad/s, does not stop from one sample to the next."""
LONGEST_REPEAT = 0.043
PACE_TIME = 0.03
FROZEN_TURN = 0.1
"""An encoder that misses this much rotation, in rad, is frozen."""
FROZEN_TIME = 0.03
BENEFIT_OF_DOUBT = 2.0
"""Wheels spun off the ball look like a frozen one, so this much rest, in s, clears the charge."""
_NAN = (math.nan, math.nan, math.nan)


@dataclass
class Encoders(Memory):
    """Per wheel: the last joint angle, the wheel's rate, and its rotation not yet taken.

    `pace` is the fastest wheel's mean rate up to the last change. One count does not raise it.
    """

    angles: Vector = _NAN
    rates: Vector = ZERO
    turned: Vector = ZERO
    troubles: Vector = ZERO
    unchanged: Vector = ZERO
    missed: Vector = ZERO
    pace: float = 0.0

    def read(self, wheels: Wheels, sample: JointSample, step: float, period: float) -> None:
        """Take a sample that came `step` after the last; `period` is the usual step.

        If brisk wheels all stand where they stood, a polling driver had nothing new to say.
        """
        found = dict(zip(sample.names, sample.positions, strict=False))
        angles = _vector([found.get(name, math.nan) for name in wheels.joints])
        turning, stale = any(self.rates), min(self.unchanged)
        unchanged = add(self.unchanged, (step, step, step))
        if turning and angles != self.angles:
            step, period = step + stale, period + stale
        elif turning and self.pace > BRISK_RATE and stale + step < LONGEST_REPEAT:
            self.unchanged = unchanged
            return
        turns, troubles = list(ZERO), list(self.troubles)
        spans = (step or period, period)
        for i, scale in enumerate(wheels.encoder_scale):
            turn = (angles[i] - self.angles[i]) / scale
            expected = self.rates[i] * step
            wrap = abs(wheels.encoder_wrap / scale)
            allowed = JUMP + abs(self.rates[i]) * GAP / 2 + MAX_ACCELERATION * step**2 / 2
            if abs(turn - expected) > wrap / 2:
                turn -= math.copysign(wrap, turn - expected)
            if not math.isfinite(angles[i]):
                troubles[i] = NOT_FINITE if wheels.joints[i] in found else MISSING
            elif not math.isfinite(turn):
                troubles[i] = GOOD
            elif abs(turn - expected) > allowed or (troubles[i] == FROZEN and turn):
                troubles[i] = GOOD if troubles[i] == FROZEN else JUMPED
                turn = math.nan
            elif turn or troubles[i] != FROZEN:
                troubles[i] = GOOD
            turns[i] = turn if math.isfinite(turn) else expected

        # Samples that arrive in a burst were still taken a period apart. Wheels do not change
        # their speed abruptly, which tells such a sample from one that follows a real gap.
        span = min(spans, key=lambda s: math.dist(turns, [rate * s for rate in self.rates]))
        if abs(step - period) < 0.2 * period:
            span = step
        if any(turns):
            waited = step + (0.0 if turning else stale)
            self.pace += (max(map(abs, turns)) - self.pace * waited) / (PACE_TIME + waited)
        if span:
            self.rates = _vector([turn / max(span, period / 2) for turn in turns])
        self.unchanged = _vector(
            [0.0 if turn else time for turn, time in zip(turns, unchanged, strict=True)]
        )
        self.turned = _vector([a + b for a, b in zip(self.turned, turns, strict=True)])
        self.angles = angles
        self.troubles = _vector(troubles)

    def take(self) -> Vector:
        """The rotation of each wheel since the last call."""
        turned, self.turned = self.turned, ZERO
        return turned

    def cross_check(self, unexplained: float, step: float) -> None:
        """Find frozen encoders, given the wheel rotation that would undo the ball's spin.

        The ball does not spin about the vertical, so the wheels and the gyro are redundant.
        """
        if not any(self.unchanged):
            self.missed = ZERO
            return
        fading = 1 - min(1.0, 2 * step)
        if min(self.unchanged) > FROZEN_TIME:  # A held robot may be turned together with its ball.
            unexplained = 0.0
        self.missed = _vector(
            [
                m * fading + unexplained if t else 0.0
                for m, t in zip(self.missed, self.unchanged, strict=True)
            ]
        )
        stopped_dead = min(self.unchanged) > 2 * FROZEN_TIME and self.pace > 1.5
        troubles = list(self.troubles)
        for i in range(WHEELS):
            stuck = self.unchanged[i] > FROZEN_TIME and abs(self.missed[i]) > FROZEN_TURN
            if (stuck or stopped_dead) and troubles[i] == GOOD:
                troubles[i] = FROZEN
            elif (
                troubles[i] == FROZEN
                and not stopped_dead
                and min(self.unchanged) > BENEFIT_OF_DOUBT
            ):
                troubles[i] = GOOD
        self.troubles = _vector(troubles)


def _vector(values: list[float]) -> Vector:
    return (values[0], values[1], values[2])
