"""The life of a node's process: signals, the loop and the exit code."""

import contextlib
import ctypes
import gc
import os
import signal
import sys
import time
from collections.abc import Sequence

import rclpy
from rclpy.signals import SignalHandlerOptions

from ballbot_learning.bringup.dds import CONFINED, transport_settings
from ballbot_learning.bringup.options import SECOND_SIGNAL, SIGNALS, TEARDOWN_SIGNAL
from ballbot_learning.errors import BallbotError
from ballbot_learning.ros.event_loop import EventLoop
from ballbot_learning.ros.node import BallbotNode

GRACE_TIME = 1.0
"""How long, in s, the learner may go on computing after a signal."""
TEARDOWN_TIME = 5.0
"""How long, in s, a process whose work is done may take to end."""
_PR_SET_PDEATHSIG = 1


def run(kinds: Sequence[type[BallbotNode]]) -> int:
    """Make one node of each kind, spin them until one is done, and return the exit code."""
    signals: list[tuple[int, float]] = []
    loop, nodes = EventLoop([kind.node_name for kind in kinds]), list[BallbotNode]()

    def on_signal(number: int, _: object) -> None:
        signals.append((number, time.monotonic()))
        if any(node.interruptible for node in nodes):
            _interrupt_soon(nodes)

    for number in SIGNALS:
        signal.signal(number, on_signal)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, SIGNALS)
    with contextlib.suppress(PermissionError):
        os.nice(kinds[0].niceness if len(kinds) == 1 else 0)
    confined = any(kind.confined for kind in kinds)
    os.environ.update(CONFINED if confined else transport_settings(os.environ))
    # rclpy's own handler would close the context, and with it the way to the motors.
    rclpy.init(args=sys.argv, signal_handler_options=SignalHandlerOptions.NO)
    try:
        try:
            nodes.extend(kind(loop) for kind in kinds)
            if nodes[0].attended:  # Ctrl-Z would freeze the controller and its standby together.
                signal.signal(signal.SIGTSTP, signal.SIG_IGN)
            _follow_parent(nodes[0])
            gc.collect()
            gc.freeze()  # Later collections look only at the few objects made since.
            if nodes[0].priority and nodes[0].clock.real_time:
                _schedule_in_real_time(nodes[0].priority)
            try:
                _spin(loop, nodes, signals)
            except BaseException:  # CasADi turns an interrupt into errors of its own.
                if not signal.setitimer(signal.ITIMER_REAL, 0)[1]:
                    raise
        finally:
            for node in nodes:
                node.close()
    except (BallbotError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    finally:
        # Fast DDS 2.14 can spin for ever, holding the GIL, if a peer leaves at the same moment.
        signal.signal(TEARDOWN_SIGNAL, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_REAL, TEARDOWN_TIME)
        for node in nodes:
            node.destroy_node()
        rclpy.shutdown()
    return 0


def _interrupt_soon(nodes: list[BallbotNode]) -> None:
    """Give a callback time to end, and then interrupt it, as often as it takes."""

    def interrupt(*_: object) -> None:
        if any(node.interruptible for node in nodes):
            raise KeyboardInterrupt

    signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, GRACE_TIME, GRACE_TIME / 4)


def _schedule_in_real_time(priority: int) -> None:
    """However nice it is, a running process may finish its time slice of a few ms first."""
    with contextlib.suppress(OSError):
        for thread in os.listdir("/proc/self/task"):  # The middleware's threads carry the samples.
            os.sched_setscheduler(int(thread), os.SCHED_FIFO, os.sched_param(priority))


def _follow_parent(node: BallbotNode) -> None:
    """A simulation dies with its launcher. A real robot takes that as a dropped connection."""
    if node.parent:
        number = signal.SIGHUP if node.attended else signal.SIGKILL
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, number)
        if os.getppid() != node.parent:
            signal.raise_signal(number)


def _spin(loop: EventLoop, nodes: list[BallbotNode], signals: list[tuple[int, float]]) -> None:
    first = None
    for _ in loop.passes(nodes):
        while signals:
            number, moment = signals.pop(0)
            for node in nodes:
                if not node.attended:
                    node.done = True
                elif first is None:
                    node.on_first_signal()
                elif moment - first > SECOND_SIGNAL and number != signal.SIGHUP:
                    node.on_second_signal()
            first = first or moment
        if any(node.done for node in nodes):
            return
