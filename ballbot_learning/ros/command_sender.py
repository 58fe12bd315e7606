"""The supervisor's commands, on their way to the controller."""

import time

from ballbot_learning import msg
from ballbot_learning.control.controller import Command, Control
from ballbot_learning.ros import conversions, topics
from ballbot_learning.ros.node import BallbotNode


class CommandSender:
    """Publishes the supervisor's commands.

    It addresses each to the controller last heard, so a restarted one obeys no old command.
    """

    def __init__(self, node: BallbotNode) -> None:
        self.heard = msg.Control()
        self._publisher = node.publisher(topics.COMMAND)
        self._command, self._message = Command(), msg.Command()
        self._first_sequence = time.time_ns()  # A controller may remember another supervisor's.

    @property
    def control(self) -> Control:
        """The step last `heard`, with its sequence as this supervisor counts."""
        return conversions.read_control(self.heard, self._first_sequence)

    @property
    def confirmed(self) -> bool:
        """Whether the controller has shown the last command, or none has been given."""
        return self._message.sequence in (0, self.heard.sequence)

    def is_new(self, command: Command) -> bool:
        """Whether this command, or its renewal, has yet to be sent."""
        return self._differs(command) or command.issued != self._command.issued

    def send(self, command: Command) -> None:
        """Send, repeat or renew a command. A policy or a route travels until it is confirmed."""
        if self._differs(command):
            self._message = conversions.command_message(command, self._first_sequence)
        elif self.confirmed:
            self._message.policy, self._message.route = msg.Policy(), msg.Route()
        self._command, self._message.issued = command, command.issued
        self._message.controller = self.heard.controller
        self._publisher.publish(self._message)

    def _differs(self, command: Command) -> bool:
        return (command.sequence, command.mode) != (self._command.sequence, self._command.mode)
