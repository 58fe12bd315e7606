"""A route that iLQG has planned to a goal."""

from dataclasses import dataclass

from ballbot_learning.control.route import Waypoint
from ballbot_learning.robot.state import Array, BallAnglePose

ROUTE_RATE = 25.0
"""Of a planned route's samples, in Hz."""


@dataclass(frozen=True, eq=False)
class PlannedRoute:
    """A motion in the room's frame, sampled at `ROUTE_RATE`, which ends at rest at its goal.

    `states` is (n + 1) x 10, with the lean from rest. `torques` is n x 3, in N m on the ball.
    `departure` is in the estimate's time, in s. A route that begins at rest has None, until the
    supervisor lets it begin.
    """

    states: Array
    torques: Array
    departure: float | None = None

    @property
    def duration(self) -> float:
        """In s."""
        return len(self.torques) / ROUTE_RATE

    @property
    def goal(self) -> BallAnglePose:
        """Where it ends."""
        return BallAnglePose.of(self.states[-1].tolist())

    def after(self, age: float, delay: float = 0.0) -> Waypoint:
        """The waypoint `age` s after the departure. The state trails the torque by a `delay`."""
        steps = len(self.torques)
        index, share = divmod(min(max((age - delay) * ROUTE_RATE, 0), steps - 1e-9), 1)
        before, after = self.states[int(index)], self.states[int(index) + 1]
        step = int(age * ROUTE_RATE)
        torque = self.torques[step] if 0 <= step < steps else (0.0, 0.0, 0.0)
        return Waypoint((before + share * (after - before)).tolist(), torque)
