"""Before anything moves, an experiment is accepted, made gentler, or refused with advice."""

import re
from pathlib import Path

import pytest
from helpers import KUGLE, ROOT, Tampered, problem_of
from live import ballbot

from ballbot_learning import Config, Rig, learn, load_config, plan
from ballbot_learning.control.planner import design
from ballbot_learning.errors import PlanningError
from ballbot_learning.experiment.acceptance import accepted_protocol
from ballbot_learning.experiment.trials import first_failure
from ballbot_learning.robot.state import positions, speed
from ballbot_learning.safety.screening import PolicyScreen
from ballbot_learning.yaml_text import dump_yaml

CASES = sorted((ROOT / "test/cases").glob("*.yaml"))
LATE = {"robot": {"drive": {"delay": 0.06, "lag": 0.06}}}


@pytest.mark.parametrize("config", [Config(), KUGLE], ids=["rezero", "kugle"])
def test_a_robot_with_reserve_gets_the_optimal_policy(config):
    assert accepted_protocol(config).initial.is_close(problem_of(config).design.policy)


@pytest.mark.parametrize("task", ["first_step", "turn", "slalom"])
def test_the_shipped_tasks_are_accepted(task):
    assert accepted_protocol(load_config(ROOT / f"config/tasks/{task}.yaml")).trial


@pytest.mark.parametrize("file", CASES, ids=lambda file: file.stem)
def test_robots_that_are_small_heavy_or_weak_complete_their_first_policy(file):
    config = load_config(file).updated({"learning": {"method": "none", "repeats": 1}})
    summary = learn(config, "contact").summary
    assert [summary[key] for key in ("finished", "problem", "aborted", "falls")] == [True, "", 0, 0]


def test_a_robot_that_rests_at_a_lean_gets_a_plan_from_there():
    small = load_config(ROOT / "test/cases/small.yaml")
    leaning = small.updated({"robot": {"body": {"center_of_mass": [0.009, 0, 0.231]}}})
    upright = design(leaning.robot, leaning.cost(), leaning.task.duration).policy
    assert PolicyScreen(leaning.limits).violation(upright, leaning.robot)
    assert not first_failure(leaning, accepted_protocol(leaning).initial)


def test_a_task_that_is_too_hard_is_refused_with_a_duration_that_is_accepted():
    hasty = Config().updated({"task": {"duration": 3.5}})
    with pytest.raises(PlanningError, match=r"It passes with task\.duration at") as refusal:
        accepted_protocol(hasty)
    duration = re.search(r"at ([\d.]+) s$", str(refusal.value))[1]
    assert accepted_protocol(hasty.updated({"task": {"duration": duration}})).trial


def test_a_goal_beyond_the_room_and_the_speed_limit_gets_both_remedies():
    Path("far.yaml").write_text("task: {goal: [8, 0]}")
    advice = r"passes with limits.room.x at \[-2, 10\] and task.duration at [\d.]+ s"
    assert re.search(advice, ballbot("plan", "--config", "far.yaml")["problem"])


def test_a_plan_is_held_back_to_the_limits_and_still_arrives():
    found = plan(Config().updated({"limits": {"speed": 0.75}}))
    assert max(speed(state, 0.125) for state in found.plan.trajectory.states) > 0.8
    assert max(speed(state, 0.125) for state in found.predicted.states) < 0.75
    assert positions(found.predicted.states, 0.125)[-1] == pytest.approx([3, 1], abs=0.1)


@pytest.mark.parametrize(
    ("config", "count"),
    [
        (load_config(ROOT / "test/figure_eight.yaml"), 50),
        (Config().updated({"task": {"duration": 15}}), 38),
        (Config().updated({"task": {"duration": 15}, "planner": {"basis_count": 15}}), 15),
    ],
    ids=["figure of eight", "slow", "slow and coarse"],
)
def test_a_long_policy_bears_the_lean_from_which_it_really_starts(config, count):
    policy = accepted_protocol(config).initial
    assert (len(policy.parameters), Rig(config).rollout(policy).aborted) == (count, False)


def test_a_robot_that_cannot_be_balanced_is_never_let_go():
    config = load_config(ROOT / "test/cases/small.yaml").updated(LATE)
    plant = Tampered(lambda sample, _: [sample], config, "ideal")
    with pytest.raises(PlanningError, match=r"robot is refused.* passes with robot\.drive\.delay"):
        learn(config.updated({"task": {"goal": [0.3, 0]}}), plant)
    assert plant.inner.time == 1


def test_the_command_refuses_it_too_and_makes_no_run():
    Path("late.yaml").write_text(dump_yaml(LATE))
    files = ["--config", ROOT / "test/cases/small.yaml", "--config", "late.yaml"]
    assert "robot.drive.delay" in ballbot("learn", *files, "--run", "run", fails=True)["error"]
    assert not Path("run").exists()


def test_a_motion_that_passes_screening_but_cannot_be_caught_late_fails_its_trial():
    reckless = {"limits": {"effort": 1}, "robot": {"wheels": {"max_torque": 1.7}}}
    config = Config().updated(reckless)
    policy = config.protocol().initial
    assert "falls if it is stopped" in first_failure(config, policy).text
    with pytest.raises(PlanningError, match=r"falls if it is stopped .* It passes with"):
        accepted_protocol(config, start=policy)
    assert not first_failure(config, accepted_protocol(config).initial)
