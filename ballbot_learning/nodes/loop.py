"""The loop that serves a process's subscriptions and timers.

rclpy's executor rebuilds its wait set twice for each message, which at 200 Hz takes a quarter of
a core for each node. This loop keeps one wait set, and leaves only the services to that executor.
"""

import functools
import itertools
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.executors import SingleThreadedExecutor
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.subscription import Subscription

LONGEST_WAIT = 0.05


class NotForTheExecutor(ReentrantCallbackGroup):
    """The callback group of the subscriptions that this loop serves."""

    def can_execute(self, entity: Any) -> bool:
        """Never."""
        return False


def waiting(subscription: Subscription) -> Iterator[tuple[Any, dict[str, int]]]:
    """Take each message that has come, with the middleware's information about it."""
    return iter(_taker(subscription), None)


def _taker(subscription: Subscription) -> Callable[[], Any]:
    take = subscription.handle.take_message
    return functools.partial(take, subscription.msg_type, subscription.raw)


def _take_one_each(inboxes: list[tuple[Callable[[], Any], Callable[[Any], None]]]) -> bool:
    found = False
    for take, callback in inboxes:
        if taken := take():
            callback(taken[0])
            found = True
    return found


@dataclass
class _Timer:
    period: float
    callback: Callable[[], None]
    due: float


class Loop:
    """A `busy` subscription is tried again and again before the loop waits for the others."""

    def __init__(self) -> None:
        self._busy: list[Subscription] = []
        self._quiet: list[Subscription] = []
        self._timers: list[_Timer] = []
        self._running = False

    def serve(self, subscription: Subscription, busy: bool) -> None:
        """Call a subscription's callback for each of its messages."""
        if self._running:
            raise RuntimeError(f"{subscription.topic_name} must be subscribed before the loop runs")
        (self._busy if busy else self._quiet).append(subscription)

    def every(self, period: float, callback: Callable[[], None]) -> None:
        """Call back on the steady clock. A period that is missed is skipped."""
        self._timers.append(_Timer(period, callback, time.monotonic() + period))

    def turns(self, nodes: Sequence[Node]) -> Iterator[None]:
        """Do the work, and yield at least once in every `LONGEST_WAIT`."""
        self._running = True
        executor = SingleThreadedExecutor()
        for node in nodes:
            executor.add_node(node)
        services = [service.handle for node in nodes for service in node.services]
        clients = [client.handle for node in nodes for client in node.clients]
        room = len(self._busy) + len(self._quiet) + 2 * len(nodes)
        ready = rclpy_implementation.WaitSet(
            room, 0, 0, len(clients), len(services), 0, executor.context.handle
        )
        busy = [(_taker(subscription), subscription.callback) for subscription in self._busy]
        self.every(LONGEST_WAIT, lambda: None)
        while True:
            ready.clear_entities()
            for subscription in itertools.chain(self._quiet, self._busy):
                ready.add_subscription(subscription.handle)
            for service in services:
                ready.add_service(service)
            for client in clients:
                ready.add_client(client)
            due = min(timer.due for timer in self._timers)
            ready.wait(max(0, int((due - time.monotonic()) * 1e9)))
            while _take_one_each(busy) and time.monotonic() < due:
                pass
            for index, subscription in enumerate(self._quiet):
                if ready.is_ready("subscription", index):
                    for message, _ in waiting(subscription):
                        subscription.callback(message)
            if ready.get_ready_entities("service") or ready.get_ready_entities("client"):
                executor.spin_once(timeout_sec=0)
                executor.spin_once(timeout_sec=0)  # An answer's callback is a task of its own.
            self._run_timers()
            yield

    def _run_timers(self) -> None:
        now = time.monotonic()
        for timer in self._timers:
            if timer.due <= now:
                timer.due += timer.period * (1 + (now - timer.due) // timer.period)
                timer.callback()
