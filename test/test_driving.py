"""Goals and velocities, judged on the simulator's true state."""

import math
import re
from dataclasses import replace

import numpy as np
import pytest
from abuse import drive_at_random
from helpers import BALLIP, KUGLE, ROB311, armed, paper_policy, rig_with, run_for, run_until

from ballbot_learning import Config, Rig, learn
from ballbot_learning.control.mode import Mode
from ballbot_learning.control.reference import Reference
from ballbot_learning.control.room import Room
from ballbot_learning.control.trajectory import Trajectory
from ballbot_learning.driving.goal import Goal
from ballbot_learning.driving.goal_planner import GoalPlanner
from ballbot_learning.driving.navigator import STALLED, Navigator
from ballbot_learning.errors import ConfigError, RefusedError
from ballbot_learning.robot.state import PHI_X, PHI_Y, YAW, BallAnglePose, speed, tilt
from ballbot_learning.safety.driving import Situation
from ballbot_learning.safety.phase import Phase
from ballbot_learning.simulation.settings import Fault

TURNED = Config().updated({"simulator": {"heading": 2}})


def true_pose(rig, config=TURNED):
    state = BallAnglePose(yaw=config.simulator.heading).express(rig.plant.state)
    radius = config.robot.ball.radius
    return np.array([radius * state[PHI_X], radius * state[PHI_Y], state[YAW]])


def test_it_goes_to_poses_that_count_from_where_it_was_armed_also_after_a_rollout():
    rig = Rig(TURNED)
    rig.go_to(1, -0.5, 1)
    assert true_pose(rig) == pytest.approx([1, -0.5, 1], abs=0.03)
    assert not rig.rollout(paper_policy()).aborted
    rig.go_to(2, 1)
    assert true_pose(rig) == pytest.approx([2, 1, 0], abs=0.03)
    assert rig.pose == pytest.approx(true_pose(rig), abs=0.02)


def test_a_velocity_counts_in_the_headings_frame_and_the_robot_stops_afterwards():
    rig = Rig(TURNED)
    rig.drive(0, 0, math.pi / 4, 2)
    rig.balance(3)
    rig.drive(0.3, -0.2, 0, 3)
    before = true_pose(rig)
    rig.drive(0.3, -0.2, 0, 2)
    assert (true_pose(rig) - before) / 2 == pytest.approx([0.2, 0.3, 0], abs=0.02)
    rig.balance(4)
    assert true_pose(rig) == pytest.approx([1, 1.5, math.pi / 2], abs=0.05)
    assert (rig.supervisor.phase, rig.supervisor.control.mode) == (Phase.BALANCING, Mode.BALANCE)


@pytest.mark.parametrize("robot", [Config(), KUGLE], ids=["rezero", "kugle"])
def test_abrupt_commands_keep_within_the_limits_and_the_room(robot):
    config = robot.updated({"limits": {"room": {"x": [-1, 1.5], "y": [-0.6, 1]}}})
    rig, random, clearances = Rig(config, "contact"), np.random.default_rng(7), []
    for _ in range(8):
        command = random.uniform(-3, 3, 3) * [1, 1, random.integers(2)]
        for _ in range(random.integers(1, 40)):
            rig.drive(*command, 0.1)
            clearances.append(config.limits.room.clearance(*true_pose(rig, config)[:2]))
            assert tilt(rig.plant.state) < 0.6 * config.limits.tilt
    assert 0.05 < min(clearances) < 0.3, "it has been driven at a wall"
    assert (rig.supervisor.fault, rig.loop.standby.in_charge) == ("", False)


def test_without_its_supervisor_the_controller_stops_the_robot():
    rig = Rig()
    rig.drive(0.5, 0, 0, 3)
    rig.supervisor.order(Phase.DRIVING, Mode.DRIVE, velocity=(0.5, 0, 0))
    rig.tick()
    rig.loop.freeze("supervisor")
    for _ in range(1000):
        rig.tick()
    assert rig.loop.controller.mode is Mode.BALANCE
    assert speed(rig.plant.state, 0.125) < 0.05
    assert true_pose(rig, Config())[0] == pytest.approx(0.5 * 3.5, abs=0.05)


