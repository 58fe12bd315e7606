"""A short-lived node for a command that talks to a running graph."""

import contextlib
import os
import signal
from collections.abc import Iterator

import rclpy
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from ballbot_learning.bringup import dds
from ballbot_learning.bringup.options import SIGNALS
from ballbot_learning.ros import namespaces


@contextlib.contextmanager
def client_node(name: str, namespace: str) -> Iterator[Node]:
    """A node in a namespace, for the length of a block. In a simulation it is confined too."""
    namespace = namespaces.absolute(namespace)
    virtual = namespaces.is_virtual(namespace)
    os.environ.update(dds.CONFINED if virtual else dds.transport_settings(os.environ))
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    node = Node(f"{name}_{os.getpid()}", namespace=namespace, start_parameter_services=False)
    try:
        yield node
    finally:
        node.destroy_node()
        rclpy.shutdown()


def signals_as_interrupts() -> None:
    """Make every signal unwind as Ctrl-C does, so that a command can stop what it has begun."""
    for number in SIGNALS:
        signal.signal(number, signal.default_int_handler)
