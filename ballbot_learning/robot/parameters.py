"""The `robot` section of the configuration. The defaults are those of Rezero."""

import math
import re
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

from ballbot_learning.errors import ConfigError
from ballbot_learning.robot import rotation
from ballbot_learning.robot.rotation import Quaternion, Vector
from ballbot_learning.settings import plain, setting, updated

MAX_DELAY = 0.06
"""In s. No ballbot of these sizes balances with more."""
HALF_TURN = (-3.1416, 3.1416)
"""The range of an angle, in rad."""
WIDEST_GAP = math.radians(160)
"""Between two neighbouring wheels, in rad. At 180° the body's weight leaves the third wheel."""
DriveMode = Literal["torque", "voltage", "velocity"]
COMMAND_TOPICS: dict[DriveMode, str] = {
    "torque": "wheel_torque/commands",
    "voltage": "wheel_duty/commands",
    "velocity": "wheel_velocity/commands",
}
"""They differ, so that one mode's numbers cannot reach another mode's driver."""
COMMAND_UNITS: dict[DriveMode, str] = {"torque": "N m", "voltage": "duty", "velocity": "rad/s"}
_TOPIC_NAME = re.compile(r"/?[A-Za-z]\w*(/[A-Za-z]\w*)*", re.ASCII)


@dataclass(frozen=True)
class Ball:
    """The ball, which rolls without slip and does not spin about the vertical."""

    mass: float = setting(2.65, "Mass", "kg", (0.05, 30), measured=True)
    radius: float = setting(0.125, "Radius", "m", (0.03, 0.5), measured=True)
    inertia: float = setting(0.0166, "Inertia about its centre", "kg m²", (1e-5, 5), measured=True)


@dataclass(frozen=True)
class Body:
    """Everything that stands on the ball."""

    mass: float = setting(18.66, "Mass", "kg", (0.3, 200), measured=True)
    center_of_mass: Vector = setting(
        (0.0, 0.0, 0.1956), "From the ball's centre", "m", (-0.1, 1.5), measured=True
    )
    inertia: Vector = setting(
        (1.8, 1.8037, 0.166703), "About the centre of mass", "kg m²", (1e-4, 100), measured=True
    )


@dataclass(frozen=True)
class Wheels:
    """The three omniwheels, where they touch the ball, and their wiring."""

    radius: float = setting(0.064, "Radius", "m", (0.015, 0.2), measured=True)
    zenith_angle: float = setting(
        0.785398163, "From the top of the ball to each contact", "rad", (0.2, 1.4), measured=True
    )
    azimuths: Vector = setting(
        (0.0, math.tau / 3, 2 * math.tau / 3),
        "Of each wheel from forward, to the left, in any order",
        "rad",
        (-6.2832, 6.2832),
    )
    max_torque: float = setting(5.0, "Torque limit at the wheel", "N m", (0.02, 200), measured=True)
    friction: float = setting(
        0.8, "Coefficient between wheel and ball; enter a little less than measured", "", (0.1, 5)
    )
    inertia: float = setting(0.0, "Of a wheel and its rotor, at the wheel", "kg m²", (0, 5))
    joints: tuple[str, str, str] = setting(
        ("wheel_1", "wheel_2", "wheel_3"), "Name of each wheel in `joint_states`"
    )
    encoder_scale: Vector = setting(
        (1.0, 1.0, 1.0), "Joint angle per wheel angle: gearing and sign", "", (-1000, 1000)
    )
    encoder_wrap: float = setting(
        6.283185307179586, "Period of the joint angle, if it wraps", "rad", (1, 1e12)
    )
    channels: tuple[int, int, int] = setting(
        (0, 1, 2), "Index of each wheel in the command", "", (0, 2)
    )
    torque_scale: Vector = setting(
        (1.0, 1.0, 1.0), "Command per N m, duty or rad/s: gearing and sign", "", (-1e6, 1e6)
    )


