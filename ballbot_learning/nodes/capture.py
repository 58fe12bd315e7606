"""The recorder's ear: it tapes the topics undecoded, and knows when a rollout is all there."""

import collections
import time
from collections.abc import Callable, Iterator
from typing import Any

from rclpy.serialization import serialize_message
from std_msgs.msg import UInt64

from ballbot_learning import msg
from ballbot_learning.experiment.agenda import Result
from ballbot_learning.experiment.config import Config
from ballbot_learning.nodes.base import BallbotNode
from ballbot_learning.nodes.loop import waiting
from ballbot_learning.recording.take import Take, Tape, decode
from ballbot_learning.simulation.simulator import EPOCH
from ballbot_learning.wire import topics
from ballbot_learning.wire.drivers import seconds
from ballbot_learning.wire.topics import Topic

MARGIN = 0.1
"""A bag begins this long before its rollout and ends this long after, in s."""
PATIENCE = 0.5
"""How long, in s, to wait for a topic that has fallen silent."""
_BACKLOG = 4000
_NEEDED = (topics.IMU, topics.JOINTS, topics.STATE, topics.CONTROL)


class Capture:
    """Arrival is the middleware's time of reception or, in lock-step, the simulated time."""

    def __init__(
        self,
        node: BallbotNode,
        config: Config,
        experiment: msg.Experiment,
        on_policy: Callable[[msg.Trial], None],
    ) -> None:
        self._lock_step = node.lock_step
        self._run = experiment.run
        self._on_policy = on_policy
        self._memory = config.task.duration + 10
        self.tape = Tape()
        self.tape[topics.EXPERIMENT].append((0.0, serialize_message(experiment)))
        self.outcomes = collections.deque[tuple[float, msg.Outcome]]()
        self._began = 0.0
        samples = [topic for topic in topics.RECORDED if not topic.latched]
        self._inboxes = {topic: node.inbox(topic, _BACKLOG, raw=True) for topic in samples}
        self._taped = node.publisher(topics.TAPED)
        self._period = 1 / config.robot.imu.rate
        self._policies = node.inbox(topics.POLICY, 1)
        self._outcomes = node.inbox(topics.OUTCOME, 10)

    def due(self, hurry: bool = False) -> Iterator[tuple[Take, msg.Outcome]]:
        """Each outcome whose messages are in. It is forgotten once the next is asked for."""
        tape = self.tape
        while self.outcomes:
            end, outcome = self.outcomes[0]
            needed = (*_NEEDED, topics.TRUTH, topics.TORQUE) if self._lock_step else _NEEDED
            all_in = all(tape[topic] and tape[topic][-1][0] > end + MARGIN for topic in needed)
            trial = self.latest(topics.POLICY)
            all_in = all_in and trial and trial.rollout >= outcome.rollout
            overdue = hurry or (not self._lock_step and time.time() > end + PATIENCE)
            if not (all_in or overdue or outcome.result == Result.DISCARDED):
                return
            start = max(self._began - MARGIN, end - self._memory, 0.0)
            yield tape.cut(outcome.rollout, start, end + MARGIN), outcome
            self.outcomes.popleft()

    def tidy(self) -> None:
        """Forget what no rollout can need."""
        if not self.outcomes:
            newest = [self.tape[topic][-1][0] for topic in _NEEDED if self.tape[topic]]
            now = min(newest, default=0) if self._lock_step else time.time()
            self.tape.forget(now - self._memory)

    def latest(self, topic: Topic) -> Any:
        """The last message of a topic, or None."""
        return decode(topic, self.tape[topic][-1][1]) if self.tape[topic] else None

    def fetch(self) -> None:
        """Tape the messages that have come."""
        for trial, info in waiting(self._policies):
            self._began = self._keep(topics.POLICY, trial, info)
            self._on_policy(trial)
        for outcome, info in waiting(self._outcomes):
            if outcome.run == self._run:
                self.outcomes.append((self._keep(topics.OUTCOME, outcome, info), outcome))
        for topic, inbox in self._inboxes.items():
            self.tape[topic].extend((self._arrival(info), data) for data, info in waiting(inbox))
        if self._lock_step and all(self.tape[topic] for topic in self._inboxes):
            reached = min(self.tape[topic][-1][0] for topic in self._inboxes)
            self._taped.publish(UInt64(data=round((reached - EPOCH) / self._period)))

    def _arrival(self, info: dict[str, int]) -> float:
        if self._lock_step:  # Each topic then has one message a step.
            return EPOCH + (info["publication_sequence_number"] - 1) * self._period
        return info["received_timestamp"] * 1e-9

    def _keep(self, topic: Topic, message: msg.Trial | msg.Outcome, info: dict[str, int]) -> float:
        arrival = seconds(message.stamp) if self._lock_step else self._arrival(info)
        self.tape[topic].append((arrival, serialize_message(message)))
        return arrival
