"""The whole configuration, and the one loader that nodes and commands share."""

import io
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError

from ballbot_learning import settings
from ballbot_learning.control.cost import task_cost
from ballbot_learning.control.limits import Limits
from ballbot_learning.control.task import PlannerSettings, Task
from ballbot_learning.errors import ConfigError
from ballbot_learning.estimation.estimator import EstimatorSettings
from ballbot_learning.learning.method import Problem
from ballbot_learning.learning.settings import LearningSettings
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.simulation.settings import SimulatorSettings

MAX_FILE_SIZE = 100_000
MAX_PLAN_STEPS = 20_000
_RETIRED = {"limits": "torque_mismatch", "estimator": "velocity_time"}
"""Settings of format 1. What they fixed is now measured."""
_NO_BREAK_SPACE = "\N{NO-BREAK SPACE}".encode()
"""It comes along with text that is copied from a web page."""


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
        self.limits.check()
        if self.simulator.robot:
            self.simulator.robot.check("simulator.robot")
        steps = round(self.task.duration * self.planner.rate)
        fewest = 2 * self.planner.basis_count
        if not fewest <= steps <= MAX_PLAN_STEPS:
            raise ConfigError(
                f"task.duration times planner.rate is {steps} steps; it must be from {fewest} "
                f"(twice planner.basis_count) to {MAX_PLAN_STEPS}"
            )
        return self

    def problem(self) -> Problem:
        """What the learner is given."""
        cost = task_cost(self.task, self.robot.ball.radius)
        return Problem(self.robot, cost, self.task.duration, self.planner)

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
            plant = replace(self.simulator, robot=self.simulator.robot or self.robot, faults=())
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
        given.update(_keys(values))
    measured = [key for key, _, about in settings.walk(config.robot, "robot") if about.measured]
    if hardware and (missing := [key for key in measured if key not in given]):
        raise ConfigError(
            "hardware needs a configuration file with a complete robot section; "
            f"missing: {', '.join(missing)}"
        )
    return config.updated(overrides or {})


def parse_yaml(content: bytes) -> Any:
    """Parse YAML 1.2. A repeated key is an error."""
    if len(content) > MAX_FILE_SIZE:
        raise ConfigError(f"larger than the limit of {MAX_FILE_SIZE} bytes")
    try:
        return YAML(typ="safe", pure=True).load(content.replace(_NO_BREAK_SPACE, b" "))
    except (YAMLError, RecursionError, ValueError, TypeError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f"line {mark.line + 1}: " if mark else ""
        problem = getattr(error, "problem", None) or str(error).splitlines()[0]
        raise ConfigError(f"not valid YAML: {place}{problem}") from error


def dump_yaml(values: Any) -> str:
    """Write YAML with the keys in their order, and lists of numbers on one line."""
    yaml, stream = YAML(typ="safe", pure=True), io.StringIO()
    yaml.default_flow_style, yaml.width = None, 100
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.dump(values, stream)
    return stream.getvalue()


def _migrated(values: Any) -> Any:
    """A file's values without the settings that have lost their use."""
    for section, key in _RETIRED.items():
        if isinstance(values, Mapping) and isinstance(old := values.get(section), Mapping):
            values = {**values, section: {name: old[name] for name in old if name != key}}
    return values


def _keys(values: Any, path: str = "") -> Iterable[str]:
    for name, value in values.items() if isinstance(values, Mapping) else ():
        yield path + name
        yield from _keys(value, f"{path}{name}.")
