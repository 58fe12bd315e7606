"""Estimating the state from a bag that holds sensors alone."""

import heapq
import itertools
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ballbot_learning.bags.robot_messages import MARGIN, RobotMessages
from ballbot_learning.estimation.estimator import Estimator
from ballbot_learning.experiment.config import Config
from ballbot_learning.files import new_table
from ballbot_learning.robot.samples import Estimate, ImuSample
from ballbot_learning.robot.state import PHI_X, PHI_Y, YAW, BallAnglePose, tilt
from ballbot_learning.ros import topics
from ballbot_learning.ros.driver_messages import read_imu, read_joints, read_pose

_FIGURE = re.compile(r"\b\d[\d.e+-]*")
"""Faults that differ only in such measured figures are of one kind."""


def estimates(robot_messages: RobotMessages, config: Config) -> Iterator[Estimate]:
    """The estimate at each IMU sample; none unless the bag has both sensors.

    Samples are taken in the order of their stamps, if both drivers stamp by one clock.
    """
    joints = ((time, read_joints(each)) for time, each in robot_messages.decoded(topics.JOINTS))
    imus = ((time, read_imu(each)) for time, each in robot_messages.decoded(topics.IMU))
    first_joints = next(joints, None)
    first_imu = next(imus, None)
    if not (first_joints and first_imu):
        return
    offsets = [time - sample.stamp for time, sample in (first_joints, first_imu)]
    one_clock = first_imu[1].stamp and abs(offsets[0] - offsets[1]) < MARGIN
    streams: list[Any] = [
        itertools.chain([first_joints], joints),
        itertools.chain([first_imu], imus),
    ]
    streams = [((sample.stamp if one_clock else t, sample) for t, sample in s) for s in streams]
    if config.robot.topics.pose:  # It comes late, so its place in the bag says when it was known.
        poses, shift = robot_messages.decoded(topics.POSE), offsets[1] * bool(one_clock)
        streams.append((time - shift, read_pose(each)) for time, each in poses)
    estimator = Estimator(config.robot, config.estimator)
    for arrival, sample in heapq.merge(*streams, key=lambda entry: entry[0]):
        if isinstance(sample, ImuSample):
            yield estimator.on_imu(sample, arrival)
        else:
            estimator.on_other(sample, arrival)


def saved(stream: Iterator[Estimate], path: Path) -> Iterator[Estimate]:
    """Pass the estimates on, and write them to a new CSV file once they are all there, if any."""
    angles = ("roll", "pitch", "yaw", "phi_x", "phi_y")
    with new_table(path, ["stamp", *(a + kind for a in angles for kind in ("", "_rate"))]) as add:
        for estimate in stream:
            add([estimate.stamp, *estimate.state])
            yield estimate


def describe(stream: Iterator[Estimate], radius: float) -> dict[str, Any] | None:
    """How far the robot went from its first pose, its largest tilt, and each kind of fault."""
    first = last = next(stream, None)
    if not (first and last):
        return None
    count, largest, faults = 1, 0.0, dict[str, str]()
    before = ""
    for last in stream:
        count, largest = count + 1, max(largest, tilt(last.state))
        if last.fault != before:
            before = last.fault
            faults.setdefault(_FIGURE.sub("", before), before)
    end = BallAnglePose.of(first.state).express(last.state)
    return {
        "samples": count,
        "duration": last.time - first.time,
        "final_position": [radius * end[PHI_X], radius * end[PHI_Y]],
        "final_heading": math.remainder(end[YAW], math.tau),
        "largest_tilt": largest,
        "faults": list(filter(None, faults.values())),
    }
