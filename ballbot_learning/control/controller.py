"""The controller: it obeys commands, and needs nothing but estimates to stay upright."""

import enum
import math
from typing import NamedTuple

from ballbot_learning.control.balance import Balancer
from ballbot_learning.control.limits import Limits
from ballbot_learning.control.policy import Policy
from ballbot_learning.robot.grip import Grip
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.robot.samples import Estimate
from ballbot_learning.robot.state import FALLEN, Pose, Values, tilt

NO_ROLLOUT = -1
NO_TORQUE = (0.0, 0.0, 0.0)
COMMAND_LIFE = 0.5
"""A rollout that was ordered longer ago than this, in s, does not start."""
LONGEST_HELD_TORQUE = 0.07
"""After a longer silence of the sensors, in s, the torque is zero."""
LONGEST_CATCHABLE_GAP = 0.35
"""After this one, the robot is down or in someone's hands."""


class Mode(enum.IntEnum):
    """What the controller does. When it YIELDs, the standby has the motors."""

    OFF = 0
    BALANCE = 1
    DRIVE = 2
    POLICY = 3
    YIELD = 4


class Command(NamedTuple):
    """The supervisor's order, given at the estimate's time `issued`."""

    sequence: int = 0
    mode: Mode = Mode.OFF
    issued: float = 0.0
    target: Pose = Pose()
    rollout: int = NO_ROLLOUT
    policy: Policy | None = None


class Control(NamedTuple):
    """One control step. A rollout's last sample has its id but no longer the mode POLICY."""

    estimate: Estimate
    torque: Values = NO_TORQUE
    mode: Mode = Mode.OFF
    sequence: int = 0
    rollout: int = NO_ROLLOUT
    rollout_time: float = 0.0


class Controller:
    """Turns each estimate into wheel torques. It starts off."""

    def __init__(self, robot: Robot, limits: Limits) -> None:
        self.balancer = Balancer(robot, limits)
        self.mode = Mode.OFF
        self._limit = robot.wheels.max_torque
        self._grip = Grip(robot)
        self._command = Command()
        self._pending: Command | None = None
        self._start = Pose()
        self._start_time = 0.0
        self._last_time = 0.0

    @property
    def active(self) -> bool:
        """Whether this controller is keeping the robot up."""
        return self.mode not in (Mode.OFF, Mode.YIELD)

    def obey(self, command: Command) -> None:
        """Take a command. Letting go is immediate; the rest begins with the next estimate."""
        if command.sequence == (self._pending or self._command).sequence:
            return
        self._pending = command
        if command.mode in (Mode.OFF, Mode.YIELD):
            self.mode = command.mode

    def catch(self) -> None:
        """Give up any motion at the next estimate, and balance there."""
        if self.mode in (Mode.POLICY, Mode.DRIVE) and not self._pending:
            self._pending = self._command._replace(mode=Mode.BALANCE)

    def step(self, estimate: Estimate) -> Control:
        """Respond to an estimate."""
        time, state = estimate.time, estimate.state
        rollout = self._command.rollout if self.mode is Mode.POLICY else NO_ROLLOUT
        if self.active and not 0 <= time - self._last_time <= LONGEST_CATCHABLE_GAP:
            self.mode = Mode.OFF
        self._last_time = time
        if self._pending:
            self._begin(self._pending, time, state)
        if self.active and not balanceable(estimate):
            self.mode = Mode.OFF

        torque: Values = NO_TORQUE
        policy = self._command.policy
        elapsed = time - self._start_time
        if self.mode is Mode.POLICY and policy:
            rollout = self._command.rollout
            if elapsed < policy.duration - 1e-6:
                torque = policy.torque(elapsed, self._start.view(state)).tolist()
            if torque is NO_TORQUE or not math.isfinite(sum(torque)):
                self._catch(time, state)
        if self.mode is Mode.DRIVE and time >= self.balancer.route.arrival:
            self.mode = Mode.BALANCE
        if self.mode in (Mode.BALANCE, Mode.DRIVE):
            torque = self.balancer.torque(time, state).tolist()
        torque = self._feasible(state, torque)
        return Control(estimate, torque, self.mode, self._command.sequence, rollout, elapsed)

    def _feasible(self, state: Values, torque: Values) -> Values:
        """Torques within the motors' limit and the wheels' grip.

        A policy is clipped wheel by wheel, as it was on the model. That would spin a robot that
        is being caught, so then the heading gives way first, and the rest keeps its direction.
        """
        if self.mode is Mode.POLICY:
            torque = [max(-self._limit, min(self._limit, value)) for value in torque]
        if not self.active or (load := self._load(state, torque)) <= 1:
            return torque
        turning = sum(torque) / len(torque)
        upright = [value - turning for value in torque]
        if (needed := self._load(state, upright)) >= 1:
            return [value / needed for value in upright]
        return [value + turning * (1 - needed) / (load - needed) for value in upright]

    def _load(self, state: Values, torque: Values) -> float:
        return max(max(map(abs, torque)) / self._limit, self._grip.load(state, torque))

    def _begin(self, command: Command, time: float, state: Values) -> None:
        self._command, self._pending = command, None
        if command.mode is Mode.BALANCE:
            self._catch(time, state)
        elif not self.active:
            return  # Only BALANCE turns the torque on.
        elif command.mode is Mode.DRIVE:
            self.mode = Mode.DRIVE
            self.balancer.route.go(time, Pose.of(state), command.target)
        elif command.policy and abs(time - command.issued) <= COMMAND_LIFE:
            self.mode = Mode.POLICY
            self._start = Pose.of(state)
            self._start_time = time
        else:
            self._catch(time, state)

    def _catch(self, time: float, state: Values) -> None:
        self.mode = Mode.BALANCE
        self.balancer.catch(time, state)


def balanceable(estimate: Estimate) -> bool:
    """Whether torque computed from this estimate can do any good."""
    state = estimate.state
    return estimate.usable and math.isfinite(sum(state)) and tilt(state) < FALLEN