def test_what_cannot_be_driven_is_refused_and_the_robot_stays_up():
    rig = Rig()
    with pytest.raises(RefusedError, match=r"\(9, 0\) m is outside limits.room"):
        rig.go_to(9, 0)
    with pytest.raises(RefusedError, match="not finite"):
        rig.go_to(0, 0, math.nan)
    with pytest.raises(RefusedError, match="not finite"):
        rig.drive(math.inf, 0, 0, 1)
    with pytest.raises(ConfigError, match="duration"):
        rig.drive(0.1, 0, 0, math.inf)
    for policy, said in ((None, "needs a Policy"), (paper_policy().moved(math.nan), "not finite")):
        with pytest.raises(RefusedError, match=said):
            rig.rollout(policy)
    rig.balance(1)
    assert (rig.supervisor.control.mode, rig.falls) == (Mode.BALANCE, 0)


def test_a_pause_of_the_imu_delays_a_drive_and_does_not_end_it():
    pauses = [{"kind": "imu_silent", "time": time, "duration": 0.1} for time in (3, 16)]
    rig = Rig(TURNED.updated({"simulator": {"faults": pauses}}))
    rig.go_to(3, 0)
    assert true_pose(rig) == pytest.approx([3, 0, 0], abs=0.1)
    assert rig.time < 17, "the second pause is still to come"
    rig.drive(0, 0.2, 0, 8)
    assert speed(rig.plant.state, 0.125) == pytest.approx(0.2, abs=0.02)


def sent(rig, *pose):
    rig.loop.navigator.go_to(goal := Goal(*pose))
    return goal


def at_speed(rig, *pose):
    """Arm, send a goal, and stop ticking once the robot is fast."""
    run_for(armed(rig), 0.7)
    goal = sent(rig, *pose)
    run_until(rig, lambda: speed(rig.plant.state, 0.125) > 0.45)
    return goal


@pytest.mark.parametrize("config", [KUGLE, ROB311, BALLIP], ids=["torque", "voltage", "velocity"])
def test_goals_cancellations_and_velocities_at_random_break_no_limit(config):
    worst = drive_at_random(config, 40, seed=1)
    assert (worst["fault"], worst["falls"], worst["standby"]) == ("", 0, False)
    assert worst["true clearance"] > 0


def test_a_goal_costs_about_what_learning_it_would():
    task = {"task": {"goal": [2, 0.5], "duration": 5}}
    config = Config().updated(
        task, {"learning": {"method": "refit", "iterations": 1, "repeats": 1}}
    )
    result = learn(config)
    rig = Rig(result.config)
    rig.go_to(0, 0, 0, 3)
    sent(rig, 2, 0.5, 0, 5)
    run_until(rig, lambda: rig.supervisor.phase is Phase.DRIVING)
    steps = [(step.estimate.time, step.estimate.state, step.torque) for step in run_for(rig, 5)]
    assert config.cost()(Trajectory.from_samples(steps)) < 1.1 * result.summary["final_cost"]


def test_a_new_goal_takes_over_in_mid_motion_without_a_stop_or_a_jolt():
    first = at_speed(rig := rig_with(), 4, 0)
    second = sent(rig, 3, 2, 1)
    steps = run_for(rig, 2)
    assert "replaced" in first.problem
    assert min(speed(step.estimate.state, 0.125) for step in steps) > 0.4
    assert np.abs(np.diff([step.reference for step in steps], axis=0))[:, :4].max() < 0.02
    run_until(rig, lambda: second.done)
    assert (second.problem, rig.pose) == ("", pytest.approx((3, 2, 1), abs=0.03))


