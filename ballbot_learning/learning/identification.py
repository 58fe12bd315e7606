"""Fitting the physical model to recorded motion, with intervals that allow for what it lacks."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.optimize import lsq_linear

from ballbot_learning.learning.fit import Fit
from ballbot_learning.learning.stretch import RATE, Stretch, UncertainModel, held, start_of
from ballbot_learning.learning.unknowns import (
    CONDITIONS,
    MOTOR_GAINS,
    robot_with,
    unknowns_of,
)
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.robot.size import lean_effort
from ballbot_learning.robot.state import WHEELS, Array

WINDOW = 10
"""Errors are averaged over this many samples, which removes most of the sensors' noise."""
_ANGLE_ERRORS = (0.002, 0.01, 0.002, 0.01, 0.005, 0.02)
_BALL_ERRORS = (0.01, 0.01, 0.01, 0.01)
_TORQUE_ERROR = 0.02
"""The tolerances: of the angles and their rates in rad and rad/s, of the ball in m and m/s, and of
the torque in N m on a robot of Rezero's size."""
INDEPENDENT_TIME, SYSTEMATIC_TIME = 3.0, 10.0
"""What the model lacks makes its errors alike over a long time. So the fit counts each signal once
in the first of these times, in s, and its intervals once in the second."""
MOST_STEPS, SETTLED = 20, 0.03
"""The search ends after so many steps, or one that lowers its objective by less than this."""
_PROBE = 1e-5
"""The finite difference of an unknown, as a share of its prior's width."""


