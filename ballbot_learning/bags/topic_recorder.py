"""Recording the live topics, undecoded, until a rollout or an incident is cut from them."""

import collections
import itertools
import time
from collections.abc import Callable, Iterator
from typing import Any

from rclpy.serialization import serialize_message

from ballbot_learning import msg
from ballbot_learning.bags.message_buffer import MessageBuffer
from ballbot_learning.bags.rollout_messages import RolloutMessages, decode
from ballbot_learning.control.trajectory import Trajectory
from ballbot_learning.experiment.approach import LONGEST_APPROACH, approach_to
from ballbot_learning.experiment.config import Config
from ballbot_learning.ros import topics
from ballbot_learning.ros.conversions import read_control
from ballbot_learning.ros.driver_messages import ImuChoice, seconds
from ballbot_learning.ros.node import BallbotNode
from ballbot_learning.ros.topics import Topic
from ballbot_learning.safety.outcomes import RolloutResult

MARGIN = 0.1
"""A bag begins this long before its rollout and ends this long after, in s."""
SILENCE_TIMEOUT = 0.5
"""How long, in s, to wait for a topic that has fallen silent."""
RESEND_TIMEOUT = 20.0
"""How long, in s of wall time, to wait for a reliable message. Fast DDS repeats one that is lost
after 3 s, which a simulation may take for several rollouts."""
FLIGHT_TIME = 30.0
"""How much of the past, in s, is saved at a fault, a fall or a cut."""
_BACKLOG = 4000
"""Messages that may wait on a topic while the recorder writes to the disk."""
_NEEDED = (topics.IMU, topics.JOINTS, topics.STATE, topics.CONTROL)


class TopicRecorder:
    """Fills a `buffer` from the recorded topics, and knows when a rollout is all there.

    `outcomes` has those that wait for their messages. Times are in s, on the node's `clock`.
    """

    def __init__(
        self,
        node: BallbotNode,
        config: Config,
        experiment: msg.Experiment,
        on_policy: Callable[[msg.Trial], None],
    ) -> None:
        self.clock = node.clock
        self._run = experiment.run
        self._on_policy = on_policy
        self._span = max(config.task.duration + LONGEST_APPROACH, FLIGHT_TIME) + 10
        self.keeps_all = False
        self.buffer = MessageBuffer()
        self.buffer[topics.EXPERIMENT].append((0.0, serialize_message(experiment)))
        self.outcomes = collections.deque[msg.Outcome]()
        samples = [topic for topic in topics.RECORDED if not topic.latched]
        samples = [topic for topic in samples if topic is not topics.POSE or topic in node.drivers]
        samples += [topics.RAW_IMU] if topics.RAW_IMU in node.drivers else []
        self._inboxes = {topic: node.inbox(topic, _BACKLOG, raw=True) for topic in samples}
        self._imu = ImuChoice()
        self._policies = node.inbox(topics.POLICY, 1)
        self._outcomes = node.inbox(topics.OUTCOME, 10)
        self._resend_deadline = 0.0

    def fetch(self) -> None:
        """Put the messages that have come into the buffer."""
        for _, trial in self._policies.take():
            self.buffer[topics.POLICY].append((seconds(trial.stamp), serialize_message(trial)))
            self._on_policy(trial)
        for _, outcome in self._outcomes.take():
            if outcome.run == self._run:
                entry = (seconds(outcome.stamp), serialize_message(outcome))
                self.buffer[topics.OUTCOME].append(entry)
                self.outcomes.append(outcome)
                self._resend_deadline = time.monotonic() + RESEND_TIMEOUT
        taken = {topic: inbox.take() for topic, inbox in self._inboxes.items()}
        imus = [(*entry, False) for entry in taken[topics.IMU]]
        imus += [(*entry, True) for entry in taken.pop(topics.RAW_IMU, ())]
        imus.sort(key=lambda entry: entry[0])
        taken[topics.IMU] = [(t, data) for t, data, raw in imus if self._imu.accepts(raw)]
        for topic, entries in taken.items():
            self.buffer[topic].extend(entries)

    def due(self, hurry: bool = False) -> Iterator[tuple[RolloutMessages, msg.Outcome]]:
        """Each outcome whose messages are in. It is forgotten once the next is asked for."""
        while self.outcomes:
            outcome, trial = self.outcomes[0], self.latest(topics.POLICY)
            end = seconds(outcome.stamp)
            has_samples = self.clock.now() > end + SILENCE_TIMEOUT or all(
                self._has_passed(topic, end + MARGIN) for topic in _NEEDED
            )
            has_policy = trial and trial.rollout >= outcome.rollout
            all_in = has_samples and (has_policy or time.monotonic() > self._resend_deadline)
            if not (all_in or hurry or outcome.result == RolloutResult.DISCARDED):
                return
            start = max(seconds(trial.stamp) - MARGIN if trial else 0.0, end - self._span)
            yield self.buffer.cut(outcome.rollout, start, end + MARGIN), outcome
            self.outcomes.popleft()

    def approach(self, recorded: RolloutMessages) -> Trajectory | None:
        """The motion that led up to a rollout that is `due`."""
        if not recorded.controls:
            return None
        first, latest = recorded.controls[0], recorded.entries[topics.CONTROL][0][0] + 3 * MARGIN
        entries = reversed(self.buffer[topics.CONTROL])
        steps = (decode(topics.CONTROL, data) for arrival, data in entries if arrival <= latest)
        own = itertools.takewhile(lambda step: step.controller == first.controller, steps)
        earlier = (read_control(step) for step in own if step.step < first.step)
        return approach_to(read_control(first), earlier)

    def forget_old(self) -> None:
        """Forget what no rollout can need, unless it `keeps_all` for an incident."""
        if not self.outcomes and not self.keeps_all:
            self.buffer.forget(self.clock.now() - self._span)

    def latest(self, topic: Topic) -> Any:
        """The last message of a topic, or None."""
        return decode(topic, self.buffer[topic][-1][1]) if self.buffer[topic] else None

    def _has_passed(self, topic: Topic, moment: float) -> bool:
        return bool(self.buffer[topic]) and self.buffer[topic][-1][0] > moment
