"""Tuning a policy's feedforward on the cost that it has in closed loop."""

from collections.abc import Callable, Sequence
from statistics import fmean

import casadi
import numpy as np
from casadi import SX

from ballbot_learning.control.cost import Cost
from ballbot_learning.control.policy import Policy
from ballbot_learning.control.trajectory import Trajectory
from ballbot_learning.robot.compiled import Compiled, function
from ballbot_learning.robot.state import FALLEN, STATE_SIZE, WHEELS, Array, tilts

Simulation = Callable[[Policy], Trajectory]
"""What a policy does on some model."""
MOST_SENSITIVITIES = 300_000
"""Directions times steps. A larger policy is tuned in fewer, smoother directions."""
CLEARLY = 0.03
"""A predicted cost that is lower by this share is believed."""
_PROBE = 1e-6
"""The finite difference of a feedforward torque, in N m."""


def best_tuned(policies: Sequence[Policy], runs: Sequence[Simulation], cost: Cost) -> Policy | None:
    """Of the policies, each `tuned` on the first run, the one that costs least over all the runs.

    An earlier one is preferred, unless it is clearly worse. It is None if the model always falls.
    """
    best, lowest = None, np.inf
    for policy in (tuned(each, runs[0], cost) for each in policies):
        motions = [run(policy) for run in runs]
        if all((tilts(along.states) < FALLEN).all() for along in motions):
            mean = fmean(map(cost, motions))
            if mean + CLEARLY * abs(mean) < lowest:
                best, lowest = policy, mean
    return best


def tuned(policy: Policy, run: Simulation, cost: Cost) -> Policy:
    """The policy with the same feedback, and the feedforward that costs least under `run`.

    The motion is nearly linear in the feedforward, so its sensitivities are found once, and serve
    for a few Newton steps on the cost.
    """
    along = run(policy)
    directions = _directions(policy, MOST_SENSITIVITIES // (WHEELS * len(along.times)))
    probes = [run(policy.moved(_PROBE * direction)) for direction in directions]
    states = np.stack([probe.states - along.states for probe in probes], axis=2) / _PROBE
    torques = np.stack([probe.torques - along.torques for probe in probes], axis=2) / _PROBE
    if not np.abs(states).max() < 1e9:
        return policy
    newton_step, lowest = _newton(cost, states, torques), cost(along)
    for _ in range(3):
        change = np.tensordot(newton_step(along), directions, 1)
        for size in (1, 0.5, 0.25):
            motion = run(tried := policy.moved(size * change))
            if (its_cost := cost(motion)) < lowest:
                policy, along, lowest = tried, motion, its_cost
                break
        else:
            break
    return policy


def _directions(policy: Policy, most: int) -> Array:
    """Changes of the parameters: for each wheel, at most so many hats over its feedforward."""
    count = len(policy.parameters)
    knots = np.linspace(0, count - 1, min(count, max(most, 2)))
    hats = np.array([np.interp(range(count), knots, peak) for peak in np.eye(len(knots))])
    directions = np.zeros((len(knots), WHEELS, *policy.parameters.shape))
    directions[:, :, :, 0] = hats[:, None, :, None] * np.eye(WHEELS)[:, None]
    return directions.reshape(-1, *policy.parameters.shape)


def _newton(cost: Cost, states: Array, torques: Array) -> Callable[[Trajectory], Array]:
    """For a motion, the p that minimises the cost's second-order expansion among

        x[k] + states[k] p  and  u[k] + torques[k] p.

    `states` is (n + 1) x 10 x P, and `torques` n x 3 x P.
    """
    time, point = SX.sym("t"), SX.sym("z", size := STATE_SIZE + WHEELS)
    state = point[:STATE_SIZE]
    running = casadi.hessian(cost.running(time, state, point[STATE_SIZE:]), point)
    expand = Compiled(
        function([time, point], [casadi.vec(running[0]), running[1]]).map(len(torques))
    )
    final = Compiled(function([state], casadi.hessian(cost.terminal(state), state)))
    both, last = np.concatenate([states[:-1], torques], axis=1), states[-1]
    flat = both.reshape(-1, both.shape[2])

    def step(along: Trajectory) -> Array:
        points, period = np.hstack([along.states[:-1], along.torques]), along.times[1]
        curvatures, slopes = expand(along.times[:-1, None], points)
        curvature, slope = final(along.states[-1])
        bent = (curvatures.reshape(-1, size, size) @ both).reshape(flat.shape)
        hessian = period * flat.T @ bent + last.T @ curvature @ last
        gradient = period * slopes.ravel() @ flat + slope[0] @ last
        if not np.isfinite(hessian.sum() + gradient.sum()):  # A user's cost may be undefined here.
            return np.zeros(len(gradient))
        return np.linalg.lstsq(hessian, -gradient, rcond=1e-12)[0]

    return step
