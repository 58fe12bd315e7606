"""The motion in other runs and bags, for a fit of the robot that made them."""

import sys
from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ballbot_learning import settings
from ballbot_learning.bags.driving import SHORTEST, driven_stretches
from ballbot_learning.errors import RecordError, RefusedError
from ballbot_learning.experiment.config import Config
from ballbot_learning.files import is_run
from ballbot_learning.learning.method import Recording
from ballbot_learning.learning.unknowns import REACH
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.ros import topics
from ballbot_learning.runs.replay import SIMULATED, Replay

MOST_RECORDINGS = 200
BY_RULER, BY_GUESS = 1.02, 1.2
"""The factors by which two descriptions of one robot may differ in a size, and in a mass."""
BY_PROTRACTOR = 0.05
"""The same for an angle, in rad."""
_SAME_ROBOT = {"contact": "rough"}
_NO_DRIVING = (
    f", and no {SHORTEST:g} s of driving: that takes the topic control or, with torque drives, "
    "the sensors and the commands"
)


class _Origin(NamedTuple):
    config: Config
    plant: str
    stated: bool


def earlier_recordings(
    paths: Sequence[Path], config: Config, plant: str, files: Sequence[Path] = ()
) -> list[Recording]:
    """The rollouts in `paths`, each once, and the driving in each bag that has none.

    Those of another robot than `config`'s are refused. The configuration `files` name the topics
    of a bag that does not state its settings.
    """
    recordings: dict[Hashable, Recording] = {}
    for path in paths:
        replay, origin = Replay(files), None
        for key, recording, origin in _found_in(path, replay, config):
            if differences := list(_differences(origin, config, plant)):
                raise RefusedError(
                    f"{path} was recorded on another robot: {'; '.join(differences)}"
                )
            recordings[key] = recording
            if len(recordings) > MOST_RECORDINGS:
                raise RefusedError(
                    f"the earlier recordings hold over {MOST_RECORDINGS} rollouts and stretches "
                    "of driving, the limit"
                )
        if not origin:
            lack = f"{path} holds no whole rollout" + _NO_DRIVING * (not is_run(path))
            raise RecordError("\n".join([lack, *replay.omissions()]))
        if not origin.stated:
            print(
                f"{path} does not say which robot made it; it is taken for yours", file=sys.stderr
            )
        for omission in replay.omissions():
            print(omission, file=sys.stderr)
    return list(recordings.values())


def _found_in(
    path: Path, replay: Replay, config: Config
) -> Iterator[tuple[Hashable, Recording, _Origin]]:
    """Each recording, after a key that its copies share."""
    found = None
    for found in replay.find(path):
        rollout = found.rollout(found.messages.trajectory())
        yield found.messages.identity, rollout, _Origin(found.config, found.plant, found.stated)
    if not (found or is_run(path)):
        robot_messages = replay.sensors_in(path)[0]
        opening = robot_messages.opening()
        origin = _Origin(*replay.origin(opening), bool(opening.entries[topics.EXPERIMENT]))
        for along in driven_stretches(robot_messages, config):
            yield along.states[-1].tobytes(), along, origin


def robot_differences(before: Robot, after: Robot) -> Iterator[str]:
    """What shows that two descriptions are not of one robot.

    A fit leaves the ball, the wheels and the units alone. It changes the body, and with it the
    drive's gain, so where the gains differ the bodies may do so by all that a fit can reach.
    """
    body = BY_GUESS if before.drive.gain == after.drive.gain else REACH
    factors = {
        **dict.fromkeys(["ball.radius", "wheels.radius", "wheels.zenith_angle"], BY_RULER),
        **dict.fromkeys(["ball.mass", "wheels.torque_scale", "wheels.encoder_scale"], BY_GUESS),
        **dict.fromkeys(["body.mass", "body.center_of_mass"], body),
    }
    if before.drive.mode != after.drive.mode:
        yield f"robot.drive.mode was {before.drive.mode} and is now {after.drive.mode}"
    azimuths = before.wheels.azimuths, after.wheels.azimuths
    if np.abs(np.diff(np.exp(1j * np.array(azimuths)), axis=0)).max() > BY_PROTRACTOR:
        yield "robot.wheels.azimuths was {} and is now {}".format(*map(list, azimuths))
    for (key, old, _), (_, new, _) in zip(settings.walk(before), settings.walk(after), strict=True):
        if key in factors:
            ratio = np.linalg.norm(old) / np.linalg.norm(new)
            if max(ratio, 1 / ratio) > factors[key]:
                yield f"robot.{key} was {settings.plain(old)} and is now {settings.plain(new)}"


def _differences(found: _Origin, config: Config, plant: str) -> Iterator[str]:
    theirs, simulated = found.plant or plant, plant != "hardware"
    alike = _SAME_ROBOT.get(theirs, theirs) == _SAME_ROBOT.get(plant, plant)
    if not (alike or (simulated and theirs == SIMULATED)):
        yield f"the plant was {theirs} and is now {plant}"
    if not found.stated:
        return
    yield from robot_differences(found.config.robot, config.robot)
    old, new = found.config.simulator, config.simulator
    if simulated and (old.robot or new.robot):
        plants = old.base_robot(found.config.robot), new.base_robot(config.robot)
        yield from (f"simulator.{each}" for each in robot_differences(*plants))
    if simulated and old.family_member != new.family_member:
        yield f"simulator.family_member was {old.family_member} and is now {new.family_member}"
