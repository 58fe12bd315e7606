"""Planning a route to a goal with iLQG, within the limits."""

import contextlib
import math
from dataclasses import replace

import casadi
import numpy as np

from ballbot_learning.control.cost import Cost, bell, eased, task_cost
from ballbot_learning.control.ilqg import Ilqg, Plan
from ballbot_learning.control.planned_route import ROUTE_RATE, PlannedRoute
from ballbot_learning.control.route import SHORTEST_TIME, TURN_RATE, FlatModel
from ballbot_learning.control.task import Task, Weights
from ballbot_learning.control.trajectory import Trajectory
from ballbot_learning.errors import PlanningError
from ballbot_learning.robot.compiled import Symbolic
from ballbot_learning.robot.friction import Friction
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.robot.size import lean_effort
from ballbot_learning.robot.state import COORDINATES, RATES, YAW, Array, BallAnglePose, Values
from ballbot_learning.safety.envelope import Envelope
from ballbot_learning.safety.limited_planning import SHARES, with_limits
from ballbot_learning.safety.limits import Limits

GOAL_MARGIN = 0.1
"""A goal must be this far from the walls, in m, since the ball swings past it."""
LONGEST_ROUTE = 60.0
"""In s. Its samples must fit a few datagrams."""
SHARE_OF_LIMITS = 0.85
"""A route keeps within this share of the limits on tilt, speed and effort."""
LONGER = 1.3
"""A route that breaks a limit is planned again with this many times the time."""
MOST_TRIES, MOST_PASSES = 6, 40
MOST_MISS = 0.25
"""At the end of its duration a route is within so many m of its goal."""
BRISK_SPEED, BRISK_LEAN = 1.3, 1.5
"""A brisk route aims at these multiples of a drive's speed and lean, since it is screened."""
TAIL, FIRM_END = 1.2, 300.0
"""After its duration a route comes to rest in so many s, under this multiple of the final cost."""
DEAREST = 8.0
"""Where a motion costs over so many times what it does on Rezero, the cost would stop well short of
the goal. There the final weights rise with it."""
_OUT_OF_REACH = "the goal is out of reach"


