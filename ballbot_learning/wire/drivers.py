"""To and from the standard messages of the drivers."""

import math

from builtin_interfaces.msg import Time
from sensor_msgs.msg import Imu, JointState

from ballbot_learning.robot.samples import ImuSample, JointSample

NO_ORIENTATION = -1.0
"""REP-145's mark, in the first element of the orientation's covariance."""


def seconds(stamp: Time) -> float:
    """A stamp as a number."""
    return stamp.sec + stamp.nanosec * 1e-9


def set_stamp(stamp: Time, time: float) -> Time:
    """Set a stamp to a time in s, and return it."""
    stamp.sec, stamp.nanosec = divmod(round(time * 1e9), 10**9)
    return stamp


def read_imu(message: Imu) -> ImuSample:
    """The sample in an IMU message."""
    q = message.orientation
    gyro = message.angular_velocity
    force = message.linear_acceleration
    raw = message.orientation_covariance[0] == NO_ORIENTATION
    return ImuSample(
        seconds(message.header.stamp),
        None if raw else (q.x, q.y, q.z, q.w),
        (gyro.x, gyro.y, gyro.z),
        (force.x, force.y, force.z),
    )


def write_imu(message: Imu, sample: ImuSample) -> Imu:
    """Fill an IMU message, and return it."""
    q = message.orientation
    gyro = message.angular_velocity
    force = message.linear_acceleration
    set_stamp(message.header.stamp, sample.stamp)
    message.orientation_covariance[0] = 0.0 if sample.orientation else NO_ORIENTATION
    q.x, q.y, q.z, q.w = sample.orientation or (0.0, 0.0, 0.0, 0.0)
    gyro.x, gyro.y, gyro.z = sample.gyro
    force.x, force.y, force.z = sample.acceleration
    return message


def read_joints(message: JointState) -> JointSample:
    """The sample in a joint message."""
    return JointSample(seconds(message.header.stamp), message.name, message.position)


def write_joints(message: JointState, sample: JointSample) -> JointState:
    """Fill a joint message, and return it. As in ros2_control, what is not measured is NaN."""
    set_stamp(message.header.stamp, sample.stamp)
    message.name = list(sample.names)
    message.position = sample.positions
    if len(message.effort) != len(sample.names):
        message.velocity = message.effort = [math.nan] * len(sample.names)
    return message
