"""A node's time, and the delivery of its messages in that time.

A node reads the time, sets its timers and reaches its topics through its clock alone. So it runs
the same code on a robot and in a simulation, where `lock_step.py` replaces the clock.
"""

import time
from collections.abc import Callable
from typing import Any, Protocol

from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import QoSProfile
from rclpy.subscription import Subscription

from ballbot_learning.ros.arrivals import Arrivals
from ballbot_learning.ros.event_loop import EventLoop, NotForTheExecutor
from ballbot_learning.ros.topics import Topic


class Inbox(Protocol):
    """A subscription whose messages wait until they are asked for."""

    def take(self) -> list[tuple[float, Any]]:
        """(arrival, message) for each that has come, with the arrival as `Clock.now` counts."""


class Clock:
    """The wall clock. All times are in s, and `name` is a topic's name before remapping."""

    real_time = True
    all_in_one_process = False
    """Whether the nodes that balance live and die together, as only a simulation's do."""

    def __init__(self, node: Node, loop: EventLoop) -> None:
        self._node, self._loop = node, loop

    def now(self) -> float:
        """The time for stamps and bags."""
        return time.time()

    def steady(self) -> float:
        """The time for timeouts and control, which never jumps."""
        return time.monotonic()

    def steady_at(self, moment: float) -> float:
        """What `steady` gave when `now` gave this recent `moment`."""
        return time.monotonic() - (time.time() - moment)

    def every(self, period: float, callback: Callable[[], None]) -> None:
        """Call back once a period."""
        self._loop.every(period, callback)

    def hold_while(self, condition: Callable[[], bool]) -> None:
        """Have time stand still while a condition holds. The wall clock cannot."""

    def keep_pace_while(self, condition: Callable[[], bool]) -> None:
        """Have time pass no faster than on the wall clock while a condition holds."""

    def publisher(self, topic: Topic, name: str, depth: int) -> Publisher:
        """Advertise a topic."""
        return self._node.create_publisher(topic.type, name, topic.qos(depth))

    def subscribe(
        self, topic: Topic, name: str, callback: Callable[[Any], None], depth: int
    ) -> None:
        """Call back with each message. Beyond `depth` waiting ones, the oldest are dropped."""
        subscription = self._subscription(topic, name, topic.qos(depth))
        subscription.callback = callback
        self._loop.serve(subscription, busy=not topic.latched)

    def inbox(self, topic: Topic, name: str, depth: int, raw: bool) -> Inbox:
        """Subscribe without a callback. A `raw` message stays serialised."""
        return Arrivals(self._subscription(topic, name, topic.qos(depth), raw))

    def _subscription(
        self, topic: Topic, name: str, qos: QoSProfile, raw: bool = False
    ) -> Subscription:
        return self._node.create_subscription(
            topic.type, name, lambda _: None, qos, callback_group=NotForTheExecutor(), raw=raw
        )
