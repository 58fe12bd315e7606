"""Starting a graph's processes, passing signals on to them, and seeing them out."""

import contextlib
import os
import signal
import subprocess
import threading
import time
from collections.abc import Callable
from typing import IO, Any, Self

from ballbot_learning.bringup.graph import Graph, exit_code, python_command
from ballbot_learning.bringup.options import SECOND_SIGNAL, SIGNALS

PANEL = "panel"
_ERROR = "error: "


class GraphProcesses:
    """The running processes of a graph, with their output and their signals.

    Those that keep a robot up are never killed from here: their nodes decide when to go.
    """

    def __init__(self, graph: Graph, panel: bool, say: Callable[[str], None]) -> None:
        self._graph, self._say_unguarded = graph, say
        self._running: dict[str, subprocess.Popen[str]] = {}
        self._readers: dict[str, threading.Thread] = {}
        self._errors: dict[str, str] = {}
        self._stopping, self.failure = False, ""
        self._handlers = {number: signal.signal(number, self._pass_on) for number in SIGNALS}
        if graph.keeps_robot_up:
            self._handlers[signal.SIGTSTP] = signal.signal(signal.SIGTSTP, signal.SIG_IGN)
        arguments = ["--ros-args", "-r", f"__ns:={graph.namespace}", *graph.ros_arguments]
        # The processes inherit this, so a signal waits until they are ready for it.
        signal.pthread_sigmask(signal.SIG_BLOCK, SIGNALS)
        for name, nodes in graph.processes.items():
            self._start(name, "bringup.start", *nodes, *arguments)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, SIGNALS)
        if panel:
            self._start(PANEL, "cli.main", "monitor", "--namespace", graph.namespace)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        for number, handler in self._handlers.items():
            signal.signal(number, handler)

    def stop(self) -> None:
        """Tell the nodes to end, with a signal that never counts as a second one."""
        self._pass_on(signal.SIGHUP)

    def cut(self) -> None:
        """Turn the drives off and end the nodes, as two presses of Ctrl-C do."""
        self.stop()
        time.sleep(1.5 * SECOND_SIGNAL)
        self._pass_on(signal.SIGINT)

    def running(self, timeout: float) -> bool:
        """Wait a moment, and say whether any node is left."""
        time.sleep(timeout)
        for name, process in list(self._running.items()):
            if (code := process.poll()) is not None:
                del self._running[name]
                self._readers.pop(name).join()
                self._ended(name, exit_code(code))
        return bool(self._running.keys() - {PANEL})

    def _start(self, name: str, module: str, *arguments: str) -> None:
        environment = {
            "RCUTILS_CONSOLE_OUTPUT_FORMAT": "{message}",
            **os.environ,
            **self._graph.environment,
        }
        self._running[name] = process = subprocess.Popen(
            [*python_command(module), *arguments],
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            process_group=0 if name == PANEL else None,  # Ctrl-C must leave its buttons.
        )
        self._readers[name] = threading.Thread(
            target=self._read, args=(name, process.stdout), daemon=True
        )
        self._readers[name].start()

    def _read(self, name: str, stream: IO[str]) -> None:
        with stream:
            for line in stream:
                if line.startswith(_ERROR):
                    self._errors[name] = line.removeprefix(_ERROR).strip()
                else:
                    self._say(line.rstrip())

    def _ended(self, name: str, code: int) -> None:
        cause = self._errors.get(name) or f"the process {name} ended with code {code}"
        if name == PANEL:
            if name in self._errors:
                self._say(cause)
            return
        if code and not (self._stopping and -code in SIGNALS):
            self.failure = self.failure or cause
        if self._graph.ends_with(name, code):
            self.stop()
        elif code and not self._stopping:
            self._say(f"{cause}. {self._graph.how_to_restart(name)}")

    def _pass_on(self, number: int, _: Any = None) -> None:
        self._stopping = True
        for name, process in list(self._running.items()):
            if name != PANEL or len(self._running) == 1:
                process.send_signal(number)

    def _say(self, text: str) -> None:
        with contextlib.suppress(OSError):  # The terminal may be gone, and the robot still up.
            self._say_unguarded(text)
