"""The check of a state, or of a whole motion, against the limits."""

import copy
import math
from dataclasses import replace

import casadi
import numpy as np
from numpy.typing import NDArray
from scipy.linalg import expm

from ballbot_learning.control.allocation import DriveCondition
from ballbot_learning.control.lqr import lqr_gain
from ballbot_learning.control.room import Room
from ballbot_learning.control.trajectory import Trajectory
from ballbot_learning.robot.compiled import Symbolic
from ballbot_learning.robot.dynamics import rest_state
from ballbot_learning.robot.linear import linearise
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.robot.state import (
    PHI_X,
    PHI_X_RATE,
    PHI_Y,
    PHI_Y_RATE,
    PITCH,
    PITCH_RATE,
    ROLL,
    ROLL_RATE,
    STATE_SIZE,
    WHEELS,
    YAW,
    Array,
    Values,
    speed,
    tilt,
    tilts,
)
from ballbot_learning.robot.wheels import top_speed
from ballbot_learning.safety.limits import Limits
from ballbot_learning.safety.reserve import SLIPPING, TorqueReserve

BRAKING_MARGIN = 1.25
"""A heavier robot with a slower drive than the model's needs this much more room to stop."""
WALL_SCALE = 1.0
"""In m. To a planner, so much past a wall is as bad as twice another limit's square."""
USABLE_SPEED = 0.8
"""The share of a voltage drive's top speed at which some torque is left."""
_BRAKING_TIMES = np.arange(0, 4.1, 0.5)
"""At which the braking path is sampled, in s."""


