"""iLQG with a control-limited backward pass.

After Todorov and Li (2005). Each pass is a compiled step that CasADi repeats over the horizon, so
no Python runs per time step. The cost is the user's, and CasADi interprets it.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import casadi
import numpy as np
from casadi import SX

from ballbot_learning.control.cost import Cost, eased
from ballbot_learning.control.ilqg_steps import expansion, forward_step, riccati_step
from ballbot_learning.control.lqr import at_headings, lqr_gain
from ballbot_learning.control.trajectory import Trajectory
from ballbot_learning.errors import PlanningError
from ballbot_learning.robot.compiled import Compiled, Recurrence, Symbolic, function
from ballbot_learning.robot.dynamics import rest_state
from ballbot_learning.robot.motion import constants_of
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.robot.state import PITCH, ROLL, STATE_SIZE, WHEELS, YAW, Array

MAX_PASSES = 200
"""Backward passes in one descent."""
TOLERANCE = 1e-4
"""Stop when another iteration promises less than this share of the cost."""
CRAWLING, CRAWL_TOLERANCE = 20, 2e-3
"""After so many passes this share is enough. Dry friction holds a slow wheel, and a plan that makes
use of that improves by a hair for hundreds of passes."""
STEP_SIZES = 0.5 ** np.arange(10)
"""The shares of a step that the line search tries."""
_MIN_DAMPING = 1e-3
_MAX_DAMPING = 1e4
_PENALTIES = (3, 30, 300, 3e3, 3e4)
"""The rising prices of exceeding the torque limit, relative to the plan's own cost."""
_TOO_HARD = "the task is too hard for this robot; allow more time, or move the goal closer"
_OWN_COST = (
    ". Or the cause is the cost {}: it must be finite wherever the robot may go, have a minimum, "
    "and hold the robot upright at the end"
)


@dataclass(frozen=True, eq=False)
class Plan:
    """A locally optimal motion with its feedback law, for n steps:

    u = torques[k] + gains[k] (x - states[k])        gains is n x 3 x 10
    """

    trajectory: Trajectory
    gains: Array
    cost: float
    iterations: int = 0

    @property
    def peak_torque(self) -> float:
        """The largest torque of any wheel."""
        return float(np.abs(self.trajectory.torques).max())


class _Bounds(NamedTuple):
    """Torque is clipped at `hard`, and costs `penalty` times its squared excess over `soft`."""

    hard: Symbolic = np.inf
    soft: Symbolic = 0.0
    penalty: Symbolic = 0.0


