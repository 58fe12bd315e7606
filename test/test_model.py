"""The model and its geometry, against MuJoCo's accelerations, SciPy's rotations and physics."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.spatial.transform import Rotation

from ballbot_learning.control.ilqg_steps import forward_step, riccati_step
from ballbot_learning.experiment.config import Config
from ballbot_learning.robot import rotation
from ballbot_learning.robot.compiled import Recurrence
from ballbot_learning.robot.dynamics import Model, rest_state
from ballbot_learning.robot.linear import linearise
from ballbot_learning.robot.motion import constants_of, model_step
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.robot.samples import Estimate
from ballbot_learning.robot.state import GRAVITY, BallAnglePose, compose_state
from ballbot_learning.ros.viewer_messages import Frames, odometry
from ballbot_learning.studies.robots import mixture

REFERENCE = json.loads(Path(__file__).with_name("dynamics.json").read_text())
OFF_CENTRE = Config().updated({"robot": {"body": {"center_of_mass": [0.01, -0.005, 0.2]}}}).robot


def body_rotation(state):
    return Rotation.from_euler("ZYX", state[[4, 2, 0]])


def body_spin(state, step=1e-6):
    """By finite differences, which share nothing with the model's formulas."""
    before, after = state.copy(), state.copy()
    before[::2] -= step * state[1::2]
    after[::2] += step * state[1::2]
    return (body_rotation(before).inv() * body_rotation(after)).as_rotvec() / (2 * step)


@pytest.mark.parametrize("reference", REFERENCE, ids=lambda reference: reference["name"])
def test_accelerations_and_wheel_rates_match_the_reference(reference):
    model = Model(Config().updated({"robot": reference["robot"]}).robot)
    evaluate = model.evaluate(model.acceleration, model.wheel_rates)
    for case in reference["cases"]:
        acceleration, rates = evaluate(case["state"], case["torque"])
        assert acceleration[0] == pytest.approx(case["acceleration"], abs=1e-8, rel=0)
        assert rates[0] == pytest.approx(case["wheel_rates"], abs=1e-8, rel=0)


@pytest.mark.parametrize("seed", range(3))
def test_the_energy_changes_by_the_work_of_the_wheels_and_of_a_push(seed):
    robot, random = OFF_CENTRE, np.random.default_rng(seed)
    torque, push = random.normal(0, 0.3, 3), random.normal(0, 10, 2)
    ball, body, model = robot.ball, robot.body, Model(robot, push)
    evaluate = model.evaluate(model.derivative(model.state, model.torque), model.wheel_rates)

    def energy(state):
        turn, spin = body_rotation(state), body_spin(state)
        rolling = ball.radius * np.array([state[7], state[9], 0])
        velocity = rolling + turn.apply(np.cross(spin, body.center_of_mass))
        kinetic = (ball.mass + ball.inertia / ball.radius**2) * rolling @ rolling
        kinetic += body.mass * velocity @ velocity + spin @ (body.inertia * spin)
        center = ball.radius * np.array([state[6], state[8], 0]) + turn.apply(body.center_of_mass)
        return kinetic / 2 + center @ [*-push, body.mass * GRAVITY]

    def flow(_, values):
        derivative, rates = evaluate(values[:10], torque)
        return [*derivative[0], rates[0] @ torque]

    start = random.normal(0, 0.1, 10)
    *end, work = solve_ivp(flow, (0, 0.3), [*start, 0], rtol=1e-10, atol=1e-12).y[:, -1]
    assert energy(np.array(end)) - energy(start) == pytest.approx(work, abs=1e-6)


def test_an_off_centre_robot_rests_at_its_lean():
    model = Model(OFF_CENTRE)
    (acceleration,) = model.evaluate(model.acceleration)(rest_state(OFF_CENTRE), np.zeros(3))
    assert acceleration == pytest.approx(0, abs=1e-12)


def test_the_unstable_pole_of_rezero():
    assert np.linalg.eigvals(linearise(Robot()).a).real.max() == pytest.approx(4.32, abs=0.01)


