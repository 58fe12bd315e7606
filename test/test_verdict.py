"""An abort is an outcome and no number: the verdict, the summary and the records."""

import random

import numpy as np
import pytest
from helpers import paper_policy, problem_of
from scipy import stats

from ballbot_learning import Config, learn
from ballbot_learning.experiment.protocol import Purpose, Trial
from ballbot_learning.experiment.records import Measurements, Record, ledger_of, record_of
from ballbot_learning.experiment.summary import RunStatus, summarise
from ballbot_learning.experiment.verdict import judge, median_curve
from ballbot_learning.learning.settings import LearningSettings
from ballbot_learning.safety.outcomes import OPERATOR_ABORT, Ledger, Outcome, RolloutResult
from ballbot_learning.safety.rollout_gate import RolloutGate


def test_the_verdicts_interval_is_that_of_the_paired_t_test():
    initial, final = [10.2, 11, 10.5, 10.9], [9, 9.4, 9.6, 9.1]
    verdict = judge(initial, final)
    expected = np.array(stats.ttest_rel(initial, final).confidence_interval()) / np.mean(initial)
    assert verdict.interval == pytest.approx(expected)
    assert verdict.keeps_learned
    assert verdict.text.startswith("A gain")
    loss = judge(final, initial)
    assert not loss.keeps_learned
    assert "No gain" in loss.text


@pytest.mark.parametrize(
    ("initial", "final", "gain", "keeps_learned", "usable"),
    [
        ([5, 5, None, 5, 5], [9] * 5, -0.8, False, True),
        ([10, 10], [1, None], 0.9, False, True),
        ([10, None], [None, 8], 0.2, True, True),
        ([None, None, 5], [9] * 3, -0.8, True, True),
        ([None] * 3, [9] * 3, None, True, True),
        ([None] * 3, [None, None, 1], None, False, False),
    ],
)
def test_aborts_are_counted_and_never_averaged(initial, final, gain, keeps_learned, usable):
    verdict = judge(initial, final)
    assert (verdict.initial_aborts, verdict.final_aborts) == (
        initial.count(None),
        final.count(None),
    )
    assert (verdict.gain, verdict.interval) == (pytest.approx(gain), None)
    assert (verdict.keeps_learned, verdict.usable) == (keeps_learned, usable)


def test_any_verdict_keeps_its_promises():
    chance = random.Random(0)
    for _ in range(300):
        count = chance.randint(1, 5)
        initial, final = ([chance.choice([None, 4, 5, 6]) for _ in range(count)] for _ in "ab")
        verdict = judge(initial, final)
        assert all(
            cost is None or 4 <= cost <= 6 for cost in (verdict.initial_cost, verdict.final_cost)
        )
        kept = final if verdict.keeps_learned else initial
        assert verdict.usable == (kept.count(None) <= count / 2)
        assert kept.count(None) <= initial.count(None)


def test_a_median_ranks_aborts_last():
    assert median_curve([[1, None, 4], [2, 5, None], [None, None, 2]]) == [2, None, 4]


def test_a_verdict_without_a_usable_policy_is_a_problem():
    records = [
        Record(n, RolloutResult.ABORTED, "too fast", purpose, trial=n)
        for n, purpose in enumerate(["evaluate", "initial", "final"])
    ]
    summary = summarise(records, "rough", LearningSettings(repeats=1), RunStatus(finished=True))
    assert summary["problem"] == "no usable policy: most rollouts were aborted; the last: too fast"
    assert (summary["initial_cost"], summary["final_cost"], summary["curve"]) == (
        None,
        None,
        [None],
    )
    assert "cost less" not in summary["verdict"]["text"]


def test_from_python_too_a_run_of_aborts_ends_after_five():
    lopsided = {"robot": {"body": {"center_of_mass": [0.02, 0, 0.1956]}}}
    summary = learn(Config().updated({"simulator": lopsided})).summary
    assert (summary["finished"], summary["rollouts"], summary["aborted"]) == (False, 5, 5)
    assert summary["problem"].startswith("no usable policy")


@pytest.mark.parametrize(
    ("purpose", "result"),
    [("initial", "excluded"), ("final", "excluded"), ("explore", "aborted")],
)
def test_the_operators_abort_decides_no_verdict(purpose, result):
    measured = Measurements(problem_of().design.predicted, None, [0.02] * 300)
    outcome, trial = (
        Outcome(0, RolloutResult.ABORTED, OPERATOR_ABORT),
        Trial(paper_policy(), Purpose(purpose), 1),
    )
    record = record_of(outcome, trial, measured, Ledger(), Config(), problem_of().cost)
    assert (record.result, record.cost) == (result, None)


def test_a_run_that_stops_for_exclusions_gives_their_reason_and_may_be_tried_again():
    gate = RolloutGate()
    gate.ledger = ledger_of("run", [Record(n, RolloutResult.EXCLUDED, "a stall") for n in range(5)])
    assert gate.reason_to_stop(tries=5) == "5 rollouts in a row were excluded; the last: a stall"
    assert not gate.reason_to_stop(tries=0)
