"""What real IMU and encoder drivers do, and the response to each."""

import itertools
import math

import numpy as np
import pytest
from helpers import (
    KUGLE,
    Tampered,
    armed,
    in_rollout,
    paper_policy,
    peak_torque,
    problem_of,
    rig_with,
    run_for,
    run_until,
)

from ballbot_learning.control.mode import Mode
from ballbot_learning.errors import RefusedError
from ballbot_learning.experiment.config import Config
from ballbot_learning.experiment.rig import Rig
from ballbot_learning.robot import rotation
from ballbot_learning.robot.samples import JointSample
from ballbot_learning.robot.state import PHI_X, PHI_X_RATE, PITCH, ROLL, positions, tilt
from ballbot_learning.safety.outcomes import RolloutResult
from ballbot_learning.safety.phase import Phase
from ballbot_learning.simulation.settings import Fault
from ballbot_learning.studies.robots import mixture


def drive(rig):
    """The paper's task: the rollout, its tilt error (degrees RMS) and its odometry error."""
    rollout = rig.rollout(paper_policy())
    error = rollout.trajectory.states - rig.truth.states
    tilt_error = math.degrees(np.sqrt(np.mean(error[:, ROLL] ** 2 + error[:, PITCH] ** 2)))
    assert not rollout.aborted
    return rollout, tilt_error, np.linalg.norm(positions(error, 0.125)[-1])


@pytest.fixture(scope="module")
def clean():
    return drive(rig_with(attended=False))[0]


def test_raw_imu_on_the_contact_plant_with_an_unknown_gyro_bias():
    rig = rig_with(
        {"kind": "gyro_bias", "value": 0.005}, plant="contact", attended=False, raw_imu=True
    )
    _, tilt_error, drift = drive(rig)
    print(f"tilt error {tilt_error:.3f} degrees, odometry error {drift / math.hypot(3, 1):.2%}")
    assert tilt_error < 0.3
    assert drift < 0.02 * math.hypot(3, 1)
    assert rig.loop.estimator.attitude.bias == pytest.approx((0.005, -0.005, 0.005), abs=0.0015)


@pytest.mark.parametrize("kind", ["zero_orientation", "identity_orientation"])
def test_a_placeholder_orientation_is_never_read_as_upright(kind):
    assert drive(rig_with({"kind": kind}, attended=False))[1] < 0.3
    rig = rig_with({"kind": kind})
    rig.plant.handle("tilt_forward")
    assert math.degrees(run_for(rig, 4)[-1].estimate.state[PITCH]) == pytest.approx(30, abs=1)


@pytest.mark.parametrize("kind", ["no_gravity", "zero_acceleration", "acceleration_in_g"])
def test_a_useless_accelerometer_leaves_the_quaternion_or_is_refused(kind):
    assert drive(rig_with({"kind": kind}, attended=False))[1] < 0.1
    rig = rig_with({"kind": kind}, raw_imu=True)
    assert np.isfinite([step.estimate.state for step in run_for(rig, 3)]).all()
    with pytest.raises(RefusedError, match="reports g" if "in_g" in kind else "include gravity"):
        rig.supervisor.arm()


@pytest.mark.parametrize(
    ("fault", "raw"),
    [
        ({"kind": "orientation_outlier", "value": 1.0}, False),
        ({"kind": "orientation_norm"}, False),
        ({"kind": "zero_acceleration"}, True),
        ({"kind": "imu_nan"}, False),
        ({"kind": "imu_nan"}, True),
        ({"kind": "stamp_jump", "value": 1000, "duration": 100}, False),
        ({"kind": "stamp_jump", "value": -5, "duration": 100}, True),
    ],
)
def test_one_bad_sample_gives_no_kick(fault, raw):
    rig = armed(rig_with({"time": 6, "duration": 0.005, **fault}, raw_imu=raw))
    run_for(rig, 5)
    assert peak_torque(run_for(rig, 3)) < 0.45
    assert not rig.supervisor.fault


