"""The whole configuration, and the one loader that nodes and commands share."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ballbot_learning import settings
from ballbot_learning.control.cost import Cost, task_cost
from ballbot_learning.control.policy import Policy
from ballbot_learning.control.task import PlannerSettings, Task
from ballbot_learning.errors import ConfigError
from ballbot_learning.estimation.estimator import EstimatorSettings
from ballbot_learning.experiment.plugins import NO_PLUGINS, Plugins, Source
from ballbot_learning.experiment.protocol import Protocol
from ballbot_learning.learning.method import Recording
from ballbot_learning.learning.problem import Problem
from ballbot_learning.learning.settings import LearningSettings
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.safety.limited_planning import LimitedPlanner
from ballbot_learning.safety.limits import Limits
from ballbot_learning.simulation.settings import SimulatorSettings
from ballbot_learning.yaml_text import MAX_FILE_SIZE, dump_yaml, parse_yaml

MAX_PLAN_STEPS = 20_000
"""The limit on task.duration times planner.rate."""
_RETIRED = {"limits": "torque_mismatch", "estimator": "velocity_time"}
"""Settings of format 1. What they fixed is now measured."""


@dataclass(frozen=True)
class Config:
    """Every setting of an experiment. The defaults are those of `config/rezero.yaml`."""

    robot: Robot = Robot()
    task: Task = Task()
    planner: PlannerSettings = PlannerSettings()
    learning: LearningSettings = LearningSettings()
    limits: Limits = Limits()
    estimator: EstimatorSettings = EstimatorSettings()
    simulator: SimulatorSettings = SimulatorSettings()

    def updated(self, *layers: Mapping[str, Any]) -> "Config":
        """This configuration with nested mappings laid over it, checked."""
        config = self
        for layer in layers:
            config = settings.updated(config, _migrated(layer))
        return config.checked()

    def checked(self) -> "Config":
        """Refuse settings that contradict each other."""
        self.robot.check()
        self.task.check()
        self.learning.check()
        self.limits.check()
        self.simulator.base_robot(self.robot).check("simulator.robot")
        steps = round(self.task.duration * self.planner.rate)
        fewest = 2 * self.planner.basis_for(self.task.duration)
        if not fewest <= steps <= MAX_PLAN_STEPS:
            raise ConfigError(
                f"task.duration times planner.rate is {steps} steps; it must be from {fewest} "
                f"(twice planner.basis_count) to {MAX_PLAN_STEPS}"
            )
        return self

    @property
    def needs_plugin(self) -> bool:
        """Whether the cost or the method is the user's own."""
        return self.task.needs_plugin or self.learning.needs_plugin

    def paper_cost(self) -> Cost:
        """The paper's cost for this task and its weights, whatever `task.cost` says."""
        return task_cost(self.task, self.robot.ball.radius)

    def cost(self, plugins: Plugins | Source | Iterable[Source] = ()) -> Cost:
        """The cost that `task.cost` names."""
        return Plugins.of(plugins).cost(self) if self.task.needs_plugin else self.paper_cost()

    def problem(self, plugins: Plugins = NO_PLUGINS) -> Problem:
        """What the learner is given."""
        designer = LimitedPlanner(self.limits)
        return Problem(self.robot, self.cost(plugins), self.task.duration, self.planner, designer)

    def protocol(
        self,
        plugins: Plugins = NO_PLUGINS,
        start: Policy | None = None,
        earlier: Iterable[Recording] = (),
        on_record: Sequence[str] = (),
    ) -> Protocol:
        """The `Protocol` of this experiment."""
        problem = self.problem(plugins)
        return Protocol(problem, self.learning, self.limits, start, earlier, on_record, plugins)

    def with_fitted(self, robot: Robot) -> "Config":
        """These settings for a fitted `robot`. A simulated plant does not follow the fit."""
        return replace(self, robot=robot, simulator=self.simulator.pinned(self.robot))

    def to_yaml(self) -> str:
        """Every setting, in a form that `from_yaml` reads back exactly."""
        return dump_yaml(settings.plain(self))

    def robot_file(self, robot: Mapping[str, Any], simulated: bool) -> str:
        """A file for a measured `robot`, with the settings that belong to the same machine."""
        sections = {
            "robot": robot,
            **{k: settings.plain(getattr(self, k)) for k in ("limits", "estimator")},
        }
        if simulated:  # A simulated plant derives from its model, and must not follow this one.
            plant = replace(self.simulator.pinned(self.robot), faults=())
            sections["simulator"] = settings.plain(plant)
        return dump_yaml(sections)

    @classmethod
    def from_yaml(cls, text: str) -> "Config":
        """Read a configuration from text."""
        return cls().updated(parse_yaml(text.encode()))


def load(
    files: Iterable[str | os.PathLike[str]] = (),
    overrides: Mapping[str, Any] | None = None,
    *,
    base: Config = Config(),
    hardware: bool = False,
) -> Config:
    """Lay the files over `base`, later ones winning, and then the `overrides`.

    On `hardware` the files must give every measured value of the robot.
    """
    config, given = read_unchecked(files, base)
    if hardware:
        require_measured(given)
    return config.updated(overrides or {})


def read_unchecked(
    files: Iterable[str | os.PathLike[str]], base: Config = Config()
) -> tuple[Config, set[str]]:
    """The files laid over `base`, with each value checked alone; and the keys that they give."""
    config, given = base, set[str]()
    for file in map(Path, files):
        try:
            with file.expanduser().open("rb") as stream:
                values = parse_yaml(stream.read(MAX_FILE_SIZE + 1))
            config = settings.updated(config, _migrated(values))
        except OSError as error:
            raise ConfigError(f"cannot read {file}: {error.strerror}") from error
        except ConfigError as error:
            raise ConfigError(f"{file}: {error}") from error
        given.update(settings.keys_in(values))
    return config, given


def require_measured(given: set[str]) -> None:
    """Refuse files that leave a real robot with one of Rezero's masses or sizes."""
    measured = [key for key, _, about in settings.walk(Robot(), "robot") if about.measured]
    if missing := [key for key in measured if key not in given]:
        raise ConfigError(
            "hardware needs a configuration file with a complete robot section; "
            f"missing: {', '.join(missing)}"
        )


def _migrated(values: Any) -> Any:
    """A file's values without the settings that have lost their use."""
    for section, key in _RETIRED.items():
        if isinstance(values, Mapping) and isinstance(old := values.get(section), Mapping):
            values = {**values, section: {name: old[name] for name in old if name != key}}
    return values
