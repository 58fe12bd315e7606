"""The controller: it obeys commands, and needs nothing but estimates to stay upright."""

import math
from typing import NamedTuple

from ballbot_learning.control.allocation import Allocation
from ballbot_learning.control.balance import Balancer
from ballbot_learning.control.disturbance import DisturbanceObserver
from ballbot_learning.control.mode import Mode
from ballbot_learning.control.planned_route import PlannedRoute
from ballbot_learning.control.policy import Policy
from ballbot_learning.control.route import MotionLimits
from ballbot_learning.robot.drives import drives_of
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.robot.samples import Estimate
from ballbot_learning.robot.state import FALLEN, STATE_SIZE, BallAnglePose, Values, tilt

NO_ROLLOUT = -1
NO_TORQUE = (0.0, 0.0, 0.0)
OFF = (0.0, 0.0, 0.0)
"""The drives' command while the robot is disarmed, in every mode."""
COMMAND_LIFE = 0.5
"""After this time, in s, a rollout that was ordered does not start, and a drive that is not
renewed comes to rest."""
LONGEST_HELD_TORQUE = 0.07
"""After a longer silence of the sensors, in s, the wheels coast."""
LONGEST_CATCHABLE_GAP = 0.35
"""After a silence of this length, in s, the robot is down or in someone's hands."""


class Command(NamedTuple):
    """The supervisor's order, given at the estimate's time `issued`, in s.

    DRIVE goes to the `target`. With a `route`, or a `velocity` (forward and left in m/s, turn in
    rad/s), it follows that instead, and the target is the room's origin. Such an order is renewed
    by the same `sequence` with a later `issued`.
    """

    sequence: int = 0
    mode: Mode = Mode.OFF
    issued: float = 0.0
    target: BallAnglePose = BallAnglePose()
    rollout: int = NO_ROLLOUT
    policy: Policy | None = None
    velocity: Values | None = None
    route: PlannedRoute | None = None


class Control(NamedTuple):
    """One control step. A rollout's last sample has its id but no longer the mode POLICY.

    `waited` is the time since the step before, in s, as the drivers felt it. `assist` is the
    part of `torque` that is added to a policy's to make up for weak drives. `drive` is what each
    wheel's drive is told, in its mode's unit. `reference` is the state from which a new route would
    begin, with its lean from rest.
    """

    estimate: Estimate
    torque: Values = NO_TORQUE
    mode: Mode = Mode.OFF
    sequence: int = 0
    rollout: int = NO_ROLLOUT
    rollout_time: float = 0.0
    waited: float = 0.0
    assist: Values = NO_TORQUE
    drive: Values = OFF
    reference: Values = (0.0,) * STATE_SIZE

    @property
    def policy_torque(self) -> list[float]:
        """The torque for which a policy is charged."""
        return [whole - part for whole, part in zip(self.torque, self.assist, strict=True)]


