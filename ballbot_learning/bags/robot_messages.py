"""Finding this package's topics, and the rollouts on them, in a bag of any length."""

import collections
import functools
import itertools
from collections.abc import Iterator
from typing import Any

from ballbot_learning.bags.message_buffer import MessageBuffer
from ballbot_learning.bags.reader import Bag, Message
from ballbot_learning.bags.rollout_messages import Entry, RolloutMessages, decode
from ballbot_learning.bags.writer import NAMESPACE
from ballbot_learning.control.controller import NO_ROLLOUT
from ballbot_learning.errors import RecordError
from ballbot_learning.experiment.config import Config
from ballbot_learning.robot.parameters import COMMAND_TOPICS, Robot
from ballbot_learning.ros import topics
from ballbot_learning.ros.driver_messages import ImuChoice
from ballbot_learning.ros.topics import Topic

MARGIN = 1.0
"""By how much, in s, the arrivals on two topics may differ."""
_OPENING_MESSAGES = 20_000
"""A recorder has found all its topics by then."""
config_in = functools.lru_cache(4)(Config.from_yaml)
"""The settings in an `experiment` message, which every bag of a run repeats."""


class RobotMessages:
    """The messages of a bag that belong to one robot, in whatever namespace that lived.

    Its drivers' topics have the names that `robot` gives them, except in a bag that a run wrote.
    """

    def __init__(self, bag: Bag, namespace: str | None = None, robot: Robot = Robot()) -> None:
        self.bag = bag
        self._namespace = None if namespace is None else f"/{namespace.strip('/')}".rstrip("/")
        self._names = {topic: topic.name for topic in topics.RECORDED}
        self._names |= topics.driver_names(robot)

    def __iter__(self) -> Iterator[tuple[Topic, Message]]:
        known: dict[tuple[str, str], Topic | None] = {}
        choice = ImuChoice()
        for message in self.bag:
            if (key := (message.topic, message.type)) not in known:
                topic = self._topic_of("/" + message.topic.lstrip("/"), message.type)
                for (other, _), taken in known.items():
                    if topic and taken is topic:
                        raise RecordError(
                            f"{self.bag.path} has both {other} and {message.topic}; "
                            "choose with --namespace"
                        )
                known[key] = topic
            topic = known[key]
            if topic is topics.IMU or topic is topics.RAW_IMU:
                topic = topics.IMU if choice.accepts(topic is topics.RAW_IMU) else None
            if topic:
                yield topic, message

    def decoded(self, wanted: Topic) -> Iterator[tuple[float, Any]]:
        """One topic's messages, after their arrival in s."""
        for topic, message in () if self.bag.lacks(wanted.type_name) else self:
            if topic is wanted:
                yield message.time, decode(topic, message.data)

    def stated_config(self) -> Config | None:
        """The settings that the recording was made with, if it says."""
        stated = next(self.decoded(topics.EXPERIMENT), None)
        return stated and config_in(stated[1].config)

    def opening(self) -> RolloutMessages:
        """The first messages that say on what the recording was made."""
        entries: dict[Topic, list[Entry]] = {}
        for topic, message in itertools.islice(self, _OPENING_MESSAGES):
            if topic in (topics.EXPERIMENT, topics.TRUTH):
                entries.setdefault(topic, [(message.time, message.data)])
        return RolloutMessages(NO_ROLLOUT, entries)

    def _topic_of(self, name: str, kind: str) -> Topic | None:
        for topic, wanted in self._names.items():
            if kind != topic.type_name:
                continue
            namespace = name.removesuffix(f"/{wanted}")
            stored = COMMAND_TOPICS.values() if topic is topics.TORQUE else [topic.name]
            if any(name == f"{NAMESPACE}/{each}" for each in stored):
                namespace = NAMESPACE
            if name == wanted or (namespace != name and self._namespace in (None, namespace)):
                return topic
        return None

    def rollouts(self) -> Iterator[RolloutMessages]:
        """The messages around each stretch of control steps that belongs to a rollout."""
        buffer = MessageBuffer()
        spans = collections.deque[tuple[int, float, float]]()
        running = NO_ROLLOUT
        for topic, message in () if self.bag.lacks(topics.CONTROL.type_name) else self:
            buffer[topic].append((time := message.time, message.data))
            if topic is not topics.CONTROL:
                continue
            step = decode(topic, message.data)
            if step.rollout != NO_ROLLOUT:
                continues = step.rollout == running and step.rollout_time > 0 and spans
                spans.append(
                    (step.rollout, spans.pop()[1] if continues else time - MARGIN, time + MARGIN)
                )
            running = step.rollout
            while spans and time > spans[0][2]:
                yield buffer.cut(*spans.popleft())
            if not spans:
                buffer.forget(time - 2 * MARGIN)
        for span in spans:
            yield buffer.cut(*span)
