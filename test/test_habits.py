"""The ordinary habits of real drivers, drives and floors, alone and mixed; and broken drivers."""

import functools
import math
import random

import numpy as np
import pytest
from helpers import KUGLE, Tampered, armed, in_rollout, problem_of, rig_with, run_for, run_until

from ballbot_learning import Config, ImuSample, JointRateSample, JointSample, Rig, learn
from ballbot_learning.control.disturbance import DisturbanceObserver
from ballbot_learning.control.mode import Mode
from ballbot_learning.errors import RefusedError
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.robot.state import PHI_X, PHI_Y
from ballbot_learning.safety.phase import Phase
from ballbot_learning.simulation.settings import Fault
from ballbot_learning.studies.robots import DRIVER_HABITS, mixture, ordinary_habits

HABITS = ordinary_habits(random.Random(0), Config().robot)
FREQUENT = {"failed_reads": 120, "gyro_spikes": 120}


@functools.cache
def learned():
    """A policy that suits `rough`, and its true cost there with clean sensors."""
    result = learn(
        Config().updated({"learning": {"method": "refit", "iterations": 1, "repeats": 1}})
    )
    return result.policy, true_cost(Rig(), result.policy)


def true_cost(rig, policy):
    for _ in range(2):
        rig.rollout(policy)
        rig.start_here()
    return np.mean([record.true_cost for record in rig.records if record.result.counts])


def distance(rig):
    return 0.125 * math.hypot(rig.plant.state[PHI_X], rig.plant.state[PHI_Y])


@pytest.mark.parametrize(
    "habit",
    [
        *(HABITS[name] for name in DRIVER_HABITS),
        FREQUENT,
        FREQUENT | {"velocities_only": True, "encoder_counts": 400, "refresh": [0.02, 0.015, 0.01]},
        {"vibration": [30, 30, 30]},
        {"vibration": [90, 90, 90]},
        {key: value for name in DRIVER_HABITS for key, value in HABITS[name].items()},
    ],
    ids=lambda habit: ",".join(habit)[:40],
)
def test_a_habit_of_the_drivers_costs_little(habit):
    policy, clean = learned()
    assert true_cost(rig_with(attended=False, habits=habit), policy) < 1.15 * clean


def test_coarse_encoders_at_1_khz_cost_little():
    policy, clean = learned()
    fast = Config().updated({"robot": {"imu": {"rate": 1000}}})
    rig = rig_with(attended=False, config=fast, habits={"encoder_counts": 1000})
    rig.rollout(policy)
    assert rig.records[0].true_cost < 1.15 * clean


def test_the_simulator_has_the_habits_that_it_is_given():
    habits = {"split_joints": True, "lost_samples": 0.1, "stall": 0.04, "joint_jitter": 0.002}
    plant = rig_with(habits=habits | {"failed_reads": 600}).plant
    periods = [(plant.step([0, 0, 0]), plant.time) for _ in range(12_000)]
    joints = [(s, time) for samples, time in periods for s in samples if isinstance(s, JointSample)]
    assert {len(sample.names) for sample, _ in joints} == {1}
    assert len(joints) / 36_000 == pytest.approx(0.9, abs=0.01)
    assert np.std([s.stamp - time for s, time in joints]) == pytest.approx(0.00115, rel=0.05)
    assert 26 < max(len(samples) for samples, _ in periods) <= 36
    assert np.mean([s.positions[0] != 0 for s, _ in joints]) == pytest.approx(0.033, abs=0.006)


@pytest.mark.parametrize("plant", ["rough", "contact"])
def test_stiction_holds_a_wheel_where_the_planners_formula_lets_it_creep(plant):
    def turn(torque):
        simulator = rig_with(plant=plant, habits={"stiction": 0.3}).plant
        for _ in range(60):
            joints, _ = simulator.step([torque] * 3)
        return abs(sum(joints.positions))

    # Smoothed over 0.3 rad/s, this friction would let the three creep by 0.1 rad.
    assert turn(0.15) < 0.01
    assert turn(0.5) > 0.3


@pytest.mark.parametrize("config", [Config(), KUGLE], ids=["rezero", "kugle"])
@pytest.mark.parametrize("plant", ["rough", "contact"])
def test_it_holds_its_place_on_a_slope_and_says_how_steep_that_is(plant, config):
    rig = rig_with(plant=plant, config=config, habits={"slope": [-0.021, -0.028]})
    assert max(distance(rig) for _ in range(200) if [rig.balance(0.1)]) < 0.1
    said = rig.supervisor.conditions()
    assert float(said.split()[-1].rstrip("°")) == pytest.approx(2, abs=0.4), said


