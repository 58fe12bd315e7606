"""Costs: the paper's, or the user's own."""

import functools
import math
from collections.abc import Callable, Iterable, Mapping

import casadi
import numpy as np
from casadi import SX, sumsqr

from ballbot_learning.control.task import Task
from ballbot_learning.control.trajectory import Trajectory
from ballbot_learning.errors import ConfigError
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
"""The parts of a cost by name, each a scalar. The record and the report keep them apart."""
Running = Callable[[Symbolic, Symbolic, Symbolic], Terms]
Terminal = Callable[[Symbolic], Terms]

VIA_POINT_WINDOW = 0.1
"""The standard deviation, in s, of the bell of time over which a via-point counts."""


class Cost:
    """The cost of a motion, as a sum of named terms:

        J = h(x(T)) + ∫ l(t, x, u) dt        over 0 ≤ t ≤ T

    `running(time, state, torque)` is l and `terminal(state)` is h. They get t in s, the 10 x 1
    state x in the frame of the start, and the 3 x 1 wheel torques u in N m. All are CasADi
    symbols, so the planner can differentiate whatever they compute. Each is called once.
    """

    name = ""
    """That of its function in a plug-in; empty for the paper's."""

    def __init__(self, running: Running | None = None, terminal: Terminal | None = None) -> None:
        time = SX.sym("t")
        state = SX.sym("x", STATE_SIZE)
        torque = SX.sym("u", WHEELS)
        along = _named(running(time, state, torque), "running") if running else {}
        final = _named(terminal(state), "terminal") if terminal else {}
        self._running_names, self._terminal_names = list(along), list(final)
        self._running = function([time, state, torque], [_column(along)])
        self._terminal = function([state], [_column(final)])
        self._final = Compiled(self._terminal)
        self._along = functools.lru_cache(4)(lambda steps: Compiled(self._running.map(steps)))

    def plus(self, running: Running | None = None, terminal: Terminal | None = None) -> "Cost":
        """This cost with more terms. One that has the name of an old one is added to it."""
        more = Cost(running, terminal)
        return Cost(
            lambda *at: _summed(each._running_terms(*at) for each in (self, more)),
            lambda state: _summed(each._terminal_terms(state) for each in (self, more)),
        )

    def with_price(self, excess: Callable[[Symbolic, Symbolic], Symbolic], price: float) -> "Cost":
        """This cost, plus price |max(0, excess(state, torque))|² a second, under the same name."""
        priced = self.plus(lambda _, x, u: {"excess": price * sumsqr(casadi.fmax(0, excess(x, u)))})
        priced.name = self.name
        return priced

    def check(self, duration: float) -> None:
        """Refuse a term that iLQG cannot differentiate twice where it starts: at rest."""
        time, both = SX.sym("t"), SX.sym("z", STATE_SIZE + WHEELS)
        state, torque = both[:STATE_SIZE], both[STATE_SIZE:]
        terms = self._running_terms(time, state, torque), self._terminal_terms(state)
        for name, term in _summed(terms).items():
            expansion = Compiled(function([time, both], [term, *casadi.hessian(term, both)]))
            for moment in np.linspace(0, duration, 21):
                if not all(np.isfinite(part).all() for part in expansion(moment, 0)):
                    raise ConfigError(
                        f"the term {name!r} or its derivatives are not finite at rest, at "
                        f"t = {moment:.3g} s. Use casadi's functions, not math's, and no root "
                        "or logarithm of zero"
                    )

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
        """The cost, split by term. The integral is a sum over the trajectory's steps."""
        along, final = self._evaluate(trajectory)
        running = zip(self._running_names, along.sum(axis=0).tolist(), strict=False)
        return _summed(
            [dict(running), dict(zip(self._terminal_names, final.tolist(), strict=False))]
        )

    def to_go(self, trajectory: Trajectory) -> Array:
        """S(t) = h + ∫ l dt from t to the end, at each of the trajectory's n + 1 times."""
        along, final = self._evaluate(trajectory)
        return np.cumsum(np.append(along.sum(axis=1), final.sum())[::-1])[::-1]

    def _running_terms(self, time: Symbolic, state: Symbolic, torque: Symbolic) -> Terms:
        values = self._running(time, state, torque)
        return {name: values[index] for index, name in enumerate(self._running_names)}

    def _terminal_terms(self, state: Symbolic) -> Terms:
        values = self._terminal(state)
        return {name: values[index] for index, name in enumerate(self._terminal_names)}

    def _evaluate(self, trajectory: Trajectory) -> tuple[Array, Array]:
        times, states = trajectory.times[:, None], trajectory.states
        (rates,) = self._along(len(states) - 1)(times[:-1], states[:-1], trajectory.torques)
        return rates * np.diff(times, axis=0), self._final(states[-1])[0][0]


def _named(terms: Terms | Symbolic, name: str) -> Terms:
    """A user's terms, checked. A lone expression gets the `name`."""
    named = terms if isinstance(terms, Mapping) else {name: terms}
    for key, value in named.items():
        if value is None or SX(value).numel() != 1:
            found = "None" if value is None else f"{SX(value).numel()} values"
            raise ConfigError(f"the term {key!r} must be one value, not {found}")
    return {str(key): SX(value) for key, value in named.items()}


def _column(terms: Terms) -> Symbolic:
    return casadi.vertcat(*terms.values()) if terms else SX(0)


def _summed(parts: Iterable[Terms]) -> Terms:
    total: Terms = {}
    for part in parts:
        total |= {name: total.get(name, 0.0) + value for name, value in part.items()}
    return total


def task_cost(task: Task, radius: float) -> Cost:
    """The paper's cost for a task, on a ball of the given `radius`, in m.

    With the task's weights w, the ball's position p and velocity v, and tilt = (roll, pitch):

        l = w.torque |u|² + w.yaw (yaw - ψ)² + w.yaw_rate (yaw' - ψ')² + w.tilt |tilt|²
            + Σ w.via_point bell(t - via.time) |p - via.position|²
        h = w.final_position |p - goal|² + w.final_velocity |v|²
            + w.final_angle (|tilt|² + (yaw - heading)²) + w.final_angle_rate (|tilt'|² + yaw'²)

    ψ = heading (3 τ² - 2 τ³) with τ = t / duration, and the bell is a Gaussian of unit area.
    """
    weights = task.weights

    def squared_distance(state: Symbolic, point: tuple[float, float]) -> Symbolic:
        return sumsqr(radius * state[[PHI_X, PHI_Y]] - casadi.DM(point))

    def running(time: Symbolic, state: Symbolic, torque: Symbolic) -> Terms:
        phase = time / task.duration
        yaw = task.heading * eased(phase)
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
                weights.via_point * bell(time - via.time) * squared_distance(state, via.position)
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


def eased(phase: Symbolic) -> Symbolic:
    """The cubic from rest at 0 to rest at 1, as the `phase` goes from 0 to 1."""
    return phase**2 * (3 - 2 * phase)


def bell(offset: Symbolic) -> Symbolic:
    """A Gaussian of unit area, at an `offset` in s from the moment at which a term counts."""
    area = VIA_POINT_WINDOW * math.sqrt(2 * math.pi)
    return casadi.exp(-0.5 * (offset / VIA_POINT_WINDOW) ** 2) / area
