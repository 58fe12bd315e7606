"""One step of iLQG's backward pass, with the torque in a box (Tassa, Mansard and Todorov, 2014)."""

import functools

import casadi
from casadi import MX, SX

from ballbot_learning.robot.compiled import Symbolic, function
from ballbot_learning.robot.state import STATE_SIZE, WHEELS

_SWEEPS = 8
"""Of coordinate descent, to find which of the torque's bounds hold."""
_X, _U = slice(0, STATE_SIZE), slice(STATE_SIZE, STATE_SIZE + WHEELS)


@functools.cache
def riccati_step() -> casadi.Function:
    """From the value's gradient V_x and Hessian V_xx at the next sample to those at this one.

    With z = (x, u), the step's cost l, and the 10 x 13 Jacobian F of its end state:

        Q_z = l_z + Fᵀ V_x        Q_zz = l_zz + Fᵀ V_xx F
        k = argmin Q_uᵀ k + kᵀ (Q_uu + damping) k / 2        for lower ≤ k ≤ upper
        K = -(Q_uu + damping)⁻¹ Q_ux        for the torques that are not at a bound, and else 0
        V_x = Cᵀ (Q_z + Q_zu k)        V_xx = Cᵀ Q_zz C        with C = [I; K]

    The inputs are V_x, V_xx, l_z, l_zz, F, lower, upper and the damping. The outputs are V_x, V_xx,
    k, K and the decrease that k promises. Matrices go in and out as rows laid end to end.

    It is an MX function, whose matrix products run three times faster than scalar ones.
    """
    size = STATE_SIZE + WHEELS
    gradient, hessian = MX.sym("Vx", STATE_SIZE), MX.sym("Vxx", STATE_SIZE**2)
    cost_slope, cost_curvature = MX.sym("lz", size), MX.sym("lzz", size**2)
    flat_motion, damping = MX.sym("Fz", size * STATE_SIZE), MX.sym("damping")
    lower, upper = MX.sym("lower", WHEELS), MX.sym("upper", WHEELS)

    back = flat_motion.reshape((size, STATE_SIZE))
    slope = cost_slope + back @ gradient
    curvature = cost_curvature.reshape((size, size))
    curvature += back @ hessian.reshape((STATE_SIZE, STATE_SIZE)) @ back.T
    change, gain, decrease = _best_law()(slope[_U], curvature[:, _U], lower, upper, damping)

    closed = casadi.vertcat(casadi.DM.eye(STATE_SIZE).full(), gain.T)
    value = closed.T @ curvature @ closed
    return casadi.Function(
        "riccati",
        [gradient, hessian, cost_slope, cost_curvature, flat_motion, lower, upper, damping],
        [
            closed.T @ (slope + curvature[:, _U] @ change),
            casadi.vec(value + value.T) / 2,
            change,
            casadi.vec(gain),
            decrease,
        ],
    )


def _best_law() -> casadi.Function:
    """The change, the transposed gain and the decrease, which is -inf without a minimum."""
    slope, curvature = SX.sym("Qu", WHEELS), SX.sym("Qzu", STATE_SIZE + WHEELS, WHEELS)
    lower, upper, damping = SX.sym("lower", WHEELS), SX.sym("upper", WHEELS), SX.sym("damping")
    own = casadi.triu2symm(casadi.triu(curvature[_U, :]))
    damped = own + damping * SX.eye(WHEELS)
    change, free_inverse = _box_step(damped, slope, lower, upper)
    decrease = -casadi.dot(change, slope + own @ change / 2)
    convex = casadi.mmin(casadi.ldl(damped)[0]) > 0
    return function(
        [slope, curvature, lower, upper, damping],
        [change, -curvature[_X, :] @ free_inverse, casadi.if_else(convex, decrease, -casadi.inf)],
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
