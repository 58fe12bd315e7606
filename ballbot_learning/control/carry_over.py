"""Carrying a policy over from the robot file that it was learned with to the fitted one."""

import numpy as np

from ballbot_learning.control.allocation import boosts_for
from ballbot_learning.control.closed_loop import predict
from ballbot_learning.control.policy import Policy
from ballbot_learning.control.trajectory import Trajectory
from ballbot_learning.robot.drives import FOLLOWING_TIME, VelocityDrives, wheel_response
from ballbot_learning.robot.dynamics import rest_state
from ballbot_learning.robot.linear import linearise
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.robot.state import FALLEN, PITCH, RATES, ROLL, WHEELS, Array, tilts, twisting


def carried_over(policy: Policy, old: Robot, fitted: Robot) -> Policy:
    """The policy that moves the robot under the `fitted` file as `policy` does under the `old` one.

    A file shapes what a policy sees and what its torques become, so three things are made up for:
    corrected radii and a corrected IMU; the boost for weak drives, which ends once the file knows
    of them; and the model from which a voltage or a velocity drive gets its wheel rates.
    """
    if fitted == old:
        return policy
    parameters = policy.for_ball(old.ball.radius, fitted.ball.radius).parameters.copy()
    twist = fitted.imu.rotation[2] - old.imu.rotation[2]
    parameters[:, 1:] = twisting(twist).T @ parameters[:, 1:]
    torque_seen = linearise(old).inverse_dynamics[2:] @ linearise(fitted).b[RATES]
    policy = Policy(policy.duration, parameters * boosts_for(torque_seen.diagonal()))
    if fitted.drive.mode == "torque":
        return policy
    along = predict(policy, fitted)
    if not tilts(along.states).max() < FALLEN:  # Then screening refuses it anyway.
        return policy
    extra = _for_the_same_commands(along, old, fitted)
    change = np.zeros_like(parameters)
    change[:, 0] = np.linalg.lstsq(policy.activations(along.times[:-1]), extra, rcond=None)[0]
    return policy.moved(change)


def _for_the_same_commands(along: Trajectory, old: Robot, fitted: Robot) -> Array:
    """The torques d, n x 3 in N m, that keep the drives' commands along a motion as they were.

    A drive gets u / back_emf + w, or w alone, and w follows the model's wheel acceleration a. So w
    must differ by -d / back_emf, and with the `wheel_response` G:

        (d' + d / FOLLOWING_TIME) / back_emf + G d = a_old - a_fitted
    """
    before, after = (VelocityDrives(robot, np.inf).wheel_motion for robot in (old, fitted))
    lean, period = rest_state(fitted)[[ROLL, PITCH]], along.times[1]
    give = 1 / fitted.drive.back_emf if fitted.drive.mode == "voltage" else 0.0
    implicit_step = np.linalg.inv(
        give * (1 / period + 1 / FOLLOWING_TIME) * np.eye(WHEELS) + wheel_response(fitted)
    )
    extra = [np.zeros(WHEELS)]
    for state, torque in zip(along.states[:-1], along.torques, strict=True):
        missing = np.array(before(state, torque, lean)[1]) - after(state, torque, lean)[1]
        extra.append(implicit_step @ (missing + give * extra[-1] / period))
    return np.array(extra[1:])