@dataclass(frozen=True)
class Drive:
    """What the drivers take, and how the torque on the ball differs from the one that is wanted.

    `commission` measures the constants of a voltage drive, and `refit` all that follows them.
    """

    mode: DriveMode = setting("torque", "What the drivers take: N m, a duty, or rad/s")
    stall_torque: float | None = setting(
        None, "Voltage: at the wheel, at full duty", "N m", (0.02, 500)
    )
    free_speed: float | None = setting(
        None, "Voltage: of the free wheel, at full duty", "rad/s", (2, 500)
    )
    gain: float = setting(1.0, "Torque delivered per torque commanded", "", (0.3, 3))
    motor_gains: Vector = setting((1.0, 1.0, 1.0), "Each motor's multiple of that", "", (0.5, 1.5))
    coulomb_friction: float = setting(0.0, "Dry friction of a wheel", "N m", (0, 20))
    viscous_friction: float = setting(
        0.0, "Viscous friction of a wheel; voltage: beyond its back-EMF", "N m s", (-5, 5)
    )
    delay: float = setting(0.0, "From a sensor sample to the drive's response", "s", (0, MAX_DELAY))
    lag: float = setting(0.0, "Time constant of the torque", "s", (0, 0.1))

    @property
    def gains(self) -> list[float]:
        """The torque that each motor delivers, for each that is commanded."""
        return [self.gain * each for each in self.motor_gains]

    @property
    def full_torque(self) -> float:
        """The torque at full duty on a standing wheel, in N m; infinite unless driven by duty."""
        return (self.mode == "voltage" and self.stall_torque) or math.inf

    @property
    def back_emf(self) -> float:
        """The torque that a wheel's rate takes from a duty, in N m s; zero in the other modes."""
        if self.mode == "voltage" and self.stall_torque and self.free_speed:
            return self.stall_torque / self.free_speed
        return 0.0

    def check(self, key: str) -> None:
        """Refuse a voltage drive without its constants, and friction that would drive a wheel."""
        if self.mode == "voltage" and not self.back_emf:
            raise ConfigError(
                f"{key}.mode is voltage, which needs {key}.stall_torque and {key}.free_speed: "
                "take them from the motor's data sheet, or have ballbot commission find them"
            )
        if self.viscous_friction < -self.back_emf:
            raise ConfigError(
                f"{key}.viscous_friction is {self.viscous_friction:g}; the plausible range is "
                f"{0 - self.back_emf:.3g} to 5 N m s"
            )


@dataclass(frozen=True)
class Imu:
    """Where the IMU sits and how it reports."""

    position: Vector = setting(
        (0.0, 0.0, 0.275), "From the ball's centre", "m", (-2, 2), measured=True
    )
    rotation: Vector = setting(
        (0.0, 0.0, 0.0), "Roll, pitch and yaw of the IMU in the body", "rad", HALF_TURN
    )
    world_frame: Literal["enu", "ned"] = setting("enu", "Frame of the orientation it reports")
    rate: float = setting(200.0, "Sample rate, which is the control rate", "Hz", (50, 1000))
    gyro_scale: float = setting(1.0, "rad/s per unit it reports", "", (0.001, 100))
    accelerometer_scale: float = setting(1.0, "m/s² per unit it reports", "", (0.001, 100))
    gyro_bias: Vector = setting((0.0, 0.0, 0.0), "In the IMU's frame", "rad/s", (-0.5, 0.5))
    accelerometer_bias: Vector = setting((0.0, 0.0, 0.0), "In the IMU's frame", "m/s²", (-2, 2))

    @property
    def body_from_imu(self) -> Quaternion:
        """The mounting rotation."""
        return rotation.from_angles(*self.rotation)

    @property
    def enu_from_world(self) -> Quaternion:
        """The rotation from the IMU's world frame to one with z up."""
        half = math.sqrt(0.5)
        return (half, half, 0.0, 0.0) if self.world_frame == "ned" else rotation.IDENTITY


@dataclass(frozen=True)
class Topics:
    """The drivers' topics. A name without a leading slash is in the nodes' namespace."""

    imu: str = setting("imu/data", "The IMU; while it is the default, `imu/data_raw` is heard too")
    joints: str = setting("joint_states", "The wheels' encoders")
    command: str | None = setting(None, "The drives; null for the topic of `drive.mode`")
    pose: str | None = setting(None, "A pose from motion capture or localisation, if you have one")

    def check(self, key: str) -> None:
        """Refuse what ROS would not take for a topic's name."""
        names = {role: name for role, name in vars(self).items() if name is not None}
        for role, name in names.items():
            if not (len(name) <= 100 and _TOPIC_NAME.fullmatch(name)):
                raise ConfigError(
                    f"{key}.{role} is {name[:100]!r}; a topic's name is words of letters, digits "
                    "and _ that begin with a letter, separated by /, and at most 100 characters"
                )
        if len(set(names.values())) < len(names):
            raise ConfigError(f"{key} must name different topics")


