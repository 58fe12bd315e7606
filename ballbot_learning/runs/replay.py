"""Computing again, from recordings alone, the costs of rollouts and the learner's updates."""

import collections
import functools
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from ballbot_learning.bags.reader import Bag
from ballbot_learning.bags.reestimate import estimated_again
from ballbot_learning.bags.robot_messages import RobotMessages, config_in
from ballbot_learning.bags.rollout_messages import RolloutMessages
from ballbot_learning.control.task import PAPER_COST
from ballbot_learning.control.trajectory import Trajectory
from ballbot_learning.errors import RecordError
from ballbot_learning.experiment.config import Config, load
from ballbot_learning.experiment.lateness import Lateness
from ballbot_learning.experiment.plugins import NO_PLUGINS, Plugins
from ballbot_learning.experiment.records import Record
from ballbot_learning.files import is_run
from ballbot_learning.learning.method import Rollout
from ballbot_learning.ros import topics
from ballbot_learning.ros.conversions import read_outcome, read_policy
from ballbot_learning.runs.learner_replay import LearnerReplay
from ballbot_learning.runs.plugin_record import require_plugins
from ballbot_learning.runs.rollout_store import RolloutStore
from ballbot_learning.runs.run import Run
from ballbot_learning.runs.summary import lost_rollouts
from ballbot_learning.safety.outcomes import RolloutResult

SIMULATED = "simulated"


class FoundRollout(NamedTuple):
    """A whole rollout, the settings it ran with, and its record if it is part of a run.

    Its `plant` is `SIMULATED` or empty if no more is known. Its settings are a guess unless
    they are `stated`.
    """

    messages: RolloutMessages
    result: RolloutResult
    config: Config
    bag: Path
    record: Record | None
    plant: str
    stated: bool

    def rollout(self, along: Trajectory) -> Rollout:
        """The rollout as a learner takes it."""
        trials = self.messages.decoded(topics.POLICY)
        if not (trials and (policy := read_policy(trials[0].policy))):
            raise RecordError(
                f"{self.bag} lacks the topic policy for rollout {self.messages.rollout}"
            )
        return Rollout(
            policy, along, self.result is RolloutResult.ABORTED, assist=self.messages.assist
        )


