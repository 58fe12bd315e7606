"""From a task to a policy: iLQG, the basis fit, and a check of the fit on the model."""

from dataclasses import dataclass

import numpy as np

from ballbot_learning.control.closed_loop import ClosedLoop
from ballbot_learning.control.cost import Cost
from ballbot_learning.control.ilqg import Ilqg, Plan
from ballbot_learning.control.policy import Policy
from ballbot_learning.control.task import PlannerSettings
from ballbot_learning.control.trajectory import Trajectory
from ballbot_learning.errors import PlanningError
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.robot.state import STATE_SIZE, WHEELS, Array

TORQUE_SHARES = (0.9, 0.8, 0.7)
"""A plan at the torque limit leaves none for feedback, so its fit may fall. These come next."""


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
    closed_loop = ClosedLoop(robot, duration, settings.rate)
    standing = Trajectory(np.array([0, duration]), np.array([start, start]), np.zeros((1, WHEELS)))

    optimal = plan = solver.solve(start, limit)
    acceptable = optimal.cost + abs(optimal.cost) + 0.02 * abs(cost(standing)) + 1e-3
    shares = iter(TORQUE_SHARES)
    while True:
        policy = Policy.fit(plan, settings.basis_count)
        predicted = closed_loop(policy, start)
        if (fitted_cost := cost(predicted)) <= acceptable:
            return Design(optimal, policy, predicted, fitted_cost)
        share = next(shares, None)
        if share is None or np.abs(optimal.trajectory.torques).max() < TORQUE_SHARES[-1] * limit:
            raise PlanningError(
                f"the plan costs {optimal.cost:.4g}, but the model falls or strays under the "
                f"{settings.basis_count} Gaussians fitted to it; raise planner.basis_count, "
                "or make the task gentler"
            )
        plan = solver.solve(start, share * limit)
