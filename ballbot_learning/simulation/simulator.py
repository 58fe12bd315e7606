"""A simulated robot as its drivers show it: a command in, sensor samples out."""

import math
from dataclasses import replace

from ballbot_learning.errors import ConfigError
from ballbot_learning.robot import rotation
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.robot.rotation import ZERO, add
from ballbot_learning.robot.samples import ImuSample, JointSample, Sample
from ballbot_learning.robot.state import FALLEN, GRAVITY, WHEELS, YAW, Values, compose_state, tilt
from ballbot_learning.robot.wheels import from_command
from ballbot_learning.simulation import faults
from ballbot_learning.simulation.devices import Sensors, gaussian_vectors
from ballbot_learning.simulation.habits import DriverHabits, PhysicalHabits
from ballbot_learning.simulation.motors import Motors
from ballbot_learning.simulation.plants import Mechanics, PlantState, imperfections, true_robot
from ballbot_learning.simulation.rigid import RigidMechanics
from ballbot_learning.simulation.settings import Fault, Habits, SimulatorSettings
from ballbot_learning.simulation.simulated_operator import GESTURES, LYING, SimulatedOperator
from ballbot_learning.simulation.tracking import Tracker

EPOCH = 1.0
"""The first stamp, since zero would mean that a driver sets none."""
LONGEST_STEP = 0.005
"""Motors and mechanics take steps of at most this, in s, however slow the sensors are."""
ON_THE_FLOOR = 1.5 * FALLEN
"""The tilt, in rad, at which a robot has come to lie."""


