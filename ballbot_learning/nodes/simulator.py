"""The simulator node: it stands in for the drivers, and speaks only their topics."""

from geometry_msgs.msg import PoseStamped
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.parameter import Parameter
from sensor_msgs.msg import Imu, JointState
from std_msgs.msg import Float64MultiArray

from ballbot_learning import msg, settings
from ballbot_learning.control.controller import NO_TORQUE
from ballbot_learning.errors import ConfigError
from ballbot_learning.robot.samples import ImuSample, PoseSample
from ballbot_learning.robot.state import Values
from ballbot_learning.ros import topics
from ballbot_learning.ros.driver_messages import write_imu, write_joints, write_pose
from ballbot_learning.ros.event_loop import EventLoop
from ballbot_learning.ros.node import NeededWhileBalancing
from ballbot_learning.ros.sensors import BACKLOG, JOINT_BACKLOG
from ballbot_learning.simulation.settings import Fault
from ballbot_learning.simulation.simulated_operator import GESTURES
from ballbot_learning.simulation.simulator import Simulator
from ballbot_learning.yaml_text import parse_yaml

_SEEDS_PER_START = 2**33
"""More than any `learning.seed`, so that a resumed run meets no other run's noise."""


class SimulatorNode(NeededWhileBalancing):
    """Steps a `Simulator` once a period, under the last torque that it has heard."""

    node_name = "simulator"
    default_plant = "rough"
    niceness, confined = -10, True

    def __init__(self, loop: EventLoop) -> None:
        super().__init__(loop)
        config = self.load_config()
        driven = self.read_only_parameter(
            "driven", 0, "Rollouts so far, so that a resumed run gets new noise"
        )
        seed = config.learning.seed + _SEEDS_PER_START * driven
        self._simulator = simulator = Simulator(config.robot, self.plant, seed, config.simulator)
        self._imu_message = Imu()
        self._joints_message = JointState()
        self._pose_message = PoseStamped()
        self._truth_message = msg.Truth()
        self._command: Values = NO_TORQUE
        for name, description in (
            ("hands", f"Set it to make the operator do one of: {', '.join(GESTURES)}"),
            ("fault", "Set it to an entry of simulator.faults, as YAML text, to inject that"),
        ):
            self.declare_parameter(name, "", ParameterDescriptor(description=description))
        self.add_on_set_parameters_callback(self._on_parameters)

        self._imu = self.publisher(topics.IMU, BACKLOG)
        self._joints = self.publisher(topics.JOINTS, JOINT_BACKLOG)
        if topics.POSE in self.drivers:
            self._pose = self.publisher(topics.POSE, JOINT_BACKLOG)
        self._truth = self.publisher(topics.TRUTH)
        self.subscribe(topics.TORQUE, self._on_torque)
        simulator.stamp_offset = self.clock.now() - simulator.time
        self.clock.every(simulator.period, self._tick)

    def _on_torque(self, message: Float64MultiArray) -> None:
        self._command = message.data

    def _tick(self) -> None:
        """A tick that comes late delays the simulated world, and its stamps with it."""
        simulator, truth = self._simulator, self._truth_message
        samples = simulator.step(self._command)
        truth.stamp = simulator.time + simulator.stamp_offset
        truth.state[:] = simulator.state
        truth.falls = simulator.falls
        self._truth.publish(truth)
        for sample in samples:
            if isinstance(sample, ImuSample):
                self._imu.publish(write_imu(self._imu_message, sample))
            elif isinstance(sample, PoseSample):
                self._pose.publish(write_pose(self._pose_message, sample))
            else:
                self._joints.publish(write_joints(self._joints_message, sample))

    def _on_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            for parameter in parameters:
                if parameter.name == "hands":
                    self._simulator.handle(parameter.value)
                elif parameter.name == "fault":
                    values = parse_yaml(parameter.value.encode())
                    self._simulator.inject(settings.updated(Fault(), values, "fault"))
        except ConfigError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)
