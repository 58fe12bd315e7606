"""From a task to a policy: iLQG, the basis fit, and a check of the fit on the model."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ballbot_learning.control.caution import bearing_delay, with_balancing_gains, with_less_lean
from ballbot_learning.control.closed_loop import ClosedLoop, predict
from ballbot_learning.control.cost import Cost
from ballbot_learning.control.ilqg import Ilqg, Plan
from ballbot_learning.control.policy import Policy
from ballbot_learning.control.task import PlannerSettings
from ballbot_learning.control.trajectory import Trajectory
from ballbot_learning.control.tuning import Simulation, best_tuned, tuned
from ballbot_learning.errors import PlanningError
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.robot.state import STATE_SIZE, WHEELS, Array

TORQUE_SHARES = (1.0, 0.95, 0.9, 0.85, 0.8, 0.75, 0.7)
"""A plan at the torque limit leaves none for feedback, so plans at these shares are tried too."""
POOR_FIT = 1.5
"""A policy that costs this many times as much as its plan is worth tuning."""
LONG_PLAN, TRIAL_STEPS, TRIAL_PASSES = 2500, 800, 150
"""A plan of more steps is first tried with fewer, and must then converge in so many passes."""
LOWEST_RATE = 20.0
"""Of that first try, in Hz."""


@dataclass(frozen=True, eq=False)
class Design:
    """The optimal plan, the policy made from it, and what that policy does on the model.

    A policy that is `held_back` is made from another plan, since the optimal one breaks a limit.
    """

    plan: Plan
    policy: Policy
    predicted: Trajectory
    fitted_cost: float
    held_back: bool = False


def design(
    robot: Robot,
    cost: Cost,
    duration: float,
    settings: PlannerSettings = PlannerSettings(),
    start: Array | None = None,
    lean_share: float = 1.0,
    twins: Sequence[Simulation] = (),
) -> Design:
    """Design a policy on the model, from the state `start` or else from the zero state.

    iLQG plans over the `duration`, in s, and the Gaussian basis is fitted to its law. If the model
    then falls or strays under the fit, that raises `PlanningError`. A `lean_share` below 1 makes
    the plan gentler than the optimal one, by keeping it near that share of its largest lean, and
    prefers the feedback of the balancing law. `twins` know more than the model does: the
    feedforward is tuned on the first, and the feedback is the one that does best on all.
    """
    start = np.zeros(STATE_SIZE) if start is None else start
    limit, basis_count = robot.torque_limit, settings.basis_for(duration)
    if duration * settings.rate > LONG_PLAN:
        # A task that is too hard is so at any rate, and at a low one that shows in seconds.
        rate = max(LOWEST_RATE, TRIAL_STEPS / duration)
        Ilqg(robot, cost, duration, rate, TRIAL_PASSES).solve(start, limit)
    solver, priced = Ilqg(robot, cost, duration, settings.rate), cost
    optimal = plan = solver.solve(start, limit)
    if lean_share < 1:
        priced = with_less_lean(cost, optimal, robot, lean_share)
        solver = Ilqg(robot, priced, duration, settings.rate)
        optimal = plan = solver.solve(start, limit)
    if optimal.peak_torque <= TORQUE_SHARES[-1] * limit:
        fitted = Policy.fit(bearing_delay(solver, plan, robot), basis_count)
    else:
        plan, fitted = _with_reserve(solver, optimal, robot, cost, basis_count)
    firm = Policy.fit(with_balancing_gains(plan, robot), basis_count)
    policies = (firm, fitted) if lean_share < 1 else (fitted, firm)
    if twins:
        best = best_tuned(policies, twins, priced)
        found = best and (best, twins[0](best))
    else:
        run = functools.partial(ClosedLoop(robot, duration, settings.rate), start=start)
        found = _first_faithful(policies, plan, run, robot, cost, priced)
    if not found:
        raise PlanningError(
            f"the plan costs {optimal.cost:.6g}, but the model falls or strays under the "
            f"{basis_count} Gaussians fitted to it; raise planner.basis_count, "
            "or make the task gentler"
        )
    policy, predicted = found
    return Design(optimal, policy, predicted, cost(predicted))


def _first_faithful(
    policies: Sequence[Policy], plan: Plan, run: Simulation, robot: Robot, cost: Cost, priced: Cost
) -> tuple[Policy, Trajectory] | None:
    """The first that costs about twice its plan at most, and its motion.

    A poor one is tuned on `priced`.
    """
    times, start = plan.trajectory.times[[0, -1]], plan.trajectory.states[0]
    standing = Trajectory(times, np.array([start] * 2), np.zeros((1, WHEELS)))
    acceptable = plan.cost + abs(plan.cost) + 0.02 * abs(cost(standing)) + 1e-3
    for policy in policies:
        along = run(policy)
        if POOR_FIT * abs(plan.cost) < cost(along) < np.inf:
            # On a light robot, the fit's small errors in torque add up to large ones in motion.
            both = policy, tuned(policy, run, priced)
            policy = min(both, key=lambda each: cost(predict(each, robot, start)))
            along = run(policy)
        if cost(along) <= acceptable:
            return policy, along
    return None


def _with_reserve(
    solver: Ilqg, optimal: Plan, robot: Robot, cost: Cost, basis_count: int
) -> tuple[Plan, Policy]:
    """The plan and the fit that do best on the model with delay."""
    plan = optimal
    start = optimal.trajectory.states[0]
    lowest = np.inf
    best = plan, Policy.fit(bearing_delay(solver, plan, robot), basis_count)
    for share in TORQUE_SHARES:
        if plan.peak_torque > (limit := share * robot.torque_limit):
            try:
                plan = solver.solve(start, limit)
            except PlanningError:
                break
        if plan.cost > lowest:
            break
        fitted = Policy.fit(bearing_delay(solver, plan, robot), basis_count)
        for policy in (fitted, fitted.matched(plan.trajectory)):
            if (delayed := cost(predict(policy, robot, start))) < lowest:
                best, lowest = (plan, policy), delayed
    return best
