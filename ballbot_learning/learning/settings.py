"""The `learning` section of the configuration."""

import reprlib
from dataclasses import dataclass

from ballbot_learning.errors import ConfigError
from ballbot_learning.learning.methods import METHODS, NO_METHOD
from ballbot_learning.settings import setting


@dataclass(frozen=True)
class LearningSettings:
    """The experiment's protocol. The defaults are the paper's on hardware."""

    method: str = setting(
        "pi2-01", "A [method](method.md#learning), or a class in a plug-in; `none` learns nothing"
    )
    iterations: int = setting(12, "Updates; `refit` may stop sooner", "", (0, 10_000))
    new_rollouts: int = setting(4, "Exploring rollouts in each iteration", "", (2, 200))
    reused_rollouts: int = setting(4, "Best earlier rollouts that join them", "", (0, 200))
    noise: float = setting(
        1.0, "Exploration noise, as a multiple of the level chosen from the model", "", (1e-3, 100)
    )
    uniform_noise: float | None = setting(
        None, "The paper's c: one level for all parameters, in place of the model's", "", (1e-6, 10)
    )
    repeats: int = setting(5, "The most pairs of rollouts in the verdict", "", (1, 1000))
    seed: int = setting(0, "Seeds the exploration and the simulated noise", "", (0, 2**32))

    @property
    def needs_plugin(self) -> bool:
        """Whether the method is the user's own."""
        return self.method not in (*METHODS, NO_METHOD)

    @property
    def fits_a_model(self) -> bool:
        """Whether the method may have a use for the motion between the rollouts."""
        return self.method == "refit" or self.needs_plugin

    def check(self) -> None:
        """Refuse a method that no plug-in could hold."""
        if self.needs_plugin and not self.method.isidentifier():
            raise ConfigError(
                f"learning.method is {reprlib.repr(self.method)}; it must be one of "
                f"{', '.join(METHODS)}, or the name of a class in a plug-in"
            )
