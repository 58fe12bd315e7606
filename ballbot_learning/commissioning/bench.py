"""A robot and its operator, as commissioning sees them."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

from ballbot_learning.errors import RefusedError
from ballbot_learning.experiment.config import Config
from ballbot_learning.robot.samples import ImuSample, JointSample
from ballbot_learning.robot.state import Values
from ballbot_learning.simulation.hands import GESTURE_TIME
from ballbot_learning.simulation.simulator import Simulator

SILENCE = 2.0
SILENT = "imu/data or joint_states is silent"


class Reading(NamedTuple):
    """An IMU sample, its arrival in s, and the latest joint sample."""

    time: float
    imu: ImuSample
    joints: JointSample


class Bench(Protocol):
    """The drivers, and a person who does as asked."""

    def ask(self, gesture: str, request: str) -> Iterator[Reading]:
        """Make a request, and yield the readings until the operator has met it."""

    def read(self) -> Reading:
        """Wait for the next reading."""

    def command(self, values: Values) -> None:
        """Send the drivers a torque command."""


class SimulatedBench:
    """The simulator, whose hands make the gestures."""

    def __init__(self, config: Config, plant: str) -> None:
        self.simulator = Simulator(config.robot, plant, config.learning.seed, config.simulator)
        self._joints = JointSample(0.0, (), ())

    def command(self, values: Values) -> None:
        """Set the torque."""
        self.simulator.command(values)

    def ask(self, gesture: str, request: str) -> Iterator[Reading]:
        """Make the gesture."""
        yield self.read()
        self.simulator.handle(gesture)
        yield from during(self, GESTURE_TIME + 0.3)

    def read(self) -> Reading:
        """Advance to the next IMU sample."""
        simulator = self.simulator
        for _ in range(round(SILENCE / simulator.period)):
            simulator.step()
            joints, imu = simulator.sense(simulator.time)
            self._joints = joints or self._joints
            if imu and self._joints.names:
                return Reading(simulator.time, imu, self._joints)
        raise RefusedError(SILENT)


def during(bench: Bench, duration: float) -> Iterator[Reading]:
    """The readings of the next `duration` seconds."""
    yield (first := bench.read())
    while (reading := bench.read()).time < first.time + duration:
        yield reading
