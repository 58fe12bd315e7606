"""What the drivers send, as plain values. Stamps are in seconds."""

from collections.abc import Sequence
from typing import NamedTuple

from ballbot_learning.robot.rotation import Quaternion, Vector


class ImuSample(NamedTuple):
    """One IMU reading, in the IMU's own frame and units. A raw IMU has no orientation."""

    stamp: float
    orientation: Quaternion | None
    gyro: Vector
    acceleration: Vector


class JointSample(NamedTuple):
    """Joint angles by name. Velocities are not read: drivers often leave them out."""

    stamp: float
    names: Sequence[str]
    positions: Sequence[float]


class Estimate(NamedTuple):
    """The state at one IMU sample, and how far to trust it.

    `time` runs steadily even where the stamps do not. With a `fault`, the state is still good
    enough to balance on if it is `usable`. It is `settled` once it agrees with the sensors.
    """

    stamp: float
    time: float
    state: list[float]
    fault: str = ""
    usable: bool = True
    settled: bool = True
