"""Which of an encoder's readings are used, and how far each is trusted."""

import math
from dataclasses import dataclass

from ballbot_learning.estimation.memory import Memory
from ballbot_learning.estimation.timing import GAP, DelayEstimate, RateMonitor
from ballbot_learning.estimation.wheel import WheelFilter

GATE = 5.0
"""A reading is set aside beyond this many standard deviations from its prediction, plus `PLAY`."""
PLAY = 0.03
"""In rad. Backlash and a soft ball let a wheel be this far from where the IMU expects it."""
LASTING = 0.048
"""A reading may be stale or wrong for this long, in s. What lasts longer is believed."""
LONGEST_WITNESS = 0.015
"""One message vouches for no more time than this, in s: a stall proves nothing."""
RESET_TURN = 0.15
"""A lasting step of this size, in rad, is a fault."""
USUAL_ACCELERATION, MAX_ACCELERATION = 40.0, 400.0
"""In rad/s², of a wheel on the ball, and of one that slips or is lifted."""
COARSEST_COUNT = math.tau / 400
"""One count of the coarsest encoder that is supported, in rad."""
TIMING_ERRORS = (0.0005, 0.02)
"""The range, in s, of the measured error in a reading's time."""
PERSISTENCE_NOISE = 1e5
"""What the prediction's noise gains, for each rad² by which successive errors agree."""
NOISE_TIME = 0.3
"""An encoder's noise is averaged over this time, in s."""


@dataclass
class Noise(Memory):
    """An encoder's noise, as measured on its own errors.

    `count` is the least change ever seen. Errors that `persist` are the prediction's, and those
    that do not come from the readings' timing, so they grow with the wheel's rate.
    """

    count: float = COARSEST_COUNT
    timing_variance: float = 0.002**2
    scatter: float = 0.0
    persistence: float = 0.0
    residual: float = 0.0
    last_error: float = 0.0

    def variance(self, rate: float, age: float) -> float:
        """The variance, in rad², of a reading that is `age` s old, at a wheel's `rate` in rad/s.

        count² / 12 + (timing error * rate)² + (USUAL_ACCELERATION age² / 2)²
        """
        extrapolation = USUAL_ACCELERATION * age**2 / 2
        return self.count**2 / 12 + self.timing_variance * rate**2 + extrapolation**2 + 1e-10

    def tempered(self, error: float, spread: float) -> float:
        """An error, cut down to the usual unless the one before bears it out.

        Otherwise a few wrong readings would widen the gate for the next ones.
        """
        support = abs(self.last_error) if error * self.last_error > 0 else 0.0
        self.last_error, bound = error, PLAY / 6 + 2 * (spread + support)
        return max(-bound, min(bound, error))

    def measure(self, error: float, rate: float, elapsed: float) -> None:
        """Take the error of a reading that is used."""
        share = min(abs(elapsed), LASTING) / NOISE_TIME
        self.scatter += share * (error**2 - self.scatter)
        self.persistence += share * (error * self.residual - self.persistence)
        excess = (error - self.residual) ** 2 / 2 - self.count**2 / 12
        variance = self.timing_variance
        variance += share * (excess - variance * rate**2) / (rate**2 + 4)
        self.timing_variance = min(max(variance, TIMING_ERRORS[0] ** 2), TIMING_ERRORS[1] ** 2)


