"""The panel in a window of its own, which needs no rqt."""

import contextlib
import signal
import threading
from collections.abc import Iterator

from PyQt5.QtWidgets import QApplication
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.task import Future

from ballbot_learning.monitor.panel import Panel


@contextlib.contextmanager
def spinning(node: Node) -> Iterator[None]:
    """Spin a node in a thread."""
    executor = SingleThreadedExecutor(context=node.context)
    stop = Future()
    executor.add_node(node)
    thread = threading.Thread(target=executor.spin_until_future_complete, args=(stop,), daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set_result(None)
        executor.wake()
        thread.join()


def show(node: Node) -> None:
    """Show the panel until it is closed, or a signal comes."""
    application = QApplication(["ballbot"])
    panel = Panel(node)
    panel.resize(1000, 700)
    panel.show()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: application.quit())
    with spinning(node):
        application.exec()
