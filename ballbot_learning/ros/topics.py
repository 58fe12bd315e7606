"""Every topic: its relative name, its type and its quality of service."""

from typing import Any, NamedTuple

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped, Twist
from nav_msgs.msg import Odometry
from rclpy.duration import Duration
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Imu, JointState
from std_msgs.msg import Float64MultiArray, UInt64
from visualization_msgs.msg import MarkerArray

from ballbot_learning import msg
from ballbot_learning.robot.parameters import COMMAND_TOPICS, Robot

LEASE = 1
"""A publisher whose process has given no sign of life for so many s is dead."""
GET_ROLLOUT = "recorder/get_rollout"
GO_TO = "go_to"
START_FRAME = "start"
"""A goal in this frame counts from where the robot was armed."""


class Topic(NamedTuple):
    """A topic's relative name and message type, and its quality of service.

    A `lossy` one is best-effort, and never holds up its publisher. A `latched` one is
    transient-local, and reaches a late subscriber. The middleware tells a subscriber of a `watched`
    one when its publisher has died, and not when that is merely busy.
    """

    name: str
    type: Any
    lossy: bool = False
    latched: bool = False
    watched: bool = False

    @property
    def type_name(self) -> str:
        """The type as ROS spells it."""
        return f"{self.type.__module__.partition('.')[0]}/msg/{self.type.__name__}"

    def qos(self, depth: int = 1) -> QoSProfile:
        """The quality of service, with the last `depth` messages kept."""
        reliable, latched = not self.lossy, self.latched
        return QoSProfile(
            depth=depth,
            reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
            liveliness_lease_duration=Duration(seconds=LEASE * self.watched),
        )

    def for_viewer(self) -> QoSProfile:
        """A viewer acknowledges only what it cannot do without."""
        return self._replace(lossy=not self.latched, watched=False).qos(1 if self.latched else 100)


IMU = Topic("imu/data", Imu, lossy=True)
RAW_IMU = Topic("imu/data_raw", Imu, lossy=True)
JOINTS = Topic("joint_states", JointState, lossy=True)
POSE = Topic("outside_pose", PoseStamped, lossy=True)
"""Heard only under the name in `robot.topics.pose`, and stored in bags under this one."""
TORQUE = Topic(COMMAND_TOPICS["torque"], Float64MultiArray)
"""The drives' command in any mode. `driver_names` has its name for a given robot."""

STATE = Topic("state", msg.State, lossy=True)
CONTROL = Topic("control", msg.Control, lossy=True)
COMMAND = Topic("command", msg.Command)
POLICY = Topic("policy", msg.Trial, latched=True)
OUTCOME = Topic("outcome", msg.Outcome, latched=True)
LEDGER = Topic("ledger", msg.Ledger, latched=True)
PROPOSAL = Topic("proposal", msg.Proposal, latched=True)
EXPERIMENT = Topic("experiment", msg.Experiment, latched=True, watched=True)

SITUATION = Topic("situation", msg.Situation, lossy=True)
ORDER = Topic("order", msg.Order)
GOAL = Topic("goal_pose", PoseStamped)
VELOCITY = Topic("cmd_vel", Twist, lossy=True)

STATUS = Topic("status", msg.Status, latched=True)
PROGRESS = Topic("progress", msg.Progress, latched=True)
TELEMETRY = Topic("telemetry", msg.Telemetry)
MARKERS = Topic("markers", MarkerArray)
ODOMETRY = Topic("odom", Odometry)
DIAGNOSTICS = Topic("/diagnostics", DiagnosticArray)

CLOCK = Topic("clock", Clock)
TURN = Topic("turn", msg.Turn, latched=True)
RECORDED_ROUNDS = Topic("taped", UInt64, latched=True)
TRUTH = Topic("truth", msg.Truth, lossy=True)

RECORDED = (IMU, JOINTS, POSE, STATE, CONTROL, TORQUE, TRUTH, POLICY, OUTCOME, EXPERIMENT)
"""What a rollout's bag holds."""


def driver_names(robot: Robot) -> dict[Topic, str]:
    """The names that a robot's drivers use. `RAW_IMU` is there only beside the default `IMU`."""
    given = robot.topics
    names = {IMU: given.imu, JOINTS: given.joints, TORQUE: robot.command_topic}
    names |= {POSE: given.pose} if given.pose else {}
    return names | ({RAW_IMU: RAW_IMU.name} if given.imu == IMU.name else {})
