"""The simulated sensors, wired and mounted as the simulated robot says."""

from collections.abc import Iterator

import numpy as np

from ballbot_learning.robot import rotation
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.robot.rotation import Vector, add, inverse, multiply, rotate
from ballbot_learning.robot.samples import ImuSample, JointSample
from ballbot_learning.simulation.plants import Imperfections, PlantState


def gaussian_vectors(seed: int) -> Iterator[Vector]:
    """An endless stream of standard normal vectors, drawn in blocks for speed."""
    random = np.random.default_rng(seed)
    while True:
        yield from random.standard_normal((1024, 3)).tolist()


def as_in_a_message(stamp: float) -> float:
    """A stamp, rounded as a message holds it."""
    seconds, nanoseconds = divmod(round(stamp * 1e9), 10**9)
    return seconds + nanoseconds * 1e-9


class Sensors:
    """A noisy IMU and quantised encoders."""

    def __init__(self, robot: Robot, flaws: Imperfections, raw: bool) -> None:
        self._imu = robot.imu
        self._wheels = robot.wheels
        self._flaws = flaws
        self._raw = raw
        self._mounting = robot.imu.body_from_imu
        self._world = inverse(robot.imu.enu_from_world)

    def imu(self, stamp: float, motion: PlantState, noise: Iterator[Vector]) -> ImuSample:
        """Read the IMU."""
        imu, flaws = self._imu, self._flaws
        body = multiply(motion.orientation, rotation.exp(next(noise), flaws.angle_noise))
        spin = add(motion.spin, next(noise), flaws.gyro_noise)
        force = add(motion.force, next(noise), flaws.accelerometer_noise)
        return ImuSample(
            stamp,
            None if self._raw else multiply(self._world, multiply(body, self._mounting)),
            self._reading(spin, imu.gyro_bias, imu.gyro_scale),
            self._reading(force, imu.accelerometer_bias, imu.accelerometer_scale),
        )

    def joints(self, stamp: float, motion: PlantState) -> JointSample:
        """Read the encoders."""
        step, wheels = self._flaws.encoder_step, self._wheels
        angles = [step * round(angle / step) if step else angle for angle in motion.wheel_angles]
        positions = [a * scale for a, scale in zip(angles, wheels.encoder_scale, strict=True)]
        return JointSample(stamp, wheels.joints, positions)

    def _reading(self, body: Vector, bias: Vector, scale: float) -> Vector:
        x, y, z = add(rotate(inverse(self._mounting), body), bias)
        return (x / scale, y / scale, z / scale)
