"""`ballbot commission`, on simulated robots that are wired and mounted wrongly."""

import itertools
import math
import re
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import BALLIP, DRIVES, armed, driven_by, misjudged, run_for
from live import ROOT, Commissioning, ballbot, children

from ballbot_learning.commissioning.encoders import measure_encoders
from ballbot_learning.commissioning.measurements import Measurements, load_measurements
from ballbot_learning.commissioning.motors import measure_motors
from ballbot_learning.commissioning.procedure import commission
from ballbot_learning.commissioning.simulated_bench import SimulatedBench
from ballbot_learning.errors import RefusedError
from ballbot_learning.experiment.config import Config, load
from ballbot_learning.experiment.rig import Rig
from ballbot_learning.robot.state import PHI_X
from ballbot_learning.ros import topics
from ballbot_learning.studies.robots import mixture
from ballbot_learning.yaml_text import dump_yaml

MISWIRED = {
    "wheels": {"channels": [1, 0, 2], "encoder_scale": [1, 1, -1]},
    "imu": {"rotation": [0, 0, math.pi / 2]},
}
FOREIGN = {
    "wheels": {
        "joints": ["c", "a", "b"],
        "encoder_scale": [-26, 26, 26],
        "torque_scale": [1, -1, 0.25],
    },
    "imu": {
        "rotation": [3.1, 0.05, -math.pi / 2],
        "world_frame": "ned",
        "gyro_scale": math.radians(1),
        "accelerometer_scale": 9.81,
        "gyro_bias": [0.02, 0, -0.01],
        "accelerometer_bias": [0.1, -0.2, 0.15],
    },
}


def commissioned(robot, plant="rough", fails=False, **simulator):
    Path("truth.yaml").write_text(dump_yaml({"simulator": {"robot": robot, **simulator}}))
    return ballbot("commission", "--plant", plant, "--config", "truth.yaml", fails=fails)


@pytest.mark.parametrize(
    ("robot", "plant"), [(MISWIRED, "contact"), (FOREIGN, "rough")], ids=["miswired", "foreign"]
)
def test_it_finds_the_wiring_and_the_robot_then_balances(robot, plant):
    commissioned(robot, plant)
    config = load(["robot.yaml"], hardware=True)
    found, true = config.robot, config.simulator.base_robot(config.robot)
    for name in ("joints", "channels", "encoder_scale"):
        assert getattr(found.wheels, name) == getattr(true.wheels, name)
    assert found.wheels.torque_scale == pytest.approx(true.wheels.torque_scale, rel=0.25)
    assert found.imu.world_frame == true.imu.world_frame
    for name in (
        "rotation",
        "gyro_scale",
        "accelerometer_scale",
        "gyro_bias",
        "accelerometer_bias",
    ):
        assert getattr(found.imu, name) == pytest.approx(getattr(true.imu, name), abs=0.01)
    assert found.body.center_of_mass[:2] == pytest.approx([0.003, 0.0033], abs=0.0006)
    assert found.drive.delay == pytest.approx(0.025, abs=0.004)

    rig = armed(Rig(config, plant, attended=True))
    run_for(rig, 10)
    assert (rig.supervisor.fault, rig.plant.falls) == ("", 0)


@pytest.mark.parametrize("velocities_only", [False, True])
def test_it_bears_the_habits_of_real_drivers(velocities_only):
    habits = {"split_joints": True, "joint_jitter": 0.002, "imu_jitter": 0.001}
    habits |= {"failed_reads": 30, "lost_samples": 0.01, "encoder_counts": 400}
    commissioned(MISWIRED, habits=habits | {"velocities_only": velocities_only})
    found = load(["robot.yaml"], hardware=True).robot
    assert (found.wheels.channels, found.wheels.encoder_scale) == ((1, 0, 2), (1, 1, -1))
    assert found.wheels.torque_scale == (1, 1, 1)
    assert found.body.center_of_mass[:2] == pytest.approx([0.003, 0.0033], abs=0.0006)


