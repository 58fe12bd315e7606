"""The `simulator` section of the configuration."""

from dataclasses import dataclass
from typing import Literal

from ballbot_learning.robot.parameters import HALF_TURN, Robot
from ballbot_learning.settings import setting

FaultKind = Literal[
    "imu_silent",
    "imu_slow",
    "imu_frozen",
    "imu_nan",
    "zero_orientation",
    "identity_orientation",
    "orientation_outlier",
    "orientation_norm",
    "no_gravity",
    "zero_acceleration",
    "gyro_in_degrees",
    "acceleration_in_g",
    "gyro_bias",
    "zero_stamps",
    "repeated_stamps",
    "bursty_stamps",
    "stamp_jump",
    "joints_silent",
    "joints_slow",
    "joints_frozen",
    "joints_repeated",
    "joints_shuffled",
    "encoder_offset",
    "encoder_wrap",
    "wheel_nan",
    "wheel_frozen",
    "motor_dead",
    "motor_reversed",
    "motors_swapped",
    "push",
]


@dataclass(frozen=True)
class Fault:
    """Something that goes wrong, for rehearsal."""

    kind: FaultKind = setting("push", "What happens")
    time: float | None = setting(
        None, "When, after the robot is first let go; null for from the start", "s", (0, 1e6)
    )
    duration: float = setting(1e9, "For how long", "s", (0, 1e9))
    wheel: int = setting(
        1, "The wheel concerned; `motors_swapped` swaps it with the next", "", (1, 3)
    )
    value: float = setting(
        1.0,
        "Hz if slow, a share if repeated, rad (offset, outlier), rad/s (bias) or s (jump)",
        "",
        (-1e9, 1e9),
    )
    force: tuple[float, float] = setting((0.0, 0.0), "Of a push, along x and y", "N", (-2000, 2000))


@dataclass(frozen=True)
class SimulatorSettings:
    """The simulated robot. No other node reads these."""

    robot: Robot | None = setting(
        None, "The robot that the plant derives from, keys as in `robot`; null for that one"
    )
    family_member: int | None = setting(
        None, "Draw the plant from the family, with this seed", "", (0, 2**32)
    )
    raw_imu: bool = setting(False, "The IMU reports no orientation")
    heading: float = setting(0.0, "Heading at the start, in the IMU's world", "rad", HALF_TURN)
    faults: tuple[Fault, ...] = setting((), "Faults and pushes to inject")
