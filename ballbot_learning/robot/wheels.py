"""The omniwheels' geometry, and their wiring to the drivers."""

import math

import numpy as np

from ballbot_learning.robot.parameters import Robot, Wheels
from ballbot_learning.robot.state import GRAVITY, WHEELS, Array, Values


def axles(wheels: Wheels) -> Array:
    """The axis about which each wheel turns the ball, as 3 x 3 with one row a wheel.

        n_i = (-cos a cos b_i, -cos a sin b_i, sin a)

    That is in the body's frame, for the zenith angle a and the azimuths b_i.
    """
    cos = math.cos(wheels.zenith_angle)
    sin = math.sin(wheels.zenith_angle)
    return np.array([(-cos * math.cos(b), -cos * math.sin(b), sin) for b in wheels.azimuths])


def transmission(robot: Robot) -> Array:
    """The 3 x 3 matrix T from the ball's spin relative to the body to the wheels' rates.

        w = T (ball's spin - body's spin)        T = axles ball.radius / wheels.radius

    Likewise, wheel torques u put the torque Tᵀ u on the ball.
    """
    return robot.ball.radius / robot.wheels.radius * axles(robot.wheels)


def rate_per_speed(robot: Robot) -> float:
    """The most that a wheel turns, in rad/s, for each m/s of the ball."""
    return math.cos(robot.wheels.zenith_angle) / robot.wheels.radius


def top_speed(robot: Robot) -> float:
    """The speed, in m/s, at which a wheel's back-EMF takes all of its duty; or infinity."""
    drive = robot.drive
    return (
        drive.full_torque / (drive.back_emf * rate_per_speed(robot)) if drive.back_emf else math.inf
    )


def torque_on_ball(robot: Robot) -> Array:
    """The 3 x 3 matrix from the wheels' commands to the torque on the ball, in the body's frame."""
    return transmission(robot).T * robot.drive.gains


def moment_per_slope(robot: Robot) -> float:
    """The torque on the ball, in N m, that holds the robot on a slope of 1 rad."""
    return (robot.body.mass + robot.ball.mass) * GRAVITY * robot.ball.radius


def turning_shares(robot: Robot) -> list[float]:
    """Each wheel's share of the commands that only turn the robot: a third, if all are alike."""
    torques = np.linalg.inv(torque_on_ball(robot))[:, 2]
    return (torques / torques.sum()).tolist()


def to_command(wheels: Wheels, values: Values) -> list[float]:
    """Turn a value for each wheel, in N m, duty or rad/s, into the drivers' command."""
    command = [0.0] * WHEELS
    for channel, scale, value in zip(wheels.channels, wheels.torque_scale, values, strict=True):
        command[channel] = scale * value
    return command


def from_command(wheels: Wheels, command: Values) -> list[float]:
    """Turn the drivers' command into a value for each wheel."""
    return [
        command[c] / scale for c, scale in zip(wheels.channels, wheels.torque_scale, strict=True)
    ]
