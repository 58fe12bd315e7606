"""Entering finished rollouts into a run, and getting them back for the learner."""

import math

from rclpy.serialization import serialize_message

from ballbot_learning.bags.reader import Bag
from ballbot_learning.bags.rollout_messages import RolloutMessages
from ballbot_learning.bags.writer import NAMESPACE, write_bag
from ballbot_learning.control.trajectory import Trajectory
from ballbot_learning.errors import RecordError
from ballbot_learning.experiment.plugins import NO_PLUGINS, Plugins
from ballbot_learning.experiment.protocol import Purpose, Trial
from ballbot_learning.experiment.records import Measurements, Record, record_of
from ballbot_learning.learning.method import Rollout
from ballbot_learning.ros import topics
from ballbot_learning.ros.conversions import read_policy
from ballbot_learning.runs.recordings import save_recording
from ballbot_learning.runs.run import APPROACH, Run
from ballbot_learning.safety.outcomes import Outcome, RolloutResult


class RolloutStore:
    """Judges and writes a run's rollouts, and reads them back.

    Reading needs no `plugins`. Without them, a bag of a user's cost has only its checksums.
    """

    def __init__(self, run: Run, plugins: Plugins | None = None) -> None:
        self._run = run
        known = plugins or not run.config.task.needs_plugin
        self._cost = run.config.cost(plugins or NO_PLUGINS) if known else None
        self._latest: dict[int, RolloutMessages] = {}

    def add(
        self, messages: RolloutMessages, outcome: Outcome, approach: Trajectory | None = None
    ) -> Record:
        """Judge a rollout, and write it. One with a gap is excluded whatever its outcome."""
        run, record = self._run, self._record(messages, outcome)
        if (record.result, record.reason) != outcome[1:]:
            (told,) = messages.decoded(topics.OUTCOME)
            told.result, told.reason = record.result.value, record.reason
            messages.entries[topics.OUTCOME] = [
                (messages.entries[topics.OUTCOME][0][0], serialize_message(told))
            ]
        with run.adding(record) as folder:
            write_bag(folder, messages.entries, run.config.robot.drive.mode)
            if approach and record.result.counts:
                save_recording(folder / APPROACH, approach)
        return record

    def rollout(self, number: int) -> Rollout:
        """A rollout that counts, from its bag."""
        run = self._run
        messages = self._latest.get(number) or self.read(number)
        aborted = run.records[number].result is RolloutResult.ABORTED
        policy, along, approach = run.policy(number), self.verified(messages), run.approach(number)
        return Rollout(policy, along, aborted, messages.radii, messages.assist, approach)

    def read(self, number: int) -> RolloutMessages:
        """The control steps in a rollout's bag."""
        bag = Bag(self._run.bag(number))
        name = f"{NAMESPACE}/{topics.CONTROL.name}"
        controls = [(message.time, message.data) for message in bag if message.topic == name]
        if bag.losses:
            raise RecordError(bag.losses[0])
        return RolloutMessages(number, {topics.CONTROL: controls})

    def damage(self) -> dict[int, str]:
        """What is wrong with each counted rollout that can no longer be read."""
        found = {}
        for record in self._run.counted:
            try:
                self.rollout(record.id)
            except RecordError as error:
                found[record.id] = str(error)
        return found

    def verified(self, messages: RolloutMessages) -> Trajectory:
        """A stored rollout's motion, if it has its record's cost: format 1's only checksum."""
        bag, recorded = self._run.bag(messages.rollout), self._run.records[messages.rollout].cost
        if len(messages.controls) < 2:
            raise RecordError(f"{bag} does not hold rollout {messages.rollout}")
        along = messages.trajectory()
        if recorded is None or not self._cost:
            return along
        if not math.isclose(self._cost(along), recorded, rel_tol=1e-9):
            cause = (
                "was scored by another cost" if self._run.config.task.needs_plugin else "is damaged"
            )
            raise RecordError(
                f"{bag} {cause}: its bag costs {self._cost(along):.9g}, and its record.json "
                f"says {recorded:.9g}"
            )
        return along

    def _record(self, messages: RolloutMessages, outcome: Outcome) -> Record:
        run, ledger = self._run, self._run.ledger()
        trials = messages.decoded(topics.POLICY)
        if not (trials and (policy := read_policy(trials[0].policy))):
            reason = "its policy was not recorded" if outcome.result.counts else outcome.reason
            return Record(
                messages.rollout, RolloutResult.EXCLUDED, reason, trial=len(ledger.counted)
            )
        run.begin(policy)
        measured: Measurements | str = messages.defect(run.config.limits.gap)
        if not measured:
            self._latest = {messages.rollout: messages}
            measured = Measurements(
                messages.trajectory(), messages.true_trajectory(), messages.waits
            )
        trial = Trial(policy, Purpose(trials[0].purpose), trials[0].iteration)
        assert self._cost, "a store that writes is given the plug-ins"
        return record_of(outcome, trial, measured, ledger, run.config, self._cost)
