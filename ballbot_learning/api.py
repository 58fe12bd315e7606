"""Planning and learning from Python, in simulated time and without ROS."""

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ballbot_learning import settings
from ballbot_learning.control.carry_over import carried_over
from ballbot_learning.control.planner import Design
from ballbot_learning.control.policy import Policy
from ballbot_learning.errors import RefusedError
from ballbot_learning.experiment import policy_file
from ballbot_learning.experiment.acceptance import accepted_protocol
from ballbot_learning.experiment.config import Config, load
from ballbot_learning.experiment.plugins import NO_PLUGINS, Plugins, Source
from ballbot_learning.experiment.rig import Rig
from ballbot_learning.experiment.summary import RunStatus, Summary, kept_rollout, summarise
from ballbot_learning.files import (
    FORMAT_VERSION,
    fill_atomically,
    new_folder,
    refuse_unless_empty,
    write_atomically,
    write_json,
)
from ballbot_learning.robot.samples import Plant


@dataclass(frozen=True, eq=False)
class Result:
    """The end of an experiment.

    `summary` has the keys of `summary.json`; a fault that stopped the run is its `problem`.
    `policy` is the best one known, and `config` has the robot that `refit` offers, if any.
    """

    summary: Summary
    policy: Policy
    config: Config
    plugins: Plugins = NO_PLUGINS

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the summary, the policy, the settings and any plug-in's file to a new folder."""
        path, config = Path(folder).expanduser(), self.config
        refuse_unless_empty(path)
        simulated = config.simulator.robot is not None
        with new_folder(path), fill_atomically(path, last="summary.json") as new:
            write_atomically(new / "config.yaml", config.to_yaml())
            write_atomically(
                new / "robot.yaml", config.robot_file(settings.plain(config.robot), simulated)
            )
            self.plugins.save(new)
            policy_file.save_policy(new / "policy.json", self.policy, config)
            write_json(new / "summary.json", self.summary, sealed=False)


def load_config(*files: str | os.PathLike[str]) -> Config:
    """Read configuration files; later ones win."""
    return load(files)


def load_policy(path: str | os.PathLike[str]) -> Policy:
    """Read a policy file, or the kept policy of a run or of a saved `Result`."""
    return policy_file.load_policy(Path(path).expanduser())[0]


def plan(config: Config, plugins: Plugins | Source | Iterable[Source] = ()) -> Design:
    """The iLQG plan for the configured robot and task, and the policy fitted to it."""
    plugins = Plugins.of(plugins)
    plugins.note_if_unused(config)
    return config.problem(plugins).design


def learn(
    config: Config,
    plant: str | Plant = "rough",
    plugins: Plugins | Source | Iterable[Source] = (),
) -> Result:
    """Run the whole experiment on a simulated plant, named or your own.

    `plugins` are the functions, classes or files that `task.cost` and `learning.method` name.
    A robot or a task that would not stay up raises `PlanningError` before anything moves.
    """
    plugins = Plugins.of(plugins)
    plugins.note_if_unused(config)
    protocol = accepted_protocol(config, plugins)
    rig, problem = Rig(config, plant, plugins=plugins), ""
    try:
        rig.run(protocol)
    except RefusedError as error:
        problem = rig.supervisor.fault or str(error)
    progress = protocol.progress
    run_status = RunStatus(
        finished=protocol.trial is None,
        falls=rig.falls,
        problem=problem,
        expected_rollouts=progress.expected_rollouts,
        screened=progress.screened,
        findings=tuple(progress.findings),
    )
    name = plant if isinstance(plant, str) else type(plant).__name__
    summary = summarise(rig.records, name, config.learning, run_status)
    kept = kept_rollout(rig.records, summary)
    policy = protocol.initial if kept is None else rig.policies[kept]
    if progress.model:
        policy = carried_over(policy, config.robot, progress.model)
        config = config.with_fitted(progress.model)
    return Result(
        json.loads(json.dumps({"format_version": FORMAT_VERSION, **summary})),
        policy,
        config,
        plugins,
    )
