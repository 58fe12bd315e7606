"""The action `go_to`, served without a thread: each goal waits until the navigator ends it."""

from collections.abc import Callable
from typing import Any

from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future

from ballbot_learning import action
from ballbot_learning.driving.goal import Goal
from ballbot_learning.ros.topics import GO_TO

RESULT_TIME = 30
"""A result is kept for so many s. The status lists all that are kept."""


class GoalServer:
    """Hands each request to `start`, which returns the `Goal` to follow, or else to `cancel`.

    ROS gives no reason with a rejection. So every goal is accepted, and a refused one is aborted.
    """

    def __init__(
        self, node: Node, start: Callable[[Any], Goal], cancel: Callable[[Goal], None]
    ) -> None:
        self._node, self._start, self._cancel = node, start, cancel
        self._open: list[tuple[Any, Goal, Future]] = []
        self._server = ActionServer(
            node,
            action.GoTo,
            GO_TO,
            self._execute,
            callback_group=ReentrantCallbackGroup(),
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            result_timeout=RESULT_TIME,
        )

    def report(self, feedback: bool) -> None:
        """Pass cancellations on, and let each goal that is done send its result."""
        for handle, goal, done in self._open:
            if handle.is_cancel_requested and not goal.done:
                self._cancel(goal)
            if goal.done:
                self._node.executor.create_task(done.set_result, None)
            elif feedback:
                handle.publish_feedback(action.GoTo.Feedback(**_errors(goal)))
        self._open = [entry for entry in self._open if not entry[1].done]

    async def _execute(self, handle: Any) -> Any:
        goal, done = self._start(handle.request), Future()
        self._open.append((handle, goal, done))
        await done
        if not goal.problem:
            handle.succeed()
        elif handle.is_cancel_requested:
            handle.canceled()
        else:
            handle.abort()
        return action.GoTo.Result(message=goal.problem, **_errors(goal))


def _errors(goal: Goal) -> dict[str, float]:
    return {"error_distance": goal.error_distance, "error_heading": goal.error_heading}
