"""The `simulator` section of the configuration."""

from dataclasses import dataclass, replace
from typing import Literal

from ballbot_learning.robot.parameters import HALF_TURN, Robot
from ballbot_learning.robot.rotation import ZERO, Vector
from ballbot_learning.settings import Overlay, setting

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
    "drive_torque_limit",
    "drive_speed_limit",
    "drive_trips",
    "push",
    "pose_silent",
    "pose_frozen",
    "pose_jump",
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
        "Its size: Hz for `*_slow`; the share of samples for `joints_repeated`; rad for "
        "`encoder_offset` and `orientation_outlier`; rad/s for `gyro_bias`, `drive_speed_limit` "
        "and `drive_trips`; the command's unit for `drive_torque_limit`; s for `stamp_jump`; "
        "m for `pose_jump`",
        "",
        (-1e9, 1e9),
    )
    force: tuple[float, float] = setting((0.0, 0.0), "Of a push, along x and y", "N", (-2000, 2000))


@dataclass(frozen=True)
class Habits:
    """What sound drivers, drives and floors do all the same. By default they do none of it."""

    imu_jitter: float = setting(0.0, "The IMU's stamps are off by up to this", "s", (0, 0.02))
    joint_jitter: float = setting(0.0, "The joints' stamps are off by up to this", "s", (0, 0.02))
    refresh: Vector = setting(ZERO, "Each drive renews its reading this often", "s", (0, 0.1))
    split_joints: bool = setting(False, "Each wheel has a message of its own")
    velocities_only: bool = setting(False, "The joint messages have no positions")
    failed_reads: float = setting(0.0, "Joint messages of NaN, zeros or -π", "a minute", (0, 6000))
    lost_samples: float = setting(0.0, "Share of the messages that never arrive", "", (0, 0.2))
    stall: float = setting(
        0.0, "Once a minute, messages wait this long and come in a burst", "s", (0, 0.06)
    )
    gyro_spikes: float = setting(0.0, "Gyro samples that are 1.5 rad/s off", "a minute", (0, 600))
    vibration: Vector = setting(
        ZERO, "Frequency of 0.15 rad/s and 3 m/s² on each of the IMU's axes", "Hz", (0, 500)
    )
    encoder_counts: int | None = setting(
        None, "Counts a wheel turn; null for the plant's", "", (50, 10**7)
    )
    ball_spin: float = setting(0.0, "Share of the yaw that the wheels do not show", "", (0, 1))
    slope: tuple[float, float] = setting(
        (0.0, 0.0), "The floor's rise along x and y", "rad", (-0.2, 0.2)
    )
    rug: float = setting(
        0.0, "Rolling resistance from 1 to 2 m ahead, as a share of the weight", "", (0, 0.2)
    )
    battery: float = setting(
        1.0, "Share of the torque or the voltage that it sinks to", "", (0.1, 1)
    )
    battery_time: float = setting(120.0, "How long it takes to sink", "s", (0, 1e6))
    motor_gains: Vector = setting((1.0, 1.0, 1.0), "Each motor's relative strength", "", (0.1, 3))
    stiction: float = setting(
        0.0, "Dry friction that holds a wheel still, in place of the plant's", "N m", (0, 50)
    )
    cogging: float = setting(0.0, "Torque ripple, 42 times a wheel turn", "N m", (0, 50))
    roller_bumps: float = setting(0.0, "Torque ripple, 12 times a wheel turn", "N m", (0, 50))
    speed_loop: float = setting(
        120.0, "Bandwidth of a velocity drive's own loop", "rad/s", (10, 1000)
    )


@dataclass(frozen=True)
class Tracking:
    """The motion capture that a simulated robot has if `robot.topics.pose` is given."""

    rate: float = setting(
        100.0, "Poses a second, at most one for each IMU sample", "Hz", (0.5, 1000)
    )
    delay: float = setting(0.03, "From a pose's moment to its arrival", "s", (0, 1))
    noise: float = setting(0.0005, "Of its position; and four times this in rad", "m", (0, 0.2))
    stamped_on_arrival: bool = setting(False, "Its stamp hides the delay")


@dataclass(frozen=True)
class SimulatorSettings:
    """The simulated robot. No other node reads these."""

    robot: Overlay[Robot] | None = setting(
        None, "Where the plant's robot differs from `robot`, with the same keys"
    )
    family_member: int | None = setting(
        None, "Draw the plant from the family, with this seed", "", (0, 2**32)
    )
    raw_imu: bool = setting(False, "The IMU reports no orientation")
    heading: float = setting(0.0, "Heading at the start, in the IMU's world", "rad", HALF_TURN)
    habits: Habits = Habits()
    pose: Tracking = Tracking()
    faults: tuple[Fault, ...] = setting((), "Faults and pushes to inject")

    def base_robot(self, model: Robot) -> Robot:
        """The robot that the plant derives from."""
        return self.robot.over(model) if self.robot else model

    def pinned(self, model: Robot) -> "SimulatorSettings":
        """These settings, with a plant that stays the same when the model changes."""
        return replace(self, robot=Overlay.of(self.base_robot(model)))
