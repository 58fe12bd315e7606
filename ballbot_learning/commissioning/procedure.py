"""The order of the checks, and the last of them: the first balance."""

import contextlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ballbot_learning import settings
from ballbot_learning.commissioning.bench import Balancing, Bench
from ballbot_learning.commissioning.body import fit_body
from ballbot_learning.commissioning.encoders import measure_encoders, place_of
from ballbot_learning.commissioning.imu import measure_imu
from ballbot_learning.commissioning.measurements import Measurements
from ballbot_learning.commissioning.motors import measure_motors
from ballbot_learning.control.controller import Control
from ballbot_learning.control.mode import Mode
from ballbot_learning.control.sway import SWAY_TIME
from ballbot_learning.errors import ConfigError, RefusedError, refuse_if
from ballbot_learning.experiment.acceptance import require_balance
from ballbot_learning.experiment.advice import OTHER_FIRMNESS
from ballbot_learning.experiment.config import Config
from ballbot_learning.experiment.trials import first_failure
from ballbot_learning.robot.parameters import Robot

ARMING_TIME = 20.0
"""How long, in s, the operator has to hold the robot still."""
SETTLING_TIME = 3.0
"""For how long, in s, the robot balances before it sways."""
GUESS_ERROR = 2.0
"""The factor by which the inertias may have been guessed too small."""
_POLL_TIME = 0.2
_TAKE_HOLD = "Take hold of the robot: the drives go off next"
_STAND = (
    "Stand it on its ball, on a level floor and with a slack tether, and hold it still until it "
    "balances. It will sway a little for 12 s: keep your hands around it, without touching"
)


def commission(
    bench: Bench, given: Measurements, found: Callable[[str], None], save: Callable[[Robot], None]
) -> Config:
    """Run every check, and return the settings. The robot is saved on the way too."""
    robot = given.config.robot
    front = f"wheel 1 is {place_of(robot.wheels.azimuths[0])}"
    robot = replace(robot, imu=measure_imu(bench, robot.imu, front, found))
    robot = replace(robot, wheels=measure_encoders(bench, robot, found))
    robot = measure_motors(bench, robot, given.config.limits.speed, found)
    config = given.config.updated({"robot": settings.plain(robot)})
    save(config.robot)
    # The body is still a guess, and one that is too quick must not have the robot refused.
    slower = [GUESS_ERROR * each for each in robot.body.inertia]
    standing = _able_to_balance(config, {"robot": {"body": {"inertia": slower}}})
    list(bench.ask("hold", _STAND))
    with bench.balancing(standing) as balancing:
        steps = _first_balance(balancing, found)
    fitted = fit_body(standing.robot, steps, "robot.drive.stall_torque" in given.guessed, found)
    save((config := config.updated({"robot": settings.plain(fitted)})).robot)
    if (able := _able_to_balance(config)) != config:
        found(f"limits.firmness: {able.limits.firmness:g}, as the trials fail with the one given")
    return able


def _able_to_balance(config: Config, *more: dict[str, Any]) -> Config:
    """The settings, or the first that pass their trials with another firmness, or with `more`."""
    firmness = [{"limits": {"firmness": f * config.limits.firmness}} for f in OTHER_FIRMNESS]
    for change in [{}, *more, *firmness]:
        with contextlib.suppress(ConfigError):
            if not first_failure(changed := config.updated(change), None):
                return changed
    require_balance(config)
    return config


def _first_balance(balancing: Balancing, found: Callable[[str], None]) -> list[Control]:
    """Arm, sway and disarm, and return the steps of the sway."""
    for _ in range(round(ARMING_TIME / _POLL_TIME)):
        balancing.wait(_POLL_TIME)
        if not (refusal := balancing.request("arm")):
            break
    refuse_if(refusal and f"the robot cannot be armed: {refusal}")
    steps: list[Control] = []
    try:
        found("it balances: let go")
        balancing.wait(SETTLING_TIME)
        refusal = balancing.request("sway")
        for _ in range(round(SWAY_TIME / _POLL_TIME) + 3):
            if refusal or balancing.fault:
                break
            steps += [step for step in balancing.wait(_POLL_TIME) if step.mode is Mode.SWAY]
        problem = balancing.fault or refusal
    finally:  # Whatever has happened, balance on until somebody holds the robot.
        if balancing.armed:
            balancing.ask(_TAKE_HOLD)
            balancing.request("cut_torque")
    swayed = steps[-1].estimate.time - steps[0].estimate.time if steps else 0.0
    if problem or swayed < SWAY_TIME / 2:
        raise RefusedError(f"the first balance failed: {problem or 'it was interrupted'}")
    return steps
