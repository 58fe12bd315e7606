"""Finding publishers that must not share a real robot's topics."""

import collections
import math
import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from rclpy.node import Node

from ballbot_learning.ros import topics
from ballbot_learning.ros.event_loop import NotForTheExecutor, take_all
from ballbot_learning.ros.topics import Topic

LISTENING_TIME = 2.0
"""A publisher that has said nothing for this long, in s, does not count."""
LATELY = 2 * LISTENING_TIME
"""The caller's own publishers count as speaking if they have done so within this time, in s."""
_BACKLOG = 4000


class ForeignPublisher(NamedTuple):
    """A publisher too many. Until it `speaks` it bars arming, but is no fault."""

    text: str = ""
    speaks: bool = False


class PublisherWatch:
    """Finds publishers that are not the robot's own on its IMU and torque topics, or on a clock.

    It counts them, since names prove nothing. The graph goes on listing a publisher whose process
    was killed, so where there are too many it listens for how many really send.

    `names` has the drivers' topics before remapping. On the torque topic `own` publishers are ours.
    The IMU and the torques come at `rate`, in Hz.
    """

    def __init__(self, node: Node, names: Mapping[Topic, str], own: int, rate: float) -> None:
        self._node, self._own, self._rate = node, own, rate
        self._watched = [
            (name, topic)
            for topic, name in names.items()
            if topic not in (topics.JOINTS, topics.POSE)
        ]
        self._watched += [("clock", topics.CLOCK), ("/clock", topics.CLOCK)]
        self._listeners: dict[str, _Listener] = {}

    def look(self, own_speakers: int) -> ForeignPublisher:
        """The worst that is found. Call it about once a second."""
        node, found = self._node, []
        for name, topic in self._watched:
            listed, speaking = {topics.TORQUE: (self._own, own_speakers), topics.CLOCK: (0, 0)}.get(
                topic, (1, 1)
            )
            resolved = node.resolve_topic_name(name)  # `count_publishers` does not remap.
            if (count := node.count_publishers(resolved)) <= listed:
                if listener := self._listeners.pop(name, None):
                    node.destroy_subscription(listener.inbox)
                continue
            if name not in self._listeners:
                self._listeners[name] = _Listener(node, topic, name)
            listener = self._listeners[name]
            speaks = count_senders(listener.recent(), self._rate) > speaking
            if speaks or time.monotonic() < listener.since + LISTENING_TIME:
                publishers = node.get_publishers_info_by_topic(name)
                nodes = sorted(f"{p.node_namespace.rstrip('/')}/{p.node_name}" for p in publishers)
                text = (
                    f"a foreign publisher on {resolved}: it has {count} where {listed} may be "
                    f"({', '.join(nodes)})"
                )
                found.append(
                    ForeignPublisher(
                        text if speaks else f"{text}; listening whether it speaks", speaks
                    )
                )
        return max(found, key=lambda each: each.speaks, default=ForeignPublisher())


class _Listener:
    """A subscription that keeps only who sent when."""

    def __init__(self, node: Node, topic: Topic, name: str) -> None:
        qos, group = topic._replace(lossy=True).qos(_BACKLOG), NotForTheExecutor()
        self.inbox = node.create_subscription(
            topic.type, name, lambda _: None, qos, callback_group=group, raw=True
        )
        self.since = time.monotonic()
        self._heard = collections.deque[tuple[float, dict[str, Any]]]()

    def recent(self) -> list[dict[str, Any]]:
        """The middleware's information on each message of the last `LISTENING_TIME`."""
        now, heard = time.monotonic(), self._heard
        heard.extend((now, info) for _, info in take_all(self.inbox))
        while heard and heard[0][0] < now - LISTENING_TIME:
            heard.popleft()
        return [info for _, info in heard]


def count_senders(infos: Sequence[Mapping[str, Any]], rate: float) -> int:
    """The fewest publishers that can have sent these messages, up to three.

    rclpy does not say who sent a message, but each publisher numbers its own in order. Where the
    middleware gives no numbers, as Cyclone DDS, one publisher is taken to send at `rate`, in Hz.
    """
    if infos and infos[0]["publication_sequence_number"] is None:
        span = abs(infos[-1]["source_timestamp"] - infos[0]["source_timestamp"]) * 1e-9
        return min(3, math.ceil(len(infos) / (1.25 * rate * min(max(span, 1.0), LATELY))))
    latest: list[int] = []
    for number in (info["publication_sequence_number"] for info in infos):
        if earlier := [each for each in latest if each < number]:
            latest.remove(max(earlier))
        latest.append(number)
        if len(latest) > 2:
            break
    return len(latest)
