"""From a task to a policy: iLQG, the basis fit, and a check of the fit on the model."""

from dataclasses import dataclass

import numpy as np

from ballbot_learning.control.closed_loop import ClosedLoop, predict
from ballbot_learning.control.cost import Cost
from ballbot_learning.control.ilqg import Ilqg, Plan
from ballbot_learning.control.policy import Policy
from ballbot_learning.control.task import PlannerSettings
from ballbot_learning.control.trajectory import Trajectory
from ballbot_learning.errors import PlanningError
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.robot.state import STATE_SIZE, WHEELS, Array

TORQUE_SHARES = (1.0, 0.95, 0.9, 0.85, 0.8, 0.75, 0.7)
"""A plan at the torque limit leaves none for feedback, so plans at these shares are tried too."""


@dataclass(frozen=True, eq=False)
class Design:
    """The optimal plan, the policy made from it, and what that policy does on the model."""

    plan: Plan
    policy: Policy
    predicted: Trajectory
    fitted_cost: float


def design(
    robot: Robot,
    cost: Cost,
    duration: float,
    settings: PlannerSettings = PlannerSettings(),
    start: Array | None = None,
) -> Design:
    """Design a policy on the model, from `start` or else from the zero state."""
    start = np.zeros(STATE_SIZE) if start is None else start
    limit = robot.wheels.max_torque
    solver = Ilqg(robot, cost, duration, settings.rate)
    optimal = plan = solver.solve(start, limit)
    if optimal.peak_torque <= TORQUE_SHARES[-1] * limit:
        policy = Policy.fit(plan, settings.basis_count)
    else:
        plan, policy = _with_reserve(solver, optimal, robot, cost, settings.basis_count)
    predicted = ClosedLoop(robot, duration, settings.rate)(policy, start)
    standing = Trajectory(np.array([0, duration]), np.array([start, start]), np.zeros((1, WHEELS)))
    if not cost(predicted) <= plan.cost + abs(plan.cost) + 0.02 * abs(cost(standing)) + 1e-3:
        raise PlanningError(
            f"the plan costs {optimal.cost:.6g}, but the model falls or strays under the "
            f"{settings.basis_count} Gaussians fitted to it; raise planner.basis_count, "
            "or make the task gentler"
        )
    return Design(optimal, policy, predicted, cost(predicted))


def _with_reserve(
    solver: Ilqg, optimal: Plan, robot: Robot, cost: Cost, basis_count: int
) -> tuple[Plan, Policy]:
    """The plan and the fit that do best on the model with delay."""
    plan = optimal
    start = optimal.trajectory.states[0]
    lowest = np.inf
    best = plan, Policy.fit(plan, basis_count)
    for share in TORQUE_SHARES:
        if plan.peak_torque > (limit := share * robot.wheels.max_torque):
            try:
                plan = solver.solve(start, limit)
            except PlanningError:
                break
        if plan.cost > lowest:
            break
        fitted = Policy.fit(plan, basis_count)
        for policy in (fitted, fitted.matched(plan.trajectory)):
            if (delayed := cost(predict(policy, robot, start))) < lowest:
                best, lowest = (plan, policy), delayed
    return best
