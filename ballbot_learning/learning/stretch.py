"""A stretch of recorded motion, and the model's attempt to follow it.

The model gets the recorded torques, and feedback on its distance from the recorded states:

    u = u_recorded + K (x - x_recorded)

The feedback keeps the simulation up, which the torques alone would not. With the K that the robot
had, this is the robot's own law, so the sensors' noise does not bias a fit.
"""

import functools
from dataclasses import replace
from typing import NamedTuple

import casadi
import numpy as np

from ballbot_learning.control.closed_loop import ClosedLoop
from ballbot_learning.control.lqr import FIRM_POSITION_WEIGHT, at_headings, lqr_gain
from ballbot_learning.control.policy import FEATURES
from ballbot_learning.control.trajectory import Trajectory
from ballbot_learning.learning.method import Rollout
from ballbot_learning.learning.unknowns import TWIST, robot_with, under_conditions
from ballbot_learning.robot.drives import carried_share
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.robot.state import RATES, WHEELS, YAW, Array, twisting

RATE = 100.0
"""Of the model's simulation, in Hz."""
SHORTEST_STRETCH = 0.15
"""In s. A shorter motion is not fitted to."""


class Stretch(NamedTuple):
    """A `recorded` motion at `RATE`, and the n x 11 x 3 affine `laws` that give its torques.

    Its middle is so many `minutes` into the `recording` of that number. This run's is 0.
    """

    recorded: Trajectory
    laws: Array
    recording: int = 0
    minutes: float = 0.0

    @classmethod
    def of_rollout(cls, rollout: Rollout) -> "Stretch":
        """A rollout with the torques that the drives got, under its policy's feedback."""
        along = rollout.trajectory
        along = resampled(replace(along, torques=along.torques + rollout.assist))
        laws = rollout.policy.coefficients(along.times[:-1]).reshape(-1, FEATURES, WHEELS)
        return cls._under(along, laws[:, 1:])

    @classmethod
    def of_balancing(cls, along: Trajectory, robot: Robot) -> "Stretch":
        """Any other motion, under the feedback of the balancing law."""
        along = resampled(along)
        gain = lqr_gain(robot, 1 / robot.imu.rate, position_weight=FIRM_POSITION_WEIGHT)
        return cls._under(along, at_headings(gain, along.states[:-1, YAW]).transpose(0, 2, 1))

    @classmethod
    def _under(cls, along: Trajectory, gains: Array) -> "Stretch":
        offsets = along.torques - np.einsum("tx,txu->tu", along.states[:-1], gains)
        return cls(along, np.concatenate([offsets[:, None], gains], axis=1))

    @property
    def duration(self) -> float:
        """In s."""
        return len(self.laws) / RATE


def start_of(along: Trajectory) -> Array:
    """The first state of a resampled motion. One sample of its rates would be mostly noise."""
    start = along.states[0].copy()
    start[RATES] = along.states[:4, RATES].mean(axis=0)
    return start


def resampled(along: Trajectory, most: int | None = None) -> Trajectory:
    """A motion at `RATE`, up to its last whole step or to the `most` samples."""
    times = np.arange(int(along.times[-1] * RATE + 1e-6) + 1)[:most] / RATE
    states = [np.interp(times, along.times, each) for each in along.states.T]
    torques = [np.interp(times[:-1], along.times[:-1], each) for each in along.torques.T]
    return Trajectory(times, np.column_stack(states), np.column_stack(torques))


class UncertainModel:
    """The `prior` robot in closed loop, with `count` unknowns: its own, and then the conditions."""

    def __init__(self, prior: Robot, count: int) -> None:
        symbols = casadi.SX.sym("unknowns", count + 1)
        *values, minutes = casadi.vertsplit(symbols)
        robot, floor = under_conditions(robot_with(prior, values), values, minutes)
        robot = replace(robot, drive=replace(robot.drive, delay=robot.drive.delay - held(prior)))
        floor = floor._replace(carried=carried_share(prior))
        self._closed_loop = functools.lru_cache(64)(
            lambda steps: ClosedLoop(robot, steps / RATE, RATE, symbols, floor)
        )

    def run(self, laws: Array, start: Array, values: Array, minutes: float) -> Trajectory:
        """The motion under n x 11 x 3 `laws`. Their states, and all others, are the IMU's."""
        seen = twisting(values[TWIST])
        laws = np.concatenate([laws[:, :1], seen.T @ laws[:, 1:]], axis=1).reshape(len(laws), -1)
        along = self._closed_loop(len(laws)).under(laws, start @ seen, [*values, minutes])
        return replace(along, states=along.states @ seen.T)


def held(robot: Robot) -> float:
    """The model holds each torque for longer than the robot does, which acts as this delay in s."""
    return (1 / RATE - 1 / robot.imu.rate) / 2
