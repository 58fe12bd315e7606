"""The control loop on a plant, in simulated time and without ROS."""

import collections
import math
from collections.abc import Callable, Iterable

import numpy as np

from ballbot_learning.control.controller import COMMAND_LIFE, Control
from ballbot_learning.control.policy import Policy
from ballbot_learning.control.trajectory import Trajectory
from ballbot_learning.driving.goal import Goal
from ballbot_learning.errors import ConfigError, RefusedError, refuse_if
from ballbot_learning.experiment.approach import LONGEST_APPROACH, approach_to
from ballbot_learning.experiment.config import Config
from ballbot_learning.experiment.control_loop import ControlLoop
from ballbot_learning.experiment.plugins import Plugins, Source
from ballbot_learning.experiment.protocol import Protocol, Purpose, Trial
from ballbot_learning.experiment.records import Measurements, Record, ledger_of, record_of
from ballbot_learning.experiment.user_plant import checked_samples
from ballbot_learning.learning.method import Rollout
from ballbot_learning.robot.rotation import ZERO
from ballbot_learning.robot.samples import Plant
from ballbot_learning.robot.state import BallAnglePose, Values
from ballbot_learning.safety.guards import FALLING_TIME
from ballbot_learning.safety.outcomes import Proposal, RolloutResult
from ballbot_learning.safety.phase import Phase
from ballbot_learning.safety.supervisor import UNATTENDED_TIMEOUT
from ballbot_learning.simulation.simulator import EPOCH, Simulator

LONGEST_PERIOD = 0.025
"""Of a plant, in s."""
_RUN = "rig"


