"""`refit`: fit the model to the rollouts so far, plan again, and try the result."""

import math
from dataclasses import replace

import numpy as np

from ballbot_learning.control.planner import design
from ballbot_learning.control.policy import Policy
from ballbot_learning.errors import PlanningError
from ballbot_learning.learning.identification import Fit, Identification
from ballbot_learning.learning.method import Method, Problem, Rollout
from ballbot_learning.learning.settings import LearningSettings
from ballbot_learning.robot.dynamics import rest_state

WORTHWHILE_GAIN = 0.02
PATIENCE = 2
"""It stops after this many tries in a row that gain less than `WORTHWHILE_GAIN`."""
SHORTEST_ROLLOUT = 0.3


class Refit(Method):
    """A new policy replaces the present one only if it costs less on the robot.

    An aborted rollout still shows how the robot moves, so the fit uses it up to the abort.
    """

    explores = False

    def __init__(self, problem: Problem, policy: Policy, settings: LearningSettings) -> None:
        super().__init__(problem, policy, settings)
        self._identification = Identification(problem.robot)
        self._rollouts: list[Rollout] = []
        self._fit: Fit | None = None
        self._cost, self._idle_tries, self._stop = math.inf, 0, ""

    def observe(self, rollout: Rollout) -> None:
        """Keep the rollout for the fit; the last one of the present policy is the cost to beat."""
        if rollout.trajectory.times[-1] >= SHORTEST_ROLLOUT:
            self._rollouts.append(rollout)
        if np.array_equal(rollout.policy.parameters, self.policy.parameters):
            self._cost = rollout.score(self.problem.cost)

    def ask(self) -> list[Policy]:
        """The policy planned on a fresh fit, from the lean at which that model rests."""
        if self._idle_tries >= PATIENCE or not self._rollouts:
            return []
        self._fit = self._identification.fit(self._rollouts)
        self.model, problem = self._fit.robot, self.problem
        settings = replace(problem.planner, basis_count=len(self.policy.parameters))
        try:
            planned = design(
                self.model, problem.cost, problem.duration, settings, rest_state(self.model)
            )
        except PlanningError as error:
            self._stop = f"no plan for the fitted model: {error}"
            return []
        return [planned.policy]

    def tell(self, rollouts: list[Rollout]) -> None:
        """Keep the tried policy if it did better."""
        (rollout,) = rollouts
        cost = rollout.score(self.problem.cost)
        gained = cost < self._cost - WORTHWHILE_GAIN * abs(self._cost)
        self._idle_tries = 0 if gained else self._idle_tries + 1
        if cost < self._cost and not rollout.aborted:
            self.policy = rollout.policy
        self.observe(rollout)

    def findings(self) -> list[str]:
        """The fitted values, each with its standard error."""
        return (self._fit.findings() if self._fit else []) + ([self._stop] if self._stop else [])
