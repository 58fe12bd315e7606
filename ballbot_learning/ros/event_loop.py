"""The loop that serves a process's subscriptions and timers.

rclpy's executor rebuilds its wait set twice for each message, which at 200 Hz takes a quarter of
a core for each node. This loop keeps one wait set, and serves the package's topics itself. All else
that a node has, such as services and rclpy timers, it hands to that executor when it is ready.
"""

import functools
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.event_handler import EventHandler
from rclpy.executors import SingleThreadedExecutor
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.subscription import Subscription
from rclpy.waitable import NumberOfEntities

from ballbot_learning.timer import Timer

LONGEST_WAIT = 0.05
"""In s. It bounds how late a signal is answered."""
EVENT_PERIOD = 1.0
"""How often, in s, the executor looks for events such as an incompatible QoS."""


class NotForTheExecutor(ReentrantCallbackGroup):
    """The callback group of the subscriptions that this loop serves."""

    def can_execute(self, entity: Any) -> bool:
        """Never."""
        return False


def take_all(subscription: Subscription) -> Iterator[tuple[Any, dict[str, int]]]:
    """Take each message that has come, with the middleware's information about it."""
    return iter(taker(subscription), None)


def taker(subscription: Subscription) -> Callable[[], Any]:
    """A function that takes one message with its information, or gives None."""
    take = subscription.handle.take_message
    return functools.partial(take, subscription.msg_type, subscription.raw)


def _take_one_each(inboxes: list[tuple[Callable[[], Any], Callable[[Any], None]]]) -> bool:
    found = False
    for take, callback in inboxes:
        if taken := take():
            callback(taken[0])
            found = True
    return found


class _Executor(SingleThreadedExecutor):
    """rclpy wakes a node's executor whenever the node gains or loses something to wait for."""

    changed, has_task = True, False

    def create_task(self, *arguments: Any) -> Any:
        """Note the task, whose own guard is in no wait set but the executor's."""
        self.has_task = True
        return super().create_task(*arguments)

    def wake(self) -> None:
        """Note the change."""
        self.changed = True


class _WaitSet:
    """One wait set for the loop's own subscriptions, and for all that is the executor's."""

    def __init__(self, own: Sequence[Subscription], nodes: Sequence[Node]) -> None:
        others = [
            subscription
            for node in nodes
            for subscription in node.subscriptions
            if not isinstance(subscription.callback_group, NotForTheExecutor)
        ]
        self._own, self._others = len(own), len(others)
        self._guards = [guard for node in nodes for guard in node.guards]
        # There are dozens of QoS events, and none is urgent.
        self._waitables = [w for n in nodes for w in n.waitables if not isinstance(w, EventHandler)]
        entities = {
            "subscription": [*own, *others],
            "guard_condition": self._guards,
            "timer": [timer for node in nodes for timer in node.timers],
            "client": [client for node in nodes for client in node.clients],
            "service": [service for node in nodes for service in node.services],
        }
        room = NumberOfEntities(*map(len, entities.values()))
        for waitable in self._waitables:
            room += waitable.get_num_entities()
        self._set = rclpy_implementation.WaitSet(
            *(getattr(room, f"num_{kind}s") for kind in (*entities, "event")),
            nodes[0].context.handle,
        )
        self._additions = [
            (getattr(self._set, f"add_{kind}"), entity.handle)
            for kind, listed in entities.items()
            for entity in listed
        ]
        self._kinds = [kind for kind in ("timer", "client", "service") if entities[kind]]

    def wait(self, seconds: float) -> None:
        self._set.clear_entities()
        for add, handle in self._additions:
            add(handle)
        for waitable in self._waitables:
            waitable.add_to_wait_set(self._set)
        self._set.wait(max(0, int(seconds * 1e9)))

    def has_message(self, index: int) -> bool:
        return self._set.is_ready("subscription", index)

    def has_work_for_the_executor(self) -> bool:
        guards = [g for i, g in enumerate(self._guards) if self._set.is_ready("guard_condition", i)]
        for guard in guards:
            guard.trigger()  # This wait has used the trigger up.
        return bool(
            guards
            or any(map(self._set.get_ready_entities, self._kinds))
            or any(map(self.has_message, range(self._own, self._own + self._others)))
            or any(waitable.is_ready(self._set) for waitable in self._waitables)
        )


class EventLoop:
    """Serves a process's subscriptions and timers from one wait set.

    A `busy` subscription is tried again and again before the loop waits for the others.
    """

    def __init__(self, node_names: Sequence[str]) -> None:
        self.node_names = node_names
        self._busy: list[Subscription] = []
        self._quiet: list[Subscription] = []
        self._timers: list[tuple[Timer, Callable[[], None]]] = []

    def serve(self, subscription: Subscription, busy: bool) -> None:
        """Call a new subscription's callback for each of its messages."""
        (self._busy if busy else self._quiet).append(subscription)

    def every(self, period: float, callback: Callable[[], None]) -> None:
        """Call back on the steady clock. A period that is missed is skipped."""
        self._timers.append((Timer(period, time.monotonic() + period), callback))

    def passes(self, nodes: Sequence[Node]) -> Iterator[None]:
        """Do the work, and yield at least once in every `LONGEST_WAIT`."""
        executor = _Executor(context=nodes[0].context)
        for node in nodes:
            executor.add_node(node)
        self.every(LONGEST_WAIT, lambda: None)
        self.every(EVENT_PERIOD, functools.partial(executor.spin_once, timeout_sec=0))
        while True:
            if executor.changed:
                executor.changed, quiet = False, list(self._quiet)
                ready = _WaitSet([*quiet, *self._busy], nodes)
                busy = [(taker(each), each.callback) for each in self._busy]
            due = min(timer.due for timer, _ in self._timers)
            ready.wait(due - time.monotonic())
            while _take_one_each(busy) and time.monotonic() < due:
                pass
            for index, subscription in enumerate(quiet):
                if ready.has_message(index):
                    for message, _ in take_all(subscription):
                        subscription.callback(message)
            if not executor.changed and (ready.has_work_for_the_executor() or executor.has_task):
                executor.has_task = False
                executor.spin_once(timeout_sec=0)
                executor.spin_once(timeout_sec=0)  # An answer's callback is a task of its own.
            for timer, callback in self._timers:
                if timer.fires(time.monotonic()):
                    callback()
            yield
