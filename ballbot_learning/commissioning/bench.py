"""A robot and its operator, as commissioning sees them."""

import collections
import math
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol

from ballbot_learning.control.controller import Control
from ballbot_learning.estimation.joint import Joint, joint_values
from ballbot_learning.experiment.config import Config
from ballbot_learning.robot.samples import ImuSample, Joints, JointSample
from ballbot_learning.robot.state import Values

FAILED_READ = 0.05
"""In rad. A joint's step that changes by this, and by its own size, is suspect."""
MOST_DOUBTS = 3
"""After so many suspect readings in a row, the next is believed."""


class Reading(NamedTuple):
    """An IMU sample, its arrival in s, and each joint's latest angle.

    The angles are `integrated` if the driver reports only velocities.
    """

    time: float
    imu: ImuSample
    joints: JointSample
    integrated: bool


class Readings(collections.deque[Reading]):
    """A queue of readings, made from samples. Joint messages may hold any of the joints."""

    def __init__(self) -> None:
        super().__init__()
        self._joints: dict[str, Joint] = collections.defaultdict(Joint)
        self._angles: dict[str, float] = {}
        self._courses: dict[str, tuple[float, list[float]]] = {}

    def take(self, sample: ImuSample | Joints, arrival: float) -> None:
        """Take a sample. IMU samples before the first joint are dropped."""
        if not isinstance(sample, ImuSample):
            for name, position, velocity in joint_values(sample):
                angle = self._joints[name].angle(position, velocity, arrival)
                self._follow(name, angle)
        elif self._angles:
            joints = JointSample(sample.stamp, list(self._angles), list(self._angles.values()))
            integrated = any(each.integral and not each.moves for each in self._joints.values())
            self.append(Reading(arrival, sample, joints, integrated))

    def _follow(self, name: str, angle: float) -> None:
        """A reading that is far off the joint's course counts once another confirms it."""
        last = self._angles.get(name, math.nan)
        turn, doubted = self._courses.get(name, (0.0, []))
        confirmed = any(abs(angle - each) < 1 + 2 * abs(turn) for each in doubted)
        on_course = math.isnan(last) or abs(angle - last - turn) < FAILED_READ + abs(turn)
        if on_course or confirmed or len(doubted) >= MOST_DOUBTS:
            self._angles[name] = angle if math.isfinite(angle) else last
            self._courses[name] = (angle - last if math.isfinite(angle - last) else 0.0, [])
        else:
            self._angles[name], self._courses[name] = last + turn, (turn, [*doubted, angle])


class Balancing(Protocol):
    """The robot under its estimator, its controller, and its supervisor with the standby."""

    @property
    def fault(self) -> str:
        """The latched fault, or an empty string."""

    @property
    def armed(self) -> bool:
        """Whether the drives are on."""

    def request(self, name: str) -> str:
        """Ask the supervisor for something. Returns why it is refused, or an empty string."""

    def wait(self, seconds: float) -> list[Control]:
        """Let so much time pass, and return the control steps made in it."""

    def ask(self, request: str) -> None:
        """Balance on until the operator has met a request."""


class Bench(Protocol):
    """The drivers, and a person who does as asked."""

    def ask(self, gesture: str, request: str) -> Iterator[Reading]:
        """Make a request, and yield the readings until the operator has met it."""

    def read(self) -> Reading:
        """Wait for the next reading."""

    def command(self, values: Values) -> None:
        """Send the drivers a command."""

    def seen_turn(self) -> tuple[int, float]:
        """Ask which wheel has just turned, counted from 0, and by how many turns."""

    def balancing(self, config: Config) -> AbstractContextManager[Balancing]:
        """Hand the drivers over, for good."""


def readings_for(bench: Bench, duration: float) -> Iterator[Reading]:
    """The readings of the next `duration` seconds."""
    yield (first := bench.read())
    while (reading := bench.read()).time < first.time + duration:
        yield reading
