"""Trying every policy on the model before it may reach the motors."""

import functools
from collections.abc import Sequence

from ballbot_learning.control.closed_loop import predict
from ballbot_learning.control.limits import Envelope, Limits
from ballbot_learning.control.policy import Policy
from ballbot_learning.robot.parameters import Robot

_HALVINGS = 8


class Screen:
    """The limits, as they apply to a policy that has not run yet."""

    def __init__(self, limits: Limits) -> None:
        self._envelope = functools.lru_cache(2)(lambda robot: Envelope(robot, limits))

    def violation(self, policy: Policy, model: Robot) -> str:
        """A limit that the policy breaks on `model`, or an empty string."""
        return self._envelope(model).violation_along(predict(policy, model))

    def tame(self, policy: Policy, fallbacks: Sequence[Policy], model: Robot) -> Policy:
        """The first point that passes, on the way from `policy` through the `fallbacks`.

        The way ends at the last fallback, whether that passes or not.
        """
        for safer in fallbacks:
            for _ in range(_HALVINGS):
                if not self.violation(policy, model):
                    return policy
                policy = safer.moved((policy.parameters - safer.parameters) / 2)
            policy = safer
        return policy
