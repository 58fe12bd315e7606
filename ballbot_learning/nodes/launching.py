"""A graph as actions for `ros2 launch`."""

import atexit
import dataclasses
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from launch.actions import DeclareLaunchArgument, LogInfo, Shutdown
from launch_ros.actions import Node

from ballbot_learning.errors import BallbotError, ConfigError
from ballbot_learning.nodes.graph import Graph
from ballbot_learning.nodes.options import Options
from ballbot_learning.wire.share import PACKAGE, share
from launch import Action, LaunchContext

A_DAY = "86400"
"""launch's escalation would be a second signal, and drop a robot that nobody holds yet."""


def declare(*names: str) -> list[DeclareLaunchArgument]:
    """Launch arguments for the named options, or for all."""
    return [
        DeclareLaunchArgument(
            option.name,
            default_value=str(option.default).lower() if option.default not in (None, ()) else "",
            description=option.metadata["meaning"]
            + (", separated by commas" if option.default == () else ""),
        )
        for option in dataclasses.fields(Options)
        if not names or option.name in names
    ]


def options_from(context: LaunchContext) -> Options:
    """The options among the launch arguments."""
    given: dict[str, Any] = {}
    for option in dataclasses.fields(Options):
        if text := context.launch_configurations.get(option.name, "").strip():
            parts = text.split(",") if option.default == () else [text]
            values = [_parsed(option.name, part.strip(), **option.metadata) for part in parts]
            given[option.name] = tuple(values) if option.default == () else values[0]
    return Options(**given)


def actions(graph: Graph, rqt: bool) -> list[Action]:
    """One process for each executable, and rqt if wanted."""
    patience = {"sigterm_timeout": A_DAY} if graph.vital else {}
    started = [
        Node(
            package=PACKAGE,
            executable=executable,
            namespace=graph.namespace,
            ros_arguments=graph.ros_arguments,
            additional_env=dict(graph.environment),
            output="screen",
            on_exit=_on_exit(graph, executable),
            **patience,
        )
        for executable in graph.executables
    ]
    if rqt:
        # rqt_plot takes only absolute names.
        shipped = share() / "resource/ballbot.perspective"
        perspective = scratch() / "ballbot.perspective"
        perspective.write_text(shipped.read_text().replace("'/sim/", f"'{graph.namespace}/"))
        started.append(
            Node(
                package="rqt_gui",
                executable="rqt_gui",
                namespace=graph.namespace,
                arguments=["--force-discover", "--perspective-file", str(perspective)],
                additional_env=dict(graph.environment),
            )
        )
    return started


def scratch() -> Path:
    """A folder that lasts as long as this launch."""
    atexit.register(shutil.rmtree, folder := tempfile.mkdtemp())
    return Path(folder)


def _on_exit(graph: Graph, executable: str) -> Callable[[Any, LaunchContext], list[Action]]:
    def on_exit(event: Any, context: LaunchContext) -> list[Action]:
        if context.is_shutdown:
            return []
        if not graph.ends_with(executable, event.returncode):
            return [LogInfo(msg=graph.how_to_restart(executable))] if event.returncode else []
        if event.returncode:  # Only an exception makes launch itself fail.
            raise BallbotError(f"the {executable} failed")
        return [Shutdown(reason=f"the {executable} is done")]

    return on_exit


def _parsed(name: str, text: str, kind: type, choices: tuple[str, ...] | None, **_: str) -> Any:
    if kind is bool:
        choices, text = ("true", "false"), text.lower()
    if choices and text not in choices:
        raise ConfigError(f"{name} must be one of {', '.join(choices)}, not {text!r}")
    if kind is int and not text.isdecimal():
        raise ConfigError(f"{name} must be a whole number, not {text!r}")
    return (
        text == "true" if kind is bool else Path(text).expanduser() if kind is Path else kind(text)
    )
