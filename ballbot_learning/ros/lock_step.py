"""Simulated time across nodes, in which a run's result depends on its seed alone.

A turn goes round the ring simulator, estimator, controller, supervisor. It carries the time, and
how many messages have been published on each `PACED_TOPICS` topic. A node waits until it has those
messages, gets them in a fixed order, runs its timers, adds what it has published, and passes the
turn on. The recorder follows the finished rounds, and the learner and the navigator take no
part.

Nodes in one process hand the turn over directly. If all of them are there, so do they the messages.
"""

import collections
import functools
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.subscription import Subscription

from ballbot_learning import msg
from ballbot_learning.ros import topics
from ballbot_learning.ros.clock import Clock, Inbox
from ballbot_learning.ros.driver_messages import set_stamp
from ballbot_learning.ros.event_loop import EventLoop, take_all, taker
from ballbot_learning.ros.local_topic import LocalPublisher, LocalTopic
from ballbot_learning.ros.topics import Topic
from ballbot_learning.simulation.simulator import EPOCH
from ballbot_learning.timer import Timer

PACED_TOPICS = (
    *(topics.TRUTH, topics.JOINTS, topics.POSE, topics.IMU),
    *(topics.COMMAND, topics.STATE, topics.CONTROL, topics.TORQUE),
)
"""The topics that move with the turn, in the order of their delivery."""
PREDECESSORS = {
    "simulator": "supervisor",
    "estimator": "simulator",
    "controller": "estimator",
    "supervisor": "controller",
    "recorder": "supervisor",
}
MOST_ROUNDS_AHEAD = 500
"""The simulator gets at most this many rounds ahead of the recorder."""
QUEUE_DEPTH = 4 * MOST_ROUNDS_AHEAD
"""A paced topic keeps this many messages: enough for the lead, with one for each wheel."""
POLL_TIME = 0.005
"""How often, in s of wall time, a node that has to wait looks again."""
TIME_SLICE = 0.02
"""For how long, in s of wall time, turns are taken before services and signals are seen to."""
_STEPS_PER_CLOCK = 4
"""`clock` is published at one step in so many."""
_IMU = PACED_TOPICS.index(topics.IMU)


class _Turn(NamedTuple):
    time: float
    counts: list[int]


def clock_for(node: Node, name: str, loop: EventLoop, lock_step: bool) -> Clock:
    """The clock of the node that has this job, such as "estimator"."""
    if not (lock_step and name in PREDECESSORS):
        return Clock(node, loop)
    kind = {"simulator": _SimulatorClock, "recorder": _RecorderClock}.get(name, _RingClock)
    return kind(node, loop, name)


class _Reader:
    """A paced subscription, which hands on no more messages than a turn has counted."""

    def __init__(self, topic: Topic, take: Callable[[], Any], sink: Callable[[Any], None]) -> None:
        self.index, self._take, self._sink = PACED_TOPICS.index(topic), take, sink
        self._count = 0
        self._taken: list[Any] = []

    def has_all(self, turn: _Turn) -> bool:
        while self._count < turn.counts[self.index]:
            if not (taken := self._take()):
                return False
            self._taken.append(taken[0])
            self._count += 1
        return True

    def deliver(self) -> None:
        for message in self._taken:
            self._sink(message)
        self._taken.clear()


class _Queue(list[tuple[float, Any]]):
    """The `Inbox` of a paced topic. Each entry is handed on through `unpack`, if there is one."""

    def __init__(self, unpack: Callable[[bytes], Any] | None) -> None:
        self._unpack = unpack

    def take(self) -> list[tuple[float, Any]]:
        taken, self[:] = self[:], []
        return [(at, self._unpack(data)) for at, data in taken] if self._unpack else taken


class _CountingPublisher(NamedTuple):
    publisher: Publisher
    topic_index: int
    log: collections.deque[int]

    def publish(self, message: Any) -> None:
        self.publisher.publish(message)
        self.log.append(self.topic_index)


