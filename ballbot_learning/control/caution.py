"""Making an optimal plan fit for a real robot: less lean, and feedback that bears a delay."""

from dataclasses import replace

import casadi
import numpy as np

from ballbot_learning.control.cost import Cost
from ballbot_learning.control.ilqg import Ilqg, Plan
from ballbot_learning.control.lqr import FIRM_POSITION_WEIGHT, at_headings, crossover, lqr_gain
from ballbot_learning.robot.compiled import Symbolic
from ballbot_learning.robot.drives import loop_delay
from ballbot_learning.robot.dynamics import rest_state
from ballbot_learning.robot.linear import linearise
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.robot.state import (
    PITCH,
    PITCH_RATE,
    ROLL,
    ROLL_RATE,
    WHEELS,
    YAW,
    YAW_RATE,
)

FEEDBACK_PHASE = 0.55
"""The phase, in rad, that the loop's delay may take at the crossover of a policy's feedback."""
LEAN_PRICE = 10.0
"""Of a lean whose square is twice the allowed one, throughout; as a multiple of the plan's cost."""
_ACCELERATION_PRICES = 1e-4 * 2.5 ** np.arange(16)


def with_less_lean(cost: Cost, plan: Plan, robot: Robot, share: float) -> Cost:
    """The cost with a price on all lean and torque beyond a `share` of the plan's largest.

    The lean is tilt + tilt' / pole, at which the robot could at best be stopped. Without the bound
    on torque, the plan would kick the robot into that lean.
    """
    rest, pole, along = rest_state(robot)[[ROLL, PITCH]], linearise(robot).pole, plan.trajectory
    leans = along.states[:, [ROLL, PITCH]] - rest + along.states[:, [ROLL_RATE, PITCH_RATE]] / pole
    most = share * np.linalg.norm(leans, axis=1).max() + 1e-6
    most_torque = share * np.linalg.norm(along.torques, axis=1).max() + 1e-6

    def excess(state: Symbolic, torque: Symbolic) -> Symbolic:
        lean = state[[ROLL, PITCH]] - rest + state[[ROLL_RATE, PITCH_RATE]] / pole
        return casadi.vertcat(casadi.sumsqr(lean / most), casadi.sumsqr(torque / most_torque)) - 1

    return cost.with_price(excess, LEAN_PRICE * abs(plan.cost) / along.times[-1])


def bearing_delay(solver: Ilqg, plan: Plan, robot: Robot) -> Plan:
    """The plan, with feedback that is no quicker than the loop's delay allows.

    iLQG knows of no delay, and on a light robot torque is so cheap that its feedback would shake
    the body. So the angular acceleration that feedback causes gets a price, which rises until the
    crossover is low enough. No law is slower than twice the unstable pole.
    """
    linear = linearise(robot)
    highest = max(FEEDBACK_PHASE / loop_delay(robot), 2.3 * linear.pole)
    effect = linear.b[[ROLL_RATE, PITCH_RATE, YAW_RATE]]
    softer = (
        solver.softened(plan, np.zeros((WHEELS, WHEELS))) if robot.drive.coulomb_friction else plan
    )
    for price in _ACCELERATION_PRICES:
        if crossover(robot, softer.gains[::5]) <= highest:
            break
        softer = solver.softened(plan, price * effect.T @ effect)
    return softer


def with_balancing_gains(plan: Plan, robot: Robot) -> Plan:
    """The plan, with the feedback of the firm balancing law.

    Where torque is dear, as on a heavy robot, the optimal feedback barely holds the robot up, and
    lets go of it before the end.
    """
    gain = lqr_gain(robot, 1 / robot.imu.rate, position_weight=FIRM_POSITION_WEIGHT)
    return replace(plan, gains=at_headings(gain, plan.trajectory.states[:-1, YAW]))
