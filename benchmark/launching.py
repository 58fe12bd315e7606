"""A simulated run of 18 rollouts at most under `ros2 launch`, against `ballbot learn`."""

import itertools
import subprocess
from collections.abc import Callable

from live import BALLBOT
from timing import best_times

NUMBERS = itertools.count()


def job(*words: str) -> Callable[[], object]:
    """A command, whose last word gets the name of a new run."""
    *first, last = words
    return lambda: subprocess.run(
        [*first, f"{last}{next(NUMBERS)}"], check=True, capture_output=True
    )


launch = ("ros2", "launch", "ballbot_learning", "learn.launch.py", "iterations:=1", "repeats:=4")
jobs = {
    "ballbot learn": job(*BALLBOT, "learn", "--iterations=1", "--repeats=4", "--run=run_"),
    "ros2 launch": job(*launch, "run:=run_"),
}
times = best_times(jobs, rounds=1)
for name, seconds in times.items():
    print(f"{name}: {seconds:.1f} s, a ratio of {seconds / times['ballbot learn']:.2f}")
