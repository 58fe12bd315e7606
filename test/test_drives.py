"""Torque, voltage and velocity drives, other wheel layouts, and other sizes."""

import math
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    BALLIP,
    DRIVES,
    ROB311,
    ROOT,
    driven_by,
    in_rollout,
    paper_policy,
    problem_of,
    rig_with,
    run_for,
)
from live import ballbot

from ballbot_learning import Config, JointSample, Policy, Rig, learn, plan
from ballbot_learning.bags.reader import Bag
from ballbot_learning.control.mode import Mode
from ballbot_learning.errors import ConfigError, PlanningError
from ballbot_learning.experiment.acceptance import accepted_protocol
from ballbot_learning.robot.grip import Grip
from ballbot_learning.robot.state import PHI_X, PHI_Y, speed, tilt
from ballbot_learning.safety.phase import Phase
from ballbot_learning.simulation.settings import Fault
from ballbot_learning.simulation.simulator import Simulator
from ballbot_learning.studies.robots import mixture
from ballbot_learning.yaml_text import parse_yaml

TOPICS = {"torque": "wheel_torque", "voltage": "wheel_duty", "velocity": "wheel_velocity"}
each_mode = pytest.mark.parametrize("mode", DRIVES)


def lifted(mode):
    plant = Simulator(driven_by(mode).robot, "ideal", 0)
    plant.handle("lift")
    return plant


def rate_after(plant, command, seconds):
    """Of wheel 1, by its encoder."""
    samples = [s for _ in range(round(200 * seconds)) for s in plant.step([command, 0, 0])]
    before, last = [s.positions[0] for s in samples if isinstance(s, JointSample)][-2:]
    return 200 * (last - before)


@pytest.mark.parametrize(
    ("mode", "command", "rates"),
    [("torque", 0.03, (10, 20, 20)), ("voltage", 0.5, (17.5, 17.5, 0)), ("velocity", 7, (7, 7, 0))],
)
def test_what_a_held_command_does_to_a_free_wheel_and_what_off_does(mode, command, rates):
    plant = lifted(mode)
    seen = rate_after(plant, command, 1), rate_after(plant, command, 1), rate_after(plant, 0, 0.2)
    assert seen == pytest.approx(rates, abs=0.05)


@pytest.mark.parametrize("mode", ["voltage", "velocity"])
def test_on_its_own_model_a_policy_moves_the_robot_as_it_does_by_torque(mode):
    by_torque, converted = (
        Rig(driven_by(each), "ideal").rollout(paper_policy()) for each in ("torque", mode)
    )
    apart = (converted.trajectory.states - by_torque.trajectory.states)[:, [PHI_X, PHI_Y]]
    assert 0.125 * np.abs(apart).max() < 0.03
    cost = problem_of().cost
    assert converted.score(cost) == pytest.approx(by_torque.score(cost), rel=0.05)


@each_mode
def test_off_is_zero_and_needs_no_controller(mode):
    rig = in_rollout(rig_with(config=driven_by(mode)), 2)
    assert any(rig.loop.command)
    rig.loop.freeze("controller")
    rig.supervisor.cut_torque()
    run_for(rig, 0.02)
    assert rig.loop.command == [0, 0, 0]


@each_mode
def test_a_robot_whose_drivers_hold_their_last_command_falls(mode):
    rig = in_rollout(rig_with(config=driven_by(mode)), 2)
    rig.loop.freeze("controller", "supervisor")
    held = rig.loop.command
    run_for(rig, 3)
    assert (rig.loop.command, rig.plant.falls) == (held, 1)


@each_mode
@pytest.mark.parametrize("frozen", [(), ("supervisor",), ("controller",)], ids=str)
def test_while_the_imu_pauses_the_wheels_coast(mode, frozen):
    rig = in_rollout(rig_with(plant="contact", config=driven_by(mode)), 3)
    before = speed(rig.plant.state, 0.125)
    rig.loop.freeze(*frozen)
    rig.plant.inject(Fault("imu_silent", duration=0.2))
    run_for(rig, 0.19)
    assert speed(rig.plant.state, 0.125) == pytest.approx(before, abs=0.15)
    assert before > 0.5
    steps = run_for(rig, 3)
    assert rig.loop.standby.in_charge == (frozen == ("controller",))
    assert frozen == ("controller",) or steps[-1].mode.active
    assert (rig.supervisor.armed, rig.plant.falls) == (True, 0)


@pytest.mark.parametrize("config", [ROB311, BALLIP], ids=["rob311", "ballip"])
@pytest.mark.parametrize(("rate", "when"), [(200, 0.6), (200, 2), (50, 0.6)])
def test_the_standby_catches_the_robot_on_any_drive_and_at_any_rate(config, rate, when):
    config = config.updated({"robot": {"imu": {"rate": rate}}})
    rig = in_rollout(Rig(config, "contact", attended=True), when, plan(config).policy)
    rig.loop.freeze("controller")
    run_for(rig, 0.1)
    assert rig.loop.standby.in_charge
    run_for(rig, 1.05)
    assert "so the supervisor balances the robot" in rig.supervisor.fault
    run_for(rig, 3)
    assert rig.supervisor.phase is Phase.BALANCING
    assert tilt(rig.plant.state) < 0.06


