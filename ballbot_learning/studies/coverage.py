"""Whether the intervals that `refit` reports hold a simulated robot's true values."""

import cmath
import math
import re
from collections.abc import Iterable, Mapping
from statistics import fmean

from ballbot_learning.experiment.config import Config
from ballbot_learning.robot.parameters import Robot

_INTERVAL = re.compile(r"(.*) (-?[\d.]+) ± ([\d.]+)(.*)")


def intervals_hold(findings: Iterable[str], truth: Mapping[str, float]) -> dict[str, bool]:
    """Each interval whose true value is known, by its line without the numbers."""
    matches = filter(None, map(_INTERVAL.fullmatch, findings))
    intervals = {match[1] + match[4]: (float(match[2]), float(match[3])) for match in matches}
    return {
        name: abs(value - truth[name]) <= margin
        for name, (value, margin) in intervals.items()
        if name in truth
    }


def tally(runs: Iterable[Mapping[str, bool]]) -> dict[str, tuple[int, int]]:
    """For each interval, in how many runs it holds, and in how many it is given."""
    counts: dict[str, tuple[int, int]] = {}
    for run in runs:
        for name, holds in run.items():
            held, given = counts.get(name, (0, 0))
            counts[name] = held + holds, given + 1
    return counts


def true_values(config: Config, robot: Robot) -> dict[str, float]:
    """The values of the simulated `robot` and its habits, by the names of `intervals_hold`.

    A rug lies under a part of the way only, so it leaves no true rolling resistance.
    """
    habits, body, drive = config.simulator.habits, robot.body, robot.drive
    (forward, left, height), model = body.center_of_mass, config.robot.body.inertia
    rise = complex(*habits.slope) * cmath.rect(1, -config.simulator.heading)
    mean, minutes = fmean(habits.motor_gains), habits.battery_time / 60
    return {
        "body mass kg": body.mass,
        "centre of mass mm forward": 1e3 * forward,
        "centre of mass mm to the left": 1e3 * left,
        "centre of mass mm above the ball's centre": 1e3 * height,
        "tilt inertia times the model's": body.inertia[0] / model[0],
        "yaw inertia times the model's": body.inertia[2] / model[2],
        "torque gain": drive.gain * mean * (1 if minutes else habits.battery),
        "dry friction N m": habits.stiction or drive.coulomb_friction,
        "viscous friction mN m s": 1e3 * drive.viscous_friction,
        "delay ms": 1e3 * drive.delay,
        "torque lag ms": 1e3 * drive.lag,
        "wheel inertia g m²": 1e3 * robot.wheels.inertia,
        **{f"motor {n} times the mean gain": g / mean for n, g in enumerate(habits.motor_gains, 1)},
        "IMU turned by degrees to the left of your file": math.degrees(
            robot.imu.rotation[2] - config.robot.imu.rotation[2]
        ),
        "this floor's slope degrees up ahead": math.degrees(rise.real),
        "this floor's slope degrees up to the left": math.degrees(rise.imag),
        **({} if habits.rug else {"this floor's rolling resistance % of the weight": 0.0}),
        "this run's loss of strength % a minute": minutes and 100 * (1 - habits.battery) / minutes,
    }
