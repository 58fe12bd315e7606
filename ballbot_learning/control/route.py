"""A smooth way between two poses, with the lean and the torque that it takes."""

import cmath
import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from ballbot_learning.control.room import Room
from ballbot_learning.robot.linear import linearise
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.robot.state import (
    PHI_X,
    PHI_X_RATE,
    PHI_Y,
    PHI_Y_RATE,
    PITCH,
    PITCH_RATE,
    ROLL,
    ROLL_RATE,
    YAW,
    YAW_RATE,
    BallAnglePose,
    Values,
)
from ballbot_learning.robot.wheels import top_speed

SPEED = 0.8
LEAN = math.radians(4)
TURN_RATE = 0.8
"""A drive's highest `SPEED`, `LEAN` and rate of turning, in m/s, rad and rad/s."""
HOMING_SPEED, HOMING_LEAN = 1.05, math.radians(5.5)
"""The same for a `Route`, which is known to its end, and so may be brisker."""
JERK = 1.1
"""In m/s³. It keeps a short way from being driven faster than the robot can lean."""
SHORTEST_TIME = 1.5
"""Of a route, in s."""
SHARE_OF_LIMITS = 0.55
SHARE_OF_TORQUE = 0.25
"""A drive plans for these shares of the speed and tilt limits, and of the torque limit."""
HOMING_SHARE_OF_SPEED = 0.7


class MotionLimits(Protocol):
    """The part of the `limits` section that the balancing law and its routes need."""

    @property
    def firmness(self) -> float:
        """How firmly the robot balances, as a multiple of the usual."""

    @property
    def speed(self) -> float:
        """The ball's highest speed, in m/s."""

    @property
    def tilt(self) -> float:
        """The body's largest tilt, in rad."""

    @property
    def room(self) -> Room:
        """Where the ball may go."""


class Waypoint(NamedTuple):
    """A state, with its lean from rest, and the torques that keep the robot on the route."""

    state: Values
    torque: Values


class FlatModel:
    """The state and the torques that go with a motion of the robot's flat output z.

    In each vertical plane the linear model is lean = a lean'' + b ball'', with the ball's angle in
    rad. For z = ball + (a / b) lean, that gives

        lean = b z''        ball = z - a z''

    So the ball first backs away, and the body falls forward. `speed`, in m/s, and `acceleration`,
    in rad/s² of the ball, are the most that a reference should ask for within the `limits`.
    """

    def __init__(self, robot: Robot, limits: MotionLimits) -> None:
        self._inverse_dynamics = inverse = linearise(robot).inverse_dynamics
        self._by_own, self._by_ball = inverse[1, [1, 3]].tolist()
        self.radius = robot.ball.radius
        self.pole = linearise(robot).pole
        by_duty = SHARE_OF_LIMITS * top_speed(robot)
        self.speed = min(SPEED, SHARE_OF_LIMITS * limits.speed, by_duty)
        self.homing_speed = min(HOMING_SPEED, HOMING_SHARE_OF_SPEED * limits.speed, by_duty)
        by_torque = SHARE_OF_TORQUE * robot.torque_limit / abs(inverse[2:, 3:]).max()
        self.acceleration, self.homing_acceleration = (
            min(min(lean, SHARE_OF_LIMITS * limits.tilt) / abs(self._by_ball), by_torque)
            for lean in (LEAN, HOMING_LEAN)
        )

    def waypoint(self, flat: Sequence[complex], yaw: Values, heading: float) -> Waypoint:
        """The waypoint for a robot that faces along `heading`.

        `flat` has z and its first four derivatives, as phi_x + i phi_y. `yaw` has the wanted
        heading and its first two.
        """
        place, rate, acceleration, jerk, snap = flat
        own, facing = self._by_own, cmath.rect(1, -heading)
        ball, ball_rate = place - own * acceleration, rate - own * jerk
        lean, lean_rate, tilting = (self._by_ball * facing * each for each in flat[2:])
        lean_rate -= 1j * yaw[1] * lean  # Roll and pitch turn with the heading.
        rolling = facing * (acceleration - own * snap)
        state = [-lean.imag, -lean_rate.imag, lean.real, lean_rate.real, yaw[0], yaw[1]]
        state += [ball.real, ball_rate.real, ball.imag, ball_rate.imag]
        needed = (-tilting.imag, tilting.real, yaw[2], rolling.real, rolling.imag)
        return Waypoint(state, self._inverse_dynamics[2:] @ needed)

    def flat_output(self, state: Values) -> list[complex]:
        """z and its first three derivatives, for a state with its lean from rest."""
        facing = cmath.rect(1, state[YAW]) / self._by_ball
        acceleration = facing * complex(state[PITCH], -state[ROLL])
        jerk = facing * complex(state[PITCH_RATE], -state[ROLL_RATE])
        jerk += 1j * state[YAW_RATE] * acceleration
        place = complex(state[PHI_X], state[PHI_Y]) + self._by_own * acceleration
        rate = complex(state[PHI_X_RATE], state[PHI_Y_RATE]) + self._by_own * jerk
        return [place, rate, acceleration, jerk]

    def ball_per_flat(self, frequency: float) -> float:
        """How much further the ball moves than z, in a motion of this frequency in rad/s."""
        return 1 + self._by_own * frequency**2

    def carried_on(self, state: Values, time: float) -> Values:
        """The state of a smooth reference a short `time` later, in s."""
        z, v, a, j = self.flat_output(state)
        flat = [z + time * (v + time * (a / 2 + time * j / 6)), v + time * (a + time * j / 2)]
        yaw = state[YAW] + time * state[YAW_RATE]
        return self.waypoint([*flat, a + time * j, j, 0], (yaw, state[YAW_RATE], 0), yaw).state