@pytest.mark.parametrize(
    ("fault", "named"),
    [
        ({"kind": "motor_dead", "wheel": 2}, "channel 1"),
        ({"kind": "wheel_frozen", "wheel": 3}, "wheel 3"),
        ({"kind": "no_gravity"}, "include gravity"),
        ({"kind": "imu_slow", "value": 1}, "faster than"),
        ({"kind": "drive_speed_limit", "value": 12.6}, "wheel 1 limits its speed or its torque"),
        ({"kind": "drive_speed_limit", "value": 2.9}, "wheel 1 limits its speed or its torque"),
        ({"kind": "drive_trips", "value": 15.1, "wheel": 2}, "wheel 2 has tripped"),
        ({"kind": "drive_torque_limit", "value": 1.5, "wheel": 3}, "wheel 3 limits its torque"),
    ],
    ids=lambda value: value["kind"] if isinstance(value, dict) else "",
)
def test_a_broken_part_is_named_and_no_file_is_written(fault, named):
    assert named in commissioned({}, fails=True, faults=[fault])["error"]
    assert not Path("robot.yaml").exists()


def test_an_existing_file_is_not_overwritten():
    Path("robot.yaml").write_text("mine")
    assert "never overwritten" in commissioned({}, fails=True)["error"]
    assert Path("robot.yaml").read_text() == "mine"


@pytest.mark.wall_clock
def test_an_operator_is_guided_through_it_over_the_drivers_topics():
    Path("truth.yaml").write_text(dump_yaml({"simulator": {"robot": MISWIRED}}))
    Path("topics.yaml").write_text("robot: {topics: {imu: /imu, joints: wheels, command: effort}}")
    with Commissioning([ROOT / "config/rezero.yaml", "topics.yaml"], "truth.yaml") as guide:
        torques = guide.observer.watch(topics.TORQUE._replace(name="effort"))
        guide.until_it_balances()
        assert children(guide.process).keys() == {"estimator", "controller", "supervisor"}
        assert guide.finish() == 0, guide.said()
        assert [list(message.data) for _, message in list(torques)[-5:]] == [[0, 0, 0]] * 5
        pulses = itertools.groupby(any(message.data) for _, message in list(torques))
        assert min(len(list(group)) for driving, group in pulses if not driving) >= 3
    wheels = load(["robot.yaml"], hardware=True).robot.wheels
    assert (wheels.channels, wheels.encoder_scale) == ((1, 0, 2), (1, 1, -1))


@pytest.mark.parametrize("seed", range(3000, 3004))
def test_sound_drives_pass_under_any_habits_and_keep_their_scale(seed):
    config = Config().updated(mixture(seed)[0])
    robot = measure_motors(SimulatedBench(config, "contact"), config.robot, 1.5, print)
    assert replace(robot.wheels, inertia=0) == replace(config.robot.wheels, inertia=0)


@pytest.mark.parametrize(("told", "real"), list(itertools.permutations(DRIVES, 2)))
def test_a_driver_in_another_mode_is_noticed_before_the_robot_stands(told, real):
    config = driven_by(told).updated({"simulator": {"robot": {"drive": DRIVES[real]}}})
    bench, saved = SimulatedBench(config, "rough"), []
    with pytest.raises(RefusedError, match=r"robot\.drive\.mode"):
        commission(bench, Measurements(config), print, saved.append)
    assert (saved, bench.simulator.state[PHI_X:]) == ([], [0] * 4)


@pytest.mark.parametrize("inertia", [0, 0.02])
def test_a_torque_drive_whose_bearings_give_the_configured_free_speed_is_noticed(inertia):
    real = {"drive": {"mode": "torque", "viscous_friction": 0.03}, "wheels": {"inertia": 0.02}}
    told = {"mode": "voltage", "stall_torque": 10, "free_speed": 1 / 0.03}
    config = Config().updated(
        {"robot": {"drive": told, "wheels": {"inertia": inertia}}, "simulator": {"robot": real}}
    )
    with pytest.raises(RefusedError, match="is not in voltage mode"):
        measure_motors(SimulatedBench(config, "ideal"), config.robot, 1.0, print)


