"""What every node shares: its parameters, its topics, and when it may stop."""

import math
import time
from collections.abc import Callable
from typing import Any, ClassVar, TypeVar

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.event_handler import QoSSubscriptionEventType
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.publisher import Publisher

from ballbot_learning.control.mode import Mode
from ballbot_learning.errors import ConfigError
from ballbot_learning.experiment.config import Config, load
from ballbot_learning.experiment.plugins import Plugins
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.ros import topics
from ballbot_learning.ros.clock import Inbox
from ballbot_learning.ros.event_loop import EventLoop
from ballbot_learning.ros.lock_step import clock_for
from ballbot_learning.ros.namespaces import is_virtual
from ballbot_learning.ros.plants import HARDWARE
from ballbot_learning.ros.topics import Topic
from ballbot_learning.ros.viewer_messages import Frames

T = TypeVar("T")
NO_SIM_TIME = (
    "use_sim_time is not supported: the nodes' timeouts guard a falling robot, and run on the "
    "steady clock. For simulated time use a plant of this package, or your own as a Plant"
)
CONTROL_PRIORITY = 20
"""Of SCHED_FIFO. It is below the 50 of ros2_control, whose drivers must come first."""
LONGEST_SILENCE = 0.5
"""In s. After that, nothing is taken to be balancing the robot any more."""
ABSENCES = 6
"""A publisher is dead once it has been missing at so many looks in a row."""


