"""What `refit` finds, from which motion, and what it makes of it."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers import BALLIP, KUGLE, ROB311, driven_by, paper_policy, problem_of, rig_with
from live import ROOT
from teleoperation import teleoperated

from ballbot_learning import Config, Rig, learn, load_config, plan, settings
from ballbot_learning.bags.writer import write_bag
from ballbot_learning.control.carry_over import carried_over
from ballbot_learning.control.closed_loop import ClosedLoop
from ballbot_learning.errors import RecordError
from ballbot_learning.experiment.config import load
from ballbot_learning.experiment.protocol import Protocol
from ballbot_learning.learning.evidence import Evidence
from ballbot_learning.learning.identification import Identification
from ballbot_learning.learning.method import Rollout
from ballbot_learning.learning.refit import Refit
from ballbot_learning.learning.settings import LearningSettings
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.robot.state import positions
from ballbot_learning.ros import topics
from ballbot_learning.ros.conversions import read_recording, recording_response
from ballbot_learning.runs.earlier import earlier_recordings
from ballbot_learning.runs.run import Run
from ballbot_learning.simulation.simulator import Simulator
from ballbot_learning.studies.coverage import intervals_hold, true_values

REFIT = {"learning": {"method": "refit", "repeats": 1}}
SLOPE_AHEAD, SLOPE_TO_THE_LEFT = -4, -3


def fit_to(robot, rollouts=(), earlier=()):
    evidence = Evidence(robot)
    evidence.recall(earlier)
    for rollout in rollouts:
        evidence.add(rollout)
    return Identification(robot).fit(evidence.for_a_fit())


def misses(fit, config, robot):
    held = intervals_hold(fit.findings(), true_values(config, robot))
    assert len(held) == sum(unknown.shown for unknown in fit.unknowns)
    return [name for name, holds in held.items() if not holds]


@pytest.mark.parametrize("name", ["small", "heavy"])
def test_the_intervals_hold_the_truth_at_any_size(name):
    config = load_config(ROOT / f"test/cases/{name}.yaml").updated({"task": {"goal": [1.5, 0.5]}})
    rig = Rig(config, "rough")
    fit = fit_to(config.robot, [rig.rollout(plan(config).policy) for _ in range(2)])
    assert misses(fit, config, rig.plant.robot) == []


def test_what_belongs_to_the_robot_goes_into_its_file_and_the_floor_does_not():
    habits = {"slope": [0.02, -0.015], "motor_gains": [0.85, 1, 1.15]}
    simulator = {"habits": habits, "robot": {"imu": {"rotation": [0, 0, 0.08]}}}
    config = Config().updated(REFIT, {"simulator": simulator})
    plant = Simulator(config.robot, "rough", 0, config.simulator)
    result = learn(config, plant)
    assert all(
        intervals_hold(result.summary["findings"], true_values(config, plant.robot)).values()
    )
    robot = result.config.robot
    assert robot.drive.motor_gains == pytest.approx(habits["motor_gains"], abs=0.04)
    assert robot.imu.rotation == pytest.approx((0, 0, 0.08), abs=0.015)
    # Booked on the robot, this slope would move its mass by 2.8 mm.
    assert robot.body.center_of_mass[:2] == pytest.approx((0.003, 0.0033), abs=0.0007)
    assert robot.drive.viscous_friction == pytest.approx(0.008, abs=0.002)
    cost = Rig(result.config, "rough").rollout(result.policy).score(config.cost())
    assert cost == pytest.approx(result.summary["final_cost"], rel=0.15)


def test_a_policy_acts_alike_once_its_imu_is_corrected():
    old = Robot()
    new = old.with_imu_turned(0.1)
    # A body that pitches shows some roll to an IMU that is turned to the left.
    true, seen = np.zeros((2, 10))
    true[2], seen[[0, 2]] = 0.05, (0.05 * math.sin(0.1), 0.05 * math.cos(0.1))
    corrected = carried_over(paper_policy(), old, new)
    assert corrected.torque(1, true) == pytest.approx(paper_policy().torque(1, seen))


@pytest.mark.parametrize(
    ("config", "strength", "drive"),
    [
        (Config(), 0.65, {"gain": 0.65}),
        (driven_by("voltage"), 1, {"gain": 0.9, "coulomb_friction": 0.05}),
        (BALLIP, 1, {"gain": 0.9}),
    ],
    ids=["boosted", "voltage", "velocity"],
)
def test_a_policy_takes_the_same_path_under_a_fitted_file(config, strength, drive):
    config = config.updated({"simulator": {"habits": {"motor_gains": [strength] * 3}}})
    fitted = config.with_fitted(config.updated({"robot": {"drive": drive}}).robot)
    policy = plan(config).policy

    def path(config, policy):
        rig = Rig(config, "ideal")
        rig.rollout(policy)  # The boost follows the strengths that this one measures.
        rollout = rig.rollout(policy)
        assert not rollout.aborted
        return positions(rollout.trajectory.states, config.robot.ball.radius)

    learned = path(config, policy)
    unchanged, carried = (
        np.abs(path(fitted, each) - learned).max()
        for each in (policy, carried_over(policy, config.robot, fitted.robot))
    )
    assert unchanged > 0.03
    assert carried < unchanged / 5


def test_it_corrects_for_a_push_that_no_unknown_can_express():
    problem, plant = problem_of(), ClosedLoop(Robot(), 6, 100)
    push = np.outer(np.sin(2 * plant.times[:-1]) * (plant.times[:-1] > 3), [0.3, -0.3, 0])

    def roll(policy):
        along = plant(policy, np.zeros(10), push)
        return Rollout(policy, replace(along, torques=along.torques - push))

    method = Refit(problem, paper_policy(), LearningSettings())
    for _ in range(3):
        method.observe(roll(paper_policy()))
    (policy,) = method.ask()
    uncorrected = replace(problem, robot=method.model).design.policy
    assert roll(policy).score(problem.cost) < 0.8 * roll(uncorrected).score(problem.cost)


def test_what_the_model_does_not_explain_widens_the_intervals_and_is_said():
    pushes = [{"time": t, "duration": 0.4, "force": [0, 4 * (-1) ** t]} for t in range(1, 12)]
    clean, pushed = (
        fit_to(Robot(), [rig_with(*faults, attended=False).rollout(paper_policy())])
        for faults in ([], pushes)
    )
    assert "widened" in pushed.findings()[-1]
    assert "widened" not in clean.findings()[-1]
    assert pushed.margins[SLOPE_TO_THE_LEFT] > 1.5 * clean.margins[SLOPE_TO_THE_LEFT]


@pytest.mark.parametrize("mode", ["voltage", "velocity"])
def test_no_value_is_given_for_what_a_drive_hides(mode):
    config = driven_by(mode).updated({"simulator": {"habits": {"slope": [0.03, 0]}}})
    rig = Rig(config, "rough")
    fit = fit_to(config.robot, [rig.rollout(paper_policy())])
    assert not [line for line in fit.findings() if "friction" in line and "±" in line]
    assert misses(fit, config, rig.plant.robot) == []


def test_a_gears_friction_is_booked_as_friction_on_a_light_robot():
    rig = rig_with(config=ROB311, attended=False, habits={"stiction": 0.13})
    fit = fit_to(ROB311.robot, [rig.rollout(plan(ROB311).policy)]).robot
    assert fit.drive.gain == pytest.approx(0.92, abs=0.15)
    assert fit.body.mass == pytest.approx(1.1 * 1.72, rel=0.25)
    assert fit.drive.coulomb_friction > 0.05


def test_the_brisk_drive_home_leads_up_to_the_next_rollout_and_sharpens_the_fit():
    rig = Rig()
    first, second = (rig.rollout(paper_policy()) for _ in range(2))
    approach = second.approach
    assert approach.states[-1] == pytest.approx(second.trajectory.states[0])
    assert 0.125 * approach.states[0, [6, 8]] == pytest.approx([3, 1], abs=0.4)
    assert 0.95 < 0.125 * np.hypot(*approach.states[:, [7, 9]].T).max() < 1.15
    alone, whole = (
        fit_to(Robot(), rollouts)
        for rollouts in ([replace(r, approach=None) for r in (first, second)], [first, second])
    )
    assert whole.margins[SLOPE_AHEAD] < 0.8 * alone.margins[SLOPE_AHEAD]


@pytest.fixture(scope="module")
def teleoperation():
    return teleoperated(15)


@pytest.mark.parametrize("left_out", [None, topics.CONTROL], ids=["ours", "another controller's"])
def test_a_bag_of_teleoperation_is_enough_for_a_fit(teleoperation, left_out):
    kept = {topic: each for topic, each in teleoperation.items() if topic is not left_out}
    write_bag(Path("bag"), kept, "torque")
    earlier = earlier_recordings([Path("bag")] * 2, Config(), "rough")
    assert sum(each.times[-1] for each in earlier) == pytest.approx(15, abs=2.5)
    Path("run").mkdir()
    run = Run.create(Path("run"), Config(), "rough", paper_policy(), earlier)
    stored = [read_recording(recording_response(run.earlier(n))) for n in range(len(earlier))]
    fit = fit_to(Robot(), earlier=stored)
    assert misses(fit, Config(), Simulator(Robot(), "rough", 0).robot) == []
    assert fit.robot.body.center_of_mass[:2] == pytest.approx((0.003, 0.0033), abs=0.0007)
    assert fit.robot.drive.coulomb_friction == pytest.approx(0.06, abs=0.025)


def test_a_bag_of_sensors_alone_is_refused_with_what_it_lacks(teleoperation):
    kept = {topic: teleoperation[topic] for topic in (topics.IMU, topics.JOINTS)}
    write_bag(Path("bag"), kept, "torque")
    with pytest.raises(RecordError, match="no 2 s of driving: that takes the topic control or"):
        earlier_recordings([Path("bag")], Config(), "rough")


def refitted(config, plant):
    rig = Rig(config, plant)
    protocol = Protocol(config.problem(), LearningSettings("refit", 2, repeats=1), config.limits)
    rig.run(protocol)
    assert rig.plant.falls == 0
    return protocol.progress


@pytest.mark.parametrize("config", [Config(), KUGLE], ids=["rezero", "kugle"])
def test_refit_gains_on_a_robot_with_contacts_that_its_model_lacks(config):
    assert refitted(config, "contact").verdict.gain > 0.3


def test_a_refitted_robot_file_lowers_the_first_cost_of_other_tasks():
    model = refitted(Config(), "rough").model
    Path("robot.yaml").write_text(Config().robot_file(settings.plain(model), simulated=True))
    for task in (ROOT / "config/tasks").glob("*.yaml"):
        costs = []
        for config in (load([task]), load(["robot.yaml", task])):
            problem = config.problem()
            costs.append(Rig(config).rollout(problem.design.policy).score(problem.cost))
        print(task.stem, costs)
        assert costs[1] < costs[0]
