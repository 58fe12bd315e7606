"""What pushes the robot besides its commands: the floor, friction, and drives that differ."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ballbot_learning.control.drive_estimate import DriveEstimate
from ballbot_learning.control.mode import Mode
from ballbot_learning.robot.drives import drive_delay
from ballbot_learning.robot.dynamics import FRICTION_SMOOTHING, rest_state
from ballbot_learning.robot.friction import Friction
from ballbot_learning.robot.linear import linearise
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.robot.size import lean_effort
from ballbot_learning.robot.state import (
    GRAVITY,
    PITCH,
    RATES,
    ROLL,
    WHEELS,
    YAW,
    Array,
    BallAnglePose,
    Values,
    speed,
)
from ballbot_learning.robot.wheels import moment_per_slope, torque_on_ball

WINDOW = 0.03
"""The observer is updated this often, in s."""
LONGEST_WINDOW = 0.12
"""After a longer gap between two steps, in s, the observer begins a new window."""
DRIVES_WINDOW = 0.09
"""The estimate of the drives is updated this often, in s."""
SMOOTHING_TIME = 0.1
"""The time constant, in s, of the filter on all that is compared."""
LEAN_TIME = 1.5
BIAS_TIME = 0.25
"""The rest lean is averaged over `LEAN_TIME` and the bias over this, both in s."""
FIRST_TIME = 0.2
"""The lean's average starts this short, in s, and lengthens with experience."""
MAX_LEAN = 0.15
"""The bound on the rest lean, in rad."""
TURN_STEP = 0.1
"""A slope does not turn with the robot. Its pull and its lean are moved back after each turn of so
many rad, which is more than a robot wobbles."""
DRIVING_SPEED = 0.25
"""In m/s. A slower robot may only be rocking in its place."""
PROBE_TIME, PROBE_RAMP = 1.48, 0.25
"""How long the probe rocks the robot, and how long it takes to fade in and out, in s."""
PROBE_RATE, PROBE_SLOPE = 8.0, 2.2
"""The probe circles at this many rad/s, as hard as a slope of this many % pulls."""
SURE_FRICTION = 0.9
"""Making up for more friction than there is would make the wheels chatter."""


class Residuals(NamedTuple):
    """One update, smoothed, with a value for each wheel.

    The motors should have given `torques`, in N m, which are `changing` at this many N m/s. The
    motion says that they gave `surprise` more. A wheel is `stuck` from 0 to 1. `push` is the
    lean, in rad, that only a force from outside explains.
    """

    torques: Array
    changing: Array
    surprise: Array
    stuck: Array
    push: float
    elapsed: float


