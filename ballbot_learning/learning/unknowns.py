"""What `refit` seeks: the unknowns of the robot, and those of the place and the day."""

import math
from dataclasses import replace
from typing import NamedTuple

from ballbot_learning.robot.compiled import Symbolic
from ballbot_learning.robot.floor import Floor
from ballbot_learning.robot.parameters import MAX_DELAY, Robot
from ballbot_learning.robot.size import Size, lean_effort
from ballbot_learning.robot.state import Values

REACH = 2.0
"""The body's mass, height and inertias are sought within this factor of the model's."""
MOTOR_GAINS, TWIST = slice(12, 15), 15
"""Places among the unknowns."""
CONDITIONS = 4
"""The last so many unknowns hold for one recording alone, and never enter a robot's file."""
IMU_TILT_ERROR = 0.003
"""In rad. An IMU that is off by a roll or a pitch looks just like a mass that is off the axis."""
MOUNTING_ERROR = 0.02
"""A wheel that leans a degree more than its file says looks like a motor this much weaker."""
_DEGREES = math.degrees(1)


class Unknown(NamedTuple):
    """A quantity to fit: the model's value, the prior's width, its bounds, and how to say it.

    `unseen` is the standard error that no motion can show. A value is not `shown` if it is only
    that of a torque-driven robot which moves alike.
    """

    name: str
    value: float
    spread: float
    low: float
    high: float
    unit: str = ""
    factor: float = 1.0
    unseen: float = 0.0
    shown: bool = True


def unknowns_of(robot: Robot, least_delay: float) -> list[Unknown]:
    """Those of `robot_with`, the IMU's twist about the body's axis, and the `CONDITIONS`."""
    body, drive, size = robot.body, robot.drive, Size.of(robot)
    mass, (x, y, z) = body.mass, body.center_of_mass
    dry, viscous, rotor = drive.coulomb_friction, drive.viscous_friction, robot.wheels.inertia
    # A gear's friction follows its motor's strength, however light the robot is.
    friction = max(lean_effort(robot), robot.torque_limit / Robot().torque_limit)
    drag = friction * size.damping / size.torque
    # A duty that does not match the back-EMF acts as viscous friction, of either sign.
    drags = 0.01 * drag + 0.15 * drive.back_emf, -drive.back_emf
    most_drag = abs(viscous) + 0.2 * drag + drive.back_emf
    rotors = 0.004 * size.damping + 0.2 * rotor, 0, REACH * rotor + 0.1 * size.damping
    side, askew = 0.1 * z, IMU_TILT_ERROR * z
    by_torque, has_strength = drive.mode == "torque", drive.mode != "velocity"
    of_a_motor = "times the mean gain", 1, MOUNTING_ERROR, has_strength
    return [
        Unknown("body mass", mass, 0.15 * mass, mass / REACH, REACH * mass, "kg"),
        Unknown("centre of mass", x, 0.01, x - side, x + side, "mm forward", 1e3, askew),
        Unknown("centre of mass", y, 0.01, y - side, y + side, "mm to the left", 1e3, askew),
        Unknown(
            "centre of mass", z, 0.15 * z, z / REACH, REACH * z, "mm above the ball's centre", 1e3
        ),
        Unknown("tilt inertia", 1, 0.2, 1 / REACH, REACH, "times the model's"),
        Unknown("yaw inertia", 1, 0.2, 1 / REACH, REACH, "times the model's"),
        Unknown("torque gain", drive.gain, 0.15, 0.3, 3, shown=has_strength),
        Unknown("dry friction", dry, 0.1 * friction, 0, dry + 2 * friction, "N m", shown=by_torque),
        Unknown("viscous friction", viscous, *drags, most_drag, "mN m s", 1e3, shown=by_torque),
        Unknown("delay", drive.delay, 0.015, least_delay, MAX_DELAY, "ms", 1e3),
        Unknown("torque lag", drive.lag, 0.015, 0, 0.1, "ms", 1e3),
        Unknown("wheel inertia", rotor, *rotors, "g m²", 1e3),
        *(
            Unknown(f"motor {n}", gain, 0.1, 0.65, 1.35, *of_a_motor)
            for n, gain in enumerate(drive.motor_gains, 1)
        ),
        Unknown("IMU turned by", 0, 0.03, -0.3, 0.3, "degrees to the left of your file", _DEGREES),
        Unknown("this floor's slope", 0, 0.02, -0.15, 0.15, "degrees up ahead", _DEGREES),
        Unknown("this floor's slope", 0, 0.02, -0.15, 0.15, "degrees up to the left", _DEGREES),
        Unknown("this floor's rolling resistance", 0, 0.01, 0, 0.1, "% of the weight", 100),
        Unknown(
            "this run's loss of strength", 0, 0.1, -0.3, 0.5, "% a minute", 100, 0, has_strength
        ),
    ]


def robot_with(prior: Robot, values: Values | list[Symbolic]) -> Robot:
    """The `prior` with the values of its unknowns, which may be symbols."""
    mass, x, y, z, tilt, yaw, gain, dry, viscous, delay, lag, rotor = values[: MOTOR_GAINS.start]
    roll_inertia, pitch_inertia, yaw_inertia = prior.body.inertia
    inertia = (tilt * roll_inertia, tilt * pitch_inertia, yaw * yaw_inertia)
    body = replace(prior.body, mass=mass, center_of_mass=(x, y, z), inertia=inertia)
    first, second, third = values[MOTOR_GAINS]
    drive = replace(
        prior.drive,
        gain=gain,
        motor_gains=(first, second, third),
        coulomb_friction=dry,
        viscous_friction=viscous,
        delay=delay,
        lag=lag,
    )
    return replace(prior, body=body, drive=drive, wheels=replace(prior.wheels, inertia=rotor))


def under_conditions(
    robot: Robot, values: Values | list[Symbolic], minutes: Symbolic
) -> tuple[Robot, Floor]:
    """The robot so many `minutes` into a recording, and its floor. The last `values` say how."""
    ahead, left, rolling, weakening = values[-CONDITIONS:]
    drive = replace(robot.drive, gain=robot.drive.gain * (1 - weakening) ** minutes)
    return replace(robot, drive=drive), Floor((ahead, left), rolling)
