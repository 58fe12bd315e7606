"""How far each shipped robot strays in ten minutes, armed on a `contact` floor of 2 degrees."""

import math

from live import ROOT

from ballbot_learning import Rig, load_config
from ballbot_learning.robot.state import PHI_X, PHI_Y
from ballbot_learning.studies.parallel import run_all


def furthest(robot: str, raw_imu: bool) -> float:
    """The ball's largest true distance from where it was armed, in m."""
    simulator = {"raw_imu": raw_imu, "habits": {"slope": [0.021, -0.028]}}
    config = load_config(ROOT / f"config/{robot}.yaml").updated({"simulator": simulator})
    rig, most = Rig(config, "contact"), 0.0
    for _ in range(6000):
        rig.balance(0.1)
        most = max(most, math.hypot(rig.plant.state[PHI_X], rig.plant.state[PHI_Y]))
    return config.robot.ball.radius * most


if __name__ == "__main__":
    jobs = [(robot, raw_imu) for robot in ("rezero", "kugle") for raw_imu in (False, True)]
    for job, distance in zip(jobs, run_all(furthest, jobs, "", lambda *_: None), strict=True):
        print(f"{job[0]}, raw IMU {job[1]}: {100 * distance:.1f} cm")
