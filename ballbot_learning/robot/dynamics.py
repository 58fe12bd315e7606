"""The nonlinear model of ball, body and wheels, written once as CasADi expressions.

The planner, the rigid plants, the balancing law and the fit all derive from it. A mass, an
inertia or a drive setting of the `Robot` may itself be a symbol.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import casadi
import numpy as np
from casadi import SX, cos, jacobian, jtimes, sin, vertcat

from ballbot_learning.robot.compiled import Compiled, Symbolic, function
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.robot.state import (
    COORDINATES,
    GRAVITY,
    PHI_X_RATE,
    PHI_Y_RATE,
    PITCH,
    RATES,
    ROLL,
    STATE_SIZE,
    WHEELS,
    YAW,
    Array,
)
from ballbot_learning.robot.wheels import transmission

FRICTION_SMOOTHING = 0.3
"""The wheel rate, in rad/s, over which dry friction changes sign."""


class Model:
    """The equations of motion, as expressions in the symbols `state` and `torque`:

        M(q) q'' + h(q, q') = W(q)ᵀ (gains u - dry tanh(w / 0.3) - viscous w)        w = W(q) q'

    q = (roll, pitch, yaw, phi_x, phi_y) is in rad, the three commands u in N m, and the wheels'
    rates w in rad/s. M is 5 x 5 and W is 3 x 5. They are Kane's equations: each body's inertial and
    gravity forces, projected on q by the Jacobian of its velocity.

    `push` is a force on the body's centre of mass, in N along the world's x and y, and `pull` one
    on the ball's centre. A `gearing` replaces the wheels' `transmission`.
    """

    def __init__(
        self,
        robot: Robot,
        push: Sequence[Symbolic] = (0, 0),
        pull: Sequence[Symbolic] = (0, 0),
        gearing: Symbolic | None = None,
    ) -> None:
        self.robot = robot
        self.state = SX.sym("x", STATE_SIZE)
        self.torque = SX.sym("u", WHEELS)
        coordinates = self.state[COORDINATES]
        rates = self.state[RATES]
        self.kinematics = kinematics = kinematics_of(robot, self.state)
        gearing = transmission(robot) if gearing is None else gearing
        self.wheel_rates = gearing @ kinematics.relative_spin

        ball, body = robot.ball, robot.body
        center = vertcat(*body.center_of_mass)
        inertia = vertcat(*body.inertia)
        on_body, on_ball = SX.sym("push", 2), SX.sym("pull", 2)
        parts = [  # velocity, inertia, and the force needed at zero acceleration
            (self.velocity_of(center), body.mass, vertcat(-on_body, body.mass * GRAVITY)),
            (kinematics.spin, inertia, casadi.cross(kinematics.spin, inertia * kinematics.spin)),
            (kinematics.ball_velocity, ball.mass, vertcat(-on_ball, 0)),
            (kinematics.ball_spin, ball.inertia, 0),
            (self.wheel_rates, robot.wheels.inertia, 0),
        ]
        mass_matrix, bias = SX(5, 5), SX(5, 1)
        for velocity, weight, force in parts:
            projection = jacobian(velocity, rates)
            weighted = casadi.diag(weight * SX.ones(3)) @ projection
            mass_matrix += projection.T @ weighted
            bias += projection.T @ (weight * jtimes(velocity, coordinates, rates) + force)
        wheel_jacobian = jacobian(self.wheel_rates, rates)

        drive = robot.drive
        wheel_torque = (
            vertcat(*drive.gains) * self.torque
            - drive.coulomb_friction * casadi.tanh(self.wheel_rates / FRICTION_SMOOTHING)
            - drive.viscous_friction * self.wheel_rates
        )
        force = wheel_jacobian.T @ wheel_torque - bias

        # Nothing depends on the heading, and in its frame the equations have fewer terms.
        yaw = self.state[YAW]
        ball_rates = self.state[[PHI_X_RATE, PHI_Y_RATE]]
        turn = casadi.blockcat([[cos(yaw), -sin(yaw)], [sin(yaw), cos(yaw)]])
        mass_matrix, force = casadi.substitute(
            [casadi.triu2symm(casadi.triu(mass_matrix)), force],
            [yaw, ball_rates, on_body, on_ball],
            [SX(0), turn.T @ ball_rates, turn.T @ vertcat(*push), turn.T @ vertcat(*pull)],
        )
        body_part, ball_part = casadi.vertsplit(
            casadi.ldl_solve(force, *casadi.ldl(mass_matrix)), 3
        )
        self.acceleration = vertcat(body_part, turn @ ball_part)
        self._derivative = casadi.cse(casadi.vec(casadi.horzcat(rates, self.acceleration).T))

    def velocity_of(self, point: Symbolic) -> Symbolic:
        """The world velocity of a point of the body, given from the ball's centre."""
        kinematics = self.kinematics
        return kinematics.ball_velocity + kinematics.rotation @ casadi.cross(kinematics.spin, point)

    def derivative(self, state: Symbolic, torque: Symbolic) -> Symbolic:
        """The 10 x 1 rate of change of the state, under the commanded wheel torques."""
        symbols = vertcat(self.state, self.torque)
        return casadi.substitute(self._derivative, symbols, vertcat(state, torque))

    def step(self, state: Symbolic, torque: Symbolic, period: float) -> Symbolic:
        """The state after one RK4 step of `period` s, with the torque held."""
        k1 = self.derivative(state, torque)
        k2 = self.derivative(state + period / 2 * k1, torque)
        k3 = self.derivative(state + period / 2 * k2, torque)
        k4 = self.derivative(state + period * k3, torque)
        return state + period / 6 * (k1 + 2 * (k2 + k3) + k4)

    def evaluate(self, *expressions: Symbolic) -> Compiled:
        """Turn expressions into a function of the state and the torque."""
        return Compiled(function([self.state, self.torque], expressions))


def rest_state(robot: Robot) -> Array:
    """The state at the origin in which the centre of mass is right above the ball."""
    x, y, z = robot.body.center_of_mass
    state = np.zeros(STATE_SIZE)
    state[ROLL] = np.arctan2(y, z)
    state[PITCH] = -np.arctan2(x, np.hypot(y, z))
    return state


def resting_at(robot: Robot, roll: float, pitch: float) -> Robot:
    """The robot with its centre of mass moved sideways, so that its `rest_state` has this lean."""
    height = robot.body.center_of_mass[2]
    left = height * math.tan(roll)
    forward = -math.hypot(left, height) * math.tan(pitch)
    return replace(robot, body=replace(robot.body, center_of_mass=(forward, left, height)))


def first_order_lag(
    torque: Symbolic, target: Symbolic, lag: Symbolic, period: float
) -> tuple[Symbolic, ...]:
    """The mean over a period, and the end value, of a torque that lags a held target:

    lag torque' = target - torque        with `lag` and `period` in s
    """
    ratio = period / (lag + 1e-9)
    decay = math.e**-ratio
    return target + (torque - target) * (1 - decay) / ratio, target + (torque - target) * decay


class Kinematics(NamedTuple):
    """The body's rotation and its spin in its own frame; the ball's motion in the world."""

    rotation: Symbolic
    spin: Symbolic
    ball_velocity: Symbolic
    ball_spin: Symbolic

    @property
    def relative_spin(self) -> Symbolic:
        """The ball's spin less the body's, in the body's frame."""
        return self.rotation.T @ self.ball_spin - self.spin


def kinematics_of(robot: Robot, state: Symbolic) -> Kinematics:
    """The rotation and the velocities in a state."""
    roll, pitch, yaw, _, _ = casadi.vertsplit(state[COORDINATES])
    roll_rate, pitch_rate, yaw_rate, x_rate, y_rate = casadi.vertsplit(state[RATES])
    about_x = casadi.blockcat([[1, 0, 0], [0, cos(roll), -sin(roll)], [0, sin(roll), cos(roll)]])
    about_y = casadi.blockcat(
        [[cos(pitch), 0, sin(pitch)], [0, 1, 0], [-sin(pitch), 0, cos(pitch)]]
    )
    about_z = casadi.blockcat([[cos(yaw), -sin(yaw), 0], [sin(yaw), cos(yaw), 0], [0, 0, 1]])
    spin = vertcat(roll_rate, 0, 0) + about_x.T @ (
        vertcat(0, pitch_rate, 0) + about_y.T @ vertcat(0, 0, yaw_rate)
    )
    return Kinematics(
        rotation=about_z @ about_y @ about_x,
        spin=spin,
        ball_velocity=robot.ball.radius * vertcat(x_rate, y_rate, 0),
        ball_spin=vertcat(-y_rate, x_rate, 0),
    )
