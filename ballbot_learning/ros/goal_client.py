"""Sending a goal to the navigator, and waiting for its end."""

import time
from typing import Any

import rclpy
from rclpy.action import ActionClient
from rclpy.node import Node
from rclpy.task import Future

from ballbot_learning import action
from ballbot_learning.errors import RefusedError
from ballbot_learning.ros.topics import GO_TO

STARTING_TIME, LONGEST_SILENCE = 10.0, 5.0
"""How long, in s, to wait for the navigator, and then for any word from it."""


def go_to(node: Node, goal: Any) -> Any:
    """The action's result. An interrupt cancels the goal."""
    client, heard = ActionClient(node, action.GoTo, GO_TO), [0.0]

    def hear(_: Any = None) -> None:
        heard[0] = time.monotonic()

    def answer(future: Future) -> Any:
        hear()
        while not future.done():
            rclpy.spin_once(node, timeout_sec=0.1)
            if time.monotonic() - heard[0] > LONGEST_SILENCE:
                raise RefusedError("the navigator fell silent, so the robot stops")
        return future.result()

    if not client.wait_for_server(STARTING_TIME):
        raise RefusedError(
            f"no robot can be driven in the namespace {node.get_namespace()}: start ballbot drive, "
            "and for a simulation add --namespace /sim"
        )
    accepted = client.send_goal_async(goal, hear)
    try:
        return answer(answer(accepted).get_result_async()).result
    except KeyboardInterrupt:
        answer(answer(accepted).cancel_goal_async())
        raise
    finally:
        client.destroy()
