"""The estimator: IMU and encoder samples in, the state in a continuous odometry frame out."""

import collections
import math
from collections.abc import Sequence
from dataclasses import dataclass

from ballbot_learning.errors import RecordError
from ballbot_learning.estimation import attitude
from ballbot_learning.estimation.gyro import SpikeGate, VibrationFilter
from ballbot_learning.estimation.imu_health import ImuHealth
from ballbot_learning.estimation.memory import Memory
from ballbot_learning.estimation.odometry import Odometry
from ballbot_learning.estimation.outside_pose import LONGEST_DELAY, OutsidePose
from ballbot_learning.estimation.timing import GAP, DelayEstimate, RateMonitor, SampleClock
from ballbot_learning.robot import rotation
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.robot.rotation import ZERO, Vector, add, inverse, multiply, rotate
from ballbot_learning.robot.samples import Estimate, ImuSample, Joints, PoseSample
from ballbot_learning.robot.state import YAW, compose_state
from ballbot_learning.settings import setting

BLIND_TIME = 1.0
"""How long, in s, the tilt is trusted on the gyro alone, and the speed on the IMU alone."""
SLOW_BALL = 0.05
"""A ball that is slower than this, in m/s, is taken not to spin about the vertical."""
FIRST_MOMENT = 0.1
"""Over less time than this, in s, the noise of a velocity would outweigh gravity."""
_LONGEST_QUEUE = 256
"""Joint samples that may wait for an IMU sample."""


@dataclass(frozen=True)
class EstimatorSettings:
    """The `estimator` section of the configuration."""

    use_orientation: bool = setting(True, "Use the IMU's own orientation, where it has one")
    gravity_time: float = setting(3.0, "Time constant of the filter for gravity", "s", (0.3, 20))
    pose_offset: Vector = setting(
        ZERO, "The point that the outside pose tracks, from the ball's centre", "m", (-3, 3)
    )


@dataclass
class _Progress(Memory):
    """The unwrapped yaw, and the times in s since each reference was last used."""

    yaw: float = 0.0
    without_tilt: float = math.inf
    without_orientation: float = math.inf
    without_wheels: float = math.inf