def test_a_weak_duty_drive_is_noticed_on_a_slow_robot_too():
    real = {"mode": "voltage", "stall_torque": 1.5, "free_speed": 40}
    config = Config().updated(
        {"robot": {"wheels": {"max_torque": 1.5}}},
        {"simulator": {"robot": {"drive": real, "wheels": {"inertia": 0.01}}}},
    )
    with pytest.raises(RefusedError, match="is not in torque mode"):
        measure_motors(SimulatedBench(config, "rough"), config.robot, 0.5, print)


def test_a_wheel_inertia_that_is_far_off_is_refused_and_changes_no_scale():
    config = Config().updated({"simulator": {"robot": {"wheels": {"inertia": 0.003}}}})
    robot = config.updated({"robot": {"wheels": {"inertia": 0.03}}}).robot
    with pytest.raises(RefusedError, match="Leave that out if it is a guess"):
        measure_motors(SimulatedBench(config, "rough"), robot, 1.5, print)


def test_a_velocity_drive_whose_encoder_is_dead_is_not_run_up():
    config = BALLIP.updated({"simulator": {"faults": [{"kind": "wheel_frozen", "wheel": 1}]}})
    bench = SimulatedBench(config, "rough")
    with pytest.raises(RefusedError, match=r"no joint of its own .* followed wheel 1"):
        measure_encoders(bench, config.robot, print)
    assert 0.5 < bench.simulator.wheel_angles[0] < 4


def test_a_first_balance_that_fails_leaves_no_file_that_looks_finished():
    push = {"kind": "push", "time": 4, "duration": 1, "force": [300, 0]}
    assert "the first balance failed" in commissioned({}, fails=True, faults=[push])["error"]
    assert [file.name for file in Path().glob("robot*")] == ["robot.unfinished.yaml"]


def test_a_scale_and_a_ruler_are_enough():
    (text,) = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/hardware.md").read_text(), re.DOTALL)
    Path("measured.yaml").write_text(text)
    assert load_measurements(["measured.yaml"], hardware=True).guessed
    truth = {
        "body": {"center_of_mass": [0, 0, 0.19], "inertia": [0.04, 0.04, 0.015]},
        "wheels": {"inertia": 0.01},
        "drive": {"stall_torque": 1.1, "free_speed": 21},
    }
    Path("truth.yaml").write_text(dump_yaml({"simulator": {"robot": truth}}))
    ballbot("commission", "--plant", "ideal", "--config", "measured.yaml", "--config", "truth.yaml")
    found = load(["robot.yaml"], hardware=True).robot
    assert found.drive.free_speed == pytest.approx(21, rel=0.02)
    assert found.drive.stall_torque == pytest.approx(1.1, rel=0.1)
    assert found.wheels.inertia == pytest.approx(0.01, rel=0.25)
    assert found.body.center_of_mass[2] == pytest.approx(0.19, rel=0.1)
    assert found.body.inertia == pytest.approx((0.04, 0.04, 0.015), rel=0.25)


def test_steppers_turn_by_themselves_and_their_wiring_is_found():
    wheels = {"channels": [2, 0, 1], "encoder_scale": [4, -4, 4], "torque_scale": [4, 4, -4]}
    config = BALLIP.updated({"simulator": {"robot": {"wheels": wheels}}})
    bench = SimulatedBench(config, "rough")
    robot = replace(config.robot, wheels=measure_encoders(bench, config.robot, print))
    found = measure_motors(bench, robot, 1, print).wheels
    for key, values in wheels.items():
        assert getattr(found, key) == pytest.approx(values, rel=0.02)


@pytest.mark.parametrize("seed", [2, 4, 5])
def test_wrong_guesses_of_the_body_are_put_right(seed):
    config = misjudged(seed).updated(
        {"robot": {"imu": {"rate": 200}}, "simulator": {"robot": {"imu": {"rate": 200}}}}
    )
    bench, saved = SimulatedBench(config, "contact"), []
    commission(bench, Measurements(config), print, saved.append)
    true_height = bench.simulator.robot.body.center_of_mass[2]
    assert saved[-1].body.center_of_mass[2] == pytest.approx(true_height, rel=0.2)
    assert bench.simulator.falls == 0
