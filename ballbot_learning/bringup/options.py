"""The options of an experiment, as `ballbot learn` and `learn.launch.py` both take them."""

import signal
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ballbot_learning.learning.methods import METHODS
from ballbot_learning.ros.plants import PLANTS

LOG_LEVELS = ("debug", "info", "warn", "error")
SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
SECOND_SIGNAL = 1.0
"""Signals within this time of the first, in s, are its echoes."""
TEARDOWN_SIGNAL = signal.SIGALRM
"""It ends a node that has done its work, and then hangs in the middleware. That is no failure."""
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
"""The matrices are small, so more threads only get in the control loop's way."""
FRAME_OPTIONS = ("odom_frame_id", "base_frame_id", "tf_frame_prefix", "enable_odom_tf")
DRIVE_OPTIONS = (
    *("plant", "config", "seed", "namespace", "log_level", "rehearse", "rqt", "stamped"),
    *FRAME_OPTIONS,
)
"""Those that apply to a robot that is only driven."""
RUNS = Path("runs")
LATEST = RUNS / "latest"


def _option(default: Any, kind: type, meaning: str, choices: tuple[str, ...] | None = None) -> Any:
    return field(default=default, metadata={"kind": kind, "meaning": meaning, "choices": choices})


@dataclass(frozen=True)
class Options:
    """An experiment's options. One that is None comes from the configuration or the resumed run."""

    plant: str | None = _option(None, str, "the robot, or a simulated one (default: rough)", PLANTS)
    config: tuple[Path, ...] = _option((), Path, "configuration files; later ones win")
    method: str | None = _option(
        None, str, f"{', '.join(METHODS)}, or a class in a plug-in (default: pi2-01)"
    )
    plugin: tuple[Path, ...] = _option((), Path, "Python files with your own cost or method")
    iterations: int | None = _option(None, int, "number of updates (default: 12)")
    repeats: int | None = _option(None, int, "most pairs of rollouts in the verdict (default: 5)")
    seed: int | None = _option(None, int, "seed of exploration and simulated noise (default: 0)")
    run: Path | None = _option(None, Path, "the run's folder (default: runs/<date-time>)")
    resume: bool = _option(False, bool, "go on with that run (default: runs/latest)")
    start: Path | None = _option(None, Path, "a saved policy to start from, in place of iLQG's")
    bags: tuple[Path, ...] = _option((), Path, "earlier runs, or bags of rollouts or driving")
    namespace: str = _option("", str, "the nodes' namespace; a simulation puts it under /sim")
    log_level: str = _option("info", str, "the nodes' log level", LOG_LEVELS)
    wall_clock: bool = _option(False, bool, "simulate in real time, not in lock-step")
    separate: bool = _option(False, bool, "one process a node in lock-step too, as on hardware")
    rehearse: bool = _option(False, bool, "operate a simulated robot as you would the real one")
    rqt: bool = _option(False, bool, "open the panel")
    learner: bool = _option(True, bool, "start the learner here, not on another host")
    stamped: bool = _option(False, bool, "cmd_vel is a TwistStamped, not a Twist")
    odom_frame_id: str = _option("odom", str, "the frame of the odometry")
    base_frame_id: str = _option("base_link", str, "the body's frame, at the ball's centre")
    tf_frame_prefix: str = _option("", str, "goes before both frames, with a slash")
    enable_odom_tf: bool = _option(True, bool, "publish the odometry on /tf too")
