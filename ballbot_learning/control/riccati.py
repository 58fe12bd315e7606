"""One step of iLQG's backward pass, with the torque in a box (Tassa, Mansard and Todorov, 2014)."""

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
def riccati_step() -> casadi.Function:
    """From the value's gradient V_x and Hessian V_xx at the next sample to those at this one.

    With z = (x, u), the step's cost l, and the 10 x 13 Jacobian F of its end state:

        Q_z = l_z + Fᵀ V_x        Q_zz = l_zz + Fᵀ V_xx F
        k = argmin Q_uᵀ k + kᵀ (Q_uu + damping) k / 2        for |u + k| ≤ limit
        K = -(Q_uu + damping)⁻¹ Q_ux        for the torques that are not at a bound, and else 0
        V_x = Cᵀ (Q_z + Q_zu k)        V_xx = Cᵀ Q_zz C        with C = [I; K]

    The inputs are V_x, V_xx, l_z and l_zz; the state in the step's middle, the torque, the robot's
    constants and the period, which give F; and the torque's limit and the damping. The outputs are
    V_x, V_xx, k, K and the decrease that k promises. Matrices go as rows laid end to end.
    """
    size = STATE_SIZE + WHEELS
    gradient, hessian = SX.sym("Vx", STATE_SIZE), SX.sym("Vxx", STATE_SIZE**2)
    cost_slope, cost_curvature = SX.sym("lz", size), SX.sym("lzz", size**2)
    model, constants = any_robot()
    period, limit, damping = map(SX.sym, ("period", "limit", "damping"))
    lower, upper = -limit - model.torque, limit - model.torque

    back = step_jacobian(model, period).T
    slope = cost_slope + back @ gradient
    curvature = cost_curvature.reshape((size, size))
    curvature = _symmetric(curvature + back @ hessian.reshape((STATE_SIZE, STATE_SIZE)) @ back.T)
    change, gain, decrease = _best_law(slope[_U], curvature[:, _U], lower, upper, damping)

    closed = casadi.vertcat(SX.eye(STATE_SIZE), gain.T)
    return function(
        [
            *(gradient, hessian, cost_slope, cost_curvature),
            *(model.state, model.torque, constants, period, limit, damping),
        ],
        [
            closed.T @ (slope + curvature[:, _U] @ change),
            casadi.vec(_symmetric(closed.T @ curvature @ closed)),
            change,
            casadi.vec(gain),
            decrease,
        ],
    )


def _symmetric(matrix: Symbolic) -> Symbolic:
    """The upper triangle, mirrored. The lower one is then never computed."""
    return casadi.triu2symm(casadi.triu(matrix))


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
