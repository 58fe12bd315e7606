"""The ordinary habits of real robots: those of the hardware, and those of its drivers."""

import math
import random

from ballbot_learning.robot.parameters import Robot
from ballbot_learning.robot.rotation import ZERO, Vector, add
from ballbot_learning.robot.samples import ImuSample, JointRateSample, Joints, JointSample, Sample
from ballbot_learning.robot.state import GRAVITY, WHEELS
from ballbot_learning.robot.wheels import transmission
from ballbot_learning.simulation.devices import as_in_a_message
from ballbot_learning.simulation.plants import PlantState
from ballbot_learning.simulation.settings import Habits

MINUTE = 60.0
"""In s."""
SPIKE_RATE = 1.5
"""The size of a gyro's spike, in rad/s."""
VIBRATION_RATE = 0.15
VIBRATION_ACCELERATION = 3.0
"""The amplitudes of vibration, in rad/s and m/s²."""
RUG_FROM, RUG_TO = 1.0, 2.0
"""Where the rug lies, in m ahead of the start."""
RUG_SMOOTHING_SPEED = 0.02
"""Below this speed, in m/s, the rug's resistance fades."""
COGS_PER_TURN = 42
ROLLERS_PER_TURN = 12
VELOCITY_FILTER_TIME = 0.01
"""A drive that reports velocities differentiates its counts, and filters them over this, in s."""


class PhysicalHabits:
    """The battery, the motors' ripple, the rug, vibration, gyro spikes and the ball's spin."""

    def __init__(self, robot: Robot, habits: Habits, seed: int) -> None:
        self._habits = habits
        self._random = random.Random(f"physical {seed}")
        self._phases = [self._random.uniform(0, math.tau) for _ in range(WHEELS)]
        self._radius = robot.ball.radius
        self._resistance = habits.rug * (robot.body.mass + robot.ball.mass) * GRAVITY
        self._wheel_per_yaw = habits.ball_spin * float(transmission(robot)[0, 2])

    def strengths(self, running_time: float) -> Vector:
        """Each motor's share of its usual torque, this long after the robot was let go."""
        habits = self._habits
        used = min(1.0, max(0.0, running_time) / (habits.battery_time or 1e-9))
        return add(ZERO, habits.motor_gains, 1 - used * (1 - habits.battery))

    def with_ripple(self, torque: list[float], motion: PlantState) -> list[float]:
        """Wheel torques with the cogging and the rollers' bumps."""
        cogging, bumps = self._habits.cogging, self._habits.roller_bumps
        if not (cogging or bumps):
            return torque
        return [
            value
            + cogging * math.sin(COGS_PER_TURN * angle + phase)
            + bumps * math.sin(ROLLERS_PER_TURN * angle + phase)
            for value, angle, phase in zip(torque, motion.wheel_angles, self._phases, strict=True)
        ]

    def rug_force(self, motion: PlantState) -> tuple[float, float]:
        """The force that opposes the ball's rolling, in N."""
        if not (self._resistance and RUG_FROM < self._radius * motion.phi[0] < RUG_TO):
            return (0.0, 0.0)
        x, y = motion.phi_rate
        scale = -self._resistance / math.hypot(x, y, RUG_SMOOTHING_SPEED / self._radius)
        return (scale * x, scale * y)

    def at_sensors(self, motion: PlantState, yaw: float, time: float, period: float) -> PlantState:
        """The motion as it reaches the sensors."""
        habits = self._habits
        if any(habits.vibration):
            x, y, z = (
                math.sin(math.tau * frequency * time + phase) if frequency else 0.0
                for frequency, phase in zip(habits.vibration, self._phases, strict=True)
            )
            motion = motion._replace(
                spin=add(motion.spin, (x, y, z), VIBRATION_RATE),
                force=add(motion.force, (y, z, x), VIBRATION_ACCELERATION),
            )
        if habits.gyro_spikes and self._random.random() < habits.gyro_spikes * period / MINUTE:
            axis = self._random.choice([(1, 0, 0), (0, 1, 0), (0, 0, 1)])
            size = self._random.choice([-SPIKE_RATE, SPIKE_RATE])
            motion = motion._replace(spin=add(motion.spin, axis, size))
        if habits.ball_spin:
            angles = [angle + self._wheel_per_yaw * yaw for angle in motion.wheel_angles]
            motion = motion._replace(wheel_angles=angles)
        return motion


class DriverHabits:
    """What becomes of samples between the sensors and the topics."""

    def __init__(self, habits: Habits, seed: int) -> None:
        self._habits = habits
        self._random = random.Random(f"drivers {seed}")
        self._first_time = self._last_time = math.nan
        self._refresh_due = [self._random.uniform(0, period) for period in habits.refresh]
        self._stall_phase = self._random.uniform(0, MINUTE)
        self._readings: dict[str, tuple[float, float, float]] = {}
        self._waiting: list[Sample] = []

    def deliver(
        self, time: float, joints: JointSample | None, imu: ImuSample | None
    ) -> list[Sample]:
        """The messages that arrive at `time`, given the samples just taken."""
        habits, chance = self._habits, self._random.random
        if math.isnan(self._first_time):
            self._first_time = self._last_time = time
        elapsed, self._last_time = time - self._last_time, time
        age = time - self._first_time
        samples: list[Sample] = [*self._messages(joints, age, elapsed)] if joints else []
        samples += [imu] if imu else []
        self._waiting += [s for s in samples if not chance() < habits.lost_samples]
        stalled = (age - self._stall_phase) % MINUTE < habits.stall
        if stalled:
            return []
        samples, self._waiting = self._waiting, []
        return [self._stamped(sample, time) for sample in samples]

    def _messages(self, sample: JointSample, age: float, elapsed: float) -> list[Joints]:
        habits = self._habits
        stamp, names, values = sample
        if any(habits.refresh) or habits.velocities_only:
            values = self._polled(sample, age)
        if self._random.random() < habits.failed_reads * elapsed / MINUTE:
            values = [self._random.choice([math.nan, 0.0, -math.pi])] * len(names)
        parts = [(names, values)]
        if habits.split_joints:
            parts = [([name], [value]) for name, value in zip(names, values, strict=True)]
        if habits.velocities_only:
            return [JointRateSample(stamp, names, (), values) for names, values in parts]
        return [JointSample(stamp, names, values) for names, values in parts]

    def _polled(self, sample: JointSample, age: float) -> list[float]:
        """What each drive last reported: a position, or a velocity."""
        habits, values = self._habits, []
        for index, (name, position) in enumerate(zip(sample.names, sample.positions, strict=True)):
            drive = index % WHEELS
            then, held, rate = self._readings.setdefault(name, (age, position, 0.0))
            if age > then and age >= self._refresh_due[drive]:
                self._refresh_due[drive] += habits.refresh[drive]
                span = age - then
                earlier = rate if math.isfinite(rate) else 0.0
                rate = (position - held + VELOCITY_FILTER_TIME * earlier) / (
                    VELOCITY_FILTER_TIME + span
                )
                self._readings[name] = (age, held := position, rate)
            values.append(round(rate, 3) if habits.velocities_only else held)
        return values

    def _stamped(self, sample: Sample, time: float) -> Sample:
        """A driver whose stamps jitter stamps on receipt, so a burst has them all at its end."""
        habits = self._habits
        jitter = habits.imu_jitter if isinstance(sample, ImuSample) else habits.joint_jitter
        stamp = time + self._random.uniform(-jitter, jitter) if jitter else sample.stamp
        return sample._replace(stamp=as_in_a_message(stamp))