@dataclass
class Encoder(Memory):
    """A wheel's filter, and the readings that it gets. Times are on the IMU's clock.

    A reading is not used if it is not finite, repeats the last one, or lies far from its
    prediction. Any of these that is `LASTING` is believed: the encoder is broken, the wheel
    stands still, or it has really moved.
    """

    filter: WheelFilter
    noise: Noise
    delay: DelayEstimate
    rate_monitor: RateMonitor
    # The last reading that was used, the filter's angle that it stands for, and its time.
    reading: float = math.nan
    reading_angle: float = 0.0
    used_at: float = -math.inf
    # The last change of the reading, used or not: its time, its value and the rate up to it.
    change: tuple[float, float] = (-math.inf, 0.0)
    pace: float = 0.0
    # For how long each trouble has lasted, and the time and the error of the first far reading.
    heard_at: float = -math.inf
    silence: float = math.inf
    not_finite_for: float = 0.0
    repeated_for: float = 0.0
    far_for: float = 0.0
    first_far: tuple[float, float] = (math.inf, 0.0)
    reset_at: float = -math.inf
    # Against a reading that stands: the rate that it claims, and the rotation that it has missed.
    claimed_rate: float = 0.0
    missed: float = 0.0
    # The roll that the IMU last predicted, and by how much readings have overruled it of late.
    imu_roll: float = math.nan
    overruled: float = 0.0
    frozen: float = 0.0

    @property
    def extra_noise(self) -> float:
        """What to add to the prediction's noise, since its errors persist."""
        return PERSISTENCE_NOISE * max(0.0, self.noise.persistence)

    def read_position(self, reading: float, wrap: float, time: float, age: float) -> None:
        """Take an angle that wraps at `wrap`, and was read at `time`, which is `age` ago."""
        witnessed = self._hear(reading, time, age)
        # A failed read of a velocity comes here too, and claims nothing.
        if math.isfinite(reading):
            self.claimed_rate = 0.0
        if reading == self.reading:
            self.repeated_for += witnessed
            if self.repeated_for > LASTING and not self.frozen:
                self._correct(reading, wrap, time, age, witnessed)
        elif math.isfinite(reading):
            if reading != self.change[1]:
                then, before = self.change
                self.pace = abs(math.remainder(reading - before, wrap)) / max(time - then, 0.004)
                self.change = (time, reading)
            self._correct(reading, wrap, time, age, witnessed)

    def read_integral(
        self, reading: float, rate: float, repeated: bool, time: float, age: float
    ) -> None:
        """Take a reported `rate` and its integral, which is never stale and cannot be reset."""
        witnessed = self._hear(reading, time, age)
        self.pace = self.pace if repeated else abs(rate - self.claimed_rate) + abs(rate)
        self.claimed_rate, stood = rate, self.repeated_for
        if math.isfinite(reading) and not (repeated and self.frozen):
            self._correct(reading, math.inf, time, age, witnessed)
        self.repeated_for, self.reset_at = (stood + witnessed) * repeated, -math.inf

    def _hear(self, reading: float, time: float, age: float) -> float:
        """Note a message, and return the time for which it vouches."""
        elapsed, self.silence = time - self.heard_at, min(age, 0.0)
        if elapsed > 0:
            self.rate_monitor.count(elapsed if elapsed < math.inf else 0.0)
            self.heard_at = time
        witnessed = min(max(elapsed, 1e-9), LONGEST_WITNESS)
        self.not_finite_for = 0.0 if math.isfinite(reading) else self.not_finite_for + witnessed
        return witnessed

    def _correct(
        self, reading: float, wrap: float, time: float, age: float, witnessed: float
    ) -> None:
        wheel, noise = self.filter, self.noise
        rate = wheel.rate
        expected = wheel.angle - age * rate
        if self.frozen or math.isnan(self.reading):
            self._restart(reading, expected, time)
            return
        turn = expected - self.reading_angle
        error = math.remainder(reading - self.reading - turn, wrap)
        variance = noise.variance(rate, age)
        spread = math.sqrt(wheel.variance(age) + variance + noise.scatter)
        allowed, taken = PLAY + GATE * spread, error
        if abs(error) <= allowed:
            taken = noise.tempered(error, spread)
            noise.measure(taken, rate, time - self.used_at)
        elif not self._believe(reading, error, allowed, time, witnessed):
            return
        if reading != self.reading:
            self.repeated_for = 0.0
        # A failed read may be whole turns from the true angle, and so seem a change of nothing.
        if 0 < abs(reading - self.reading) < wrap / 2:
            noise.count = min(noise.count, abs(turn + error) or math.inf)
        wheel.correct(taken, age, variance)
        noise.residual = expected + taken - (wheel.angle - age * wheel.rate)
        self._use(reading, expected + error, time)

    def _believe(
        self, reading: float, error: float, allowed: float, time: float, witnessed: float
    ) -> bool:
        """Whether a far reading is to be used. A step that no wheel can make is a reset."""
        since, first_error = self.first_far = min(self.first_far, (time, error))
        self.far_for += witnessed * (time > since)
        if self.far_for < LASTING:
            return False
        wheel, unseen = self.filter, since - self.used_at
        slope = (error - first_error) / (time - since)
        reachable = 2 * abs(slope * unseen) + MAX_ACCELERATION / 2 * unseen**2
        if abs(first_error) > max(RESET_TURN, allowed) + reachable:
            self.reset_at = time
            self._restart(reading, wheel.angle, time)
            return False
        wheel.roll += slope
        wheel.doubt(10 * error, abs(slope) + 1)
        self.noise.scatter += (allowed / GATE) ** 2
        return True

    def _restart(self, reading: float, angle: float, time: float) -> None:
        """Count on from a reading whose relation to the earlier ones is lost."""
        self.filter.doubt(PLAY, float(time - self.used_at > GAP))
        self.frozen = self.repeated_for = 0.0
        self._use(reading, angle, time)

    def _use(self, reading: float, angle: float, time: float) -> None:
        self.reading, self.reading_angle, self.used_at = reading, angle, time
        self.first_far, self.far_for = (math.inf, 0.0), 0.0
