"""Passing a rollout's raw sensors through the estimator again."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from typing import Any, Generic, TypeVar

from ballbot_learning.bags.rollout_messages import RolloutMessages, nearest_indices
from ballbot_learning.control.trajectory import Trajectory
from ballbot_learning.errors import RecordError
from ballbot_learning.estimation import memory
from ballbot_learning.estimation.estimator import Estimator
from ballbot_learning.experiment.config import Config
from ballbot_learning.robot.samples import Estimate, ImuSample, Joints, PoseSample
from ballbot_learning.ros import topics
from ballbot_learning.ros.driver_messages import read_imu, read_joints, read_pose, seconds

TOGETHER = 0.004
"""Messages that arrive within this time, in s, are told apart by their order alone."""
S = TypeVar("S", ImuSample, Joints, PoseSample)


def estimated_again(recorded: RolloutMessages, config: Config) -> Trajectory:
    """The rollout with the states of a new estimator, which starts from the recorded memory.

    A rollout of an estimator with another version of memory keeps its recorded states.
    """
    states, steps = recorded.decoded(topics.STATE), recorded.controls
    if states[0].memory_version != memory.VERSION:
        return recorded.trajectory()
    starts = [i for i, state in enumerate(states) if state.memory and state.time <= steps[0].time]
    if not starts:
        raise RecordError("the start of the rollout is missing")
    times, estimates = [], []
    for estimate in _estimates(recorded, states, starts[-1], config):
        if estimate.fault and estimate.time <= steps[-1].time:
            raise RecordError(estimate.fault)
        times.append(estimate.time)
        estimates.append(estimate.state)
    nearest = nearest_indices(times, [step.time for step in steps], config.limits.gap)
    if not nearest:
        raise RecordError(f"a gap in {topics.IMU.name}")
    # Steps of one burst may share a time, so whole recordings are matched by their order.
    start = nearest[0] - (times[nearest[0] - 1] == steps[0].time) * (nearest[0] > 0)
    if times[start : start + len(steps)] == [step.time for step in steps]:
        nearest = list(range(start, start + len(steps)))
    return recorded.along([estimates[i] for i in nearest])


def _estimates(
    recorded: RolloutMessages, states: list[Any], start: int, config: Config
) -> Iterator[Estimate]:
    """The estimates from state `start` on. Each state says which samples came for it, and when."""
    imus = _Recorded(recorded, topics.IMU, map(read_imu, recorded.decoded(topics.IMU)))
    joints = _Recorded(recorded, topics.JOINTS, map(read_joints, recorded.decoded(topics.JOINTS)))
    poses = _Recorded(recorded, topics.POSE, map(read_pose, recorded.decoded(topics.POSE)))
    estimator = Estimator(config.robot, config.estimator)
    estimator.restore(states[start].memory, states[start].memory_names)
    for index, ((bag_time, _), state) in enumerate(zip(recorded.entries[topics.STATE], states)):  # noqa: B905
        for samples, noted in ((joints, state.joint_samples), (poses, state.pose_samples)):
            for stamp, arrival in zip(noted[::2], noted[1::2], strict=True):
                sample = samples.pop(stamp, bag_time + arrival - state.arrival)
                if sample and index >= start:
                    estimator.on_other(sample, arrival)
        imu = imus.pop(seconds(state.header.stamp), bag_time) or imus.pop(0.0, bag_time)
        if imu and index >= start:
            yield estimator.on_imu(imu, state.arrival)


class _Recorded(Generic[S]):
    """A topic's samples by stamp, each to be taken once."""

    def __init__(
        self, recorded: RolloutMessages, topic: topics.Topic, samples: Iterable[S]
    ) -> None:
        self._by_stamp: dict[float, deque[tuple[float, S]]] = defaultdict(deque)
        for (time, _), sample in zip(recorded.entries[topic], samples, strict=True):
            self._by_stamp[sample.stamp].append((time, sample))

    def pop(self, stamp: float, time: float) -> S | None:
        """Of the samples with this stamp, the first that arrived nearest to `time`."""
        alike = self._by_stamp[stamp]
        if not alike:
            return None
        while len(alike) > 1 and abs(alike[1][0] - time) + TOGETHER < abs(alike[0][0] - time):
            alike.popleft()
        return alike.popleft()[1]
