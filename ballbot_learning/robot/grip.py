"""How much torque the wheels can put on the ball before one slips.

Only the body's weight presses a wheel on the ball, and the other wheels' driving forces take some
of that away. A slipping wheel is fatal: its encoder reports speed, to which a ballbot's feedback
responds with more torque.
"""

import numpy as np

from ballbot_learning.robot.friction import Friction
from ballbot_learning.robot.linear import linearise
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.robot.state import (
    GRAVITY,
    PHI_X_RATE,
    PHI_Y_RATE,
    PITCH,
    PITCH_RATE,
    RATES,
    ROLL,
    ROLL_RATE,
    WHEELS,
    Values,
)

UNLOADING_MARGIN, LIFTING_MARGIN = 1.2, 1.4
"""A real wheel may be unloaded so many times as much as the model's. A cautious `wheels.friction`
is no margin for a wheel that lifts, so against that the second factor counts."""


class Grip:
    """The friction cone of each wheel, on the model linearised at rest.

    The three normal forces N, in N, balance the body's weight and inertia and the wheels' driving
    forces, so they are affine in roll, pitch and the torques u, which are net of friction. What
    speeds up a wheel's own rotor never reaches the ball, so wheel i holds while

        |gain_i u_i - wheels.inertia w_i'| ≤ wheels.friction wheels.radius N_i
    """

    def __init__(self, robot: Robot) -> None:
        linear = linearise(robot)
        wheels = robot.wheels
        body = robot.body
        # Columns: roll, pitch and the three torques. Rows: the force on the body, in its frame.
        flow = np.hstack([linear.a[:, [ROLL, PITCH]], linear.b])
        radius, height = robot.ball.radius, body.center_of_mass[2]
        force = np.zeros((3, 2 + WHEELS))
        force[0] = body.mass * (radius * flow[PHI_X_RATE] + height * flow[PITCH_RATE])
        force[1] = body.mass * (radius * flow[PHI_Y_RATE] - height * flow[ROLL_RATE])
        force[:2, :2] += body.mass * GRAVITY * np.array([[0, -1], [1, 0]])
        cos, sin = np.cos(wheels.azimuths), np.sin(wheels.azimuths)
        on_ball = np.diag(robot.drive.gains) @ np.eye(WHEELS, 2 + WHEELS, 2)
        on_ball -= wheels.inertia * Friction(robot).wheel_rates @ flow[RATES]
        force[:2] += np.array([-sin, cos]) @ on_ball / wheels.radius

        slant = np.sin(wheels.zenith_angle)
        upward = np.cos(wheels.zenith_angle)
        normals = np.array([slant * cos, slant * sin, np.full(WHEELS, upward)])
        to_grip = wheels.friction * wheels.radius * np.linalg.inv(normals)
        upright = to_grip[:, 2:] * body.mass * GRAVITY
        self._wheels = np.hstack([upright, to_grip @ force, on_ball]).tolist()

    def load(self, state: Values, torque: Values) -> float:
        """The factor by which these torques, in N m, exceed the grip: at 1 a wheel slips."""
        roll = state[ROLL]
        pitch = state[PITCH]
        first, second, third = torque
        load = 0.0
        for upright, by_roll, by_pitch, a, b, c, p, q, x, y, z in self._wheels:
            grip = max(upright + by_roll * roll + by_pitch * pitch, upright / 4)
            own = p * roll + q * pitch + x * first + y * second + z * third
            unloading = -a * first - b * second - c * third
            needed = max(abs(own) + UNLOADING_MARGIN * unloading, LIFTING_MARGIN * unloading)
            load = max(load, needed / grip)
        return load
