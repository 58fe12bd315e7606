"""The model near its rest state, where small accelerations have unique causes."""

import functools
from dataclasses import dataclass, replace

import casadi
import numpy as np

from ballbot_learning.robot.dynamics import Model, rest_state
from ballbot_learning.robot.parameters import Drive, Robot
from ballbot_learning.robot.state import PITCH, RATES, ROLL, WHEELS, Array, Pose, Values


@dataclass(frozen=True, eq=False)
class Linearisation:
    """x' = a (x - x_rest) + b u.

    Two lean angles and three torques give the five accelerations. `causes` is the inverse of
    that map: from accelerations in the heading's frame to (roll, pitch, torques).
    """

    a: Array
    b: Array
    causes: Array

    def explain(self, before: Values, after: Values) -> Array:
        """The time integral of the causes that turned one state's rates into another's."""
        change = [new - old for new, old in zip(after, before, strict=True)]
        return self.causes @ Pose.of(after).view(change)[RATES]


@functools.lru_cache(8)
def linearise(robot: Robot) -> Linearisation:
    """Linearise without friction, whose slope at rest says nothing about a turning wheel."""
    model = Model(replace(robot, drive=Drive(gain=robot.drive.gain)))
    derivative = model.derivative(model.state, model.torque)
    jacobians = (casadi.jacobian(derivative, symbol).T for symbol in (model.state, model.torque))
    a, b = model.evaluate(*jacobians)(rest_state(robot), np.zeros(WHEELS))
    return Linearisation(a, b, np.linalg.inv(np.hstack([a[RATES][:, [ROLL, PITCH]], b[RATES]])))
