"""The supervisor's state machine. `docs/safety.md` draws it.

A fault is no phase of its own. It stops the run until `reset`, and leaves the robot BALANCING
wherever that is possible and DISARMED where it is not.
"""

import math
from typing import Any

from ballbot_learning.control.controller import NO_ROLLOUT, Command, Control
from ballbot_learning.control.mode import Mode
from ballbot_learning.errors import refuse_if
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.robot.samples import Estimate
from ballbot_learning.robot.state import PHI_X, PHI_Y, STATE_SIZE, BallAnglePose, speed
from ballbot_learning.safety.guards import Guards
from ballbot_learning.safety.limits import Limits
from ballbot_learning.safety.outcomes import OPERATOR_ABORT, Outcome, RolloutResult
from ballbot_learning.safety.phase import Phase
from ballbot_learning.safety.refusals import why_not
from ballbot_learning.safety.rollout_gate import FINISHED, RolloutGate
from ballbot_learning.safety.stillness import STILL_BEFORE_ROLLOUT, StillnessDetector

HOME_RADIUS = 0.15
"""A rollout may start this far from the start mark, in m."""
CAUGHT_SPEED = 0.15
CATCH_TIME = 0.5
"""A robot is caught once it is slower than `CAUGHT_SPEED`, in m/s, but not before this, in s."""
SETTLING_TIMEOUT = 60.0
"""In s."""
MOST_FAILED_DRIVES = 3
UNATTENDED_TIMEOUT = 10.0
"""How long, in s, a simulation waits for a robot that can be armed."""


