"""The estimator: IMU and encoder samples in, the state in a continuous odometry frame out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ballbot_learning.errors import RecordError
from ballbot_learning.estimation import attitude, encoders
from ballbot_learning.estimation.imu_health import ImuHealth
from ballbot_learning.estimation.memory import Memory
from ballbot_learning.estimation.timing import GAP, SLOWEST_RATE, SampleClock
from ballbot_learning.robot import rotation
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.robot.rotation import (
    ZERO,
    Vector,
    add,
    blend,
    cross,
    inverse,
    multiply,
    rotate,
)
from ballbot_learning.robot.samples import Estimate, ImuSample, JointSample
from ballbot_learning.robot.state import WHEELS, YAW, compose_state
from ballbot_learning.robot.wheels import transmission
from ballbot_learning.settings import setting

JOINT_SILENCE = 0.07
BLIND_TIME = 1.0
"""How long, in s, the gyro alone is trusted."""
SLOW_BALL = 0.05
FIRST_MOMENT = 0.1
"""Over less time than this, in s, the noise of a velocity would outweigh gravity."""


@dataclass(frozen=True)
class EstimatorSettings:
    """The `estimator` section of the configuration."""

    use_orientation: bool = setting(True, "Use the IMU's own orientation, where it has one")
    gravity_time: float = setting(3.0, "Time constant of the filter for gravity", "s", (0.3, 20))
    velocity_time: float = setting(0.01, "Time constant of the ball's velocity", "s", (0, 0.05))


@dataclass
class _Odometry(Memory):
    phi: tuple[float, float] = (0.0, 0.0)
    ball_spin: Vector = ZERO
    wheel_spin: Vector = ZERO
    imu_velocity: Vector = ZERO
    yaw: float = 0.0
    joint_age: float = 0.0
    blind_time: float = math.inf
    unfollowed_time: float = math.inf


class Estimator:
    """Runs on each IMU sample, with the joint samples that came before it.

    The wheels measure the ball's rotation relative to the body, so the body's own rotation is
    added to get the ball's. One bad encoder is replaced by what the others and the gyro imply.
    """

    def __init__(self, robot: Robot, settings: EstimatorSettings = EstimatorSettings()) -> None:
        self._robot, self._settings = robot, settings
        self._mounting = robot.imu.body_from_imu
        self._world = robot.imu.enu_from_world
        self._spin_per_wheel = [tuple(row) for row in np.linalg.inv(transmission(robot)).T.tolist()]
        self._imu_clock = SampleClock(1 / robot.imu.rate)
        self._joint_clock = SampleClock(1 / robot.imu.rate)
        self.attitude = attitude.Attitude()
        self._encoders = encoders.Encoders()
        self._health = ImuHealth()
        self._odometry = _Odometry()
        self._parts: list[Memory] = [
            self._imu_clock,
            self._joint_clock,
            self.attitude,
            self._encoders,
            self._health,
            self._odometry,
        ]

    def memory(self) -> list[float]:
        """Everything that this estimator remembers."""
        values: list[float] = []
        for part in self._parts:
            part.save(values)
        return values

    def restore(self, memory: Sequence[float]) -> None:
        """Continue from another estimator's `memory`."""
        if len(memory) != (size := len(self.memory())):
            raise RecordError(f"the estimator's memory has {len(memory)} values instead of {size}")
        values = iter(memory)
        for part in self._parts:
            part.load(values)

    def on_joints(self, sample: JointSample, arrival: float) -> None:
        """Take a joint sample. One that has none of the wheels is somebody else's."""
        wheels, clock = self._robot.wheels, self._joint_clock
        if clock.samples and not any(name in sample.names for name in wheels.joints):
            return
        step = clock.advance(sample.stamp, arrival)
        self._encoders.read(wheels, sample, step, clock.period)
        self._odometry.joint_age = 0.0

    def on_imu(self, sample: ImuSample, arrival: float) -> Estimate:
        """Take an IMU sample, and estimate the state at its time."""
        imu = self._robot.imu
        health = self._health
        odometry = self._odometry
        elapsed = self._imu_clock.advance(sample.stamp, arrival)
        step = elapsed if elapsed <= GAP else min(self._imu_clock.period, 1 / imu.rate)
        gyro = self._in_body(sample.gyro, imu.gyro_scale, imu.gyro_bias)
        force = self._in_body(sample.acceleration, imu.accelerometer_scale, imu.accelerometer_bias)
        gyro = health.usable_gyro(gyro, force, step)

        before = self.attitude.orientation
        self.attitude.turn(gyro, step)
        spin = add(gyro, self.attitude.bias, -1)
        velocity_change = self._track_velocity(spin, step)
        self._correct(sample, force, velocity_change, step, after_gap=elapsed > GAP)
        self._track_position(before, step)

        ball_speed = self._robot.ball.radius * math.hypot(*odometry.ball_spin[:2])
        self.attitude.learn_bias(gyro, odometry.wheel_spin, ball_speed < SLOW_BALL, step)
        health.watch_units(not any(self._encoders.rates), step)
        phi_rate = (odometry.ball_spin[1], -odometry.ball_spin[0])
        state = compose_state(self.attitude.orientation, spin, odometry.phi, phi_rate, odometry.yaw)
        odometry.yaw = state[YAW]
        failure = self._failure(elapsed)
        odometry.joint_age += step
        return Estimate(
            stamp=sample.stamp or arrival,
            time=self._imu_clock.time,
            state=state,
            fault=failure or self._degradation(),
            usable=not failure,
            settled=self.attitude.age > attitude.START_TIME
            and self.attitude.mismatch < attitude.SETTLED,
        )

    def _in_body(self, reading: Vector, scale: float, bias: Vector) -> Vector:
        x, y, z = reading
        return rotate(
            self._mounting, (scale * x - bias[0], scale * y - bias[1], scale * z - bias[2])
        )

    def _correct(
        self,
        sample: ImuSample,
        force: Vector,
        velocity_change: Vector,
        step: float,
        after_gap: bool,
    ) -> None:
        """Correct the integrated gyro by the reported orientation, or else by gravity."""
        odometry, filter_ = self._odometry, self.attitude
        odometry.blind_time += step
        odometry.unfollowed_time += step
        if felt := self._health.usable_force(force, step):
            filter_.feel(force, velocity_change, step, self._settings.gravity_time)
        reported = sample.orientation if self._settings.use_orientation else None
        if self._health.usable_orientation(reported, step) and reported:
            body = multiply(self._world, multiply(reported, inverse(self._mounting)))
            if filter_.follow(rotation.normalized(body), step, snap=after_gap):
                odometry.blind_time = odometry.unfollowed_time = 0.0
        if felt and odometry.unfollowed_time > attitude.LASTING:
            filter_.level()
            odometry.blind_time = 0.0

    def _ball_rotation(self, wheels: Vector, body: Vector) -> tuple[Vector, Vector]:
        """The ball's rotation in the world and relative to the body; rates or increments alike."""
        first, second, third = self._spin_per_wheel
        relative = add(add(add(ZERO, first, wheels[0]), second, wheels[1]), third, wheels[2])
        ball = rotate(self.attitude.orientation, add(relative, body))
        troubles = self._encoders.troubles
        if troubles.count(encoders.GOOD) == WHEELS - 1:
            effect = rotate(
                self.attitude.orientation, self._spin_per_wheel[troubles.index(max(troubles))]
            )
            if effect[2]:
                ball = add(ball, effect, -ball[2] / effect[2])
        return ball, relative

    def _track_velocity(self, spin: Vector, step: float) -> Vector:
        """Update the ball's velocity, and return the change of the IMU's."""
        odometry, radius = self._odometry, self._robot.ball.radius
        ball, odometry.wheel_spin = self._ball_rotation(self._encoders.rates, spin)
        period = self._imu_clock.period
        share = period / (self._settings.velocity_time + period) if period else 1.0
        odometry.ball_spin = blend(odometry.ball_spin, ball, share)
        swing = rotate(self.attitude.orientation, cross(spin, self._robot.imu.position))
        earlier = odometry.imu_velocity
        odometry.imu_velocity = add(swing, (ball[1], -ball[0], 0.0), radius)
        known = self._joint_clock.samples and self.attitude.age > FIRST_MOMENT
        return add(odometry.imu_velocity, earlier, -1) if known else ZERO

    def _track_position(self, before: rotation.Quaternion, step: float) -> None:
        odometry = self._odometry
        started = self.attitude.age > attitude.START_TIME
        body = (
            rotation.log(multiply(inverse(before), self.attitude.orientation)) if started else ZERO
        )
        ball, _ = self._ball_rotation(self._encoders.take(), body)
        odometry.phi = (odometry.phi[0] + ball[1], odometry.phi[1] - ball[0])
        self._encoders.cross_check(ball[2] / self._spin_per_wheel[0][2], step)

    def _failure(self, elapsed: float) -> str:
        """Why the state cannot be balanced on, or an empty string."""
        if self._imu_clock.too_slow:
            return (
                f"the IMU runs at {1 / elapsed:.1f} Hz; it must be faster than {SLOWEST_RATE:g} Hz"
            )
        if failure := self._health.failure():
            return failure
        if self._odometry.blind_time > BLIND_TIME:
            return self._orientation_fault() or self._health.missing_reference()
        if self._encoders.troubles.count(encoders.GOOD) < WHEELS - 1:
            return self._wheel_faults()
        if self._joint_clock.too_slow:
            return f"joint_states is slower than {SLOWEST_RATE:g} Hz"
        if not self._joint_clock.samples or self._odometry.joint_age > JOINT_SILENCE:
            return "joint_states is silent"
        return ""

    def _degradation(self) -> str:
        return self._wheel_faults() or self._orientation_fault()

    def _orientation_fault(self) -> str:
        if self._health.bad_norm_time > attitude.LASTING:
            return "the IMU's quaternion does not have unit norm"
        if self.attitude.mismatch_time > attitude.LASTING:
            return (
                "the IMU's orientation disagrees with its gyro and accelerometer; "
                "check robot.imu.world_frame, and that the gyro reports rad/s"
            )
        return ""

    def _wheel_faults(self) -> str:
        if not any(self._encoders.troubles):
            return ""
        named = zip(self._robot.wheels.joints, self._encoders.troubles, strict=True)
        return "; ".join(f"{name} {encoders.TROUBLE[kind]}" for name, kind in named if kind)
