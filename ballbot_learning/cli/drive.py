"""`ballbot drive`: bring the robot up without an experiment, for goals and cmd_vel"""

import argparse
import functools
import sys
import tempfile
from pathlib import Path

from ballbot_learning.bringup.options import DRIVE_OPTIONS
from ballbot_learning.cli.arguments import JsonOutput, add_options, options_from
from ballbot_learning.errors import refuse_if


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    add_options(parser, DRIVE_OPTIONS)


def run(arguments: argparse.Namespace, result: JsonOutput) -> str:
    """Run the nodes until Ctrl-C has ended them."""
    from ballbot_learning.bringup.graph import driving
    from ballbot_learning.bringup.graph_processes import GraphProcesses

    options, say = options_from(arguments), functools.partial(print, file=sys.stderr)
    with tempfile.TemporaryDirectory() as scratch:
        nodes = driving(options, Path(scratch))
        result["namespace"] = namespace = nodes.namespace
        elsewhere = f" --namespace {namespace}" * (namespace != "/")
        say(f"The robot is in the namespace {namespace}. Once armed: ballbot go X Y{elsewhere}")
        with GraphProcesses(nodes, panel=options.rqt, say=say) as processes:
            while processes.running(0.2):
                pass
    refuse_if(processes.failure)
    return ""