def test_a_sinking_battery_and_unequal_motors_are_shown_and_made_up_for():
    policy, clean = learned()
    gains = [1.2, 0.8, 1]
    rig = rig_with(
        attended=False, habits={"battery": 0.7, "battery_time": 20, "motor_gains": gains}
    )
    for _ in range(4):
        assert not rig.rollout(policy).aborted
    # The plant's own gain is 0.92, and it is 10% heavier than its model.
    expected = 0.7 * 0.92 / 1.1 * np.array(gains)
    assert rig.supervisor.guards.observer.drives.strengths == pytest.approx(expected, abs=0.06)
    assert float(rig.supervisor.conditions().split()[2].rstrip("%")) == pytest.approx(59, abs=4)
    assert rig.records[-1].cost < 1.3 * clean


@pytest.mark.parametrize("config", [Config(), KUGLE], ids=["rezero", "kugle"])
def test_a_weak_battery_is_known_before_the_first_rollout_depends_on_it(config):
    habits = {"battery": 0.7, "battery_time": 0, "slope": [0.02, -0.028], "stiction": 0.1}
    rig = in_rollout(
        rig_with(plant="contact", config=config, habits=habits), 0, problem_of(config).design.policy
    )
    assert rig.supervisor.guards.observer.drives.strengths == pytest.approx([0.59] * 3, abs=0.1)
    run_for(rig, 10)
    assert (rig.supervisor.fault, rig.falls, rig.loop.standby.in_charge) == ("", 0, False)


def test_a_robot_that_is_pushed_out_of_the_room_stops_the_run_and_can_be_brought_back():
    config = Config().updated({"limits": {"room": {"y": [-0.3, 3]}}})
    rig = rig_with(config=config)
    rig.balance(3)
    rig.plant.inject(Fault("push", duration=0.5, force=(0, -40)))
    steps = run_for(rig, 6)
    assert rig.supervisor.fault.startswith("the robot left limits.room at (")
    assert (steps[-1].mode, rig.loop.standby.in_charge) == (Mode.BALANCE, False)
    rig.supervisor.reset()
    rig.supervisor.start()
    run_until(rig, lambda: rig.supervisor.phase is Phase.READY)
    assert distance(rig) < 0.15


@pytest.mark.parametrize("seed", range(4))
def test_an_experiment_finishes_under_a_mixture(seed):
    config = Config().updated(mixture(seed)[0], {"learning": {"method": "refit", "repeats": 1}})
    summary = learn(config.updated({"learning": {"iterations": 2}}), "contact").summary
    assert (summary["finished"], summary["problem"], summary["falls"]) == (True, "", 0)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("fault", "within", "named"),
    [
        (Fault("motor_dead", wheel=1), 0.3, "motor of wheel_1"),
        (Fault("motor_reversed", wheel=2), 0.7, "motor of wheel_2"),
        (Fault("motors_swapped", wheel=3), 0.7, "motor of wheel_"),
        (Fault("wheel_nan", wheel=3), 0.1, "wheel_3 has no finite"),
        (Fault("wheel_frozen", wheel=2), 0.1, "wheel_2 is frozen"),
        (Fault("wheel_frozen", wheel=1), 0.15, "wheel_1 is frozen"),  # It turns slowly.
        (Fault("joints_silent"), 0.1, "joint_states is silent"),
        (Fault("joints_frozen"), 0.1, "is frozen"),
        (Fault("imu_frozen"), 0.1, "the IMU is frozen"),
    ],
    ids=lambda value: getattr(value, "kind", ""),
)
def test_a_real_fault_is_named_under_a_mixture(fault, within, named, seed):
    """The times are for Rezero and Kugle. A slower wheel is missed later."""
    config, (drawn, habits) = (Config(), KUGLE)[seed % 2], mixture(seed)
    sized = ordinary_habits(random.Random(seed), config.robot)
    mixed = {key: value for name in habits for key, value in sized[name].items()}
    config = config.updated({"simulator": drawn["simulator"] | {"habits": mixed}})
    rig = in_rollout(Rig(config, "contact", attended=True), 1.5, problem_of(config).design.policy)
    rig.plant.inject(fault)
    if fault.kind == "motor_dead":  # It shows once it is asked for twice what friction may take.
        supervisor, most = rig.supervisor, 0.2 * config.robot.torque_limit
        run_until(rig, lambda: supervisor.fault or abs(supervisor.control.torque[0]) > most, 1)
    # A drive's filtered velocity takes a while to come to a stop.
    run_for(
        rig,
        within
        + 0.2 * (fault.kind in ("wheel_frozen", "joints_frozen") and "velocities only" in habits),
    )
    assert named in rig.supervisor.fault


