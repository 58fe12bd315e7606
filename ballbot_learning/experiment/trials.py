"""Trying the whole control loop on models that differ from the user's as a real robot may."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ballbot_learning.control.closed_loop import predict
from ballbot_learning.control.mode import Mode
from ballbot_learning.control.policy import Policy
from ballbot_learning.experiment.config import Config
from ballbot_learning.experiment.rig import Rig
from ballbot_learning.robot.drives import USUAL_DELAY, drive_delay
from ballbot_learning.robot.dynamics import rest_state, resting_at
from ballbot_learning.robot.parameters import MAX_DELAY, Robot, Topics
from ballbot_learning.robot.size import Size
from ballbot_learning.robot.state import FALLEN, PITCH, ROLL, positions, tilts
from ballbot_learning.safety.envelope import Envelope
from ballbot_learning.safety.outcomes import Proposal
from ballbot_learning.safety.phase import Phase
from ballbot_learning.simulation.simulator import Simulator

FASTEST_RATE = 200.0
"""In Hz. A faster robot is tried at this rate, which is quicker to simulate and no easier."""
SLOWER = 1.25
"""A trial model's drives take this many times as long as the user's, or as the usual ones."""
SETTLING_TIME, CATCHING_TIME = 20.0, 2.0
"""In s: by when the robot must stand ready, and for how long it must stay up after a catch."""
SPARE_ROTOR, SPARE_FRICTION = 0.004, 0.05
"""What a robot of Rezero's size may have that its file does not say, in kg m² and N m."""

UNKNOWN_LEAN, MOST_STRAYING = 0.02, 1.0
"""A robot may rest at a lean of so many rad that its file does not say. That may take it so many m
from its path."""


class Variation(NamedTuple):
    """How a trial model differs from the user's, by factors.

    Its centre of mass is off the axis by `offset` times its height, both forward and to the left.
    """

    name: str
    mass: float
    height: float
    inertia: float
    strength: float
    offset: float


VARIATIONS = (
    Variation(
        "heavier and weaker", mass=1.15, height=1.15, inertia=1.0, strength=0.85, offset=0.015
    ),
    Variation(
        "lighter and stronger", mass=0.87, height=0.87, inertia=0.8, strength=1.1, offset=0.0
    ),
)


class Failure(NamedTuple):
    """What went wrong in a trial, and whether that was before the policy had begun."""

    text: str
    while_balancing: bool


def early_end(config: Config, policy: Policy) -> str:
    """Why a trial model would not get to the end of `policy`, or an empty string."""
    envelope = Envelope(config.robot, config.limits)
    for variation in VARIATIONS:
        model = _varied(config.robot, variation)
        # A prediction is in torque, so a velocity drive's own loop must enter as a lag.
        lag = drive_delay(model) - model.drive.delay
        along = predict(policy, replace(model, drive=replace(model.drive, lag=lag)))
        if not tilts(along.states).max() < FALLEN:
            return f"a model that is {variation.name} than yours would fall under it"
        if violation := envelope.violation_along(along, may_slip=True):
            return f"on a model that is {variation.name} than yours, {violation}"
    return _straying(config.robot, envelope, policy)


def _straying(robot: Robot, envelope: Envelope, policy: Policy) -> str:
    """A robot starts at the lean at which it really rests, and slack feedback lets it stray."""
    rest, planned = rest_state(robot), predict(policy, robot)
    for roll, pitch in UNKNOWN_LEAN * np.array([(1, 0), (0, 1), (-1, 0), (0, -1)]):
        along = predict(policy, resting_at(robot, rest[ROLL] + roll, rest[PITCH] + pitch))
        apart = np.hypot(*positions(along.states - planned.states, robot.ball.radius).T).max()
        if not apart < MOST_STRAYING or envelope.leaves_room(along):
            return (
                f"a model that rests at a lean of {math.degrees(UNKNOWN_LEAN):.1f}° strays by "
                f"{apart:.1f} m" + ", too near a wall of limits.room" * bool(apart < MOST_STRAYING)
            )
    return ""


def first_failure(config: Config, policy: Policy | None) -> Failure | None:
    """Balance each trial model, run `policy` up to its worst moment, and catch the robot there.

    The controller dies at that moment, so the catch is the standby's, and comes late.
    """
    robot = config.robot
    imu = replace(robot.imu, rate=min(robot.imu.rate, FASTEST_RATE))
    robot = replace(robot, imu=imu, topics=Topics())
    plain = Config(robot, limits=config.limits, estimator=config.estimator)
    envelope = Envelope(robot, config.limits)
    for variation in VARIATIONS:
        model = _varied(robot, variation)
        rig = Rig(plain, Simulator(model, "ideal", 0))
        which = f"a model that is {variation.name} than yours"
        if trouble := _balance(rig):
            return Failure(f"{which} {trouble}", while_balancing=True)
        if policy:
            moment = envelope.worst_moment(predict(policy, model))
            if not _is_caught(rig, policy, moment):
                when = f"{moment:.1f} s into the first policy"
                return Failure(f"{which} falls if it is stopped {when}", while_balancing=False)
    return None


def _varied(robot: Robot, variation: Variation) -> Robot:
    body, drive, size = robot.body, robot.drive, Size.of(robot)
    x, y, z = body.center_of_mass
    roll, pitch, yaw = (variation.inertia * each for each in body.inertia)
    delay = SLOWER * max(USUAL_DELAY, drive.delay + drive.lag)
    return replace(
        robot,
        body=replace(
            body,
            mass=variation.mass * body.mass,
            center_of_mass=(
                x + variation.offset * z,
                y + variation.offset * z,
                variation.height * z,
            ),
            inertia=(roll, pitch, yaw),
        ),
        wheels=replace(robot.wheels, inertia=robot.wheels.inertia or SPARE_ROTOR * size.damping),
        drive=replace(
            drive,
            gain=variation.strength * drive.gain,
            coulomb_friction=drive.coulomb_friction or SPARE_FRICTION * size.torque,
            delay=min(delay / 2, MAX_DELAY),
            lag=delay / 2,
        ),
    )


def _balance(rig: Rig) -> str:
    """Arm, and wait until a rollout could begin. Returns what went wrong, if anything did."""
    supervisor = rig.supervisor
    while supervisor.phase is not Phase.READY:
        rig.tick()
        if rig.falls or supervisor.fault:
            return "cannot be balanced"
        if rig.time > SETTLING_TIME:
            return "keeps shaking as it balances"
    return ""


def _is_caught(rig: Rig, policy: Policy, moment: float) -> bool:
    supervisor, gate = rig.supervisor, rig.supervisor.gate
    gate.proposal = Proposal(gate.ledger.run, gate.ledger.revision, policy)
    end = rig.time + SETTLING_TIME + moment
    while not gate.outcomes:  # An abort before that moment is as bad a one.
        if supervisor.control.mode is Mode.POLICY and supervisor.control.rollout_time >= moment:
            break
        if rig.time > end:
            return False
        rig.tick()
    rig.loop.freeze("controller")
    end = rig.time + CATCHING_TIME
    while rig.time < end:
        rig.tick()
    return supervisor.armed and not rig.falls