class GoalPlanner:
    """Plans on a `fitted` robot, for a controller that runs on `model`.

    A route minimises the paper's cost with the task's `weights`, and then comes to rest at
    the goal. The balancing law makes up for the rest lean, friction and unequal motors, so the
    route knows of none.
    """

    def __init__(self, model: Robot, fitted: Robot, limits: Limits, weights: Weights) -> None:
        fitted = fitted.with_radii(model.ball.radius, model.wheels.radius)
        body = replace(fitted.body, center_of_mass=(0.0, 0.0, fitted.body.center_of_mass[2]))
        even = replace(fitted.drive, motor_gains=model.drive.motor_gains)
        self._fitted = replace(fitted, body=body, drive=even)
        drive = replace(even, coulomb_friction=0.0, viscous_friction=0.0)
        self._smooth = replace(self._fitted, drive=drive)
        less = {key: SHARE_OF_LIMITS * getattr(limits, key) for key in ("tilt", "speed", "effort")}
        self.flat = FlatModel(self._smooth, limits)
        self._envelope = Envelope(self._fitted, replace(limits, **less))
        self._room = limits.room
        self._to_model = lean_effort(model, fitted)
        dear = max(1.0, weights.torque * lean_effort(fitted) ** 2 / Weights().torque / DEAREST)
        least = {key: dear * value for key, value in vars(Weights()).items() if "final" in key}
        ends = {key: max(value, getattr(weights, key)) for key, value in least.items()}
        self._weights = replace(weights, **ends)

    def route(
        self, start: Values, goal: BallAnglePose, duration: float = 0.0, failures: int = 0
    ) -> PlannedRoute:
        """The route from a reference state in the room's frame.

        Without a `duration` it is brisk, and less so after each of the `failures` to drive one.
        A `duration`, in s, that is too short raises `PlanningError`, which names one that works.
        """
        if not duration:
            brisk = self.brisk_duration(start, goal)
            return self._brisk(
                start, goal, max(brisk, min(LONGER**failures * brisk, LONGEST_ROUTE))
            )
        try:
            return self._screened(start, goal, duration)
        except PlanningError as error:
            least = max(LONGER * duration, self.brisk_duration(start, goal))
            works = math.ceil(10 * self._brisk(start, goal, least).duration - 10 * TAIL - 1e-6) / 10
            raise PlanningError(f"in {duration:g} s {error}; {works:g} s works") from error

    def brisk_duration(self, start: Values, goal: BallAnglePose) -> float:
        """The time that a brisk cubic takes, which brakes gently near a wall; and that to lean."""
        flat = self.flat
        place, rate, *_ = flat.flat_output(start)
        way, times = goal.place - place, np.geomspace(0.3, 10 * LONGEST_ROUTE, 400)
        first, last = 6 * way / times**2 - 4 * rate / times, 2 * rate / times - 6 * way / times**2
        fits = np.maximum(abs(first), abs(last)) <= BRISK_LEAN * flat.acceleration
        fits &= abs(1.5 * way / times - rate / 4) <= BRISK_SPEED * flat.speed / flat.radius
        caught = flat.radius * (goal.place - self._envelope.overshoot * last)
        fits &= ~self._envelope.outside(caught)
        turn = abs(math.remainder(goal.yaw - start[YAW], math.tau))
        moving = times[fits].min(initial=times[-1]) + 3 / flat.pole
        return float(max(moving, 1.5 * turn / TURN_RATE, SHORTEST_TIME))

    def _brisk(self, start: Values, goal: BallAnglePose, duration: float) -> PlannedRoute:
        if duration > LONGEST_ROUTE:
            raise PlanningError(f"the way takes over {LONGEST_ROUTE:g} s; give nearer goals")
        for _ in range(MOST_TRIES):
            try:
                return self._screened(start, goal, min(duration, LONGEST_ROUTE))
            except PlanningError as error:
                trouble, duration = error, LONGER * duration
        raise PlanningError(f"however slowly it drives, {trouble}")

    def _screened(self, start: Values, goal: BallAnglePose, duration: float) -> PlannedRoute:
        """The optimal route or, if that breaks a limit, one that is held back."""
        origin, radius = BallAnglePose.of(start), self.flat.radius
        goal = goal._replace(yaw=origin.yaw + math.remainder(goal.yaw - origin.yaw, math.tau))
        x, y, turn = origin.inverse().compose(goal)
        duration = math.ceil(duration * ROUTE_RATE - 1e-6) / ROUTE_RATE
        task = Task((radius * x, radius * y), duration, turn, weights=self._weights)
        cost = _then_at_rest(task_cost(task, radius), duration)
        # A robot that has been pushed to a wall, or past it, must be able to come back.
        place = radius * origin.place
        envelope = self._envelope.within(self._room.holding(place.real, place.imag, GOAL_MARGIN))

        here = np.array(origin.express(start))
        guide = self._guide(here, BallAnglePose(x, y, turn), duration)

        def solved(cost: Cost) -> tuple[Plan, Array, str]:
            solver = Ilqg(self._smooth, cost, duration + TAIL, ROUTE_RATE, MOST_PASSES)
            try:
                plan = solver.solve(here, math.inf, guide)
            except PlanningError as error:
                raise PlanningError(_OUT_OF_REACH) from error
            states = origin.inverse().express_all(plan.trajectory.states)
            on_time = BallAnglePose.of(states[round(duration * ROUTE_RATE)])
            late = radius * abs(on_time.place - goal.place) > MOST_MISS
            states[-1] = goal.at_rest()
            violation = envelope.violation_along(self._with_friction(plan.trajectory, states))
            return plan, states, violation or _OUT_OF_REACH * late

        plan, states, violation = solved(cost)
        if violation:
            priced = with_limits(cost, envelope, SHARES[0], plan.cost / duration, origin)
            with contextlib.suppress(PlanningError):
                plan, states, remaining = solved(priced)
                violation = remaining and violation
        if violation:
            raise PlanningError(violation)
        return PlannedRoute(states, self._to_model * plan.trajectory.torques)

    def _guide(self, start: Array, goal: BallAnglePose, duration: float) -> Array:
        """Upright states along a cubic. From near the right headings, iLQG needs a step or two."""
        steps = np.arange(round((duration + TAIL) * ROUTE_RATE))
        s = np.minimum(steps / ROUTE_RATE / duration, 1)[:, None]
        way, pace = (goal.at_rest() - start)[COORDINATES], duration * start[RATES]
        states = np.zeros((len(steps), len(start)))
        states[:, COORDINATES] = start[COORDINATES] + way * eased(s) + pace * s * (1 - s) ** 2
        states[:, RATES] = np.gradient(states[:, COORDINATES], 1 / ROUTE_RATE, axis=0)
        states[:, :YAW] = 0
        return states

    def _with_friction(self, along: Trajectory, states: Array) -> Trajectory:
        drive, friction = self._fitted.drive, Friction(self._fitted)
        dry, viscous = drive.coulomb_friction / drive.gain, drive.viscous_friction / drive.gain
        lost = [friction(state, dry, viscous) for state in states[:-1].tolist()]
        return Trajectory(along.times, states, along.torques + lost)


def _then_at_rest(cost: Cost, duration: float) -> Cost:
    """The cost over its `duration`, and a tail. The cost alone would end near the goal, leaning."""

    def running(time: Symbolic, state: Symbolic, torque: Symbolic) -> Symbolic:
        along = cost.running(casadi.fmin(time, duration), state, torque)
        return along + bell(time - duration) * cost.terminal(state)

    return Cost(running, lambda state: FIRM_END * cost.terminal(state))