def zeros_at_10_hz(sample, time):
    foreign = isinstance(sample, JointSample) and round(200 * time) % 20 == 0
    return [sample, sample._replace(positions=[0, 0, 0])] if foreign else [sample]


def other_clock(sample, time):
    return [sample._replace(stamp=time + 1e6) if isinstance(sample, JointSample) else sample]


def joint_stamps_at_double_pace(sample, time):
    return [sample._replace(stamp=2 * time) if isinstance(sample, JointSample) else sample]


def gyro_and_accelerometer_in_turn(sample, time):
    if not isinstance(sample, ImuSample):
        return [sample]
    return [sample._replace(**{("gyro", "acceleration")[round(200 * time) % 2]: (0, 0, 0)})]


def zero_velocities(sample, time):
    return [JointRateSample(*sample, [0, 0, 0]) if isinstance(sample, JointSample) else sample]


def zero_positions():
    last = [0, 0, 0]

    def change(sample, time):
        if isinstance(sample, ImuSample):
            return [sample]
        rates = 200 * np.subtract(sample.positions, last)
        last[:] = sample.positions
        return [JointRateSample(sample.stamp, sample.names, [0, 0, 0], rates.tolist())]

    return change


def swapped_in_transit():
    held = []

    def change(sample, time):
        if round(200 * time) % 7 == 0:
            held.append(sample)
            return []
        late = [old for old in held if type(old) is type(sample)]
        held[:] = [old for old in held if old not in late]
        return [sample, *late]

    return change


@pytest.mark.parametrize(
    "change",
    [
        zeros_at_10_hz,
        other_clock,
        joint_stamps_at_double_pace,
        gyro_and_accelerometer_in_turn,
        zero_velocities,
        zero_positions(),
        swapped_in_transit(),
    ],
    ids=lambda change: change.__qualname__.partition(".")[0],
)
def test_a_broken_driver_is_borne(change):
    policy, clean = learned()
    rig = Rig(Config(), Tampered(change, plant="rough"))
    assert rig.rollout(policy).score(problem_of().cost) < 1.2 * clean
    rig.balance(3)
    assert rig.plant.inner.falls == 0


@pytest.mark.parametrize(
    ("change", "named"),
    [
        *(
            (lambda s, time, pace=pace: [s._replace(stamp=pace * time)], f"run at {pace:g} times")
            for pace in (0.001, 0.5, 2, 10)
        ),
        (lambda s, _: [s._replace(gyro=(0, 0, 0)) if isinstance(s, ImuSample) else s], "placeh"),
        (lambda s, _: [] if isinstance(s, ImuSample) else [s], "imu/data is silent"),
    ],
)
def test_a_broken_driver_is_refused_by_name_before_arming(change, named):
    plant = Tampered(change, plant="rough")
    summary = learn(Config(), plant).summary
    assert named in summary["problem"]
    assert plant.inner.state == pytest.approx([0] * 10), "it was never let go"
    with pytest.raises(RefusedError, match=named):
        Rig(Config(), Tampered(change, plant="rough"), attended=True).balance(1)


def test_a_slow_drive_with_much_friction_does_not_chatter():
    plant = {"drive": {"delay": 0.025, "lag": 0.02}}
    rig = armed(rig_with(plant="ideal", robot=plant, habits={"stiction": 0.3, "slope": [0.02, 0]}))
    run_for(rig, 10)
    assert np.abs([step.torque for step in run_for(rig, 5)]).max() < 1
    assert not rig.supervisor.fault


def test_the_estimate_of_the_drives_stays_sound_for_hours():
    """Rounding in its covariance must not build up: that spins the robot, and drops it."""
    drives, random = DisturbanceObserver(Robot()).drives, np.random.default_rng(0)
    for step in range(80_000):
        if step % 10 == 0:
            commands, rates = random.normal(0, 0.3, 3), random.normal(0, 1, 3)
            directions = np.tanh(rates / 0.3)
            torques = 0.9 * commands - 0.05 * directions
            signals = np.array([torques, commands, directions, rates, 1 - directions**2])
        drives.update(signals, 0.09, driving=step % 70 < 45)
    assert drives.strengths == pytest.approx([0.9] * 3, abs=0.01)
    assert all(0 < error < 0.05 for error in drives.strength_errors)
