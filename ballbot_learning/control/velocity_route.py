"""From velocity commands, however abrupt, to a motion within the limits and the room."""

import cmath
import itertools
import math
from collections.abc import Sequence

from ballbot_learning.control.room import Room
from ballbot_learning.control.route import TURN_RATE, FlatModel, Waypoint
from ballbot_learning.robot.state import YAW, YAW_RATE, BallAnglePose, Values

SMOOTHING_TIME = 0.25
"""Of each of the three lags, in s."""
TURN_ACCELERATION = 1.5
"""In rad/s²."""
WALL_MARGIN = 0.2
"""The reference stays this far from a wall, in m, since the ball swings about it."""
BRAKING_SHARE, CURVE_SHARE = 0.6, 0.8
"""Of the acceleration: what it plans to stop before a wall with, and what a curve may take."""
_AT_REST = 1e-3
"""In m and rad."""
_CREEP = 0.02
"""In m/s. A route may begin this much too fast for a wall."""


class VelocityRoute:
    """A point p follows the commanded velocity, and the flat output z follows p:

        |p''| ≤ acceleration        z = p / (1 + SMOOTHING_TIME d/dt)³

    p brakes before the walls. z is a weighted mean of p's past, so it keeps p's limits and stays in
    the room too, and it has the four derivatives that the `FlatModel` needs. Both are x + iy in m,
    in the room's frame `home`. The heading follows its rate in the same way.

    It takes over without a jolt from another route, whose state at `time` is `reference`.
    """

    def __init__(
        self, model: FlatModel, room: Room, home: BallAnglePose, time: float, reference: Values
    ) -> None:
        self._model, self._room, self._home, self._time = model, room, home, time
        self._acceleration = model.acceleration * model.radius
        here = home.express(reference)
        flat = [model.radius * each for each in model.flat_output(here)]
        self._place, self._heading = _Lags(flat), _Lags([here[YAW], here[YAW_RATE], 0, 0])
        self.command((0.0, 0.0, 0.0))

    def command(self, velocity: Values) -> None:
        """Go forward and left, in m/s, and turn, in rad/s. Too much is scaled down as a whole."""
        forward, left, turn = velocity
        speed = math.hypot(forward, left)
        curving = math.sqrt(speed) * math.sqrt(abs(turn) / (CURVE_SHARE * self._acceleration))
        excess = max(1.0, speed / self._model.speed, abs(turn) / TURN_RATE, curving)
        self._turn = turn = turn / excess
        # On a circle the lags shrink the path, and the ball runs outside the flat output.
        lag = 1j * turn * SMOOTHING_TIME
        undone = ((1 + lag) * cmath.exp(-lag)) ** 3 / self._model.ball_per_flat(turn)
        self._ahead = undone * complex(forward, left) / excess

    @property
    def can_stop_in_the_room(self) -> bool:
        """Whether it is slow enough for the walls."""
        return abs(self._before_walls(self._place.rate) - self._place.rate) < _CREEP

    @property
    def end(self) -> BallAnglePose | None:
        """Where the route has come to rest under a command of zero; None until it has."""
        if self._ahead or self._turn or not (self._place.at_rest and self._heading.at_rest):
            return None
        place = self._place.point / self._model.radius
        return self._home.compose(BallAnglePose(place.real, place.imag, self._heading.point.real))

    def at(self, time: float, heading: float) -> Waypoint:
        """Move on to `time`, and give the waypoint for a robot that faces along `heading`."""
        step, self._time = min(time - self._time, SMOOTHING_TIME / 4), time
        place, turning, home = self._place, self._heading, self._home
        change = step * self._acceleration
        wanted = self._before_walls(self._ahead * cmath.exp(1j * turning.point))
        velocity = _towards(place.rate, wanted, change)
        place.advance(_towards(velocity, self._before_walls(velocity), 2 * change), step)
        turning.advance(_towards(turning.rate, self._turn, step * TURN_ACCELERATION), step)

        from_room = cmath.rect(1 / self._model.radius, home.yaw)
        flat = [from_room * each for each in place.derivatives()]
        yaw = [each.real for each in turning.derivatives()]
        flat[0], yaw[0] = home.place + flat[0], home.yaw + yaw[0]
        return self._model.waypoint(flat, yaw, heading)

    def _before_walls(self, velocity: complex) -> complex:
        """The velocity, slowed along each axis to one from which p can stop before that wall."""
        point, braking = self._place.point, 2 * BRAKING_SHARE * self._acceleration

        def slowed(speed: float, position: float, walls: tuple[float, float]) -> float:
            way = walls[1] - position if speed > 0 else position - walls[0]
            most = math.sqrt(braking * max(0.0, way - WALL_MARGIN))
            return max(-most, min(most, speed))

        x, y = self._room.x, self._room.y
        return complex(slowed(velocity.real, point.real, x), slowed(velocity.imag, point.imag, y))


class _Lags:
    """A `point` that moves at a `rate`, and three lags behind it.

    It is made from the last lag's value and first three derivatives. The k-th derivative of a
    chain of lags is the k-th difference along it.
    """

    def __init__(self, output: Sequence[complex]) -> None:
        column, self._chain = [*output, 0], list[complex]()
        for _ in output:
            self._chain.insert(0, column[0])
            self.rate = column[1]
            pairs = zip(column, [*column[1:], 0], strict=True)
            column = [value + SMOOTHING_TIME * change for value, change in pairs]

    @property
    def point(self) -> complex:
        return self._chain[0]

    @property
    def at_rest(self) -> bool:
        return not self.rate and all(abs(each - self.point) < _AT_REST for each in self._chain)

    def advance(self, rate: complex, step: float) -> None:
        pairs, share = itertools.pairwise(self._chain), step / SMOOTHING_TIME
        self._chain = [self.point + step * rate, *(b + share * (a - b) for a, b in pairs)]
        self.rate = rate

    def derivatives(self) -> list[complex]:
        """The last lag's value, and its first four derivatives."""
        row, found = [self.point + SMOOTHING_TIME * self.rate, *self._chain], []
        while row:
            found.append(row[-1])
            row = [(a - b) / SMOOTHING_TIME for a, b in itertools.pairwise(row)]
        return found


def _towards(value: complex, aim: complex, most: float) -> complex:
    gap = abs(aim - value)
    return aim if gap <= most else value + (aim - value) * (most / gap)
