"""Commissioning a real robot: its bench, and the nodes of its first balance."""

import contextlib
import functools
import os
import signal
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from rclpy.node import Node

from ballbot_learning.bringup import dds
from ballbot_learning.bringup.client import client_node, signals_as_interrupts
from ballbot_learning.bringup.graph import Graph
from ballbot_learning.bringup.graph_processes import GraphProcesses
from ballbot_learning.bringup.options import ONE_THREAD
from ballbot_learning.commissioning.bench import Balancing
from ballbot_learning.experiment.config import Config
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.ros import namespaces
from ballbot_learning.ros.hardware_bench import HardwareBench
from ballbot_learning.ros.plants import HARDWARE
from ballbot_learning.ros.supervisor_client import SupervisorClient
from ballbot_learning.safety.requests import HOLD_THE_ROBOT

LEAVING_TIME = 6.0
"""Nodes that are still there after so many s are keeping the robot up."""


@contextlib.contextmanager
def hardware_bench(namespace: str, robot: Robot) -> Iterator[HardwareBench]:
    """The robot in a namespace. Any signal unwinds, so that the last command is zero."""
    signals_as_interrupts()
    signal.signal(signal.SIGTSTP, signal.SIG_IGN)
    with client_node("commission", namespaces.claim_hardware(namespace)) as node:
        bench = HardwareBench(node, robot, functools.partial(_balancing_nodes, node))
        try:
            yield bench
        finally:
            bench.stop()


@contextlib.contextmanager
def _balancing_nodes(node: Node, config: Config) -> Iterator[Balancing]:
    """The three nodes that balance. As in a run, they stay until the robot is disarmed."""
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "config.yaml")).write_text(config.to_yaml())
        graph = Graph(
            ("estimator", "controller", "supervisor"),
            "supervisor",
            node.get_namespace(),
            {"plant": HARDWARE, "config": str(file)},
            {**ONE_THREAD, **dds.transport_settings(os.environ)},
            keeps_robot_up=True,
        )
        say = functools.partial(print, file=sys.stderr)
        with GraphProcesses(graph, panel=False, say=say) as processes:
            try:
                yield SupervisorClient(node, lambda: processes.running(0), processes.cut)
            finally:
                processes.stop()
                if all(processes.running(0.1) for _ in range(round(10 * LEAVING_TIME))):
                    say(HOLD_THE_ROBOT)
                while processes.running(0.1):
                    pass
