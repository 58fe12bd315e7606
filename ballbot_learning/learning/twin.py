"""The best prediction of the next rollout: the fitted model, and what it leaves unexplained."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ballbot_learning.control.policy import Policy
from ballbot_learning.control.trajectory import Trajectory
from ballbot_learning.control.tuning import Simulation
from ballbot_learning.learning.fit import Fit
from ballbot_learning.learning.method import Rollout
from ballbot_learning.learning.stretch import RATE, SHORTEST_STRETCH, resampled, start_of
from ballbot_learning.learning.unknowns import under_conditions
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.robot.state import GRAVITY, RATES, STATE_SIZE, WHEELS, Array
from ballbot_learning.robot.wheels import moment_per_slope

SMOOTHING_TIME = 0.15
"""In s. Whatever is quicker than this does not repeat."""
_FALLEN_MODEL = 1e3
"""A remainder this large shows only that the model fell."""


class Circumstances(NamedTuple):
    """A rollout's first state, its time in the run, and what the controller made of its policy.

    For the policy's torque u, each drive gets boost u + hold, in N m.
    """

    start: Array
    minutes: float
    boost: Array
    hold: Array

    @classmethod
    def of(cls, rollout: Rollout, minutes: float) -> "Circumstances":
        """With the least-squares line through the rollout's assistance."""
        torques = rollout.trajectory.torques
        centred, assist = torques - torques.mean(axis=0), rollout.assist
        more = np.maximum(0, np.mean(centred * assist, axis=0) / (centred.var(axis=0) + 1e-12))
        hold = np.mean(assist - more * torques, axis=0)
        return cls(start_of(resampled(rollout.trajectory)), minutes, 1 + more, hold)


class Twin:
    """Runs a policy as this robot would on this floor, so many `minutes` into the run.

    A rollout less the model's run of it is a remainder (e_x, e_u). The dynamics are nearly linear,
    so that carries over to any other policy, with any gains:

        x = x_model + e_x        u = policy(t, x)        u_model = u - e_u

    Of the n rollouts `seen`, the repeatable remainder is the smoothed sum over n + 1. That trusts a
    lone rollout by half. The rest of the last remainder is a sample of the noise.
    """

    def __init__(
        self, fit: Fit, seen: Sequence[tuple[Rollout, Circumstances]], minutes: float
    ) -> None:
        self._fit, (latest, circumstances) = fit, seen[-1]
        start = np.mean([each.start for _, each in seen], axis=0)
        start[RATES] = 0
        self._next = circumstances._replace(start=start, minutes=minutes)
        length = int(latest.policy.duration * RATE + 1e-6) + 1
        self._basis = latest.policy.activations(np.arange(length) / RATE)
        self._none = np.zeros((length, STATE_SIZE + WHEELS))
        total, counts, last = self._none.copy(), np.ones((length, 1)), self._none
        for rollout, circumstances in seen:
            if rollout.trajectory.times[-1] >= SHORTEST_STRETCH:
                remainder = self._remainder(rollout, circumstances)
                if np.abs(remainder).max() < _FALLEN_MODEL:
                    total[: len(remainder)] += remainder
                    counts[: len(remainder)] += 1
                    last = remainder
        self._repeatable = gaussian_filter1d(
            total / counts, SMOOTHING_TIME * RATE, 0, mode="nearest"
        )
        self._noise = self._none.copy()
        self._noise[: len(last)] = last - self._repeatable[: len(last)]

    @property
    def simulations(self) -> list[Simulation]:
        """The expected rollout, and two with the noise: as it was, and reversed."""
        remainders = (self._repeatable + sign * self._noise for sign in (0, 1, -1))
        return [functools.partial(self._run, self._next, each) for each in remainders]

    def without_remainder(self, policy: Policy) -> Trajectory:
        """What the physical model alone predicts."""
        return self._run(self._next, self._none, policy)

    @property
    def robot(self) -> Robot:
        """The robot that a policy meets: boosted, and on a level floor with the slope's lean."""
        robot, floor = under_conditions(self._fit.robot, self._fit.values, self._next.minutes)
        body, gains = robot.body, robot.drive.gains * self._next.boost
        shift = moment_per_slope(robot) / (body.mass * GRAVITY) * np.array([*floor.rise, 0])
        body = replace(body, center_of_mass=tuple((body.center_of_mass - shift).tolist()))
        gain = float(gains.mean())
        drive = replace(robot.drive, gain=gain, motor_gains=tuple((gains / gain).tolist()))
        return replace(robot, body=body, drive=drive)

    def _remainder(self, rollout: Rollout, circumstances: Circumstances) -> Array:
        recorded = resampled(rollout.trajectory, len(self._none))
        run = self._run(circumstances, self._none[: len(recorded.times)], rollout.policy)
        torques = np.pad(recorded.torques - run.torques, ((0, 1), (0, 0)), mode="edge")
        return np.hstack([recorded.states - run.states, torques])

    def _run(self, circumstances: Circumstances, remainder: Array, policy: Policy) -> Trajectory:
        """The motion, with the torques for which the policy is charged."""
        start, minutes, boost, hold = circumstances
        states, torques = remainder[:, :STATE_SIZE], remainder[:-1, STATE_SIZE:]
        laws = np.tensordot(self._basis[: len(torques)], policy.parameters, 1)
        laws[:, 0] += np.einsum("tx,txu->tu", states[:-1], laws[:, 1:]) - torques
        laws *= boost
        laws[:, 0] += hold
        run = self._fit.model.run(laws, start, self._fit.values, minutes)
        return Trajectory(run.times, run.states + states, (run.torques - hold) / boost + torques)
