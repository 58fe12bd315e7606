"""Planning within the limits: what iLQG may not do gets a price."""

from collections.abc import Sequence
from dataclasses import replace

import casadi
import numpy as np

from ballbot_learning.control.caution import LEAN_PRICE
from ballbot_learning.control.cost import Cost
from ballbot_learning.control.ilqg import Plan
from ballbot_learning.control.planner import Design, design
from ballbot_learning.control.task import PlannerSettings
from ballbot_learning.control.trajectory import Trajectory
from ballbot_learning.control.tuning import Simulation
from ballbot_learning.errors import PlanningError
from ballbot_learning.robot.compiled import Symbolic
from ballbot_learning.robot.dynamics import rest_state
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.robot.state import Array, BallAnglePose, positions
from ballbot_learning.safety.envelope import Envelope
from ballbot_learning.safety.limits import Limits
from ballbot_learning.safety.screening import PolicyScreen

SHARES = (0.9, 0.75, 0.6)
"""A plan that breaks a limit is made again, with a price on all beyond these shares of each."""
MOST_MISS, MOST_COST = 0.1, 3.0
"""Such a plan still does its task if it ends within so many m of where the optimal one does, and
costs at most so many times as much."""


class LimitedPlanner:
    """Designs as `design` does, but within the limits where the task can be done there.

    Where it cannot, the optimal policy is returned, and screening refuses that. Either way the
    design's `plan` is the optimal one.
    """

    def __init__(self, limits: Limits) -> None:
        self._limits, self._screen = limits, PolicyScreen(limits)

    def __call__(
        self,
        robot: Robot,
        cost: Cost,
        duration: float,
        settings: PlannerSettings = PlannerSettings(),
        start: Array | None = None,
        lean_share: float = 1.0,
        twins: Sequence[Simulation] = (),
    ) -> Design:
        """The design on a model. One that is made again starts from the lean at rest."""
        optimal = design(robot, cost, duration, settings, start, lean_share, twins)
        radius = robot.ball.radius
        if not self._screen.violation(optimal.policy, robot) or self._hopeless(
            optimal.plan, radius
        ):
            return optimal
        envelope = self._screen.envelope(robot)
        for share in SHARES:
            priced = with_limits(cost, envelope, share, optimal.plan.cost / duration)
            try:
                rest = rest_state(robot)
                found = design(robot, priced, duration, settings, rest, lean_share, twins)
            except PlanningError:
                break
            if not _does_the_task(found.plan.trajectory, optimal.plan, cost, radius):
                break
            if not self._screen.violation(found.policy, robot):
                fitted_cost = cost(found.predicted)
                return replace(found, plan=optimal.plan, fitted_cost=fitted_cost, held_back=True)
        return optimal

    def _hopeless(self, plan: Plan, radius: float) -> bool:
        """Whether a plan ends outside the room, or further off than the speed limit reaches."""
        along, limits = plan.trajectory, self._limits
        end = positions(along.states, radius)[-1]
        return limits.room.clearance(*end) < 0 or np.hypot(*end) > limits.speed * along.times[-1]


def _does_the_task(along: Trajectory, optimal: Plan, cost: Cost, radius: float) -> bool:
    miss = np.hypot(*positions(along.states - optimal.trajectory.states, radius)[-1])
    return miss <= MOST_MISS and cost(along) - optimal.cost <= (MOST_COST - 1) * abs(optimal.cost)


def with_limits(
    cost: Cost,
    envelope: Envelope,
    share: float,
    cost_rate: float,
    start: BallAnglePose = BallAnglePose(),
) -> Cost:
    """The cost with a price on all beyond a `share` of the limits, from a `start` in the room.

    The price is in proportion to `cost_rate`, that of the optimal plan for each second.
    """

    def excess(state: Symbolic, torque: Symbolic) -> Symbolic:
        in_room = casadi.vertcat(*start.inverse().express(casadi.vertsplit(state)))
        return envelope.excess(in_room, torque, share)

    return cost.with_price(excess, 10 * LEAN_PRICE * abs(cost_rate))
