"""What a learner is given: the model, the cost and the duration."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

from ballbot_learning.control.cost import Cost
from ballbot_learning.control.planner import Design, design
from ballbot_learning.control.task import PlannerSettings
from ballbot_learning.robot.parameters import Robot


@dataclass(frozen=True, eq=False)
class Problem:
    """All that a learner knows before the first rollout: the model, the cost, the time in s.

    `designer` is the function `design`, or one like it that knows the limits.
    """

    robot: Robot
    cost: Cost
    duration: float
    planner: PlannerSettings = PlannerSettings()
    designer: Callable[..., Design] = design

    @functools.cached_property
    def design(self) -> Design:
        """The iLQG policy for the model."""
        return self.designer(self.robot, self.cost, self.duration, self.planner)
