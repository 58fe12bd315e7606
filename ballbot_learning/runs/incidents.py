"""The flight recorder's bags: the seconds before a fault, a fall or a cut."""

import datetime
import shutil
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ballbot_learning.bags.reader import Bag
from ballbot_learning.bags.robot_messages import RobotMessages
from ballbot_learning.bags.rollout_messages import RolloutMessages, decode
from ballbot_learning.bags.sensor_replay import estimates
from ballbot_learning.bags.writer import write_bag
from ballbot_learning.errors import RecordError
from ballbot_learning.experiment.config import Config
from ballbot_learning.files import STAGING, commit, read_json, write_json
from ballbot_learning.robot.parameters import DriveMode
from ballbot_learning.robot.state import STATE_SIZE, WHEELS, Array
from ballbot_learning.robot.wheels import from_command
from ballbot_learning.ros import topics
from ballbot_learning.runs.run import Run


class Incident(NamedTuple):
    """A bag, why it was saved, and when that happened: on the bag's clock in s, and by date."""

    path: Path
    cause: str
    time: float
    saved: str


class IncidentSignals(NamedTuple):
    """States and what the drives were told, each with its times in s from the incident."""

    state_times: Array
    states: Array
    command_times: Array
    commands: Array


def save_incident(
    run: Path, messages: RolloutMessages, mode: DriveMode, cause: str, time: float
) -> Path:
    """Add an incident to the folder of a run or a drive, whole or not at all."""
    numbers = [int(path.name) for path in _folders(run)]
    final = run / f"incidents/{max(numbers, default=-1) + 1:04}"
    staging = final.with_name(STAGING)
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir(parents=True)
    try:
        write_bag(folder := staging / final.name, messages.entries, mode)
        saved = datetime.datetime.now().astimezone().isoformat(timespec="seconds")
        write_json(folder / "incident.json", {"cause": cause, "time": time, "saved": saved})
        commit(folder, final)
    finally:
        shutil.rmtree(staging)
    return final


def incidents(run: Run) -> list[Incident]:
    """A run's incidents, oldest first."""
    kinds = {"cause": str, "time": float, "saved": str}
    return [
        Incident(path, **read_json(path / "incident.json", kinds)) for path in _folders(run.path)
    ]


def motion_in(incident: Incident, config: Config) -> IncidentSignals:
    """What the robot did. If the estimator was not there throughout, it is run on the sensors."""
    robot_messages = RobotMessages(Bag(incident.path))
    messages = list(robot_messages)
    if robot_messages.bag.losses:
        raise RecordError(robot_messages.bag.losses[0])

    def of(wanted: topics.Topic) -> tuple[Array, list[bytes]]:
        found = [message for topic, message in messages if topic is wanted]
        return np.array([m.time for m in found]) - incident.time, [m.data for m in found]

    times, recorded = of(topics.STATE)
    states = [decode(topics.STATE, data).state for data in recorded]
    if len(times) < 0.98 * len(imu_times := of(topics.IMU)[0]):
        states = [estimate.state for estimate in estimates(robot_messages, config)]
        times = imu_times[: len(states)]
    sent_at, sent = of(topics.TORQUE)
    commands = [from_command(config.robot.wheels, _three(data)) for data in sent]
    return IncidentSignals(
        times, np.reshape(states, (-1, STATE_SIZE)), sent_at, np.reshape(commands, (-1, WHEELS))
    )


def _three(data: bytes) -> list[float]:
    """A foreign publisher's command may have any length."""
    return [*decode(topics.TORQUE, data).data, *[np.nan] * WHEELS][:WHEELS]


def _folders(run: Path) -> list[Path]:
    return sorted(run.glob("incidents/[0-9]*[0-9]"))
