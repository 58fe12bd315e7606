"""The simulated motors and their drivers, in each mode."""

import collections
import math

import numpy as np

from ballbot_learning.robot.drives import wheel_response
from ballbot_learning.robot.dynamics import FRICTION_SMOOTHING, first_order_lag
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.robot.rotation import ZERO, Vector
from ballbot_learning.robot.state import WHEELS, Values
from ballbot_learning.simulation.plants import Imperfections, PlantState, Servo

_NOISE_PERIOD = 0.005
"""The step, in s, for which the torque's noise is given."""


class Motors:
    """A command is limited and delayed, passes a dead band and a lag, and is then, by mode:

        torque:    motor = strength command
        voltage:   motor = stall_torque (strength command - w / free_speed)
        velocity:  motor = P e + ∫ P e speed_loop / 4, up to strength max_torque

    e is the command less w. P gives the speed loop the bandwidth `speed_loop`, in rad/s,
    with the robot on its ball. Friction and noise are added to the motor's torque.
    """

    def __init__(self, robot: Robot, flaws: Imperfections, step: float, speed_loop: float) -> None:
        self._drive = drive = robot.drive
        self._limit, self._step = robot.wheels.max_torque, step
        self._most, self._dead_band = {
            "torque": (self._limit, flaws.dead_band),
            "voltage": (1.0, flaws.dead_band / drive.full_torque),
            "velocity": (math.inf, 0.0),
        }[drive.mode]
        self._noise = flaws.torque_noise * math.sqrt(_NOISE_PERIOD / step)
        whole, self._fraction = divmod(drive.delay / step, 1)
        length = int(whole) + 2
        self._commands = collections.deque([[0.0] * WHEELS] * length, maxlen=length)
        self._reached = [0.0] * WHEELS
        if drive.mode == "velocity":
            response = wheel_response(robot) / drive.gains
            self._proportional = speed_loop * float(np.diag(np.linalg.inv(response)).mean())
            self._integral = self._proportional * speed_loop / 4
            self._aims: Values | None = None

    def torque(
        self, command: Values, strengths: Values, motion: PlantState, noise: Vector
    ) -> tuple[list[float], Servo | None]:
        """The torque on each wheel over the coming step, and the part that follows its rate."""
        drive, targets = self._drive, self._delayed(command)
        gains = [gain * strength for gain, strength in zip(drive.gains, strengths, strict=True)]
        given: Values = [gain * target for gain, target in zip(gains, targets, strict=True)]
        servo = None
        if drive.mode == "voltage":
            stalled = [drive.full_torque * duty for duty in given]
            given, servo = ZERO, Servo(stalled, drive.back_emf, [math.inf] * WHEELS)
        elif drive.mode == "velocity":
            limits = [self._limit * gain for gain in gains]
            given, servo = ZERO, self._speed_loop(targets, limits, motion.wheel_angles)
        torques = []
        for motor, rate, random in zip(given, motion.wheel_rates, noise, strict=True):
            friction = drive.coulomb_friction * math.tanh(rate / FRICTION_SMOOTHING)
            friction += drive.viscous_friction * rate
            torques.append(motor - friction + self._noise * random)
        return torques, servo

    def _delayed(self, command: Values) -> list[float]:
        """The mean over the coming step of the command as the motors feel it."""
        self._commands.append([max(-self._most, min(self._most, value)) for value in command])
        means = []
        for i, (older, newer) in enumerate(zip(self._commands[0], self._commands[1], strict=True)):
            target = newer + self._fraction * (older - newer)
            target = target if abs(target) > self._dead_band else 0.0
            mean, self._reached[i] = first_order_lag(
                self._reached[i], target, self._drive.lag, self._step
            )
            means.append(mean)
        return means

    def _speed_loop(self, speeds: Values, limits: Values, angles: Values) -> Servo:
        """The integral is a spring to an aim, which slips at the torque limit as a stepper does."""
        damping = self._proportional + self._integral * self._step
        drives, aims = [], []
        for aim, angle, speed, limit in zip(
            self._aims or angles, angles, speeds, limits, strict=True
        ):
            spring = max(-limit, min(limit, self._integral * (aim - angle)))
            drives.append(spring + damping * speed)
            aims.append(angle + spring / self._integral + speed * self._step)
        self._aims = aims
        return Servo(drives, damping, limits)