@pytest.mark.parametrize("ending", ["cancel", "navigator", "supervisor"])
def test_a_goal_that_is_cancelled_or_not_renewed_stops_gently_and_for_good(ending):
    goal = at_speed(rig := rig_with(), 4.5, 0)
    rig.loop.navigator.cancel() if ending == "cancel" else rig.loop.freeze(ending)
    states = np.array([step.estimate.state for step in run_for(rig, 7)])
    assert max(map(tilt, states)) < math.radians(6)
    assert 0.125 * (states[:, PHI_X].max() - states[-1, PHI_X]) < 0.05, "it does not swing back"
    rig.loop.freeze()
    run_for(rig, 3)
    assert goal.problem
    assert 0.125 * rig.plant.state[PHI_X] == pytest.approx(0.125 * states[-1, PHI_X], abs=0.05)
    assert rig.pose[0] < 3.5
    assert (rig.loop.controller.mode, rig.loop.standby.in_charge) == (Mode.BALANCE, False)


def test_a_route_that_lapses_at_any_moment_ends_gently_before_a_wall_just_behind_its_goal():
    robot, limits = Config().robot, Config().limits
    planner = GoalPlanner(robot, robot, limits, Config().task.weights)
    route = planner.route([0.0] * 10, BallAnglePose(3 / 0.125), 5.4)
    for lapse in np.arange(0.25, 6, 0.25):
        reference = Reference(robot, replace(limits, room=Room(x=(-1, 3.1))))
        reference.track(BallAnglePose(), replace(route, departure=0.1))
        reference.until = lapse
        states = np.array([reference.at(time, 0).state for time in np.arange(0, 12, 0.02)])
        assert reference.arrived
        assert 0.125 * states[:, PHI_X].max() < 3.05
        assert max(map(tilt, states)) < 1.05 * max(map(tilt, route.states))


def test_a_stream_of_velocities_that_outlasts_a_fault_must_pause_before_it_counts_again():
    def stream(forward, seconds):
        for _ in range(10 * seconds):
            rig.loop.navigator.command((forward, 0, 0), rig.time)
            run_for(rig, 0.1)

    rig = armed(rig_with())
    stream(0.1, 2)
    rig.supervisor.latch("a fault")
    stream(0.1, 1)
    rig.supervisor.reset()
    stream(0.1, 2)
    assert rig.supervisor.phase is Phase.BALANCING
    rig.loop.navigator.go_to(Goal(4, 0, 0, 1))
    run_for(rig, 0.03)
    rig.loop.navigator.command((0.1, 0, 0), rig.time + 2)
    assert rig.loop.navigator.ignoring, "the time that planning took was no pause"
    stream(0, 1)
    stream(0.1, 1)
    assert rig.supervisor.phase is Phase.DRIVING


def test_a_goal_that_waited_behind_the_planning_of_another_does_not_outlive_an_abort():
    run_for(rig := armed(rig_with()), 0.7)
    sent(rig, 1, 0)
    run_until(rig, lambda: rig.supervisor.phase is Phase.DRIVING)
    rig.supervisor.abort()
    run_until(rig, lambda: not rig.loop.navigator.goal)
    assert "stopped the robot" in sent(rig, 2, 0).problem
    run_for(rig, 0.3)
    assert not sent(rig, 2, 0).problem


def test_a_push_on_the_way_is_caught_and_the_goal_is_still_reached():
    goal = at_speed(rig := rig_with(config=Config().updated({"limits": {"effort": 0.25}})), 2.5, 0)
    rig.plant.inject(Fault("push", duration=0.15, force=(0, 130)))
    run_until(rig, lambda: rig.supervisor.phase is Phase.BALANCING, 1)
    run_until(rig, lambda: goal.done)
    assert (goal.problem, rig.supervisor.fault, rig.falls) == ("", "", 0)


