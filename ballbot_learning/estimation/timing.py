"""A steady time from a driver's stamps, which may be zero, repeated, bursty or jump."""

from dataclasses import dataclass

from ballbot_learning.estimation.memory import Memory

JUMP = 0.25
"""A stamp that gains this much on the arrival clock, in s, has jumped."""
GAP = 0.05
"""Nothing is integrated across a longer pause, in s."""
SLOWEST_RATE = 40.0
_STUCK = 4


@dataclass
class SampleClock(Memory):
    """Follows a sensor's stamps where they make sense, and its arrival times where they do not."""

    period: float = 0.0
    time: float = 0.0
    stamp: float = 0.0
    arrival: float = 0.0
    repeats: float = 0.0
    samples: float = 0.0
    slow_samples: float = 0.0

    def advance(self, stamp: float, arrival: float) -> float:
        """Take a sample, and return the time since the one before."""
        step = stamp - self.stamp
        waited = max(0.0, arrival - self.arrival)
        self.repeats = self.repeats + 1 if step == 0 else 0.0
        if not self.samples:
            step = 0.0
        elif stamp == 0 or self.repeats > _STUCK or not 0 <= step <= waited + JUMP:
            step = waited
        self.stamp, self.arrival = stamp, arrival
        self.time += step
        if self.samples:
            self.period += (min(step, GAP) - self.period) / min(self.samples, 100)
        self.samples += 1
        self.slow_samples = self.slow_samples + 1 if step * SLOWEST_RATE > 1 else 0.0
        return step

    @property
    def too_slow(self) -> bool:
        """Whether several samples in a row came too far apart to balance on."""
        return self.slow_samples >= 3
