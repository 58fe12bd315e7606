"""The model linearised: at its rest state, and along a motion."""

import functools
from dataclasses import dataclass, replace

import casadi
import numpy as np
from scipy.linalg import expm

from ballbot_learning.robot.compiled import Compiled, function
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
        return np.linalg.inv(self.inverse_dynamics[:2, 3:])

    @property
    def torque_per_lean(self) -> Array:
        """The 3 x 2 torques, in N m, that hold 1 rad of roll or pitch as the ball speeds up."""
        return self.inverse_dynamics[2:, 3:] @ self.ball_per_lean


@functools.lru_cache(8)
def linearise(robot: Robot) -> Linearisation:
    """Linearise without friction, whose slope at rest says nothing about a turning wheel."""
    model = Model(replace(robot, drive=Drive(gain=robot.drive.gain)))
    derivative = model.derivative(model.state, model.torque)
    jacobians = (casadi.jacobian(derivative, symbol).T for symbol in (model.state, model.torque))
    a, b = model.evaluate(*jacobians)(rest_state(robot), np.zeros(WHEELS))
    return Linearisation(a, b, np.linalg.inv(np.hstack([a[RATES][:, [ROLL, PITCH]], b[RATES]])))


class StepJacobians:
    """The derivative of `Model.step` by state and torque, at each step of a motion.

    With [A B] the model's Jacobian at the middle of a step, times the period, it is

        [I 0] + (I + A / 2 + A² / 6 + A³ / 24) [A B]

    That is ten times quicker than differentiating the step, and off by the cube of the period.
    """

    def __init__(self, model: Model, steps: int, period: float) -> None:
        flow = period * model.derivative(model.state, model.torque)
        jacobian = casadi.jacobian(flow, casadi.vertcat(model.state, model.torque))
        self._along = Compiled(
            function([model.state, model.torque], [casadi.vec(jacobian.T)]).map(steps)
        )

    def __call__(self, states: Array, torques: Array) -> Array:
        """One 10 x 13 matrix for each of n torques, held between n + 1 states."""
        (flat,) = self._along((states[:-1] + states[1:]) / 2, torques)
        series = first = flat.reshape(len(torques), STATE_SIZE, STATE_SIZE + WHEELS)
        for order in (4, 3, 2):
            series = first + first[..., :STATE_SIZE] @ series / order
        return series + np.eye(STATE_SIZE, STATE_SIZE + WHEELS)
