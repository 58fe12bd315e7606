"""The order of an experiment's rollouts: first policy, explore, update, evaluate, verdict."""

import enum
from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass, field, replace

from ballbot_learning.control.policy import Policy
from ballbot_learning.errors import PlanningError
from ballbot_learning.experiment.plugins import NO_PLUGINS, Plugins
from ballbot_learning.experiment.verdict import Curve, Verdict, is_settled, judge
from ballbot_learning.learning.method import Method, Recording, Rollout
from ballbot_learning.learning.methods import NO_METHOD
from ballbot_learning.learning.problem import Problem
from ballbot_learning.learning.settings import LearningSettings
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.safety.limits import Limits
from ballbot_learning.safety.screening import PolicyScreen, scaled_back_candidates


class Purpose(enum.StrEnum):
    """Why a rollout is driven. The last two alternate in the verdict."""

    EXPLORE = "explore"
    EVALUATE = "evaluate"
    INITIAL = "initial"
    FINAL = "final"


@dataclass(frozen=True, eq=False)
class Trial:
    """A rollout that the learner wants.

    In the verdict, `iteration` is the learned policy's place in the learning curve.
    """

    policy: Policy
    purpose: Purpose
    iteration: int


@dataclass
class Progress:
    """What the learner knows so far.

    `expected_rollouts` is the most that the run may take, and at its end what it took.
    `curve` has the noise-free cost at each iteration, and None where that rollout was aborted.
    `model` is a fitted robot that predicts better than the user's.
    """

    expected_rollouts: int = 0
    curve: list[float | None] = field(default_factory=list)
    screened: int = 0
    findings: list[str] = field(default_factory=list)
    model: Robot | None = None
    verdict: Verdict | None = None


_Steps = Generator[Trial, Rollout, None]


