"""The ask/tell interface that every learning method implements."""

import abc
import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ballbot_learning.control.cost import Cost
from ballbot_learning.control.policy import Policy
from ballbot_learning.control.trajectory import Trajectory
from ballbot_learning.learning.exploration import noise_scale
from ballbot_learning.learning.problem import Problem
from ballbot_learning.learning.settings import LearningSettings
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.robot.state import Array


@dataclass(frozen=True, eq=False)
class Rollout:
    """A policy that ran, with the estimated states and the commanded torques that it gave.

    `radii` are the ball's and the wheels' in m, where an outside pose has shown them, and else 0.
    `assist` is what the controller added to each torque, for a slope and for weak drives. The
    `approach` is the balancing and the drive home that came before, in the rollout's frame.
    """

    policy: Policy
    trajectory: Trajectory
    aborted: bool = False
    radii: Sequence[float] = (0.0, 0.0)
    assist: Array | float = 0.0
    approach: Trajectory | None = None

    def score(self, cost: Cost) -> float | None:
        """The rollout's cost. An aborted one has none: it would look cheap for being short."""
        return None if self.aborted else cost(self.trajectory)


Recording = Rollout | Trajectory
"""From an earlier run or bag: a rollout, or a stretch of driving with its whole torques."""


class Method(abc.ABC):
    """A way to improve a policy from rollouts. A subclass implements `ask` and `tell`.

    It is made with the `problem`, the first `policy` and the `learning` `settings`. Its whole
    state must follow from those and the rollouts that it is told, since a resumed or replayed run
    builds it again. So it draws from `random`, which has the run's seed.

    Every policy is screened on `model` before it runs, so a rollout may come back with a safer
    policy than was asked for.
    """

    explores = True
    """Whether `ask` perturbs the policy, which then needs a noise-free rollout to be judged."""
    extra_rollouts = 0
    """How many more policies than usual the next `ask` gives. Only the progress bar needs it."""

    def __init__(self, problem: Problem, policy: Policy, settings: LearningSettings) -> None:
        self.problem, self.settings = problem, settings
        self.policy = policy
        self.model = problem.robot
        self.random = np.random.default_rng([settings.seed, 1])

    @functools.cached_property
    def scale(self) -> Array:
        """A standard deviation for exploring each of `policy.parameters`, in the same shape."""
        return noise_scale(self.problem, self.policy, self.settings)

    @abc.abstractmethod
    def ask(self) -> list[Policy]:
        """The policies to run next; none if there is nothing more to gain."""

    @abc.abstractmethod
    def tell(self, rollouts: list[Rollout]) -> None:
        """Update `policy` from the rollouts that answer the last `ask`."""

    def observe(self, rollout: Rollout) -> None:  # noqa: B027
        """See a rollout that was not asked for: a noise-free one, or one of an earlier run."""

    def recall(self, recordings: Sequence[Recording]) -> None:
        """See, before all else, what earlier runs and bags hold. By default, `observe` rollouts."""
        for recording in recordings:
            if isinstance(recording, Rollout):
                self.observe(recording)

    def revert_to(self, policy: Policy) -> None:
        """Go on from this earlier policy, since the last one was aborted."""
        self.policy = policy

    def fitted_robot(self) -> Robot | None:
        """A model of the robot that has proved better than the user's, if the method has one."""
        return None

    def findings(self) -> list[str]:
        """What the method has found out about the robot, in sentences."""
        return []
