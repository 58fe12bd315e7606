"""The learning methods, the protocol, screening and the verdict."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers import paper_policy, problem_of
from live import ballbot

from ballbot_learning.control.closed_loop import ClosedLoop, predict
from ballbot_learning.experiment.config import Config
from ballbot_learning.experiment.protocol import Protocol, Purpose
from ballbot_learning.learning.method import Rollout
from ballbot_learning.learning.methods import METHODS, built_in_method
from ballbot_learning.learning.path_integral import probabilities
from ballbot_learning.learning.settings import LearningSettings
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.safety.limits import Limits
from ballbot_learning.safety.screening import PolicyScreen
from ballbot_learning.studies import paper

HEAVY = (
    Config().updated({"robot": {"body": {"mass": 21, "center_of_mass": [0.003, 0, 0.21]}}}).robot
)
PLANT = ClosedLoop(HEAVY, 6, 50)


def roll(policy, aborted=False):
    return Rollout(policy, PLANT(policy, np.zeros(10)), aborted)


def method_for(name, **changes):
    return built_in_method(name)(problem_of(), paper_policy(), LearningSettings(**changes))


def test_weights_follow_the_courses_temperature():
    expected = np.exp([0, -2, -10])
    assert probabilities(np.array([60.0, 61, 65])) == pytest.approx(expected / expected.sum())


def test_a_huge_cost_or_equal_costs_do_not_break_the_weights():
    weights = probabilities(np.array([60, 61, 65, 1e6]))
    assert weights[0] > 5 * weights[1] > 5 * weights[2] >= weights[3]
    assert probabilities(np.full(4, 7.0)) == pytest.approx(0.25)


def test_the_pi2_01_update_equals_the_algorithm_written_out():
    """Loops over times and rollouts, with the projection as a matrix, for one feature and wheel."""
    method = method_for("pi2-01", uniform_noise=0.002, reused_rollouts=0)
    start, rollouts = method.policy, [roll(policy) for policy in method.ask()]
    method.tell(rollouts)
    feature, wheel = 3, 1
    to_go = np.array([problem_of().cost.to_go(rollout.trajectory) for rollout in rollouts])
    noises = [(r.policy.parameters - start.parameters)[:, feature, wheel] for r in rollouts]
    numerator, denominator = np.zeros(15), np.zeros(15)
    for step in range(1, 300):
        weights, basis = probabilities(to_go[:, step]), start.activations(step / 50)
        change, activity = np.zeros(15), np.zeros(15)
        for weight, rollout, noise in zip(weights, rollouts, noises, strict=True):
            psi = basis * rollout.trajectory.states[step, feature - 1]
            change += weight * np.outer(psi, psi) @ noise / (psi @ psi)
            activity += weight * np.abs(psi)
        numerator, denominator = numerator + activity * change, denominator + activity
    update = (method.policy.parameters - start.parameters)[:, feature, wheel]
    assert update == pytest.approx(numerator / denominator, rel=1e-6)


def test_exploration_is_shifted_one_deviation_along_the_last_update():
    method = method_for("pi2-01", uniform_noise=0.002, new_rollouts=200, reused_rollouts=0)
    start = method.policy
    method.tell([roll(policy) for policy in method.ask()[:4]])
    update = method.policy.parameters - start.parameters
    mean = (
        np.mean([policy.parameters for policy in method.ask()], axis=0) - method.policy.parameters
    )
    assert mean == pytest.approx(0.002 * update / np.sqrt(np.mean(update**2)), abs=0.0007)


@pytest.mark.parametrize("name", ["pi2-01", "pi2", "pi-bb", "cma-es"])
def test_every_method_improves_and_ignores_rollouts_that_were_all_aborted(name):
    if name == "cma-es":
        pytest.importorskip("cma")
    method, cost = method_for(name), problem_of().cost
    method.tell([roll(policy, aborted=True) for policy in method.ask()])
    assert np.array_equal(method.policy.parameters, paper_policy().parameters)
    for _ in range(15):
        method.tell([roll(policy) for policy in method.ask()])
    assert roll(method.policy).score(cost) < 0.95 * roll(paper_policy()).score(cost)


def test_pi2_01_meets_the_figures_of_the_papers_study():
    curves = [paper.learn(Config(), "pi2-01", 0.003, seed, 50)["curve"] for seed in range(10)]
    median = np.median(curves, axis=0)
    assert median[0] == pytest.approx(13.09, abs=0.02)
    assert median[12] < 8
    assert median[50] < 4.2


@pytest.mark.parametrize("study", ["paper", "family"])
def test_compare_writes_its_plot_and_data(study, short):
    pytest.importorskip("cma")
    Path("few.yaml").write_text("learning: {new_rollouts: 3, reused_rollouts: 0, repeats: 1}")
    files = [*short[:2], "--config", "few.yaml"]
    methods = ballbot("compare", "--study", study, *files, "--seeds", 1, "--iterations", 1)[
        "methods"
    ]
    assert {"pi2-01", "pi2", "pi-bb", "cma-es"} <= methods.keys()
    assert all(m["falls"] == 0 < m["rollouts"] and m["median_curve"] for m in methods.values())
    assert {file.name for file in Path("studies").iterdir()} == {f"{study}.png", f"{study}.json"}


def test_a_protocol_is_rebuilt_from_its_seed_and_its_rollouts():
    learning, told = LearningSettings(iterations=2, repeats=2), []
    first = Protocol(problem_of(), learning)
    while first.trial:
        assert first.progress.expected_rollouts == 19
        told.append((first.trial.purpose, roll(first.trial.policy)))
        first.tell(told[-1][1])
    assert "".join(purpose[1] for purpose, _ in told) == "v" + "x" * 8 + "v" + "x" * 4 + "vni"
    assert len(told) == first.progress.expected_rollouts
    second = Protocol(problem_of(), learning)
    for _, rollout in told:
        assert np.array_equal(second.trial.policy.parameters, rollout.policy.parameters)
        second.tell(rollout)


def test_a_policy_that_would_break_a_limit_never_becomes_a_trial():
    protocol = Protocol(problem_of(), LearningSettings(noise=100, iterations=2))
    while protocol.trial.purpose is not Purpose.INITIAL:
        along = predict(protocol.trial.policy, Robot())
        assert np.hypot(along.states[:, 0], along.states[:, 2]).max() < 0.175
        protocol.tell(roll(protocol.trial.policy))
    assert protocol.progress.screened >= 10


@pytest.mark.parametrize("tilt", [0.1, 0.3], ids=["tighter", "looser"])
def test_other_limits_change_no_past_update_and_hold_for_the_trials_to_come(tilt):
    learning, told = LearningSettings(noise=30, iterations=3), []
    first = Protocol(problem_of(), learning)
    while first.trial.iteration < 3:
        told.append(roll(first.trial.policy))
        first.tell(told[-1])
    assert PolicyScreen(Limits(tilt=0.1)).violation(first.learned, Robot())
    second = Protocol(problem_of(), learning, Limits(tilt=tilt))
    for rollout in told:
        second.tell(rollout)
    assert np.array_equal(second.learned.parameters, first.learned.parameters)
    assert second.progress.screened == first.progress.screened > 0
    while second.trial.purpose is not Purpose.INITIAL:
        assert not PolicyScreen(Limits(tilt=tilt)).violation(second.trial.policy, Robot())
        second.tell(roll(second.trial.policy))


def test_screening_includes_the_delay():
    stiff = replace(paper_policy(), parameters=60 * paper_policy().parameters)
    assert np.abs(ClosedLoop(Robot(), 6, 1000)(stiff, np.zeros(10)).states[:, :6]).max() < 1
    assert PolicyScreen(Config().limits).violation(stiff, Robot())


def test_refit_keeps_its_policy_when_the_robot_shows_no_gain():
    method = method_for("refit")
    method.observe(roll(paper_policy()))
    for _ in range(2):
        (policy,) = method.ask()
        method.tell([roll(policy, aborted=True)])
    assert method.ask() == []
    assert np.array_equal(method.policy.parameters, paper_policy().parameters)


@pytest.mark.parametrize("name", ["pi2-01", "cma-es"])
def test_a_policy_that_is_aborted_is_taken_back_and_explored_no_further(name):
    if name == "cma-es":
        pytest.importorskip("cma")
    learning = LearningSettings(name, iterations=2, new_rollouts=60, reused_rollouts=0, noise=0.1)
    protocol, first = Protocol(problem_of(), learning), paper_policy()
    push = np.zeros_like(first.parameters)
    push[:, 0] = 0.01
    protocol.tell(roll(first))
    while protocol.trial.purpose is Purpose.EXPLORE:
        protocol.tell(roll(protocol.trial.policy.moved(push)))
    assert (protocol.trial.policy.parameters - first.parameters)[:, 0].mean() > 0.002
    protocol.tell(roll(protocol.trial.policy, aborted=True))
    assert protocol.progress.curve[1] is None
    offsets = []
    while protocol.trial.purpose is Purpose.EXPLORE:
        offsets.append((protocol.trial.policy.parameters - first.parameters)[:, 0])
        protocol.tell(roll(protocol.trial.policy))
    assert abs(np.mean(offsets)) < 0.001


@pytest.mark.parametrize("changed", [False, True])
def test_a_fit_is_offered_only_if_it_predicts_unseen_rollouts_better_than_the_model(changed):
    """The robot that has `changed` carried its load for the first rollout alone."""
    protocol = Protocol(problem_of(), LearningSettings("refit", 1, repeats=1))
    later = ClosedLoop(Robot(), 6, 50) if changed else PLANT
    protocol.tell(roll(protocol.trial.policy))
    assert protocol.progress.model is None
    while protocol.trial:
        protocol.tell(Rollout(protocol.trial.policy, later(protocol.trial.policy, np.zeros(10))))
    assert (protocol.progress.model is None) == changed
    assert protocol.progress.findings[-1].endswith("not offered") == changed
    assert "rollouts that it has not seen (3)" in protocol.progress.findings[-1]


def test_the_trials_on_record_settle_when_the_verdict_begins():
    for tries in (1, 4):
        on_record = ["evaluate"] * (1 + tries) + ["initial", "final"]
        protocol = Protocol(problem_of(), LearningSettings("refit", repeats=1), on_record=on_record)
        for purpose in on_record:
            assert protocol.trial.purpose == purpose
            protocol.tell(roll(paper_policy()))
        assert protocol.trial is None


def test_a_verdict_goes_on_for_as_long_as_the_record_does():
    on_record = ["evaluate"] + ["initial", "final"] * 3 + ["initial"]
    protocol = Protocol(problem_of(), LearningSettings(iterations=0), on_record=on_record)
    for purpose in [*on_record, "final"]:
        assert protocol.trial.purpose == purpose
        protocol.tell(roll(paper_policy()))
    assert (protocol.trial, protocol.progress.expected_rollouts) == (None, 9)


def test_the_field_study_counts_what_became_of_each_robot():
    Path("short.yaml").write_text("task: {goal: [0.3, 0], duration: 2}\nlearning: {repeats: 2}")
    size = ["--seeds", 2, "--first-seed", 5000, "--iterations", 1]
    study = ballbot("compare", "--study", "field", *size, "--config", "short.yaml")
    counts = [
        study[key] for key in ("experiments", "finished", "false_faults", "falls", "rollouts")
    ]
    assert counts == [2, 2, 0, 0, sum(run["rollouts"] for run in study["runs"])]
    assert all(
        3 <= run["rollouts"] <= 6 and run["seconds"] > 2 * run["rollouts"] for run in study["runs"]
    )
    assert [run["seed"] for run in study["runs"]] == [5000, 5001]
    assert study["runs"][0]["habits"] != study["runs"][1]["habits"]
    assert Path("studies/field.png").exists()
    held, given = np.sum(list(study["coverage"].values()), axis=0)
    assert held >= 0.85 * given > 0


def test_the_race_gives_each_methods_costs_over_the_robots_time():
    pytest.importorskip("cma")
    few = "{new_rollouts: 3, reused_rollouts: 0, repeats: 1}"
    Path("short.yaml").write_text(f"task: {{goal: [0.3, 0], duration: 2}}\nlearning: {few}")
    size = ["--seeds", 1, "--first-seed", 5001, "--iterations", 1]
    study = ballbot("compare", "--study", "race", *size, "--config", "short.yaml")
    curves = {name: runs["5001"] for name, runs in study["curves"].items()}
    assert len({tuple(curves[name][0]) for name in METHODS}) == 1
    assert curves["refit, then pi2-01"][0][0] > curves["refit"][-1][0]
    assert (study["falls"], len(study["gains_left"])) == (0, 1)
    assert Path("studies/race.png").exists()
