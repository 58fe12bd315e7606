"""To and from this package's own messages.

Those sent on every sample are filled in place, since making one takes longer than sending it.
"""

import array
import math
from typing import Any

import numpy as np

from ballbot_learning import msg, srv
from ballbot_learning.control.controller import Command, Control
from ballbot_learning.control.mode import Mode
from ballbot_learning.control.planned_route import PlannedRoute
from ballbot_learning.control.policy import Policy
from ballbot_learning.control.trajectory import Trajectory
from ballbot_learning.errors import RefusedError
from ballbot_learning.learning.method import Recording, Rollout
from ballbot_learning.robot.samples import Estimate
from ballbot_learning.robot.state import STATE_SIZE, WHEELS, Array, BallAnglePose
from ballbot_learning.ros.driver_messages import seconds, set_stamp
from ballbot_learning.safety.outcomes import Ledger, Outcome, Proposal, RolloutResult

_MODES = tuple(Mode)


def read_estimate(message: msg.State | msg.Control) -> Estimate:
    """The estimate in a State or a Control."""
    stamp = seconds(message.header.stamp)
    trust = message.fault, message.usable, message.settled, message.anchored
    return Estimate(stamp, message.time, message.state.tolist(), *trust, message.radii.tolist())


def write_estimate(message: msg.State | msg.Control, estimate: Estimate) -> None:
    """Fill the fields that State and Control share."""
    stamp, message.time, state, message.fault, message.usable, message.settled = estimate[:6]
    if estimate.anchored or message.anchored:
        message.anchored, message.radii[:] = estimate[6:]
    set_stamp(message.header.stamp, stamp)
    message.state[:] = state


def read_control(message: msg.Control, first_sequence: int = 0) -> Control:
    """The control step in a message, for a supervisor that counts from `first_sequence`."""
    return Control(
        read_estimate(message),
        message.torque.tolist(),
        _MODES[message.mode],
        message.sequence - first_sequence,
        message.rollout,
        message.rollout_time,
        message.waited,
        message.assist.tolist(),
        message.drive.tolist(),
        message.reference.tolist(),
    )


def write_control(message: msg.Control, control: Control) -> None:
    """Fill a message with a control step."""
    write_estimate(message, control.estimate)
    message.torque[:] = control.torque
    message.mode = int(control.mode)
    message.sequence = control.sequence
    message.rollout = control.rollout
    message.rollout_time = control.rollout_time
    message.waited = control.waited
    message.assist[:] = control.assist
    message.drive[:] = control.drive
    message.reference[:] = control.reference


def read_policy(message: msg.Policy) -> Policy | None:
    """The policy in a message, if there is one. A bad one raises `RefusedError`."""
    return Policy.from_values(message.duration, message.parameters) if message.parameters else None


def policy_message(policy: Policy | None) -> msg.Policy:
    """A policy, or the lack of one."""
    if policy is None:
        return msg.Policy()
    return msg.Policy(parameters=policy.parameters.ravel().tolist(), duration=policy.duration)


def read_route(message: msg.Route) -> PlannedRoute | None:
    """The route in a message, if it holds a whole one."""
    states, torques = (np.array(each, float) for each in (message.states, message.torques))
    steps = len(torques) // WHEELS
    whole = steps and (len(states), len(torques)) == (STATE_SIZE * (steps + 1), WHEELS * steps)
    if not (whole and np.isfinite(states).all() and np.isfinite(torques).all()):
        return None
    departure = None if math.isnan(message.departure) else message.departure
    return PlannedRoute(states.reshape(-1, STATE_SIZE), torques.reshape(-1, WHEELS), departure)


def route_message(route: PlannedRoute | None) -> msg.Route:
    """A route, or the lack of one."""
    if route is None:
        return msg.Route()
    states, torques = (
        array.array("f", each.astype(np.float32).tobytes())
        for each in (route.states, route.torques)
    )
    departure = math.nan if route.departure is None else route.departure
    return msg.Route(states=states, torques=torques, departure=departure)


def read_command(message: msg.Command) -> Command:
    """The command in a message. A bad policy is left out, so the controller only balances."""
    try:
        policy = read_policy(message.policy)
    except RefusedError:
        policy = None
    mode = Mode(message.mode)
    target = BallAnglePose(*message.target.tolist())
    motion = message.velocity.tolist() or None, read_route(message.route)
    return Command(message.sequence, mode, message.issued, target, message.rollout, policy, *motion)


def command_message(command: Command, first_sequence: int) -> msg.Command:
    """A command, not yet addressed."""
    return msg.Command(
        sequence=first_sequence + command.sequence,
        mode=int(command.mode),
        issued=command.issued,
        target=list(command.target),
        rollout=command.rollout,
        policy=policy_message(command.policy),
        velocity=list(() if command.velocity is None else command.velocity),
        route=route_message(command.route),
    )


def read_outcome(message: msg.Outcome) -> Outcome:
    """The outcome in a message."""
    return Outcome(message.rollout, RolloutResult(message.result), message.reason)


def read_ledger(message: msg.Ledger) -> Ledger:
    """The ledger in a message."""
    ledger = Ledger(*(getattr(message, name) for name in Ledger._fields))
    return ledger._replace(counted=tuple(ledger.counted), purposes=tuple(ledger.purposes))


def read_proposal(message: msg.Proposal) -> Proposal:
    """The proposal in a message. A bad policy becomes its problem."""
    try:
        policy = read_policy(message.trial.policy)
        problem = message.problem
    except RefusedError as error:
        policy = None
        problem = f"the learner's policy is refused: {error}"
    return Proposal(message.run, message.revision, policy, problem)


def read_recording(response: Any) -> Recording:
    """What an answer of GetRollout holds."""
    along = _read_motion(response.times, response.states, response.torques)
    if not (policy := read_policy(response.policy)):
        return along
    before = response.approach_times, response.approach_states, response.approach_torques
    approach = _read_motion(*before) if response.approach_times else None
    assist = np.reshape(response.assist, (-1, WHEELS))
    return Rollout(policy, along, response.aborted, response.radii.tolist(), assist, approach)


def recording_response(recording: Recording) -> Any:
    """A rollout, or a motion without a policy, as an answer of GetRollout."""
    if isinstance(recording, Trajectory):
        return srv.GetRollout.Response(**_motion_fields(recording))
    along, approach = recording.trajectory, recording.approach
    return srv.GetRollout.Response(
        policy=policy_message(recording.policy),
        aborted=recording.aborted,
        radii=list(recording.radii),
        assist=_sequence(np.broadcast_to(recording.assist, along.torques.shape)),
        **_motion_fields(along),
        **(_motion_fields(approach, "approach_") if approach else {}),
    )


def _read_motion(times: Any, states: Any, torques: Any) -> Trajectory:
    return Trajectory(
        np.array(times), np.reshape(states, (-1, STATE_SIZE)), np.reshape(torques, (-1, WHEELS))
    )


def _motion_fields(along: Trajectory, prefix: str = "") -> dict[str, Any]:
    return {prefix + name: _sequence(values) for name, values in vars(along).items()}


def _sequence(values: Array) -> Any:
    return array.array("d", values.tobytes())
