"""Goals and `cmd_vel` through the real nodes."""

import math
import os
import signal
import time
from pathlib import Path

import pytest
from action_msgs.msg import GoalStatus
from geometry_msgs.msg import PoseStamped, Twist, Vector3
from live import BALLBOT, Drive, Observer, ballbot, started, wait_for
from test_hardware import SILENT

from ballbot_learning.ros import topics

NODES = {"estimator", "controller", "supervisor", "navigator", "flight_recorder"}


def publisher(robot, topic):
    outlet = robot.observer.node.create_publisher(topic.type, topic.name, 1)
    robot.until(outlet.get_subscription_count)
    return outlet


def stream(outlet, forward, seconds):
    for _ in range(round(10 * seconds)):
        outlet.publish(Twist(linear=Vector3(x=forward)))
        time.sleep(0.1)


@pytest.mark.wall_clock
def test_each_interface_drives_the_robot_and_nothing_stale_does():
    with Drive(config="robot: {topics: {pose: mocap}}") as robot:
        where = ("--namespace", robot.namespace)
        velocities, goals = publisher(robot, topics.VELOCITY), publisher(robot, topics.GOAL)
        assert "not armed" in robot.outcome(robot.go(1, 0, 0)[1]).result.message
        robot.insist("arm")
        assert "no experiment" in robot.observer.send("start").message

        _, first = robot.go(3, 0, 0)
        robot.until(lambda: robot.place[0] > 0.1)
        assert "outside limits.room" in robot.outcome(robot.go(9, 0, 0)[1]).result.message
        assert not first.done()
        arrival = ballbot("go", 0.8, -0.2, 0.5, *where)
        assert "replaced" in robot.outcome(first).result.message
        assert arrival["error_distance"] < 0.03
        assert math.dist(robot.place, (0.8, -0.2)) < 0.03

        goal = PoseStamped()
        for goal.header.frame_id, goal.header.stamp.sec, said in (
            ("map", 0, "in the frame 'map'"),
            ("odom", int(time.time()) - 600, "its stamp is from before"),
        ):
            goals.publish(goal)
            robot.until(lambda said=said: said in robot.log())
        assert robot.status.phase == "balancing"
        goal.header.stamp = robot.observer.node.get_clock().now().to_msg()
        goals.publish(goal)
        robot.until(lambda: robot.place[0] < 0.7)

        stream(velocities, 0.2, 1)
        assert "cmd_vel has taken over" in robot.log()
        robot.insist("abort")
        stream(velocities, 0.2, 2.5)
        assert robot.status.phase == "balancing", "a stream that was stopped stays stopped"
        assert "cmd_vel is ignored until it pauses" in robot.log()
        assert (robot.living(), robot.balancer(), robot.status.fault) == (NODES, "controller", "")

        robot.insist("cut_torque")
        os.killpg(robot.launcher.pid, signal.SIGINT)
        assert robot.launcher.wait(20) == 0
    (incident,) = Path("runs").glob("drive_*/incidents/0000")
    assert ballbot("export", incident, "--out", "drive.csv")["rows"] > 1000
    assert ballbot("replay", incident)["topics"]["/replay/outside_pose"] > 500


@pytest.mark.wall_clock
def test_a_goal_that_is_cancelled_or_loses_a_node_ends_in_a_stop_and_is_not_taken_up_again():
    def under_way(heading):
        """Towards a far goal, at a speed from which it must be stopped."""
        handle, result = robot.go(9 * math.cos(heading), 9 * math.sin(heading), 0)
        robot.until(lambda: robot.status.phase == "driving" and robot.speed > 0.15)
        return handle, result

    def comes_to_rest():
        robot.until(lambda: robot.speed < 0.12, 8)
        assert math.hypot(*robot.place) < 7, "short of every goal"

    with Drive(config="limits: {room: {x: [-10, 10], y: [-10, 10]}}") as robot:
        robot.insist("arm")
        handle, result = under_way(math.pi)
        handle.cancel_goal_async()
        assert robot.outcome(result).status == GoalStatus.STATUS_CANCELED
        comes_to_rest()

        _, result = under_way(0)
        robot.signal("navigator", signal.SIGSTOP)
        robot.until(lambda: robot.status.phase == "balancing", 8)
        robot.signal("navigator", signal.SIGCONT)
        assert "has stalled" in robot.outcome(result).result.message
        assert (robot.balancer(), robot.status.phase) == ("controller", "balancing")

        _, result = under_way(math.pi)
        robot.signal("flight_recorder", signal.SIGKILL)
        assert "recorder has died" in robot.outcome(result).result.message
        comes_to_rest()

        _, result = under_way(math.pi / 2)
        robot.signal("controller", signal.SIGKILL)
        assert SILENT in robot.outcome(result).result.message
        assert (robot.living(), robot.balancer()) == (
            NODES - {"flight_recorder", "controller"},
            "supervisor",
        )
        comes_to_rest()
        robot.start("controller", config=robot.files)
        robot.insist("reset")
        assert (robot.balancer(), robot.status.phase) == ("controller", "balancing")

        _, result = under_way(-math.pi / 2)
        robot.signal("supervisor", signal.SIGKILL)
        assert "no supervisor" in robot.outcome(result).result.message
        comes_to_rest()
        assert robot.living() == {"estimator", "navigator"}
        assert (robot.balancer(), robot.upright) == ("controller", True)


def test_a_paused_simulation_is_driven_and_then_goes_on_learning(short):
    with (
        started(*BALLBOT, "learn", *short, "--run", "run", "--namespace", "paused") as run,
        Observer("/sim/paused") as observer,
    ):
        wait_for(Path("run/rollouts/0000").exists)
        assert observer.send("pause").success
        assert ballbot("go", -0.2, 0.1, "--namespace", "/sim/paused")["error_distance"] < 0.03
        assert observer.send("start").success
        assert run.wait(60) == 0