class Ilqg:
    """The solver for one robot, cost and horizon. It gives up after so many `passes` in all.

    With n = duration * rate steps of length Δt, it finds a local solution of

        minimise    h(x[n]) + Σ l(k Δt, x[k], u[k]) Δt
        subject to  x[k + 1] = RK4(x[k], u[k])  and  |u[k]| ≤ max_torque

    Each iteration linearises the model along the plan, finds the best change for the cost's
    quadratic expansion (`riccati_step`), and searches along that change on the nonlinear model.
    """

    def __init__(
        self, robot: Robot, cost: Cost, duration: float, rate: float, passes: int = 10_000
    ) -> None:
        steps = round(duration * rate)
        self._times = np.linspace(0, duration, steps + 1)
        self._period, state = duration / steps, SX.sym("x", STATE_SIZE)
        self._constants, self._smooth = _row(robot), _row(robot.without_dry_friction())
        self._passes_left = passes
        self._advice = _TOO_HARD + (_OWN_COST.format(cost.name) if cost.name else "")
        self._rest = rest_state(robot)
        self._lqr = lqr_gain(robot, self._period)
        self._forward = Recurrence(forward_step(), steps)
        self._backward = Recurrence(riccati_step(), steps)
        self._running, self._expanded = (
            Compiled(each.map(steps)) for each in _step_cost(cost, self._period)
        )
        terminal = cost.terminal(state)
        hessian, gradient = casadi.hessian(terminal, state)
        outputs = [terminal, gradient, hessian, expansion(gradient, hessian)]
        self._terminal = Compiled(function([state], outputs))

    def solve(self, start: Array, max_torque: float, guide: Array | None = None) -> Plan:
        """Find a locally optimal plan from `start` that keeps within `max_torque`.

        The search begins with the LQR along a `guide` of n x 10 states, if there is one.
        """
        guess = self._first_guess(start) if guide is None else self._along(start, guide)
        plan = self._descend(guess, _Bounds())
        if plan.peak_torque <= max_torque:
            return plan
        # A clipped torque has no feedback, so on this unstable plant the control-limited pass
        # crawls from a poor guess. A rising penalty brings it close first.
        scale = abs(plan.cost) / (self._times[-1] * max_torque**2)
        soft = 0.999 * max_torque
        for factor in _PENALTIES:
            plan = self._descend_from(plan, _Bounds(np.inf, soft, scale * factor))
        while soft > 0 and (excess := plan.peak_torque - max_torque) > 0:
            soft -= excess + 0.001 * max_torque
            plan = self._descend_from(plan, _Bounds(np.inf, soft, scale * _PENALTIES[-1]))
        plan = self._descend_from(plan, _Bounds(max_torque))
        # The policy needs feedback also where the plan saturates: the controller clips it.
        return replace(plan, gains=self._improvement(plan.trajectory, 0.0, _Bounds())[1])

    def softened(self, plan: Plan, weight: Array) -> Plan:
        """The same motion, with the feedback of a cost that adds δuᵀ weight δu / 2 a second.

        That feedback knows of no dry friction. On the model it damps a slow wheel strongly, and
        gains that undo this damping would shake a real wheel, which lacks it.
        """
        extra = weight * self._period
        gains = self._improvement(plan.trajectory, 0.0, _Bounds(), extra, self._smooth)[1]
        return replace(plan, gains=gains)

    def _first_guess(self, start: Array) -> Plan:
        """The LQR towards the minimum of the final cost or, if that fares worse, staying put."""
        idle, gradient, hessian, _ = self._terminal(self._rest)
        way = np.linalg.lstsq(hessian, -gradient[0], rcond=None)[0]
        way[[ROLL, PITCH]] = 0
        staying = np.tile(self._rest, (len(self._times) - 1, 1))
        guide = staying + way
        guide[:, YAW] *= eased(self._times[:-1] / self._times[-1])
        guess = self._along(start, guide)
        if guess.cost < idle.item():
            return guess
        return min(guess, self._along(start, staying), key=lambda plan: plan.cost)

    def _along(self, start: Array, guide: Array) -> Plan:
        """The motion under the LQR along n x 10 states."""
        gains = at_headings(self._lqr, guide[:, YAW])
        return self._roll(start, guide, np.zeros(WHEELS), gains, _Bounds())

    def _descend_from(self, plan: Plan, bounds: _Bounds) -> Plan:
        """Descend under other bounds than the plan's own."""
        states = plan.trajectory.states
        guess = self._roll(states[0], states[:-1], plan.trajectory.torques, plan.gains, bounds)
        return self._descend(replace(guess, iterations=plan.iterations), bounds)

    def _descend(self, plan: Plan, bounds: _Bounds) -> Plan:
        iterations, damping = plan.iterations, 0.0
        if not np.isfinite(plan.cost):
            raise PlanningError(f"the model falls within its torque limit: {self._advice}")
        for passes in range(min(MAX_PASSES, self._passes_left)):
            self._passes_left -= 1
            change, gains, promised = self._improvement(plan.trajectory, damping, bounds)
            tolerance = TOLERANCE if passes < CRAWLING else CRAWL_TOLERANCE
            if damping <= _MIN_DAMPING and 0 <= promised <= tolerance * abs(plan.cost) + 1e-12:
                return Plan(plan.trajectory, gains, plan.cost, iterations)
            better = self._line_search(plan, change, gains, promised, bounds)
            if better is None and damping > _MAX_DAMPING and bounds != _Bounds():
                return replace(plan, iterations=iterations)  # A limit's corner stops all descent.
            if better is None:
                damping = max(10 * damping, _MIN_DAMPING)
            else:
                plan, iterations = better, iterations + 1
                damping = damping / 10 if damping > _MIN_DAMPING else 0.0
        raise PlanningError(f"iLQG did not converge in {iterations} iterations: {self._advice}")

    def _improvement(
        self,
        along: Trajectory,
        damping: float,
        bounds: _Bounds,
        curvature: Array | float = 0.0,
        constants: Array | None = None,
    ) -> tuple[Array, Array, float]:
        """The backward pass: a torque change, its gains, and the decrease that it promises."""
        times, states, torques = self._times[::-1, None], along.states[::-1], along.torques[::-1]
        (costs,) = self._expanded(times[1:], states[1:], torques, bounds, np.ravel(curvature))
        constants = self._constants if constants is None else constants
        motion = (states[:-1] + states[1:]) / 2, torques, constants, self._period
        value = self._terminal(states[0])[-1]
        _, change, gains, decrease = self._backward(value, costs, *motion, bounds.hard, damping)
        return change[::-1], gains[::-1].reshape(-1, WHEELS, STATE_SIZE), float(decrease.sum())

    def _line_search(
        self, plan: Plan, change: Array, gains: Array, promised: float, bounds: _Bounds
    ) -> Plan | None:
        states = plan.trajectory.states
        torques = plan.trajectory.torques
        for size in STEP_SIZES if promised > 0 else ():
            trial = self._roll(states[0], states[:-1], torques + size * change, gains, bounds)
            if plan.cost - trial.cost > 0.05 * size * promised:
                return trial
        return None

    def _roll(
        self, start: Array, states: Array, torques: Array, gains: Array, bounds: _Bounds
    ) -> Plan:
        """The forward pass. A motion in which the body goes past the horizontal costs infinity."""
        law = states, torques, gains.reshape(len(gains), -1), bounds.hard
        following, applied = self._forward(start, *law, self._constants, self._period)
        motion = Trajectory(self._times, np.vstack([start, following]), applied)
        if not np.all(np.abs(following[:, [ROLL, PITCH]]) < np.pi / 2):
            return Plan(motion, gains, np.inf)
        (costs,) = self._running(self._times[:-1, None], motion.states[:-1], applied, bounds)
        return Plan(motion, gains, float(costs.sum() + self._terminal(following[-1])[0].item()))


def _row(robot: Robot) -> Array:
    return constants_of(robot).full().T


def _step_cost(cost: Cost, period: float) -> tuple[casadi.Function, casadi.Function]:
    """One step's cost and its `expansion`, each of the time, state, torque and bounds.

    The expansion also takes a curvature to add in the torques.
    """
    time, state, torque = SX.sym("t"), SX.sym("x", STATE_SIZE), SX.sym("u", WHEELS)
    bounds, extra = _Bounds(*map(SX.sym, _Bounds._fields)), SX.sym("extra", WHEELS, WHEELS)
    excess = casadi.fmax(casadi.fabs(torque) - bounds.soft, 0)
    running = period * (cost.running(time, state, torque) + bounds.penalty * casadi.sumsqr(excess))
    hessian, gradient = casadi.hessian(running, casadi.vertcat(state, torque))
    hessian += casadi.diagcat(SX(STATE_SIZE, STATE_SIZE), extra)
    inputs = [time, state, torque, casadi.vertcat(*bounds)]
    expanded = function([*inputs, casadi.vec(extra)], [expansion(gradient, hessian)])
    return function(inputs, [running]), expanded
