"""What to change when a robot or a task is refused. Only what has been tried is advised."""

import contextlib
import math
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ballbot_learning.errors import ConfigError, PlanningError
from ballbot_learning.experiment.config import Config
from ballbot_learning.experiment.trials import FASTEST_RATE
from ballbot_learning.robot.drives import USUAL_DELAY
from ballbot_learning.robot.wheels import top_speed

LONGER = (1.25, 1.5, 2.0, 3.0)
"""The factors that are tried on a task's duration, or on the least that the speed limit allows."""
OTHER_FIRMNESS = (0.6, 1.6)
"""The same for `limits.firmness`."""
LONGEST_ADVISED = 40.0
"""In s. It keeps a refusal quick."""
SPARE_ROOM = 1.5
"""A room that is advised has so many m around the task's places."""
Change = tuple[str, dict[str, Any]]
"""In words, and as settings."""


def advice(config: Config, changes: Iterable[Change], passes: Callable[[Config], bool]) -> str:
    """A sentence with the first of the changes that is tried with success, or nothing."""
    for words, change in changes:
        with contextlib.suppress(PlanningError, ConfigError):
            if passes(config.updated(change)):
                return f". It passes with {words}"
    return ""


def _set(key: str, value: float, unit: str = "") -> Change:
    nested: Any = float(f"{value:.3g}")
    words = f"{key} at {nested:g} {unit}".strip()
    for name in reversed(key.split(".")):
        nested = {name: nested}
    return words, nested


def remedies(config: Config, trouble: str, may_plan: bool) -> Iterator[Change]:
    """What may help. A better robot lifts no limit."""
    if may_plan:
        yield from easier_tasks(config)
    if config.task.duration <= LONGEST_ADVISED and not re.search(
        "limits.(room|tilt|speed)", trouble
    ):
        yield from better_balance(config)


def easier_tasks(config: Config) -> Iterator[Change]:
    """More time, in a room that holds the task's places. Hopeless durations are skipped."""
    task, room = config.task, config.limits.room
    places = np.array([(0, 0), *(via.position for via in task.via_points), task.goal])
    walls: dict[str, list[float]] = {}
    if min(room.clearance(*place) for place in places) <= 0:
        for axis, values in zip("xy", places.T, strict=True):
            (low, high), spare = getattr(room, axis), SPARE_ROOM
            wider = (
                min(low, math.floor(values.min() - spare)),
                max(high, math.ceil(values.max() + spare)),
            )
            walls |= {axis: list(wider)} if values.min() <= low or values.max() >= high else {}
    widened = [f"limits.room.{axis} at {values}" for axis, values in walls.items()]
    way = float(np.hypot(*np.diff(places, axis=0).T).sum())
    least = max(task.duration, way / min(config.limits.speed, top_speed(config.robot)))
    for duration in [task.duration] * bool(walls) + [factor * least for factor in LONGER]:
        if least <= duration <= LONGEST_ADVISED:
            words, change = _set("task.duration", duration, "s")
            factor = change["task"]["duration"] / task.duration
            later = [replace(via, time=factor * via.time) for via in task.via_points]
            change["task"]["via_points"] = [vars(via) for via in later]
            words += f", and the via-points {factor:.3g} times as late" * bool(later)
            said = " and ".join(widened + [words] * (duration != task.duration))
            yield said, change | {"limits": {"room": walls}}


def better_balance(config: Config) -> Iterator[Change]:
    """Changes to the robot, from the cheapest to the dearest."""
    robot, drive = config.robot, config.robot.drive
    for factor in OTHER_FIRMNESS:
        yield _set("limits.firmness", factor * config.limits.firmness)
    if robot.imu.rate < FASTEST_RATE:
        yield _set("robot.imu.rate", FASTEST_RATE, "Hz")
    if drive.delay + drive.lag > USUAL_DELAY:
        words = f"robot.drive.delay and lag of {USUAL_DELAY:g} s together: quicker drivers"
        yield words, {"robot": {"drive": {"delay": USUAL_DELAY, "lag": 0}}}
    for factor in (1.5, 3, 10):
        if drive.full_torque > robot.wheels.max_torque:
            yield _set("robot.wheels.max_torque", factor * robot.wheels.max_torque, "N m")
        else:
            yield _set("robot.drive.stall_torque", factor * drive.full_torque, "N m")
    for factor in (1.5, 2.5):
        height = round(factor * robot.body.center_of_mass[2], 3)
        words = f"robot.body.center_of_mass {height:g} m high: a taller robot falls more slowly"
        yield words, {"robot": {"body": {"center_of_mass": [0, 0, height]}}}
