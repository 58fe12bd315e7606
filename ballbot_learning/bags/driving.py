"""The stretches of a bag in which somebody drove the robot, or it drove home."""

import heapq
import itertools
from collections.abc import Iterable, Iterator

import numpy as np

from ballbot_learning.bags.robot_messages import RobotMessages
from ballbot_learning.bags.rollout_messages import decode
from ballbot_learning.bags.sensor_replay import estimates
from ballbot_learning.control.controller import Control
from ballbot_learning.control.mode import Mode
from ballbot_learning.control.trajectory import Trajectory
from ballbot_learning.experiment.approach import continues, motion_of
from ballbot_learning.experiment.config import Config
from ballbot_learning.robot.state import FALLEN, PHI_X_RATE, PHI_Y_RATE, WHEELS, tilt
from ballbot_learning.robot.wheels import from_command
from ballbot_learning.ros import topics
from ballbot_learning.ros.conversions import read_control

SHORTEST, LONGEST = 2.0, 10.0
"""Of a stretch, in s."""
MOST_STRETCHES = 15
"""Of one bag. Those in which the speed varies most show most."""


def driven_stretches(robot_messages: RobotMessages, config: Config) -> list[Trajectory]:
    """The liveliest stretches outside rollouts.

    A bag without this package's control steps may be another controller's. Its sensors and its
    commands serve, if those are torques.
    """
    steps: Iterator[Control] = (
        read_control(each) for _, each in robot_messages.decoded(topics.CONTROL)
    )
    if first := next(steps, None):
        steps = itertools.chain([first], steps)
    elif config.robot.drive.mode == "torque":
        steps = _from_drivers(robot_messages, config)
    return heapq.nlargest(MOST_STRETCHES, _stretches(steps), key=_liveliness)


def _stretches(steps: Iterable[Control]) -> Iterator[Trajectory]:
    stretch: list[Control] = []
    for step in itertools.chain(steps, [None]):
        if stretch:
            duration = stretch[-1].estimate.time - stretch[0].estimate.time
            if not (step and continues(stretch[-1], step) and duration < LONGEST):
                yield from [motion_of(stretch)] if duration >= SHORTEST else []
                stretch = []
        stretch += [step] if step else []


def _liveliness(along: Trajectory) -> float:
    return float(along.times[-1] * along.states[:, [PHI_X_RATE, PHI_Y_RATE]].var(axis=0).sum())


def _from_drivers(robot_messages: RobotMessages, config: Config) -> Iterator[Control]:
    """A step for each IMU sample, with the command that is in force when the next one arrives."""
    commands, command = [], [0.0] * WHEELS
    for topic, message in robot_messages:
        if topic is topics.IMU:
            commands.append(command)
        elif topic is topics.TORQUE:
            values = decode(topic, message.data).data
            if len(values) == WHEELS and np.isfinite(values).all():
                command = from_command(config.robot.wheels, values)
    for estimate, torque in zip(estimates(robot_messages, config), commands[1:], strict=False):
        balancing = any(torque) and tilt(estimate.state) < FALLEN / 2
        yield Control(estimate, torque, Mode.BALANCE if balancing else Mode.OFF)
