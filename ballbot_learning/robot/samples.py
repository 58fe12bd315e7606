"""What the drivers send, as plain values. Stamps are in seconds."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

from ballbot_learning.robot.rotation import Quaternion, Vector


class ImuSample(NamedTuple):
    """One IMU reading, in the IMU's own frame and units. A raw IMU has no orientation."""

    stamp: float
    orientation: Quaternion | None
    gyro: Vector
    acceleration: Vector


class JointSample(NamedTuple):
    """Joint angles by name. It may hold any of the wheels, and other joints too."""

    stamp: float
    names: Sequence[str]
    positions: Sequence[float]


class JointRateSample(NamedTuple):
    """A `JointSample` with velocities, which stand in for positions that are absent or fixed."""

    stamp: float
    names: Sequence[str]
    positions: Sequence[float]
    velocities: Sequence[float]


class PoseSample(NamedTuple):
    """A pose from motion capture or localisation, in m, in any fixed frame that has z up."""

    stamp: float
    position: Vector
    orientation: Quaternion


Joints = JointSample | JointRateSample
Sample = ImuSample | Joints | PoseSample


class Plant(Protocol):
    """A robot and its drivers, in simulated time. The package sees nothing else of it."""

    @property
    def period(self) -> float:
        """The length of a step, in s."""

    def step(self, command: Sequence[float]) -> Iterable[Sample]:
        """Hold the drivers' command for one period, and return the samples that arrive in it.

        The command is zero while the robot is disarmed. Until the first one that is not, the
        robot is held upright.
        """


class Estimate(NamedTuple):
    """The state at one IMU sample, and how far to trust it.

    `time` runs steadily even where the stamps do not. With a `fault`, the state is still good
    enough to balance on if it is `usable`. It is `settled` once it agrees with the sensors, and
    `anchored` while an outside pose corrects it. `radii` are what that pose has shown: the ball's
    radius and the wheels', in m, or zeros.
    """

    stamp: float
    time: float
    state: list[float]
    fault: str = ""
    usable: bool = True
    settled: bool = True
    anchored: bool = False
    radii: Sequence[float] = (0.0, 0.0)
