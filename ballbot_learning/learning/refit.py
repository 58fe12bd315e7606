"""`refit`: fit the model to the rollouts so far, plan again, and try the result."""

from dataclasses import replace

import numpy as np

from ballbot_learning.control.closed_loop import predict
from ballbot_learning.control.policy import Policy
from ballbot_learning.errors import ConfigError, PlanningError
from ballbot_learning.learning.identification import Fit, Identification
from ballbot_learning.learning.method import Method, Rollout
from ballbot_learning.learning.problem import Problem
from ballbot_learning.learning.settings import LearningSettings
from ballbot_learning.robot.dynamics import rest_state, resting_at
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.robot.state import PITCH, ROLL

WORTHWHILE_GAIN = 0.02
MOST_IDLE_TRIES = 2
"""It stops after this many tries in a row that gain less than `WORTHWHILE_GAIN`."""
SCATTER = 0.25
"""Rollouts of one policy differ by about this share of the cost that the model does not explain."""
MOST_ABORTED_TRIES = 4
"""The same while no policy has run to its end."""
GENTLER = 0.85
"""After each of its tries that is aborted, it plans with this share of the lean."""
SHORTEST_ROLLOUT = 0.15
"""In s. One that is aborted sooner is not fitted to."""
MOST_HELD_OUT = 11
"""A fit is tested on at most this many of the rollouts after it."""


class Refit(Method):
    """The model-based method: it fits the robot to all rollouts, and plans on that fit.

    A new policy replaces the present one only if it costs less on the robot. An aborted rollout
    still shows how the robot moves, so the fit uses it up to the abort.
    """

    explores = False

    def __init__(self, problem: Problem, policy: Policy, settings: LearningSettings) -> None:
        super().__init__(problem, policy, settings)
        self._identification = Identification(problem.robot)
        self._rollouts: list[Rollout] = []
        self._fit: Fit | None = None
        self._fitted_on = 0
        self._offered: Robot | None = None
        self._findings: list[str] = []
        self._cost: float | None = None
        self._idle_tries, self._stop = 0, ""
        self._lean_share = 1.0

    def observe(self, rollout: Rollout) -> None:
        """Test the last fit on the rollout, and keep it for the next.

        The last rollout of the present policy has the cost to beat.
        """
        if rollout.trajectory.times[-1] >= SHORTEST_ROLLOUT:
            self._rollouts.append(rollout)
            if self._fit:
                self._validate(self._fit, self._rollouts[self._fitted_on :][:MOST_HELD_OUT])
        elif not self._rollouts:  # Too short to fit to, it still shows the lean at rest.
            self.model = resting_at(
                self.model, *rollout.trajectory.states[0, [ROLL, PITCH]].tolist()
            )
        if np.array_equal(rollout.policy.parameters, self.policy.parameters):
            self._cost = rollout.score(self.problem.cost)

    def ask(self) -> list[Policy]:
        """The policy planned on a fresh fit, unless it promises less than the noise."""
        patience = MOST_ABORTED_TRIES if self._cost is None else MOST_IDLE_TRIES
        if self._idle_tries >= patience:
            return []
        if self._rollouts:
            self._fit = self._identification.fit(self._rollouts)
            self.model, self._fitted_on = self._fit.robot, len(self._rollouts)
        policy = self._planned()
        return [policy] if policy and self._promises_a_gain(policy) else []

    def _planned(self) -> Policy | None:
        """The policy for the present model, from the lean at which that rests."""
        problem = self.problem
        planner = replace(problem.planner, basis_count=len(self.policy.parameters))
        # Much dry friction can keep iLQG from converging, and a plan without it is still a plan.
        smooth = replace(self.model, drive=replace(self.model.drive, coulomb_friction=0.0))
        for model in dict.fromkeys([self.model, smooth]):
            try:
                start, self._stop = rest_state(model), ""
                return problem.designer(
                    model, problem.cost, problem.duration, planner, start, self._lean_share
                ).policy
            except PlanningError as error:
                self._stop = f"no plan for the fitted model: {error}"
        return None

    def _promises_a_gain(self, policy: Policy) -> bool:
        if self._cost is None:
            return True
        old, new = (self.problem.cost(predict(each, self.model)) for each in (self.policy, policy))
        noise = max(WORTHWHILE_GAIN * abs(self._cost), SCATTER * abs(self._cost - old))
        return not old - new < noise

    def tell(self, rollouts: list[Rollout]) -> None:
        """Keep the tried policy if it did better."""
        (rollout,) = rollouts
        cost, best = rollout.score(self.problem.cost), self._cost
        self._idle_tries += 1
        if cost is None:
            self._lean_share *= GENTLER
        if cost is not None and (best is None or cost < best):
            self.policy = rollout.policy
            if best is None or cost < best - WORTHWHILE_GAIN * abs(best):
                self._idle_tries = 0
        self.observe(rollout)

    def fitted_robot(self) -> Robot | None:
        """The last fit that was tested, if it passed."""
        return self._offered

    def findings(self) -> list[str]:
        """That fit's values, each with its standard error, and how its test went."""
        return self._findings + ([self._stop] if self._stop else [])

    def _validate(self, fit: Fit, held_out: list[Rollout]) -> None:
        """Offer a fit only if it predicts rollouts that it has not seen better than the prior."""
        ratio = self._identification.error_ratio(fit, held_out)
        test = (
            f"on rollouts that it has not seen ({len(held_out)}), the fit errs by {ratio:.0%} "
            "of what your model does"
        )
        self._offered, self._findings = None, [f"{test}, so it is not offered"]
        radii = self._rollouts[-1].radii
        measured = [
            f"{name} radius {1e3 * radius:.1f} mm, by the outside pose"
            for name, radius in zip(("ball", "wheel"), radii, strict=True)
            if radius
        ]
        if ratio < 1:
            try:
                robot = fit.robot.with_radii(*radii)
                robot.checked()
                self._offered, self._findings = robot, [*fit.findings(), *measured, test]
            except ConfigError as error:
                self._findings = [f"the fit is not offered, as its {error}"]
