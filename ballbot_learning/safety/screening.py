"""Trying every policy on the model before it may reach the motors."""

import functools
from collections.abc import Iterator, Sequence

from ballbot_learning.control.closed_loop import predict
from ballbot_learning.control.policy import Policy
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.safety.envelope import Envelope
from ballbot_learning.safety.limits import Limits

_HALVINGS = 8
"""Steps on the way back to a safe policy."""


class PolicyScreen:
    """Runs a policy on a model, and checks that motion against the limits."""

    def __init__(self, limits: Limits) -> None:
        self.envelope = functools.lru_cache(2)(lambda robot: Envelope(robot, limits))

    def violation(self, policy: Policy, model: Robot) -> str:
        """A limit that the policy breaks on `model`, or an empty string."""
        return self.envelope(model).violation_along(predict(policy, model))

    def scale_back(self, policy: Policy, fallbacks: Sequence[Policy], model: Robot) -> Policy:
        """The first that passes of `policy` and its `scaled_back_candidates`, or else the last."""
        for candidate in (policy, *scaled_back_candidates(policy, fallbacks)):
            if not self.violation(candidate, model):
                break
        return candidate


def scaled_back_candidates(policy: Policy, fallbacks: Sequence[Policy]) -> Iterator[Policy]:
    """Policies on the way to each fallback in turn, each half as far from it as the one before."""
    for safer in fallbacks:
        for _ in range(_HALVINGS - 1):
            yield (policy := safer.moved((policy.parameters - safer.parameters) / 2))
        yield (policy := safer)
