"""The robot without an experiment, to be driven. The arguments are those of `ballbot drive`."""

from launch.actions import LogInfo, OpaqueFunction

from ballbot_learning.bringup import graph, launch_actions
from ballbot_learning.bringup.options import DRIVE_OPTIONS
from launch import Action, LaunchContext, LaunchDescription


def _start(context: LaunchContext) -> list[Action]:
    options = launch_actions.options_from(context)
    nodes = graph.driving(options, launch_actions.scratch())
    where = LogInfo(msg=f"The robot is in the namespace {nodes.namespace}")
    return [where, *launch_actions.actions(nodes, options.rqt, context)]


def generate_launch_description() -> LaunchDescription:
    """Declare the arguments, and start the nodes once they are known."""
    arguments = launch_actions.declare(*DRIVE_OPTIONS)
    return LaunchDescription([*arguments, OpaqueFunction(function=_start)])
