"""The recorder node. It alone writes the run, so that control never waits for a disk."""

import sys
import time
from pathlib import Path
from typing import Any

from ballbot_learning import msg, srv
from ballbot_learning.bags.topic_recorder import FLIGHT_TIME, TopicRecorder
from ballbot_learning.errors import BallbotError, RecordError, RefusedError
from ballbot_learning.experiment.plugins import NO_PLUGINS
from ballbot_learning.experiment.summary import summarise
from ballbot_learning.monitor.viewer_feed import ViewerFeed, experiment_message
from ballbot_learning.ros import conversions, topics
from ballbot_learning.ros.event_loop import EventLoop
from ballbot_learning.ros.node import NeededWhileBalancing
from ballbot_learning.ros.plants import HARDWARE
from ballbot_learning.runs.flight_recorder import FlightRecorder
from ballbot_learning.runs.plugin_record import recorded_fingerprint
from ballbot_learning.runs.rollout_store import RolloutStore
from ballbot_learning.runs.run import Run, lock
from ballbot_learning.runs.summary import save_model, save_summary, stored_status
from ballbot_learning.safety.outcomes import Ledger, RolloutResult
from ballbot_learning.safety.phase import Phase
from ballbot_learning.yaml_text import parse_yaml

RETRY_TIME = 1.0
"""Between two tries of a write that has failed, in s."""
ORPHANED = 40
"""A rollout without an outcome after this many disarmed statuses lost its supervisor. They take
4 s, in which a lost outcome would have been sent again."""


