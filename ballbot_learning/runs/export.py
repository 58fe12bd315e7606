"""A run or a bag as one table, with a row for each control step."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ballbot_learning.bags.reader import Bag
from ballbot_learning.bags.robot_messages import RobotMessages
from ballbot_learning.bags.rollout_messages import decode
from ballbot_learning.control.mode import Mode
from ballbot_learning.errors import RecordError
from ballbot_learning.experiment.protocol import Purpose
from ballbot_learning.files import is_run, new_table
from ballbot_learning.robot.state import PHI_X, BallAnglePose
from ballbot_learning.ros import topics
from ballbot_learning.ros.driver_messages import seconds
from ballbot_learning.runs.rollout_store import RolloutStore
from ballbot_learning.runs.run import Run
from ballbot_learning.runs.summary import lost_rollouts

COLUMNS = (
    *("rollout", "iteration", "purpose", "result", "mode", "stamp", "time"),
    *("x", "y", "velocity_x", "velocity_y"),
    *("roll", "roll_rate", "pitch", "pitch_rate", "yaw", "yaw_rate"),
    *(f"{name}_{wheel}" for name in ("torque", "assist") for wheel in (1, 2, 3)),
)


def export(source: Path, out: Path) -> tuple[int, list[str]]:
    """Write the table to a new file. Returns the number of rows, and what could not be read."""
    losses, count = list[str](), 0
    with new_table(out, COLUMNS) as add:
        for row in (_of_run if is_run(source) else _of_bag)(source, losses):
            add(row)
            count += 1
        if not count:
            raise RecordError("\n".join([f"{source} holds no control step", *losses]))
    return count, losses


def _of_run(path: Path, losses: list[str]) -> Iterator[list[Any]]:
    """Each rollout, in the frame and the time of its own start."""
    store = RolloutStore(run := Run(path))
    losses += filter(None, [lost_rollouts(run)])
    for record in run.records:
        try:
            messages = store.read(record.id)
            if record.result.counts:
                store.verified(messages)
        except RecordError as error:
            losses += [str(error)] * bool(record.purpose)  # Without one, it was never saved.
            continue
        purpose = record.purpose if record.purpose in list(Purpose) else ""
        for step in (steps := messages.controls):
            values = _values(step, steps[0], run.config.robot.ball.radius)
            yield [record.id, record.iteration, purpose, record.result.value, *values]


def _of_bag(path: Path, losses: list[str]) -> Iterator[list[Any]]:
    """Every step, in the frame and the time of the first."""
    messages, first = RobotMessages(bag := Bag(path)), None
    if not (config := messages.stated_config()):
        raise RecordError(f"{path} has no topic experiment, which would give the ball's radius")
    for topic, message in messages:
        if topic is topics.CONTROL:
            step = decode(topic, message.data)
            first = first or step
            yield [step.rollout, "", "", "", *_values(step, first, config.robot.ball.radius)]
    losses += bag.losses


def _values(step: Any, first: Any, radius: float) -> list[Any]:
    state = BallAnglePose.of(first.state.tolist()).express(step.state.tolist())
    x, x_rate, y, y_rate = (radius * value for value in state[PHI_X:])
    when = (
        Mode(step.mode).name.lower(),
        seconds(step.header.stamp),
        round(step.time - first.time, 9),
    )
    return [
        *when,
        x,
        y,
        x_rate,
        y_rate,
        *state[:PHI_X],
        *step.torque.tolist(),
        *step.assist.tolist(),
    ]
