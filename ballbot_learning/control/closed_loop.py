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
from ballbot_learning.robot.compiled import Recurrence, Symbolic, function
from ballbot_learning.robot.dynamics import first_order_lag, kinematics_of, rest_state
from ballbot_learning.robot.floor import Floor, holding
from ballbot_learning.robot.motion import constants_of, model_step
from ballbot_learning.robot.parameters import MAX_DELAY, Robot
from ballbot_learning.robot.state import STATE_SIZE, WHEELS, Array
from ballbot_learning.robot.wheels import transmission

PREDICTION_RATE = 100.0
"""In Hz."""
LEAST_DELAY = 0.015
"""In s. No real loop is faster, whatever the model says."""


class ClosedLoop:
    """A simulation on the model of any policy of one `duration`, in s, at a `rate` in Hz.

        command = clip(policy(t, x), ±max_torque), and within the duty that the back-EMF leaves
        lag torque' = command(t - delay) - torque
        x' = model(x, torque)

    If `robot` or `floor` hold symbols, those are the `unknowns`, and `under` gets their values.
    """

    def __init__(
        self,
        robot: Robot,
        duration: float,
        rate: float,
        unknowns: Symbolic | None = None,
        floor: Floor = Floor(),
    ) -> None:
        steps = round(duration * rate)
        self.times = np.linspace(0, duration, steps + 1)
        unknowns = SX(0, 1) if unknowns is None else unknowns
        drives = _drives(robot, floor, duration / steps, unknowns)
        memory, *others = drives.mx_in()
        command, remembered, *loads = drives(memory, *others)
        state = model_step()(memory[:STATE_SIZE], *loads, duration / steps)
        outputs = [casadi.vertcat(state, remembered), command]
        self._run = Recurrence(casadi.Function("step", [memory, *others], outputs), steps)
        self._idle = np.zeros(remembered.numel())

    def __call__(
        self, policy: Policy, start: Array, extra_torques: Array | float = 0.0
    ) -> Trajectory:
        """Run `policy` from `start`, adding `extra_torques` (steps x 3) to its commands.

        If the model falls, the states may be huge or NaN.
        """
        laws = policy.coefficients(self.times[:-1])
        laws[:, :WHEELS] += extra_torques
        return self.under(laws, start)

    def under(self, laws: Array, start: Array, values: ArrayLike = 0.0) -> Trajectory:
        """Run an affine law for each step, as `Policy.coefficients` gives them."""
        memory, commands = self._run(np.concatenate([start, self._idle]), laws, values)
        return Trajectory(self.times, np.vstack([start, memory[:, :STATE_SIZE]]), commands)


def _drives(robot: Robot, floor: Floor, period: float, unknowns: Symbolic) -> casadi.Function:
    """All of a step but the motion, from the memory, the law and the unknowns.

    The memory is the state, the lagging torque and the earlier commands. The results are the
    command; the next memory but for its state; and for the model the step's mean torque, the
    floor's pull and the constants.
    """
    drive, limit = robot.drive, robot.wheels.max_torque
    longest = MAX_DELAY if isinstance(drive.delay, SX) else drive.delay
    state, torque = SX.sym("x", STATE_SIZE), SX.sym("torque", WHEELS)
    earlier = SX.sym("earlier", WHEELS, math.ceil(longest / period))
    law = SX.sym("law", WHEELS, FEATURES)

    command = casadi.fmin(casadi.fmax(law @ casadi.vertcat(1, state), -limit), limit)
    if drive.back_emf:
        emf = drive.back_emf * transmission(robot) @ kinematics_of(robot, state).relative_spin
        full = drive.full_torque
        command = casadi.fmin(casadi.fmax(command, -full - emf), full - emf)
    commands = casadi.horzcat(command, earlier)
    ages = casadi.DM(range(commands.shape[1]))
    delayed = commands @ casadi.fmax(0, 1 - casadi.fabs(drive.delay / period - ages))
    mean, reached = first_order_lag(torque, delayed, drive.lag, period)
    pull = floor.pull(robot, state)
    if floor.carried:
        mean += floor.carried * holding(robot, state, pull)
    remembered = casadi.vertcat(reached, casadi.vec(commands)[: earlier.numel(), 0])
    return function(
        [casadi.vertcat(state, torque, casadi.vec(earlier)), casadi.vec(law), unknowns],
        [command, remembered, mean, pull, constants_of(robot)],
    )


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