class BallbotNode(Node):
    """The base of the package's nodes. Its process ends once it is `done`.

    What concerns the robot runs by `clock`, which may be simulated. Housekeeping runs
    `every_on_wall_clock`.
    """

    node_name: ClassVar[str]
    default_plant = HARDWARE
    niceness = 0
    priority = 0
    """Of SCHED_FIFO, where that is allowed; 0 for ordinary scheduling."""
    confined = False
    """Whether no other computer may hear it, however it is started."""

    def __init__(self, loop: EventLoop) -> None:
        super().__init__(self.node_name)
        self.done = False
        self.interruptible = False
        """Whether a signal may end the callback that is running, and the process with it."""
        self.plant = self.read_only_parameter(
            "plant", self.default_plant, "hardware, or the simulated plant"
        )
        lock_step = self.read_only_parameter("lock_step", False, "Time advances with the simulator")
        self.parent = self.read_only_parameter(
            "parent", 0, "A process whose end counts as a signal, or 0"
        )
        self.attended = self.read_only_parameter(
            "attended", self.plant == HARDWARE, "An operator arms it"
        )
        self.drivers = topics.driver_names(Robot())
        if self.get_parameter("use_sim_time").value:
            raise ConfigError(NO_SIM_TIME)
        self.add_on_set_parameters_callback(_refuse_sim_time)
        self.clock = clock_for(self, self.node_name, loop, lock_step)
        self.every_on_wall_clock = loop.every

    def read_only_parameter(self, name: str, default: T, description: str) -> T:
        """Declare a parameter that is fixed at the start, and return its value."""
        descriptor = ParameterDescriptor(description=description, read_only=True)
        return self.declare_parameter(name, default, descriptor).value

    def file_parameter(self, name: str, description: str) -> list[str]:
        """Declare a parameter that names a file or a list of them, and return the list."""
        descriptor = ParameterDescriptor(
            description=f"{description}, or a list", read_only=True, dynamic_typing=True
        )
        files = self.declare_parameter(name, "", descriptor).value
        return list(filter(None, files if isinstance(files, list) else [str(files)]))

    def load_config(self) -> Config:
        """Read the files that the parameter `config` names. They name the `drivers` too."""
        config = load(self.file_parameter("config", "A configuration file"), hardware=self.attended)
        self.name_drivers(config.robot)
        return config

    def load_plugins(self) -> Plugins:
        """Run the files that the parameter `plugin` names. No node that balances calls this."""
        return Plugins(self.file_parameter("plugin", "A Python file with a cost or a method"))

    def name_drivers(self, robot: Robot) -> None:
        """Take the drivers' topics. One who remaps `imu/data` has chosen their IMU."""
        self.drivers = topics.driver_names(robot)
        unmapped = self.resolve_topic_name(robot.topics.imu, only_expand=True)
        if self.resolve_topic_name(robot.topics.imu) != unmapped:
            self.drivers.pop(topics.RAW_IMU, None)

    def frames(self) -> Frames:
        """Declare the parameters that name the frames, as `diff_drive_controller` has them."""
        prefix = self.read_only_parameter(
            "tf_frame_prefix", "", "Goes before both frames, with a slash"
        )
        odometry = self.read_only_parameter(
            "odom_frame_id", Frames().odometry, "The frame of the odometry"
        )
        body = self.read_only_parameter("base_frame_id", Frames().body, "The body's frame")
        return Frames(*(f"{prefix.strip('/')}/{name}".lstrip("/") for name in (odometry, body)))

    def name_of(self, topic: Topic) -> str:
        """The name by which this node asks for a topic, before ROS remaps it.

        A simulation or a replay keeps the drivers' topics in its namespace however they are named
        or remapped, since real drivers may run on this computer. It keeps `/tf` and
        `/diagnostics` there too, unless the user remaps them.
        """
        name = self.drivers.get(topic, topic.name)
        resolved, namespace = self.resolve_topic_name(name), self.get_namespace()
        if not is_virtual(namespace) or is_virtual(resolved):
            return name
        if topic not in self.drivers:
            return namespace + resolved if resolved == topic.name else name
        while not is_virtual(self.resolve_topic_name(name := namespace + resolved)):
            resolved = f"/simulated{resolved}"  # The name that is returned is remapped too.
        return name

    def publisher(self, topic: Topic, depth: int = 1) -> Publisher:
        """Advertise a topic."""
        return self.clock.publisher(topic, self.name_of(topic), depth)

    def subscribe(self, topic: Topic, callback: Callable[[Any], None], depth: int = 1) -> None:
        """Subscribe to a topic. Beyond `depth` waiting messages, the oldest are dropped."""
        self.clock.subscribe(topic, self.name_of(topic), callback, depth)

    def inbox(self, topic: Topic, depth: int, raw: bool = False) -> Inbox:
        """Subscribe to a topic whose messages wake nobody, and wait to be taken."""
        return self.clock.inbox(topic, self.name_of(topic), depth, raw)

    def on_death(self, topic: Topic, callback: Callable[[], None]) -> None:
        """Call back when the publisher of a `watched` topic has gone, and does not come back.

        It seems gone for a moment when this process was stalled itself. So its absence is counted
        in this process's own looks, each of which asks the middleware afresh.
        """
        name, qos = self.name_of(topic), topic.qos()
        subscription = self.create_subscription(topic.type, name, lambda _: None, qos, raw=True)
        liveliness = rclpy_implementation.EventHandle(
            subscription.handle, QoSSubscriptionEventType.RCL_SUBSCRIPTION_LIVELINESS_CHANGED
        )
        absences = math.inf  # One that has never been there cannot die.

        def look() -> None:
            nonlocal absences
            absences = 0 if liveliness.take_event().alive_count else absences + 1
            if absences == ABSENCES:
                callback()

        self.every_on_wall_clock(1.5 * topics.LEASE / ABSENCES, look)

    def on_first_signal(self) -> None:
        """Respond to a first signal: stop as soon as the robot does not need this node."""
        self.done = True

    def on_second_signal(self) -> None:
        """Respond to a second signal."""
        self.done = True

    def close(self) -> None:
        """Do what must be done before the process ends."""


class NeededWhileBalancing(BallbotNode):
    """A node that answers a first signal by staying for as long as the robot balances."""

    def __init__(self, loop: EventLoop) -> None:
        super().__init__(loop)
        self._last_active = 0.0
        # Subscribed from the start: discovery may take longer than the robot takes to fall.
        watched = (topics.CONTROL, topics.STATUS) if self.attended else ()
        self._inboxes = {topic: self.inbox(topic, 1) for topic in watched}

    def on_first_signal(self) -> None:
        """Stop once controller and standby have been off or silent for `LONGEST_SILENCE`."""
        self._last_active = time.monotonic()
        self.every_on_wall_clock(0.1, self._leave_if_unneeded)

    def _leave_if_unneeded(self) -> None:
        for topic, inbox in self._inboxes.items():
            for _, said in inbox.take():
                if said.standby if topic is topics.STATUS else Mode(said.mode).active:
                    self._last_active = time.monotonic()
        self.done |= time.monotonic() - self._last_active > LONGEST_SILENCE


def _refuse_sim_time(parameters: list[Parameter]) -> SetParametersResult:
    asked = any(each.name == "use_sim_time" and each.value for each in parameters)
    return SetParametersResult(successful=not asked, reason=NO_SIM_TIME * asked)
