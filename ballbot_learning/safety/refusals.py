"""When each of the operator's requests is refused, and why."""

from typing import TYPE_CHECKING

from ballbot_learning.safety.phase import Phase
from ballbot_learning.safety.requests import REQUESTS
from ballbot_learning.safety.rollout_gate import FINISHED

if TYPE_CHECKING:
    from ballbot_learning.safety.supervisor import Supervisor

_NO_CONFIRM = "limits.confirm is off, so nothing waits for this"


def why_not(request: str, supervisor: "Supervisor") -> str:
    """Why one of the operator's requests would be refused now, or an empty string."""
    return _refusals(supervisor)[request]


def _refusals(supervisor: "Supervisor") -> dict[str, str]:
    gate, phase, trouble, latched = (
        supervisor.gate,
        supervisor.phase,
        supervisor.trouble,
        supervisor.latched,
    )
    disarmed = not supervisor.armed and "not armed"
    idle = not supervisor.running and "the run is not going"
    no_run = not supervisor.experiment and "there is no experiment: the robot is here to be driven"
    standing = phase in (Phase.BALANCING, Phase.READY)
    reasons: dict[str, list[str | bool]] = {
        "arm": [supervisor.armed and "already armed", supervisor.why_not_arm()],
        "start": [no_run, latched, disarmed, gate.problem, gate.finished and FINISHED],
        "pause": [no_run, idle],
        "abort": [disarmed],
        "discard": [no_run, phase is not Phase.ROLLOUT and gate.why_not_discard()],
        "confirm": [not supervisor.limits.confirm and _NO_CONFIRM, latched, idle],
        "anchor": [disarmed, not standing and "the robot is on its way; pause first"],
        "reset": [
            not supervisor.fault and "no fault is latched",
            supervisor.armed and trouble and f"the fault persists: {trouble}",
        ],
        "cut_torque": [],
        "sway": [
            latched,
            disarmed,
            (supervisor.running or not standing) and "the robot is on its way",
        ],
    }
    return {request: str(next(filter(None, each), "")) for request, each in reasons.items()}


def useful_requests(supervisor: "Supervisor") -> list[str]:
    """The requests that would be granted, and would change something."""
    refusals = _refusals(supervisor)
    granted = [name for name in REQUESTS if not refusals[name]]
    return [name for name in granted if not (name == "start" and supervisor.running)]