class Simulator:
    """A named plant with its drivers, as a `Plant`.

    A simulated operator holds the robot upright, and lets go at the first command. `state` is the
    truth, for scoring only. Stamps are `time` plus `stamp_offset`, in s.
    """

    def __init__(
        self, model: Robot, plant: str, seed: int, settings: SimulatorSettings = SimulatorSettings()
    ) -> None:
        base = settings.base_robot(model)
        self.robot = robot = true_robot(base, plant, settings.family_member)
        self.period = 1 / robot.imu.rate
        self._substeps = math.ceil(self.period / LONGEST_STEP - 1e-9)
        self._step = self.period / self._substeps
        self.faults = list(settings.faults)
        self.falls = 0
        self.stamp_offset = 0.0
        habits = settings.habits
        self._mechanics = _mechanics(robot, plant, self._step, habits)
        flaws = imperfections(base, plant)
        if habits.encoder_counts:
            flaws = replace(flaws, encoder_step=math.tau / habits.encoder_counts)
        drive = replace(robot.drive, coulomb_friction=0.0) if habits.stiction else robot.drive
        self._motors = Motors(replace(robot, drive=drive), flaws, self._step, habits.speed_loop)
        self._physics = PhysicalHabits(robot, habits, seed)
        self._drivers = DriverHabits(habits, seed)
        self._sensors = Sensors(robot, flaws, settings.raw_imu)
        self._tracker = (
            Tracker(settings.pose, robot.ball.radius, seed) if model.topics.pose else None
        )
        self._noise = gaussian_vectors(seed)
        self._command = [0.0] * WHEELS
        self._steps, self._released_at = 0, math.inf
        upright = rotation.exp((0, 0, settings.heading))
        self._motion = PlantState(
            upright, ZERO, (0, 0, GRAVITY), ZERO, ZERO, (0.0, 0.0), (0.0, 0.0)
        )
        self._operator: SimulatedOperator | None = SimulatedOperator(
            robot, self._step, "hold", self._motion
        )
        self.state = compose_state(upright, ZERO, (0, 0), (0, 0), settings.heading)
        self._last_imu = self._sensors.imu(0.0, self._motion, self._noise)
        self._last_joints = self._sensors.joints(0.0, self._motion)

    @property
    def time(self) -> float:
        """The simulated time, in s."""
        return EPOCH + self._steps * self.period

    @property
    def wheel_angles(self) -> Values:
        """The wheels' true angles, in rad, as the operator sees them."""
        return self._motion.wheel_angles

    def handle(self, gesture: str) -> None:
        """Have the operator take the robot and make one of `GESTURES`."""
        if gesture not in (*GESTURES, LYING):
            raise ConfigError(f"the gesture must be one of {', '.join(GESTURES)}, not {gesture!r}")
        self._operator = SimulatedOperator(self.robot, self._step, gesture, self._motion)

    def inject(self, fault: Fault) -> None:
        """Begin a fault now, or its `time` from now."""
        self._released_at = min(self._released_at, self.time)
        delay = self.time - self._released_at + (fault.time or 0.0)
        self.faults.append(replace(fault, time=delay))

    def step(self, command: Values) -> list[Sample]:
        """Advance one sample period. As in ros2_control, a bad command leaves the last in force."""
        if len(command) == WHEELS and math.isfinite(sum(command)):
            self._command = from_command(self.robot.wheels, command)
        force = ZERO
        for _ in range(self._substeps):
            self._move()
            force = add(force, self._motion.force, 1 / self._substeps)
        self._motion = self._motion._replace(force=force)
        self._steps += 1
        stamp, tracker = self.time + self.stamp_offset, self._tracker
        poses = tracker.deliver(stamp, self._motion, self._active()) if tracker else []
        return [*poses, *self._drivers.deliver(stamp, *self._sense())]

    def _move(self) -> None:
        physics, push = self._physics, [0.0, 0.0]
        wanted = list(self._command)
        for fault in self._active():
            faults.apply_to_torque(fault, wanted, self._motion.wheel_rates)
            if faults.trips(fault, self._motion.wheel_rates):
                self.faults[self.faults.index(fault)] = replace(fault, kind="motor_dead")
            push = [push[0] + fault.force[0], push[1] + fault.force[1]]
        operator = self._operator
        if operator and operator.gesture == "hold" and operator.still and any(self._command):
            self._mechanics.place(self._motion)
            self._operator = None
            self._released_at = min(self._released_at, self.time)
        noise = next(self._noise) if any(self._command) else ZERO
        strengths = physics.strengths(self.time - self._released_at)
        torque, servo = self._motors.torque(wanted, strengths, self._motion, noise)
        if self._operator:
            self._motion = self._operator.step(torque, servo)
        else:
            torque = physics.with_ripple(torque, self._motion)
            self._motion = self._mechanics.step(
                torque, servo, push, physics.rug_force(self._motion)
            )
        motion = self._motion
        self.state = compose_state(
            motion.orientation, motion.spin, motion.phi, motion.phi_rate, self.state[YAW]
        )
        if not self._operator and not tilt(self.state) < ON_THE_FLOOR:
            self.falls += 1
            self.handle(LYING)

    def _sense(self) -> tuple[JointSample | None, ImuSample | None]:
        """Read the sensors. A faulty driver may send nothing."""
        stamp = self.time + self.stamp_offset
        at_sensors = self._physics.at_sensors(self._motion, self.state[YAW], self.time, self.period)
        imu: ImuSample | None = self._sensors.imu(stamp, at_sensors, self._noise)
        joints: JointSample | None = self._sensors.joints(stamp, at_sensors)
        for fault in self._active():
            imu = imu and faults.apply_to_imu(fault, imu, self._last_imu, self._motion)
            joints = joints and faults.apply_to_joints(fault, joints, self._last_joints)
        self._last_imu = imu or self._last_imu
        self._last_joints = joints or self._last_joints
        return joints, imu

    def _active(self) -> list[Fault]:
        def age(fault: Fault) -> float:
            return self.time - (EPOCH if fault.time is None else self._released_at + fault.time)

        return [fault for fault in self.faults if -1e-9 <= age(fault) < fault.duration - 1e-9]


def _mechanics(robot: Robot, plant: str, period: float, habits: Habits) -> Mechanics:
    if plant in ("ideal", "rough"):
        return RigidMechanics(robot, period, habits)
    if plant != "contact":
        raise ConfigError(f"the simulated plants are ideal, rough and contact, not {plant!r}")
    try:
        from ballbot_learning.simulation.contact import ContactMechanics
    except ModuleNotFoundError as error:
        raise ConfigError("the contact plant needs MuJoCo: pip install mujoco") from error
    return ContactMechanics(robot, period, habits)