class Envelope:
    """The states that are within the limits, and from which the robot can stop in the room.

    The braking path is that of the catching LQR's gain K on the linear model, with a margin:

        p(t) = p + BRAKING_MARGIN (the ball's position in exp((a + b K) t) e)

    e is the state's distance from rest at its own place p.
    """

    def __init__(self, robot: Robot, limits: Limits) -> None:
        self._limits, self._radius = limits, robot.ball.radius
        linear = linearise(robot)
        self._pole, self._top_speed = linear.pole, USABLE_SPEED * top_speed(robot)
        self.reserve = TorqueReserve(robot, limits.effort)
        caught = linear.a + linear.b @ lqr_gain(robot, 1 / robot.imu.rate, limits.firmness)
        path = np.array([expm(time * caught)[[PHI_X, PHI_Y]] for time in _BRAKING_TIMES])
        path *= BRAKING_MARGIN * self._radius
        # Lean acts along the heading, and velocity in the room's own axes.
        self._by_lean = (path[:, 0, :YAW] + 1j * path[:, 1, :YAW]).T
        self._by_velocity = path[:, 0, PHI_X_RATE]
        self._rest = rest_state(robot)[:YAW]
        self._reach = np.abs(self._by_lean).max(axis=1).tolist(), self._by_velocity.max()
        # While it brakes evenly, the robot leans back, which shortens its path.
        back = linear.inverse_dynamics[1, 3] * self._by_lean[PITCH].real / self._radius
        self.overshoot = float(np.max((self._by_velocity / self._radius) ** 2 / 2 - back))
        """How far a catch may end past the place that the robot brakes for, in m for each m/s²."""

    def within(self, room: Room) -> "Envelope":
        """The same envelope in another room."""
        other = copy.copy(self)
        other._limits = replace(self._limits, room=room)
        return other

    def violation(self, state: Values, condition: DriveCondition) -> str:
        """The limit that a robot with a state in the room's frame breaks, or an empty string."""
        limits, radius = self._limits, self._radius
        if not tilt(state) <= limits.tilt:
            return (
                f"tilt {math.degrees(tilt(state)):.1f}° is over limits.tilt "
                f"({math.degrees(limits.tilt):.1f}°)"
            )
        if not (fast := speed(state, radius)) <= limits.speed:
            return f"speed {fast:.2f} m/s is over limits.speed ({limits.speed:g} m/s)"
        clearance = limits.room.clearance(radius * state[PHI_X], radius * state[PHI_Y])
        by_lean, by_velocity = self._reach
        reach = by_velocity * fast / radius + sum(
            gain * abs(value - rest)
            for gain, value, rest in zip(by_lean, state, self._rest)  # noqa: B905
        )
        if reach > clearance:
            path = self._braking(np.array([state]))[0]
            if (outside := self.outside(path)).any():
                x, y = path[outside][0].real, path[outside][0].imag
                return f"braking would reach ({x:.2f}, {y:.2f}) m, outside limits.room"
        return self.reserve.shortage(state, condition)

    def violation_along(self, along: Trajectory, may_slip: bool = False) -> str:
        """The `violation` at the peak of tilt or speed, or else at the first sample with one.

        With `may_slip`, torques beyond the grip are none, since the controller would not send them.
        """
        states = along.states
        torques = np.vstack([along.torques, np.zeros(WHEELS)])
        if not np.all(np.abs(states) < 1e6):
            return "the model falls"
        speeds = self._radius * np.hypot(states[:, PHI_X_RATE], states[:, PHI_Y_RATE])
        pairs = zip(states.tolist(), torques.tolist(), strict=True)
        moments = [(state, self.reserve.on_model(state, torque)) for state, torque in pairs]
        for values, limit in ((tilts(states), self._limits.tilt), (speeds, self._limits.speed)):
            if values.max() > limit:
                return self.violation(*moments[values.argmax()])
        allowed = ("", SLIPPING) if may_slip else ("",)
        broken = np.array([self.reserve.shortage(*moment) not in allowed for moment in moments])
        broken |= self._cannot_stop(states)
        return self.violation(*moments[broken.argmax()]) if broken.any() else ""

    def excess(self, state: Symbolic, torque: Symbolic, share: float) -> Symbolic:
        """A column that is positive where a state and its torque pass a `share` of the limits.

        It is a smooth stand-in for `violation`, for a planner. Tilt, speed, lean and torque are
        bounded alike in all directions, and the braking path keeps a margin to the walls.
        """
        limits, angles, rates = self._limits, state[[ROLL, PITCH]], state[[ROLL_RATE, PITCH_RATE]]
        velocity = state[[PHI_X_RATE, PHI_Y_RATE]]
        most_lean, most_torque = self.reserve.bounds()
        lean = angles - self._rest[[ROLL, PITCH]] + rates / self._pole
        sizes = (
            angles / limits.tilt,
            self._radius * velocity / min(limits.speed, self._top_speed),
            lean / most_lean,
            torque / most_torque,
        )
        leaning = state[:YAW] - self._rest
        ahead, left = (
            casadi.DM(part.T) @ leaning for part in (self._by_lean.real, self._by_lean.imag)
        )
        cos, sin = casadi.cos(state[YAW]), casadi.sin(state[YAW])
        walls = []
        for index, swing, (low, high) in (
            (PHI_X, cos * ahead - sin * left, limits.room.x),
            (PHI_Y, sin * ahead + cos * left, limits.room.y),
        ):
            path = (
                self._radius * state[index]
                + casadi.DM(self._by_velocity) * state[index + 1]
                + swing
            )
            margin = min((1 - share) * WALL_SCALE, -low, high)
            walls += [(path - high + margin) / WALL_SCALE, (low + margin - path) / WALL_SCALE]
        return casadi.vertcat(*(casadi.sumsqr(size / share) - 1 for size in sizes), *walls)

    def leaves_room(self, along: Trajectory) -> bool:
        """Whether the braking path of any of a motion's states is outside the room."""
        return bool(self._cannot_stop(along.states).any())

    def worst_moment(self, along: Trajectory) -> float:
        """The time, in s, at which a motion is hardest to catch, or first beyond the limits."""
        worst = (0.0, 0.0)
        for time, state, torque in zip(
            along.times, along.states.tolist(), along.torques, strict=False
        ):
            condition = self.reserve.on_model(state, torque)
            if self.violation(state, condition):
                return float(time)
            worst = max(worst, (self.reserve.effort(state, condition), float(time)))
        return worst[1]

    def _cannot_stop(self, states: Array) -> NDArray[np.bool_]:
        return np.asarray(self.outside(self._braking(states)).any(axis=1))

    def _braking(self, states: Array) -> Array:
        """Points of each state's braking path, as x + iy in m."""
        columns = states.reshape(-1, STATE_SIZE, 1)
        place = self._radius * (columns[:, PHI_X] + 1j * columns[:, PHI_Y])
        velocity = columns[:, PHI_X_RATE] + 1j * columns[:, PHI_Y_RATE]
        lean = (states[:, :YAW] - self._rest) @ self._by_lean
        return place + velocity * self._by_velocity + np.exp(1j * columns[:, YAW]) * lean

    def outside(self, points: NDArray[np.inexact]) -> NDArray[np.bool_]:
        """Which points, as x + iy in m, are outside the room."""
        rear, front = self._limits.room.x
        right, left = self._limits.room.y
        x, y = points.real, points.imag
        return (x < rear) | (x > front) | (y < right) | (y > left)
