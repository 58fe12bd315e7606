"""Deciding when the last half minute is to be saved, and for what cause."""

import time
from pathlib import Path

from ballbot_learning import msg
from ballbot_learning.bags.topic_recorder import FLIGHT_TIME, TopicRecorder
from ballbot_learning.control.controller import NO_ROLLOUT
from ballbot_learning.robot.parameters import DriveMode
from ballbot_learning.ros.driver_messages import seconds
from ballbot_learning.runs.incidents import save_incident
from ballbot_learning.safety.guards import FALLING_TIME
from ballbot_learning.safety.phase import Phase

SUPERVISOR_SILENCE = 1.0
"""A supervisor that has sent no status for this long, in s, is taken to be dead."""


class FlightRecorder:
    """Saves the recent messages as an incident when the status shows a fault, a fall or a cut.

    Events that are close together make one incident.
    """

    def __init__(self, folder: Path, mode: DriveMode, recorder: TopicRecorder) -> None:
        self._folder, self._mode, self._recorder = folder, mode, recorder
        self._status = msg.Status(phase=Phase.DISARMED.value)
        self._heard_at = self._time = self._end = 0.0
        self._causes: list[str] = []

    @property
    def pending(self) -> bool:
        """Whether an incident has yet to be saved."""
        return bool(self._causes)

    def on_status(self, status: msg.Status) -> None:
        """Take the supervisor's status."""
        before, self._status, self._heard_at = self._status, status, time.monotonic()
        now = seconds(status.stamp)
        if status.fault and status.fault != before.fault:
            self._note(status.fault.removeprefix(f"{before.fault}; then "), now)
        elif status.falls > before.falls:
            self._note("the robot fell", now)
        if status.phase == Phase.DISARMED != before.phase:
            self._note("the torque was cut", now)

    def watch_supervisor(self) -> None:
        """A supervisor that dies while the robot is armed reports no fault."""
        silent = time.monotonic() - self._heard_at > SUPERVISOR_SILENCE
        if silent and self._heard_at and self._status.phase != Phase.DISARMED:
            self._note(
                "the supervisor fell silent", self._recorder.clock.now() - SUPERVISOR_SILENCE
            )
            self._heard_at = 0.0

    def save(self, hurry: bool) -> Path | None:
        """Write the incident once its aftermath is over, and return its folder."""
        end = self._end
        if not (self._causes and (hurry or self._recorder.clock.now() > end)):
            return None
        messages = self._recorder.buffer.cut(NO_ROLLOUT, max(0.0, self._time - FLIGHT_TIME), end)
        cause = "; then ".join(self._causes)
        folder = save_incident(self._folder, messages, self._mode, cause, self._time)
        self._causes.clear()
        self._recorder.keeps_all = False
        return folder

    def _note(self, cause: str, now: float) -> None:
        if not self._causes:
            self._time = now
            self._recorder.keeps_all = True
        self._causes.append(cause)
        self._end = now + FALLING_TIME  # That shows whether the robot stays up.
