"""Costs: the paper's, or the user's own."""

import functools
import math
from collections.abc import Callable

import casadi
import numpy as np
from casadi import SX, sumsqr

from ballbot_learning.control.task import Task
from ballbot_learning.control.trajectory import Trajectory
from ballbot_learning.robot.compiled import Compiled, Symbolic, function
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
    YAW_RATE,
    Array,
)

Terms = dict[str, Symbolic]

VIA_POINT_WINDOW = 0.1
"""The standard deviation, in s, of the bell of time over which a via-point counts."""


class Cost:
    """J = h(x(T)) + the integral of l(t, x, u) dt, each a sum of named terms.

    `running(time, state, torque)` is l and `terminal(state)` is h. Both get CasADi symbols, so
    the planner can differentiate whatever they compute.
    """

    def __init__(
        self,
        running: Callable[[Symbolic, Symbolic, Symbolic], Terms],
        terminal: Callable[[Symbolic], Terms],
    ) -> None:
        time = SX.sym("t")
        state = SX.sym("x", STATE_SIZE)
        torque = SX.sym("u", WHEELS)
        along, final = running(time, state, torque), terminal(state)
        self._names = [*along, *final]
        self._running = function([time, state, torque], [casadi.vertcat(*along.values())])
        self._terminal = function([state], [casadi.vertcat(*final.values())])
        self._final = Compiled(self._terminal)
        self._along = functools.lru_cache(4)(lambda steps: Compiled(self._running.map(steps)))

    def running(self, time: Symbolic, state: Symbolic, torque: Symbolic) -> Symbolic:
        """The rate l at which cost accrues."""
        return casadi.sum1(self._running(time, state, torque))

    def terminal(self, state: Symbolic) -> Symbolic:
        """The final cost h."""
        return casadi.sum1(self._terminal(state))

    def __call__(self, trajectory: Trajectory) -> float:
        """The total cost J."""
        return sum(self.terms(trajectory).values())

    def terms(self, trajectory: Trajectory) -> dict[str, float]:
        """The cost, split by term."""
        along, final = self._evaluate(trajectory)
        terms = dict.fromkeys(self._names, 0.0)
        for name, value in zip(self._names, [*along.sum(axis=0), *final], strict=True):
            terms[name] += float(value)
        return terms

    def to_go(self, trajectory: Trajectory) -> Array:
        """The cost S(t) that remains at each of the trajectory's times."""
        along, final = self._evaluate(trajectory)
        return np.cumsum(np.append(along.sum(axis=1), final.sum())[::-1])[::-1]

    def _evaluate(self, trajectory: Trajectory) -> tuple[Array, Array]:
        times, states = trajectory.times[:, None], trajectory.states
        (rates,) = self._along(len(states) - 1)(times[:-1], states[:-1], trajectory.torques)
        return rates * np.diff(times, axis=0), self._final(states[-1])[0][0]


def task_cost(task: Task, radius: float) -> Cost:
    """The paper's cost for a task, on a ball of the given radius.

    A goal heading is approached along a smooth ramp, which takes the place of zero yaw.
    """
    weights = task.weights

    def squared_distance(state: Symbolic, point: tuple[float, float]) -> Symbolic:
        return sumsqr(radius * state[[PHI_X, PHI_Y]] - casadi.DM(point))

    def running(time: Symbolic, state: Symbolic, torque: Symbolic) -> Terms:
        phase = time / task.duration
        yaw = task.heading * phase**2 * (3 - 2 * phase)
        yaw_rate = task.heading * 6 * phase * (1 - phase) / task.duration
        terms = {
            "torque": weights.torque * sumsqr(torque),
            "heading": weights.yaw * (state[YAW] - yaw) ** 2
            + weights.yaw_rate * (state[YAW_RATE] - yaw_rate) ** 2,
        }
        if weights.tilt:
            terms["tilt"] = weights.tilt * sumsqr(state[[ROLL, PITCH]])
        if task.via_points:
            terms["via-points"] = sum(
                weights.via_point * _bell(time - via.time) * squared_distance(state, via.position)
                for via in task.via_points
            )
        return terms

    def terminal(state: Symbolic) -> Terms:
        angles = sumsqr(state[[ROLL, PITCH]]) + (state[YAW] - task.heading) ** 2
        rates = sumsqr(state[[ROLL_RATE, PITCH_RATE, YAW_RATE]])
        velocity = radius * state[[PHI_X_RATE, PHI_Y_RATE]]
        return {
            "final position": weights.final_position * squared_distance(state, task.goal),
            "final velocity": weights.final_velocity * sumsqr(velocity),
            "final attitude": weights.final_angle * angles + weights.final_angle_rate * rates,
        }

    return Cost(running, terminal)


def _bell(offset: Symbolic) -> Symbolic:
    area = VIA_POINT_WINDOW * math.sqrt(2 * math.pi)
    return casadi.exp(-0.5 * (offset / VIA_POINT_WINDOW) ** 2) / area
