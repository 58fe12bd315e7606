"""A pose to drive to, and how far the robot has come with it."""

import math
from dataclasses import dataclass, field
from typing import Literal

from ballbot_learning.control.room import Room
from ballbot_learning.driving.goal_planner import GOAL_MARGIN, LONGEST_ROUTE
from ballbot_learning.errors import refuse_if
from ballbot_learning.robot.state import BallAnglePose
from ballbot_learning.safety.driving import Situation

NEAR, ALIGNED = 0.01, math.radians(0.6)
STEADY_TIME = 0.3
"""A robot has arrived once it has been within these of its goal, in m and rad, for this many s."""
WIDENING_TIME, MOST_SLACK = 4.0, 2.5
"""Sticky wheels keep rocking, so the bounds gain their own size in this many s, up to a factor."""
SETTLING_TIMEOUT, LAST_SLACK = 15.0, 5.0
"""After so many s, a robot that is not within this multiple of the bounds has failed."""
SHORTEST_DURATION = 0.5
"""In s."""


@dataclass(eq=False)
class Goal:
    """A pose, in m and rad, and a `duration` in s, or 0 for a brisk one.

    Its `frame` is that of the place where the robot was armed, of the odometry, or of the body as
    it stands. Once the goal is `done`, the robot has arrived unless there is a `problem`.

    It is `planned` from its first route on, and `tries` counts the routes that were cut short. It
    `stops_first` if no route to it can begin in motion.
    """

    x: float
    y: float
    heading: float = 0.0
    duration: float = 0.0
    frame: Literal["start", "odometry", "body"] = "start"
    done: bool = field(default=False, init=False)
    problem: str = field(default="", init=False)
    target: BallAnglePose | None = field(default=None, init=False)
    error_distance: float = field(default=math.nan, init=False)
    error_heading: float = field(default=math.nan, init=False)
    planned: bool = field(default=False, init=False)
    tries: int = field(default=0, init=False)
    stops_first: bool = field(default=False, init=False)
    _route_ended: float = field(default=math.inf, init=False)
    _near_since: float = field(default=math.inf, init=False)

    def check(self) -> None:
        """Raise `RefusedError` unless the numbers make sense."""
        refuse_if(not math.isfinite(self.x + self.y + self.heading) and "the pose is not finite")
        refuse_if(math.hypot(self.x, self.y) > 1e6 and "the pose is outside limits.room")
        refuse_if(
            not (self.duration == 0 or SHORTEST_DURATION <= self.duration <= LONGEST_ROUTE)
            and f"the duration is {self.duration:g} s; it must be 0 for a brisk one, or from "
            f"{SHORTEST_DURATION:g} to {LONGEST_ROUTE:g} s"
        )

    def locate(self, situation: Situation, radius: float, room: Room) -> None:
        """Fix the `target` in the room's frame, or raise `RefusedError` if it is outside."""
        frames = {
            "start": BallAnglePose(),
            "odometry": situation.home.inverse(),
            "body": BallAnglePose.of(situation.state),
        }
        given = BallAnglePose(
            self.x / radius, self.y / radius, math.remainder(self.heading, math.tau)
        )
        target = frames[self.frame].compose(given)
        x, y = radius * target.phi_x, radius * target.phi_y
        refuse_if(
            not room.clearance(x, y) >= min(GOAL_MARGIN, room.clearance(0, 0)) - 1e-9
            and f"({x:.3g}, {y:.3g}) m is outside limits.room, or within {GOAL_MARGIN:g} m of a "
            f"wall. From the start, the room has x in {list(room.x)} and y in {list(room.y)}"
        )
        self.target = target

    def watch(self, situation: Situation, radius: float) -> None:
        """Measure the errors, in m and rad."""
        if self.target:
            here = BallAnglePose.of(situation.state)
            self.error_distance = radius * abs(self.target.place - here.place)
            self.error_heading = math.remainder(self.target.yaw - here.yaw, math.tau)

    def set_off(self) -> None:
        """Note that a route has begun, perhaps not the first."""
        self.planned, self._route_ended, self._near_since = True, math.inf, math.inf

    def settle(self, now: float) -> None:
        """Follow a robot whose route is over, and end once it has arrived or will not."""
        self._route_ended = min(self._route_ended, now)
        waited = now - self._route_ended
        error = max(self.error_distance / NEAR, abs(self.error_heading) / ALIGNED)
        near = error < min(1 + waited / WIDENING_TIME, MOST_SLACK)
        self._near_since = min(self._near_since, now) if near else math.inf
        late = waited > SETTLING_TIMEOUT
        if now - self._near_since >= STEADY_TIME or (late and error < LAST_SLACK):
            self.end()
        elif late:
            self.end(
                f"the robot stays {100 * self.error_distance:.0f} cm and "
                f"{abs(math.degrees(self.error_heading)):.0f}° from the goal: does something hold "
                "it? If not, raise limits.firmness"
            )

    def end(self, problem: str = "") -> None:
        """Be done, for better or worse."""
        self.done, self.problem = True, problem
