"""The `task` and `planner` sections of the configuration."""

import math
import reprlib
from dataclasses import dataclass

from ballbot_learning.errors import ConfigError
from ballbot_learning.robot.parameters import HALF_TURN
from ballbot_learning.settings import setting

PAPER_COST = "paper"
MAX_DURATION = 120.0
"""Of a rollout, in s."""
MAX_BASIS_COUNT = 200
PAPER_BASIS_COUNT, BASIS_RATE = 15, 2.5
"""The paper's policy has so many Gaussians, which is this many for each second."""
_DISTANCE = (-100, 100)
_WEIGHT = (0, 1e4)


@dataclass(frozen=True)
class Weights:
    """The cost's weights. The defaults are the paper's."""

    torque: float = setting(1.5, "On the squared wheel torques, over time", "", (1e-4, 1e4))
    yaw: float = setting(10.0, "On the squared heading error, over time", "", _WEIGHT)
    yaw_rate: float = setting(1.0, "On its squared rate, over time", "", _WEIGHT)
    tilt: float = setting(0.0, "On the squared roll and pitch, over time", "", _WEIGHT)
    final_angle: float = setting(10.0, "On the squared angle errors at the end", "", _WEIGHT)
    final_angle_rate: float = setting(20.0, "On their squared rates at the end", "", _WEIGHT)
    final_position: float = setting(100.0, "On the squared distance to the goal", "", _WEIGHT)
    final_velocity: float = setting(40.0, "On the squared speed at the end", "", _WEIGHT)
    via_point: float = setting(100.0, "On the squared distance to each via-point", "", _WEIGHT)


@dataclass(frozen=True)
class ViaPoint:
    """A place to pass at a given time."""

    time: float = setting(math.nan, "When to be there", "s", (0, MAX_DURATION))
    position: tuple[float, float] = setting((math.nan, math.nan), "Where", "m", _DISTANCE)


@dataclass(frozen=True)
class Task:
    """The manoeuvre, in the frame of the pose where a rollout starts."""

    goal: tuple[float, float] = setting((3.0, 1.0), "Forward and left of the start", "m", _DISTANCE)
    duration: float = setting(6.0, "Length of a rollout", "s", (0.5, MAX_DURATION))
    heading: float = setting(0.0, "Heading at the goal, to the left", "rad", HALF_TURN)
    via_points: tuple[ViaPoint, ...] = setting((), "Places to pass on the way")
    cost: str = setting(PAPER_COST, "The paper's, with these weights, or a function in a plug-in")
    weights: Weights = Weights()

    @property
    def needs_plugin(self) -> bool:
        """Whether the cost is the user's own."""
        return self.cost != PAPER_COST

    def check(self) -> None:
        """Refuse a cost that is no name, and via-points that are incomplete or too late."""
        if not self.cost.isidentifier():
            raise ConfigError(
                f"task.cost is {reprlib.repr(self.cost)}; it must be {PAPER_COST}, or the name of "
                "a function in a plug-in, whose file is given with --plugin"
            )
        if len(self.via_points) > 50:
            raise ConfigError(
                f"task.via_points has {len(self.via_points)} entries; the limit is 50"
            )
        for index, point in enumerate(self.via_points):
            if math.isnan(point.position[0]) or not 0 < point.time < self.duration:
                raise ConfigError(
                    f"task.via_points[{index}] needs a position, and a time between 0 and "
                    f"task.duration ({self.duration:g} s)"
                )


@dataclass(frozen=True)
class PlannerSettings:
    """How finely the plan and the policy resolve time."""

    rate: float = setting(50.0, "Sample rate of the iLQG plan", "Hz", (20, 500))
    basis_count: int | None = setting(
        None,
        "Gaussians over the duration; null for 2.5 a second, and 15 or more",
        "",
        (2, MAX_BASIS_COUNT),
    )

    def basis_for(self, duration: float) -> int:
        """How many Gaussians a policy of this `duration`, in s, gets."""
        suited = max(PAPER_BASIS_COUNT, math.ceil(BASIS_RATE * duration - 1e-9))
        return self.basis_count or min(suited, MAX_BASIS_COUNT, round(duration * self.rate) // 2)
