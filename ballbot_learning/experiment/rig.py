"""The nodes' objects wired together in one loop, for studies and for use without ROS."""

from ballbot_learning.control.controller import Control, Controller
from ballbot_learning.control.policy import Policy
from ballbot_learning.control.trajectory import Trajectory
from ballbot_learning.errors import RefusedError
from ballbot_learning.estimation.estimator import Estimator
from ballbot_learning.experiment.agenda import Ledger, Proposal, Result
from ballbot_learning.experiment.config import Config
from ballbot_learning.experiment.protocol import Protocol
from ballbot_learning.experiment.supervisor import Phase, Supervisor
from ballbot_learning.learning.method import Rollout
from ballbot_learning.robot.state import Pose, Values
from ballbot_learning.robot.wheels import to_command
from ballbot_learning.simulation.simulator import Simulator


class Rig:
    """A simulated robot with its estimator, controller and supervisor.

    `truth` is the last rollout on the simulator's own state, for scoring only.
    """

    def __init__(
        self, config: Config = Config(), plant: str = "rough", attended: bool = False
    ) -> None:
        robot, self._wheels = config.robot, config.robot.wheels
        self.simulator = Simulator(robot, plant, config.learning.seed, config.simulator)
        self.estimator = Estimator(robot, config.estimator)
        self.controller = Controller(robot, config.limits)
        self.supervisor = Supervisor(robot, config.limits, attended)
        self.supervisor.agenda.ledger = Ledger("rig")
        self.truth: Trajectory | None = None

    def tick(self) -> Control | None:
        """Run one sample period. Without an IMU sample there is no control step."""
        simulator, control = self.simulator, None
        joints, imu = simulator.sense(simulator.time)
        if joints:
            self.estimator.on_joints(joints, simulator.time)
        if imu:
            self.controller.obey(self.supervisor.command)
            control = self.controller.step(self.estimator.on_imu(imu, simulator.time))
            simulator.command(to_command(self._wheels, control.torque))
            self.supervisor.step(control)
        simulator.step()
        return control

    def rollout(self, policy: Policy) -> Rollout:
        """Drive to the start, settle and run `policy`. A fault raises `RefusedError`."""
        supervisor, agenda = self.supervisor, self.supervisor.agenda
        ledger = agenda.ledger
        agenda.proposal = Proposal(ledger.run, ledger.revision, policy)
        estimated: list[tuple[float, Values, Values]] = []
        true: list[tuple[float, Values, Values]] = []
        ending = False
        while not ending:
            state, ending = self.simulator.state, bool(agenda.outcomes)
            control = self.tick()
            if control and control.rollout == ledger.driven:
                estimated.append((control.rollout_time, control.estimate.state, control.torque))
                true.append((control.rollout_time, state, control.torque))
            if supervisor.fault:
                raise RefusedError(supervisor.waiting_for())
        count = ledger.driven + 1
        agenda.ledger = Ledger(ledger.run, count, count, (ledger.driven,))
        self.truth = Trajectory.from_samples(true)
        aborted = agenda.outcomes.pop().result is Result.ABORTED
        return Rollout(policy, Trajectory.from_samples(estimated), aborted)

    def start_here(self) -> None:
        """Make the place where the robot stops the next start, which saves the drive home."""
        while self.supervisor.phase is Phase.CATCHING:
            self.supervisor.home = Pose.of(self.supervisor.control.estimate.state)
            self.tick()

    def run(self, protocol: Protocol) -> None:
        """Drive every rollout of an experiment."""
        while protocol.trial:
            protocol.tell(self.rollout(protocol.trial.policy))
