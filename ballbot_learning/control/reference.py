"""Where the balancing law is to have the robot, and the handover from one route to the next."""

from ballbot_learning.control.planned_route import PlannedRoute
from ballbot_learning.control.route import FlatModel, MotionLimits, Route, Waypoint
from ballbot_learning.control.sway import Sway
from ballbot_learning.control.velocity_route import VelocityRoute
from ballbot_learning.robot.drives import loop_delay
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.robot.rotation import ZERO
from ballbot_learning.robot.state import BallAnglePose, Values

NEAR = 0.1
"""A robot within so many m of the place that it holds is on its reference."""


class _Tracked:
    """A planned route in the odometry frame. The robot answers its torques after a `delay`."""

    def __init__(self, route: PlannedRoute, home: BallAnglePose, delay: float) -> None:
        self._route, self._from_room, self._delay = route, home.inverse(), delay
        self.departure = (route.departure or 0.0) - delay
        self.arrival = self.departure + route.duration + delay
        self._goal, self._time = home.compose(route.goal), self.departure

    @property
    def end(self) -> BallAnglePose | None:
        return self._goal if self._time >= self.arrival else None

    def at(self, time: float, heading: float) -> Waypoint:
        self._time = time
        state, torque = self._route.after(time - self.departure, self._delay)
        return Waypoint(self._from_room.express(state), torque)


class Reference:
    """The present route, and the one that is ordered.

    An ordered velocity or planned route holds `until` a time, in s. After that the reference
    comes gently to rest, unless the time is moved on. It `is_driven` from such an order until it
    is given a place to hold or to go to.
    """

    def __init__(self, robot: Robot, limits: MotionLimits) -> None:
        self._model, self._room = FlatModel(robot, limits), limits.room
        self._delay = loop_delay(robot)
        self._home, self.until = BallAnglePose(), 0.0
        self._route: Route | Sway | VelocityRoute | _Tracked = Route(self._model, 0.0, self._home)
        self._next: _Tracked | None = None
        self._velocity: Values | None = None
        self._state: Values = self._home.at_rest()
        self._moving = self.is_driven = False

    @property
    def travels(self) -> bool:
        """Whether it is on its way somewhere."""
        return self._moving and not isinstance(self._route, Sway)

    @property
    def arrived(self) -> bool:
        """Whether it has come to rest, with nothing more to do."""
        return not (self._moving or self._next or self._velocity)

    def handover(self, state: Values) -> Values:
        """The state from which the next route begins, for a robot in `state`.

        A catch may end far from the place that it holds. Then the next route begins at the robot.
        """
        here, held = BallAnglePose.of(state), BallAnglePose.of(self._state)
        near = self._model.radius * abs(here.place - held.place) < NEAR
        return self._state if self._moving or near else here.at_rest()

    def hold(self, time: float, pose: BallAnglePose) -> None:
        """Stay at a pose."""
        self._begin(Route(self._model, time, pose), pose)
        self._moving = False

    def go(self, time: float, origin: BallAnglePose, target: BallAnglePose) -> None:
        """Set off from rest for a pose."""
        self._begin(Route(self._model, time, origin, target), origin)

    def sway(self, time: float, pose: BallAnglePose) -> None:
        """Rock gently about a pose."""
        self._begin(Sway(self._model, time, pose), pose)

    def follow(self, state: Values, home: BallAnglePose, velocity: Values) -> None:
        """Move at a velocity, in the room that has its origin at `home`."""
        self._state = self.handover(state)
        self._home, self._velocity, self._next = home, velocity, None

    def track(self, home: BallAnglePose, route: PlannedRoute) -> None:
        """Change to a planned route at its departure."""
        self._home, self._velocity, self._next = home, None, _Tracked(route, home, self._delay)

    def at(self, time: float, heading: float) -> Waypoint:
        """Move on to `time`, and give the waypoint for a robot that faces along `heading`."""
        ordered = self._next or self._velocity or isinstance(self._route, _Tracked | VelocityRoute)
        if ordered and time > self.until:
            self._next, self._velocity = None, ZERO if self._moving else None
        if self._next and time >= self._next.departure:
            self._route, self._next = self._next, None
        if self._velocity:
            self._change_to_velocity(time, self._velocity)
        route = self._route
        waypoint = route.at(time, heading)
        self._state = waypoint.state
        if isinstance(route, VelocityRoute | _Tracked):
            self._moving = self.is_driven = True
            if end := route.end:
                self._route, self._moving = Route(self._model, time, end), False
                self._state = end.at_rest()
        else:
            self._moving = time < route.arrival
        return waypoint

    def _begin(self, route: Route | Sway, pose: BallAnglePose) -> None:
        self._route, self._next, self._velocity = route, None, None
        self._state, self._moving, self.is_driven = pose.at_rest(), True, False

    def _change_to_velocity(self, time: float, velocity: Values) -> None:
        """A route is safe to its end, so it is left only where that is safe too."""
        route = self._route
        if not isinstance(route, VelocityRoute):
            under_way = time < route.arrival
            route = VelocityRoute(self._model, self._room, self._home, time, self._state)
            if under_way and not route.can_stop_in_the_room:
                return
        route.command(velocity)
        self._route, self._velocity = route, None
