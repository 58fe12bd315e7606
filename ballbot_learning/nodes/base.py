"""What every node shares: its parameters, its topics, and when it may stop."""

import time
from collections.abc import Callable
from typing import Any, TypeVar

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.subscription import Subscription

from ballbot_learning.control.mode import Mode
from ballbot_learning.experiment.config import Config, load
from ballbot_learning.nodes.loop import Loop, NotForTheExecutor, waiting
from ballbot_learning.nodes.options import HARDWARE
from ballbot_learning.wire import topics
from ballbot_learning.wire.topics import Topic

T = TypeVar("T")
LONGEST_SILENCE = 0.5


class BallbotNode(Node):
    """A node whose process ends once it is `done`."""

    default_plant = HARDWARE

    def __init__(self, name: str, loop: Loop) -> None:
        super().__init__(name)
        self.done = False
        self.plant = self.wiring("plant", self.default_plant, "hardware, or the simulated plant")
        self.lock_step = self.wiring("lock_step", False, "Time advances with the simulator")
        self.parent = self.wiring("parent", 0, "A process whose end counts as a signal, or 0")
        self.attended = self.plant == HARDWARE
        self._loop, self.every = loop, loop.every

    def wiring(self, name: str, default: T, description: str) -> T:
        """Declare a parameter that is fixed at the start, and return its value."""
        descriptor = ParameterDescriptor(description=description, read_only=True)
        return self.declare_parameter(name, default, descriptor).value

    def load_config(self) -> Config:
        """Read the files that the parameter `config` names."""
        descriptor = ParameterDescriptor(
            description="A configuration file, or a list", read_only=True, dynamic_typing=True
        )
        files = self.declare_parameter("config", "", descriptor).value
        return load(
            filter(None, files if isinstance(files, list) else [str(files)]), hardware=self.attended
        )

    def publisher(self, topic: Topic, depth: int = 1) -> Publisher:
        """Advertise a topic."""
        qos = topic.qos(depth, lock_step=self.lock_step)
        return self.create_publisher(topic.type, topic.name, qos)

    def subscribe(self, topic: Topic, callback: Callable[[Any], None], depth: int = 1) -> None:
        """Subscribe to a topic. Beyond `depth` waiting messages, the oldest are dropped."""
        subscription = self.inbox(topic, depth)
        subscription.callback = callback
        self._loop.serve(subscription, busy=not topic.latched)

    def inbox(self, topic: Topic, depth: int, raw: bool = False) -> Subscription:
        """Subscribe to a topic whose messages wake nobody: `loop.waiting` fetches them."""
        qos = topic.qos(depth, lock_step=self.lock_step)
        group = NotForTheExecutor()
        return self.create_subscription(
            topic.type, topic.name, lambda _: None, qos, callback_group=group, raw=raw
        )

    def leave(self) -> None:
        """Respond to a first signal: stop as soon as the robot does not need this node."""
        self.done = True

    def leave_now(self) -> None:
        """Respond to a second signal."""
        self.done = True

    def close(self) -> None:
        """Do what must be done before the process ends."""


class NeededWhileBalancing(BallbotNode):
    """A node that answers a first signal by staying for as long as the controller balances."""

    def __init__(self, name: str, loop: Loop) -> None:
        super().__init__(name, loop)
        self._last_active = 0.0
        # Subscribed from the start: discovery may take longer than the robot takes to fall.
        self._controls = self.inbox(topics.CONTROL, 1) if self.attended else None

    def leave(self) -> None:
        """Stop once the controller has been off or silent for `LONGEST_SILENCE`."""
        self._last_active = time.monotonic()
        self.every(0.1, self._leave_if_unneeded)

    def _leave_if_unneeded(self) -> None:
        controls = waiting(self._controls) if self._controls else ()
        if any(control.mode not in (Mode.OFF, Mode.YIELD) for control, _ in controls):
            self._last_active = time.monotonic()
        self.done |= time.monotonic() - self._last_active > LONGEST_SILENCE