def test_the_wheels_of_a_lifted_robot_are_not_told_to_run_away():
    rig = Rig(BALLIP, "rough")
    rig.balance(1)
    rig.plant.handle("lift")
    fastest = max(max(map(abs, step.drive)) for step in run_for(rig, 10))
    assert fastest == pytest.approx((1 + 1.5) * math.cos(math.pi / 4) / 0.05)


@each_mode
def test_a_reversed_motor_is_named_in_every_mode(mode):
    rig = in_rollout(rig_with(plant="contact", config=driven_by(mode)), 1)
    rig.plant.inject(Fault("motor_reversed", wheel=2))
    run_for(rig, 0.7)
    assert "motor of wheel_2" in rig.supervisor.fault


def test_screening_knows_that_the_back_emf_leaves_no_torque_at_speed():
    assert ROB311.protocol().trial
    far = {
        "task": {"goal": [3, 0], "duration": 5, "weights": {"torque": 0.1}},
        "limits": {"speed": 3, "room": {"x": [-9, 9]}},
    }
    assert ROB311.updated(far, {"robot": {"drive": {"mode": "torque"}}}).protocol().trial
    with pytest.raises(PlanningError, match="first policy is refused"):
        ROB311.updated(far).protocol()


def test_the_torque_that_a_heavy_rotor_takes_needs_no_grip():
    bare = ROB311.updated({"robot": {"wheels": {"inertia": 0}}}).robot
    assert (
        Grip(bare).load([0] * 10, (0, 1, -1))
        > 1
        > 5 * Grip(ROB311.robot).load([0] * 10, (0, 1, -1))
    )


@pytest.mark.parametrize("azimuths", [(-1.047, 1.047, 3.142), (0.45, -1.644, 2.544)])
def test_turning_or_renumbering_evenly_spaced_wheels_changes_no_cost(azimuths):
    turned = Config().updated({"robot": {"wheels": {"azimuths": azimuths}}})
    assert plan(turned).plan.cost == pytest.approx(problem_of().design.plan.cost, rel=1e-3)


@each_mode
def test_with_uneven_wheels_it_goes_where_mujoco_says_that_it_is_told(mode):
    config = driven_by(mode).updated({"robot": {"wheels": {"azimuths": [2.6, -1.1, 0.7]}}})
    rig = Rig(config, "contact")
    rig.go_to(1, -0.5, 1)
    state = rig.plant.state
    assert (0.125 * state[PHI_X], 0.125 * state[PHI_Y], state[4]) == pytest.approx(
        (1, -0.5, 1), abs=0.08
    )
    assert (rig.supervisor.control.mode, rig.loop.standby.in_charge) == (Mode.BALANCE, False)


@pytest.mark.parametrize(
    ("robot", "named"),
    [
        ({"wheels": {"azimuths": [0, 120, 240]}}, r"azimuths\[1\] is 120; the plausible range"),
        ({"wheels": {"azimuths": [0, 1, 2]}}, "leaves 245° between two wheels"),
        ({"wheels": {"azimuths": [0, 0, math.pi]}}, "must surround the ball"),
        ({"drive": {"mode": "pwm"}}, "one of torque, voltage, velocity"),
        ({"drive": {"mode": "voltage", "free_speed": 30}}, "needs robot.drive.stall_torque"),
        ({"drive": {"viscous_friction": -0.01}}, "the plausible range is 0 to"),
        ({"topics": {"command": "/bot/wheel_duty/commands"}}, "the topic of a voltage drive"),
    ],
)
def test_a_robot_that_cannot_be_is_refused(robot, named):
    with pytest.raises(ConfigError, match=named):
        Config().updated({"robot": robot})


def test_a_firmer_law_yields_less_to_a_push():
    def way(firmness):
        rig = rig_with(config=Config().updated({"limits": {"firmness": firmness}}))
        rig.balance(4)
        start = np.array(rig.plant.state)
        rig.plant.inject(Fault("push", duration=1, force=(3, 0)))
        return max(abs(rig.plant.state[PHI_X] - start[PHI_X]) for _ in range(600) if [rig.tick()])

    assert way(0.5) > 1.1 * way(1) > 1.2 * way(2)


def test_refit_goes_on_from_a_rollout_that_is_too_short_to_fit_to():
    truth = {"body": {"center_of_mass": [0.016, 0, 0.22]}}
    learning = {"method": "refit", "iterations": 3, "repeats": 1}
    config = BALLIP.updated({"learning": learning, "simulator": {"robot": truth}})
    rig = Rig(config, "rough")
    assert rig.rollout(plan(config).policy).trajectory.times[-1] < 0.15
    summary = learn(config, "rough").summary
    assert (summary["finished"], summary["problem"]) == (True, "")


