"""iLQG with a control-limited backward pass.

After Todorov and Li (2005), with the box constraint of Tassa, Mansard and Todorov (2014). Each
pass is one CasADi function accumulated over the horizon, so no Python runs per time step.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import casadi
import numpy as np
from casadi import SX

from ballbot_learning.control.cost import Cost
from ballbot_learning.control.lqr import lqr_gain
from ballbot_learning.control.trajectory import Trajectory
from ballbot_learning.errors import PlanningError
from ballbot_learning.robot.compiled import Compiled, Symbolic, function
from ballbot_learning.robot.dynamics import Model, rest_state
from ballbot_learning.robot.linear import StepJacobians
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.robot.state import PITCH, ROLL, STATE_SIZE, WHEELS, Array

MAX_PASSES = 200
TOLERANCE = 1e-4
"""Stop when another iteration promises less than this share of the cost."""
STEP_SIZES = 0.5 ** np.arange(10)
_MIN_DAMPING = 1e-3
_MAX_DAMPING = 1e4
_PENALTIES = (3, 30, 300, 3e3, 3e4)
_SWEEPS = 8
_TOO_HARD = "the task is too hard for this robot; allow more time, or move the goal closer"


@dataclass(frozen=True, eq=False)
class Plan:
    """The law u = torques[k] + gains[k] (x - states[k]), with n gains of shape 3 x 10."""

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
    """The solver for one robot, cost and horizon."""

    def __init__(self, robot: Robot, cost: Cost, duration: float, rate: float) -> None:
        steps = round(duration * rate)
        self._times = np.linspace(0, duration, steps + 1)
        period, model = duration / steps, Model(robot)
        self._rest, self._lqr = rest_state(robot), lqr_gain(robot, period)
        self._forward = Compiled(_forward_step(model, cost, period).mapaccum(steps))
        self._motion = StepJacobians(model, steps, period)
        self._backward = Compiled(_backward_step(model, cost, period).mapaccum("all", steps, 2))
        terminal = cost.terminal(model.state)
        hessian, gradient = casadi.hessian(terminal, model.state)
        self._terminal = Compiled(
            function([model.state], [terminal, gradient, casadi.vec(hessian)])
        )

    def solve(self, start: Array, max_torque: float) -> Plan:
        """Find a locally optimal plan from `start` that keeps within `max_torque`."""
        plan = self._descend(self._first_guess(start), _Bounds())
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

    def _first_guess(self, start: Array) -> Plan:
        """The LQR towards the minimum of the final cost or, if that fares worse, staying put."""
        _, gradient, hessian = self._terminal(self._rest)
        way = np.linalg.lstsq(hessian.reshape(STATE_SIZE, -1), -gradient[0], rcond=None)[0]
        way[[ROLL, PITCH]] = 0
        gains = np.broadcast_to(self._lqr, (len(self._times) - 1, WHEELS, STATE_SIZE))
        guesses = [
            self._roll(start, target, np.zeros(WHEELS), gains, _Bounds())
            for target in (self._rest + way, self._rest)
        ]
        return min(guesses, key=lambda guess: guess.cost)

    def _descend_from(self, plan: Plan, bounds: _Bounds) -> Plan:
        """Descend under other bounds than the plan's own."""
        states = plan.trajectory.states
        guess = self._roll(states[0], states[:-1], plan.trajectory.torques, plan.gains, bounds)
        return self._descend(replace(guess, iterations=plan.iterations), bounds)

    def _descend(self, plan: Plan, bounds: _Bounds) -> Plan:
        iterations, damping = plan.iterations, 0.0
        if not np.isfinite(plan.cost):
            raise PlanningError(f"the model falls within its torque limit: {_TOO_HARD}")
        for _ in range(MAX_PASSES):
            change, gains, promised = self._improvement(plan.trajectory, damping, bounds)
            if damping <= _MIN_DAMPING and 0 <= promised <= TOLERANCE * abs(plan.cost) + 1e-12:
                return Plan(plan.trajectory, gains, plan.cost, iterations)
            better = self._line_search(plan, change, gains, promised, bounds)
            if better is None and damping > _MAX_DAMPING and bounds != _Bounds():
                return replace(plan, iterations=iterations)  # A limit's corner stops all descent.
            if better is None:
                damping = max(10 * damping, _MIN_DAMPING)
            else:
                plan, iterations = better, iterations + 1
                damping = damping / 10 if damping > _MIN_DAMPING else 0.0
        raise PlanningError(f"iLQG did not converge in {iterations} iterations: {_TOO_HARD}")

    def _improvement(
        self, along: Trajectory, damping: float, bounds: _Bounds
    ) -> tuple[Array, Array, float]:
        """The backward pass: a torque change, its gains, and the decrease that it promises."""
        _, gradient, hessian = self._terminal(along.states[-1])
        _, _, change, gains, decrease = self._backward(
            gradient,
            hessian,
            self._times[-2::-1, None],
            along.states[-2::-1],
            along.torques[::-1],
            self._motion(along.states, along.torques)[::-1].reshape(len(along.torques), -1),
            damping,
            bounds,
        )
        return change[::-1], gains[::-1].reshape(-1, WHEELS, STATE_SIZE), float(decrease.sum())

    def _line_search(
        self, plan: Plan, change: Array, gains: Array, promised: float, bounds: _Bounds
    ) -> Plan | None:
        states, torques = plan.trajectory.states, plan.trajectory.torques
        for size in STEP_SIZES if promised > 0 else ():
            trial = self._roll(states[0], states[:-1], torques + size * change, gains, bounds)
            if plan.cost - trial.cost > 0.05 * size * promised:
                return trial
        return None

    def _roll(
        self, start: Array, states: Array, torques: Array, gains: Array, bounds: _Bounds
    ) -> Plan:
        """The forward pass. A motion in which the body goes past the horizontal costs infinity."""
        following, applied, costs = self._forward(
            start, self._times[:-1, None], states, torques, gains.reshape(len(gains), -1), bounds
        )
        upright = np.all(np.abs(following[:, [ROLL, PITCH]]) < np.pi / 2)
        cost = float(costs.sum() + self._terminal(following[-1])[0].item()) if upright else np.inf
        return Plan(Trajectory(self._times, np.vstack([start, following]), applied), gains, cost)