class _RingClock(Clock):
    """The clock of a node in the ring."""

    real_time = False

    def __init__(self, node: Node, loop: EventLoop, name: str) -> None:
        super().__init__(node, loop)
        self.name, self.turns = name, collections.deque[_Turn]()
        self._time = EPOCH
        self._held: Callable[[], bool] = lambda: False
        self._paced: Callable[[], bool] = lambda: False
        self._behind_wall = 0.0
        self._readers: list[_Reader] = []
        self._timers: list[tuple[Timer, Callable[[], None]]] = []
        self._uncounted = collections.deque[int]()
        self._process = _process_of(loop)
        self.all_in_one_process = PREDECESSORS.keys() <= set(loop.node_names)
        self._process.append(self)
        self._connect(_turn_topic(PREDECESSORS[name]))

    def now(self) -> float:
        return self._time

    def steady(self) -> float:
        return self._time

    def steady_at(self, moment: float) -> float:
        return moment

    def every(self, period: float, callback: Callable[[], None]) -> None:
        self._timers.append((Timer(period), callback))

    def hold_while(self, condition: Callable[[], bool]) -> None:
        self._held = condition

    def keep_pace_while(self, condition: Callable[[], bool]) -> None:
        self._paced = condition

    def publisher(self, topic: Topic, name: str, depth: int) -> Publisher:
        if topic not in PACED_TOPICS:
            return super().publisher(topic, name, depth)
        publisher = super().publisher(_lossless(topic), name, QUEUE_DEPTH)
        if self.all_in_one_process:
            publisher = LocalPublisher(self._process.topics[topic], publisher)
        return _CountingPublisher(publisher, PACED_TOPICS.index(topic), self._uncounted)

    def subscribe(
        self, topic: Topic, name: str, callback: Callable[[Any], None], depth: int
    ) -> None:
        if topic not in PACED_TOPICS:
            super().subscribe(topic, name, callback, depth)
        elif self.all_in_one_process:
            unpack = self._process.topics[topic].message
            self._read(topic, name, lambda data: callback(unpack(data)), raw=True)
        else:
            self._read(topic, name, callback, raw=False)

    def inbox(self, topic: Topic, name: str, depth: int, raw: bool) -> Inbox:
        if topic not in PACED_TOPICS:
            return super().inbox(topic, name, depth, raw)
        packed = self.all_in_one_process and not raw
        queue = _Queue(self._process.topics[topic].message if packed else None)
        self._read(topic, name, lambda message: queue.append((self._time, message)), raw)
        return queue

    def take_turn(self) -> bool:
        """Take the next turn if all that it needs is there, and say whether it was."""
        if not self.turns or self._held() or self._is_early(self.turns[0]):
            return False
        for reader in self._readers:
            if not reader.has_all(self.turns[0]):
                return False
        self._time, counts = self.turns.popleft()
        for reader in self._readers:
            reader.deliver()
        self._finish(list(counts))
        return True

    def _is_early(self, turn: _Turn) -> bool:
        """Whether the turn would gain on the wall clock, while that is not wanted."""
        behind = time.monotonic() - turn.time
        self._behind_wall = max(self._behind_wall, behind - TIME_SLICE) if self._paced() else behind
        return behind < self._behind_wall

    def _connect(self, incoming: Topic) -> None:
        own = _turn_topic(self.name)
        self._outgoing, self._message = super().publisher(own, own.name, QUEUE_DEPTH), msg.Turn()
        super().subscribe(incoming, incoming.name, self._on_turn, QUEUE_DEPTH)

    def _on_turn(self, message: msg.Turn) -> None:
        self.turns.append(_Turn(message.time, message.counts))
        self._process.advance()

    def _read(self, topic: Topic, name: str, sink: Callable[[Any], None], raw: bool) -> None:
        if self.all_in_one_process:
            take = self._process.topics[topic].taker()
        else:
            take = taker(self._subscription(topic, name, _lossless(topic).qos(QUEUE_DEPTH), raw))
        self._readers.append(_Reader(topic, take, sink))
        self._readers.sort(key=lambda reader: reader.index)

    def _finish(self, counts: list[int]) -> None:
        self._run_timers()
        while self._uncounted:
            counts[self._uncounted.popleft()] += 1
        self._pass_on(counts)

    def _run_timers(self) -> None:
        for timer, callback in self._timers:
            for _ in timer.periods_until(self._time):
                callback()

    @functools.cached_property
    def _local_successors(self) -> list["_RingClock"]:
        return [clock for clock in self._process if PREDECESSORS[clock.name] == self.name]

    def _pass_on(self, counts: list[int]) -> None:
        for clock in self._local_successors:
            clock.turns.append(_Turn(self._time, counts))
        if not self._local_successors:
            self._message.time, self._message.counts = self._time, counts
            self._outgoing.publish(self._message)


