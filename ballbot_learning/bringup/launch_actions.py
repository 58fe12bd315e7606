"""A graph as actions for `ros2 launch`."""

import atexit
import dataclasses
import functools
import posixpath
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from launch.actions import (
    DeclareLaunchArgument,
    EmitEvent,
    LogInfo,
    OpaqueFunction,
    RegisterEventHandler,
)
from launch.event_handlers import OnShutdown
from launch.events.process import ShutdownProcess
from launch_ros.actions import Node

from ballbot_learning.bringup.graph import Graph, exit_code
from ballbot_learning.bringup.options import Options
from ballbot_learning.errors import BallbotError, ConfigError
from ballbot_learning.ros.node import NO_SIM_TIME
from ballbot_learning.ros.share import PACKAGE, share
from launch import Action, Event, EventHandler, LaunchContext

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
    """The options among the launch arguments, in the namespace that an including file pushed."""
    given: dict[str, Any] = {}
    for option in dataclasses.fields(Options):
        if text := context.launch_configurations.get(option.name, "").strip():
            parts = text.split(",") if option.default == () else [text]
            values = [_parsed(option.name, part.strip(), **option.metadata) for part in parts]
            given[option.name] = tuple(values) if option.default == () else values[0]
    if _asks_for_sim_time(context):
        raise ConfigError(NO_SIM_TIME)
    pushed = context.launch_configurations.get("ros_namespace", "")
    given["namespace"] = posixpath.join(pushed, given.get("namespace", "")).rstrip("/")
    return Options(**given)


def actions(graph: Graph, rqt: bool, context: LaunchContext) -> list[Action]:
    """The graph's processes, and rqt if wanted."""
    patience: dict[str, Any] = {"sigterm_timeout": A_DAY} if graph.keeps_robot_up else {}
    started: list[Action] = []
    ending = _Ending(graph, started, context)
    started += [
        Node(
            package=PACKAGE,
            executable=executable,
            arguments=list(nodes) if graph.one_process else None,
            namespace=graph.namespace,
            ros_arguments=graph.ros_arguments,
            additional_env=dict(graph.environment),
            output="screen",
            on_exit=functools.partial(ending.on_exit, executable),
            **patience,
        )
        for executable, nodes in graph.processes.items()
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


class _Failure(Event):
    name = "ballbot_learning.Failure"


class _Ending:
    """Ends a graph's own processes, and no others: the launch may hold another robot."""

    def __init__(self, graph: Graph, processes: list[Action], context: LaunchContext) -> None:
        self._graph, self._processes, self._over = graph, processes, False
        remappings = context.launch_configurations.get("ros_remaps", ())
        self._remappings = [word for old, new in remappings for word in ("-r", f"{old}:={new}")]

    def on_exit(self, executable: str, event: Any, context: LaunchContext) -> list[Action]:
        graph, code = self._graph, exit_code(event.returncode)
        if context.is_shutdown or self._over:
            return []
        if not graph.ends_with(executable, code):
            return [LogInfo(msg=graph.how_to_restart(executable, self._remappings))] if code else []
        self._over = True
        stop = EmitEvent(event=ShutdownProcess(process_matcher=self._processes.__contains__))
        failure = f"the {executable} in {graph.namespace} failed" if code else ""
        return [stop, *failing_at_the_end(lambda: failure or graph.failure())]


def failing_at_the_end(failure: Callable[[], str]) -> list[Action]:
    """Make launch exit with 1 if there is a `failure` when it ends.

    Only an exception does that, and it would end all other processes, so it has to wait.
    """

    def fail(_: LaunchContext) -> None:
        if text := failure():
            raise BallbotError(text)

    event = _Failure()
    raising = EventHandler(matcher=lambda e: e is event, entities=[OpaqueFunction(function=fail)])
    at_shutdown = OnShutdown(on_shutdown=[EmitEvent(event=event)], handle_once=True)
    return [RegisterEventHandler(raising), RegisterEventHandler(at_shutdown)]


def _asks_for_sim_time(context: LaunchContext) -> bool:
    """As a launch argument, or through an including file's `SetParameter`."""
    given = context.launch_configurations
    pairs: list[Any] = [each for each in given.get("global_params", ()) if isinstance(each, tuple)]
    values = (given.get("use_sim_time"), dict(pairs).get("use_sim_time"))
    return any(str(value).strip().lower() == "true" for value in values)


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
