"""The navigator: it takes goals and velocity commands, and answers each situation with an order."""

import math
from dataclasses import replace

from ballbot_learning.control.controller import COMMAND_LIFE
from ballbot_learning.control.planned_route import PlannedRoute
from ballbot_learning.control.task import Weights
from ballbot_learning.driving.goal import Goal
from ballbot_learning.driving.goal_planner import GoalPlanner
from ballbot_learning.errors import PlanningError, RefusedError, refuse_if
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.robot.rotation import ZERO
from ballbot_learning.robot.state import RATES, Values
from ballbot_learning.safety.driving import Order, Situation
from ballbot_learning.safety.limits import Limits

LEADS = (0.15, 0.4)
"""A route from a moving start departs so long after its planning begins, in s. If it comes too late
for that, it is planned again with the second; after that the robot stops first."""
LONGEST_PLANNING = 2.5
"""In s. So long a gap after planning is neither a stall nor a pause of the velocities."""
PAUSE, BACKLOG_TIME = 1.5, 0.25
"""In s: the silence that ends a stream of velocities, and the time to empty a queue of goals."""
_STRAYS = "again and again the robot has had to stop, or has swayed off its route"
MOST_TRIES = 4
"""A goal is given up once so many of its routes have been cut short."""
REPLACED = "a newer goal has replaced it"
STALLED = "the navigator or the supervisor has stalled"
_ON_TARGET = 1e-3
"""In rad of the ball. A route travels in single precision."""


