"""Commissioning's bench on the simulator, with a simulated operator."""

import contextlib
import math
from collections.abc import Iterator

import numpy as np

from ballbot_learning.commissioning.bench import Balancing, Reading, Readings, readings_for
from ballbot_learning.control.controller import OFF, Control
from ballbot_learning.errors import RefusedError
from ballbot_learning.experiment.config import Config
from ballbot_learning.experiment.rig import Rig
from ballbot_learning.robot.samples import PoseSample
from ballbot_learning.robot.state import Values
from ballbot_learning.simulation.simulated_operator import GESTURE_TIME
from ballbot_learning.simulation.simulator import Simulator

SILENCE = 2.0
"""How long, in s, simulated sensors may say nothing."""
SILENT = "imu/data or joint_states is silent"


class SimulatedBench:
    """A `Bench` on the simulator, whose simulated operator makes the gestures."""

    def __init__(self, config: Config, plant: str) -> None:
        self.simulator = Simulator(config.robot, plant, config.learning.seed, config.simulator)
        self._readings = Readings()
        self._command: Values = OFF
        self._marks: Values = self.simulator.wheel_angles

    def command(self, values: Values) -> None:
        """Set the command."""
        self._command = values

    def ask(self, gesture: str, request: str) -> Iterator[Reading]:
        """Make the gesture."""
        yield self.read()
        self.simulator.handle(gesture)
        yield from readings_for(self, GESTURE_TIME + 0.3)
        self._marks = self.simulator.wheel_angles

    def seen_turn(self) -> tuple[int, float]:
        """The operator judges a turn to a twentieth, and a smaller one to one digit."""
        turns = np.subtract(self.simulator.wheel_angles, self._marks) / math.tau
        self._marks, wheel = self.simulator.wheel_angles, int(np.abs(turns).argmax())
        turn = float(turns[wheel])
        return wheel, round(20 * turn) / 20 if abs(turn) > 0.1 else float(f"{turn:.1g}")

    def read(self) -> Reading:
        """Advance to the next IMU sample."""
        simulator = self.simulator
        deadline = simulator.time + SILENCE
        while not self._readings:
            if simulator.time > deadline:
                raise RefusedError(SILENT)
            for sample in simulator.step(self._command):
                if not isinstance(sample, PoseSample):
                    self._readings.take(sample, simulator.time)
        return self._readings.popleft()

    @contextlib.contextmanager
    def balancing(self, config: Config) -> Iterator[Balancing]:
        """Put the simulator in a `Rig`."""
        yield _SimulatedBalancing(config, self.simulator)


class _SimulatedBalancing:
    def __init__(self, config: Config, simulator: Simulator) -> None:
        self._simulator = simulator
        self._rig = Rig(
            Config(config.robot, limits=config.limits, estimator=config.estimator),
            simulator,
            attended=True,
        )

    @property
    def fault(self) -> str:
        return self._rig.supervisor.fault

    @property
    def armed(self) -> bool:
        return self._rig.supervisor.armed

    def request(self, name: str) -> str:
        try:
            getattr(self._rig.supervisor, name)()
        except RefusedError as error:
            return str(error)
        return ""

    def wait(self, seconds: float) -> list[Control]:
        periods = round(seconds / self._simulator.period)
        return [control for _ in range(periods) for control in self._rig.tick()]

    def ask(self, request: str) -> None:
        self._simulator.handle("hold")