def _running(cost: Cost, time: SX, state: SX, torque: SX, bounds: _Bounds) -> SX:
    excess = casadi.fmax(casadi.fabs(torque) - bounds.soft, 0)
    return cost.running(time, state, torque) + bounds.penalty * casadi.sumsqr(excess)


def _forward_step(model: Model, cost: Cost, period: float) -> casadi.Function:
    time, reference = SX.sym("t"), SX.sym("reference", STATE_SIZE)
    gain, bounds = SX.sym("K", STATE_SIZE, WHEELS), _Bounds(*map(SX.sym, _Bounds._fields))
    wanted = model.torque + gain.T @ (model.state - reference)
    torque = casadi.fmin(casadi.fmax(wanted, -bounds.hard), bounds.hard)
    running = period * _running(cost, time, model.state, torque, bounds)
    return function(
        [model.state, time, reference, model.torque, casadi.vec(gain), casadi.vertcat(*bounds)],
        [model.step(model.state, torque, period), torque, running],
    )


def _backward_step(model: Model, cost: Cost, period: float) -> casadi.Function:
    """One Riccati step, from the value's gradient and Hessian at the next sample to this one."""
    time, damping = SX.sym("t"), SX.sym("damping")
    bounds = _Bounds(*map(SX.sym, _Bounds._fields))
    gradient, hessian = SX.sym("Vx", STATE_SIZE), SX.sym("Vxx", STATE_SIZE, STATE_SIZE)
    point = casadi.vertcat(model.state, model.torque)
    x, u = slice(0, STATE_SIZE), slice(STATE_SIZE, STATE_SIZE + WHEELS)

    motion = SX.sym("Fz", STATE_SIZE + WHEELS, STATE_SIZE).T
    running = period * _running(cost, time, model.state, model.torque, bounds)
    curvature, slope = casadi.hessian(running, point)
    slope = slope + motion.T @ gradient
    curvature = _symmetric(curvature + motion.T @ (hessian @ motion))

    lower, upper = -bounds.hard - model.torque, bounds.hard - model.torque
    damped = curvature[u, u] + damping * SX.eye(WHEELS)
    change, free_inverse = _box_step(damped, slope[u], lower, upper)
    gain = -free_inverse @ curvature[u, x]

    remaining = slope[u] + curvature[u, u] @ change
    mixed = curvature[u, x] + curvature[u, u] @ gain
    decrease = -casadi.dot(change, slope[u] + remaining) / 2
    convex = casadi.mmin(casadi.ldl(casadi.densify(damped))[0]) > 0
    return function(
        [
            gradient,
            casadi.vec(hessian),
            time,
            model.state,
            model.torque,
            casadi.vec(motion.T),
            damping,
            casadi.vertcat(*bounds),
        ],
        [
            slope[x] + gain.T @ remaining + curvature[x, u] @ change,
            casadi.vec(_symmetric(curvature[x, x] + gain.T @ mixed + curvature[x, u] @ gain)),
            change,
            casadi.vec(gain.T),
            casadi.if_else(convex, decrease, -casadi.inf),
        ],
    )


def _box_step(
    hessian: Symbolic, gradient: Symbolic, lower: Symbolic, upper: Symbolic
) -> tuple[Symbolic, Symbolic]:
    """Minimise a quadratic in a box; also return the inverse Hessian of the free directions.

    Coordinate descent from the clipped Newton step finds which bounds hold. A Newton step in
    the other directions then makes the answer exact.
    """
    step = casadi.fmin(casadi.fmax(-casadi.inv(hessian) @ gradient, lower), upper)
    for index in list(range(WHEELS)) * _SWEEPS:
        best = step[index] - (gradient[index] + hessian[index, :] @ step) / hessian[index, index]
        step[index] = casadi.fmin(casadi.fmax(best, lower[index]), upper[index])
    free = casadi.diag((step > lower) * (step < upper))
    free_inverse = free @ casadi.inv(free @ hessian @ free + SX.eye(WHEELS) - free) @ free
    step -= free_inverse @ (gradient + hessian @ step)
    return casadi.fmin(casadi.fmax(step, lower), upper), free_inverse


def _symmetric(matrix: Symbolic) -> Symbolic:
    return casadi.triu2symm(casadi.triu(matrix))
