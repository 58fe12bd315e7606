"""SIGKILL the controller or the estimator at 20 random moments of a rollout on the wall clock."""

import itertools
import random
import shutil
import signal
import time

from live import Rehearsal

chance, survived = random.Random(0), 0
for trial in range(20):
    node, name = ("controller", "estimator")[trial % 2], ("rezero", "kugle")[trial // 2 % 2]
    moment = chance.uniform(0, 1.5) if trial < 10 else chance.uniform(1.5, 6)
    with Rehearsal(robot=name, plant="contact") as robot:
        robot.in_rollout(moment)
        killed = time.time()
        robot.signal(node, signal.SIGKILL)
        time.sleep(4)
        arrivals = [arrival for arrival, _ in list(robot.torques) if arrival > killed - 0.02]
        held = max(b - a for a, b in itertools.pairwise(arrivals[:100]))
        survived += (up := robot.upright and robot.status.standby)
    print(
        f"{name}, {node} at {moment:.2f} s: torque held {1e3 * held:.0f} ms, up: {up}", flush=True
    )
    shutil.rmtree("run")
print(f"stayed up {survived} times of 20")
