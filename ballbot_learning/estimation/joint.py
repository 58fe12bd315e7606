"""A joint's angle, from messages that hold positions, velocities or both."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

from ballbot_learning.estimation.memory import Memory
from ballbot_learning.estimation.timing import GAP
from ballbot_learning.robot.samples import JointRateSample, Joints


@dataclass
class Joint(Memory):
    """Turns a joint's messages into an angle: its position, or else its velocity's integral."""

    position: float = math.nan
    moves: float = 0.0
    velocity: float = 0.0
    integral: float = 0.0
    time: float = math.inf

    def angle(self, position: float, velocity: float, time: float) -> float:
        """The joint's angle. A position counts once it has changed, or if nothing else is given."""
        if math.isfinite(position):
            self.moves = self.moves or float(abs(position - self.position) > 0)
            self.position = position
        if self.moves or not math.isfinite(velocity):
            return position
        if time - self.time > -GAP:
            self.integral += min(time - self.time, GAP) * (self.velocity + velocity) / 2
        self.velocity, self.time = velocity, time
        return self.integral + (self.position if math.isfinite(self.position) else 0.0)


def joint_values(sample: Joints) -> Iterator[tuple[str, float, float]]:
    """Each joint's name, position and velocity. What is lacking, or beyond any joint, is NaN."""
    velocities = sample.velocities if isinstance(sample, JointRateSample) else ()
    values = itertools.zip_longest(sample.positions, velocities, sample.names, fillvalue=math.nan)
    for name, (position, velocity, _) in zip(sample.names, values, strict=False):
        yield (
            name,
            position if abs(position) < 1e15 else math.nan,
            velocity if abs(velocity) < 1e9 else math.nan,
        )
