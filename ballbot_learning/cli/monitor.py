"""`ballbot monitor`: open the panel in a window of its own"""

import argparse
import importlib.util

from ballbot_learning.cli.arguments import JsonOutput, add_namespace
from ballbot_learning.errors import ConfigError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    add_namespace(parser)


def run(arguments: argparse.Namespace, result: JsonOutput) -> str:
    """Show the panel until its window is closed."""
    if not all(map(importlib.util.find_spec, ("PyQt5", "pyqtgraph"))):
        raise ConfigError("the panel needs Qt: pip install PyQt5 pyqtgraph")
    from ballbot_learning.bringup.client import client_node
    from ballbot_learning.monitor.panel import give_way
    from ballbot_learning.monitor.window import show

    give_way()
    with client_node("monitor", arguments.namespace) as node:
        show(node)
    return ""
