"""The real drivers and a terminal, as commissioning's bench."""

import contextlib
import select
import signal
import sys
import termios
import time
from collections.abc import Iterator

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from sensor_msgs.msg import Imu, JointState
from std_msgs.msg import Float64MultiArray

from ballbot_learning.commissioning.bench import SILENT, Reading, Readings
from ballbot_learning.control.controller import LONGEST_HELD_TORQUE, NO_TORQUE
from ballbot_learning.errors import RefusedError
from ballbot_learning.nodes import network
from ballbot_learning.nodes.options import SIGNALS
from ballbot_learning.nodes.publishers import foreign_publishers
from ballbot_learning.nodes.sensors import JOINT_BACKLOG
from ballbot_learning.nodes.visitor import visitor
from ballbot_learning.robot.state import Values
from ballbot_learning.wire import topics
from ballbot_learning.wire.drivers import read_imu, read_joints

PATIENCE = 5.0


class HardwareBench:
    """The operator answers each request with Enter."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._executor = SingleThreadedExecutor()
        self._driving = False
        self._readings = Readings()
        self._torque = node.create_publisher(
            Float64MultiArray, topics.TORQUE.name, topics.TORQUE.qos()
        )
        for topic, callback in ((topics.JOINTS, self._on_joints), (topics.IMU, self._on_imu)):
            node.create_subscription(topic.type, topic.name, callback, topic.qos(JOINT_BACKLOG))
        self._executor.add_node(node)

    def ask(self, gesture: str, request: str) -> Iterator[Reading]:
        """Print the request, and read on until Enter is pressed."""
        yield self.read()
        if foreign := foreign_publishers(self._node, 1):
            raise RefusedError(foreign)
        if sys.stdin.isatty():  # An Enter pressed too early must not move the motors.
            termios.tcflush(sys.stdin, termios.TCIFLUSH)
        print(f"{request}. Then press Enter.", file=sys.stderr, flush=True)
        while not select.select([sys.stdin], [], [], 0)[0]:
            yield self.read()
        if not sys.stdin.readline():
            raise RefusedError("commissioning needs an operator at a terminal")

    def read(self) -> Reading:
        """Wait for the next IMU sample."""
        start = time.monotonic()
        while not self._readings:
            self._executor.spin_once(timeout_sec=0.01)
            if self._driving and time.monotonic() - start > LONGEST_HELD_TORQUE:
                self.command(NO_TORQUE)
            if time.monotonic() - start > PATIENCE:
                raise RefusedError(f"{SILENT} in the namespace {self._node.get_namespace()}")
        return self._readings.popleft()

    def command(self, values: Values) -> None:
        """Publish a torque command."""
        self._driving = any(values)
        self._torque.publish(Float64MultiArray(data=values))

    def _on_joints(self, message: JointState) -> None:
        self._readings.take(read_joints(message), time.monotonic())

    def _on_imu(self, message: Imu) -> None:
        self._readings.take(read_imu(message), time.monotonic())


@contextlib.contextmanager
def hardware_bench(namespace: str) -> Iterator[HardwareBench]:
    """The robot in a namespace. Any signal unwinds, so that the last command is zero."""
    for number in SIGNALS:
        signal.signal(number, signal.default_int_handler)
    signal.signal(signal.SIGTSTP, signal.SIG_IGN)
    with visitor("commission", network.claim_hardware(namespace)) as node:
        try:
            yield HardwareBench(node)
        finally:
            time.sleep(0.1)  # Let that command leave.
