"""Finding this package's topics, and the rollouts on them, in a bag of any length."""

import collections
from collections.abc import Iterator

from ballbot_learning.control.controller import NO_ROLLOUT
from ballbot_learning.errors import RecordError
from ballbot_learning.recording.bag_reader import Bag, Message
from ballbot_learning.recording.take import Take, Tape, decode
from ballbot_learning.wire import topics
from ballbot_learning.wire.topics import Topic

MARGIN = 1.0
"""By how much, in s, the arrivals on two topics may differ."""
_RELATIVE = {topic.type_name: topic for topic in topics.RECORDED}


class Scan:
    """The messages of a bag that belong to one robot, in whatever namespace that lived."""

    def __init__(self, bag: Bag, namespace: str | None = None) -> None:
        self.bag = bag
        self._namespace = None if namespace is None else f"/{namespace.strip('/')}".rstrip("/")

    def __iter__(self) -> Iterator[tuple[Topic, Message]]:
        namespaces: dict[Topic, str] = {}
        for message in self.bag:
            topic = _RELATIVE.get(message.type)
            name = "/" + message.topic.lstrip("/")
            if topic is None or not name.endswith(f"/{topic.name}"):
                continue
            namespace = name.removesuffix(f"/{topic.name}")
            if self._namespace not in (None, namespace):
                continue
            if namespaces.setdefault(topic, namespace) != namespace:
                raise RecordError(
                    f"{self.bag.path} has both {namespaces[topic]}/{topic.name} and {name}; "
                    "choose with --namespace"
                )
            yield topic, message

    def takes(self) -> Iterator[Take]:
        """A take for each stretch of control steps that belongs to a rollout."""
        tape = Tape()
        spans = collections.deque[tuple[int, float, float]]()
        running = NO_ROLLOUT
        for topic, message in self:
            tape[topic].append((time := message.time, message.data))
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
                yield tape.cut(*spans.popleft())
            if not spans:
                tape.forget(time - 2 * MARGIN)
        for span in spans:
            yield tape.cut(*span)
