"""The processes of an experiment, a drive and a replay, for the commands and the launch files."""

import json
import os
import shlex
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ballbot_learning.bringup import dds
from ballbot_learning.bringup.options import (
    FRAME_OPTIONS,
    ONE_THREAD,
    RUNS,
    TEARDOWN_SIGNAL,
    Options,
)
from ballbot_learning.bringup.preparation import date_and_time, prepare, prepare_drive
from ballbot_learning.errors import ConfigError
from ballbot_learning.ros import namespaces
from ballbot_learning.ros.plants import HARDWARE, RECORDING
from ballbot_learning.runs.run import Run
from ballbot_learning.runs.summary import current_summary

CONTAINER = "container"
"""The executable that runs the nodes in its arguments."""
_DRIVING_NODES = ("navigator", "estimator", "controller", "supervisor")


@dataclass(frozen=True)
class Graph:
    """The executables of an experiment, a drive or a replay, with their namespace and arguments.

    When the `leader` ends cleanly, so does the graph. One that `keeps_robot_up` goes on when a
    process fails; any other ends.
    """

    executables: tuple[str, ...]
    leader: str
    namespace: str
    parameters: Mapping[str, object]
    environment: Mapping[str, str]
    log_level: str = "info"
    keeps_robot_up: bool = False
    one_process: bool = False

    @property
    def processes(self) -> dict[str, tuple[str, ...]]:
        """The executable of each process, with the nodes that it holds."""
        if self.one_process:
            return {CONTAINER: self.executables}
        return {name: (name,) for name in self.executables}

    @property
    def ros_arguments(self) -> list[str]:
        """What follows `--ros-args`, apart from the namespace."""
        parameters = _assignments({**self.parameters, "parent": os.getpid()})
        return ["--log-level", self.log_level, *parameters]

    def how_to_restart(self, executable: str, more: Sequence[str] = ()) -> str:
        """What to tell the operator when a vital process has died. It had `more` ROS arguments."""
        command = ["env", *(f"{name}={value}" for name, value in self.environment.items())]
        command += [*python_command("bringup.start"), executable, "--ros-args"]
        command += ["-r", f"__ns:={self.namespace}", *_assignments(self.parameters), *more]
        return f"To start it again: {shlex.join(command)}"

    def failure(self) -> str:
        """Why a run whose processes have ended is not what was asked for, or an empty string."""
        if "run" not in self.parameters:
            return ""
        summary = current_summary(Run(Path(str(self.parameters["run"]))))
        return summary["problem"] or ("" if summary["finished"] else "the run is not finished")

    def ends_with(self, executable: str, code: int) -> bool:
        """Whether the others should stop, now that this process has."""
        return (executable, code) == (self.leader, 0) or not self.keeps_robot_up


def exit_code(returned: int) -> int:
    """A node's exit code, given what its process returned."""
    return 0 if returned == -TEARDOWN_SIGNAL else returned


def python_command(module: str) -> list[str]:
    """The command that runs a module of this package, and imports none from the working folder."""
    return [sys.executable, "-P", "-m", f"ballbot_learning.{module}"]


def _assignments(parameters: Mapping[str, object]) -> Iterator[str]:
    for name, value in parameters.items():
        yield from ("-p", f"{name}:={json.dumps(value, ensure_ascii=False)}")


def experiment(options: Options) -> tuple[Run, Graph]:
    """Prepare a run, and describe the processes that drive it: none, if it is complete."""
    run, namespace = prepare(options)
    nodes = ("recorder", *["learner"] * options.learner, *_DRIVING_NODES)
    parameters: dict[str, object] = {
        **{"plant": run.plant, "run": str(run.path), "config": str(run.path / "config.yaml")},
        **_interface_parameters(options),
    }
    if options.plugin:
        parameters["plugin"] = [str(file.absolute()) for file in options.plugin]
    attended = run.plant == HARDWARE or options.rehearse
    if run.plant == HARDWARE:
        transports = dds.transport_settings(os.environ)
    else:
        lock_step = not (options.wall_clock or attended)
        parameters |= {"lock_step": lock_step, "attended": attended, "driven": len(run.records)}
        nodes, transports = (*nodes, "simulator"), dds.CONFINED
    return run, Graph(
        nodes if namespace else (),
        "supervisor" if attended else "recorder",
        namespace,
        parameters,
        {**ONE_THREAD, **transports},
        options.log_level,
        keeps_robot_up=attended,
        one_process=bool(parameters.get("lock_step")) and options.learner and not options.separate,
    )


def driving(options: Options, scratch: Path) -> Graph:
    """Describe a robot without an experiment. Its configuration is written to `scratch`."""
    config, plant, namespace = prepare_drive(options)
    (scratch / "config.yaml").write_text(config.to_yaml())
    nodes, attended = ("flight_recorder", *_DRIVING_NODES), plant == HARDWARE or options.rehearse
    transports = dds.transport_settings(os.environ) if plant == HARDWARE else dds.CONFINED
    return Graph(
        nodes if plant == HARDWARE else (*nodes, "simulator"),
        "supervisor",
        namespace,
        {
            **{"plant": plant, "attended": attended, "experiment": False},
            "config": str(scratch / "config.yaml"),
            "folder": str((RUNS / f"drive_{date_and_time()}").absolute()),
            **_interface_parameters(options),
        },
        {**ONE_THREAD, **transports},
        options.log_level,
        keeps_robot_up=True,
    )


def _interface_parameters(options: Options) -> dict[str, object]:
    given = {name: getattr(options, name) for name in (*FRAME_OPTIONS, "stamped")}
    return {name: value for name, value in given.items() if value != getattr(Options, name)}


def replay(source: Path, rate: float, options: Options, scratch: Path) -> Graph:
    """Describe a player and a live estimator. Their configuration is written to `scratch`."""
    from ballbot_learning.runs.playback import recorded_config

    if not 0.01 <= rate <= 10:
        raise ConfigError(f"the rate is {rate:g}; it must be from 0.01 to 10")
    (scratch / "config.yaml").write_text(recorded_config(source, options.config).to_yaml())
    return Graph(
        ("estimator", "player"),
        "player",
        namespaces.claim_under(namespaces.REPLAY, options.namespace),
        {
            "plant": RECORDING,
            "bag": str(source.resolve()),
            "rate": rate,
            "config": str(scratch / "config.yaml"),
            **_interface_parameters(options),
        },
        {**ONE_THREAD, **dds.CONFINED},
        options.log_level,
    )
