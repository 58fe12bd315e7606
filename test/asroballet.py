"""asRoBallet (Wan et al., RSS 2026; asRoBallet/asRoBallet_mujoco, MIT) as a `Plant`.

The model is its authors'. Only the geoms of the missing upper-body meshes are dropped, an
accelerometer is added, and multi-point convex contacts, which brake the rollers, are disabled.
"""

import math
from xml.etree import ElementTree

import mujoco
import numpy as np

from ballbot_learning import Config, ImuSample, JointSample

MEASURED = Config().updated(
    {
        "robot": {
            "ball": {"mass": 3.0, "radius": 0.115, "inertia": 0.0245},
            "body": {"mass": 16.4, "center_of_mass": [0, 0, 0.43], "inertia": [1.45, 1.35, 0.22]},
            "wheels": {"radius": 0.048, "zenith_angle": 0.7854, "max_torque": 2},
            "imu": {"position": [0.005, -0.017, 0.269], "rate": 250},
        }
    }
)
TRUE_VALUES = {
    "body mass kg": 16.4,
    "centre of mass mm above the ball's centre": 430,
    "tilt inertia times the model's": 1,
    "yaw inertia times the model's": 1,
    "torque gain": 1,
    **{f"motor {number} times the mean gain": 1 for number in (1, 2, 3)},
    "IMU turned by degrees to the left of your file": 0,
    "this floor's slope degrees up ahead": 0,
    "this floor's slope degrees up to the left": 0,
    "this run's loss of strength % a minute": 0,
}
"""What is known of the model, by the names of `studies.coverage`."""
NAMES = ("wheel_1", "wheel_2", "wheel_3")
COUNT = math.tau / 4096
TORQUE_PER_CONTROL = 2


def load_model(folder):
    root = ElementTree.fromstring(
        (folder / "asRoBallet.xml").read_text().replace('"name', '" name')
    )
    missing = {m.get("name") for m in root.iter("mesh") if not (folder / m.get("file")).exists()}
    for parent in list(root.iter()):
        for child in list(parent):
            if child.get("name" if child.tag == "mesh" else "mesh") in missing:
                parent.remove(child)
    root.find("compiler").set("meshdir", str(folder))
    ElementTree.SubElement(root.find("option"), "flag", multiccd="disable")
    ElementTree.SubElement(root.find("sensor"), "accelerometer", name="imu_acc", site="imu_site")
    return mujoco.MjModel.from_xml_string(ElementTree.tostring(root, encoding="unicode"))


class AsRoBallet:
    """Its sensors have the noise and the counts of `rough`."""

    period = 0.004

    def __init__(self, folder, seed=0, raw_imu=False):
        self.model = model = load_model(folder)
        self.data = data = mujoco.MjData(model)
        self.random, self.raw_imu = np.random.default_rng(seed), raw_imu
        self.time, self.held, self.largest_tilt = 1.0, True, 0.0
        for _ in range(500):  # Settle on the ball, in the operator's hands.
            data.qpos[:2], data.qpos[3:7] = 0, (1, 0, 0, 0)
            data.qvel[:] *= 0.9
            mujoco.mj_step(model, data)
        data.qvel[:] = 0
        mujoco.mj_forward(model, data)
        self.wheels = [data.joint(f"Base_Body-Wheel-{n}") for n in (1, 2, 3)]
        azimuths = np.radians([0, 120, 240])
        axles = np.column_stack([np.cos(azimuths), np.sin(azimuths), -np.ones(3)])
        self.signs = np.sign([w.xaxis @ axle for w, axle in zip(self.wheels, axles, strict=True)])

    def step(self, command):
        data, noise = self.data, self.random.normal
        self.held &= not any(command)
        self.time += self.period
        gyro, force = np.zeros(3), np.array([0, 0, 9.81])
        if not self.held:
            data.ctrl[:3] = self.signs * command / TORQUE_PER_CONTROL
            mujoco.mj_step(self.model, data, 2)
            gyro, force = data.sensor("imu_gyro").data, data.sensor("imu_acc").data
        orientation = np.roll(data.sensor("imu_quat").data, -1) + noise(0, 5e-4, 4)
        self.largest_tilt = max(self.largest_tilt, 2 * math.hypot(*data.qpos[4:6]))
        angles = self.signs * [wheel.qpos[0] for wheel in self.wheels]
        return [
            JointSample(self.time, NAMES, (COUNT * np.round(angles / COUNT)).tolist()),
            ImuSample(
                self.time,
                None if self.raw_imu else tuple(orientation.tolist()),
                tuple((gyro + noise(0, 0.01, 3)).tolist()),
                tuple((force + noise(0, 0.05, 3)).tolist()),
            ),
        ]