@pytest.mark.parametrize(
    ("kind", "named"), [("orientation_outlier", "disagrees"), ("orientation_norm", "unit norm")]
)
def test_a_lasting_bad_quaternion_is_named_and_the_robot_stays_up(kind, named):
    rig = in_rollout(rig_with())
    rig.plant.inject(Fault(kind))
    run_for(rig, 10)
    assert named in rig.supervisor.fault
    assert rig.supervisor.phase is Phase.BALANCING
    assert math.degrees(tilt(rig.plant.state)) < 3


@pytest.mark.parametrize(
    ("fault", "named"),
    [
        ({"kind": "gyro_in_degrees"}, "deg/s"),
        ({"kind": "imu_slow", "value": 1}, "1.0 Hz"),
        ({"kind": "joints_slow", "value": 10}, "joint_states"),
        ({"kind": "joints_silent"}, "joint_states is silent"),
        ({"kind": "imu_frozen"}, "frozen"),
        ({"kind": "imu_nan"}, "gyro is not finite"),
        ({"kind": "wheel_nan", "wheel": 2}, "wheel_2"),
    ],
)
def test_arming_is_refused_with_the_reason(fault, named):
    rig = rig_with(fault)
    run_for(rig, 6)
    with pytest.raises(RefusedError, match=named):
        rig.supervisor.arm()


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize(
    "fault",
    [
        {"kind": "zero_stamps"},
        {"kind": "repeated_stamps"},
        {"kind": "bursty_stamps"},
        {"kind": "joints_slow", "value": 100},
        {"kind": "joints_slow", "value": 50},
        {"kind": "imu_slow", "value": 100},
    ],
    ids=str,
)
def test_odd_stamps_and_rates_cause_no_spike(fault, raw, clean):
    rollout, tilt_error, drift = drive(rig_with(fault, attended=False, raw_imu=raw))
    assert tilt_error < (0.5 if raw else 0.3)  # A raw IMU's scatters from 0.1 to 0.35 by seed.
    assert drift < 0.05
    assert np.abs(rollout.trajectory.torques).max() < np.abs(clean.trajectory.torques).max() + 0.3


@pytest.mark.parametrize("seed", range(3))
def test_a_polling_driver_that_repeats_old_readings_causes_no_fault(seed, clean):
    config = Config().updated({"learning": {"seed": seed}})
    rig = rig_with({"kind": "joints_repeated", "value": 0.25}, attended=False, config=config)
    for _ in range(2):
        rollout, _, drift = drive(rig)
        assert drift < 0.05
        assert (
            np.abs(rollout.trajectory.torques).max() < np.abs(clean.trajectory.torques).max() + 0.5
        )


@pytest.mark.parametrize(("rate", "counts"), [(200, 1024), (1000, 4096)])
def test_the_rare_counts_of_a_slow_wheel_are_not_taken_for_repeats(rate, counts):
    config = Config().updated({"robot": {"imu": {"rate": rate}}})
    rig = armed(rig_with(config=config, habits={"encoder_counts": counts}))
    errors = [
        rig.plant.state[PHI_X_RATE] - rig.tick()[-1].estimate.state[PHI_X_RATE]
        for _ in range(10 * rate)
    ]
    assert 0.125 * np.std(errors) < 0.012
    assert not rig.supervisor.fault


@pytest.mark.parametrize(
    "fault",
    [
        {"kind": "joints_shuffled"},
        {"kind": "encoder_offset", "value": 4321.0},
        {"kind": "encoder_wrap"},
    ],
    ids=str,
)
def test_joint_order_offsets_and_wrapping_change_nothing(fault, clean):
    rig = rig_with(fault, attended=False)
    assert run_for(rig, 0.1)[-1].estimate.state[PHI_X] == pytest.approx(0, abs=0.01)
    assert drive(rig)[0].trajectory.states == pytest.approx(clean.trajectory.states, abs=1e-5)


