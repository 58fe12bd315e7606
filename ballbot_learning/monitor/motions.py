"""The typical motion of a run's first and learned policy, and its figures."""

import math
from typing import NamedTuple

import numpy as np

from ballbot_learning.control.trajectory import Trajectory
from ballbot_learning.experiment.protocol import Purpose
from ballbot_learning.experiment.records import Record, driven_for
from ballbot_learning.experiment.summary import curve_records
from ballbot_learning.robot.state import Array, positions, tilts
from ballbot_learning.runs.rollout_store import RolloutStore
from ballbot_learning.runs.run import Run


class Motion(NamedTuple):
    """A rollout of the "initial" or the "learned" `policy`. Its `path` is n x 2, in m."""

    policy: str
    record: Record
    along: Trajectory
    path: Array
    goal: tuple[float, float]

    @property
    def name(self) -> str:
        """For a legend or a table."""
        return f"{self.policy} (rollout {self.record.id})"

    @property
    def figures(self) -> list[str]:
        """The miss in cm, the peak tilt in degrees and the peak torque in N m, as text."""
        miss = f"{100 * math.dist(self.path[-1], self.goal):.1f}"
        return [
            "aborted" if self.record.cost is None else miss,
            f"{math.degrees(tilts(self.along.states).max()):.1f}",
            f"{np.abs(self.along.torques).max():.2f}",
        ]


def typical_motions(run: Run, store: RolloutStore) -> list[Motion]:
    """The rollout of median cost of the initial policy, and that of the learned one."""
    records, config, motions = run.records, run.config, []
    initial = driven_for(records, Purpose.INITIAL) or curve_records(records, config.learning)[:1]
    learned = driven_for(records, Purpose.FINAL) or driven_for(records, Purpose.EVALUATE)[1:][-1:]
    for policy, driven in (("initial", initial), ("learned", learned)):
        if driven:
            median = sorted(driven, key=lambda each: (each.cost is None, each.cost))[
                len(driven) // 2
            ]
            along = store.rollout(median.id).trajectory
            path = positions(along.states, config.robot.ball.radius)
            motions.append(Motion(policy, median, along, path, config.task.goal))
    return motions
