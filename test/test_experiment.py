"""Simulated experiments through the real nodes, in lock-step."""

import json
import math
import os
import random
import shutil
import signal
import time
from pathlib import Path

import numpy as np
import pytest
from helpers import contents
from live import BALLBOT, ROOT, Observer, alive, ballbot, children, started, wait_for

from ballbot_learning import learn, load_config
from ballbot_learning.bags.rollout_messages import decode
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.robot.state import PHI_X, PHI_Y, tilts
from ballbot_learning.ros import topics
from ballbot_learning.ros.driver_messages import seconds
from ballbot_learning.runs.earlier import earlier_recordings
from ballbot_learning.runs.incidents import incidents, motion_in
from ballbot_learning.runs.playback import messages
from ballbot_learning.runs.run import Run


def summary_of(run):
    return json.loads((Path(run) / "summary.json").read_text())


def saved(run="run"):
    return sorted(Path(run).glob("rollouts/[0-9]*/record.json"))


def test_the_summary_holds_means_over_the_verdicts_rollouts(finished):
    summary, records = summary_of(finished), Run(finished).records
    assert [record.purpose for record in records[-4:]] == ["initial", "final"] * 2
    assert summary["initial_cost"] == pytest.approx((records[-4].cost + records[-2].cost) / 2)
    assert summary["final_cost"] == pytest.approx((records[-3].cost + records[-1].cost) / 2)
    assert summary["true_final_cost"] == pytest.approx(summary["final_cost"], rel=0.1)
    assert summary["true_final_cost"] != summary["final_cost"]
    assert summary["curve"] == [records[0].cost, records[4].cost]
    counts = [
        summary[key] for key in ("format_version", "finished", "rollouts", "aborted", "falls")
    ]
    assert counts == [2, True, 9, 0, 0]


def test_separate_processes_give_the_same_result_however_they_are_scheduled(finished, short):
    command = [*BALLBOT, "learn", *short, "--separate", "--namespace", "lab"]
    with Observer("/sim/lab") as observer, started(*command) as launcher:
        odometry, markers = observer.watch(topics.ODOMETRY), observer.watch(topics.MARKERS)
        health = observer.watch(topics.DIAGNOSTICS._replace(name="diagnostics"))
        wait_for(lambda: saved("runs/latest"))
        nodes = children(launcher)
        assert len(nodes) == 7
        outside = {
            name
            for name, _ in observer.node.get_topic_names_and_types()
            if not name.startswith("/sim/lab/")
        }
        assert outside == {"/parameter_events", "/rosout"}
        for pid in nodes.values():
            os.kill(pid, signal.SIGSTOP)
            time.sleep(0.3)
            os.kill(pid, signal.SIGCONT)
        assert launcher.wait(200) == 0
    assert not any(map(alive, nodes.values()))
    assert Run(Path("runs/latest")).records == Run(finished).records
    recorded = messages(finished, Robot())
    truth = (decode(topic, message.data) for topic, message in recorded if topic is topics.TRUTH)
    true = {round(message.stamp, 3): message.state for message in truth}
    errors = [
        math.dist(0.125 * true[stamp][[PHI_X, PHI_Y]], (pose.position.x, pose.position.y))
        for pose, stamp in ((m.pose.pose, round(seconds(m.header.stamp), 3)) for _, m in odometry)
        if stamp in true
    ]
    assert len(errors) > 100
    assert max(errors) < 0.005
    assert max(message.pose.pose.position.x for _, message in odometry) > 0.15
    assert {marker.ns for marker in markers[-1][1].markers} == {"ball", "body", "plan", "room"}
    assert {message.status[0].name for _, message in health} == {
        "/sim/lab/estimator",
        "/sim/lab/supervisor",
    }


def test_a_saved_policy_is_executed_on_its_own_task(finished):
    result = ballbot("execute", finished / "policy.json", "--plant", "ideal", "--repeats", 2)
    assert len(result["costs"]) == 2
    assert result["costs"][0] == pytest.approx(result["costs"][1], rel=0.1)
    assert Run(Path("runs/latest")).config.task == Run(finished).config.task


def test_files_are_laid_over_a_policys_own_settings_and_another_task_is_refused():
    Path("light.yaml").write_text("robot: {body: {mass: 15}}\ntask: {goal: [0.3, 0], duration: 2}")
    Path("slow.yaml").write_text("limits: {speed: 1}")
    Path("far.yaml").write_text("task: {goal: [1, 0]}")
    ballbot("plan", "--config", "light.yaml", "--out", "policy.json")
    config = Run(Path(ballbot("execute", "policy.json", "--config", "slow.yaml")["run"])).config
    assert (config.robot.body.mass, config.limits.speed) == (15, 1)
    refusal = ballbot("execute", "policy.json", "--config", "far.yaml", fails=True)
    assert "task.goal was [0.3, 0.0]" in refusal["error"]