def test_a_failed_read_whole_turns_from_the_truth_does_not_make_a_coarse_encoder_seem_fine():
    config = Config().updated({"simulator": {"habits": {"encoder_counts": 400}}})

    def speed_error(failed_read):
        reads = itertools.count()

        def change(sample, _):
            if not isinstance(sample, JointSample):
                return [sample]
            angles = [angle + 3 * math.tau for angle in sample.positions]
            return [sample._replace(positions=[0.0] * 3 if next(reads) == failed_read else angles)]

        rig = Rig(config, plant := Tampered(change, config, "rough"))
        rig.balance(1)
        errors = [
            rig.tick()[-1].estimate.state[PHI_X_RATE] - plant.inner.state[PHI_X_RATE]
            for _ in range(2000)
        ]
        assert not rig.supervisor.fault
        return np.std(errors)

    assert speed_error(failed_read=5) < 1.2 * speed_error(failed_read=None)


def test_gearing_signs_and_names_are_configuration(clean):
    read_only_parameter = {
        "joints": ["a", "b", "c"],
        "encoder_scale": [-26, 4, 1],
        "channels": [2, 0, 1],
        "torque_scale": [1, -0.1, 2],
    }
    rig = rig_with(
        {"kind": "encoder_wrap"},
        config=Config().updated({"robot": {"wheels": read_only_parameter}}),
        attended=False,
    )
    assert drive(rig)[0].trajectory.states == pytest.approx(clean.trajectory.states, abs=1e-5)


@pytest.mark.parametrize("when", [0.8, 3.0])
@pytest.mark.parametrize(
    ("fault", "named"),
    [
        (Fault("wheel_nan", wheel=3), "wheel_3 has no finite"),
        (Fault("wheel_frozen", wheel=2), "wheel_2 is frozen"),
        (Fault("encoder_offset", value=-4000.0), "wheel_1 jumped"),
    ],
)
def test_one_bad_encoder_is_named_and_the_robot_is_caught_on_the_others(fault, named, when):
    rig = in_rollout(rig_with(), when)
    rig.plant.inject(fault)
    steps = run_for(rig, 8)
    assert named in rig.supervisor.fault
    assert [outcome.result for outcome in rig.supervisor.gate.outcomes] == [RolloutResult.EXCLUDED]
    assert rig.supervisor.phase is Phase.BALANCING
    assert steps[-1].estimate.state[PHI_X] == pytest.approx(rig.plant.state[PHI_X], abs=1.0)


@pytest.mark.parametrize(("kind", "named"), [("imu_frozen", "frozen"), ("imu_nan", "not finite")])
def test_without_a_usable_imu_torque_is_zero_within_100_ms(kind, named):
    rig = in_rollout(rig_with(), 2.0)
    rig.plant.inject(Fault(kind))
    run_for(rig, 0.095)
    assert named in rig.supervisor.fault
    assert peak_torque(run_for(rig, 1)) == 0
    assert rig.supervisor.phase is Phase.DISARMED
    assert rig.supervisor.gate.outcomes[0].result is RolloutResult.EXCLUDED


@pytest.mark.parametrize(
    ("fault", "within", "named"),
    [
        (Fault("imu_frozen", duration=0.12), 0.095, "the IMU is frozen"),
        (Fault("imu_nan", duration=0.12), 0.095, "the gyro is not finite"),
        (Fault("joints_silent", duration=0.7), 0.095, "joint_states is silent"),
        (Fault("joints_frozen", duration=0.7), 0.095, "wheel_1 is frozen"),
        (Fault("imu_slow", value=25), 0.3, "the IMU runs at 25.0 Hz"),
        (Fault("joints_slow", value=20), 0.35, "joint_states runs at 20.0 Hz"),
    ],
    ids=lambda value: getattr(value, "kind", ""),
)
def test_a_doubtful_sensor_stops_the_run_and_the_controller_keeps_the_robot_up(
    fault, within, named
):
    rig = in_rollout(rig_with(plant="contact"), 2.0)
    rig.plant.inject(fault)
    run_for(rig, within)
    assert named in rig.supervisor.fault
    steps = run_for(rig, 8)
    assert (steps[-1].mode, rig.loop.standby.in_charge) == (Mode.BALANCE, False)
    assert tilt(rig.plant.state) < 0.05
    assert [outcome.result for outcome in rig.supervisor.gate.outcomes] == [RolloutResult.EXCLUDED]


