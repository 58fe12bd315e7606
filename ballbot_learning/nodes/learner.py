"""The learner node: it answers each ledger with a proposal. It reads and writes no run."""

import time

from rclpy.task import Future

from ballbot_learning import msg, settings, srv
from ballbot_learning.errors import BallbotError, RecordError
from ballbot_learning.experiment.config import Config
from ballbot_learning.experiment.protocol import Protocol
from ballbot_learning.learning.method import Recording, Rollout
from ballbot_learning.ros import conversions, topics
from ballbot_learning.ros.event_loop import EventLoop
from ballbot_learning.ros.node import BallbotNode
from ballbot_learning.safety.outcomes import Ledger
from ballbot_learning.yaml_text import dump_yaml

REQUEST_TIMEOUT = 3.0
"""A request without an answer is sent again after this time, in s."""


class LearnerNode(BallbotNode):
    """Feeds a `Protocol` the recorder's rollouts, and publishes its next trial.

    It fetches the rollouts that it has not seen. After a discard or a restart, that is all of them.
    """

    node_name = "learner"
    niceness = 5

    def __init__(self, loop: EventLoop) -> None:
        super().__init__(loop)
        self._plugins = self.load_plugins()
        self._experiment, self._ledger = msg.Experiment(), Ledger()
        self._protocol: Protocol | None = None
        self._earlier: list[Recording] = []
        self._told: tuple[int, ...] = ()
        self._answered = Ledger()
        self._request: Future | None = None
        self._asked_at = 0.0
        self._proposal = self.publisher(topics.PROPOSAL)
        self._client = self.create_client(srv.GetRollout, topics.GET_ROLLOUT)
        self.subscribe(topics.EXPERIMENT, self._on_experiment)
        self.subscribe(topics.LEDGER, self._on_ledger)
        self.every_on_wall_clock(0.2, self._go_on)

    def _on_experiment(self, message: msg.Experiment) -> None:
        self._experiment = message
        self._protocol = None
        self._earlier = []
        self._answered = Ledger()
        self._forget_request()
        self._go_on()

    def _on_ledger(self, message: msg.Ledger) -> None:
        self._ledger = conversions.read_ledger(message)
        self._forget_request()
        self._go_on()

    def _forget_request(self) -> None:
        if self._request is not None:
            self._client.remove_pending_request(self._request)
        self._request = None

    def _go_on(self) -> None:
        ledger = self._ledger
        if ledger.run != self._experiment.run or ledger == self._answered:
            return
        try:
            self.interruptible = True  # A user's method may never return.
            self._catch_up(ledger)
        except BallbotError as error:
            self._protocol = None
            self._answer(msg.Proposal(problem=f"the learner cannot go on: {error}"))
        finally:
            self.interruptible = False

    def _catch_up(self, ledger: Ledger) -> None:
        if self._request is not None and not self._request.done():
            if time.monotonic() - self._asked_at < REQUEST_TIMEOUT:
                return
            self._forget_request()
        while len(self._earlier) < self._experiment.earlier_rollouts:
            if not (rollout := self._fetch(len(self._earlier), earlier=True)):
                return
            self._earlier.append(rollout)
        if self._protocol is None or ledger.counted[: len(self._told)] != self._told:
            self._plugins.require_version(self._experiment.plugins)
            config = Config.from_yaml(self._experiment.config)
            start = conversions.read_policy(self._experiment.initial)
            self._protocol = config.protocol(self._plugins, start, self._earlier, ledger.purposes)
            self._told = ()
        for number in ledger.counted[len(self._told) :]:
            if not isinstance(rollout := self._fetch(number, earlier=False), Rollout):
                return
            self._protocol.tell(rollout)
            self._told += (number,)
        self._answer(_proposal(self._protocol))

    def _fetch(self, number: int, earlier: bool) -> Recording | None:
        """The rollout if its answer is in. If not, ask for it."""
        if self._request is not None:
            response, self._request = self._request.result(), None
            if response.problem:
                raise RecordError(response.problem)
            return conversions.read_recording(response)
        if self._client.service_is_ready():
            request = srv.GetRollout.Request(run=self._ledger.run, rollout=number, earlier=earlier)
            self._request = self._client.call_async(request)
            self._asked_at = time.monotonic()
            self._request.add_done_callback(lambda _: self._go_on())
        return None

    def _answer(self, proposal: msg.Proposal) -> None:
        self._answered = ledger = self._ledger
        proposal.run = ledger.run
        proposal.revision = ledger.revision
        self._proposal.publish(proposal)


def _proposal(protocol: Protocol) -> msg.Proposal:
    progress, trial = protocol.progress, protocol.trial
    message = msg.Proposal(
        expected_rollouts=progress.expected_rollouts,
        screened=progress.screened,
        findings=progress.findings,
        model=dump_yaml(settings.plain(progress.model)) if progress.model else "",
    )
    if trial:
        policy = conversions.policy_message(trial.policy)
        message.trial = msg.Trial(
            purpose=trial.purpose.value, iteration=trial.iteration, policy=policy
        )
    return message