class Rig:
    """A robot with its control `loop`. `plant` is a simulated plant's name, or a `Plant`.

    Rollouts count and are excluded as under the nodes. `records` and `policies` have an entry for
    each. For a named plant, `truth` is the last one on its own state, for scoring only.
    A fault raises `RefusedError`. An `attended` rig waits for `anchor` and `confirm`.
    """

    def __init__(
        self,
        config: Config = Config(),
        plant: str | Plant = "rough",
        *,
        attended: bool = False,
        plugins: Plugins | Source | Iterable[Source] = (),
    ) -> None:
        if isinstance(plant, str):
            plant = Simulator(config.robot, plant, config.learning.seed, config.simulator)
        if not 0 < plant.period <= LONGEST_PERIOD:
            raise ConfigError(
                f"the plant's period is {plant.period} s; it must be above 0, and at most "
                f"{LONGEST_PERIOD} s"
            )
        self.plant = plant
        self.loop = ControlLoop(config, attended)
        self.supervisor = self.loop.supervisor
        self.records: list[Record] = []
        self.policies: list[Policy] = []
        self.truth: Trajectory | None = None
        self.supervisor.gate.ledger = ledger_of(_RUN, self.records)
        self._config, self._cost = config, config.cost(plugins)
        self._periods = 0
        self._steps: list[tuple[Control, Values | None]] = []
        self._recent = collections.deque[Control](
            maxlen=round(2 * LONGEST_APPROACH * config.robot.imu.rate)
        )
        self._approach: Trajectory | None = None

    @property
    def time(self) -> float:
        """The simulated time, in s."""
        return EPOCH + self._periods * self.plant.period

    @property
    def falls(self) -> int:
        """The falls that the supervisor or the simulator has seen."""
        plant = self.plant
        return max(self.supervisor.falls, plant.falls if isinstance(plant, Simulator) else 0)

    def tick(self) -> list[Control]:
        """Run one period of the plant, and return the control steps made in it."""
        loop, plant, controls = self.loop, self.plant, []
        samples = plant.step(list(loop.command))
        if not isinstance(plant, Simulator):
            samples = checked_samples(samples)
        self._periods += 1
        now, rollout = self.time, self.supervisor.gate.ledger.driven
        for sample in samples:
            if control := loop.take(sample, now):
                controls.append(control)
                if control.rollout == rollout:
                    if not self._steps:
                        self._approach = approach_to(control, reversed(self._recent))
                    truth = plant.state if isinstance(plant, Simulator) else None
                    self._steps.append((control, truth))
                self._recent.append(control)
        loop.tick(now)
        return controls

    @property
    def pose(self) -> tuple[float, float, float]:
        """The estimated x and y, in m, and heading, in rad, from where the robot was armed."""
        x, y, heading = BallAnglePose.of(self.loop.driving.situation(self.time).state)
        radius = self._config.robot.ball.radius
        return radius * x, radius * y, math.remainder(heading, math.tau)

    def balance(self, seconds: float) -> None:
        """Arm if need be, and stay in place for so long. A `drive` comes to its stop first."""
        _check_duration(seconds)
        self._leave_rollouts()
        self._until(lambda: self.supervisor.phase is not Phase.DRIVING)
        self._wait(seconds)

    def go_to(self, x: float, y: float, heading: float = 0.0, duration: float = 0.0) -> None:
        """Arm if need be, drive to a `pose`, and return once the robot has arrived.

        The way takes a `duration` in s. By default it is brisk.
        """
        self._until_it_may_drive()
        self.loop.navigator.go_to(goal := Goal(x, y, heading, duration))
        self._until(lambda: goal.done)
        refuse_if(goal.problem)

    def drive(self, forward: float, left: float, turn: float, seconds: float) -> None:
        """Arm if need be, and command a velocity for so long, in m/s and rad/s.

        The robot is still moving afterwards. It stops during the next call, unless that drives on.
        """
        _check_duration(seconds)
        velocity = (forward, left, turn)
        refuse_if(not math.isfinite(math.hypot(*velocity)) and "the velocity is not finite")
        self._until_it_may_drive()
        while seconds > 1e-9:
            self.loop.navigator.command(velocity, self.time)
            seconds -= self._wait(min(seconds, COMMAND_LIFE / 5))
        self.loop.navigator.command(ZERO, self.time)

    def rollout(self, policy: Policy) -> Rollout:
        """Drive to the start, settle and run `policy`, as often as it takes to count."""
        if not isinstance(policy, Policy):
            raise RefusedError(f"a rollout needs a Policy, not {type(policy).__name__}")
        policy = Policy.from_values(policy.duration, policy.parameters)
        if self.supervisor.running:
            self.supervisor.start()  # Whether another try is worth it is the caller's decision.
        return self._counted(Trial(policy, Purpose.EVALUATE, 0))

    def start_here(self) -> None:
        """Make the place where the robot stops the next start, which saves the drive home."""
        while self.supervisor.phase is Phase.CATCHING:
            self.supervisor.home = BallAnglePose.of(self.supervisor.control.estimate.state)
            self.tick()

    def run(self, protocol: Protocol) -> None:
        """Drive every rollout of an experiment, and catch the robot after the last."""
        self._cost = protocol.problem.cost
        while protocol.trial:
            protocol.tell(self._counted(protocol.trial))
        self.loop.navigator.use(protocol.progress.model)
        self._until(lambda: self.supervisor.phase is not Phase.CATCHING)

    def _arm(self) -> None:
        supervisor, deadline = self.supervisor, self.time + 2 * UNATTENDED_TIMEOUT
        self._until(
            lambda: supervisor.armed or not supervisor.why_not_arm() or self.time > deadline
        )
        if not supervisor.armed:
            supervisor.arm()

    def _leave_rollouts(self) -> None:
        self._arm()
        if self.supervisor.running:
            self.supervisor.abort()

    def _until_it_may_drive(self) -> None:
        self._leave_rollouts()
        navigator, deadline = self.loop.navigator, self.time + UNATTENDED_TIMEOUT

        def ready() -> bool:
            return (
                navigator.situation.ready and navigator.situation.permit == self.supervisor.permit
            )

        self._until(lambda: ready() or self.time > deadline)
        refuse_if(not ready() and "the robot does not come to rest")

    def _wait(self, seconds: float) -> float:
        """Tick for at least so long, and return for how long."""
        start = self.time
        self._until(lambda: self.time >= start + seconds - 1e-9)
        return self.time - start

    def _counted(self, trial: Trial) -> Rollout:
        supervisor, gate = self.supervisor, self.supervisor.gate
        while True:
            gate.proposal = Proposal(_RUN, gate.ledger.revision, trial.policy)
            self._steps.clear()
            try:
                self._arm()
                if not supervisor.running:
                    supervisor.start()
                self._until(lambda: bool(gate.outcomes))
                # The step that ends an aborted rollout comes after the outcome.
                self._until(lambda: supervisor.control.rollout != gate.ledger.driven)
            finally:
                rollout = self._enter(trial) if gate.outcomes else None
            if rollout:
                return rollout

    def _enter(self, trial: Trial) -> Rollout | None:
        """Record the rollout that has ended, and return it if it counts."""
        gate, measured = self.supervisor.gate, self._measured()
        record = record_of(
            gate.outcomes.pop(), trial, measured, gate.ledger, self._config, self._cost
        )
        self.records.append(record)
        self.policies.append(trial.policy)
        gate.ledger = ledger_of(_RUN, self.records)
        if isinstance(measured, str) or not record.result.counts:
            return None
        self.truth = measured.truth
        steps = [step for step, _ in self._steps]
        return Rollout(
            trial.policy,
            measured.along,
            record.result is RolloutResult.ABORTED,
            steps[-1].estimate.radii,
            np.array([step.assist for step in steps[:-1]]),
            self._approach,
        )

    def _measured(self) -> Measurements | str:
        steps = self._steps
        if len(steps) < 2:
            return "the end of the rollout is missing"
        seen = [(step.rollout_time, step.estimate.state, step.policy_torque) for step, _ in steps]
        true = [(step.rollout_time, x, step.policy_torque) for step, x in steps if x is not None]
        return Measurements(
            Trajectory.from_samples(seen),
            Trajectory.from_samples(true) if true else None,
            [step.waited for step, _ in steps[1:]],
        )

    def _until(self, condition: Callable[[], bool]) -> None:
        """Tick until then. After a fault, go on until it shows whether the robot stays up."""
        while not (self.supervisor.fault or condition()):
            self.tick()
        if self.supervisor.fault:
            fault, end = "", self.time
            while self.time < end or fault != self.supervisor.fault:
                if fault != self.supervisor.fault:  # A cut may follow, and a fall that.
                    fault, end = self.supervisor.fault, self.time + FALLING_TIME
                self.tick()
            raise RefusedError(f"fault, until reset: {self.supervisor.fault}")


def _check_duration(seconds: float) -> None:
    if not 0 <= seconds < math.inf:
        raise ConfigError(f"the duration is {seconds} s; it must be finite, and not negative")