def test_ctrl_c_while_the_nodes_start_is_quiet():
    with started(*BALLBOT, "learn") as launcher:
        wait_for(lambda: children(launcher))
        os.killpg(launcher.pid, signal.SIGINT)
        assert launcher.wait(60) == 130
    assert "Traceback" not in Path("output.log").read_text()


def test_refit_starts_from_earlier_bags_and_another_method_from_its_policy(finished, short):
    twice = ["--bags", finished, "--bags", finished / "rollouts/0000"]
    refit = ballbot("learn", *short, "--method", "refit", *twice, "--run", "refit")
    assert Run(Path("refit")).earlier_rollouts == 9
    assert refit["final_cost"] < refit["initial_cost"]
    assert "mm forward" in Path("refit/report.html").read_text()
    assert len(earlier_recordings([finished], load_config("refit/robot.yaml"), "rough")) == 9
    chained = ballbot("learn", "--start", "refit", "--iterations", 0, "--repeats", 1)
    assert chained["initial_cost"] == pytest.approx(refit["final_cost"], rel=0.25)


def test_a_policy_from_refit_is_screened_on_the_fitted_robot_and_runs_on_the_same_plant():
    """On the first model, which has no friction, this policy tilts past the limit."""
    refit = ballbot("learn", "--method", "refit", "--iterations", 2, "--repeats", 1, "--run", "run")
    assert ballbot("execute", "run")["costs"] == pytest.approx([refit["final_cost"]], rel=0.15)
    first_model = ["--config", ROOT / "config/rezero.yaml"]
    assert "robot.yaml" in ballbot("execute", "run", *first_model, fails=True)["error"]


def test_refit_tries_nothing_on_a_plant_that_is_its_model(short):
    result = ballbot("learn", *short, "--method", "refit", "--plant", "ideal", "--repeats", 1)
    assert (result["finished"], result["falls"], result["rollouts"]) == (True, 0, 3)


def test_a_simulated_fault_ends_the_run_with_its_name_and_a_report(short):
    Path("fault.yaml").write_text("simulator: {faults: [{kind: wheel_nan, wheel: 2, time: 3}]}")
    result = ballbot("learn", *short, "--config", "fault.yaml", "--run", "<b>run", fails=True)
    assert "wheel_2" in result["error"]
    assert not result["finished"]
    report = Path("<b>run/report.html").read_text()
    assert "wheel_2 has no finite" in report
    assert "<b>" not in report


def test_the_flight_recorder_saves_the_half_minute_before_a_fall_between_rollouts():
    Path("shove.yaml").write_text(
        "simulator: {faults: [{time: 42, duration: 0.5, force: [0, 500]}]}\n"
        "limits: {room: {y: [-9, 9]}}"
    )
    result = ballbot(
        "learn", "--config", "shove.yaml", "--iterations", 1, "--run", "run", fails=True
    )
    assert (result["falls"], result["aborted"], result["excluded"]) == (1, 0, 0)
    run = Run(Path("run"))
    (incident,) = incidents(run)
    assert incident.cause.endswith("the robot fell; then the torque was cut")
    times, states, torque_times, torques = motion_in(incident, run.config)
    assert times[0] == pytest.approx(-30, abs=0.02)
    assert 3 <= times[-1] + 0.01 < 4
    assert tilts(states)[times < -1].max() < 0.2 < 0.5 < tilts(states)[-1]
    assert np.array_equal(torque_times[torque_times < 0], times[times < 0])
    assert not torques[-5:].any()
    assert torque_times[-1] < 0.5, "as on hardware, the topic is silent after the last zeros"
    report = Path("run/report.html").read_text()
    assert "The motion around this incident" in report
    assert "robot fell; then the torque was cut" in report
    assert len(ballbot("replay", incident.path)["rollouts"]) == 2


def test_a_run_is_never_overwritten(finished, short):
    before = contents(finished)
    assert "--resume" in ballbot("learn", *short, "--run", finished, fails=True)["error"]
    assert contents(finished) == before


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ("robot: {body: {mass: 20}}", "robot.body.mass was 18.66 and is now 20.0"),
        ("task: {goal: [0.4, 0]}", "task.goal was [0.3, 0.0] and is now [0.4, 0.0]"),
    ],
)
def test_resuming_with_another_robot_or_task_is_refused(finished, short, change, named):
    Path("change.yaml").write_text(change)
    shutil.copytree(finished, "run")
    arguments = [*short, "--config", "change.yaml", "--run", "run", "--resume"]
    assert named in ballbot("learn", *arguments, fails=True)["error"]