class Supervisor:
    """The state machine: it takes control steps and requests, and holds the controller's `command`.

    Without an operator (`attended` false), it arms and starts by itself, and never waits for
    `anchor` or `confirm`. Without an `experiment`, the robot is only driven. A request that is not
    allowed raises `RefusedError`. Others enter under `hazards` what they see that forbids arming
    and `reset`, and under `rollout_blocker` what the next rollout must wait for.
    """

    def __init__(
        self, robot: Robot, limits: Limits, attended: bool, experiment: bool = True
    ) -> None:
        self._radius = robot.ball.radius
        self.limits = limits
        self.attended, self.experiment = attended, experiment
        self.permit = 0
        """It changes whenever the operator or a fault ends all driving."""
        self.guards = Guards(robot, limits)
        self.motion = StillnessDetector(robot.ball.radius)
        self.gate = RolloutGate()
        self.phase = Phase.DISARMED
        self.command = Command()
        self.home = BallAnglePose()
        self.fault = ""
        self.running = False
        self.rollout = NO_ROLLOUT
        self.control = Control(Estimate(0, 0, [0.0] * STATE_SIZE, "no state has arrived", False))
        self._entered = 0.0
        self._confirmed, self._tries = False, 0
        self._failed_drives = 0
        self.hazards: dict[str, str] = {}
        self.rollout_blocker = ""

    # The operator's requests

    def arm(self) -> None:
        """Turn the torque on and balance here. This place is the start, and fixes the room."""
        if self.armed and not (self.attended or self.experiment or self.fault):
            return  # It has armed itself, a moment sooner than the operator.
        refuse_if(why_not("arm", self))
        self.home = BallAnglePose.of(self.control.estimate.state)
        self.motion.distance = 0.0
        self.guards.reset()
        self.order(Phase.BALANCING, Mode.BALANCE)

    def start(self) -> None:
        """Begin or continue the rollouts."""
        refuse_if(why_not("start", self))
        self._confirmed &= self.running
        self.running = True
        self._tries = 0
        self.permit += 1

    def pause(self) -> None:
        """Finish this rollout, drive home, and wait there for `start`."""
        refuse_if(why_not("pause", self))
        self.running = False

    def abort(
        self, result: RolloutResult = RolloutResult.ABORTED, reason: str = OPERATOR_ABORT
    ) -> None:
        """End any motion now, and keep balancing where the robot is until `start`."""
        refuse_if(why_not("abort", self))
        self.running = False
        self.permit += 1
        self._end_rollout(result, reason)
        self.order(Phase.BALANCING, Mode.BALANCE)

    def discard(self) -> None:
        """Drop the running rollout, or else the last one, and repeat it."""
        refuse_if(why_not("discard", self))
        reason, counted = "discarded by the operator", self.gate.ledger.counted
        if self.phase is Phase.ROLLOUT:
            self.interrupt(reason)
        else:
            self.gate.report(Outcome(max(counted), RolloutResult.DISCARDED, reason))

    def confirm(self) -> None:
        """Allow the next rollout."""
        refuse_if(why_not("confirm", self))
        self._confirmed = True

    def anchor(self) -> None:
        """Take the robot's present pose as the start mark."""
        refuse_if(why_not("anchor", self))
        self.home = BallAnglePose.of(self.control.estimate.state)
        self.permit += 1
        self.motion.distance = 0.0
        self.order(Phase.BALANCING, Mode.BALANCE)

    def cut_torque(self) -> None:
        """Turn the torque off. The robot falls unless it is held."""
        self.running = False
        self.permit += 1
        self.guards.expect_no_fall()
        self._end_rollout(RolloutResult.EXCLUDED, "the operator cut the torque")
        self.order(Phase.DISARMED, Mode.OFF)

    def reset(self) -> None:
        """Clear the latched fault. The run stays paused."""
        refuse_if(why_not("reset", self))
        self.fault, self._failed_drives = "", 0

    def sway(self) -> None:
        """Make the small motions from which commissioning measures the body."""
        refuse_if(why_not("sway", self))
        self.order(Phase.DRIVING, Mode.SWAY)

    # What the operator is told

    @property
    def armed(self) -> bool:
        """Whether the torque is on by this supervisor's order."""
        return self.phase is not Phase.DISARMED

    @property
    def arms_itself(self) -> bool:
        """Whether it will arm without being asked, as soon as it may."""
        return not self.attended and not self.command.sequence

    @property
    def caught(self) -> bool:
        """Whether a robot that was told to stop has become slow."""
        slow = speed(self.control.estimate.state, self._radius) < CAUGHT_SPEED
        return slow and self._age > CATCH_TIME

    @property
    def falls(self) -> int:
        """How often the robot has fallen."""
        return self.guards.falls

    @property
    def waits_for_proposal(self) -> bool:
        """Whether the robot is ready for a rollout that recorder and learner have yet to allow."""
        return self.phase is Phase.READY and self.running and not self.gate.answered

    def why_not_arm(self) -> str:
        """What stands in the way of arming, or an empty string."""
        return self.latched or self.trouble or self.motion.why_not_let_go(self.control.estimate)

    def conditions(self) -> str:
        """The drives' strength, the friction and the slope; empty while disarmed."""
        return self.guards.observer.describe() if self.armed else ""

    def waiting_for(self) -> str:
        """What holds up the run, or an empty string."""
        if not self.armed:
            return self.why_not_arm() or "waiting for arm"
        if self.fault or self.gate.problem:
            return self.latched or self.gate.problem
        if not self.experiment:
            return "" if self.phase is Phase.DRIVING else "waiting for a goal or cmd_vel"
        if self.gate.finished:
            home = self.phase is Phase.BALANCING
            return FINISHED + (": hold the robot, then send cut_torque" if home else "")
        if not self.running:
            return "waiting for start"
        if self.phase is not Phase.READY:
            return ""
        if self._anchor_due:
            return f"waiting for anchor, after {self.motion.distance:.0f} m on odometry alone"
        unconfirmed = self.attended and self.limits.confirm and not self._confirmed
        waiting = self.rollout_blocker or self.gate.waiting_for()
        return waiting or ("waiting for confirm" if unconfirmed else "")

    # Events

    def step(self, control: Control) -> None:
        """Take the controller's latest step."""
        self.control = control
        holding = self.phase in (Phase.HOMING, Phase.READY) and control.mode is Mode.BALANCE
        self.motion.update(control.estimate, by_hand=not self.armed, holding=holding)
        obeyed = control.sequence == self.command.sequence
        home = self.home if self.armed else None
        if alarm := self.guards.check(control, self.motion.time, home, obeyed):
            (self.latch_and_cut if alarm.fatal else self.latch)(alarm.fault)
        if self.armed:
            if obeyed and control.sequence == self.command.sequence:
                self._advance(control)
        elif not self.attended:
            if self.arms_itself and not self.why_not_arm():
                self.arm()
                self.running = self.experiment
            elif self._age > UNATTENDED_TIMEOUT:
                self.latch(self.why_not_arm() or "the torque is off")

    def interrupt(self, reason: str) -> None:
        """Catch the robot where it is. A rollout is excluded, and the run goes on."""
        self._end_rollout(RolloutResult.EXCLUDED, reason)
        stays = self.phase in (Phase.BALANCING, Phase.DRIVING)
        self.order(Phase.BALANCING if stays else Phase.CATCHING, Mode.BALANCE)

    def latch(self, fault: str) -> None:
        """Stop the run for a fault, and keep balancing."""
        if not self.fault:
            self.fault = fault
            if self.armed:
                self.abort(RolloutResult.EXCLUDED, fault)

    def latch_and_cut(self, fault: str) -> None:
        """Latch a fault with which the robot cannot balance, and cut the torque."""
        self.fault = (
            self.fault if fault in self.fault else "; then ".join(filter(None, [self.fault, fault]))
        )
        self.running = False
        self.permit += 1
        self._end_rollout(RolloutResult.EXCLUDED, fault)
        self.order(Phase.DISARMED, Mode.OFF)

    def hand_over(self, old: BallAnglePose, new: BallAnglePose, control: Control) -> None:
        """Go on with another estimator, which sees at `new` what the last one saw at `old`."""
        self.home = new.compose(old.inverse().compose(self.home))
        self.control = control
        self.guards.observer.interrupt()
        self.interrupt("the controller fell silent")

    def order(self, phase: Phase, mode: Mode, **changes: Any) -> None:
        """Enter a phase, and give the controller a new command. Its target is `home` by default."""
        self.phase, self._entered = phase, self.motion.time
        policy = self.gate.proposal.policy if mode is Mode.POLICY else None
        sequence, now = self.command.sequence + 1, self.control.estimate.time
        self.command = Command(sequence, mode, now, self.home, self.rollout, policy)._replace(
            **changes
        )

    def _advance(self, control: Control) -> None:
        here = self.home.express(control.estimate.state)
        away = self._radius * math.hypot(here[PHI_X], here[PHI_Y])
        settled = self.motion.still_for >= STILL_BEFORE_ROLLOUT
        match self.phase:
            case Phase.BALANCING if self.running:
                self.order(Phase.HOMING, Mode.DRIVE)
            case Phase.CATCHING if self.caught:
                self.order(Phase.HOMING, Mode.DRIVE)
            case Phase.HOMING if control.mode is Mode.DRIVE:
                self._entered = self.motion.time
                if self.guards.too_fast_or_tilted(here):
                    self._give_up_drive()
            case Phase.HOMING if settled and away < HOME_RADIUS:
                self.phase, self._failed_drives = Phase.READY, 0
            case Phase.HOMING | Phase.CATCHING if self._age > SETTLING_TIMEOUT:
                self.latch(f"the robot did not settle at the start within {SETTLING_TIMEOUT:g} s")
            case Phase.READY if self._anchor_due and self.running:
                if away > HOME_RADIUS / 2:  # The operator leads the robot to the mark: give way.
                    self.home = BallAnglePose.of(control.estimate.state)
                    self.order(Phase.READY, Mode.BALANCE)
            case Phase.READY if away > 2 * HOME_RADIUS:
                self.order(Phase.HOMING, Mode.DRIVE)
            case Phase.READY:
                self._begin_rollout(settled)
            case Phase.ROLLOUT:
                self._watch_rollout(control, here)
            case Phase.DRIVING if not control.mode.on_a_route:
                self.phase = Phase.BALANCING
            case Phase.DRIVING if self.guards.too_fast_or_tilted(here):
                self.latch("the drive broke limits.tilt or limits.speed")
            case Phase.DRIVING if self.command.route and self.guards.exhausted(control):
                self.interrupt("")

    def _give_up_drive(self) -> None:
        self.order(Phase.CATCHING, Mode.BALANCE)
        self._failed_drives += 1
        if self._failed_drives >= MOST_FAILED_DRIVES:
            self.latch("the drive home keeps breaking limits.tilt or limits.speed")

    def _begin_rollout(self, settled: bool) -> None:
        gate = self.gate
        if not self.running or gate.finished:
            self.phase, self.running = Phase.BALANCING, False
        elif gate.answered and (reason := gate.reason_to_stop(self._tries)):
            self.latch(reason)
        elif settled and not self.waiting_for():
            self.rollout, self._confirmed = gate.ledger.driven, False
            self._tries += 1
            self.order(Phase.ROLLOUT, Mode.POLICY)

    def _watch_rollout(self, control: Control, here: list[float]) -> None:
        if control.mode is not Mode.POLICY:
            policy = self.command.policy
            over = policy and control.rollout_time >= policy.duration - 1e-6
            whole = over and control.rollout == self.rollout
            reason = "" if whole else "the controller did not run the whole policy"
            self._end_rollout(RolloutResult.COMPLETED if whole else RolloutResult.EXCLUDED, reason)
            self.phase, self._entered = Phase.CATCHING, self.motion.time
        elif violation := self.guards.violation(control, here, self.motion.step):
            self._end_rollout(RolloutResult.ABORTED, violation)
            self.order(Phase.CATCHING, Mode.BALANCE)

    def _end_rollout(self, result: RolloutResult, reason: str) -> None:
        if self.phase is Phase.ROLLOUT:
            self.gate.report(Outcome(self.rollout, result, reason))

    @property
    def trouble(self) -> str:
        """A hazard or a sensor's fault that is there now, or an empty string."""
        return next(filter(None, self.hazards.values()), self.control.estimate.fault)

    @property
    def latched(self) -> str:
        """The latched fault as the reason for a refusal, or an empty string."""
        return self.fault and f"fault, until reset: {self.fault}"

    @property
    def _age(self) -> float:
        return self.motion.time - self._entered

    @property
    def _anchor_due(self) -> bool:
        due = self.motion.distance >= self.limits.anchor_distance
        return due and self.attended and not self.gate.finished
