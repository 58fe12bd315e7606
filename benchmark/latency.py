"""From an IMU message to the torque, on the wall clock: the nodes against bare relays.

With a number of minutes as argument, it runs the nodes alone for that long, with the learner's
core kept busy by `refit`, and counts missed periods.
"""

import contextlib
import shutil
import sys
import time
from pathlib import Path

import numpy as np
from live import Observer, Rehearsal, node_command, started

from ballbot_learning.ros import topics
from ballbot_learning.ros.event_loop import NotForTheExecutor, take_all

PERIOD = 0.005
PAIRS = 7
ARRIVAL = "received_timestamp"
BUSY = (
    "import os, ballbot_learning as b; os.nice(5)\n"
    "while True: b.learn(b.Config().updated({'learning': {'method': 'refit'}}))"
)


def listen(observer: Observer, duration: float, stamp: str) -> tuple[np.ndarray, np.ndarray]:
    """When each IMU message was sent, and each torque's `stamp`, by the middleware's clock."""
    inboxes = [
        observer.node.create_subscription(
            topic.type,
            topic.name,
            print,
            topic.qos(2000),
            callback_group=NotForTheExecutor(),
            raw=True,
        )
        for topic in (topics.IMU, topics.TORQUE)
    ]
    sent, received, end = [], [], time.monotonic() + duration
    while time.monotonic() < end:
        time.sleep(1)
        sent += [info["source_timestamp"] for _, info in take_all(inboxes[0])]
        received += [info[stamp] for _, info in take_all(inboxes[1])]
    return np.array(sent) * 1e-9, np.array(received[200:]) * 1e-9


def percentiles(sent: np.ndarray, received: np.ndarray) -> np.ndarray:
    """p50 and p99 of the wait, in ms, from each IMU message to the next torque."""
    sent = sent[(received[0] < sent) & (sent < received[-1])]
    return 1e3 * np.percentile(received[np.searchsorted(received, sent)] - sent, [50, 99])


def nodes(duration: float, busy: bool) -> tuple[np.ndarray, np.ndarray]:
    """A whole experiment, with recording and the standby."""
    with Rehearsal(config="limits: {anchor_distance: 10000}") as robot:
        robot.in_rollout()
        for subscription in list(robot.observer.node.subscriptions):
            robot.observer.node.destroy_subscription(subscription)
        if busy:
            robot.enter_context(started(sys.executable, "-c", BUSY))
        # On a busy machine the observer is late itself, so then a torque counts as it leaves.
        times = listen(robot.observer, duration, "source_timestamp" if busy else ARRIVAL)
        print({key: robot.summary[key] for key in ("rollouts", "excluded", "falls", "problem")})
    return times


def relays(duration: float) -> tuple[np.ndarray, np.ndarray]:
    """The same two hops."""
    with contextlib.ExitStack() as stack:
        stack.enter_context(started(*node_command("simulator", "/bare")))
        for name in ("estimator", "controller"):
            stack.enter_context(
                started(sys.executable, Path(__file__).with_name("relay.py"), "/bare", name)
            )
        return listen(stack.enter_context(Observer("/bare")), duration, ARRIVAL)


if len(sys.argv) > 1:
    sent, received = nodes(60 * float(sys.argv[1]), busy=True)
    for name, gaps in (("IMU", np.diff(sent)), ("torque", np.diff(received))):
        missed, longest = np.sum(gaps > 2 * PERIOD), 1e3 * gaps.max()
        print(f"{name}: {missed} of {len(gaps)} periods missed, longest gap {longest:.1f} ms")
else:
    # The machine's speed drifts, so the two take turns, and each pair gives a ratio.
    pairs = []
    for _ in range(PAIRS):
        pairs.append((percentiles(*nodes(8, busy=False)), percentiles(*relays(8))))
        shutil.rmtree("run")
    ours, bare = np.transpose(pairs, (1, 2, 0))
    for name, a, b in zip(("p50", "p99"), ours, bare, strict=True):
        times = f"{np.median(a):.2f} ms against {np.median(b):.2f} ms"
        print(f"{name}: {times}, median ratio {np.median(a / b):.2f} of {(a / b).round(2)}")
