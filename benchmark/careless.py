"""An hour of random, abrupt velocities, goals and cancellations on each shipped robot.

Then steady commands: a straight line, and a curve. The argument is the seed.
"""

import math
import sys

import numpy as np
from abuse import drive_at_random
from live import ROOT

from ballbot_learning import Rig, load_config
from ballbot_learning.robot.state import PHI_X_RATE, PHI_Y_RATE, BallAnglePose
from ballbot_learning.studies.parallel import run_all

HALL = {"limits": {"room": {"x": [-30, 30], "y": [-30, 30]}}}


def trial(name: str, seed: int) -> str:
    """The worst of the hour, and the RMS error of the true velocity."""
    config, errors = load_config(ROOT / f"config/{name}.yaml"), []
    worst, rig = drive_at_random(config, 3600, seed), Rig(config.updated(HALL), "contact")
    for velocity in ((0.3, -0.2, 0), (0.25, 0.1, 0.6)):
        rig.drive(*velocity, 5)
        for _ in range(100):
            rig.drive(*velocity, 0.1)
            own = BallAnglePose.of(rig.plant.state).express(rig.plant.state)
            true = config.robot.ball.radius * np.take(own, [PHI_X_RATE, PHI_Y_RATE])
            errors.append(math.dist(true, velocity[:2]))
    return f"{name}: {worst}; steady {np.sqrt(np.mean(np.square(errors))):.3f} m/s RMS"


if __name__ == "__main__":
    jobs = [(name, int(sys.argv[1])) for name in ("rezero", "kugle", "rob311", "ballip")]
    print(*run_all(trial, jobs, "", lambda *_: None), sep="\n")
