"""When samples were taken, from stamps that may jitter, repeat, jump, be zero or differ."""

import math
from dataclasses import dataclass

from ballbot_learning.estimation.memory import Memory

JUMP = 0.25
"""A stamp that gains this much on the arrival clock, in s, has jumped."""
GAP = 0.08
"""Nothing is integrated across a longer pause, in s."""
SLOWEST_RATE = 40.0
SLOW_TIME = 0.25
"""A sensor is slow once it has been so for this long, in s. Less is a stall."""
PACE_TOLERANCE = 1.25
PACE_TIME = 1.5
TRANSPORT_TIME = 0.01
"""Two drivers' stamps are on one clock if they agree with their arrivals to within this, in s."""
_STUCK_SAMPLES = 4
_PHASE_GAIN = 0.1


@dataclass
class Cadence(Memory):
    """For how many samples in a row, and for how long, a sensor has been too slow."""

    samples: float = 0.0
    time: float = 0.0

    def count(self, step: float) -> None:
        """Take the time between two samples."""
        slow = step * SLOWEST_RATE > 1
        self.samples, self.time = (self.samples + 1, self.time + step) if slow else (0.0, 0.0)

    def fault(self, sensor: str) -> str:
        """The complaint about a slow sensor, or an empty string."""
        if self.samples < 3 or self.time < SLOW_TIME:
            return ""
        rate = self.samples / self.time
        return f"{sensor} runs at {rate:.1f} Hz; it must be faster than {SLOWEST_RATE:g} Hz"


@dataclass
class SampleClock(Memory):
    """The IMU's steady `time`, which starts at zero and never runs backwards.

    `stamped` follows the stamps where they make sense, and the arrivals where they do not. An
    IMU samples at a fixed `period`, so `time` moves by whole periods, and is only drawn towards
    `stamped`. That removes jitter, and keeps lost samples.
    """

    period: float
    cadence: Cadence
    time: float = 0.0
    stamped: float = 0.0
    stamp: float = 0.0
    arrival: float = 0.0
    repeats: float = 0.0
    samples: float = 0.0
    pace: tuple[float, float] = (0.0, 0.0)

    def advance(self, stamp: float, arrival: float) -> float:
        """Take a sample, and return the time since the one before."""
        step, waited = stamp - self.stamp, max(0.0, arrival - self.arrival)
        self.stamp, self.arrival = stamp, arrival
        self.repeats = self.repeats + 1 if step == 0 else 0.0
        self.samples += 1
        if self.samples == 1:
            return 0.0
        if stamp == 0 or self.repeats > _STUCK_SAMPLES or not -GAP < step <= waited + JUMP:
            step = waited
        self.stamped += step
        self.cadence.count(step)
        if waited < JUMP:
            fading = 1 - waited / PACE_TIME
            self.pace = (fading * self.pace[0] + step, fading * self.pace[1] + waited)

        period = self.period
        ahead = self.stamped - self.time
        whole = period * round(ahead / period)
        elapsed = max(0.0, whole + _PHASE_GAIN * (ahead - whole))
        self.time += elapsed
        usual = min(max(step, period / 2, 1e-4), 1.5 * period, GAP)
        self.period += (usual - period) / min(self.samples, 200)
        return elapsed

    @property
    def steady_stamp(self) -> float:
        """The last sample's stamp, without its jitter."""
        return self.stamp and self.stamp + self.time - self.stamped

    def fault(self) -> str:
        """What is wrong with the IMU's timing, or an empty string."""
        stamped, waited = self.pace
        if waited > JUMP and not 1 / PACE_TOLERANCE < stamped / waited < PACE_TOLERANCE:
            return f"the IMU's stamps run at {stamped / waited:.2g} times the pace of time"
        return self.cadence.fault("the IMU")


@dataclass
class ClockOffset(Memory):
    """How another driver's stamps lie against the IMU's: the mean offset, and its scatter."""

    mean: float = math.inf
    scatter: float = 0.0

    def age(self, stamp: float, arrival: float, imu: SampleClock) -> float:
        """How long before the IMU's last sample the other one was taken, in s.

        Stamps tell while their offset is steady. Otherwise the arrivals do.
        """
        by_arrival = imu.arrival - arrival
        by_stamp = imu.steady_stamp - stamp
        surprise = by_stamp - by_arrival - self.mean
        if not (stamp and imu.stamp and abs(surprise) < GAP):
            self.mean = by_stamp - by_arrival
            return by_arrival
        self.mean += surprise / 100
        self.scatter += (abs(surprise) - self.scatter) / 100
        if self.scatter > TRANSPORT_TIME:
            return by_arrival
        return by_stamp - self.mean + max(-TRANSPORT_TIME, min(TRANSPORT_TIME, self.mean))
