"""From wanted torques to commands: for the drives as they are, and within limit and grip."""

import operator
from typing import NamedTuple

from ballbot_learning.control.disturbance import DisturbanceObserver
from ballbot_learning.robot.friction import Friction
from ballbot_learning.robot.grip import Grip
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.robot.state import Values
from ballbot_learning.robot.wheels import turning_shares

WEAKEST_FOR_A_POLICY = 0.8
"""A policy never meets drives that are weaker than this share of the model's."""


def boosts_for(strengths: Values) -> list[float]:
    """The factors on a policy's torques, for motors that have these shares of the model's."""
    return [max(1.0, WEAKEST_FOR_A_POLICY / strength) for strength in strengths]


class DriveCondition(NamedTuple):
    """The drives and the floor at one moment, as the limits need to know them.

    `lean` is the roll and the pitch at rest, in rad. The others have a value for each wheel. The
    torque `delivered` reaches the ball now, in N m. A motor surely has `strength` times the model's
    torque. Of that the `slope` takes its part at rest, and `friction` and `back_emf` theirs at the
    present speed, all in N m.
    """

    delivered: Values
    lean: Values
    slope: Values
    friction: Values
    strength: Values
    back_emf: Values


class Allocation:
    """Turns the torques wanted on the ball into commands, for the drives as they are observed.

    For each wheel, in N m:

        command = (torque + friction) / strength

    The commands are then kept within the motors' limit and the wheels' grip. Only what reaches the
    ball uses grip, so weak drives and friction may be given more.
    """

    def __init__(self, robot: Robot, observer: DisturbanceObserver) -> None:
        self._limit, self._full_torque = robot.wheels.max_torque, robot.drive.full_torque
        self._back_emf = Friction(robot).back_emf
        self._turning = turning_shares(robot)
        self._grip = Grip(robot)
        self._observer, self._drives = observer, observer.drives

    def for_balancing(self, state: Values, torque: Values) -> list[float]:
        """The commands that put `torque` on the ball."""
        friction = self._observer.friction(state)
        parts = zip(torque, friction, self._drives.strengths, strict=True)
        commands = [(wanted + lost) / strength for wanted, lost, strength in parts]
        return self._feasible(state, commands, friction)

    def for_policy(self, state: Values, torque: Values) -> tuple[list[float], list[float]]:
        """The commands for a policy's `torque`, and the part of them that is assistance.

        Only a slope and weak drives are made up for. The robot's other flaws are the learner's
        to find. As on the model, a policy is clipped wheel by wheel.
        """
        limit, strengths, pulls = self._limit, self._drives.strengths, self._drives.slope_pull
        boosts = boosts_for(strengths)
        holds = [-pull / strength for pull, strength in zip(pulls, strengths, strict=True)]
        parts = zip(boosts, torque, holds, strict=True)
        commands = [max(-limit, min(limit, boost * value + hold)) for boost, value, hold in parts]
        commands = self._feasible(state, commands, self._observer.friction(state))
        parts = zip(boosts, commands, holds, strict=True)
        return commands, [u - (u - hold) / boost for boost, u, hold in parts]

    def condition(self, state: Values, commands: Values, duties: Values) -> DriveCondition:
        """What the limits need to know of the drives and the floor, given this step's commands.

        A motor counts as a standard error weaker than its estimate. On a low battery the back-EMF
        takes more of a voltage drive's duty than the model says; the `duties` show how much.
        """
        drives, friction = self._drives, self._observer.friction(state)
        back_emf = self._back_emf(state)
        if any(back_emf):
            parts = zip(back_emf, duties, commands, strict=True)
            back_emf = [max(emf, self._full_torque * duty - u, key=abs) for emf, duty, u in parts]
        return DriveCondition(
            self._delivered(commands, friction),
            self._observer.lean,
            [-pull for pull in drives.slope_pull],
            friction,
            list(map(operator.sub, drives.strengths, drives.strength_errors)),
            back_emf,
        )

    def _delivered(self, commands: Values, friction: Values) -> list[float]:
        drives = self._drives
        parts = zip(commands, friction, drives.strengths, drives.strength_errors, strict=True)
        return [min(s + error, max(s, 1.0)) * u - lost for u, lost, s, error in parts]

    def _feasible(self, state: Values, commands: list[float], friction: Values) -> list[float]:
        """Commands within the motors' limit and the wheels' grip.

        Clipping one wheel would spin the robot. So the heading gives way first, and the rest of
        the torque on the ball keeps its direction.
        """
        if (load := self._load(state, commands, friction)) <= 1:
            return commands
        strengths = self._drives.strengths
        idle = [lost / strength for lost, strength in zip(friction, strengths, strict=True)]
        turning = sum(s * (u - i) for u, i, s in zip(commands, idle, strengths, strict=True))
        parts = zip(commands, self._turning, strengths, strict=True)
        upright = [u - share * turning / s for u, share, s in parts]
        low, high = upright, commands
        if (lower := self._load(state, upright, friction)) > 1:
            low, high, load = idle, upright, lower
            lower = min(self._load(state, idle, friction), 0.9)
        for _ in range(3):  # The load is convex along the way, so each secant stays within it.
            share = (1 - lower) / (load - lower)
            low = [a + share * (b - a) for a, b in zip(low, high, strict=True)]
            lower = min(self._load(state, low, friction), 1.0)
        return [max(-self._limit, min(self._limit, value)) for value in low]

    def _load(self, state: Values, commands: Values, friction: Values) -> float:
        grip = self._grip.load(state, self._delivered(commands, friction))
        duty = max(map(abs, map(operator.add, commands, self._back_emf(state)))) / self._full_torque
        return max(max(map(abs, commands)) / self._limit, duty, grip)
