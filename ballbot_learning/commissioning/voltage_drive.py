"""The checks of a lifted wheel whose driver should take a duty."""

from ballbot_learning.commissioning.bench import Bench
from ballbot_learning.commissioning.pulses import (
    Pulse,
    Response,
    command_unit,
    fit,
    pulse,
    silent_channel,
    wrong_mode,
)
from ballbot_learning.errors import RefusedError
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.robot.wheels import rate_per_speed

DUTIES = (0.05, 0.1, 0.2, 0.4, 0.7)
PULSE_TIME, BRISK_TURN, LONGEST_TURN = 1.0, 0.3, 20.0
"""A pulse lasts so many s. It counts from the first turn, and ends at the second, in rad."""
SLOWEST_WHEEL, FASTEST_ROBOT = 2.0, 12.0
"""No duty drive is slower than so many rad/s, or would move its robot at so many m/s."""
AS_GIVEN, DEAD_BAND = 1.35, 0.08
"""The mode is confirmed by a free speed within this factor of the configured one, and a wheel that
turns from this duty on."""
BRAKED_TIME, ROTOR_AS_GIVEN = 0.15, 2.0
"""A torque drive levels off too, but slowly, on its bearings alone. So the wheel must also settle
within this time constant, in s, or else have the configured inertia within this factor."""
OVERDRIVE = 1.3
"""Otherwise this command must give no more than full duty does."""
LEAST_DELIVERED = 0.8
"""The share of its expected turn that a wheel must make at full duty."""


def respond(bench: Bench, robot: Robot, channel: int, needed: float) -> Response:
    """Step through the duties, and refuse a wheel whose speed does not level off as it should."""
    full = command_unit(robot)
    fastest = FASTEST_ROBOT * rate_per_speed(robot)
    brisk: list[Pulse] = []
    for duty in DUTIES:
        last = pulse(bench, robot, channel, duty * full, PULSE_TIME, LONGEST_TURN)
        brisk += [last] * (last.turn(last.duration) > BRISK_TURN)
        if len(brisk) > 1 and last.top_speed > 2 * needed:
            break
    if len(brisk) < 2:
        raise silent_channel(robot, channel, last.level)
    response = fit(brisk, channel)
    free, evidence = full * response.steady_rate, ""
    if not SLOWEST_WHEEL < free < fastest:
        like = "a torque" if free > SLOWEST_WHEEL else "a speed"
        evidence = f"a command of {full:g} would turn it at {free:.3g} rad/s, as {like} does"
    elif not _as_configured(robot, response, full) and _exceeds(bench, robot, channel, full):
        evidence = f"a command above {full:g} makes it faster still, so that is not its full duty"
    if evidence:
        otherwise = "If full duty is another number, give that as robot.wheels.torque_scale"
        raise wrong_mode(robot, response.wheel, evidence, otherwise)
    return response


def _as_configured(robot: Robot, response: Response, full: float) -> bool:
    def near(found: float, given: float | None, factor: float) -> bool:
        return (given or 0.0) / factor < found < (given or 0.0) * factor

    acceleration = abs(response.gain) * full
    rotor = robot.drive.full_torque / acceleration
    return (
        near(full * response.steady_rate, robot.drive.free_speed, AS_GIVEN)
        and response.friction < DEAD_BAND * acceleration
        and (response.drag * BRAKED_TIME > 1 or near(rotor, robot.wheels.inertia, ROTOR_AS_GIVEN))
    )


def _exceeds(bench: Bench, robot: Robot, channel: int, full: float) -> bool:
    at, above = (
        pulse(bench, robot, channel, level, PULSE_TIME / 2, LONGEST_TURN / 2)
        for level in (full, OVERDRIVE * full)
    )
    time = min(at.duration, above.duration)
    return above.turn(time) > (1 + OVERDRIVE) / 2 * at.turn(time)


def check_limits(bench: Bench, robot: Robot, response: Response, needed: float) -> None:
    """See that full duty turns the wheel as much further as the smaller ones promise."""
    level = abs(robot.wheels.torque_scale[response.wheel])
    last = pulse(bench, robot, response.channel, level, PULSE_TIME / 2, LONGEST_TURN / 2)
    if (
        share := last.turn(last.duration) / response.turn(level, last.duration - last.sensor_lag)
    ) < LEAST_DELIVERED:
        raise RefusedError(
            f"the drive of wheel {response.wheel + 1} limits its duty or its current: at full duty "
            f"it turns {share:.0%} as far as it should. Raise the driver's limits, or check its "
            "supply"
        )
