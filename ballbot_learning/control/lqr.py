"""The infinite-horizon LQR about the rest state, and how quick a law the loop's delay allows."""

import numpy as np
from scipy.linalg import solve_discrete_are

from ballbot_learning.robot.drives import loop_delay
from ballbot_learning.robot.linear import linearise
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.robot.state import (
    PHI_X,
    PITCH,
    ROLL,
    STATE_SIZE,
    WHEELS,
    YAW,
    YAW_RATE,
    Array,
)

LEAN_FOR_A_TORQUE = 0.345
"""In rad. The torque that holds this lean costs as much as a tilt of 1 rad would. A stiffer law
lifts a wheel off the ball when it catches a moving robot."""
FIRM_POSITION_WEIGHT = 50.0
"""The firm law's weight on position, as a multiple of the gentle one's."""
FASTEST_YAW = 8.0
"""In rad/s. A slim body turns so easily that its heading must get less weight."""
FASTEST_PHASE = 0.55
"""The phase, in rad, that the loop's delay may take at the law's fastest pole."""


def crossover(robot: Robot, gains: Array) -> float:
    """The frequency, in rad/s, up to which a 3 x 10 gain acts.

    Of n x 3 x 10 gains in time, it is the one that nine tenths keep below.
    """
    each = np.abs(np.linalg.eigvals(gains @ linearise(robot).b)).max(axis=-1)
    return float(np.quantile(each, 0.9))


def lqr_gain(
    robot: Robot, period: float, firmness: float = 1.0, position_weight: float = 1.0
) -> Array:
    """The 3 x 10 gain K of u = K (x - x_rest), for a torque held over a `period` in s.

    On the model linearised at rest, with the ball's position p in m, it minimises

        Σ 100 (roll² + pitch²) + 10 yaw² + position_weight |p|² + |rates|² + R |u|²

    R follows from the torque that a lean takes on this robot, over `firmness` to the fourth. It
    doubles until no pole is too fast for the loop's delay.
    """
    linear = linearise(robot)
    a, b = linear.held_for(period)

    torque = LEAN_FOR_A_TORQUE * np.linalg.norm(linear.torque_per_lean) / np.sqrt(2)
    effort = 100 / torque**2 / firmness**4
    weights = np.ones(STATE_SIZE)
    weights[[ROLL, PITCH]], weights[YAW] = 100.0, 10.0
    yaw_pole = np.linalg.norm(linear.b[YAW_RATE]) / np.sqrt(effort)
    weights[[YAW, YAW_RATE]] *= min(1.0, FASTEST_YAW / yaw_pole) ** 2
    weights[PHI_X:] = robot.ball.radius**2
    weights[PHI_X::2] *= position_weight
    # However gentle the law, it mirrors the unstable poles, so those must be allowed.
    fastest = max(firmness * FASTEST_PHASE / loop_delay(robot), 1.5 * linear.pole)
    while True:
        value = solve_discrete_are(a, b, np.diag(weights), effort * np.eye(WHEELS))
        gain = -np.linalg.solve(effort * np.eye(WHEELS) + b.T @ value @ b, b.T @ value @ a)
        if np.abs(np.linalg.eigvals(a + b @ gain)).min() >= np.exp(-period * fastest):
            return gain
        effort *= 2


def at_headings(gain: Array, headings: Array) -> Array:
    """A 3 x 10 gain that acts in the heading's frame, as n x 3 x 10 gains in a fixed one."""
    gains = np.tile(gain, (len(headings), 1, 1))
    turn = np.exp(1j * headings)[:, None, None]
    ball = turn * (gain[:, PHI_X : PHI_X + 2] + 1j * gain[:, PHI_X + 2 :])
    gains[..., PHI_X:] = np.concatenate([ball.real, ball.imag], axis=2)
    return gains