def test_a_robot_that_is_pushed_out_of_the_room_can_be_sent_back():
    rig = armed(rig_with(config=Config().updated({"limits": {"room": {"x": [-1, 0.3]}}})))
    rig.plant.inject(Fault("push", duration=0.5, force=(40, 0)))
    run_until(rig, lambda: "left limits.room" in rig.supervisor.fault)
    rig.supervisor.reset()
    run_until(rig, lambda: rig.loop.navigator.situation.ready)
    assert rig.pose[0] > 0.3
    rig.go_to(0, 0)
    assert rig.pose == pytest.approx((0, 0, 0), abs=0.03)


def test_a_steady_curve_is_followed():
    rig = Rig(Config().updated({"limits": {"room": {"x": [-3, 3], "y": [-3, 3]}}}))
    rig.drive(0.4, 0.1, 0.7, 6)
    for _ in range(5):
        rig.drive(0.4, 0.1, 0.7, 0.5)
        own = BallAnglePose.of(rig.plant.state).express(rig.plant.state)
        assert math.dist((0.125 * own[PHI_X + 1], 0.125 * own[PHI_Y + 1]), (0.4, 0.1)) < 0.03


def test_a_duration_that_is_too_short_is_refused_with_one_that_works():
    rig = Rig()
    with pytest.raises(RefusedError, match=r"in 3 s .*limits.tilt") as refusal:
        rig.go_to(3, 1, duration=3)
    assert rig.pose == pytest.approx((0, 0, 0), abs=0.1)
    rig.go_to(3, 1, duration=float(re.search(r"([\d.]+) s works", str(refusal.value))[1]))
    assert true_pose(rig, Config()) == pytest.approx([3, 1, 0], abs=0.03)


def test_turning_on_a_slope_neither_moves_the_robot_nor_looks_like_weak_motors():
    rig = Rig(Config().updated({"simulator": {"habits": {"slope": [0.035, 0]}}}))
    rig.go_to(1.5, 0)
    before = rig.supervisor.guards.observer.drives.strengths
    for _ in range(30):
        rig.drive(0, 0, 0.8, 0.3)
        assert math.dist(rig.pose[:2], (1.5, 0)) < 0.08
    rig.go_to(0, 1, 3)
    assert rig.supervisor.guards.observer.drives.strengths == pytest.approx(before, abs=0.1)


def test_a_route_along_a_wall_stays_in_the_room_where_heavy_rotors_would_bend_it():
    robot, radius = ROB311.robot, ROB311.robot.ball.radius
    planner = GoalPlanner(robot, robot, ROB311.limits, ROB311.task.weights)
    start, goal = (
        BallAnglePose(1.85 / radius, 0, -4.5),
        BallAnglePose(1.85 / radius, 1.1 / radius, -2.4),
    )
    assert radius * planner.route(start.at_rest(), goal).states[:, PHI_X].max() < 1.97


@pytest.mark.parametrize(("steady_time", "problem"), [(0.03, ""), (2.0, STALLED)])
def test_a_goal_outlasts_a_jump_of_the_estimates_time_but_no_real_gap(steady_time, problem):
    config = Config()
    navigator = Navigator(config.robot, config.limits, config.task.weights)
    navigator.step(Situation(0.5, obstacle=""))
    navigator.go_to(goal := Goal(1, 0, 0))
    navigator.step(Situation(2.5, steady_time, obstacle=""))
    assert (goal.problem, goal.done) == (problem, bool(problem))


def test_a_goal_outlasts_a_short_takeover_by_a_standby_that_was_started_earlier():
    rig = rig_with()
    rig.loop.freeze()
    clock = rig.loop.standby.estimator._clock
    clock.time, clock.stamped = clock.time + 5, clock.stamped + 5
    goal = at_speed(rig, 2.5, 0)
    rig.loop.freeze("controller")
    run_for(rig, 0.15)
    assert rig.loop.standby.in_charge
    rig.loop.freeze()
    run_until(rig, lambda: goal.done)
    assert (goal.problem, rig.supervisor.fault, rig.loop.standby.in_charge) == ("", "", False)
    assert rig.pose == pytest.approx((2.5, 0, 0), abs=0.03)
