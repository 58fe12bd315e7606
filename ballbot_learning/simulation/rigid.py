"""The planner's rigid model as a plant."""

from dataclasses import replace

import casadi
import numpy as np
from casadi import SX

from ballbot_learning.robot import rotation
from ballbot_learning.robot.compiled import Compiled, function
from ballbot_learning.robot.dynamics import Model
from ballbot_learning.robot.parameters import Drive, Robot
from ballbot_learning.robot.state import (
    GRAVITY,
    PHI_X,
    PHI_X_RATE,
    PITCH,
    ROLL,
    STATE_SIZE,
    WHEELS,
    YAW,
    Values,
)
from ballbot_learning.simulation.plants import Motion


class RigidMechanics:
    """One RK4 step a period. The accelerometer reads the mean over that period."""

    def __init__(self, robot: Robot, period: float) -> None:
        push, angles = SX.sym("push", 2), SX.sym("angles", WHEELS)
        model = Model(replace(robot, drive=Drive()), casadi.vertsplit(push))
        state = model.state
        following = model.step(model.state, model.torque, period)

        def afterwards(expression: SX) -> SX:
            return casadi.substitute(expression, state, following)

        velocity = model.velocity_of(casadi.DM(robot.imu.position))
        acceleration = (afterwards(velocity) - velocity) / period + casadi.DM([0, 0, GRAVITY])
        outputs = casadi.vertcat(
            following,
            angles + period * (model.wheel_rates + afterwards(model.wheel_rates)) / 2,
            afterwards(model.wheel_rates),
            afterwards(model.motion.spin),
            afterwards(model.motion.rotation).T @ acceleration,
        )
        inputs = casadi.vertcat(state, angles, model.torque, push)
        self._step = Compiled(function([inputs], [outputs]))
        self._memory = [0.0] * (STATE_SIZE + WHEELS)

    def step(self, torque: Values, push: Values) -> Motion:
        """Advance one period."""
        values = self._step([*self._memory, *torque, *push])[0][0].tolist()
        self._memory = values[: STATE_SIZE + WHEELS]
        state, rest = values[:STATE_SIZE], iter(values[STATE_SIZE:])
        angles, rates, spin, force = zip(rest, rest, rest, strict=True)
        orientation = rotation.from_angles(state[ROLL], state[PITCH], state[YAW])
        return Motion(
            orientation, spin, force, angles, rates, state[PHI_X::2], state[PHI_X_RATE::2]
        )

    def place(self, upright: Motion) -> None:
        """Stand still with the position, heading and wheel angles of `upright`."""
        state = np.zeros(STATE_SIZE)
        state[YAW] = rotation.to_angles(upright.orientation)[2]
        state[PHI_X::2] = upright.phi
        self._memory = [*state.tolist(), *upright.wheel_angles]
