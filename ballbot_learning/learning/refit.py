"""`refit`: fit the model to all the motion so far, plan again, and try the result."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ballbot_learning.control.policy import Policy
from ballbot_learning.errors import ConfigError, PlanningError
from ballbot_learning.learning.evidence import Evidence
from ballbot_learning.learning.fit import Fit
from ballbot_learning.learning.identification import Identification
from ballbot_learning.learning.method import Method, Recording, Rollout
from ballbot_learning.learning.problem import Problem
from ballbot_learning.learning.settings import LearningSettings
from ballbot_learning.learning.stretch import SHORTEST_STRETCH, Stretch
from ballbot_learning.learning.twin import Twin
from ballbot_learning.robot.dynamics import rest_state
from ballbot_learning.robot.parameters import Robot

WORTHWHILE_GAIN = 0.02
MOST_IDLE_TRIES = 2
"""It stops after this many tries in a row that gain less than `WORTHWHILE_GAIN`."""
MOST_ABORTED_TRIES = 4
"""The same while no policy has run to its end."""
SCATTER = 0.25
"""Rollouts of one policy differ by about this share of the cost that the model does not explain."""
GENTLER = 0.85
"""After each of its tries that is aborted, it plans with this share of the lean."""
MOST_HELD_OUT = 11
"""A fit is tested on at most this many of the rollouts after it."""


class Refit(Method):
    """The model-based method: it fits robot and floor to all it has seen, and plans on that fit.

    A new policy replaces the present one only if it costs less on the robot. An aborted rollout
    still shows how the robot moves, so the fit uses it up to the abort.
    """

    explores = False

    def __init__(self, problem: Problem, policy: Policy, settings: LearningSettings) -> None:
        super().__init__(problem, policy, settings)
        self._identification, self._evidence = (
            Identification(problem.robot),
            Evidence(problem.robot),
        )
        self._fit: Fit | None = None
        self._held_out: list[Stretch] = []
        self._offered: Robot | None = None
        self._findings: list[str] = []
        self._cost: float | None = None
        self._idle_tries, self._stop = 0, ""
        self._lean_share = 1.0

    def recall(self, recordings: Sequence[Recording]) -> None:
        """Keep them for the fit."""
        self._evidence.recall(recordings)

    def observe(self, rollout: Rollout) -> None:
        """Test the last fit on the rollout, and keep it for the next.

        The last rollout of the present policy has the cost to beat.
        """
        self._evidence.add(rollout)
        testable = rollout.trajectory.times[-1] >= SHORTEST_STRETCH
        if self._fit and testable and len(self._held_out) < MOST_HELD_OUT:
            self._held_out.append(self._evidence.stretches[-1])
            self._validate(self._fit, rollout.radii)
        if np.array_equal(rollout.policy.parameters, self.policy.parameters):
            self._cost = rollout.score(self.problem.cost)

    def ask(self) -> list[Policy]:
        """The policy planned on a fresh fit, unless it promises less than the noise."""
        patience = MOST_ABORTED_TRIES if self._cost is None else MOST_IDLE_TRIES
        if self._idle_tries >= patience:
            return []
        evidence = self._evidence
        self._fit, self._held_out = self._identification.fit(evidence.for_a_fit()), []
        twin = Twin(self._fit, evidence.rollouts, evidence.minutes_at_next(self.problem.duration))
        self.model = twin.robot
        policy = self._planned(twin)
        return [policy] if policy and self._promises_a_gain(policy, twin) else []

    def _planned(self, twin: Twin) -> Policy | None:
        """The policy for the present model, from the lean at which that rests."""
        problem = self.problem
        planner = replace(problem.planner, basis_count=len(self.policy.parameters))
        # Much dry friction can keep iLQG from converging, and a plan without it is still a plan.
        for model in dict.fromkeys([self.model, self.model.without_dry_friction()]):
            try:
                task, self._stop = (problem.cost, problem.duration, planner, rest_state(model)), ""
                return problem.designer(model, *task, self._lean_share, twin.simulations).policy
            except PlanningError as error:
                self._stop = f"no plan for the fitted model: {error}"
        return None

    def _promises_a_gain(self, policy: Policy, twin: Twin) -> bool:
        if self._cost is None:
            return True
        cost, expected = self.problem.cost, twin.simulations[0]
        unexplained = self._cost - cost(twin.without_remainder(self.policy))
        noise = WORTHWHILE_GAIN * abs(self._cost) + SCATTER * abs(unexplained)
        promised = cost(expected(self.policy)) - cost(expected(policy))
        return not promised < noise * (1 + self._idle_tries)  # The last promise was not kept.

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
        """That fit's values, each with its interval, and how its test went."""
        return self._findings + ([self._stop] if self._stop else [])

    def _validate(self, fit: Fit, radii: Sequence[float]) -> None:
        """Offer a fit only if it predicts rollouts that it has not seen better than the prior."""
        ratio = self._identification.error_ratio(fit, self._held_out)
        test = (
            f"on rollouts that it has not seen ({len(self._held_out)}), the fit errs by "
            f"{ratio:.0%} of what your model does"
        )
        self._offered, self._findings = None, [f"{test}, so it is not offered"]
        measured = [
            f"{name} radius {1e3 * radius:.1f} mm, by the outside pose"
            for name, radius in zip(("ball", "wheel"), radii, strict=True)
            if radius
        ]
        if ratio < 1:
            try:
                robot = fit.for_a_file().with_radii(*radii)
                robot.checked()
                self._offered, self._findings = robot, [*fit.findings(), *measured, test]
            except ConfigError as error:
                self._findings = [f"the fit is not offered, as its {error}"]
