"""The launch files under the real `ros2 launch`."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from live import ROOT, Observer, Rehearsal, alive, ballbot, children, started, wait_for
from test_experiment import saved, summary_of
from test_hardware import NODES

from ballbot_learning.bags.reader import Bag
from ballbot_learning.bags.robot_messages import RobotMessages
from ballbot_learning.bags.rollout_messages import decode
from ballbot_learning.robot.state import PITCH, ROLL
from ballbot_learning.ros import topics
from ballbot_learning.runs.run import Run

pytestmark = pytest.mark.skipif(not shutil.which("ros2"), reason="ros2 launch is not installed")
LAUNCH = ["ros2", "launch", "ballbot_learning"]


@pytest.mark.parametrize(("separate", "processes"), [("false", 1), ("true", 7)])
def test_launch_gives_the_commands_result_in_a_namespace_and_leaves_nothing(
    finished, short, separate, processes
):
    arguments = [f"config:={short[1]}", "iterations:=1", "repeats:=2", "namespace:=lab", "run:=run"]
    with started(*LAUNCH, "learn.launch.py", *arguments, f"separate:={separate}") as launcher:
        wait_for(saved, why=Path("output.log").read_text)
        nodes = children(launcher)
        assert launcher.wait(200) == 0
        assert len(nodes) == processes
        assert not any(map(alive, nodes.values()))
    assert "/sim/lab" in Path("output.log").read_text()
    assert Run(Path("run")).records == Run(finished).records


def test_two_robots_run_side_by_side_in_a_launch_file_that_includes_ours(short):
    """`left` finishes first, and `right` goes on."""
    tf = topics.Topic("/tf", pytest.importorskip("tf2_msgs.msg").TFMessage)
    Path("long.yaml").write_text("learning: {iterations: 1, repeats: 1}")
    Path("brief.yaml").write_text("learning: {iterations: 0, repeats: 1}")
    files = [f"left:={short[1]},brief.yaml", f"right:={short[1]},long.yaml"]
    with (
        Observer() as observer,
        started("ros2", "launch", ROOT / "examples/two_robots.launch.py", *files) as launcher,
    ):
        transforms, names = observer.watch(tf), set()

        def has_ended():
            """Discovery may take longer than a rollout, so the topics are noted all along."""
            names.update(name for name, _ in observer.node.get_topic_names_and_types())
            return launcher.poll() is not None

        wait_for(has_ended, why=Path("output.log").read_text)
        assert launcher.returncode == 0, Path("output.log").read_text()
    assert {"/sim/left/sensors/imu", "/sim/right/sensors/imu", "/sim/left/motors"} <= names
    assert not [name for name in names if name.endswith(("imu/data", "wheel_torque/commands"))]
    frames = {(t.header.frame_id, t.child_frame_id) for _, m in transforms for t in m.transforms}
    assert frames == {("left/odom", "left/base_link"), ("right/odom", "right/base_link")}
    summaries = [summary_of(run) for run in Path("runs").glob("2*")]
    assert sorted((each["finished"], each["counted"]) for each in summaries) == [
        (True, 3),
        (True, 7),
    ]


def test_a_run_that_fails_makes_launch_fail(short):
    Path("fault.yaml").write_text("simulator: {faults: [{kind: wheel_nan, time: 1}]}")
    with started(*LAUNCH, "learn.launch.py", f"config:={short[1]},fault.yaml") as launcher:
        assert launcher.wait(100) == 1
    assert "wheel_1 has no finite" in Path("output.log").read_text()


@pytest.mark.parametrize(
    ("argument", "named"),
    [("plant:=hardware", "complete robot section"), ("use_sim_time:=true", "use_sim_time is not")],
)
def test_a_mistake_starts_nothing(argument, named):
    done = subprocess.run([*LAUNCH, "learn.launch.py", argument], capture_output=True, text=True)
    assert done.returncode
    assert named in done.stdout + done.stderr
    assert "process started" not in done.stdout


@pytest.mark.wall_clock
def test_launch_neither_stops_for_a_dead_node_nor_escalates_after_ctrl_c():
    def launcher(robot, files):
        arguments = [f"config:={files[0]},{files[1]}", f"namespace:={robot.namespace}", "run:=run"]
        return [*LAUNCH, "learn.launch.py", "plant:=hardware", *arguments]

    with Rehearsal(launcher=launcher) as robot:
        robot.in_rollout()
        nodes = children(robot.launcher)
        robot.signal("controller", signal.SIGKILL)
        robot.until(lambda: robot.status.fault)
        os.killpg(robot.launcher.pid, signal.SIGINT)
        time.sleep(12)
        assert (robot.living(), robot.balancer()) == (
            NODES - {"controller", "learner", "navigator"},
            "supervisor",
        )
        assert robot.upright
        robot.insist("cut_torque")
        robot.launcher.wait(20)
        assert not any(map(alive, nodes.values()))


@pytest.mark.wall_clock
def test_the_replay_launch_file_ends_with_its_recording(finished):
    """The observer may be discovered late, so only the end is compared."""
    bag = finished / "rollouts/0000"
    with Observer("/replay") as observer:
        states = observer.watch(topics.STATE)
        with started(*LAUNCH, "replay.launch.py", f"bag:={bag}", "rate:=0.4") as launcher:
            assert launcher.wait(60) == 0
    *_, last = (
        decode(topic, m.data) for topic, m in RobotMessages(Bag(bag)) if topic is topics.STATE
    )
    live = states[-1][1]
    assert live.header.stamp == last.header.stamp
    assert live.state[[ROLL, PITCH]] == pytest.approx(last.state[[ROLL, PITCH]], abs=0.005)


def test_a_users_method_learns_under_launch_and_its_run_resumes_and_replays(short):
    plugin = ROOT / "examples/own_method.py"
    learn = [*LAUNCH, "learn.launch.py", "run:=run", f"plugin:={plugin}"]
    with started(
        *learn, f"config:={short[1]}", "method:=RandomSearch", "iterations:=2", "repeats:=1"
    ):
        wait_for(Path("run/rollouts/0002").exists, why=Path("output.log").read_text)
    assert not summary_of(Path("run"))["finished"]
    with started(*learn, "resume:=true") as launcher:
        assert launcher.wait(200) == 0, Path("output.log").read_text()
    assert (summary_of(Path("run"))["counted"], summary_of(Path("run"))["finished"]) == (9, True)
    (update,) = ballbot("replay", "run", "--plugin", plugin)["updates"]
    assert (update["policies"], update["deviation"]) == (9, pytest.approx(0, abs=1e-9))


@pytest.mark.wall_clock
def test_the_drive_launch_file_takes_goals_and_velocities_from_the_ros2_command():
    with Observer("/sim") as observer, started(*LAUNCH, "drive.launch.py") as launcher:
        truth = observer.watch(topics.TRUTH)
        goal = ["/sim/go_to", "ballbot_learning/action/GoTo", "{pose: {pose: {position: {x: 1}}}}"]
        assert "SUCCEEDED" in subprocess.check_output(
            ["ros2", "action", "send_goal", *goal], text=True
        )
        assert 0.125 * truth[-1][1].state[6] == pytest.approx(1, abs=0.03)
        twist = ["/sim/cmd_vel", "geometry_msgs/msg/Twist", "{linear: {y: 0.3}}"]
        subprocess.run(["ros2", "topic", "pub", "-r", "10", "-t", "30", *twist], check=True)
        time.sleep(4)
        assert 0.125 * truth[-1][1].state[8] == pytest.approx(0.3 * 3.4, abs=0.1)
        nodes = children(launcher)
        os.killpg(launcher.pid, signal.SIGINT)
        assert launcher.wait(20) == 0
    assert not any(map(alive, nodes.values()))
