"""Listening to the drivers."""

import functools
from collections.abc import Callable
from typing import Any

from sensor_msgs.msg import Imu

from ballbot_learning.robot.samples import ImuSample, Joints, PoseSample
from ballbot_learning.ros import topics
from ballbot_learning.ros.driver_messages import ImuChoice, read_imu, read_joints, read_pose
from ballbot_learning.ros.node import BallbotNode
from ballbot_learning.ros.plants import RECORDING

BACKLOG = 12
"""IMU messages that may wait: enough for a burst, and too few to replay a stall."""
JOINT_BACKLOG = 6 * BACKLOG


def subscribe_to_sensors(
    node: BallbotNode,
    on_other: Callable[[Joints | PoseSample, float], None],
    on_imu: Callable[[ImuSample, float], None],
) -> None:
    """Hand on each IMU sample, after the joints and poses before it, with their arrival."""
    readers: dict[topics.Topic, Callable[[Any], Joints | PoseSample]] = {topics.JOINTS: read_joints}
    readers |= {topics.POSE: read_pose} if topics.POSE in node.drivers else {}
    others = [(node.inbox(topic, JOINT_BACKLOG), read) for topic, read in readers.items()]
    choice = ImuChoice()
    played = node.plant == RECORDING  # At any speed, so only the stamps keep time.

    def hand_on(raw: bool, imu: Imu) -> None:
        now = node.clock.steady()
        if not choice.accepts(raw):
            return
        for inbox, read in others:
            for arrival, message in inbox.take():
                sample, came = read(message), min(now, node.clock.steady_at(arrival))
                on_other(sample, (played and sample.stamp) or came)
        reading = read_imu(imu)
        on_imu(reading, (played and reading.stamp) or now)

    node.subscribe(topics.IMU, functools.partial(hand_on, False), BACKLOG)
    if topics.RAW_IMU in node.drivers:
        node.subscribe(topics.RAW_IMU, functools.partial(hand_on, True), BACKLOG)
