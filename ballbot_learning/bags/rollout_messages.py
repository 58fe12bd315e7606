"""The messages around one rollout, and what they show."""

import collections
import functools
from typing import Any

import numpy as np
from rclpy.serialization import deserialize_message

from ballbot_learning.control.controller import LONGEST_HELD_TORQUE
from ballbot_learning.control.cost import Cost
from ballbot_learning.control.mode import Mode
from ballbot_learning.control.trajectory import Trajectory
from ballbot_learning.errors import RecordError
from ballbot_learning.experiment.config import Config
from ballbot_learning.experiment.lateness import Lateness, judge_lateness
from ballbot_learning.robot.state import Array, Values
from ballbot_learning.ros import topics
from ballbot_learning.ros.conversions import read_policy
from ballbot_learning.ros.driver_messages import seconds
from ballbot_learning.ros.topics import Topic

Entry = tuple[float, bytes]
"""A serialised message, after its arrival in s."""
_MISSING_FIELDS = bytes(256)
"""Enough zero bytes for every field that has been added since format 1."""


def decode(topic: Topic, data: bytes) -> Any:
    """Deserialise a message, of this release or an earlier one.

    Recorded messages only ever gain fields at their end. Zeros fill those that it lacks.
    """
    try:
        return deserialize_message(data + _MISSING_FIELDS, topic.type)
    except (RuntimeError, UnicodeDecodeError, MemoryError) as error:
        raise RecordError(f"a message on {topic.name} is not a valid {topic.type_name}") from error


class RolloutMessages:
    """The serialised messages from a little before one rollout until a little after it."""

    def __init__(self, rollout: int, entries: dict[Topic, list[Entry]]) -> None:
        self.rollout = rollout
        self.entries = collections.defaultdict(list, entries)

    def decoded(self, topic: Topic) -> list[Any]:
        """A topic's messages."""
        return [decode(topic, data) for _, data in self.entries[topic]]

    @functools.cached_property
    def controls(self) -> list[Any]:
        """The rollout's own control steps."""
        return [step for step in self.decoded(topics.CONTROL) if step.rollout == self.rollout]

    @property
    def identity(self) -> tuple[int, int]:
        """What all recordings of this rollout share, and no other rollout does."""
        return self.controls[0].controller, self.controls[0].step

    @property
    def radii(self) -> list[float]:
        """What an outside pose had shown of the robot by the end, as in `Estimate`."""
        return list(self.controls[-1].radii.tolist())

    @property
    def assist(self) -> Array:
        """What was added to each of the `trajectory`'s torques."""
        return np.array([step.assist for step in self.controls[:-1]])

    @property
    def waits(self) -> list[float]:
        """The time before each step but the first, in s."""
        return [step.waited for step in self.controls[1:]]

    def defect(self, allowed_gap: float) -> str:
        """Why no cost may be computed from these messages, or an empty string."""
        steps = self.controls
        if not steps or steps[0].rollout_time != 0:
            return "the start of the rollout is missing"
        if len(steps) < 2 or steps[-1].mode == Mode.POLICY:
            return "the end of the rollout is missing"
        period = steps[-1].rollout_time / max(steps[-1].step - steps[0].step, 1)
        lost = np.diff([step.step for step in steps]) - 1
        if lost.min() < 0 or lost.max() * period > allowed_gap:
            return f"a gap of {np.abs(lost).max()} control steps in the recording"
        for topic in (topics.IMU, topics.JOINTS, topics.STATE):
            if not self.entries[topic]:
                return f"{topic.name} is missing"
        return ""

    def lateness(self, config: Config, cost: Cost) -> Lateness:
        """Whether late control steps matter, in a rollout without a `defect`."""
        trials = self.decoded(topics.POLICY)
        policy = read_policy(trials[0].policy) if trials else None
        return judge_lateness(self.trajectory(), self.waits, policy, config, cost)

    def trajectory(self) -> Trajectory:
        """The states and torques as the controller saw and sent them."""
        return self._trajectory

    @functools.cached_property
    def _trajectory(self) -> Trajectory:
        return self.along([step.state.tolist() for step in self.controls])

    def true_trajectory(self) -> Trajectory | None:
        """The same on the simulator's own state, if that was recorded."""
        truths = self.decoded(topics.TRUTH)
        stamps = [seconds(step.header.stamp) for step in self.controls]
        nearest = nearest_indices([truth.stamp for truth in truths], stamps, LONGEST_HELD_TORQUE)
        return self.along([truths[i].state.tolist() for i in nearest]) if nearest else None

    def along(self, states: list[Values]) -> Trajectory:
        """The rollout's times and torques, with these states."""
        pairs = zip(self.controls, states, strict=True)
        return Trajectory.from_samples([(c.rollout_time, x, c.torque - c.assist) for c, x in pairs])


def nearest_indices(known: list[float], wanted: list[float], tolerance: float) -> list[int]:
    """The index of the known time nearest to each wanted one; none if any is too far off."""
    if not known:
        return []
    indices = np.rint(np.interp(wanted, known, np.arange(len(known)))).astype(int)
    return indices.tolist() if np.abs(np.take(known, indices) - wanted).max() <= tolerance else []
