"""The floor under the ball, as a fit sees it."""

from typing import NamedTuple

import casadi
import numpy as np

from ballbot_learning.robot.compiled import Symbolic
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.robot.state import GRAVITY, PHI_X_RATE, PHI_Y_RATE, YAW
from ballbot_learning.robot.wheels import transmission

CREEPING_SPEED = 0.03
"""Below this speed, in m/s, the rolling resistance fades."""


class Floor(NamedTuple):
    """The floor's `rise` along x and y, in rad, and its `rolling` resistance, a share of weight.

    The share `carried` of its pull is made up for by the drives, without a command.
    """

    rise: tuple[Symbolic, Symbolic] = (0.0, 0.0)
    rolling: Symbolic = 0.0
    carried: float = 0.0

    def pull(self, robot: Robot, state: Symbolic) -> Symbolic:
        """The force on the ball's centre, in N: -weight (rise + rolling v / |v|)."""
        velocity = robot.ball.radius * state[[PHI_X_RATE, PHI_Y_RATE]]
        direction = velocity / casadi.sqrt(casadi.sumsqr(velocity) + CREEPING_SPEED**2)
        weight = (robot.body.mass + robot.ball.mass) * GRAVITY
        return -weight * (casadi.vertcat(*self.rise) + self.rolling * direction)


def holding(robot: Robot, state: Symbolic, pull: Symbolic) -> Symbolic:
    """The three commands, in N m, that hold the ball against a `pull` on its centre, in N."""
    cos, sin = casadi.cos(state[YAW]), casadi.sin(state[YAW])
    ahead, left = cos * pull[0] + sin * pull[1], cos * pull[1] - sin * pull[0]
    moment = robot.ball.radius * casadi.vertcat(left, -ahead, 0)
    return np.linalg.inv(transmission(robot).T) @ moment / casadi.vertcat(*robot.drive.gains)
