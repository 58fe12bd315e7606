"""The experiment. The arguments are the options of `ballbot learn`."""

from launch.actions import LogInfo, OpaqueFunction

from ballbot_learning.bringup import graph, launch_actions
from launch import Action, LaunchContext, LaunchDescription


def _start(context: LaunchContext) -> list[Action]:
    options = launch_actions.options_from(context)
    run, nodes = graph.experiment(options)
    if not nodes.executables:
        finished = LogInfo(msg=f"Run {run.path} is finished: see its report.html")
        return [finished, *launch_actions.failing_at_the_end(nodes.failure)]
    where = LogInfo(msg=f"Run {run.path}, in the namespace {nodes.namespace}")
    return [where, *launch_actions.actions(nodes, options.rqt, context)]


def generate_launch_description() -> LaunchDescription:
    """Declare the arguments, and start the nodes once they are known."""
    return LaunchDescription([*launch_actions.declare(), OpaqueFunction(function=_start)])