def test_two_processes_cannot_share_a_run_and_ctrl_c_leaves_it_resumable():
    with started(*BALLBOT, "learn", "--run", "run", "--namespace", "lab") as first:
        wait_for(saved)
        assert "in use" in ballbot("learn", "--run", "run", "--resume", fails=True)["error"]
        os.killpg(first.pid, signal.SIGINT)
        assert first.wait(60) == 130
    assert (
        f"--resume --run {Path('run').resolve()} --namespace lab" in Path("output.log").read_text()
    )
    assert "not finished" in Path("run/report.html").read_text()
    with started(*BALLBOT, "learn", "--run", "run", "--resume", log="again.log"):
        wait_for(lambda: "in the namespace" in Path("again.log").read_text())
    assert "in the namespace /sim/lab" in Path("again.log").read_text()


def test_a_run_killed_at_random_moments_loses_and_repeats_no_saved_rollout(finished, short):
    chance, kept, resume = random.Random(0), {}, []
    for kill in range(3):
        with started(*BALLBOT, "learn", *short, "--run", "run", *resume) as launcher:
            wait_for(lambda kept=kept: len(saved()) > len(kept))
            time.sleep(chance.uniform(0, 0.8))
            nodes = children(launcher)
            (os.killpg if kill % 2 else os.kill)(launcher.pid, signal.SIGKILL)
            wait_for(lambda nodes=nodes: not any(map(alive, nodes.values())), 5)
        kept, resume = {path: path.read_bytes() for path in saved()} | kept, ["--resume"]
    result = ballbot("learn", "--run", "run", "--resume")
    assert all(path.read_bytes() == content for path, content in kept.items())
    assert [r.purpose for r in Run(Path("run")).counted] == [
        r.purpose for r in Run(finished).records
    ]
    assert result["finished"]
    assert result["excluded"] <= 3
    assert ballbot("replay", "run")["updates"][0]["deviation"] < 1e-9


def test_a_discarded_rollout_is_repeated_and_the_learner_forgets_it(short):
    with (
        Observer("/sim") as observer,
        started(*BALLBOT, "learn", *short, "--run", "run") as launcher,
    ):
        status = observer.watch(topics.STATUS)
        wait_for(lambda: len(saved()) >= 2)
        assert observer.send("pause").success
        wait_for(lambda: status[-1][1].phase == "balancing")
        wait_for(lambda: observer.send("discard").success)
        assert observer.send("start").success
        assert launcher.wait(120) == 0
    run = Run(Path("run"))
    (discarded,) = (record for record in run.records if record.result == "discarded")
    assert run.policy(discarded.id + 1).parameters == pytest.approx(
        run.policy(discarded.id).parameters
    )
    assert (len(run.counted), summary_of("run")["rollouts"]) == (9, 10)
    assert "discarded by the operator" in Path("run/report.html").read_text()


def test_send_says_when_nobody_listens():
    assert "no supervisor" in ballbot("send", "arm", fails=True)["error"]


def test_a_run_whose_rollouts_all_abort_fails_after_a_few_and_says_why(short):
    Path("slow.yaml").write_text(
        "limits: {speed: 0.36}\nsimulator: {robot: {body: {center_of_mass: [0.006, 0, 0.1956]}}}"
    )
    result = ballbot(
        "learn", *short, "--iterations", 3, "--config", "slow.yaml", "--run", "run", fails=True
    )
    assert result["error"].startswith("no usable policy: all 5 rollouts were aborted; the last: ")
    assert "limits." in result["error"]
    assert (result["rollouts"], result["curve"], result["verdict"]) == (5, [None, None], None)
    assert "limits." in Path("run/report.html").read_text()
    executed = ballbot("execute", "run", fails=True)
    assert executed["error"].startswith("1 of 1 rollouts were aborted; the last: ")
    assert (executed["costs"], executed["final_cost"]) == ([None], None)


def test_a_simulation_counts_the_fall_that_follows_a_cut_though_no_sensor_shows_it(short):
    faults = "[{kind: joints_silent, time: 7}, {kind: imu_nan, time: 8.5}]"
    Path("fault.yaml").write_text(f"simulator: {{faults: {faults}}}")
    result = ballbot("learn", *short, "--config", "fault.yaml", fails=True)
    assert (result["falls"], "joint_states is silent" in result["error"]) == (1, True)
    assert learn(load_config(short[1], "fault.yaml")).summary["falls"] == 1


def test_another_robots_rollouts_are_refused_by_their_difference(finished, short):
    options = [*short, "--method", "refit", "--bags", finished]
    kugle = ballbot("learn", *options, "--config", ROOT / "config/kugle.yaml", fails=True)["error"]
    assert "another robot" in kugle
    assert "robot.wheels.radius was 0.064 and is now 0.05" in kugle
    real = ["--plant", "hardware", "--config", ROOT / "config/rezero.yaml", "--namespace", "real"]
    one_bag = [*options[:-1], finished / "rollouts/0000"]
    refusal = ballbot("learn", *real, *one_bag, fails=True)["error"]
    assert "the plant was rough and is now hardware" in refusal
    assert not Path("runs").exists()
