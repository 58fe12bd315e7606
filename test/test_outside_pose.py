"""Motion capture and localisation, judged on the simulator's true state."""

import math
from pathlib import Path

import numpy as np
import pytest
from helpers import Tampered, run_for
from live import ballbot

from ballbot_learning import Config, PoseSample, Rig, learn, load_config, load_policy
from ballbot_learning.errors import RefusedError
from ballbot_learning.robot import rotation
from ballbot_learning.robot.state import PHI_X, PHI_Y, YAW, positions, speed
from ballbot_learning.yaml_text import dump_yaml

BALL, WHEEL = 1.03 * 0.125, 0.97 * 0.064
TRACKED = {
    "robot": {"topics": {"pose": "mocap/pose"}},
    "simulator": {
        "raw_imu": True,
        "robot": {"ball": {"radius": BALL}, "wheels": {"radius": WHEEL}},
    },
}


def tracked(*faults, **pose):
    return Config().updated(TRACKED, {"simulator": {"faults": list(faults), "pose": pose}})


def miss(simulator, x, y):
    return math.hypot(BALL * simulator.state[PHI_X] - x, BALL * simulator.state[PHI_Y] - y)


def with_poses(change, config):
    return Tampered(lambda s, _: [change(s) if isinstance(s, PoseSample) else s], config, "rough")


def test_without_it_the_wrong_wheels_miss_the_goal():
    rig = Rig(tracked().updated({"robot": {"topics": {"pose": None}}}))
    rig.go_to(3, 0)
    assert miss(rig.plant, 3, 0) > 0.07


@pytest.mark.parametrize(("delay", "stamp_error"), [(0.8, 0), (0.3, 0.3), (0.03, -0.3)])
def test_a_late_pose_gives_the_true_place_also_in_motion(delay, stamp_error):
    config = tracked(delay=delay)
    rig = Rig(config, with_poses(lambda s: s._replace(stamp=s.stamp + stamp_error), config))
    rig.go_to(3, 1, 1)
    assert miss(rig.plant.inner, 3, 1) < 0.02
    assert rig.plant.inner.state[YAW] == pytest.approx(1, abs=0.02)
    rig.drive(-0.3, 0.5, 0, 3)
    assert miss(rig.plant.inner, *rig.pose[:2]) < 0.005
    assert rig.supervisor.motion.distance == 0, "so anchor is never due"


@pytest.mark.parametrize(
    "fault",
    [
        {"kind": "pose_silent", "duration": 4},
        {"kind": "pose_frozen", "duration": 4},
        {"kind": "pose_jump", "duration": 0.5, "value": 0.2},
        {"kind": "pose_jump", "value": 5},
    ],
    ids=["dropout", "lost markers", "outliers", "new frame"],
)
def test_dropouts_and_jumps_neither_jolt_the_state_nor_move_the_room(fault):
    rig = Rig(tracked({**fault, "time": 1}))
    rig.balance(0)
    states, tick = [], rig.tick
    rig.tick = lambda: states.extend(step.estimate.state for step in tick())
    rig.go_to(2, 0)
    rig.balance(1)
    assert np.abs(np.diff(positions(np.array(states), 0.125), axis=0)).max() < 1.2 * 0.005
    assert miss(rig.plant, 2, 0) < 0.02


def test_a_small_jump_that_lasts_is_followed_slowly():
    rig = Rig(tracked({"kind": "pose_jump", "time": 1, "value": 0.15}))
    rig.balance(1.5)
    for _ in range(50):
        rig.balance(0.2)
        assert speed(rig.plant.state, BALL) < 0.15
    assert miss(rig.plant, -0.15, 0) < 0.02


def test_a_localiser_that_settles_while_the_robot_stands_is_no_fault():
    def sliding(sample):
        x, y, z = sample.position
        return sample._replace(position=(x + 0.02 * min(max(sample.stamp - 3, 0), 3), y, z))

    rig = Rig(tracked(), with_poses(sliding, tracked()))
    rig.balance(5)
    rig.go_to(1, 0)
    assert rig.supervisor.control.estimate.anchored


def test_markers_on_top_of_the_body_are_borne_with_their_offset():
    def on_top(sample):
        lever = rotation.rotate(sample.orientation, (0.05, 0, 0.8))
        return sample._replace(position=rotation.add(sample.position, lever))

    config = tracked().updated({"estimator": {"pose_offset": [0.05, 0, 0.8]}})
    rig = Rig(config, plant := with_poses(on_top, config))
    rig.drive(0.6, 0, 0.5, 1.5)
    assert miss(plant.inner, *rig.pose[:2]) < 0.005


@pytest.mark.parametrize(
    "axes",
    [
        lambda x, y, z: (1e3 * x, 1e3 * y, 1e3 * z),
        lambda x, y, z: (x, z, -y),
        lambda x, y, z: (-y, x, z),
    ],
    ids=["mm", "y up", "turned"],
)
def test_a_pose_in_other_units_or_axes_is_a_fault_and_the_robot_stays_up(axes):
    config = tracked(noise=1e-5)
    rig = Rig(config, with_poses(lambda s: s._replace(position=axes(*s.position)), config))
    with pytest.raises(RefusedError, match="mocap/pose does not move as the wheels do"):
        rig.go_to(3, 1)
    assert (rig.supervisor.armed, rig.loop.standby.in_charge, rig.plant.inner.falls) == (
        True,
        False,
        0,
    )


def test_a_pose_that_never_comes_bars_arming():
    rig = Rig(tracked({"kind": "pose_silent"}), attended=True)
    run_for(rig, 3)
    assert "mocap/pose is silent" in rig.supervisor.why_not_arm()


def test_refit_finds_the_radii_through_the_nodes_and_its_policy_and_replay_hold():
    task = {"task": {"goal": [1.2, 0], "duration": 4}}
    learning = {"learning": {"method": "refit", "iterations": 1, "repeats": 1}}
    Path("tracked.yaml").write_text(dump_yaml(TRACKED | task | learning))
    summary = ballbot("learn", "--config", "tracked.yaml", "--run", "run")
    fitted = load_config("tracked.yaml", "run/robot.yaml")
    assert (fitted.robot.ball.radius, fitted.robot.wheels.radius) == pytest.approx(
        (BALL, WHEEL), rel=0.004
    )
    assert learn(load_config("tracked.yaml")).summary["curve"] == summary["curve"]
    for rollout in ballbot("replay", "run")["rollouts"]:
        assert rollout["cost"] == pytest.approx(rollout["recorded_cost"], rel=1e-9)
    rig = Rig(fitted)
    rig.rollout(load_policy("run"))
    assert BALL * rig.truth.states[-1, PHI_X] == pytest.approx(1.2, abs=0.025)
