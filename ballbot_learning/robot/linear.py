"""The model linearised at its rest state."""

import functools
from dataclasses import dataclass, replace

import casadi
import numpy as np
from scipy.linalg import expm

from ballbot_learning.robot.dynamics import Model, rest_state
from ballbot_learning.robot.parameters import Drive, Robot
from ballbot_learning.robot.state import PITCH, RATES, ROLL, STATE_SIZE, WHEELS, Array


@dataclass(frozen=True, eq=False)
class Linearisation:
    """The model near rest: x' = a (x - x_rest) + b u, with a of 10 x 10 and b of 10 x 3.

    Two lean angles and three torques give the five accelerations q''. `inverse_dynamics` is the 5 x
    5 inverse of that map, in the heading's frame:

        (roll, pitch, u1, u2, u3) = inverse_dynamics q''        rad and N m, from rad/s²
    """

    a: Array
    b: Array
    inverse_dynamics: Array

    def held_for(self, period: float) -> list[Array]:
        """The A and B of x[k + 1] = A x[k] + B u[k], for torques that are held so long, in s."""
        both = np.vstack([np.hstack([self.a, self.b]), np.zeros((WHEELS, STATE_SIZE + WHEELS))])
        return np.hsplit(expm(period * both)[:STATE_SIZE], [STATE_SIZE])

    @property
    def pole(self) -> float:
        """The rate at which the robot falls, in 1/s."""
        return float(np.linalg.eigvals(self.a).real.max())

    @property
    def ball_per_lean(self) -> Array:
        """The ball's 2 x 2 accelerations, in rad/s², that hold 1 rad of roll or pitch."""
        return np.asarray(np.linalg.inv(self.inverse_dynamics[:2, 3:]), float)

    @property
    def torque_per_lean(self) -> Array:
        """The 3 x 2 torques, in N m, that hold 1 rad of roll or pitch as the ball speeds up."""
        return self.inverse_dynamics[2:, 3:] @ self.ball_per_lean


@functools.lru_cache(8)
def linearise(robot: Robot) -> Linearisation:
    """Linearise without friction, whose slope at rest says nothing about a turning wheel."""
    drive = robot.drive
    model = Model(replace(robot, drive=Drive(gain=drive.gain, motor_gains=drive.motor_gains)))
    derivative = model.derivative(model.state, model.torque)
    jacobians = (casadi.jacobian(derivative, symbol).T for symbol in (model.state, model.torque))
    a, b = model.evaluate(*jacobians)(rest_state(robot), np.zeros(WHEELS))
    return Linearisation(a, b, np.linalg.inv(np.hstack([a[RATES][:, [ROLL, PITCH]], b[RATES]])))