class Navigator:
    """Pursues the latest goal or velocity command. It may take its time: nothing waits for it.

    Its orders lapse unless it renews them, so the robot comes to rest if it dies. Nothing that was
    asked before a stop starts the robot again: a goal is dropped, and a stream of velocity commands
    is ignored until it pauses or says zero. `ignoring` then has the reason. Its orders are numbered
    on from `orders`.
    """

    def __init__(self, robot: Robot, limits: Limits, weights: Weights, orders: int = 0) -> None:
        self._robot, self._limits, self._weights = robot, limits, weights
        self._fitted = robot
        self._planner: GoalPlanner | None = None
        self.situation = Situation()
        self.goal: Goal | None = None
        self.ignoring = ""
        self._orders, self._deaf_for = orders, 0.0
        self._backlog = "", -math.inf
        self._route: PlannedRoute | None = None
        self._velocity: Values | None = None
        self._stream_heard = self._stream_allowed = -math.inf

    def use(self, fitted: Robot | None) -> None:
        """Plan on a fitted robot from now on, or on the configured one."""
        if (fitted := fitted or self._robot) != self._fitted:
            self._fitted, self._planner = fitted, None

    def go_to(self, goal: Goal) -> None:
        """Pursue a goal in place of all else. One that is refused at once changes nothing."""
        try:
            goal.check()
            reason, until = self._backlog
            queued = 0 < until - self.situation.steady_time <= BACKLOG_TIME + 1e-6
            refuse_if(self.situation.obstacle, queued and reason)
            if self.situation.ready:
                goal.locate(self.situation, self._robot.ball.radius, self._limits.room)
        except RefusedError as error:
            goal.end(str(error))
            return
        self._drop_goal(REPLACED)
        self.goal = goal

    def cancel(self, reason: str = "it was cancelled") -> None:
        """Give up the goal, and come gently to rest."""
        if self.goal:
            self._drop_goal(reason)
            self._velocity = ZERO

    def command(self, velocity: Values, now: float) -> None:
        """Move forward and left, in m/s, and turn, in rad/s, for `COMMAND_LIFE` from `now`, in s.

        Zeros leave a goal alone, since an idle joystick sends them. What is not finite means stop.
        """
        obstacle, moves = self.situation.obstacle, 0 < math.hypot(*velocity) < math.inf
        if not moves or now - self._stream_heard > PAUSE + self._deaf_for:
            self.ignoring, self._stream_allowed = "", now
        self._stream_heard = now if moves else -math.inf
        if not obstacle:
            self._stream_allowed = now
        elif now - self._stream_allowed > COMMAND_LIFE:
            self.ignoring = obstacle
        if moves and not self.ignoring:
            self._drop_goal("cmd_vel has taken over")
        if not (self.goal or self.ignoring):
            self._velocity = tuple(velocity) if moves else ZERO

    def stop(self, reason: str) -> None:
        """Drop all that has been asked. The last order lapses."""
        self._drop_goal(reason)
        self._velocity, self.ignoring = None, reason

    def step(self, situation: Situation) -> Order | None:
        """Take the latest situation, and answer it."""
        before, self.situation = self.situation, situation
        deaf_for, self._deaf_for = self._deaf_for, 0.0
        stopped = situation.permit != before.permit and "the operator has stopped the robot"
        stalled = situation.steady_time - before.steady_time > COMMAND_LIFE + deaf_for and STALLED
        if not before.obstacle and (reason := situation.obstacle or stopped or stalled):
            self.stop(reason)
            if stalled or deaf_for:  # Goals from before the stop may still be in a queue.
                self._backlog = reason, situation.steady_time + BACKLOG_TIME
        if situation.ready and not situation.driving:
            self._prepared()
        try:
            if self.goal and (order := self._pursue(self.goal)):
                return order
        except (PlanningError, RefusedError) as error:
            self.cancel(str(error))
        velocity, self._velocity = self._velocity, None
        if velocity and not self.goal and situation.ready and (any(velocity) or situation.driving):
            return self._order(velocity)
        return None

    def _pursue(self, goal: Goal) -> Order | None:
        situation, route, radius = self.situation, self._route, self._robot.ball.radius
        if situation.ready and not goal.target:
            goal.locate(situation, radius, self._limits.room)
        goal.watch(situation, radius)
        if route and situation.order != self._orders and goal.planned:
            return Order(self._orders, situation.permit, situation.time, route=route)
        if route and situation.driving and situation.order == self._orders:
            if goal.planned or situation.time < situation.departure:
                return Order(self._orders, situation.permit, situation.time)
        elif route and goal.planned:
            if math.dist(situation.reference, route.states[-1]) < _ON_TARGET:
                goal.settle(situation.steady_time)
                self.goal = None if goal.done else goal
                return None
            self._route, goal.tries = None, goal.tries + 1
        refuse_if(goal.tries >= MOST_TRIES and _STRAYS)
        return self._set_off(goal) if situation.ready else None

    def _set_off(self, goal: Goal) -> Order:
        """Plan from where the reference will be. If that fails in motion, stop and plan again."""
        situation, planner = self.situation, self._prepared()
        start, departure = situation.reference, None
        if moving := situation.driving or any(start[RATES]):
            if goal.tries >= len(LEADS) or goal.stops_first:
                return self._order(ZERO)
            departure = situation.time + (lead := LEADS[goal.tries])
            start = planner.flat.carried_on(start, lead)
            if self._route and situation.driving and situation.order == self._orders:
                start = self._route.after(departure - situation.departure).state
        assert goal.target
        self._deaf_for = LONGEST_PLANNING
        try:
            route = planner.route(start, goal.target, goal.duration, goal.tries)
        except PlanningError:
            if not moving:
                raise
            goal.stops_first = True
            return self._order(ZERO)
        goal.set_off()
        return self._order(None, replace(route, departure=departure))

    def _order(self, velocity: Values | None, route: PlannedRoute | None = None) -> Order:
        self._orders, self._route = self._orders + 1, route
        return Order(self._orders, self.situation.permit, self.situation.time, velocity, route)

    def _drop_goal(self, reason: str) -> None:
        if self.goal:
            self.goal.end(reason)
        self.goal = None

    def _prepared(self) -> GoalPlanner:
        if not self._planner:
            self._planner = GoalPlanner(self._robot, self._fitted, self._limits, self._weights)
            self._deaf_for = LONGEST_PLANNING
        return self._planner
