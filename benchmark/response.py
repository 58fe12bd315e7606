"""On the wall clock: the time from a goal to the first motion, and the panel's share of a core."""

import os
import random
import statistics
import time
from pathlib import Path

from live import BALLBOT, Drive, children, started

from ballbot_learning.ros import topics

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


def processor_time(pid: int) -> float:
    """In s."""
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


chance, delays = random.Random(0), []
with (
    Drive(config="") as robot,
    started(*BALLBOT, "monitor", "--namespace", robot.namespace) as panel,
):
    robot.insist("arm")
    controls = robot.observer.watch(topics.CONTROL, 200)
    time.sleep(5)
    processes = {"panel": panel.pid, **children(robot.launcher)}
    before, start = {name: processor_time(pid) for name, pid in processes.items()}, time.time()
    for _ in range(12):
        sent = time.time()
        _, result = robot.go(
            chance.uniform(-1, 4.5), chance.uniform(-1, 2.5), chance.uniform(-3, 3)
        )
        time.sleep(0.5)
        moving = (arrival for arrival, step in list(controls) if step.reference[1::2].any())
        delays.append(next(arrival for arrival in moving if arrival > sent) - sent)
        assert not robot.outcome(result).result.message
    for name, pid in processes.items():
        print(
            f"{name}: {(processor_time(pid) - before[name]) / (time.time() - start):.1%} of a core"
        )
print(f"from a goal to motion: median {statistics.median(delays):.3f} s, most {max(delays):.3f} s")