class Controller:
    """Turns each estimate into wheel torques, in the `mode` that it has been commanded.

    It starts off. It feeds a disturbance observer of its own, unless it is given an `observer` that
    another feeds.
    """

    def __init__(
        self, robot: Robot, limits: MotionLimits, observer: DisturbanceObserver | None = None
    ) -> None:
        self._observes = observer is None
        self._observer = observer or DisturbanceObserver(robot)
        self._balancer = Balancer(robot, limits, self._observer)
        self._reference = self._balancer.reference
        self.mode = Mode.OFF
        self._allocation = Allocation(robot, self._observer)
        self._drives = drives_of(robot, limits.speed)
        self._lean = self._observer.lean
        self._last_state: Values = (0.0,) * STATE_SIZE
        self._unobserved: tuple[float, Values, Values, Mode] | None = None
        self._command = Command()
        self._pending: Command | None = None
        self._start = BallAnglePose()
        self._start_time = 0.0
        self._last_time = 0.0

    @property
    def active(self) -> bool:
        """Whether this controller is keeping the robot up."""
        return self.mode.active

    @property
    def coasting(self) -> Values:
        """What to tell the drives while there is no state to act on."""
        return self._drives.coasting(self._last_state) if self.active else OFF

    def obey(self, command: Command) -> None:
        """Take a command. Letting go is immediate; the rest begins with the next estimate."""
        self._reference.until = command.issued + COMMAND_LIFE
        if command.sequence == (self._pending or self._command).sequence:
            return
        self._pending = command
        if command.mode in (Mode.OFF, Mode.YIELD):
            self.mode = command.mode

    def catch(self) -> None:
        """Give up any motion at the next estimate, and balance there."""
        if self.active and self.mode is not Mode.BALANCE and not self._pending:
            self._pending = self._command._replace(mode=Mode.BALANCE)

    def step(self, estimate: Estimate, waited: float = 0.0) -> Control:
        """Respond to an estimate. One that is not usable gets no torque, as if none had come."""
        self.observe()
        time, state = estimate.time, estimate.state
        rollout = self._command.rollout if self.mode is Mode.POLICY else NO_ROLLOUT
        blind_time = time - self._last_time
        if self.active and not 0 <= blind_time <= LONGEST_CATCHABLE_GAP:
            self.mode = Mode.OFF
        if estimate.usable or not self.active:
            self._last_time = time
        if estimate.usable and math.isfinite(sum(state)):
            self._last_state = state
        if self._pending:
            self._begin(self._pending, time, state)
        if self.active and not (math.isfinite(sum(state)) and tilt(state) < FALLEN):
            self.mode = Mode.OFF
        if self.active and not estimate.usable:
            self._catch(time, state)

        torque: Values = NO_TORQUE
        assist: Values = NO_TORQUE
        policy = self._command.policy
        elapsed = time - self._start_time
        if self.mode is Mode.POLICY and policy:
            rollout = self._command.rollout
            if elapsed < policy.duration - 1e-6:
                torque = policy.torque(elapsed, self._start.express(state)).tolist()
            if torque is NO_TORQUE or not math.isfinite(sum(torque)):
                self._catch(time, state)
            else:
                torque, assist = self._allocation.for_policy(state, torque)
        if self.mode.on_a_route and self._reference.arrived:
            self.mode = Mode.BALANCE
        if self.active and estimate.usable:
            if self.mode is not Mode.POLICY:
                torque = self._allocation.for_balancing(state, self._balancer.torque(time, state))
                self._lean = self._observer.lean  # Under a policy the drives stay as they are.
            drive = self._drives.command(time, state, torque, self._lean)
            if self._observes:
                self._unobserved = (time, state, torque, self.mode)
        else:
            drive = self.coasting
        order = (self.mode, self._command.sequence, rollout, elapsed)
        reference = self._reference.handover(state)
        return Control(estimate, torque, *order, waited, assist, drive, reference)

    def observe(self) -> None:
        """Show the observer the last step. The next step does this, unless it is done sooner."""
        if self._unobserved:
            self._observer.observe(*self._unobserved)
            self._unobserved = None

    def _begin(self, command: Command, time: float, state: Values) -> None:
        self._command, self._pending = command, None
        if command.mode is Mode.BALANCE:
            if self.mode is Mode.OFF and self._observes:
                self._observer.reset()
            self._catch(time, state)
        elif not self.active:
            return  # Only BALANCE turns the torque on.
        elif command.mode is Mode.DRIVE:
            self.mode = Mode.DRIVE
            if command.route:
                self._reference.track(command.target, command.route)
            elif command.velocity:
                self._reference.follow(state, command.target, command.velocity)
            else:
                self._reference.go(time, BallAnglePose.of(state), command.target)
        elif command.mode is Mode.SWAY:
            self.mode = Mode.SWAY
            self._reference.sway(time, BallAnglePose.of(state))
        elif command.policy and abs(time - command.issued) <= COMMAND_LIFE:
            self.mode = Mode.POLICY
            self._start = BallAnglePose.of(state)
            self._start_time = time
        else:
            self._catch(time, state)

    def _catch(self, time: float, state: Values) -> None:
        self.mode = Mode.BALANCE
        self._balancer.catch(time, state)