class Replay:
    """Reads runs and bags. The `changes` are configuration files laid over the recorded settings.

    What it has read so far is in `topics`, `rollouts`, `rejected` and `losses`.
    """

    def __init__(
        self,
        changes: Sequence[Path] = (),
        namespace: str | None = None,
        plugins: Plugins = NO_PLUGINS,
    ) -> None:
        self._plugins = plugins
        self._cost = functools.lru_cache(4)(lambda config: config.cost(plugins))
        self._changed = functools.lru_cache(4)(lambda config: load(changes, base=config))
        self._bag = functools.lru_cache(1)(Bag)  # It remembers which passes would be in vain.
        self._namespace, self._seen = namespace, set[Hashable]()
        self.topics: collections.Counter[str] = collections.Counter()
        self.rollouts: list[dict[str, Any]] = []
        self.rejected: list[dict[str, Any]] = []
        self.losses: list[str] = []
        self.updates: list[dict[str, Any]] = []

    def read(self, path: Path) -> None:
        """Recompute the costs in a run or a bag and, for a run, the policies that follow."""
        learner, run = None, Run(path) if is_run(path) else None
        if run:
            require_plugins(run, self._changed(run.config), self._plugins)
        for found in self.find(path):
            config, messages = self._changed(found.config), found.messages
            try:
                along = estimated_again(messages, config)
            except RecordError as error:
                self._reject(messages.rollout, found.bag, str(error))
                continue
            self._enter(found, along, config)
            if run:
                learner = learner or LearnerReplay(run, config, self._plugins)
                aborted = found.result is RolloutResult.ABORTED
                learner.tell(messages.rollout, along, aborted, messages.assist)
        if learner and learner.deviations:
            self.updates.append(learner.findings())

    def find(self, path: Path) -> Iterator[FoundRollout]:
        """Each whole rollout in a run or a bag that has not been found before."""
        if not is_run(path):
            yield from self._find_in_bag(path)
            return
        run = Run(path)
        store = RolloutStore(run)
        self.losses += filter(None, [lost_rollouts(run)])
        for record in run.records:
            if not record.result.counts:
                self._reject(record.id, run.bag(record.id), f"{record.result}: {record.reason}")
        for record in run.counted:
            try:
                found = list(self._find_in_bag(run.bag(record.id), run, record))
                for each in found:
                    store.verified(each.messages)
                run.approach(record.id)
            except RecordError as error:
                self.losses.append(str(error))
            else:
                yield from found

    def sensors_in(self, path: Path) -> tuple[RobotMessages, Config | None]:
        """A bag's messages, and the settings that it states, with the changes laid over them."""
        stated = RobotMessages(bag := self._bag(path), self._namespace).stated_config()
        config = self._changed(stated or Config())
        return RobotMessages(bag, self._namespace, config.robot), stated and config

    def omissions(self) -> Iterator[str]:
        """What was left out or is lost, in sentences."""
        yield from ("Rollout {id} is left out: {reason}".format(**each) for each in self.rejected)
        yield from (f"Loss: {loss}" for loss in self.losses)

    def _find_in_bag(
        self, path: Path, run: Run | None = None, record: Record | None = None
    ) -> Iterator[FoundRollout]:
        if not self._is_new((bag := Bag(path)).path.resolve()):
            return
        robot_messages = RobotMessages(bag, self._namespace) if run else self.sensors_in(path)[0]
        # A discard comes long after its rollout, so all outcomes are needed first.
        outcomes = [] if run else [each for _, each in robot_messages.decoded(topics.OUTCOME)]
        bag = robot_messages.bag
        for messages in robot_messages.rollouts():
            if record and messages.rollout != record.id:
                continue
            stated = messages.decoded(topics.EXPERIMENT)
            recorded, plant = (run.config, run.plant) if run else self.origin(messages)
            said = [
                read_outcome(outcome)
                for outcome in outcomes
                if outcome.rollout == messages.rollout and all(outcome.run == s.run for s in stated)
            ]
            last_word = record or (said[-1] if said else None)
            if last_word and not last_word.result.counts:
                self._reject(messages.rollout, bag.path, f"{last_word.result}: {last_word.reason}")
            elif defect := messages.defect(self._changed(recorded).limits.gap):
                self._reject(messages.rollout, bag.path, defect)
            elif not record and (late := self._lateness(messages, recorded)).excludes:
                self._reject(messages.rollout, bag.path, late.remark)
            elif self._is_new(messages.identity):
                short = messages.controls[-1].rollout_time < recorded.task.duration - 1e-6
                guessed = RolloutResult.ABORTED if short else RolloutResult.COMPLETED
                result = last_word.result if last_word else guessed
                yield FoundRollout(
                    messages, result, recorded, bag.path, record, plant, bool(run or stated)
                )
        self.topics.update(bag.counts)
        self.losses += bag.losses

    def _lateness(self, messages: RolloutMessages, config: Config) -> Lateness:
        """Where the user's cost is not at hand, as for `--bags`, the paper's says what matters."""
        if config.task.cost not in self._plugins:
            config = replace(config, task=replace(config.task, cost=PAPER_COST))
        return messages.lateness(config, self._cost(config))

    def origin(self, messages: RolloutMessages) -> tuple[Config, str]:
        """A rollout's settings and plant. In format 1, only its `truth` hints at the plant."""
        guessed = SIMULATED if messages.entries[topics.TRUTH] else ""
        for stated in messages.decoded(topics.EXPERIMENT):
            return config_in(stated.config), stated.plant or guessed
        return self._changed(Config()), guessed

    def _enter(self, found: FoundRollout, along: Trajectory, config: Config) -> None:
        messages = found.messages
        completed, record = found.result is RolloutResult.COMPLETED, found.record
        recorded = record.cost if record else self._cost(found.config)(messages.trajectory())
        self.rollouts.append(
            {
                "id": messages.rollout,
                "cost": self._cost(config)(along) if completed else None,
                "recorded_cost": recorded if completed else None,
                "result": found.result.value,
                "bag": str(found.bag),
            }
        )

    def _reject(self, rollout: int, bag: Path, reason: str) -> None:
        self.rejected.append({"id": rollout, "reason": reason, "bag": str(bag)})

    def _is_new(self, mark: Hashable) -> bool:
        new = mark not in self._seen
        self._seen.add(mark)
        return new