@pytest.mark.parametrize("kind", ["joints_silent", "joints_frozen"])
def test_without_encoders_it_balances_on_the_imu_for_a_second_and_does_not_run_away(kind):
    rig = in_rollout(rig_with(), 2.0)
    rig.plant.inject(Fault(kind))
    assert peak_torque(run_for(rig, 1)[-10:]) > 0
    assert tilt(rig.plant.state) < Config().limits.tilt
    run_for(rig, 0.1)
    assert peak_torque(run_for(rig, 1)) == 0
    assert rig.supervisor.phase is Phase.DISARMED


@pytest.mark.parametrize("when", [0.8, 2.0, 3.0])
@pytest.mark.parametrize(("wheel", "jump"), [(1, 0.45), (2, -0.45), (3, 0.45), (1, -0.25)])
def test_a_small_encoder_reset_at_speed_is_named_and_does_not_drop_kugle(wheel, jump, when):
    rig = in_rollout(rig_with(plant="contact", config=KUGLE), when, problem_of(KUGLE).design.policy)
    rig.plant.inject(Fault("encoder_offset", wheel=wheel, value=jump))
    run_for(rig, 0.06)
    assert rig.supervisor.fault == f"wheel_{wheel} jumped: its encoder was reset"
    steps = run_for(rig, 5)
    assert max(tilt(step.estimate.state) for step in steps) < KUGLE.limits.tilt
    assert (steps[-1].mode, rig.loop.standby.in_charge) == (Mode.BALANCE, False)


@pytest.mark.parametrize("heading", [1.0, math.pi, -3.1])
def test_any_starting_heading_gives_the_same_cost_and_path(heading):
    cost = problem_of().cost
    straight = drive(rig_with(plant="ideal", attended=False))[0]
    turned = drive(rig_with(plant="ideal", attended=False, heading=heading))[0]
    assert turned.score(cost) == pytest.approx(straight.score(cost), rel=1e-5)
    assert turned.trajectory.states == pytest.approx(straight.trajectory.states, abs=1e-4)


@pytest.mark.parametrize("raw", [False, True])
def test_after_a_fall_arming_waits_until_the_estimate_has_settled(raw):
    rig = armed(rig_with({"time": 2, "duration": 0.5, "force": [400, 0]}, raw_imu=raw))
    run_for(rig, 5)
    assert rig.supervisor.falls == 1
    rig.supervisor.reset()
    rig.plant.handle("hold")
    run_for(rig, 1.5)
    attitude = (
        rig.loop.estimator.attitude
    )  # An impact saturates a real gyro, and the estimate is off.
    attitude.orientation = rotation.multiply(rotation.exp((0.06, 0, 0)), attitude.orientation)
    run_until(rig, lambda: not rig.supervisor.why_not_arm())
    assert math.degrees(tilt(rig.supervisor.control.estimate.state)) < 0.5
    rig.supervisor.arm()
    run_for(rig, 5)
    assert rig.supervisor.phase is Phase.BALANCING


def test_a_robot_that_tips_on_stuck_wheels_as_it_is_let_go_teaches_the_gyro_no_bias():
    rig = Rig(Config().updated(mixture(50105)[0]), "contact")
    rig.balance(5)
    error = np.subtract(rig.supervisor.control.estimate.state, rig.plant.state)
    assert np.hypot(error[0], error[2]) < np.radians(0.5)


def test_a_wrong_gyro_bias_is_unlearned_although_it_tilts_the_estimate():
    rig = Rig(Config().updated({"simulator": {"raw_imu": True}}), "rough")
    rig.balance(2)
    rig.loop.estimator.attitude.bias = (0.01, 0.0, 0.0)
    rig.balance(40)
    assert abs(rig.loop.estimator.attitude.bias[0]) < 0.003
