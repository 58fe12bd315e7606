"""The learnable policy: time-varying affine feedback on a Gaussian basis."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ballbot_learning.control.ilqg import Plan
from ballbot_learning.control.task import MAX_BASIS_COUNT, MAX_DURATION
from ballbot_learning.control.trajectory import Trajectory
from ballbot_learning.errors import RefusedError
from ballbot_learning.robot.state import PHI_X, STATE_SIZE, WHEELS, Array, Values

FEATURES = 1 + STATE_SIZE
"""The length of [1, x]."""
_RIDGE = 1e-4
"""Keeps `matched` near the policy that it starts from."""
_SHARPNESS = 4 * math.log(3)
"""Makes neighbouring Gaussians cross at a third of their peak."""


@dataclass(frozen=True, eq=False)
class Policy:
    """Time-varying affine feedback on N Gaussians over the `duration` T, in s:

        u(t, x) = Σ g_i(t) [1, x] parameters[i]        for i from 0 to N - 1
        g_i(t) = exp(-4 ln 3 ((N - 1) t / T - i)²)

    x is the state in the frame of the rollout's start, and u the three wheel torques in N m.
    `parameters` is the paper's Θ, of shape N x 11 x 3. It is read-only: use `moved`.
    """

    duration: float
    parameters: Array

    def __post_init__(self) -> None:
        # A method that changed it in place would also change the policy that it is compared with.
        object.__setattr__(self, "parameters", np.array(self.parameters, dtype=float))
        self.parameters.setflags(write=False)

    @classmethod
    def from_values(cls, duration: float, values: ArrayLike) -> "Policy":
        """Build a policy from numbers that came from outside, or refuse them."""
        parameters = np.array(values, dtype=float)
        count, rest = divmod(parameters.size, FEATURES * WHEELS)
        if rest or not 2 <= count <= MAX_BASIS_COUNT:
            raise RefusedError(
                f"the policy has {parameters.size} parameters; it needs {FEATURES * WHEELS} for "
                f"each of 2 to {MAX_BASIS_COUNT} basis functions"
            )
        if not np.isfinite(parameters).all():
            raise RefusedError("the policy holds a value that is not finite")
        if not 0 < duration <= MAX_DURATION:
            raise RefusedError(f"the policy lasts {duration} s; the limit is {MAX_DURATION:g} s")
        return cls(duration, parameters.reshape(count, FEATURES, WHEELS))

    @classmethod
    def fit(cls, plan: Plan, basis_count: int) -> "Policy":
        """Fit the basis to each coefficient of a plan's law, by least squares over time.

        minimise Σ_k |Σ_i g_i(t_k) Θ_i - [u_k - K_k x_k, K_k]ᵀ|²
        """
        along = plan.trajectory
        duration = float(along.times[-1])
        offsets = along.torques - np.einsum("tux,tx->tu", plan.gains, along.states[:-1])
        coefficients = np.concatenate([offsets[:, None], plan.gains.transpose(0, 2, 1)], axis=1)
        basis = activations(along.times[:-1], duration, basis_count)
        fitted, *_ = np.linalg.lstsq(basis, coefficients.reshape(len(basis), -1), rcond=None)
        return cls(duration, fitted.reshape(basis_count, FEATURES, WHEELS))

    def matched(self, along: Trajectory) -> "Policy":
        """A nearby policy that gives, in the states of a motion, that motion's torques.

        `fit` leaves the correction of its errors to feedback, which a saturated motor lacks.
        """
        basis = self.activations(along.times[:-1])[..., None] * features(along.states[:-1])[:, None]
        basis = basis.reshape(len(basis), -1)
        error = along.torques - basis @ self.parameters.reshape(-1, WHEELS)
        change = np.linalg.solve(basis.T @ basis + _RIDGE * np.eye(basis.shape[1]), basis.T @ error)
        return self.moved(np.reshape(change, self.parameters.shape).astype(float))

    def moved(self, change: Array) -> "Policy":
        """This policy with `change` added to its parameters."""
        return Policy(self.duration, self.parameters + change)

    def for_ball(self, old: float, new: float) -> "Policy":
        """The same motion over the floor, for a state whose ball has another radius, in m."""
        parameters = self.parameters.copy()
        parameters[:, 1 + PHI_X :] *= new / old
        return Policy(self.duration, parameters)

    def is_close(self, other: "Policy") -> bool:
        """Whether the parameters are the same, but for the rounding of another computer."""
        return np.allclose(self.parameters, other.parameters, atol=1e-6)

    def activations(self, times: Array | float) -> Array:
        """The Gaussians g_i at each time: len(times) x N, or N for a single time."""
        return activations(times, self.duration, len(self.parameters))

    def coefficients(self, times: Array | float) -> Array:
        """The 11 x 3 affine law at each time, flattened."""
        return self.activations(times) @ self.parameters.reshape(len(self.parameters), -1)

    def torque(self, time: float, state: Values) -> Array:
        """The three wheel torques in N m, before any limit, `time` s into the rollout."""
        return np.dot((1.0, *state), self.coefficients(time).reshape(FEATURES, WHEELS))


def activations(times: Array | float, duration: float, count: int) -> Array:
    """`count` Gaussians with centres spread evenly from 0 to `duration`: one row a time."""
    offsets = np.subtract.outer(times * ((count - 1) / duration), np.arange(count))
    return np.exp(-_SHARPNESS * offsets * offsets)


def features(states: Array) -> Array:
    """[1, x] for each row of `states`."""
    return np.column_stack([np.ones(len(states)), states])
