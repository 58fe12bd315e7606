"""The messages around one rollout, and what they show."""

import bisect
import collections
import functools
from typing import Any

import numpy as np
from rclpy.serialization import deserialize_message

from ballbot_learning.control.controller import Mode
from ballbot_learning.control.trajectory import Trajectory
from ballbot_learning.errors import RecordError
from ballbot_learning.estimation.estimator import Estimator
from ballbot_learning.experiment.config import Config
from ballbot_learning.robot.state import Values
from ballbot_learning.wire import topics
from ballbot_learning.wire.drivers import read_imu, read_joints, seconds
from ballbot_learning.wire.topics import Topic

Entry = tuple[float, bytes]
"""A serialised message, after its arrival in s."""
_LONGEST_TAPE = 200_000


def decode(topic: Topic, data: bytes) -> Any:
    """Deserialise a message."""
    try:
        return deserialize_message(data, topic.type)
    except RuntimeError as error:
        raise RecordError(f"a message on {topic.name} is not a valid {topic.type_name}") from error


class Take:
    """Whatever was recorded from a little before a rollout until a little after it."""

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

    def defect(self, allowed_gap: float) -> str:
        """Why no cost may be computed from this take, or an empty string."""
        steps = self.controls
        if not steps or steps[0].rollout_time != 0:
            return "the start of the rollout is missing"
        if len(steps) < 2 or steps[-1].mode == Mode.POLICY:
            return "the end of the rollout is missing"
        period = steps[-1].rollout_time / (steps[-1].step - steps[0].step)
        lost = np.diff([step.step for step in steps]) - 1
        if lost.min() < 0 or lost.max() * period > allowed_gap:
            return f"a gap of {np.abs(lost).max()} control steps in the recording"
        if (late := max(step.waited for step in steps[1:]) - period) > allowed_gap:
            return f"a stall: a control step came {1e3 * late:.0f} ms late, over limits.gap"
        for topic in (topics.IMU, topics.JOINTS, topics.STATE):
            if not self.entries[topic]:
                return f"{topic.name} is missing"
        return ""

    def trajectory(self) -> Trajectory:
        """The states and torques as the controller saw and sent them."""
        return self._along([step.state.tolist() for step in self.controls])

    def true_trajectory(self) -> Trajectory | None:
        """The same on the simulator's own state, if that was recorded."""
        truths = self.decoded(topics.TRUTH)
        stamps = [seconds(step.header.stamp) for step in self.controls]
        nearest = _nearest([truth.stamp for truth in truths], stamps, 0.02)
        return self._along([truths[i].state.tolist() for i in nearest]) if nearest else None

    def estimated_again(self, config: Config) -> Trajectory:
        """The same with the raw sensors passed through a new estimator.

        It continues from the first recorded state, and takes the joint samples in the order in
        which the live estimator got them.
        """
        imus = [read_imu(message) for message in self.decoded(topics.IMU)]
        joints = [read_joints(message) for message in self.decoded(topics.JOINTS)]
        imu_times, joint_times, state_times = (
            [time for time, _ in self.entries[topic]]
            for topic in (topics.IMU, topics.JOINTS, topics.STATE)
        )
        states = self.decoded(topics.STATE)
        index = max(0, bisect.bisect_left([s.time for s in states], self.controls[0].time) - 1)
        first = states[index]
        used_joints = {seconds(s.header.stamp): s.joints_stamp for s in states}
        done = _find(imus, imu_times, seconds(first.header.stamp), state_times[index])
        following = _find(joints, joint_times, first.joints_stamp, state_times[index]) + 1
        by_stamp = all(np.diff([sample.stamp for sample in joints]) > 0)

        estimator = Estimator(config.robot, config.estimator)
        shift = first.arrival - imu_times[done]
        estimator.restore(first.memory)
        times, estimates = [first.time], [first.state.tolist()]
        for imu, arrival in zip(imus[done + 1 :], imu_times[done + 1 :], strict=True):
            last = used_joints.get(imu.stamp) if by_stamp else None
            while following < len(joints) and (
                joint_times[following] <= arrival
                if last is None
                else joints[following].stamp <= last
            ):
                estimator.on_joints(joints[following], joint_times[following] + shift)
                following += 1
            estimate = estimator.on_imu(imu, arrival + shift)
            if estimate.fault and estimate.time <= self.controls[-1].time:
                raise RecordError(estimate.fault)
            times.append(estimate.time)
            estimates.append(estimate.state)
        nearest = _nearest(times, [step.time for step in self.controls], config.limits.gap)
        if not nearest:
            raise RecordError(f"a gap in {topics.IMU.name}")
        return self._along([estimates[i] for i in nearest])

    def _along(self, states: list[Values]) -> Trajectory:
        pairs = zip(self.controls, states, strict=True)
        return Trajectory.from_samples([(step.rollout_time, x, step.torque) for step, x in pairs])


class Tape:
    """The recent messages of each topic, from which rollouts are cut."""

    def __init__(self) -> None:
        self._entries: dict[Topic, collections.deque[Entry]] = {
            topic: collections.deque(maxlen=10 if topic.latched else _LONGEST_TAPE)
            for topic in topics.RECORDED
        }

    def __getitem__(self, topic: Topic) -> collections.deque[Entry]:
        return self._entries[topic]

    def cut(self, rollout: int, start: float, end: float) -> Take:
        """What arrived from `start` to `end`, and what the latched topics said of this rollout."""
        entries = {}
        for topic, kept in self._entries.items():
            if topic.latched:
                own = [
                    d for _, d in kept if getattr(decode(topic, d), "rollout", rollout) == rollout
                ]
                entries[topic] = [(end if topic is topics.OUTCOME else start, d) for d in own[-1:]]
            else:
                entries[topic] = [entry for entry in kept if start <= entry[0] <= end]
        return Take(rollout, entries)

    def forget(self, before: float) -> None:
        """Drop the samples that arrived before a time."""
        for topic, kept in self._entries.items():
            while kept and kept[0][0] < before and not topic.latched:
                kept.popleft()


def _find(samples: list[Any], arrivals: list[float], stamp: float, time: float) -> int:
    """The sample with this stamp, or failing that the one that arrived nearest to `time`."""
    return min(
        range(len(samples)), key=lambda i: (samples[i].stamp != stamp, abs(arrivals[i] - time))
    )


def _nearest(known: list[float], wanted: list[float], tolerance: float) -> list[int]:
    """The index of the known time nearest to each wanted one; none if any is too far off."""
    if not known:
        return []
    indices = np.rint(np.interp(wanted, known, np.arange(len(known)))).astype(int)
    return indices.tolist() if np.abs(np.take(known, indices) - wanted).max() <= tolerance else []
