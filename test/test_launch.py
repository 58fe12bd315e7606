"""The launch files under the real `ros2 launch`."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from live import Observer, Rehearsal, alive, children, started, wait_for
from test_experiment import saved

from ballbot_learning.recording.bag_reader import Bag
from ballbot_learning.recording.run import Run
from ballbot_learning.recording.scan import Scan
from ballbot_learning.recording.take import decode
from ballbot_learning.robot.state import PITCH, ROLL
from ballbot_learning.wire import topics

pytestmark = pytest.mark.skipif(not shutil.which("ros2"), reason="ros2 launch is not installed")
LAUNCH = ["ros2", "launch", "ballbot_learning"]


def test_launch_gives_the_commands_result_in_a_namespace_and_leaves_nothing(finished, short):
    arguments = [f"config:={short[1]}", "iterations:=1", "repeats:=2", "namespace:=lab", "run:=run"]
    with started(*LAUNCH, "learn.launch.py", *arguments) as launcher:
        wait_for(saved, why=Path("output.log").read_text)
        nodes = children(launcher)
        assert launcher.wait(200) == 0
        assert len(nodes) == 6
        assert not any(map(alive, nodes.values()))
    assert "/sim/lab" in Path("output.log").read_text()
    assert Run(Path("run")).records == Run(finished).records


def test_a_mistake_starts_nothing():
    done = subprocess.run(
        [*LAUNCH, "learn.launch.py", "plant:=hardware"], capture_output=True, text=True
    )
    assert done.returncode
    assert "complete robot section" in done.stdout + done.stderr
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
    *_, last = (decode(topic, m.data) for topic, m in Scan(Bag(bag)) if topic is topics.STATE)
    live = states[-1][1]
    assert live.header.stamp == last.header.stamp
    assert live.state[[ROLL, PITCH]] == pytest.approx(last.state[[ROLL, PITCH]], abs=0.005)
