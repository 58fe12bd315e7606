"""Which encoder and which motor belong to each wheel, their signs and scales, and the delay."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import least_squares

from ballbot_learning.commissioning.bench import Bench, Reading, during
from ballbot_learning.control.controller import NO_TORQUE
from ballbot_learning.errors import RefusedError
from ballbot_learning.robot.parameters import MAX_DELAY, Robot, Wheels
from ballbot_learning.robot.state import WHEELS, Array

PLACES = ("at the front", "rear left", "rear right")
PULSE_SHARES = (0.01, 0.02, 0.04, 0.08, 0.16)
"""Pulses grow through these shares of the torque limit, until the wheel turns briskly."""
PULSE_TIME = 0.2
PULSE_TURN = 1.0
MISMATCH = 1.6
"""A motor this many times stronger or weaker than expected has another scale."""


def measure_encoders(bench: Bench, wheels: Wheels, found: Callable[[str], None]) -> Wheels:
    """Have each wheel turned once by hand."""
    list(bench.ask("lift", "Lift the robot off its ball, so that the wheels turn freely"))
    joints, scales = [], []
    for number, place in enumerate(PLACES, 1):
        request = (
            f"Turn wheel {number} ({place}) by exactly one turn, so that its side towards the ball "
            "moves anticlockwise round the robot, seen from above"
        )
        readings = list(bench.ask(f"turn_wheel_{number}", request))
        names = readings[-1].joints.names
        turns = np.nan_to_num(_angles(readings, names, wheels)[-1]) / math.tau
        name = names[int(np.abs(turns).argmax())]
        scale = float(max(turns, key=abs))
        if abs(scale) < 0.05 or name in joints:
            raise RefusedError(f"no joint of its own in joint_states followed wheel {number}")
        joints.append(name)
        scales.append(
            float(round(scale)) if abs(round(scale) / scale - 1) < 0.06 else round(scale, 3)
        )
        found(
            f"wheel {number}: joint {name}, scale {scales[-1]:g}"
            + (", reversed" if scale < 0 else "")
        )
    return replace(
        wheels,
        joints=(joints[0], joints[1], joints[2]),
        encoder_scale=(scales[0], scales[1], scales[2]),
    )


def measure_motors(bench: Bench, robot: Robot, found: Callable[[str], None]) -> Robot:
    """Pulse each channel of the command, and see which wheel answers, how hard and how soon.

    Strength is absolute if the wheel's inertia is known, and otherwise relative to the others.
    """
    list(
        bench.ask("lift", "Keep it lifted, with hands clear of the wheels: each will spin briefly")
    )
    wheels = robot.wheels
    answers = sorted((*_respond(bench, wheels, channel), channel) for channel in range(WHEELS))
    moved, responses, delays, channels = zip(*answers, strict=True)
    if len(set(moved)) < WHEELS:
        raise RefusedError("two channels of the torque command turn the same wheel")
    given = np.abs(wheels.torque_scale)
    strengths = np.abs(responses) * given
    strengths /= 1 / wheels.inertia if wheels.inertia else np.median(strengths)
    wrong = np.abs(np.log(strengths)) > math.log(MISMATCH)
    x, y, z = scales = (
        np.sign(responses) * np.where(wrong, (given / strengths).round(3), given)
    ).tolist()
    for wheel, (channel, scale) in enumerate(zip(channels, scales, strict=True)):
        notes = ", swapped" * (channel != wheels.channels[wheel]) + ", reversed" * (scale < 0)
        found(f"wheel {wheel + 1}: motor on channel {channel}, scale {scale:g}{notes}")
    delay = round(float(np.median(delays)), 3)
    found(f"loop delay: {1e3 * delay:.0f} ms, with the torque's lag")
    if delay > MAX_DELAY:
        raise RefusedError(f"a loop delay over {1e3 * MAX_DELAY:g} ms is too long to balance with")
    wired = replace(wheels, channels=channels, torque_scale=(x, y, z))
    return replace(robot, wheels=wired, drive=replace(robot.drive, delay=delay, lag=0.0))


def _respond(bench: Bench, wheels: Wheels, channel: int) -> tuple[int, float, float]:
    """The wheel that a channel turns, its acceleration per unit of command, and the delay."""
    for share in PULSE_SHARES:
        level = share * wheels.max_torque * min(map(abs, wheels.torque_scale))
        if weak := _pulse(bench, wheels, channel, level):
            # Friction takes the same from a second, stronger pulse.
            wheel, acceleration, delay = _pulse(bench, wheels, channel, 2 * level) or weak
            return wheel, (acceleration - weak[1]) / level, delay
    raise RefusedError(
        f"no wheel turns freely under {level:.3g} on channel {channel} of the torque command: is "
        "that motor dead, or does robot.wheels.torque_scale need to be larger?"
    )


def _pulse(
    bench: Bench, wheels: Wheels, channel: int, level: float
) -> tuple[int, float, float] | None:
    """The wheel, its acceleration and the delay; nothing if no wheel turns briskly."""
    readings = [bench.read()]
    pulse = [level * (index == channel) for index in range(WHEELS)]
    try:
        bench.command(pulse)
        while readings[-1].time < readings[0].time + PULSE_TIME:
            readings.append(bench.read())
            angles = _angles(readings, wheels.joints, wheels) / wheels.encoder_scale
            if np.abs(angles[-1]).max() > 3 * PULSE_TURN:
                break
        bench.command([-value for value in pulse])  # A good bearing would coast for minutes.
        for _ in readings[1:]:
            bench.read()
    finally:
        bench.command(NO_TORQUE)
    _wait_for_rest(bench, wheels)
    wheel = int(np.abs(angles[-1]).argmax())
    if not abs(angles[-1, wheel]) > PULSE_TURN:
        return None
    times = np.array([reading.time for reading in readings]) - readings[0].time
    guess = (2 * angles[-1, wheel] / times[-1] ** 2, 0, 0.01)
    fit = least_squares(
        lambda x: _step_response(times, *x) - angles[:, wheel], guess, x_scale="jac"
    )
    return wheel, fit.x[0], abs(fit.x[2])


def _step_response(time: Array, acceleration: float, drag: float, delay: float) -> Array:
    """A wheel's angle. One pulse cannot tell dead time from lag, so each gets half of `delay`."""
    lag = abs(delay) / 2
    since = np.maximum(time - lag, 0)
    free = since**2 / 2 - lag * since + lag**2 * (1 - np.exp(-since / lag))
    return acceleration * free * (1 - drag * since)


def _wait_for_rest(bench: Bench, wheels: Wheels) -> None:
    for _ in range(100):
        angles = _angles(list(during(bench, 0.3)), wheels.joints, wheels) / wheels.encoder_scale
        if np.abs(angles).max() < 0.01:
            return
    raise RefusedError("a wheel keeps turning without torque")


def _angles(readings: list[Reading], names: Sequence[str], wheels: Wheels) -> Array:
    """Each named joint's rotation since the first reading."""
    tables = (dict(zip(r.joints.names, r.joints.positions, strict=False)) for r in readings)
    angles = np.array([[table.get(name, math.nan) for name in names] for table in tables])
    # A geared joint may turn by more than its wrap between samples, but its speed is smooth.
    steps = np.diff(angles, axis=0, prepend=angles[:1])
    return np.cumsum(np.unwrap(steps, period=wheels.encoder_wrap, axis=0), axis=0)
