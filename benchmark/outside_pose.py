"""The true miss over 500 m of goals, with and without a 100 Hz pose that is 30 ms late.

The robot is `contact` with a raw IMU, a ball that is 3% larger than its file says, and wheels that
are 1% smaller. The pose's stamps hide its delay. The argument is the seed.
"""

import math
import sys

import numpy as np

from ballbot_learning import Config, Rig
from ballbot_learning.robot.state import PHI_X, PHI_Y
from ballbot_learning.studies.parallel import run_all

BALL, WHEEL = 1.03 * 0.125, 0.99 * 0.064
TRUTH = {"ball": {"radius": BALL}, "wheels": {"radius": WHEEL}}


def trial(topic: str | None, seed: int) -> str:
    """The last miss and the largest."""
    simulator = {"raw_imu": True, "robot": TRUTH, "pose": {"stamped_on_arrival": True}}
    settings = {"robot": {"topics": {"pose": topic}}, "learning": {"seed": seed}}
    rig = Rig(Config().updated(settings, {"simulator": simulator}), "contact")
    random, way, misses = np.random.default_rng(seed), 0.0, []
    while way < 500:
        x, y, heading = random.uniform([-1, -1, -3], [4.5, 2.5, 3]).tolist()
        way += math.dist(rig.pose[:2], (x, y))
        rig.go_to(x, y, heading)
        misses.append(100 * math.dist(BALL * np.take(rig.plant.state, [PHI_X, PHI_Y]), (x, y)))
    return (
        f"pose {topic}: {misses[-1]:.1f} cm, median {np.median(misses):.1f}, most {max(misses):.1f}"
    )


if __name__ == "__main__":
    jobs = [(topic, int(sys.argv[1])) for topic in ("mocap", None)]
    print(*run_all(trial, jobs, "", lambda *_: None), sep="\n")