class DisturbanceObserver:
    """Inverts the linear model on the measured accelerations, and keeps what is left over.

    Over each window, the change of the rates gives two lean angles and three wheel torques:

        (lean needed, torque) = inverse_dynamics Δq' / Δt
        lean = mean(measured lean - lean needed)                         2 angles, in rad
        bias = mean(torque - strength u + dry tanh(w / 0.3) + viscous w)     3 torques, in N m

    The rest `lean` absorbs an off-centre mass, an IMU's offset and a slope. The torques also teach
    `drives`, so the `bias` is what those do not explain: a slope's pull, or a rug's drag. Unlike an
    integrator, none of these can wind up.
    """

    def __init__(self, robot: Robot) -> None:
        self._inverse_dynamics = linearise(robot).inverse_dynamics
        self._radius = robot.ball.radius
        self._delay = drive_delay(robot)
        self._friction = Friction(robot)
        self._most_probe = robot.torque_limit / 4
        circling = np.linalg.inv(torque_on_ball(robot))[:, :2]
        self._probe_shape = (-circling / np.linalg.norm(circling, axis=1).max()).tolist()
        moment = moment_per_slope(robot)
        self._slope_per_torque = torque_on_ball(robot)[:2] / moment
        tipping = robot.body.mass * GRAVITY * robot.body.center_of_mass[2]
        self._lean_per_pull = -moment / tipping * self._slope_per_torque
        self.scale = 0.01 / float(np.linalg.norm(self._slope_per_torque, axis=0).max())
        """The wheel torque that holds the robot on a slope of 1%: the measure of its size."""
        bare = replace(robot, wheels=replace(robot.wheels, inertia=0.0))
        self.moving_scale = self.scale * lean_effort(robot, bare)
        """The torque that speeds the robot up as much, with its rotors: the measure of motion."""
        self.drives = DriveEstimate(robot, self.scale, self.moving_scale)
        self._rest = rest_state(robot).tolist()
        self.reset()

    def reset(self) -> None:
        """Forget all that has been learned. A robot that was off may have fallen, or been moved."""
        self.drives.reset()
        self.lean = (self._rest[ROLL], self._rest[PITCH])
        self.bias = [0.0] * WHEELS
        self._experience = self._since_drives = self._probed = self._turned = 0.0
        self._signals = np.zeros((5, WHEELS))
        self._push = (0.0, 0.0)
        self.interrupt()

    def interrupt(self) -> None:
        """Begin anew after a stretch that was not seen. What has been learned stays."""
        self._start: Values | None = None
        self._time = 0.0
        self._held: Values = (0.0, 0.0, 0.0)
        self._applied: Values = self._held
        self._sums = (0.0,) * 6

    def observe(self, time: float, state: Values, command: Values, mode: Mode) -> Residuals | None:
        """Take a state, and the command that a controller in this `mode` gave in it."""
        step = time - self._time
        (first, second, third), self._time, self._held = self._held, time, command
        if self._start is None or not 0 <= step < LONGEST_WINDOW:
            self._start, self._sums, self._applied = state, (0.0,) * 6, command
            return None
        probing = mode is Mode.DRIVE and self._probed < PROBE_TIME
        self._probed += step * probing
        share = step / (self._delay + step / 2) if step < self._delay else 1.0
        a, b, c = self._applied
        a, b, c = a + share * (first - a), b + share * (second - b), c + share * (third - c)
        self._applied = (a, b, c)
        elapsed, roll, pitch, x, y, z = self._sums
        roll, pitch = roll + step * state[ROLL], pitch + step * state[PITCH]
        self._sums = (elapsed + step, roll, pitch, x + step * a, y + step * b, z + step * c)
        if self._sums[0] < WINDOW - 1e-6:
            return None
        moving = speed(state, self._radius) > DRIVING_SPEED
        # In a sway the model is still a guess, and its errors are not the drives'.
        return self._update(
            state, probing or mode is Mode.POLICY or (moving and mode is not Mode.SWAY)
        )

    def probe(self) -> list[float]:
        """The torques that rock the robot at the start of its first drive; zeros after that.

        A first rollout must not be where a weak battery is found out.
        """
        ramp = min(self._probed, PROBE_TIME - self._probed, PROBE_RAMP) / PROBE_RAMP
        size = max(ramp, 0.0) * min(
            PROBE_SLOPE * self.moving_scale + self.drives.dry, self._most_probe
        )
        cos, sin = math.cos(PROBE_RATE * self._probed), math.sin(PROBE_RATE * self._probed)
        return [size * (x * cos + y * sin) for x, y in self._probe_shape]

    def friction(self, state: Values) -> list[float]:
        """The torque, in N m, that friction surely takes from each wheel in this state."""
        drives = self.drives
        return self._friction(state, SURE_FRICTION * drives.dry, SURE_FRICTION * drives.viscous)

    def describe(self) -> str:
        """The findings, for the operator."""
        strengths = self.drives.strengths
        each = ", ".join(f"{strength:.0%}" for strength in strengths)
        slope = math.degrees(np.linalg.norm(self._slope_per_torque @ self.bias))
        return (
            f"drives at {sum(strengths) / WHEELS:.0%} ({each}), "
            f"friction {self.drives.dry:.2f} N m, slope or drag {slope:.1f}°"
        )

    def _update(self, state: Values, driving: bool) -> Residuals:
        assert self._start is not None
        heading, (elapsed, roll, pitch, *commands) = BallAnglePose(yaw=state[YAW]), self._sums
        before, after = np.array(
            [heading.express(self._start)[RATES], heading.express(state)[RATES]]
        )
        self._turned += state[YAW] - self._start[YAW]
        self._start, self._sums = state, (0.0,) * 6
        self._experience += elapsed
        first_time = FIRST_TIME + self._experience / 3
        by_roll, by_pitch, *torques = (self._inverse_dynamics @ (after - before)).tolist()
        self._update_lean(roll - by_roll, pitch - by_pitch, elapsed, min(LEAN_TIME, first_time))

        rates = (self._friction.wheel_rates @ (before + after) / 2).tolist()
        directions = [math.tanh(rate / FRICTION_SMOOTHING) for rate in rates]
        stuck = [1 - direction**2 for direction in directions]
        signals = np.array([torques, commands, directions, rates, stuck])
        signals[:2] /= elapsed
        change = (signals - self._signals) / (SMOOTHING_TIME + elapsed)
        self._signals = signals = self._signals + elapsed * change
        drives = self.drives
        given = drives.strengths * signals[1]
        left_over = np.dot((1, 0, drives.dry, drives.viscous, 0), signals) - given
        surprise = left_over - drives.floor
        share = elapsed / (BIAS_TIME + elapsed)
        self.bias = (self.bias + share * (left_over - self.bias)).tolist()
        self._since_drives += elapsed
        if self._since_drives >= DRIVES_WINDOW - 1e-6:
            drives.update(signals, self._since_drives, driving)
            self._since_drives = 0.0
        if abs(self._turned) > TURN_STEP:
            roll, pitch = (self._lean_per_pull @ drives.turn(self._turned)).tolist()
            self.lean, self._turned = (self.lean[0] + roll, self.lean[1] + pitch), 0.0
        return Residuals(given, change[1], surprise, signals[4], math.hypot(*self._push), elapsed)

    def _update_lean(self, roll: float, pitch: float, elapsed: float, averaging: float) -> None:
        """Take the time integral of the lean that caused no acceleration."""
        errors = (roll - elapsed * self.lean[0], pitch - elapsed * self.lean[1])
        (x, y), smoothing = self._push, SMOOTHING_TIME + elapsed
        self._push = (
            x + (errors[0] - elapsed * x) / smoothing,
            y + (errors[1] - elapsed * y) / smoothing,
        )
        roll, pitch = (
            max(-MAX_LEAN, min(MAX_LEAN, old + error / (averaging + elapsed)))
            for old, error in zip(self.lean, errors, strict=True)
        )
        self.lean = (roll, pitch)