class Protocol:
    """The order of an experiment's rollouts, as a sequence of trials to drive.

    It holds the next `trial` until it is told that trial's rollout, and None when all is done. It
    keeps nothing but what follows from its arguments and the rollouts told, so telling a new one
    the same rollouts rebuilds it. It goes on from the policies that really ran, so other limits
    change only the trials to come.

    `start` replaces iLQG's policy, and `earlier` recordings are other runs'. `on_record` has the
    purposes of the trials that have been driven before. They settle when the verdict begins and
    how long it lasts at least, even if a rollout has been repeated since, with another result.
    """

    def __init__(
        self,
        problem: Problem,
        settings: LearningSettings = LearningSettings(),
        limits: Limits = Limits(),
        start: Policy | None = None,
        earlier: Iterable[Recording] = (),
        on_record: Sequence[str] = (),
        plugins: Plugins = NO_PLUGINS,
    ) -> None:
        self.problem, self._settings = problem, settings
        self._screen = PolicyScreen(limits)
        self._on_record = dict(enumerate(on_record))
        self.initial = self.learned = start or problem.design.policy
        if violation := self._screen.violation(self.initial, problem.robot):
            raise PlanningError(f"the first policy is refused, because on the model {violation}")
        self.progress, self._learned_at = Progress(settings.repeats), 0
        if settings.method == NO_METHOD:
            self._steps = self._repeat()
        else:
            method = plugins.method(problem, self.initial, settings)
            self._steps = self._learn(method, earlier)
        self.trial: Trial | None = next(self._steps)

    def tell(self, rollout: Rollout) -> None:
        """Give the rollout of the present `trial`, and move on."""
        try:
            self.trial = self._steps.send(rollout)
        except StopIteration:
            self.trial = None

    def _repeat(self) -> _Steps:
        for _ in range(self._settings.repeats):
            rollout = yield Trial(self.initial, Purpose.INITIAL, 0)
            self.progress.curve.append(rollout.score(self.problem.cost))

    def _learn(self, method: Method, earlier: Iterable[Recording]) -> _Steps:
        settings, progress, done = self._settings, self.progress, 1
        each = settings.new_rollouts + 1 if method.explores else 1

        def expect(iterations: int) -> None:
            to_come = iterations and iterations * each + method.extra_rollouts
            progress.expected_rollouts = done + to_come + 2 * settings.repeats

        expect(settings.iterations)
        method.recall(list(earlier))
        yield from self._evaluate(method, 0)
        for iteration in range(1, settings.iterations + 1):
            if self._on_record.get(done) == Purpose.INITIAL:
                break
            extra = method.extra_rollouts
            if not (asked := method.ask() or [method.policy] * (done in self._on_record)):
                break
            driven = yield from self._iterate(method, asked, iteration)
            self._note_findings(method)
            done, each = done + driven, max(1, driven - extra)
            expect(settings.iterations - iteration)
        expect(0)
        self._note_findings(method)
        yield from self._judge(method, done)

    def _iterate(
        self, method: Method, asked: list[Policy], iteration: int
    ) -> Generator[Trial, Rollout, int]:
        """Drive what was asked for, have the method update, and return the number of rollouts."""
        explores, rollouts = method.explores, []
        purpose = Purpose.EXPLORE if explores else Purpose.EVALUATE
        for policy in asked:
            rollout = yield from self._try(Trial(policy, purpose, iteration), method.model)
            rollouts.append(rollout)
        if not explores:
            self.progress.curve += [rollout.score(self.problem.cost) for rollout in rollouts]
        method.tell(rollouts)
        # Only a policy that has been screened, and has run to its end, may reach the verdict.
        tried = enumerate(rollouts, len(self.progress.curve) - len(rollouts))
        proven = [(at, rollout.policy) for at, rollout in tried if not rollout.aborted]
        for at, policy in [] if explores else [(self._learned_at, self.learned), *proven]:
            if method.policy.is_close(policy):
                self.learned, self._learned_at = method.policy, at
                return len(asked)
        yield from self._evaluate(method, iteration)
        return len(asked) + 1

    def _evaluate(self, method: Method, iteration: int) -> _Steps:
        """Run the method's policy without noise. One that is aborted is taken back."""
        trial = Trial(method.policy, Purpose.EVALUATE, iteration)
        rollout = yield from self._try(trial, method.model)
        self.progress.curve.append(rollout.score(self.problem.cost))
        method.observe(rollout)
        if rollout.aborted:
            method.revert_to(self.learned)
        else:
            self.learned = method.policy = rollout.policy
            self._learned_at = len(self.progress.curve) - 1

    def _note_findings(self, method: Method) -> None:
        self.progress.findings, self.progress.model = method.findings(), method.fitted_robot()

    def _judge(self, method: Method, done: int) -> _Steps:
        """Alternate the two policies until the verdict is known. `done` trials came before."""
        progress, repeats = self.progress, self._settings.repeats
        curve = Curve(progress.curve, self._learned_at)
        costs: dict[Purpose, list[float | None]] = {Purpose.INITIAL: [], Purpose.FINAL: []}
        initial, final = costs.values()
        for pairs in range(1, repeats + 1):
            for purpose, policy in zip(costs, (self.initial, self.learned), strict=True):
                rollout = yield Trial(policy, purpose, curve.learned)
                costs[purpose].append(rollout.score(self.problem.cost))
                method.observe(rollout)
            if done + 2 * pairs not in self._on_record and is_settled(initial, final, curve):
                break
        self._note_findings(method)
        progress.expected_rollouts = done + 2 * pairs
        progress.verdict = judge(initial, final, curve if pairs < repeats else None)

    def _try(self, wanted: Trial, model: Robot) -> Generator[Trial, Rollout, Rollout]:
        """Drive a trial, scaled back if screening demands it."""
        fallbacks = (self.learned, self.initial)
        rollout = yield replace(
            wanted, policy=self._screen.scale_back(wanted.policy, fallbacks, model)
        )
        # What ran may have been screened under other limits.
        if not wanted.policy.is_close(rollout.policy):
            candidates = scaled_back_candidates(wanted.policy, fallbacks)
            self.progress.screened += any(each.is_close(rollout.policy) for each in candidates)
        return rollout
