"""The player node: it publishes a recording's sensors, and nothing that a motor could obey."""

import time
from pathlib import Path

from ballbot_learning import msg
from ballbot_learning.bags.rollout_messages import decode
from ballbot_learning.control.controller import NO_ROLLOUT, Control
from ballbot_learning.errors import ConfigError
from ballbot_learning.robot.state import BallAnglePose
from ballbot_learning.ros import topics, viewer_messages
from ballbot_learning.ros.conversions import read_control, read_estimate
from ballbot_learning.ros.event_loop import EventLoop
from ballbot_learning.ros.namespaces import REPLAY, is_under
from ballbot_learning.ros.node import BallbotNode
from ballbot_learning.ros.plants import RECORDING
from ballbot_learning.runs import playback

LONGEST_PAUSE = 0.3
"""A longer pause in the recording, such as that between two rollouts, is cut to this, in s."""
_VIEW_DIVISOR = 10
"""One state in so many is shown."""
_SETTLING_STATES = 20
"""After a pause the wheels jump, so this many states are not shown."""


class PlayerNode(BallbotNode):
    """Plays a recording's sensors to a live estimator, and shows its answers to viewers."""

    node_name = "player"
    default_plant = RECORDING
    confined = True

    def __init__(self, loop: EventLoop) -> None:
        super().__init__(loop)
        if not is_under(REPLAY, self.get_namespace()):
            raise ConfigError(f"the player runs only under {REPLAY}, where no robot listens")
        self._config = self.load_config()
        bag = Path(self.read_only_parameter("bag", "runs/latest", "A run or a bag"))
        self._messages = playback.messages(bag, self._config.robot)
        self._rate = self.read_only_parameter("rate", 1.0, "Speed, as a multiple of real time")
        self._next, self._due = next(self._messages, None), 0.0
        self._experiment, self._control = msg.Experiment(), b""
        self._home, self._frames = BallAnglePose(), self.frames()
        self._rollout = NO_ROLLOUT
        self._states = 0
        played = (*playback.SENSORS, topics.POSE, topics.EXPERIMENT)
        self._outlets = {topic: self.publisher(topic) for topic in played}
        status = self.publisher(topics.STATUS)
        said = msg.Status(
            phase="replay", waiting_for=f"playing {bag} at {self._rate:g} times its speed"
        )
        self.every_on_wall_clock(0.5, lambda: status.publish(said))
        self._telemetry = self.publisher(topics.TELEMETRY)
        self._markers = self.publisher(topics.MARKERS)
        self.subscribe(topics.STATE, self._on_state, 10)
        self.every_on_wall_clock(0.002, self._play)

    def _play(self) -> None:
        now = time.monotonic()
        if not self._due:
            if all(self._outlets[topic].get_subscription_count() for topic in playback.SENSORS):
                self._due = now + 1.0  # The estimator listens; let it find this node too.
            return
        self._due = max(self._due, now - 0.02)
        while self._next and self._due <= now:
            topic, message = self._next
            if topic in self._outlets:
                self._outlets[topic].publish(message.data)
            if topic is topics.EXPERIMENT:
                self._experiment = decode(topic, message.data)
            elif topic is topics.CONTROL:
                self._control = message.data
            self._next = next(self._messages, None)
            pause = self._next[1].time - message.time if self._next else LONGEST_PAUSE
            self._due += min(abs(pause), LONGEST_PAUSE) / self._rate
            if abs(pause) > LONGEST_PAUSE:
                self._states = -_SETTLING_STATES
        self.done = not self._next and self._due <= now

    def _on_state(self, message: msg.State) -> None:
        estimate = read_estimate(message)
        self._states += 1
        recorded = (
            read_control(decode(topics.CONTROL, self._control))
            if self._control
            else Control(estimate)
        )
        if recorded.rollout != self._rollout:
            self._home = BallAnglePose.of(estimate.state)
            self._rollout = recorded.rollout
        if self._states > 0 and self._states % _VIEW_DIVISOR == 0:
            control = recorded._replace(estimate=estimate)
            radius = self._config.robot.ball.radius
            self._telemetry.publish(viewer_messages.telemetry(control, self._home, radius))
            self._markers.publish(
                viewer_messages.markers(
                    estimate, self._home, self._config, self._experiment, self._frames
                )
            )
