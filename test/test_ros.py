"""What ROS users expect of a node: remapping, frames, timers, and an untouched environment."""

import ast
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from live import BALLBOT, ROOT, Observer, node_command, started, wait_for
from test_experiment import saved

from ballbot_learning.bringup.dds import CONFINED
from ballbot_learning.bringup.graph import exit_code
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.ros import topics
from ballbot_learning.ros.arrivals import arrival_times
from ballbot_learning.ros.publisher_watch import PublisherWatch, count_senders

EXTENDED = """
from std_msgs.msg import Empty
from ballbot_learning.ros.node import BallbotNode
from ballbot_learning.bringup.node_process import run

class Extended(BallbotNode):
    node_name = "extended"

    def __init__(self, loop):
        super().__init__(loop)
        self.timer = self.create_timer(0.01, self.on_timer)

    def on_timer(self):
        self.destroy_timer(self.timer)
        self.create_subscription(Empty, "ping", lambda _: self.guard.trigger(), 1)
        self.guard = self.create_guard_condition(self.on_first_signal)
        ping = self.create_publisher(Empty, "ping", 1)
        self.create_timer(0.01, lambda: ping.publish(Empty()))

raise SystemExit(run([Extended]))
"""


def test_a_nodes_own_timers_subscriptions_and_guard_conditions_are_served():
    subprocess.run([sys.executable, "-P", "-c", EXTENDED], check=True, timeout=60)


def test_a_node_that_hangs_in_its_teardown_ends_and_has_not_failed():
    spinning = "    def destroy_node(self):\n        any(iter(int, 1))\n\nraise SystemExit"
    script = EXTENDED.replace("raise SystemExit", spinning)
    done = subprocess.run([sys.executable, "-P", "-c", script], timeout=60)
    assert (done.returncode, exit_code(done.returncode)) == (-signal.SIGALRM, 0)


def test_use_sim_time_is_refused_by_name():
    done = subprocess.run(
        node_command("learner", use_sim_time="true"), capture_output=True, text=True
    )
    assert done.returncode == 1
    assert done.stderr.startswith("error: use_sim_time is not supported")


def test_importing_the_nodes_leaves_the_environment_alone():
    script = (
        "import os, rclpy; before = dict(os.environ)\n"
        "from ballbot_learning.nodes import estimator, recorder\n"
        "from ballbot_learning.bringup import graph, start\n"
        "from ballbot_learning.ros.share import share; assert share().is_dir()\n"
        "assert os.environ == before"
    )
    plain = {k: v for k, v in os.environ.items() if k not in CONFINED and "THREADS" not in k}
    subprocess.run([sys.executable, "-P", "-c", script], check=True, env=plain)


def test_topics_and_frames_are_the_users_and_a_simulation_still_reaches_no_driver(short):
    Path("topics.yaml").write_text("robot: {topics: {imu: /imu, joints: wheels, command: /effort}}")
    options = ["--config", "topics.yaml", "--tf-frame-prefix", "bot", "--base-frame-id", "body"]
    with Observer("/sim") as observer, started(*BALLBOT, "learn", *short, *options, "--run", "run"):
        odometry, markers = observer.watch(topics.ODOMETRY), observer.watch(topics.MARKERS)
        wait_for(lambda: saved() and odometry and markers, why=Path("output.log").read_text)
        names = dict(observer.node.get_topic_names_and_types()).keys()
    assert {"/sim/imu", "/sim/wheels", "/sim/effort"} <= names
    assert {name for name in names if not name.startswith("/sim/")} == {
        "/parameter_events",
        "/rosout",
    }
    last = odometry[-1][1]
    assert (last.header.frame_id, last.child_frame_id) == ("bot/odom", "bot/body")
    assert {marker.header.frame_id for marker in markers[-1][1].markers} == {"bot/odom"}
    for covariance in (last.pose.covariance, last.twist.covariance):
        assert np.linalg.eigvalsh(covariance.reshape(6, 6)).min() > 0


