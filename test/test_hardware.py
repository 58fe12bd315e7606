"""`plant hardware` with real processes and real signals, on the wall clock."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from live import BALLBOT, ROOT, Observer, Rehearsal, alive, ballbot, children, started, wait_for
from std_msgs.msg import Float64MultiArray

from ballbot_learning.ros import topics

pytestmark = pytest.mark.wall_clock
SHORT_TASK = "task: {goal: [0.3, 0], duration: 2}\n"
SHORT = Rehearsal.TOLERANT + SHORT_TASK
NODES = {"estimator", "controller", "supervisor", "navigator", "learner", "recorder"}
SILENT = "the controller or the estimator is silent, so the supervisor balances the robot"
VIEWER = """
import rclpy, sys
from ballbot_learning.ros import topics as t
rclpy.init()
node = rclpy.create_node("viewer", namespace=sys.argv[1])
for each in t.TORQUE, t.STATUS, t.TELEMETRY, t.ODOMETRY, t.STATE, t.CONTROL, t.COMMAND:
    node.create_subscription(each.type, each.name, print, each.qos(1000))
rclpy.spin(node)
"""


def test_an_experiment_from_arming_to_cutting_the_torque_with_an_imu_on_its_raw_topic():
    options = ("--method", "refit", "--iterations", 1, "--repeats", 1)
    drivers = "robot: {topics: {imu: imu/data_raw}}\nsimulator: {raw_imu: true}"
    with Rehearsal(*options, config=SHORT, drivers=drivers) as robot:
        robot.until(lambda: robot.status.waiting_for == "waiting for arm")
        assert robot.living() == NODES
        assert (
            "not armed"
            in ballbot("send", "start", "--namespace", robot.namespace, fails=True)["error"]
        )
        assert not robot.torques
        assert ballbot("send", "arm", "--namespace", robot.namespace)["success"]
        robot.until(lambda: robot.status.waiting_for == "waiting for start")
        robot.insist("start")
        robot.until(lambda: robot.summary["finished"], 120)
        time.sleep(1)
        assert (robot.balancer(), robot.status.fault) == ("controller", "")
        assert robot.status.conditions.startswith("drives at ")
        assert robot.upright
        robot.insist("cut_torque")
        assert robot.launcher.wait(20) == 0
        assert list(robot.torques[-1][1].data) == [0, 0, 0]
        assert (robot.summary["counted"], robot.summary["falls"]) == (4, 0)
        assert robot.summary["findings"]
        assert robot.incidents() == ["the torque was cut"]
    for rollout in ballbot("replay", "run")["rollouts"]:
        assert rollout["cost"] == pytest.approx(rollout["recorded_cost"], rel=1e-6)


@pytest.mark.parametrize("node", ["controller", "estimator"])
def test_the_supervisor_takes_over_from_a_killed_node_and_a_restarted_one_obeys_no_old_command(
    node,
):
    with Rehearsal(robot="kugle") as robot:
        rollout = robot.in_rollout(0.8)
        robot.signal(node, signal.SIGKILL)
        assert robot.until(lambda: robot.status.fault) == SILENT
        assert (robot.living(), robot.balancer()) == (NODES - {node}, "supervisor")
        assert robot.until(robot.incidents) == [SILENT]
        assert robot.record(rollout)["result"] == "excluded"
        assert "silent" in robot.observer.send("reset").message
        controls = robot.observer.watch(topics.CONTROL)
        robot.start(node)
        robot.until(lambda: len(controls) > 200)
        assert not any(any(message.torque) for _, message in list(controls))
        assert robot.status.standby
        robot.insist("reset")
        robot.until(lambda: any(controls[-1][1].torque) and not robot.status.standby)
        time.sleep(1)
        assert (robot.balancer(), robot.status.fault) == ("controller", "")
        assert robot.upright


def test_a_frozen_supervisor_says_that_its_standby_is_unfit_and_then_takes_over():
    with Rehearsal(config=Rehearsal.TOLERANT + "simulator: {raw_imu: true}") as robot:
        robot.in_rollout(0.5)
        robot.signal("supervisor", signal.SIGSTOP)
        time.sleep(2)
        robot.signal("supervisor", signal.SIGCONT)
        time.sleep(0.3)
        robot.signal("controller", signal.SIGKILL)
        assert robot.until(lambda: robot.status.fault) == SILENT
        time.sleep(3)
        assert (robot.living(), robot.balancer()) == (NODES - {"controller"}, "supervisor")
        assert (robot.status.fault, robot.status.standby_unfit) == (SILENT, False)
        assert "not fit to take over" in robot.log()
        assert robot.upright


def test_a_stall_is_flagged_or_excluded_and_a_controller_that_wakes_does_not_fight():
    with Rehearsal(config=SHORT_TASK) as robot:
        for stall, result in ((0.02, "completed"), (0.2, "excluded")):
            rollout = robot.in_rollout(0.8)
            robot.signal("controller", signal.SIGSTOP)
            time.sleep(stall)
            robot.signal("controller", signal.SIGCONT)
            record = robot.record(rollout)
            assert (record["result"], bool(record["reason"])) == (result, True)
            assert (robot.balancer(), robot.status.fault) == ("controller", "")
        robot.signal("controller", signal.SIGSTOP)
        assert robot.until(lambda: robot.status.fault) == SILENT
        controls = robot.observer.watch(topics.CONTROL)
        robot.signal("controller", signal.SIGCONT)
        robot.until(lambda: len(controls) > 200)
        # If it was frozen in the middle of a step, it finishes that one.
        assert {message.mode for _, message in list(controls)[1:]} == {controls[0][1].YIELD}
        assert (robot.living(), robot.balancer()) == (NODES, "supervisor")
        assert robot.upright


def test_without_a_supervisor_the_policy_ends_in_balancing_and_a_new_one_starts_disarmed():
    with Rehearsal(config=SHORT) as robot:
        robot.in_rollout(0.5)
        controls = robot.observer.watch(topics.CONTROL)
        for node in ("supervisor", "navigator", "learner", "recorder"):
            robot.signal(node, signal.SIGKILL)
        time.sleep(3)
        assert controls[-1][1].mode == controls[-1][1].BALANCE
        assert (robot.living(), robot.balancer()) == ({"estimator", "controller"}, "controller")
        robot.start("supervisor")
        robot.until(lambda: robot.status.phase == "disarmed")
        time.sleep(1)
        assert (robot.balancer(), robot.status.fault) == ("controller", "")
        assert robot.upright
        robot.insist("cut_torque")
        robot.until(lambda: controls[-1][1].mode == controls[-1][1].OFF, 2)


@pytest.mark.parametrize("first", [signal.SIGINT, signal.SIGHUP])
def test_a_signal_aborts_into_balancing_and_only_a_later_one_cuts_the_torque(first):
    with Rehearsal() as robot:
        rollout = robot.in_rollout(0.8)
        nodes = children(robot.launcher)
        os.killpg(robot.launcher.pid, first)
        time.sleep(0.2)
        os.killpg(robot.launcher.pid, signal.SIGINT)
        assert robot.record(rollout)["result"] == "excluded"
        time.sleep(2)
        os.killpg(robot.launcher.pid, signal.SIGHUP)
        os.killpg(robot.launcher.pid, signal.SIGTSTP)
        time.sleep(1)
        assert robot.living() == NODES - {"learner", "navigator"}
        assert (robot.balancer(), robot.status.fault) == ("controller", "")
        assert robot.upright
        assert "Hold it" in robot.log()
        if first == signal.SIGINT:
            os.killpg(robot.launcher.pid, signal.SIGINT)
        else:
            robot.insist("cut_torque")
        robot.launcher.wait(20)
        assert list(robot.torques[-1][1].data) == [0, 0, 0]
        assert not any(map(alive, nodes.values()))
        assert (robot.run / "report.html").exists()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP])
def test_without_a_supervisor_a_signal_leaves_the_controller_balancing(number):
    with Rehearsal(config=SHORT) as robot:
        robot.in_rollout(0.5)
        robot.signal("supervisor", signal.SIGKILL)
        os.killpg(robot.launcher.pid, number)
        time.sleep(3)
        assert robot.living() == {"estimator", "controller", "recorder"}
        assert robot.balancer() == "controller"
        assert robot.until(robot.incidents) == ["the supervisor fell silent"]
        assert robot.upright


def test_a_pause_of_the_imu_zeroes_the_torque_and_a_long_one_latches_a_fault():
    with Rehearsal() as robot:
        imus = robot.observer.watch(topics.IMU)
        rollout = robot.in_rollout(3)
        robot.observer.set("simulator", "fault", "{kind: imu_silent, duration: 0.15}")
        assert robot.record(rollout)["result"] == "excluded"
        time.sleep(1.5)
        assert robot.upright
        assert (robot.balancer(), robot.status.fault) == ("controller", "")
        robot.observer.set("simulator", "fault", "{kind: imu_silent}")
        robot.until(lambda: "IMU" in robot.status.fault)
        # The drivers hold the last torque, so silence is not enough: a zero must come in time.
        *_, held = (
            sent.data for arrival, sent in list(robot.torques) if arrival < imus[-1][0] + 0.1
        )
        assert not any(held)
        assert not any(map(any, robot.torques_since(imus[-1][0] + 0.1)))
        assert list(robot.torques[-1][1].data) == [0, 0, 0]


def test_only_a_foreign_publisher_that_speaks_bars_arming_or_stops_the_run():
    with Rehearsal() as robot:
        node, count_senders = robot.observer.node, []
        node.create_timer(0.05, lambda: [each.publish(each.msg_type()) for each in count_senders])
        robot.until(lambda: robot.status.waiting_for == "waiting for arm")
        node.create_publisher(topics.IMU.type, topics.IMU.name, 1)
        for topic in (topics.TORQUE, topics.CLOCK._replace(name="/clock")):
            count_senders[:] = [node.create_publisher(topic.type, topic.name, 1)]
            waiting = f"{topic.name}: it has .* \\(.*/observer.*\\)$"
            robot.until(lambda waiting=waiting: re.search(waiting, robot.status.waiting_for))
            assert re.search(waiting, robot.observer.send("arm").message)
        count_senders.clear()
        robot.insist("arm")
        time.sleep(2.5)
        assert (robot.balancer(), robot.status.fault) == ("controller", "")
        count_senders.append(node.create_publisher(Float64MultiArray, topics.TORQUE.name, 1))
        assert "foreign" in robot.until(lambda: robot.status.fault)
        assert (robot.living(), robot.balancer()) == (NODES, "controller")
        second = ["--config", "run/config.yaml", "--namespace", robot.namespace]
        assert (
            "another experiment"
            in ballbot("learn", "--plant", "hardware", *second, fails=True)["error"]
        )


def test_a_frozen_viewer_does_not_hold_up_control():
    """With the default `limits.gap`, a late step would leave a reason in the record."""
    with (
        Rehearsal(config=SHORT_TASK) as robot,
        started(sys.executable, "-u", "-c", VIEWER, robot.namespace, log="viewer.log") as viewer,
    ):
        robot.until(lambda: os.path.getsize("viewer.log"))
        viewer.send_signal(signal.SIGSTOP)
        first = robot.in_rollout()
        # The machine itself may be late once. A viewer that holds up control does so every time.
        assert any(robot.record(first + later)["reason"] == "" for later in range(2))


def test_a_rehearsal_is_one_command_and_keeps_to_its_namespace_under_any_middleware():
    Path("short.yaml").write_text(SHORT + "learning: {iterations: 0, repeats: 1}")
    files = ["--config", ROOT / "config/rezero.yaml", "--config", "short.yaml", "--run", "run"]
    command = [*BALLBOT, "learn", "--plant", "hardware", "--rehearse", *files]
    other = os.environ | {"RMW_IMPLEMENTATION": "rmw_cyclonedds_cpp"}
    with Observer("/sim") as observer, started(*command, env=other) as launcher:
        status, log = observer.watch(topics.STATUS), Path("output.log").read_text
        wait_for(lambda: status and status[-1][1].waiting_for == "waiting for arm", why=log)
        nodes = children(launcher)
        assert nodes.keys() == NODES | {"simulator"}
        names = dict(observer.node.get_topic_names_and_types())
        assert [name for name in names if "torque" in name] == ["/sim/wheel_torque/commands"]
        wait_for(Path("run/summary.json").exists)
        assert observer.send("arm").success
        time.sleep(1)
        os.killpg(launcher.pid, signal.SIGINT)
        time.sleep(1.5)
        assert {name for name, pid in nodes.items() if not alive(pid)} == {"learner", "navigator"}
        assert (status[-1][1].phase, status[-1][1].fault) == ("balancing", "")
        assert observer.send("cut_torque").success
        assert launcher.wait(20) == 130
    assert "--resume" in log()
    assert "--rehearse" in log()


@pytest.mark.skipif(os.geteuid() != 0, reason="mounting a small disk needs root")
def test_on_a_full_disk_the_robot_waits_and_the_rollout_is_saved_once_there_is_room(tmp_path):
    (tmp_path / "run").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", "run"]).returncode:
        pytest.skip("this machine allows no mount")
    try:
        with Rehearsal(config=SHORT) as robot:
            rollout = robot.in_rollout(0.5)
            (robot.run / "filler").write_bytes(bytes(shutil.disk_usage("run").free - 50_000))
            robot.until(lambda: "No space left" in robot.status.waiting_for)
            assert json.loads((robot.run / "summary.json").read_text())["rollouts"] == 0
            (robot.run / "filler").unlink()
            assert robot.record(rollout)["result"] == "completed"
            robot.until(lambda: robot.status.phase == "rollout")
    finally:
        subprocess.run(["umount", "--lazy", "run"], check=True)
