"""The controller node: `state` and `command` in; wheel torques and `control` out."""

import secrets
import sys
import time

from std_msgs.msg import Float64MultiArray

from ballbot_learning import msg
from ballbot_learning.control.controller import (
    LONGEST_CATCHABLE_GAP,
    LONGEST_HELD_TORQUE,
    NO_TORQUE,
    Controller,
    Mode,
)
from ballbot_learning.nodes.base import BallbotNode
from ballbot_learning.nodes.loop import Loop
from ballbot_learning.nodes.process import run
from ballbot_learning.robot.state import Values
from ballbot_learning.robot.wheels import to_command
from ballbot_learning.wire import topics
from ballbot_learning.wire.messages import read_command, read_estimate, write_control

TICK = 0.02
LISTENING_TIME = (0.012, 0.15)
"""After a stall, the time in s to hear whether the supervisor has taken over. The longer the
stall, the more the middleware has to catch up on."""
_ZEROS = 5


class ControllerNode(BallbotNode):
    """While off it publishes no torque, so a restarted controller fights nobody."""

    def __init__(self, loop: Loop) -> None:
        super().__init__("controller", loop)
        config = self.load_config()
        self._controller = Controller(config.robot, config.limits)
        self._wheels = config.robot.wheels
        self._message = msg.Control(controller=secrets.randbits(63))
        self._torque_message = Float64MultiArray()
        self._waiting: msg.State | None = None
        self._estimator = self._answered = self._zeros_left = 0
        self._silence = self._last_awake = self._last_step = self._listening_until = 0.0
        self._leaving = False

        self._torque = self.publisher(topics.TORQUE)
        self._control = self.publisher(topics.CONTROL)
        self.subscribe(topics.COMMAND, self._on_command)
        self.subscribe(topics.STATE, self._on_paced_state if self.lock_step else self._on_state)
        if not self.lock_step:
            self.every(TICK, self._tick)

    def leave(self) -> None:
        """Give up the motion, and stay until the torque is cut."""
        self._leaving = True
        self._controller.catch()

    def leave_now(self) -> None:
        """Send zero torque."""
        if self._controller.active:
            self._controller.mode = Mode.OFF

    def _on_command(self, message: msg.Command) -> None:
        if message.controller != self._message.controller:
            return
        if message.sequence != self._message.sequence or message.mode == Mode.YIELD:
            self._controller.obey(read_command(message))
            if self._controller.mode is Mode.YIELD:
                self._zeros_left = 0
        self._answered = message.step
        if self._waiting:
            self._on_paced_state(self._waiting)

    def _on_paced_state(self, message: msg.State) -> None:
        """In lock-step, wait for the supervisor's answer to the step before."""
        self._waiting = message if self._answered != self._message.step else None
        if self._waiting is None:
            write_control(self._message, control := self._controller.step(read_estimate(message)))
            self._publish_control()
            self._send(control.torque)

    def _on_state(self, message: msg.State) -> None:
        controller, now = self._controller, time.monotonic()
        if controller.active and message.estimator != self._estimator:
            return  # Another estimator has another frame.
        self._note_stall(now)
        self._estimator, self._silence = message.estimator, 0.0
        if now < self._listening_until:
            return
        control = controller.step(read_estimate(message))
        if controller.active:
            self._zeros_left = _ZEROS
        if self._zeros_left:
            self._send(control.torque)
        now = time.monotonic()
        write_control(self._message, control)
        self._message.waited = now - self._last_step
        self._message.latency = now - message.arrival
        self._last_step = now
        self._publish_control()

    def _tick(self) -> None:
        controller = self._controller
        self._silence += TICK
        self._note_stall(time.monotonic())
        if controller.active and self._silence > LONGEST_CATCHABLE_GAP + TICK:
            controller.mode = Mode.OFF
        if controller.active and self._silence > LONGEST_HELD_TORQUE:
            self._send(NO_TORQUE)
        elif not controller.active and self._zeros_left:
            self._zeros_left -= 1
            self._send(NO_TORQUE)
        self.done = self._leaving and not controller.active and not self._zeros_left

    def _note_stall(self, now: float) -> None:
        if self._controller.active and (stall := now - self._last_awake) > 2 * TICK:
            shortest, longest = LISTENING_TIME
            self._listening_until = now + min(max(stall / 8, shortest), longest)
        self._last_awake = now

    def _send(self, torque: Values) -> None:
        self._torque_message.data = to_command(self._wheels, torque)
        self._torque.publish(self._torque_message)

    def _publish_control(self) -> None:
        self._message.step += 1
        self._control.publish(self._message)


def main() -> int:
    """Run the controller."""
    return run(ControllerNode, niceness=-10)


if __name__ == "__main__":
    sys.exit(main())