class Identification:
    """The fit of the unknowns p to stretches of motion, about one prior model.

        minimise |(p - prior) / spread|² + Σ (duration / 3 s) log(1 + mean(e²))

    The sum is over each signal of each stretch. Its errors e are in tolerances, averaged over
    windows, and softened by 5 asinh(e / 5). The logarithm is the likelihood for a noise of unknown
    size: what the model explains badly, such as a push, counts less and widens the intervals.
    """

    def __init__(self, prior: Robot) -> None:
        self._prior = prior
        self._unknowns = unknowns_of(prior, least_delay=max(0, held(prior)))
        self._model = UncertainModel(prior, len(self._unknowns))
        self._mean, spread, low, high = np.array([each[1:5] for each in self._unknowns]).T
        self._bounds = np.array([low - self._mean, high - self._mean]) / spread
        self._scale = np.diag(spread)
        self._scale[MOTOR_GAINS, MOTOR_GAINS] -= spread[MOTOR_GAINS] / WHEELS  # Their mean stays.
        self._guess = np.zeros(0)
        ball = np.array(_BALL_ERRORS) / prior.ball.radius
        self._tolerance = np.concatenate(
            [_ANGLE_ERRORS, ball, [_TORQUE_ERROR * lean_effort(prior)] * WHEELS]
        )

    def fit(self, stretches: Sequence[Stretch]) -> Fit:
        """Fit to all `stretches` by Gauss-Newton steps, starting from the last fit."""
        count, own = len(self._unknowns), CONDITIONS
        others = max((stretch.recording for stretch in stretches), default=0)
        low, high = np.hstack([self._bounds, np.tile(self._bounds[:, -own:], others)])
        scaled = self._guess if len(self._guess) == len(low) else np.clip(0, low + 0.1, high - 0.1)
        # Each stretch has the robot's unknowns, and the conditions of its own recording.
        places = [
            np.r_[: count - own, count + own * (each.recording - 1) + np.arange(own)]
            for each in stretches
        ]

        def errors_at(scaled: Array) -> list[Array]:
            return [self._errors(s, scaled[at]) for s, at in zip(stretches, places, strict=True)]

        errors = errors_at(scaled)
        for _ in range(MOST_STEPS):
            information, gradient = np.zeros((len(scaled),) * 2), scaled.copy()
            for stretch, at, error in zip(stretches, places, errors, strict=True):
                slopes, weighted = self._linearised(stretch, scaled[at], error)
                information[np.ix_(at, at)] += slopes @ slopes.T
                gradient[at] += slopes @ weighted
            step = _bounded_step(information, gradient, low - scaled, high - scaled)
            before = _objective(scaled, errors)
            for size in 0.5 ** np.arange(6):
                tried = errors_at(moved := np.clip(scaled + size * step, low, high))
                if _objective(moved, tried) < before:
                    scaled, errors = moved, tried
                    break
            if before - _objective(scaled, errors) < SETTLED:
                break
        self._guess = scaled
        return self._result(scaled, information, errors)

    def _result(self, scaled: Array, information: Array, errors: list[Array]) -> Fit:
        """A prior that the data contradict is taken to be as wide as its miss."""
        count, priors = len(self._unknowns), np.diag(1 / np.maximum(1, scaled**2))
        covariance = np.linalg.inv(information * INDEPENDENT_TIME / SYSTEMATIC_TIME + priors)
        variances = (self._scale @ covariance[:count, :count] @ self._scale.T).diagonal()
        deviations = np.sqrt(variances + np.square([each.unseen for each in self._unknowns]))
        values = self._mean + self._scale @ scaled[:count]
        misfit = math.sqrt(np.mean(np.vstack(errors) ** 2)) if errors else 0.0
        robot = robot_with(self._prior, values.tolist())
        return Fit(robot, self._model, self._unknowns, values, deviations, misfit)

    def error_ratio(self, fit: Fit, stretches: Sequence[Stretch]) -> float:
        """The RMS error of `fit` on these stretches, over the prior's under the same conditions."""
        prior = self._mean + self._scale @ np.clip(0, *self._bounds)
        prior[-CONDITIONS:] = fit.values[-CONDITIONS:]
        new, old = (
            np.linalg.norm(np.vstack([self._errors_under(each, values) for each in stretches]))
            for values in (fit.values, prior)
        )
        return float(new / old)

    def _linearised(self, stretch: Stretch, scaled: Array, error: Array) -> tuple[Array, Array]:
        """The slopes of a stretch's errors by each unknown, and those errors, both weighted."""
        weights = np.sqrt(WINDOW / RATE / INDEPENDENT_TIME / (1 + np.mean(error**2, axis=0)))
        probes = [self._errors(stretch, scaled + probe) for probe in _PROBE * np.eye(len(scaled))]
        slopes = weights * (np.array(probes) - error) / _PROBE
        return slopes.reshape(len(scaled), -1), (weights * error).ravel()

    def _errors(self, stretch: Stretch, scaled: Array) -> Array:
        return self._errors_under(stretch, self._mean + self._scale @ scaled)

    def _errors_under(self, stretch: Stretch, values: Array) -> Array:
        """The model's errors in tolerances, a row for each window and a column for each signal."""
        recorded = stretch.recorded
        run = self._model.run(stretch.laws, start_of(recorded), values, stretch.minutes)
        error = np.hstack([(run.states - recorded.states)[:-1], run.torques - recorded.torques])
        error = error[: len(error) // WINDOW * WINDOW].reshape(-1, WINDOW, error.shape[1])
        # A trial model may fall over; its error is then large, but finite.
        error = np.nan_to_num(np.clip(error, -1e4, 1e4), nan=1e4).mean(axis=1)
        return 5 * np.arcsinh(error / self._tolerance / 5)


def _bounded_step(information: Array, gradient: Array, low: Array, high: Array) -> Array:
    """The s within its bounds that minimises gradient · s + sᵀ (information + I) s / 2."""
    root = np.linalg.cholesky(information + np.eye(len(gradient)))
    return np.asarray(lsq_linear(root.T, -np.linalg.solve(root, gradient), (low, high), "bvls").x)


def _objective(scaled: Array, errors: list[Array]) -> float:
    misfits = [len(error) * np.log1p(np.mean(error**2, axis=0)).sum() for error in errors]
    return float(scaled @ scaled + sum(misfits) * WINDOW / RATE / INDEPENDENT_TIME)
