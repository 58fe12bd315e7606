"""One step of each iLQG pass, with the torque in a box (Tassa, Mansard and Todorov, 2014)."""

import casadi
from casadi import SX

from ballbot_learning.robot.compiled import Symbolic, function
from ballbot_learning.robot.kernels import Kernel
from ballbot_learning.robot.motion import any_robot, step_jacobian
from ballbot_learning.robot.state import STATE_SIZE, WHEELS

_SWEEPS = 8
"""Of coordinate descent, to find which of the torque's bounds hold."""
_X, _U = slice(0, STATE_SIZE), slice(STATE_SIZE, STATE_SIZE + WHEELS)


@Kernel
def forward_step() -> casadi.Function:
    """The next state and the torque, under the law u = clip(planned + K (x - reference), ±limit).

    The inputs are x, the reference, the planned torque, the rows of K end to end, the limit, the
    robot's constants and the period.
    """
    model, constants = any_robot()
    reference, planned = SX.sym("reference", STATE_SIZE), SX.sym("planned", WHEELS)
    gain, limit, period = SX.sym("K", STATE_SIZE, WHEELS), SX.sym("limit"), SX.sym("period")
    torque = casadi.fmin(casadi.fmax(planned + gain.T @ (model.state - reference), -limit), limit)
    return function(
        [model.state, reference, planned, casadi.vec(gain), limit, constants, period],
        [model.step(model.state, torque, period), torque],
    )


@Kernel
def riccati_step() -> casadi.Function:
    """From the value's gradient V_x and Hessian V_xx at the next sample to those at this one.

    With z = (x, u), the step's cost l, and the 10 x 13 Jacobian F of its end state:

        Q_z = l_z + Fᵀ V_x        Q_zz = l_zz + Fᵀ V_xx F
        k = argmin Q_uᵀ k + kᵀ (Q_uu + damping) k / 2        for |u + k| ≤ limit
        K = -(Q_uu + damping)⁻¹ Q_ux        for the torques that are not at a bound, and else 0
        V_x = Cᵀ (Q_z + Q_zu k)        V_xx = Cᵀ Q_zz C        with C = [I; K]

    The inputs are the `expansion`s of V and of l; the state in the step's middle, the torque, the
    robot's constants and the period, which give F; and the torque's limit and the damping. The
    outputs are V's expansion, k, the rows of K end to end, and the decrease that k promises.
    """
    value, gradient, hessian = _any_expansion(STATE_SIZE)
    cost, cost_slope, cost_curvature = _any_expansion(STATE_SIZE + WHEELS)
    model, constants = any_robot()
    period, limit, damping = map(SX.sym, ("period", "limit", "damping"))
    lower, upper = -limit - model.torque, limit - model.torque

    back = step_jacobian(model, period).T
    slope = cost_slope + back @ gradient
    curvature = casadi.triu2symm(casadi.triu(cost_curvature + back @ hessian @ back.T))
    change, gain, decrease = _best_law(slope[_U], curvature[:, _U], lower, upper, damping)

    closed = casadi.vertcat(SX.eye(STATE_SIZE), gain.T)
    earlier = closed.T @ (slope + curvature[:, _U] @ change), closed.T @ curvature @ closed
    return function(
        [value, cost, model.state, model.torque, constants, period, limit, damping],
        [expansion(*earlier), change, casadi.vec(gain), decrease],
    )


def expansion(gradient: Symbolic, hessian: Symbolic) -> Symbolic:
    """One column of a gradient and its Hessian's upper triangle. The lower is never computed."""
    return casadi.vertcat(gradient, *casadi.triu(casadi.densify(hessian)).nonzeros())


def _any_expansion(size: int) -> tuple[Symbolic, Symbolic, Symbolic]:
    """An `expansion` of symbols, its gradient and its Hessian."""
    gradient = SX.sym("gradient", size)
    hessian = casadi.triu2symm(SX.sym("hessian", casadi.Sparsity.upper(size)))
    return expansion(gradient, hessian), gradient, hessian


def _best_law(
    slope: Symbolic, curvature: Symbolic, lower: Symbolic, upper: Symbolic, damping: Symbolic
) -> tuple[Symbolic, Symbolic, Symbolic]:
    """The change, the transposed gain and the decrease, which is -inf without a minimum."""
    own = curvature[_U, :]
    damped = own + damping * SX.eye(WHEELS)
    change, free_inverse = _box_step(damped, slope, lower, upper)
    decrease = -casadi.dot(change, slope + own @ change / 2)
    convex = casadi.mmin(casadi.ldl(damped)[0]) > 0
    return change, -curvature[_X, :] @ free_inverse, casadi.if_else(convex, decrease, -casadi.inf)


def _box_step(
    hessian: Symbolic, gradient: Symbolic, lower: Symbolic, upper: Symbolic
) -> tuple[Symbolic, Symbolic]:
    """Minimise a quadratic in a box; also return the inverse Hessian of the free directions.

    Coordinate descent from the clipped Newton step finds which bounds hold. A Newton step in
    the other directions then makes the answer exact.
    """
    step = casadi.fmin(casadi.fmax(-casadi.inv(hessian) @ gradient, lower), upper)
    # Each sweep waits for the last, so all that can be is worked out beforehand.
    scaling = casadi.diag(-1 / casadi.diag(hessian))
    alone, coupling = scaling @ gradient, scaling @ (hessian - casadi.diag(casadi.diag(hessian)))
    for index in list(range(WHEELS)) * _SWEEPS:
        best = alone[index] + coupling[index, :] @ step
        step[index] = casadi.fmin(casadi.fmax(best, lower[index]), upper[index])
    free = casadi.diag((step > lower) * (step < upper))
    free_inverse = free @ casadi.inv(free @ hessian @ free + SX.eye(WHEELS) - free) @ free
    step -= free_inverse @ (gradient + hessian @ step)
    return casadi.fmin(casadi.fmax(step, lower), upper), free_inverse