class Estimator:
    """Estimates the state from IMU and encoder samples. Each `arrival` is in s, on one clock.

    It predicts with each IMU sample, and corrects with the joint samples that came before it. A
    sample that is missing or bad is not used. A fault is a disagreement that lasts, and the state
    stays usable for as long as the other sensors can make up for it.
    """

    def __init__(self, robot: Robot, settings: EstimatorSettings = EstimatorSettings()) -> None:
        self._robot, self._settings = robot, settings
        self._mounting = robot.imu.body_from_imu
        self._world = robot.imu.enu_from_world
        self._queue = collections.deque[tuple[Joints, float]](maxlen=_LONGEST_QUEUE)
        self._poses = collections.deque[tuple[PoseSample, float]](maxlen=_LONGEST_QUEUE)
        self._outside = OutsidePose(robot, settings.pose_offset) if robot.topics.pose else None
        self._clock = SampleClock(1 / robot.imu.rate, RateMonitor(), DelayEstimate())
        self._health = ImuHealth()
        self._spikes = SpikeGate()
        self._vibration = VibrationFilter.for_rate(robot.imu.rate)
        self.attitude = attitude.Attitude()
        self._odometry = Odometry(robot)
        self._progress = _Progress()
        self._latest: tuple[Vector, float] = (ZERO, 0.0)
        self._parts: dict[str, Memory] = {
            "clock": self._clock,
            "imu": self._health,
            "spikes": self._spikes,
            "vibration": self._vibration,
            "attitude": self.attitude,
            "odometry": self._odometry,
            "progress": self._progress,
            **({"pose": self._outside} if self._outside else {}),
        }
        self.memory_names = " ".join(
            name for prefix, part in self._parts.items() for name in part.names(prefix)
        )

    @property
    def rate_variances(self) -> tuple[float, float]:
        """The variances of the ball's velocity, in (m/s)², and the body's spin, in (rad/s)²."""
        # A reading's distance from the one before holds the noise of both, on three axes.
        return self._odometry.velocity_variance, self._spikes.scatters[0] ** 2 / 6

    def memory(self) -> list[float]:
        """All that this estimator remembers after an IMU sample, as `memory_names` lists it."""
        values: list[float] = []
        for part in self._parts.values():
            part.save(values)
        return values

    def restore(self, memory: Sequence[float], names: str) -> None:
        """Continue from another estimator's `memory` and `memory_names`."""
        if names != self.memory_names or len(memory) != len(self.memory()):
            raise RecordError(
                "the estimator's memory was recorded with another robot.imu.rate or pose"
            )
        values = iter(memory)
        for part in self._parts.values():
            part.load(values)

    def on_joints(self, sample: Joints, arrival: float) -> None:
        """Take a joint sample, for use with the next IMU sample."""
        self._queue.append((sample, arrival))

    def on_other(self, sample: Joints | PoseSample, arrival: float) -> None:
        """Take a joint sample or an outside pose."""
        if isinstance(sample, PoseSample):
            self._poses.append((sample, arrival))
        else:
            self.on_joints(sample, arrival)

    def on_imu(self, sample: ImuSample, arrival: float) -> Estimate:
        """Take an IMU sample, and estimate the state at its time."""
        estimate = self.estimate(sample, arrival)
        self.prepare_next()
        return estimate

    def estimate(self, sample: ImuSample, arrival: float) -> Estimate:
        """The part of `on_imu` that the torque waits for. `prepare_next` must follow."""
        imu, clock, health = self._robot.imu, self._clock, self._health
        odometry, filter_, progress = self._odometry, self.attitude, self._progress
        elapsed = clock.advance(sample.stamp, arrival)
        after_gap = elapsed > GAP
        step = 1 / imu.rate if after_gap else elapsed
        gyro = self._in_body(sample.gyro, imu.gyro_scale, imu.gyro_bias)
        force = self._in_body(sample.acceleration, imu.accelerometer_scale, imu.accelerometer_bias)
        has_gravity = health.usable_force(force if any(sample.acceleration) else ZERO, step)
        gyro = health.usable_gyro(sample, gyro, step)
        gyro, owed = self._spikes.passed(gyro, health.force, elapsed)

        before = filter_.orientation
        filter_.turn(gyro, step, owed)
        self._latest = (gyro, step)
        gyro = self._spikes.expected = self._vibration.filtered(gyro)
        spin = add(gyro, filter_.bias, -1)
        velocity = odometry.imu_velocity
        aided = has_gravity and not after_gap and progress.without_tilt < BLIND_TIME
        if self._queue or math.isfinite(progress.without_wheels):
            odometry.predict(filter_.orientation, spin, force if aided else None, elapsed)
        while self._queue:
            odometry.read(*self._queue.popleft(), clock)
        odometry.combine(filter_.orientation, spin, step)
        progress.without_wheels = progress.without_wheels + step if odometry.lost > 1 else 0.0

        known = math.isfinite(progress.without_wheels) and filter_.age > FIRST_MOMENT
        velocity_change = add(odometry.imu_velocity, velocity, -1) if known else ZERO
        self._correct(sample, force if has_gravity else None, velocity_change, step, after_gap)
        started = filter_.age > attitude.START_TIME
        turn = rotation.log(multiply(inverse(before), filter_.orientation)) if started else ZERO
        odometry.advance(filter_.orientation, turn)

        x, y, _ = odometry.ball_spin
        state = compose_state(filter_.orientation, spin, odometry.phi, (y, -x), progress.yaw)
        progress.yaw = state[YAW]
        failure = self._failure()
        estimate = Estimate(
            stamp=sample.stamp or arrival,
            time=clock.time,
            state=state,
            fault=clock.fault() or failure or odometry.fault(clock.time) or self._imu_fault(),
            usable=not failure,
            settled=started and filter_.mismatch < attitude.SETTLED,
        )
        if not (outside := self._outside):
            return estimate
        return estimate._replace(
            state=outside.corrected(state, clock.time),
            fault=estimate.fault or outside.fault(),
            anchored=outside.anchored,
            radii=outside.radii,
        )

    def prepare_next(self) -> None:
        """Learn from the last sample what only later ones need: vibration, bias, units, pose."""
        (gyro, step), odometry = self._latest, self._odometry
        self._vibration.remember(gyro, 1 / self._robot.imu.rate)
        slow = self._robot.ball.radius * math.hypot(*odometry.ball_spin[:2]) < SLOW_BALL
        standing = odometry.standing
        wheel_spin = ZERO if standing else odometry.wheel_spin
        self.attitude.learn_bias(self._spikes.expected, wheel_spin, slow, step)
        self._health.watch_units(standing, step)
        if self._outside:
            self._correct_pose(self._outside)

    def _correct_pose(self, outside: OutsidePose) -> None:
        """A pose is dated by its stamp if that is on the IMU's clock, and else by its arrival."""
        clock = self._clock
        if self._odometry.standing:
            outside.try_again()
        while self._poses:
            sample, arrival = self._poses.popleft()
            age = clock.stamp - sample.stamp
            if not (sample.stamp and -GAP < age < LONGEST_DELAY):
                age = clock.arrival - arrival
            if self.attitude.age > attitude.START_TIME:
                outside.take(sample, age)

    def _in_body(self, reading: Vector, scale: float, bias: Vector) -> Vector:
        x, y, z = reading
        return rotate(
            self._mounting, (scale * x - bias[0], scale * y - bias[1], scale * z - bias[2])
        )

    def _correct(
        self,
        sample: ImuSample,
        force: Vector | None,
        velocity_change: Vector,
        step: float,
        after_gap: bool,
    ) -> None:
        """Correct the integrated gyro by the reported orientation, or else by gravity."""
        progress, filter_ = self._progress, self.attitude
        progress.without_tilt += step
        progress.without_orientation += step
        if force:
            filter_.filter_gravity(force, velocity_change, step, self._settings.gravity_time)
        reported = sample.orientation if self._settings.use_orientation else None
        if self._health.usable_orientation(reported, step) and reported:
            body = multiply(self._world, multiply(reported, inverse(self._mounting)))
            if filter_.follow(rotation.normalized(body), step, snap=after_gap):
                progress.without_tilt = progress.without_orientation = 0.0
        if force and progress.without_orientation > attitude.LASTING:
            filter_.level()
            progress.without_tilt = 0.0

    def _failure(self) -> str:
        """Why the state cannot be balanced on, or an empty string."""
        if failure := self._health.failure():
            return failure
        if self._progress.without_tilt > BLIND_TIME:
            return self._imu_fault() or self._health.missing_reference()
        if self._progress.without_wheels > BLIND_TIME:
            return self._odometry.fault(self._clock.time)
        return ""

    def _imu_fault(self) -> str:
        if self._health.bad_norm_time > attitude.LASTING:
            return "the IMU's quaternion does not have unit norm"
        if self.attitude.mismatch_time > attitude.LASTING:
            return (
                "the IMU's orientation disagrees with its gyro and accelerometer; "
                "check robot.imu.world_frame, and that the gyro reports rad/s"
            )
        return ""
