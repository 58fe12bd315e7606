"""Entering finished rollouts into a run, and getting them back for the learner."""

from rclpy.serialization import serialize_message

from ballbot_learning.control.trajectory import Trajectory
from ballbot_learning.errors import RecordError
from ballbot_learning.experiment.agenda import OPERATOR_ABORT, Outcome, Result
from ballbot_learning.experiment.protocol import Purpose
from ballbot_learning.experiment.records import Record
from ballbot_learning.learning.method import Rollout
from ballbot_learning.recording.bag_reader import Bag
from ballbot_learning.recording.bag_writer import NAMESPACE, write_bag
from ballbot_learning.recording.run import Run
from ballbot_learning.recording.take import Take
from ballbot_learning.wire import topics
from ballbot_learning.wire.messages import read_policy


class Archive:
    """The rollouts of one run."""

    def __init__(self, run: Run) -> None:
        self._run, self._cost = run, run.config.problem().cost
        self._latest: dict[int, Trajectory] = {}

    def recover(self) -> None:
        """Give up the last rollout, if the run's end left it unsaved or its bag damaged."""
        run = self._run
        run.settle_unfinished()
        if run.records and run.records[-1].result.counts:
            try:
                self._read(run.records[-1].id)
            except RecordError as error:
                run.discard(run.records[-1].id, str(error))

    def add(self, take: Take, outcome: Outcome) -> Record:
        """Judge a take, and write it. One with a gap is excluded whatever its outcome."""
        run, (_, result, reason) = self._run, outcome
        trials = take.decoded(topics.POLICY)
        defect = take.defect(run.config.limits.gap) if trials else "its policy was not recorded"
        purpose, iteration = (trials[0].purpose, trials[0].iteration) if trials else ("", 0)
        judged = purpose == Purpose.INITIAL and run.config.learning.method != "none"
        if judged and reason == OPERATOR_ABORT:  # It would make any learned policy win.
            defect = reason
        if result.counts and defect:
            result, reason = Result.EXCLUDED, defect
        elif result.counts:
            result, reason = take.lateness(run.config, self._cost).applied_to(result, reason)
        if (result, reason) != outcome[1:]:
            (told,) = take.decoded(topics.OUTCOME)
            told.result, told.reason = result.value, reason
            take.entries[topics.OUTCOME] = [
                (take.entries[topics.OUTCOME][0][0], serialize_message(told))
            ]

        record = Record(take.rollout, result, reason, purpose, iteration)
        if result.counts:
            self._latest = {take.rollout: (along := take.trajectory())}
            record = record.scored(self._cost, along, take.true_trajectory())
        if trials and (policy := read_policy(trials[0].policy)):
            run.begin(policy)
        with run.adding(record) as folder:
            write_bag(folder, take.entries)
        return record

    def rollout(self, number: int) -> Rollout:
        """A rollout that counts, from its bag."""
        run = self._run
        along = self._latest.get(number) or self._read(number)
        return Rollout(run.policy(number), along, run.records[number].result is Result.ABORTED)

    def _read(self, number: int) -> Trajectory:
        bag = Bag(self._run.bag(number))
        name = f"{NAMESPACE}/{topics.CONTROL.name}"
        controls = [(message.time, message.data) for message in bag if message.topic == name]
        if bag.losses:
            raise RecordError(bag.losses[0])
        return Take(number, {topics.CONTROL: controls}).trajectory()
