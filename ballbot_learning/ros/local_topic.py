"""A topic between nodes of one process, which goes through the middleware only for outsiders."""

import collections
from collections.abc import Callable
from typing import Any, NamedTuple

from rclpy.publisher import Publisher
from rclpy.serialization import deserialize_message, serialize_message


class LocalTopic:
    """Hands each message to every reader in this process, without a copy where it can.

    A publisher fills one message object again and again. So what waits for a reader is the
    message's bytes, which become a `message` only at the moment when that is used.
    """

    def __init__(self, kind: Any) -> None:
        self._kind, self._newest = kind, (b"", None)
        self._queues: list[collections.deque[bytes]] = []

    def taker(self) -> Callable[[], Any]:
        """A new reader, as `event_loop.taker` gives one for a raw subscription."""
        self._queues.append(queue := collections.deque[bytes]())
        return lambda: (queue.popleft(), None) if queue else None

    def message(self, data: bytes) -> Any:
        """The message of bytes that were taken. The newest is the publisher's own object."""
        newest, message = self._newest
        return message if data is newest else deserialize_message(data, self._kind)

    def put(self, message: Any) -> bytes:
        """Queue a message for each reader, and return its bytes."""
        data: bytes = serialize_message(message)
        self._newest = data, message
        for queue in self._queues:
            queue.append(data)
        return data


class LocalPublisher(NamedTuple):
    """Publishes on a `LocalTopic`, and on ROS while somebody listens there."""

    topic: LocalTopic
    outside: Publisher

    def publish(self, message: Any) -> None:
        """Send a message."""
        data = self.topic.put(message)
        if self.outside.handle.get_subscription_count():
            self.outside.publish(data)
