"""`ballbot go`: drive to a pose, and wait for the arrival"""

import argparse
import math

from ballbot_learning.cli.arguments import JsonOutput, add_namespace, finite
from ballbot_learning.errors import refuse_if


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    parser.add_argument("x", type=finite, metavar="X", help="m forward of where it was armed")
    parser.add_argument("y", type=finite, metavar="Y", help="m to the left of there")
    parser.add_argument(
        "heading", type=finite, nargs="?", default=0.0, metavar="HEADING", help="rad to the left"
    )
    parser.add_argument("--duration", type=finite, default=0.0, help="in s (default: a brisk one)")
    add_namespace(parser)


def run(arguments: argparse.Namespace, result: JsonOutput) -> str:
    """Send one goal. A signal cancels it."""
    from ballbot_learning.bringup.client import client_node, signals_as_interrupts
    from ballbot_learning.ros.driving_messages import goal_message
    from ballbot_learning.ros.goal_client import go_to

    goal = goal_message(arguments.x, arguments.y, arguments.heading, arguments.duration)
    signals_as_interrupts()
    with client_node("go", arguments.namespace) as node:
        answer = go_to(node, goal)
    errors = {"error_distance": answer.error_distance, "error_heading": answer.error_heading}
    result.update({key: None if math.isnan(error) else error for key, error in errors.items()})
    refuse_if(answer.message and f"the goal is not reached: {answer.message}")
    heading = abs(math.degrees(answer.error_heading))
    return f"Arrived, within {100 * answer.error_distance:.1f} cm and {heading:.1f}°"
