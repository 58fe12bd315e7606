"""The navigator node: goals and `cmd_vel` in, orders to the supervisor out."""

import time
from typing import Any

from geometry_msgs.msg import PoseStamped, TwistStamped

from ballbot_learning import msg, settings
from ballbot_learning.control.controller import COMMAND_LIFE
from ballbot_learning.driving.goal import Goal
from ballbot_learning.driving.navigator import Navigator
from ballbot_learning.ros import driving_messages, topics
from ballbot_learning.ros.driver_messages import seconds
from ballbot_learning.ros.event_loop import EventLoop
from ballbot_learning.ros.goal_server import GoalServer
from ballbot_learning.ros.node import BallbotNode
from ballbot_learning.safety.driving import Situation
from ballbot_learning.yaml_text import parse_yaml

SUPERVISOR_SILENCE = 10
"""After so many periods of `REPORT_PERIOD` without a situation, the supervisor is gone."""
REPORT_PERIOD = 0.1
"""In s."""
_OLD_STAMP = "its stamp is from before the robot was last armed or stopped; leave it zero"


class NavigatorNode(BallbotNode):
    """Carries messages to and from a `Navigator`, and logs what becomes of each goal."""

    node_name = "navigator"

    def __init__(self, loop: EventLoop) -> None:
        super().__init__(loop)
        config = self.load_config()
        self._robot, self._frames = config.robot, self.frames()
        # A supervisor may remember the numbers of another navigator's orders.
        self._navigator = Navigator(
            config.robot, config.limits, config.task.weights, time.time_ns()
        )
        self._server: GoalServer | None = None
        self._watched: list[Goal] = []
        self._silence, self._stopped_at, self._ignoring = 0, time.time(), ""
        self._stamped = self.read_only_parameter("stamped", False, "cmd_vel is a TwistStamped")
        velocity = topics.VELOCITY._replace(type=TwistStamped) if self._stamped else topics.VELOCITY
        self._velocities, self._goals = self.inbox(velocity, 1), self.inbox(topics.GOAL, 1)
        self._orders = self.publisher(topics.ORDER)
        self.subscribe(topics.PROPOSAL, self._on_proposal)
        self.subscribe(topics.SITUATION, self._on_situation)
        self.on_death(topics.EXPERIMENT, lambda: self._navigator.stop("the recorder has died"))
        self.every_on_wall_clock(REPORT_PERIOD, self._keep_watch)

    def _on_proposal(self, message: msg.Proposal) -> None:
        if not message.problem:
            self._navigator.use(settings.updated(self._robot, parse_yaml(message.model.encode())))

    def _on_situation(self, message: msg.Situation) -> None:
        self._silence = 0
        self._step(driving_messages.read_situation(message))
        # Only now, so that whoever waits for the action is not refused for want of a supervisor.
        self._server = self._server or GoalServer(self, self._on_request, self._on_cancel)

    def _keep_watch(self) -> None:
        self._silence += 1
        if self._silence > SUPERVISOR_SILENCE:
            self._step(Situation())
        self._report(feedback=True)

    def _step(self, situation: Situation) -> None:
        navigator = self._navigator
        for arrival, message in self._goals.take():
            if time.time() - arrival < 4 * COMMAND_LIFE:
                self._start(message, 0.0)
        for arrival, message in self._velocities.take():
            self._on_velocity(arrival, message)
        if situation.permit != navigator.situation.permit or situation.obstacle:
            self._stopped_at = time.time()
        if order := navigator.step(situation):
            self._orders.publish(driving_messages.order_message(order))
        self._report(feedback=False)

    def _on_velocity(self, arrival: float, message: Any) -> None:
        sent = self._stamped and seconds(message.header.stamp)
        if (age := time.time() - min(arrival, sent or arrival)) < COMMAND_LIFE:
            twist = message.twist if self._stamped else message
            self._navigator.command(driving_messages.read_velocity(twist), time.monotonic() - age)
            reason = self._navigator.ignoring and f"until it pauses: {self._navigator.ignoring}"
        else:
            reason = f"while it is over {COMMAND_LIFE:g} s old"
        if reason and reason != self._ignoring:
            self.get_logger().warning(f"cmd_vel is ignored {reason}")
        self._ignoring = reason

    def _on_request(self, request: Any) -> Goal:
        return self._start(request.pose, request.duration)

    def _on_cancel(self, goal: Goal) -> None:
        if goal is self._navigator.goal:
            self._navigator.cancel()

    def _start(self, pose: PoseStamped, duration: float) -> Goal:
        goal, navigator = driving_messages.read_goal(pose, duration, self._frames), self._navigator
        old = 0 < seconds(pose.header.stamp) < self._stopped_at - COMMAND_LIFE
        if old and not navigator.situation.obstacle:
            goal.end(_OLD_STAMP)
        if not goal.done:
            navigator.go_to(goal)
        self._watched.append(goal)
        return goal

    def _report(self, feedback: bool) -> None:
        if self._server:
            self._server.report(feedback)
        for goal in self._watched:
            name = f"the goal ({goal.x:.3g}, {goal.y:.3g})"
            if goal.problem:
                self.get_logger().warning(f"{name} is not reached: {goal.problem}")
            elif goal.done:
                self.get_logger().info(
                    f"{name} is reached, within {100 * goal.error_distance:.1f} cm"
                )
        self._watched = [goal for goal in self._watched if not goal.done]
