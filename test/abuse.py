"""Driving a robot as carelessly as can be."""

import collections
import math

import numpy as np

from ballbot_learning import Rig
from ballbot_learning.driving.goal import Goal
from ballbot_learning.robot.state import PHI_X, PHI_Y, tilt


def drive_at_random(config, seconds, seed, plant="contact"):
    """Abrupt velocities, goals, cancellations and silences. Returns the worst that happened."""
    rig, random, room = Rig(config, plant), np.random.default_rng(seed), config.limits.room
    navigator, radius, goals = rig.loop.navigator, config.robot.ball.radius, []
    rig.balance(1)
    clearance, true_clearance, lean, end = math.inf, math.inf, 0.0, rig.time + seconds
    while rig.time < end and not rig.supervisor.fault:
        kind = random.choice(["velocity", "goal", "cancel", "silence"], p=[0.4, 0.35, 0.15, 0.1])
        velocity = random.normal(0, 1, 3) * 10 ** random.uniform(-1, 1) * [1, 1, random.integers(2)]
        if kind == "goal":
            x, y = (random.uniform(low - 0.1, high + 0.1) for low, high in (room.x, room.y))
            duration = random.choice([0, random.uniform(0.5, 8)], p=[0.8, 0.2])
            navigator.go_to(goal := Goal(x, y, random.uniform(-4, 4), duration))
            goals.append(goal)
        elif kind == "cancel":
            navigator.cancel()
        for _ in range(math.ceil(10 * 10 ** random.uniform(-1, 1.1))):
            if kind == "velocity":
                navigator.command(velocity, rig.time)
            for _ in range(round(0.1 / rig.plant.period)):
                rig.tick()
            state = rig.plant.state
            clearance, lean = min(clearance, room.clearance(*rig.pose[:2])), max(lean, tilt(state))
            true_clearance = min(
                true_clearance, room.clearance(radius * state[PHI_X], radius * state[PHI_Y])
            )
    return {
        "fault": rig.supervisor.fault,
        "falls": rig.falls,
        "standby": rig.loop.standby.in_charge,
        "clearance": clearance,
        "true clearance": true_clearance,
        "share of the tilt limit": lean / config.limits.tilt,
        "goals": collections.Counter(
            " ".join(w for w in goal.problem.split() if w.isalpha())[:28] or "arrived"
            for goal in goals
            if goal.done
        ),
    }