@dataclass(frozen=True)
class Robot:
    """A three-omniwheel ballbot."""

    ball: Ball = Ball()
    body: Body = Body()
    wheels: Wheels = Wheels()
    drive: Drive = Drive()
    imu: Imu = Imu()
    topics: Topics = Topics()

    @property
    def torque_limit(self) -> float:
        """The most that a standing wheel can be told, in N m."""
        return min(self.wheels.max_torque, self.drive.full_torque)

    @property
    def command_topic(self) -> str:
        """The topic on which the drivers take their command."""
        return self.topics.command or COMMAND_TOPICS[self.drive.mode]

    def without_dry_friction(self) -> "Robot":
        """This robot with a smooth model, on which a slow wheel is not held."""
        return replace(self, drive=replace(self.drive, coulomb_friction=0.0))

    def with_imu_turned(self, angle: float) -> "Robot":
        """This robot with its IMU further to the left about the body's axis, by `angle` rad."""
        roll, pitch, yaw = self.imu.rotation
        turned = (roll, pitch, math.remainder(yaw + angle, math.tau))
        return replace(self, imu=replace(self.imu, rotation=turned))

    def with_radii(self, ball: float, wheels: float) -> "Robot":
        """This robot with other radii, in m, and the same push on the floor. 0 is no change."""
        by_ball = (ball or self.ball.radius) / self.ball.radius
        by_wheel, drive = (wheels or self.wheels.radius) / self.wheels.radius, self.drive
        return replace(
            self,
            ball=replace(
                self.ball, radius=by_ball * self.ball.radius, inertia=by_ball**2 * self.ball.inertia
            ),
            wheels=replace(
                self.wheels,
                radius=by_wheel * self.wheels.radius,
                inertia=by_wheel**2 * self.wheels.inertia,
            ),
            drive=replace(
                drive,
                gain=by_wheel * drive.gain,
                coulomb_friction=by_wheel * drive.coulomb_friction,
                viscous_friction=by_wheel**2 * drive.viscous_friction,
            ),
        )

    def checked(self) -> "Robot":
        """This robot as a file with its values would give it; refused where that would be."""
        robot = updated(self, plain(self), "robot")
        robot.check()
        return robot

    def check(self, key: str = "robot") -> None:
        """Refuse values that are plausible alone but not together."""
        self.topics.check(f"{key}.topics")
        self.drive.check(f"{key}.drive")
        for mode, name in COMMAND_TOPICS.items():
            if mode != self.drive.mode and f"/{self.command_topic}".endswith(f"/{name}"):
                raise ConfigError(
                    f"{key}.topics.command is {self.command_topic}, the topic of a {mode} drive, "
                    f"but {key}.drive.mode is {self.drive.mode}"
                )
        around = sorted(azimuth % math.tau for azimuth in self.wheels.azimuths)
        if (gap := max(b - a for a, b in pairwise([*around, around[0] + math.tau]))) > WIDEST_GAP:
            raise ConfigError(
                f"{key}.wheels.azimuths is {list(self.wheels.azimuths)}, which leaves "
                f"{math.degrees(gap):.0f}° between two wheels; to carry the body they must "
                f"surround the ball, at most {math.degrees(WIDEST_GAP):.0f}° apart"
            )
        solid = self.ball.mass * self.ball.radius**2
        if not 0.1 * solid <= self.ball.inertia <= solid:
            raise ConfigError(
                f"{key}.ball.inertia is {self.ball.inertia:g}; for this mass and radius the "
                f"plausible range is {0.1 * solid:.3g} to {solid:.3g} kg m²"
            )
        x, y, height = self.body.center_of_mass
        if height < 0.02 or math.hypot(x, y) > 0.15 * height:
            raise ConfigError(
                f"{key}.body.center_of_mass is {[x, y, height]}; the plausible range is 0.02 to "
                "1.5 m above the ball's centre, and off the axis by under 15% of that"
            )
        if 2 * max(self.body.inertia) > sum(self.body.inertia):
            raise ConfigError(
                f"{key}.body.inertia is {list(self.body.inertia)}; no rigid body has one inertia "
                "above the sum of the other two"
            )
        for name in ("joints", "channels"):
            if len(set(getattr(self.wheels, name))) < 3:
                raise ConfigError(f"{key}.wheels.{name} must have three different entries")
        for name in ("encoder_scale", "torque_scale"):
            if 0 in getattr(self.wheels, name):
                raise ConfigError(f"{key}.wheels.{name} must not hold a zero")
