"""Running a policy on the model, with the drive's limit, delay and lag."""

import functools
import math
from dataclasses import replace

import casadi
import numpy as np
from casadi import SX
from numpy.typing import ArrayLike

from ballbot_learning.control.policy import FEATURES, Policy
from ballbot_learning.control.trajectory import Trajectory
from ballbot_learning.robot.compiled import Compiled, Symbolic, function
from ballbot_learning.robot.dynamics import Model, first_order_lag, rest_state
from ballbot_learning.robot.parameters import MAX_DELAY, Robot
from ballbot_learning.robot.state import STATE_SIZE, WHEELS, Array

PREDICTION_RATE = 100.0
"""In Hz."""
LEAST_DELAY = 0.015
"""In s. No real loop is faster, whatever the model says."""


class ClosedLoop:
    """A simulation on the model of any policy of one `duration`, in s, at a `rate` in Hz.

        command = clip(policy(t, x), ±max_torque), and within the duty that the back-EMF leaves
        lag torque' = command(t - delay) - torque
        x' = model(x, torque)

    If `robot` holds symbols, they are listed in `unknowns` and get their values at each call.
    """

    def __init__(
        self, robot: Robot, duration: float, rate: float, unknowns: Symbolic | None = None
    ) -> None:
        steps = round(duration * rate)
        period, drive = duration / steps, robot.drive
        self.times = np.linspace(0, duration, steps + 1)
        model, limit = Model(robot), robot.wheels.max_torque
        longest = MAX_DELAY if isinstance(drive.delay, SX) else drive.delay
        earlier = SX.sym("earlier", WHEELS, math.ceil(longest / period))
        law = SX.sym("law", WHEELS, FEATURES)

        command = casadi.fmin(casadi.fmax(law @ casadi.vertcat(1, model.state), -limit), limit)
        if drive.back_emf:
            emf, full = drive.back_emf * model.wheel_rates, drive.full_torque
            command = casadi.fmin(casadi.fmax(command, -full - emf), full - emf)
        commands = casadi.horzcat(command, earlier)
        ages = casadi.DM(range(commands.shape[1]))
        delayed = commands @ casadi.fmax(0, 1 - casadi.fabs(drive.delay / period - ages))
        mean, reached = first_order_lag(model.torque, delayed, drive.lag, period)

        memory = casadi.vertcat(model.state, model.torque, casadi.vec(earlier))
        following = casadi.vertcat(
            model.step(model.state, mean, period),
            reached,
            casadi.vec(commands)[: earlier.numel(), 0],
        )
        inputs = [memory, casadi.vec(law), SX(0, 1) if unknowns is None else unknowns]
        self._run = Compiled(function(inputs, [following, command]).mapaccum(steps))
        self._idle = np.zeros(memory.numel() - STATE_SIZE)

    def __call__(
        self,
        policy: Policy,
        start: Array,
        values: ArrayLike = 0.0,
        extra_torques: Array | float = 0.0,
    ) -> Trajectory:
        """Run `policy` from `start`, adding `extra_torques` (steps x 3) to its commands.

        If the model falls, the states may be huge or NaN.
        """
        laws = policy.coefficients(self.times[:-1])
        laws[:, :WHEELS] += extra_torques
        memory, commands = self._run(np.concatenate([start, self._idle]), laws, values)
        return Trajectory(self.times, np.vstack([start, memory[:, :STATE_SIZE]]), commands)


def predict(
    policy: Policy, model: Robot, start: Array | None = None, extra_torques: Array | float = 0.0
) -> Trajectory:
    """What a policy does on a model with delay, from `start` or else from rest."""
    start = rest_state(model) if start is None else start
    return _delayed(model, policy.duration)(policy, start, extra_torques=extra_torques)


@functools.lru_cache(8)
def _delayed(robot: Robot, duration: float) -> ClosedLoop:
    drive = replace(robot.drive, delay=max(robot.drive.delay, LEAST_DELAY - robot.drive.lag))
    return ClosedLoop(replace(robot, drive=drive), duration, PREDICTION_RATE)
