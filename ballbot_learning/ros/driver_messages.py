"""To and from the standard messages of the drivers."""

import math

from builtin_interfaces.msg import Time
from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import Imu, JointState

from ballbot_learning.robot.samples import (
    ImuSample,
    JointRateSample,
    Joints,
    JointSample,
    PoseSample,
)

NOT_MEASURED = -1.0
"""REP-145's mark, in the first element of a covariance, for a part that is not measured."""
_UNKNOWN = (math.nan, math.nan, math.nan)


class ImuChoice:
    """Chooses between REP-145's two topics. Where a filter feeds one from the other, both run."""

    def __init__(self) -> None:
        self._filtered = False

    def accepts(self, raw: bool) -> bool:
        """Whether to use a message: one of `imu/data_raw` only until `imu/data` has spoken.

        There is no way back, since the raw one may be in another frame than the robot's file says.
        """
        self._filtered |= not raw
        return not (raw and self._filtered)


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
    raw = message.orientation_covariance[0] == NOT_MEASURED
    no_gyro = message.angular_velocity_covariance[0] == NOT_MEASURED
    no_force = message.linear_acceleration_covariance[0] == NOT_MEASURED
    return ImuSample(
        seconds(message.header.stamp),
        None if raw else (q.x, q.y, q.z, q.w),
        _UNKNOWN if no_gyro else (gyro.x, gyro.y, gyro.z),
        _UNKNOWN if no_force else (force.x, force.y, force.z),
    )


def write_imu(message: Imu, sample: ImuSample) -> Imu:
    """Fill an IMU message, and return it."""
    q = message.orientation
    gyro = message.angular_velocity
    force = message.linear_acceleration
    set_stamp(message.header.stamp, sample.stamp)
    message.orientation_covariance[0] = 0.0 if sample.orientation else NOT_MEASURED
    q.x, q.y, q.z, q.w = sample.orientation or (0.0, 0.0, 0.0, 0.0)
    gyro.x, gyro.y, gyro.z = sample.gyro
    force.x, force.y, force.z = sample.acceleration
    return message


def read_joints(message: JointState) -> Joints:
    """The sample in a joint message."""
    sample = JointSample(seconds(message.header.stamp), message.name, message.position)
    return JointRateSample(*sample, message.velocity) if message.velocity else sample


def write_joints(message: JointState, sample: Joints) -> JointState:
    """Fill a joint message, and return it. As in ros2_control, what is not measured is NaN."""
    set_stamp(message.header.stamp, sample.stamp)
    message.name = list(sample.names)
    message.position = sample.positions
    if len(message.effort) != len(sample.names):
        message.velocity = message.effort = [math.nan] * len(sample.names)
    if isinstance(sample, JointRateSample):
        message.velocity = sample.velocities
    return message


def read_pose(message: PoseStamped) -> PoseSample:
    """The sample in a pose message."""
    p, q = message.pose.position, message.pose.orientation
    return PoseSample(seconds(message.header.stamp), (p.x, p.y, p.z), (q.x, q.y, q.z, q.w))


def write_pose(message: PoseStamped, sample: PoseSample) -> PoseStamped:
    """Fill a pose message, and return it."""
    p, q = message.pose.position, message.pose.orientation
    set_stamp(message.header.stamp, sample.stamp)
    (p.x, p.y, p.z), (q.x, q.y, q.z, q.w) = sample.position, sample.orientation
    return message
