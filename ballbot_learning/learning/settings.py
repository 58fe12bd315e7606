"""The `learning` section of the configuration."""

from dataclasses import dataclass
from typing import Literal

from ballbot_learning.settings import setting

MethodName = Literal["pi2-01", "pi2", "pi-bb", "cma-es", "refit", "none"]


@dataclass(frozen=True)
class LearningSettings:
    """The experiment's protocol. The defaults are the paper's on hardware."""

    method: MethodName = setting("pi2-01", "How to learn; `none` only repeats the first policy")
    iterations: int = setting(12, "Updates; `refit` may stop sooner", "", (0, 10_000))
    new_rollouts: int = setting(4, "Exploring rollouts in each iteration", "", (2, 200))
    reused_rollouts: int = setting(4, "Best earlier rollouts that join them", "", (0, 200))
    noise: float = setting(
        1.0, "Exploration noise, as a multiple of the level chosen from the model", "", (1e-3, 100)
    )
    uniform_noise: float | None = setting(
        None, "The paper's c: one level for all parameters, in place of the model's", "", (1e-6, 10)
    )
    repeats: int = setting(5, "Rollouts of each policy in the verdict", "", (1, 1000))
    seed: int = setting(0, "Seeds the exploration and the simulated noise", "", (0, 2**32))