@pytest.mark.parametrize("offset", [0, -3600, 0.3])
def test_arrivals_follow_from_the_senders_times_whatever_its_clock(offset):
    chance = random.Random(0)
    for take in 1e4 + 0.05 * np.arange(20):
        arrivals = np.arange(take - 0.05, take - 0.005, 0.005) + chance.uniform(0, 0.004)
        found = arrival_times((arrivals + offset).tolist(), take - 0.05, take)
        assert found == pytest.approx(arrivals, abs=0.01 if offset else 1e-9)
        assert np.diff(found) == pytest.approx(0.005)


@pytest.mark.parametrize("target", ["/wheel_torque/commands", "/effort"])
def test_no_remapping_takes_a_simulations_torque_to_a_real_driver(target):
    command = [
        *node_command("controller", "/sim", plant="rough"),
        "-r",
        f"{topics.TORQUE.name}:={target}",
    ]
    with Observer() as observer, started(*command):
        listed = observer.node.get_topic_names_and_types
        wait_for(lambda: "/sim/control" in dict(listed()))
        (name,) = wait_for(lambda: [n for n, kinds in listed() if "MultiArray" in kinds[0]])
    assert name.startswith("/sim/")


@pytest.mark.parametrize(("count", "expected"), [(0, 0), (1, 1), (401, 1), (801, 2)])
def test_without_sequence_numbers_the_rate_tells_how_many_speak(count, expected):
    times = np.linspace(0, 2e9, count)
    infos = [{"publication_sequence_number": None, "source_timestamp": time} for time in times]
    assert count_senders(infos, 200) == expected


def test_a_publisher_is_foreign_on_a_remapped_topic_too_but_only_once_it_speaks():
    remapping = ["--ros-args", "-r", "wheel_torque/commands:=effort"]
    with Observer(arguments=remapping) as ours, Observer() as theirs:
        watch = PublisherWatch(ours.node, topics.driver_names(Robot()), 0, 200)
        torque = theirs.node.create_publisher(topics.TORQUE.type, "effort", 1)
        imus = [theirs.node.create_publisher(topics.IMU.type, "imu/data", 1) for _ in range(2)]

        def look_while(*speaking):
            for _ in range(5):
                for publisher in speaking:
                    publisher.publish(publisher.msg_type())
                time.sleep(0.01)
            return watch.look(own_speakers=0)

        assert not wait_for(lambda: (found := look_while(imus[0])).text and found).speaks
        wait_for(lambda: not look_while(imus[0]).text, 10)
        wait_for(lambda: look_while(*imus).speaks, 10)
        assert "/imu/data" in look_while(*imus).text
        wait_for(lambda: not look_while(imus[1]).text, 10)
        wait_for(lambda: look_while(torque).speaks, 10)
        assert "on /effort: it has 1 where 0 may be (/observer)" in look_while(torque).text


@pytest.mark.parametrize(
    ("release", "builds"), [("humble", False), ("jazzy", True), ("kilted", True)]
)
def test_the_build_says_that_it_needs_jazzy(release, builds):
    cmake = shutil.which("cmake", path=f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    command, environment = [cmake, "-P", ROOT / "cmake/distribution.cmake"], {"ROS_DISTRO": release}
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert (done.returncode == 0, "Jazzy or later" in done.stderr) == (builds, not builds)


def test_package_xml_names_every_library_that_is_imported():
    manifest = (ROOT / "package.xml").read_text().lower()
    for path in (ROOT / "ballbot_learning").rglob("*.py"):
        for node in (
            ()
            if path.parent.name in ("action", "msg", "srv")
            else ast.walk(ast.parse(path.read_text()))
        ):
            names = [node.module] if isinstance(node, ast.ImportFrom) else []
            names += [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            for root in {name.partition(".")[0] for name in names} - sys.stdlib_module_names:
                assert root.lower() in manifest, path
