"""The controller node: `state` and `command` in; the drives' command and `control` out."""

import secrets

from std_msgs.msg import Float64MultiArray

from ballbot_learning import msg
from ballbot_learning.control.controller import Control
from ballbot_learning.control.mode import Mode
from ballbot_learning.control.timed_controller import TICK, TimedController
from ballbot_learning.robot.state import Values
from ballbot_learning.robot.wheels import to_command
from ballbot_learning.ros import topics
from ballbot_learning.ros.conversions import read_command, read_estimate, write_control
from ballbot_learning.ros.event_loop import EventLoop
from ballbot_learning.ros.node import CONTROL_PRIORITY, BallbotNode


class ControllerNode(BallbotNode):
    """Carries messages to and from a `TimedController`."""

    node_name = "controller"
    niceness, priority = -10, CONTROL_PRIORITY + 1  # The estimator's housekeeping must wait.

    def __init__(self, loop: EventLoop) -> None:
        super().__init__(loop)
        config = self.load_config()
        self._controller = TimedController(config.robot, config.limits)
        self._wheels = config.robot.wheels
        self._message = msg.Control(controller=secrets.randbits(63))
        self._torque_message = Float64MultiArray()
        self._estimator = 0
        self._leaving = False

        self._torque = self.publisher(topics.TORQUE)
        self._control = self.publisher(topics.CONTROL)
        self.subscribe(topics.COMMAND, self._on_command)
        self.subscribe(topics.STATE, self._on_state)
        self.clock.every(TICK, self._tick)

    def on_first_signal(self) -> None:
        """Give up the motion, and stay until the torque is cut."""
        self._leaving = True
        self._controller.catch()

    def on_second_signal(self) -> None:
        """Turn the drives off."""
        if self._controller.active:
            self._controller.mode = Mode.OFF

    def _on_command(self, message: msg.Command) -> None:
        if message.controller == self._message.controller:
            self._controller.obey(read_command(message))

    def _on_state(self, message: msg.State) -> None:
        controller = self._controller
        if controller.active and message.estimator != self._estimator:
            return  # Another estimator has another frame.
        self._estimator = message.estimator
        if control := controller.on_estimate(read_estimate(message), self.clock.steady()):
            self._send(control.drive if controller.sending else None)
            self._message.latency = self.clock.steady() - message.arrival
            self._publish(control)
            controller.observe()  # Now, and not between the next sample and its torque.

    def _tick(self) -> None:
        self._send(self._controller.tick(self.clock.steady()))
        self.done = self._leaving and not self._controller.sending

    def _send(self, drive: Values | None) -> None:
        if drive is not None:
            self._torque_message.data = to_command(self._wheels, drive)
            self._torque.publish(self._torque_message)

    def _publish(self, control: Control) -> None:
        write_control(self._message, control)
        self._message.step += 1
        self._control.publish(self._message)
