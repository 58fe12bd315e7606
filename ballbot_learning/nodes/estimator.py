"""The estimator node: the sensors in; `state`, `odom` and diagnostics out."""

import importlib
import importlib.util
import math
import secrets

from rcl_interfaces.msg import FloatingPointRange, ParameterDescriptor

from ballbot_learning import msg
from ballbot_learning.estimation import memory
from ballbot_learning.estimation.estimator import Estimator
from ballbot_learning.estimation.uncertainty import Uncertainty
from ballbot_learning.robot.samples import Estimate, ImuSample, Joints, PoseSample
from ballbot_learning.ros import topics, viewer_messages
from ballbot_learning.ros.conversions import write_estimate
from ballbot_learning.ros.event_loop import EventLoop
from ballbot_learning.ros.node import CONTROL_PRIORITY, NeededWhileBalancing
from ballbot_learning.ros.sensors import subscribe_to_sensors

MEMORY_PERIOD = 0.04
"""In s. A bag begins over twice this long before its rollout."""


class EstimatorNode(NeededWhileBalancing):
    """Publishes a state for each IMU sample."""

    node_name = "estimator"
    niceness, priority = -10, CONTROL_PRIORITY

    def __init__(self, loop: EventLoop) -> None:
        super().__init__(loop)
        config = self.load_config()
        self._estimator = Estimator(config.robot, config.estimator)
        self._radius = config.robot.ball.radius
        self._message = msg.State(estimator=secrets.randbits(63), memory_version=memory.VERSION)
        self._frames, self._uncertainty = self.frames(), Uncertainty(self._radius)
        self._message.header.frame_id = self._frames.odometry
        self._next_memory = 0.0
        self._samples, self._next_odometry = 0, 0.0
        rates = [FloatingPointRange(from_value=1.0, to_value=1000.0)]
        about = ParameterDescriptor(description="Of odom and tf, in Hz", floating_point_range=rates)
        self.declare_parameter("odometry_rate", 25.0, about)

        self._state = self.publisher(topics.STATE)
        self._odometry = self.publisher(topics.ODOMETRY)
        self._diagnostics = self.publisher(topics.DIAGNOSTICS)
        self._tf = None
        wanted = self.read_only_parameter("enable_odom_tf", True, "Publish the odometry on /tf too")
        if wanted and importlib.util.find_spec("tf2_msgs"):
            self._tf = self.publisher(
                topics.Topic("/tf", importlib.import_module("tf2_msgs.msg").TFMessage)
            )
        subscribe_to_sensors(self, self._take_other, self._take_imu)
        self.every_on_wall_clock(1.0, self._report_health)

    def _take_other(self, sample: Joints | PoseSample, arrival: float) -> None:
        self._estimator.on_other(sample, arrival)
        message = self._message
        noted = message.pose_samples if isinstance(sample, PoseSample) else message.joint_samples
        noted.extend((sample.stamp, arrival))

    def _take_imu(self, sample: ImuSample, arrival: float) -> None:
        estimator, message = self._estimator, self._message
        write_estimate(message, estimate := estimator.estimate(sample, arrival))
        message.arrival = arrival
        self._state.publish(message)
        estimator.prepare_next()
        del message.joint_samples[:], message.pose_samples[:], message.memory[:]
        message.memory_names = ""
        if estimate.time >= self._next_memory:  # It goes with the next state, and delays none.
            self._next_memory = estimate.time + MEMORY_PERIOD - 1e-3
            message.memory.fromlist(estimator.memory())
            message.memory_names = estimator.memory_names
        self._samples += 1
        if estimate.time >= self._next_odometry:
            self._next_odometry = (
                estimate.time + 1 / self.get_parameter("odometry_rate").value - 1e-3
            )
            self._publish_odometry(estimate)

    def _publish_odometry(self, estimate: Estimate) -> None:
        if not math.isfinite(sum(estimate.state)):
            return
        self._uncertainty.follow(estimate)
        if (
            self._tf and self._tf.get_subscription_count()
        ) or self._odometry.get_subscription_count():
            odometry = viewer_messages.odometry(estimate, self._radius, self._frames)
            pose, twist = self._uncertainty.covariances(*self._estimator.rate_variances)
            odometry.pose.covariance, odometry.twist.covariance = pose.ravel(), twist.ravel()
            self._odometry.publish(odometry)
            if self._tf:
                self._tf.publish(
                    self._tf.msg_type(transforms=[viewer_messages.transform(odometry)])
                )

    def _report_health(self) -> None:
        latest = self._message
        samples = self._samples
        self._samples = 0
        error = "" if latest.usable else latest.fault
        if not samples:
            error = f"{self.drivers[topics.IMU]} is silent"
        warning = latest.fault or ("" if latest.settled else "not settled")
        bias = ", ".join(f"{value:.4f}" for value in self._estimator.attitude.bias)
        values = {"IMU samples per second": str(samples), "gyro bias, rad/s": bias}
        self._diagnostics.publish(viewer_messages.diagnostics(self, error, warning, values))
