"""Computing again, from recordings alone, the costs of rollouts and the learner's updates."""

import collections
import functools
import sys
from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ballbot_learning.control.cost import Cost
from ballbot_learning.control.trajectory import Trajectory
from ballbot_learning.errors import RecordError, RefusedError
from ballbot_learning.experiment.agenda import Result
from ballbot_learning.experiment.config import Config, load
from ballbot_learning.experiment.records import Record, cost_terms
from ballbot_learning.learning.method import Rollout
from ballbot_learning.recording.bag_reader import Bag
from ballbot_learning.recording.reestimate import estimated_again
from ballbot_learning.recording.relearner import Relearner
from ballbot_learning.recording.run import Run, is_run
from ballbot_learning.recording.scan import Scan
from ballbot_learning.recording.take import Take, decode
from ballbot_learning.wire import topics
from ballbot_learning.wire.messages import read_outcome, read_policy


class Found(NamedTuple):
    """A whole rollout, the settings it ran with, and its record if it is part of a run."""

    take: Take
    result: Result
    config: Config
    bag: Path
    record: Record | None

    def rollout(self, along: Trajectory) -> Rollout:
        """The rollout as a learner takes it."""
        trials = self.take.decoded(topics.POLICY)
        if not (trials and (policy := read_policy(trials[0].policy))):
            raise RecordError(f"{self.bag} lacks the topic policy for rollout {self.take.rollout}")
        return Rollout(policy, along, self.result is Result.ABORTED)


class Replay:
    """Reads runs and bags. The `changes` are configuration files laid over the recorded settings.

    What it has read so far is in `topics`, `rollouts`, `rejected` and `losses`.
    """

    def __init__(self, changes: Sequence[Path] = (), namespace: str | None = None) -> None:
        self._changed = functools.lru_cache(4)(lambda config: load(changes, base=config))
        self._namespace, self._seen = namespace, set[Hashable]()
        self.topics: collections.Counter[str] = collections.Counter()
        self.rollouts: list[dict[str, Any]] = []
        self.rejected: list[dict[str, Any]] = []
        self.losses: list[str] = []
        self.updates: list[dict[str, Any]] = []

    def read(self, path: Path) -> None:
        """Recompute the costs in a run or a bag and, for a run, the policies that follow."""
        learner = None
        for found in self.find(path):
            config, take = self._changed(found.config), found.take
            try:
                along = estimated_again(take, config)
            except RecordError as error:
                self._reject(take.rollout, found.bag, str(error))
                continue
            self._enter(found, along, config)
            if found.record:
                learner = learner or Relearner(Run(path), config)
                learner.tell(take.rollout, found.rollout(along))
        if learner and learner.deviations:
            self.updates.append(learner.findings())

    def find(self, path: Path) -> Iterator[Found]:
        """Each whole rollout in a run or a bag that has not been found before."""
        if not is_run(path):
            yield from self._find_in_bag(path)
            return
        run = Run(path)
        for record in run.records:
            if not record.result.counts:
                self._reject(record.id, run.bag(record.id), f"{record.result}: {record.reason}")
                continue
            try:
                yield from self._find_in_bag(run.bag(record.id), record)
            except RecordError as error:
                self.losses.append(str(error))

    def omissions(self) -> Iterator[str]:
        """What was left out or is lost, in sentences."""
        yield from ("Rollout {id} is left out: {reason}".format(**each) for each in self.rejected)
        yield from (f"Loss: {loss}" for loss in self.losses)

    def _find_in_bag(self, path: Path, record: Record | None = None) -> Iterator[Found]:
        bag = Bag(path)
        if not self._is_new(bag.path.resolve()):
            return
        scan = Scan(bag, self._namespace)
        outcomes = [] if record else _outcomes(scan)
        for take in scan.takes():
            stated = take.decoded(topics.EXPERIMENT)
            recorded = _parsed(stated[0].config) if stated else self._changed(Config())
            said = [
                read_outcome(outcome)
                for outcome in outcomes
                if outcome.rollout == take.rollout and all(outcome.run == s.run for s in stated)
            ]
            last_word = record or (said[-1] if said else None)
            if last_word and not last_word.result.counts:
                self._reject(take.rollout, bag.path, f"{last_word.result}: {last_word.reason}")
            elif defect := take.defect(self._changed(recorded).limits.gap):
                self._reject(take.rollout, bag.path, defect)
            elif not record and (late := take.lateness(recorded, _cost(recorded))).excludes:
                self._reject(take.rollout, bag.path, late.remark)
            elif self._is_new(take.identity):
                short = take.controls[-1].rollout_time < recorded.task.duration - 1e-6
                guessed = Result.ABORTED if short else Result.COMPLETED
                yield Found(
                    take, last_word.result if last_word else guessed, recorded, bag.path, record
                )
        self.topics.update(bag.counts)
        self.losses += bag.losses

    def _enter(self, found: Found, along: Trajectory, config: Config) -> None:
        take = found.take
        result = found.result
        record = found.record
        recorded = cost_terms(_cost(found.config), take.trajectory(), result)
        self.rollouts.append(
            {
                "id": take.rollout,
                "cost": sum(cost_terms(_cost(config), along, result).values()),
                "recorded_cost": record.cost if record else sum(recorded.values()),
                "result": result.value,
                "bag": str(found.bag),
            }
        )

    def _reject(self, rollout: int, bag: Path, reason: str) -> None:
        self.rejected.append({"id": rollout, "reason": reason, "bag": str(bag)})

    def _is_new(self, mark: Hashable) -> bool:
        new = mark not in self._seen
        self._seen.add(mark)
        return new


def earlier_rollouts(paths: Sequence[Path], limit: int) -> list[Rollout]:
    """The rollouts of other runs and bags, each once, as they were recorded."""
    rollouts = {}
    for path in paths:
        replay, found = Replay(), None
        for found in replay.find(path):
            rollouts[found.take.identity] = found.rollout(found.take.trajectory())
            if len(rollouts) > limit:
                raise RefusedError(f"the earlier recordings hold over {limit} rollouts, the limit")
        if not found:
            raise RecordError("\n".join([f"{path} holds no whole rollout", *replay.omissions()]))
        for omission in replay.omissions():
            print(omission, file=sys.stderr)
    return list(rollouts.values())


def _outcomes(scan: Scan) -> list[Any]:
    """A discard comes long after its rollout, so all outcomes are needed first."""
    return [decode(topic, message.data) for topic, message in scan if topic is topics.OUTCOME]


_parsed = functools.lru_cache(4)(Config.from_yaml)


@functools.lru_cache(4)
def _cost(config: Config) -> Cost:
    return config.problem().cost
