"""Every command on a small and a large input.

With a folder as its argument, it keeps the inputs there for the next time.
"""

import os
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path

from teleoperation import teleoperated
from timing import measured

from ballbot_learning import Rig, load_config
from ballbot_learning.bags.writer import write_bag
from ballbot_learning.experiment.acceptance import accepted_protocol

TASKS = {
    "short": "task: {goal: [0.3, 0], duration: 2}",
    "6 s": "task: {goal: [2.5, -0.5], duration: 6}",
    "120 s": "task: {goal: [3, 1], duration: 120, via_points: [{time: 40, position: [3, 0]}]}",
}
RUNS, BAGS = {10: 1, 1000: 199}, {"minute": 60, "hour": 3600}
"""The iterations for about so many rollouts, and the seconds of each bag."""
REFIT = ("learn", "--method=refit", "--iterations=1", "--repeats=1", "--run=new")


def make_inputs() -> None:
    """The tasks, the runs and the bags."""
    for name, task in TASKS.items():
        Path(f"{name}.yaml").write_text(task)
    for size, iterations in RUNS.items():
        if not Path(f"run_{size}").exists():
            row(
                f"learn, {size} rollouts of 2 s",
                "learn",
                "--config=short.yaml",
                f"--run=run_{size}",
                f"--iterations={iterations}",
                "--repeats=1",
            )
    for name, seconds in BAGS.items():
        if not Path(name).exists():
            write_bag(Path(name), teleoperated(seconds), "torque")


def row(name: str, *command: object) -> None:
    """Time a command, with its peak memory."""
    shutil.rmtree("new", ignore_errors=True)
    Path("new.csv").unlink(missing_ok=True)
    result, seconds, memory = measured(*command)
    print(f"{name:48}{seconds:8.1f} s{memory:6.0f} MB {result.get('error', '')}", flush=True)


def timed(name: str, job: Callable[[], object]) -> None:
    """Time a call from Python."""
    start = time.perf_counter()
    job()
    print(f"{name:48}{time.perf_counter() - start:8.1f} s", flush=True)


def update(task: str) -> None:
    """From Python: accepting a task, and the first update of `refit`."""
    config = load_config(f"{task}.yaml").updated({"learning": {"method": "refit"}})
    protocols = []
    timed(f"Python: plan and trials, {task}", lambda: protocols.append(accepted_protocol(config)))
    rollout = Rig(config).rollout(protocols[0].trial.policy)
    timed(f"Python: an update of refit, {task}", lambda: protocols[0].tell(rollout))


if __name__ == "__main__":
    os.chdir(sys.argv[1] if sys.argv[1:] else ".")
    make_inputs()
    for task in ("6 s", "120 s"):
        row(f"plan, {task}", "plan", f"--config={task}.yaml")
        update(task)
        row(f"learn with refit, {task}", *REFIT, f"--config={task}.yaml")
    for size in RUNS:
        run = f"run_{size}"
        row(f"report, {size} rollouts", "report", run)
        row(f"export, {size} rollouts", "export", run, "--out=new.csv")
        row(f"replay, {size} rollouts", "replay", run)
        row(f"learn --resume, {size} rollouts", "learn", "--resume", f"--run={run}")
    for count in (2, 200):
        bags = [f"--bags=run_1000/rollouts/{number:04}" for number in range(count)]
        row(f"learn with refit, from {count} bags", *REFIT, "--config=short.yaml", *bags)
    for name in BAGS:
        row(f"replay, a bag of one {name}", "replay", name)
        row(
            f"learn with refit, from a bag of one {name}",
            *REFIT,
            "--config=short.yaml",
            f"--bags={name}",
        )