@pytest.mark.parametrize("seed", range(8))
def test_a_policy_that_asks_for_four_times_the_torque_limit_is_caught(seed):
    config = Config().updated(mixture(seed)[0], {"robot": {"imu": {"rate": 200}}})
    jerk, torque = np.zeros((15, 11, 3)), np.random.default_rng(seed).normal(size=3)
    torque -= torque.mean()
    jerk[2, 0] = 4 * config.robot.wheels.max_torque * torque / np.abs(torque).max()
    rig = Rig(config, "contact")
    assert rig.rollout(plan(config).policy.moved(jerk)).aborted
    steps = run_for(rig, 2.5)
    assert (rig.supervisor.fault, rig.falls, rig.loop.standby.in_charge) == ("", 0, False)
    assert steps[-1].mode.active


@pytest.mark.parametrize("name", ["rezero", "kugle", "rob311", "ballip"])
def test_a_shipped_robot_commissions_and_learns_through_the_nodes(name):
    files = ["--config", ROOT / f"config/{name}.yaml"]
    mode = ballbot("commission", "--plant", "contact", *files)["robot"]["drive"]["mode"]
    options = ["--method", "refit", "--iterations", 1, "--repeats", 1, "--run", "run"]
    summary = ballbot("learn", "--plant", "contact", *files, "--config", "robot.yaml", *options)
    assert (summary["finished"], summary["aborted"], summary["falls"]) == (True, 0, 0)
    commands = {m.topic for m in Bag(Path("run/rollouts/0000")) if m.topic.endswith("commands")}
    assert commands == {f"/replay/{TOPICS[mode]}/commands"}


@pytest.mark.parametrize("config", [ROB311, BALLIP], ids=["rob311", "ballip"])
def test_refit_gains_on_a_duty_and_on_a_speed(config):
    learning = {"learning": {"method": "refit", "iterations": 1, "repeats": 1}}
    summary = learn(config.updated(learning), "contact").summary
    assert summary["true_final_cost"] < 0.6 * summary["true_initial_cost"]


@each_mode
def test_ros2_control_is_configured_for_the_topic_of_each_mode(mode):
    file = ROOT / f"config/ros2_control{f'_{mode}' * (mode != 'torque')}.yaml"
    controller = driven_by(mode).robot.command_topic.removesuffix("/commands")
    values = {k: v["ros__parameters"] for k, v in parse_yaml(file.read_bytes()).items()}
    assert values["/**/controller_manager"][controller]["type"].endswith("ForwardCommandController")
    assert values[f"/**/{controller}"]["joints"] == list(Config().robot.wheels.joints)


def test_a_pwm_robot_on_a_low_battery_is_stopped_while_it_has_duty_left_for_the_catch():
    weak = {"battery": 0.7, "battery_time": 0, "motor_gains": [0.85, 1.0, 0.85]}
    config = Config().updated(
        {"robot": mixture(75)[0]["robot"], "simulator": {"habits": weak}},
        {"robot": {"imu": {"rate": 200}}, "task": {"goal": [3.5, 1], "duration": 5.5}},
    )
    rig = Rig(config, "contact")
    assert rig.rollout(config.protocol().initial).aborted
    rig.balance(3)
    assert "limits.effort" in rig.records[0].reason
    assert (rig.falls, rig.supervisor.fault, rig.loop.controller.sending) == (0, "", True)


def test_drives_that_are_barely_measured_count_as_weak():
    weak = {"battery": 0.7, "battery_time": 0, "motor_gains": [0.91, 1.08, 0.82]}
    config = Config().updated(mixture(412)[0], {"simulator": {"habits": weak}})
    rig = Rig(config, "contact")
    assert rig.rollout(accepted_protocol(config).initial).aborted
    rig.balance(2)
    assert "limits.effort" in rig.records[0].reason
    assert (rig.falls, rig.supervisor.fault, rig.loop.controller.sending) == (0, "", True)


def test_a_weak_robot_with_a_slow_loop_is_stopped_in_time_as_it_tips_uphill():
    """It has 96 kg and 50 Hz. The goals show its strength, so that no doubt adds a margin."""
    weak = {"battery": 0.65, "battery_time": 20, "rug": 0}
    config = Config().updated(mixture(70018)[0], {"simulator": {"habits": weak}})
    rig, tipping = Rig(config, "contact"), np.zeros((15, 11, 3))
    for x in (2, 0) * 3:
        rig.go_to(x, 0)
    tipping[:, 0] = 0.25 * config.robot.torque_limit * np.array([0.3, 0.7, -1])
    assert rig.rollout(Policy.from_values(3.0, tipping.ravel())).aborted
    rig.balance(2)
    assert "limits.effort" in rig.records[0].reason
    assert (rig.falls, rig.supervisor.fault, rig.loop.controller.sending) == (0, "", True)


def test_a_weak_stepper_robot_is_refused_for_the_load_that_its_drives_would_hide():
    """On its slope it would stall, while its drives still seemed to be at 95%."""
    with pytest.raises(PlanningError, match=r"limits\.effort.*passes with task\.duration"):
        accepted_protocol(Config().updated(mixture(50199)[0]))
