"""One step of the model and its derivative, for kernels that take the robot as an argument."""

from collections.abc import Sequence
from dataclasses import replace

import casadi
from casadi import SX

from ballbot_learning.robot.compiled import Symbolic, function
from ballbot_learning.robot.dynamics import Model
from ballbot_learning.robot.kernels import Kernel
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.robot.state import STATE_SIZE, WHEELS
from ballbot_learning.robot.wheels import transmission

_IN_THE_MODEL = {
    "ball": ("mass", "radius", "inertia"),
    "body": ("mass", "center_of_mass", "inertia"),
    "wheels": ("inertia",),
    "drive": ("gain", "motor_gains", "coulomb_friction", "viscous_friction"),
}


def constants_of(robot: Robot, gearing: Symbolic | None = None) -> Symbolic:
    """The column of all that `Model` takes from a robot, which may hold symbols."""
    values = [
        getattr(getattr(robot, section), key)
        for section, keys in _IN_THE_MODEL.items()
        for key in keys
    ]
    flat = [each for value in values for each in (value if isinstance(value, tuple) else [value])]
    return casadi.vertcat(*flat, casadi.vec(transmission(robot) if gearing is None else gearing))


@Kernel
def model_step() -> casadi.Function:
    """`Model.step`, of state, torque, the pull on the ball, `constants_of` a robot and period."""
    pull, period = SX.sym("pull", 2), SX.sym("period")
    model, constants = any_robot(casadi.vertsplit(pull))
    following = model.step(model.state, model.torque, period)
    return function([model.state, model.torque, pull, constants, period], [following])


def step_jacobian(model: Model, period: Symbolic) -> Symbolic:
    """The 10 x 13 derivative of a step by state and torque, with `model.state` in its middle.

    With [A B] the model's Jacobian there, times the period, it is

        [I 0] + (I + A / 2 + A² / 6 + A³ / 24) [A B]

    That is ten times quicker than differentiating the step, and off by the cube of the period.
    """
    flow = period * model.derivative(model.state, model.torque)
    series = first = casadi.jacobian(flow, casadi.vertcat(model.state, model.torque))
    for order in (4, 3, 2):
        series = first + (1 / order) * first[:, :STATE_SIZE] @ series
    return series + SX.eye(STATE_SIZE + WHEELS)[:STATE_SIZE, :]


def any_robot(pull: Sequence[Symbolic] = (0, 0)) -> tuple[Model, Symbolic]:
    """The model with a symbol for each constant, and those symbols."""
    robot, gearing = Robot(), SX.sym("gearing", WHEELS, 3)
    for section, keys in _IN_THE_MODEL.items():
        part = getattr(robot, section)
        symbols = {
            key: tuple(casadi.vertsplit(SX.sym(key, 3)))
            if isinstance(getattr(part, key), tuple)
            else SX.sym(key)
            for key in keys
        }
        robot = replace(robot, **{section: replace(part, **symbols)})
    return Model(robot, pull=pull, gearing=gearing), constants_of(robot, gearing)
