"""Whether an experiment may begin: it is accepted, made gentler, or refused with advice."""

import contextlib
import itertools
import sys
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from ballbot_learning.control.policy import Policy
from ballbot_learning.errors import PlanningError
from ballbot_learning.experiment.advice import advice, better_balance, easier_tasks, remedies
from ballbot_learning.experiment.config import Config
from ballbot_learning.experiment.plugins import NO_PLUGINS, Plugins
from ballbot_learning.experiment.protocol import Protocol
from ballbot_learning.experiment.trials import early_end, first_failure
from ballbot_learning.learning.method import Recording
from ballbot_learning.learning.problem import Problem
from ballbot_learning.robot.drives import USUAL_DELAY
from ballbot_learning.robot.dynamics import rest_state
from ballbot_learning.safety.limited_planning import LimitedPlanner
from ballbot_learning.safety.screening import PolicyScreen

LEAN_SHARES = (0.85, 0.7, 0.55)
"""A first policy that falls or is aborted on trial is planned again, with these shares of lean."""
OUT_OF_TORQUE = "limits.effort"
NO_ROTOR = (
    "robot.wheels.inertia is 0. Behind a gear a rotor can outweigh the robot, and drop it: "
    "ballbot commission measures it."
)


class _Choice(NamedTuple):
    policy: Policy | None
    remark: str
    doubtful: bool = False


def accepted_protocol(
    config: Config,
    plugins: Plugins = NO_PLUGINS,
    start: Policy | None = None,
    earlier: Iterable[Recording] = (),
) -> Protocol:
    """The experiment's protocol, with a first policy that has passed screening and the trials.

    A `start` is taken or refused as it is. A refusal raises `PlanningError`.
    """
    if config.robot.drive.mode == "voltage" and not config.robot.wheels.inertia:
        print(NO_ROTOR, file=sys.stderr)
    problem = config.problem(plugins)

    def passes(other: Config) -> bool:
        return not _first_policy(other, other.problem(plugins), start).doubtful

    try:
        policy, trouble, doubtful = _first_policy(config, problem, start)
    except PlanningError as error:
        if config.robot.drive.delay + config.robot.drive.lag > USUAL_DELAY:
            require_balance(config)  # If that is the cause, no other task would help.
        raise PlanningError(f"{error}{advice(config, easier_tasks(config), passes)}") from error
    if policy is None:
        require_balance(config)
        remedy = advice(config, remedies(config, trouble, may_plan=not start), passes)
        raise PlanningError(f"the first policy is refused, because {trouble}{remedy}")
    if doubtful:
        trouble += advice(config, itertools.islice(easier_tasks(config), 2), passes)
    if trouble:
        print(f"{trouble}.", file=sys.stderr)
    return Protocol(problem, config.learning, config.limits, policy, earlier, (), plugins)


def refusal(config: Config, policy: Policy, plugins: Plugins = NO_PLUGINS) -> str:
    """The limit that a designed policy breaks on the model, with advice; or an empty string."""

    def passes(other: Config) -> bool:
        designed = other.problem(plugins).design.policy
        return not PolicyScreen(other.limits).violation(designed, other.robot)

    violation = PolicyScreen(config.limits).violation(policy, config.robot)
    return violation and f"on the model {violation}{advice(config, easier_tasks(config), passes)}"


def require_balance(config: Config) -> None:
    """Raise `PlanningError` unless the trial models can be balanced."""
    if failure := first_failure(config, None):
        remedy = advice(config, better_balance(config), lambda c: not first_failure(c, None))
        raise PlanningError(
            f"the robot is refused, because {failure.text}"
            + (remedy or ". No single change helps: check the robot section, and its units")
        )


def _first_policy(config: Config, problem: Problem, start: Policy | None) -> _Choice:
    """The least changed policy that passes, and what to say of it; or None, and why.

    A trial model may break a limit that the user has set tight, if the optimal plan keeps within
    it. It may not run out of torque.
    """
    optimal, screen = start or problem.design.policy, PolicyScreen(config.limits)
    rest, fallback = rest_state(config.robot), None
    held_back = not start and problem.design.held_back
    # The optimal plan starts upright, which jolts a robot that rests at a lean.
    shares = [1.0, *LEAN_SHARES] if rest.any() else list(LEAN_SHARES)
    if violation := screen.violation(optimal, config.robot):
        trouble, shares = f"on the model {violation}", shares if rest.any() else []
    elif failure := first_failure(config, optimal):
        trouble, shares = failure.text, [] if failure.while_balancing else shares
    elif start or not (trouble := early_end(config, optimal)):
        return _Choice(optimal, "The first policy is held back by the limits" * held_back)
    elif OUT_OF_TORQUE not in trouble and not held_back:
        fallback = _Choice(optimal, f"The first rollout may be aborted: {trouble}", doubtful=True)
    for share in [] if start else shares:
        with contextlib.suppress(PlanningError):
            robot, cost = problem.robot, problem.cost
            designer = LimitedPlanner(replace(config.limits, speed=share * config.limits.speed))
            policy = designer(robot, cost, problem.duration, problem.planner, rest, share).policy
            end = early_end(config, policy)
            hopeless = OUT_OF_TORQUE in end or (end and (fallback or held_back))
            if hopeless or screen.violation(policy, robot) or first_failure(config, policy):
                continue
            if not end:
                return _Choice(
                    policy, f"The first policy is gentler than the optimal one: {trouble}"
                )
            remark = f"The first policy is made gentler, and may yet be aborted: {end}"
            fallback = _Choice(policy, remark, doubtful=True)
    return fallback or _Choice(None, trouble, doubtful=True)
