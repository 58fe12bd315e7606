"""The processes of an experiment and of a replay. The command and the launch files start these."""

import json
import os
import shlex
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from ballbot_learning.errors import ConfigError
from ballbot_learning.experiment.config import load
from ballbot_learning.nodes import network
from ballbot_learning.nodes.options import HARDWARE, RECORDING, Options
from ballbot_learning.nodes.preparation import prepare
from ballbot_learning.recording.run import Run
from ballbot_learning.simulation.faults import WALL_CLOCK_FAULTS


@dataclass(frozen=True)
class Graph:
    """Executables that all get the same namespace, arguments and environment.

    When the `leader` ends cleanly, so does the graph. If the graph is `vital`, a robot depends
    on it, and it goes on when a process fails.
    """

    executables: tuple[str, ...]
    leader: str
    namespace: str
    parameters: Mapping[str, object]
    environment: Mapping[str, str]
    log_level: str = "info"
    vital: bool = False

    @property
    def ros_arguments(self) -> list[str]:
        """What follows `--ros-args`, apart from the namespace."""
        arguments = ["--log-level", self.log_level]
        arguments += _assignments({**self.parameters, "parent": os.getpid()})
        for topic in () if self.vital else ("diagnostics", "tf"):
            arguments += ["-r", f"/{topic}:={self.namespace}/{topic}"]
        return arguments

    def how_to_restart(self, executable: str) -> str:
        """What to tell the operator when a vital process has died."""
        command = [sys.executable, "-P", "-m", f"ballbot_learning.nodes.{executable}", "--ros-args"]
        command += ["-r", f"__ns:={self.namespace}", *_assignments(self.parameters)]
        return f"To start it again: {shlex.join(command)}"

    def ends_with(self, executable: str, code: int) -> bool:
        """Whether the others should stop, now that this process has."""
        return (executable, code) == (self.leader, 0) or not self.vital


def _assignments(parameters: Mapping[str, object]) -> Iterator[str]:
    for name, value in parameters.items():
        yield from ("-p", f"{name}:={json.dumps(value, ensure_ascii=False)}")


def experiment(options: Options) -> tuple[Run, Graph]:
    """Prepare a run, and describe the processes that drive it."""
    network.absolute(options.namespace)
    claimed = network.claim_hardware(options.namespace) if options.plant == HARDWARE else None
    run = prepare(options)
    nodes = ("estimator", "controller", "supervisor", "recorder", *["learner"] * options.learner)
    parameters = {"plant": run.plant, "run": str(run.path), "config": str(run.path / "config.yaml")}
    if run.plant == HARDWARE:
        namespace = claimed or network.claim_hardware(options.namespace)
        return run, Graph(
            nodes, "supervisor", namespace, parameters, {}, options.log_level, vital=True
        )
    untimely = any(fault.kind in WALL_CLOCK_FAULTS for fault in run.config.simulator.faults)
    simulated = {"lock_step": not (options.wall_clock or untimely), "driven": len(run.records)}
    return run, Graph(
        (*nodes, "simulator"),
        "recorder",
        network.claim_under(network.SIMULATION, options.namespace),
        parameters | simulated,
        network.CONFINED,
        options.log_level,
    )


def replay(source: Path, rate: float, options: Options, scratch: Path) -> Graph:
    """Describe a player and a live estimator. Their configuration is written to `scratch`."""
    from ballbot_learning.recording.playback import recorded_config

    if not 0.01 <= rate <= 10:
        raise ConfigError(f"the rate is {rate:g}; it must be from 0.01 to 10")
    (scratch / "config.yaml").write_text(
        load(options.config, base=recorded_config(source)).to_yaml()
    )
    return Graph(
        ("estimator", "player"),
        "player",
        network.claim_under(network.REPLAY, options.namespace),
        {
            "plant": RECORDING,
            "bag": str(source.resolve()),
            "rate": rate,
            "config": str(scratch / "config.yaml"),
        },
        network.CONFINED,
        options.log_level,
    )