@pytest.mark.parametrize("seed", range(10))
def test_quaternions_agree_with_scipy(seed):
    a, b = Rotation.random(2, random_state=seed)
    p, q, vector = tuple(a.as_quat()), tuple(b.as_quat()), tuple(b.as_rotvec())
    assert rotation.rotate(rotation.multiply(p, q), (1, 2, 3)) == pytest.approx(
        (a * b).apply([1, 2, 3])
    )
    assert rotation.log(q) == pytest.approx(vector)
    assert rotation.log(rotation.exp(vector)) == pytest.approx(vector)
    assert rotation.to_angles(p) == pytest.approx(a.as_euler("xyz"))
    assert rotation.log(rotation.from_angles(*a.as_euler("xyz"))) == pytest.approx(a.as_rotvec())


@pytest.mark.parametrize("seed", range(10))
def test_states_frames_and_odometry_are_consistent(seed):
    random = np.random.default_rng(seed)
    state, frame = random.uniform(-1, 1, 10), BallAnglePose(*random.uniform(-5, 5, 3))
    assert frame.inverse().express(frame.express(state)) == pytest.approx(state)
    assert frame.compose(BallAnglePose.of(frame.express(state))) == pytest.approx(
        BallAnglePose.of(state)
    )
    turn, spin = body_rotation(state), body_spin(state)
    assert compose_state(turn.as_quat(), spin, state[6::2], state[7::2], 0) == pytest.approx(state)
    twist = odometry(Estimate(1, 1, state.tolist()), 0.1, Frames()).twist.twist
    assert [twist.angular.x, twist.angular.y, twist.angular.z] == pytest.approx(spin)
    world = turn.apply([twist.linear.x, twist.linear.y, twist.linear.z])
    assert world == pytest.approx([0.1 * state[7], 0.1 * state[9], 0])


@pytest.mark.parametrize(
    "kernel", [model_step, forward_step, riccati_step], ids=lambda kernel: kernel.name
)
def test_a_kernel_is_compiled_from_its_present_definition(kernel):
    random, compiled, definition = np.random.default_rng(0), kernel(), kernel.definition()
    arguments = [random.uniform(0.1, 0.3, each.shape) for each in definition.sx_in()]
    assert "External" in compiled.class_name()
    for own, wanted in zip(compiled.call(arguments), definition.call(arguments), strict=True):
        assert own.full() == pytest.approx(wanted.full(), rel=1e-6)


@pytest.mark.parametrize("steps", [1, 2, 37])
def test_a_recurrence_gives_what_casadi_accumulates_on_each_call(steps):
    ours, theirs = Recurrence(forward_step(), steps), forward_step().mapaccum(steps)
    random = np.random.default_rng(steps)
    for _ in range(2):
        start, *law = (random.normal(0, 0.1, s) for s in [10, (steps, 10), (steps, 3), (steps, 30)])
        shared = 0.1, constants_of(Robot()).full().T, 0.01
        wanted = theirs(start, *(np.transpose(each) for each in (*law, *shared)))
        for own, other in zip(ours(start, *law, *shared), wanted, strict=True):
            assert np.array_equal(own, other.full().T)


@pytest.mark.parametrize("seed", range(3))
def test_the_kernels_take_all_that_the_model_takes_from_a_robot(seed):
    drive = {
        "gain": 0.9,
        "motor_gains": [0.9, 1, 1.2],
        "coulomb_friction": 0.01,
        "viscous_friction": 0.002,
    }
    changes = {"drive": drive, "body": {"center_of_mass": [0.01, -0.005, 0.3]}}
    robot = Config().updated(mixture(seed)[0], {"robot": changes}).robot
    model, random = Model(robot), np.random.default_rng(seed)
    state, torque = random.uniform(-0.3, 0.3, 10), random.uniform(-1, 1, 3)
    (wanted,) = model.evaluate(model.step(model.state, model.torque, 0.02))(state, torque)
    following = model_step()(state, torque, [0, 0], constants_of(robot), 0.02)
    assert pytest.approx(wanted, abs=1e-12) == following.full().T
