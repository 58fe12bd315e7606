"""The supervisor's side of driving: when the navigator's orders count, and what it is told."""

from dataclasses import replace
from typing import NamedTuple

from ballbot_learning.control.controller import COMMAND_LIFE
from ballbot_learning.control.mode import Mode
from ballbot_learning.control.planned_route import PlannedRoute
from ballbot_learning.robot.drives import loop_delay
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.robot.state import STATE_SIZE, BallAnglePose, Values
from ballbot_learning.safety.phase import Phase
from ballbot_learning.safety.standby import Standby
from ballbot_learning.safety.supervisor import Supervisor

SITUATION_PERIOD = 0.03
"""The navigator is told the situation this often, in s, while the robot is free to drive."""
LATEST_DEPARTURE = 0.05
"""A route from a moving start is dropped if it comes this long after its departure, in s."""


class Situation(NamedTuple):
    """The robot at the estimate's `time`, in s, as the navigator needs to know it.

    Each estimator counts from its own start, so `time` jumps when another takes over. Durations
    are therefore taken from `steady_time`, which is the supervisor's.

    With an `obstacle`, all that is asked is refused. Without one, it waits until the robot is
    `ready`. `permit` changes whenever the operator or a fault ends all driving. `order` is the
    number of the last order heard, and `driving` says whether that is still being carried out;
    if it is a route, that begins at its `departure`. `state` and `reference` are in the room's
    frame, which is `home` in the odometry frame.
    """

    time: float = 0.0
    steady_time: float = 0.0
    obstacle: str = "no supervisor is heard"
    ready: bool = False
    permit: int = 0
    order: int = 0
    driving: bool = False
    departure: float = 0.0
    home: BallAnglePose = BallAnglePose()
    state: Values = (0.0,) * STATE_SIZE
    reference: Values = (0.0,) * STATE_SIZE


class Order(NamedTuple):
    """A `velocity` or a `route`, under the `permit` and at the `time` of a situation.

    It holds for `COMMAND_LIFE`. The same `number` with a later time renews it.
    """

    number: int
    permit: int
    time: float
    velocity: Values | None = None
    route: PlannedRoute | None = None


class Driving:
    """Has the `supervisor` command what is ordered, if the order is fresh and allowed."""

    def __init__(self, supervisor: Supervisor, standby: Standby, robot: Robot) -> None:
        self._supervisor, self._standby = supervisor, standby
        self._delay = loop_delay(robot)
        self._heard, self._sequence = 0, -1
        self.barred = ""
        """A reason from outside for which nothing may be driven."""

    def situation(self, now: float) -> Situation:
        """What the navigator is told `now`, in s on a steady clock."""
        supervisor = self._supervisor
        home, control, route = supervisor.home, supervisor.control, supervisor.command.route
        return Situation(
            control.estimate.time,
            now,
            self.obstacle,
            self._ready,
            supervisor.permit,
            self._heard,
            self._driving,
            (route and route.departure) or 0.0,
            home,
            home.express(control.estimate.state),
            home.express(control.reference),
        )

    @property
    def obstacle(self) -> str:
        """What rules driving out until the operator acts, or an empty string."""
        supervisor = self._supervisor
        if self.barred or supervisor.fault:
            return self.barred or supervisor.waiting_for()
        if not supervisor.armed:
            soon = supervisor.arms_itself and not supervisor.experiment
            return "" if soon else "the robot is not armed"
        going = supervisor.running and not supervisor.gate.finished
        return "the run is going; pause first" if going else ""

    def take(self, order: Order) -> None:
        """Take an order, or drop it."""
        supervisor, now = self._supervisor, self._supervisor.control.estimate.time
        if order.permit != supervisor.permit or not abs(now - order.time) < COMMAND_LIFE:
            return
        if order.number == self._heard:
            if self._driving:
                supervisor.command = supervisor.command._replace(issued=order.time)
            return
        self._heard, self._sequence, route = order.number, -1, order.route
        if route and route.departure is None:
            route = replace(route, departure=now + self._delay)
        in_time = route and now < (route.departure or 0.0) + LATEST_DEPARTURE
        if self._ready and (in_time or order.velocity):
            supervisor.running = False
            supervisor.order(
                Phase.DRIVING, Mode.DRIVE, issued=order.time, velocity=order.velocity, route=route
            )
            self._sequence = supervisor.command.sequence

    @property
    def _driving(self) -> bool:
        supervisor = self._supervisor
        return supervisor.phase is Phase.DRIVING and supervisor.command.sequence == self._sequence

    @property
    def _ready(self) -> bool:
        """Whether the robot is standing or on a route, so that another may begin."""
        supervisor, control = self._supervisor, self._supervisor.control
        if self.obstacle or self._standby.in_charge or not control.estimate.usable:
            return False
        if supervisor.phase is Phase.DRIVING:
            return supervisor.command.mode is Mode.DRIVE
        if control.sequence != supervisor.command.sequence:
            return False
        if supervisor.phase is Phase.HOMING and control.mode is Mode.DRIVE:
            return True
        standing = supervisor.phase in (Phase.BALANCING, Phase.HOMING, Phase.READY)
        return standing and supervisor.caught
