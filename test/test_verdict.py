"""An abort is an outcome and no number: the verdict, the summary and the records."""

import itertools
import random

import numpy as np
import pytest
from helpers import paper_policy, problem_of
from scipy import stats

from ballbot_learning import Config, learn
from ballbot_learning.experiment.protocol import Purpose, Trial
from ballbot_learning.experiment.records import Measurements, Record, ledger_of, record_of
from ballbot_learning.experiment.summary import RunStatus, summarise
from ballbot_learning.experiment.verdict import Curve, is_settled, judge, median_curve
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


def verdicts(trials, gain, tries=1, scatter=(0.05, 0.05), drift=0.0, repeats=5):
    """Verdicts on the luckiest of some equal policies, each with the pairs that it took."""
    chance = np.random.default_rng([trials, tries])
    for _ in range(trials):
        times = itertools.count()

        def cost(learned, times=times):
            noise = np.exp(scatter[learned] * chance.normal() - scatter[learned] ** 2 / 2)
            return 10 * (1 - gain * learned) * (1 + drift * next(times)) * noise

        costs = [cost(False), *(cost(True) for _ in range(tries))]
        curve, initial, final = Curve(costs, 1 + np.argmin(costs[1:])), [], []
        while len(final) < repeats and not (final and is_settled(initial, final, curve)):
            initial.append(cost(False))
            final.append(cost(True))
        yield judge(initial, final, curve if len(final) < repeats else None), len(final)


@pytest.mark.parametrize(
    "case",
    [
        *({}, {"tries": 4}, {"scatter": (0.3, 0.3)}, {"scatter": (0.1, 0.05)}),
        *({"drift": 0.02}, {"drift": -0.005}, {"drift": -0.02}),
    ],
    ids=str,
)
def test_without_a_true_gain_at_most_one_verdict_in_twenty_claims_one(case):
    claims = sum(verdict.text.startswith("A gain") for verdict, _ in verdicts(2000, 0, **case))
    print(f"{claims} of 2000")
    assert claims <= 100


def test_a_plain_gain_takes_one_pair_and_a_slight_one_more():
    plain, slight = (list(verdicts(200, gain)) for gain in (0.4, 0.05))
    assert all(verdict.text.startswith("A gain") for verdict, _ in plain)
    assert sum(verdict.interval[0] < 0.4 < verdict.interval[1] for verdict, _ in plain) >= 190
    assert [np.median([pairs for _, pairs in each]) for each in (plain, slight)] == [1, 5]


def test_an_early_interval_is_that_of_students_test_on_the_logarithms():
    first, learned = [10.2, 11], [7, 7.4]
    verdict = judge(first[1:], learned[1:], Curve([first[0], 8, None, learned[0]], 3))
    test = stats.ttest_ind(np.log(learned), np.log(first))
    low, high = test.confidence_interval(1 - 2 * 0.012 / 2)  # The first look, after two tries.
    assert verdict.interval == pytest.approx((1 - np.exp(high), 1 - np.exp(low)))
    assert (verdict.initial_cost, verdict.final_cost) == (11, 7.4)


def test_a_sinking_battery_does_not_hide_a_gain():
    found = list(verdicts(200, 0.2, scatter=(0.02, 0.02), drift=0.1))
    assert np.median([pairs for _, pairs in found]) == 2
    assert sum(verdict.interval[0] < 0.2 < verdict.interval[1] for verdict, _ in found) >= 180


@pytest.mark.parametrize(
    ("first", "learned", "settled"),
    [
        ([None, None], [5, 6], True),
        ([9, None], [5, 6], False),
        ([9, None, None], [5, 6, 5], True),
        ([None, None, 9], [5, 6, 5], False),
        ([9, None, 9.1], [5, 5, 5.1], True),
        ([5, 5, 5.1], [9, None, 9.1], False),
        ([None, None], [5, None], False),
        ([9, 9], [5, None], False),
        ([-1, -1], [-5, -5], False),
        ([5, 5], [5, 5], True),
    ],
)
def test_aborts_settle_a_verdict_only_if_they_are_all_one_policys(first, learned, settled):
    assert is_settled(first[1:], learned[1:], Curve([first[0], learned[0]], 1)) == settled


def test_a_run_that_learns_nothing_drives_one_pair_and_claims_nothing():
    summary = learn(Config().updated({"learning": {"iterations": 0}}), "ideal").summary
    assert (summary["rollouts"], summary["expected_rollouts"], summary["finished"]) == (3, 3, True)
    assert (summary["verdict"]["keeps_learned"], summary["verdict"]["interval"]) == (False, None)


def test_refit_stops_when_it_expects_no_more_and_its_verdict_when_it_knows():
    summary = learn(Config().updated({"learning": {"method": "refit"}})).summary
    assert summary["rollouts"] == summary["expected_rollouts"] <= 5
    assert summary["verdict"]["text"].startswith("A gain")
    low, high = summary["verdict"]["interval"]
    assert low < 1 - summary["true_final_cost"] / summary["true_initial_cost"] < high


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