class Route:
    """A straight minimum-jerk move of the flat output, which ends at the time `arrival`, in s.

    s = 10 τ³ - 15 τ⁴ + 6 τ⁵        τ = (t - departure) / duration

    It sets off at `time`, and turns the short way. Without a `target` it stays at its `origin`.
    """

    def __init__(
        self,
        model: FlatModel,
        time: float,
        origin: BallAnglePose,
        target: BallAnglePose | None = None,
    ) -> None:
        self._model = model
        self._origin = self._target = origin
        self._departure = self.arrival = time
        if target is None:
            return
        turn = math.remainder(target.yaw - origin.yaw, math.tau)
        way = math.dist(origin[:2], target[:2])
        # Over a way of 1, speed peaks at 1.875 / T, acceleration at 5.77 / T², and jerk at 60 / T³.
        duration = max(
            1.875 * way * self._model.radius / self._model.homing_speed,
            math.sqrt(5.77 * way / self._model.homing_acceleration),
            math.cbrt(60 * way * self._model.radius / JERK),
            1.875 * abs(turn) / TURN_RATE,
            SHORTEST_TIME,
        )
        self._target, self.arrival = target._replace(yaw=origin.yaw + turn), time + duration

    def at(self, time: float, heading: float) -> Waypoint:
        """Where the robot should be, and how it should lean if it faces along `heading`."""
        if time >= self.arrival:
            return Waypoint(self._target.at_rest(), (0.0, 0.0, 0.0))
        origin, progress = self._origin, self._progress(time)
        way, turn = self._target.place - origin.place, self._target.yaw - origin.yaw
        flat, yaw = [way * each for each in progress], [turn * each for each in progress]
        flat[0], yaw[0] = origin.place + flat[0], origin.yaw + yaw[0]
        return self._model.waypoint(flat, yaw, heading)

    def _progress(self, time: float) -> tuple[float, ...]:
        """The share of the way that is done, and its first four derivatives."""
        duration = self.arrival - self._departure
        s = (time - self._departure) / duration
        return (
            s**3 * (10 - 15 * s + 6 * s * s),
            30 * (s * (1 - s)) ** 2 / duration,
            60 * s * (1 - s) * (1 - 2 * s) / duration**2,
            60 * (1 - 6 * s * (1 - s)) / duration**3,
            360 * (2 * s - 1) / duration**4,
        )
