"""The messages that a bag of somebody's driving would hold."""

import itertools

from rclpy.serialization import serialize_message
from sensor_msgs.msg import Imu, JointState
from std_msgs.msg import Float64MultiArray

from ballbot_learning import Config, ImuSample, Rig, Robot, msg
from ballbot_learning.ros import topics
from ballbot_learning.ros.conversions import write_control
from ballbot_learning.ros.driver_messages import write_imu, write_joints
from ballbot_learning.simulation.simulator import Simulator

VELOCITIES = [(0.5, 0, 0), (0, 0.4, 0.5), (0.3, -0.3, 0), (-0.5, 0, -0.5), (0, 0, 0)]


class _Taped:
    def __init__(self):
        self.inner = Simulator(Robot(), "rough", 0)
        self.period = self.inner.period
        recorded = (topics.IMU, topics.JOINTS, topics.TORQUE, topics.CONTROL)
        self.messages = {topic: [] for topic in recorded}

    def step(self, command):
        self.add(topics.TORQUE, Float64MultiArray(data=command), later=0.001)
        samples = self.inner.step(command)
        for sample in samples:
            if isinstance(sample, ImuSample):
                self.add(topics.IMU, write_imu(Imu(), sample))
            else:
                self.add(topics.JOINTS, write_joints(JointState(), sample))
        return samples

    def add(self, topic, message, later=0.0):
        self.messages[topic].append((self.inner.time + later, serialize_message(message)))


def teleoperated(seconds):
    """Each topic's serialised messages, with their arrival, while `rough` is driven about."""
    rig, message = Rig(Config(), plant := _Taped()), msg.Control()
    tick = rig.tick

    def taped_tick():
        for control in tick():
            write_control(message, control)
            plant.add(topics.CONTROL, message)

    rig.tick = taped_tick
    for velocity in itertools.islice(itertools.cycle(VELOCITIES), round(seconds / 3)):
        rig.drive(*velocity, seconds=3)
    return plant.messages
