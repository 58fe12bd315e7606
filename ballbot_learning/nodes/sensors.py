"""Listening to the drivers on the wall clock."""

import time
from collections.abc import Callable

from sensor_msgs.msg import Imu

from ballbot_learning.nodes.base import BallbotNode
from ballbot_learning.nodes.loop import waiting
from ballbot_learning.robot.samples import ImuSample, Joints
from ballbot_learning.wire import topics
from ballbot_learning.wire.drivers import read_imu, read_joints

BACKLOG = 12
"""Enough for a driver that sends in bursts, and too little to replay a stall."""
JOINT_BACKLOG = 6 * BACKLOG


def subscribe_to_sensors(
    node: BallbotNode,
    on_joints: Callable[[Joints, float], None],
    on_imu: Callable[[ImuSample, float], None],
) -> None:
    """Hand on each IMU sample, after the joint samples that came before it, with their arrival."""
    joints = node.inbox(topics.JOINTS, JOINT_BACKLOG)

    def take(imu: Imu) -> None:
        now, clock = time.monotonic(), time.time()
        for message, info in waiting(joints):
            age = max(0.0, clock - info["received_timestamp"] * 1e-9)
            on_joints(read_joints(message), now - age)
        on_imu(read_imu(imu), now)

    node.subscribe(topics.IMU, take, BACKLOG)