class _SimulatorClock(_RingClock):
    """The simulator's clock, which moves time on by the period of its one timer.

    A round holds one IMU sample at most, so that each of a burst is answered before the next.
    """

    def __init__(self, node: Node, loop: EventLoop, name: str) -> None:
        super().__init__(node, loop, name)
        self.turns.append(_Turn(EPOCH, [0] * len(PACED_TOPICS)))
        self._steps = self._rounds = self._recorded = 0
        self._clock = self.publisher(topics.CLOCK, topics.CLOCK.name, 1)
        self._clock_message = topics.CLOCK.type()
        self.subscribe(topics.RECORDED_ROUNDS, topics.RECORDED_ROUNDS.name, self._on_recorded, 1)
        self.hold_while(lambda: self._rounds >= self._recorded + MOST_ROUNDS_AHEAD)

    def _on_recorded(self, message: Any) -> None:
        self._recorded = message.data

    def _finish(self, counts: list[int]) -> None:
        self._rounds += 1
        if not self._uncounted:
            self._step()
        while self._uncounted:
            counts[index := self._uncounted.popleft()] += 1
            if index == _IMU:
                break
        self._pass_on(counts)

    def _step(self) -> None:
        self._steps += 1
        self._time = EPOCH + self._steps * self._timers[0][0].period
        self._timers[0][1]()
        if self._steps % _STEPS_PER_CLOCK == 0 and self._clock.get_subscription_count():
            set_stamp(self._clock_message.clock, self._time)
            self._clock.publish(self._clock_message)


class _RecorderClock(_RingClock):
    """The recorder's clock. It takes its turns in batches, and says how far it has come."""

    def _connect(self, incoming: Topic) -> None:
        self._rounds = 0
        self._outgoing = self.publisher(topics.RECORDED_ROUNDS, topics.RECORDED_ROUNDS.name, 1)
        source = self._subscription(incoming, incoming.name, incoming.qos(QUEUE_DEPTH))
        self._loop.every(TIME_SLICE, functools.partial(self._fetch_turns, source))

    def _fetch_turns(self, source: Subscription) -> None:
        self.turns.extend(_Turn(turn.time, turn.counts) for turn, _ in take_all(source))

    def _finish(self, counts: list[int]) -> None:
        self._rounds += 1
        if self._rounds % (MOST_ROUNDS_AHEAD // 10) == 0:
            self._outgoing.publish(topics.RECORDED_ROUNDS.type(data=self._rounds))


class _Process(list[_RingClock]):
    """The clocks of the nodes that share a process, and their `topics`."""

    def __init__(self) -> None:
        self.topics = {topic: LocalTopic(topic.type) for topic in PACED_TOPICS}

    def advance(self) -> None:
        """Take turns until every node has to wait, or the slice is over."""
        end = time.monotonic() + TIME_SLICE
        while sum(clock.take_turn() for clock in self) and time.monotonic() < end:
            pass


@functools.cache
def _process_of(loop: EventLoop) -> _Process:
    process = _Process()
    loop.every(POLL_TIME, process.advance)
    return process


def _lossless(topic: Topic) -> Topic:
    """One lost message would stop the ring, also one that is sent before its reader has started."""
    return topic._replace(lossy=False, latched=True)


def _turn_topic(sender: str) -> Topic:
    return topics.TURN._replace(name=f"{sender}/{topics.TURN.name}")