class RecorderNode(NeededWhileBalancing):
    """Writes the rollouts, the incidents and the summary, and serves rollouts to the learner.

    A write that fails is tried again while the robot waits. A simulation ends instead.
    """

    node_name = "recorder"
    niceness = 5

    def __init__(self, loop: EventLoop) -> None:
        super().__init__(loop)
        path = Path(self.read_only_parameter("run", "runs/latest", "The run's folder"))
        lock(Run(path).path / "rollouts")
        self._run = Run(path)
        self.name_drivers(self._run.config.robot)
        plugins = self.load_plugins() if self._run.config.task.needs_plugin else NO_PLUGINS
        plugins.require_version(recorded_fingerprint(self._run))
        self._store = RolloutStore(self._run, plugins)
        self._run_status, self._problem = stored_status(self._run)._replace(problem=""), ""
        self._run.settle_unfinished()
        self._model: str | None = None  # Unknown until the learner has spoken.
        self._status = msg.Status()
        self._falls_seen = sys.maxsize  # Those of the first status are in the summary already.
        self._unsaved, self._disarmed_for = True, 0
        self._published, self._retry_at = Ledger(), 0.0

        experiment = experiment_message(self._run)
        self._topic_recorder = TopicRecorder(self, self._run.config, experiment, self._on_policy)
        self._feed = ViewerFeed(self, self._run.config, experiment, self._topic_recorder.buffer)
        self._flight = FlightRecorder(
            self._run.path, self._run.config.robot.drive.mode, self._topic_recorder
        )
        self._ledger = self.publisher(topics.LEDGER)
        self.subscribe(topics.PROPOSAL, self._on_proposal)
        self.subscribe(topics.STATUS, self._on_status, 10)
        self.create_service(srv.GetRollout, topics.GET_ROLLOUT, self._serve)
        self.every_on_wall_clock(0.05, self._work)

    def close(self) -> None:
        """Save what is left, and end with a report."""
        self._topic_recorder.fetch()
        self._save(closing=True)

    def _on_policy(self, message: msg.Trial) -> None:
        policy = conversions.read_policy(message.policy)
        if policy and message.rollout == len(self._run.records):
            try:
                self._run.begin(policy)
            except OSError as error:  # The bag has the policy too, and its write is repeated.
                self.get_logger().warning(f"cannot write to {self._run.path}: {error.strerror}")

    def _on_proposal(self, message: msg.Proposal) -> None:
        if (message.run, message.revision) != self._run.ledger()[:2]:
            return
        finished = not (message.trial.policy.parameters or message.problem)
        self._run_status = self._run_status._replace(
            finished=finished, problem=message.problem or self._status.fault
        )
        if not message.problem:
            self._model = message.model
            self._run_status = self._run_status._replace(
                expected_rollouts=message.expected_rollouts,
                screened=message.screened,
                findings=tuple(message.findings),
            )
        self._unsaved = True

    def _on_status(self, status: msg.Status) -> None:
        self._feed.show_status(status)
        self._flight.on_status(status)
        # What happens to the robot after its run is an incident, and no problem of the run.
        if status.fault != self._status.fault and not self._run_status.finished:
            self._run_status, self._unsaved = self._run_status._replace(problem=status.fault), True
        self._status = status
        self._count_falls()
        self._disarmed_for = self._disarmed_for + 1 if status.phase == Phase.DISARMED else 0

    def _count_falls(self) -> None:
        """A simulator also knows of the falls that broken sensors hide from the supervisor."""
        truth = None if self.plant == HARDWARE else self._topic_recorder.latest(topics.TRUTH)
        falls = max(self._status.falls, truth.falls if truth else 0)
        if falls > self._falls_seen:
            self._run_status = self._run_status._replace(
                falls=self._run_status.falls + falls - self._falls_seen
            )
            self._unsaved = True
        self._falls_seen = falls

    def _serve(self, request: Any, response: Any) -> Any:
        try:
            if request.run != self._run.id:
                raise RecordError("the recorder holds another run")
            read = self._run.earlier if request.earlier else self._store.rollout
            return conversions.recording_response(read(request.rollout))
        except (BallbotError, OSError) as error:
            response.problem = str(error)
            return response

    def _work(self) -> None:
        self._topic_recorder.fetch()
        if self._flight.pending:
            self._count_falls()
        if self.attended:  # Without an operator, a node's death ends the run.
            self._flight.watch_supervisor()
        if time.monotonic() >= self._retry_at:
            self._save()
        self._feed.show_motion()
        self._topic_recorder.forget_old()
        if not self.attended and not (self._topic_recorder.outcomes or self._flight.pending):
            if self._problem:
                raise RefusedError(self._problem)
            self.done |= self._run_status.finished

    def _save(self, closing: bool = False) -> None:
        """Bring the disk up to date, and then the ledger."""
        problem = ""
        try:
            self._save_rollouts(hurry=closing)
            if incident := self._flight.save(hurry=closing):
                self.get_logger().info(f"the last {FLIGHT_TIME:g} s are saved in {incident}")
            if self._unsaved or incident or (closing and not self._run_status.finished):
                self._save_summary(report=closing or self._run_status.finished or bool(incident))
        except OSError as error:
            problem = f"cannot write to {self._run.path}: {error.strerror}"
            self._retry_at = time.monotonic() + RETRY_TIME
            if closing or not self.attended:
                raise RecordError(problem) from error
        if (ledger := self._run.ledger(problem)) != self._published:
            self._published = ledger
            self._ledger.publish(msg.Ledger(**ledger._asdict()))

    def _save_rollouts(self, hurry: bool) -> None:
        for recorded, message in self._topic_recorder.due(hurry):
            outcome = conversions.read_outcome(message)
            if self._run.ledger().holds(outcome):
                continue
            if outcome.result is RolloutResult.DISCARDED:
                self._run.discard(outcome.rollout, outcome.reason)
            else:
                wanted = self._run.config.learning.fits_a_model
                approach = self._topic_recorder.approach(recorded) if wanted else None
                self._store.add(recorded, outcome, approach)
            self._unsaved = True
            self._feed.show_record(self._run.records[outcome.rollout])
        if (
            self._disarmed_for > ORPHANED
            and self._run.unfinished
            and not self._topic_recorder.outcomes
        ):
            self._run.settle_unfinished()
            self._unsaved = True

    def _save_summary(self, report: bool) -> None:
        run = self._run
        summary = summarise(run.records, run.plant, run.config.learning, self._run_status)
        self._problem = summary["problem"]
        if self._model is not None:
            save_model(run, parse_yaml(self._model.encode()))
        if report:
            from ballbot_learning.monitor.report import write_report

            write_report(self._run, summary)
        save_summary(self._run, summary)
        self._feed.show_progress(summary)
        self._unsaved = False
