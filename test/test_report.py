"""Taking a run's data away: the report, runs side by side, and the table."""

import csv
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from live import ROOT, ballbot

from ballbot_learning.runs.run import Run


def table_of(run):
    ballbot("export", run, "--out", "out/steps.csv")
    with open("out/steps.csv", newline="") as file:
        rows = list(csv.DictReader(file))

    def column(rollout, *names):
        own = [row for row in rows if row["rollout"] == str(rollout)]
        return np.array([[float(row[name]) for name in names] for row in own])

    return column


@pytest.mark.parametrize("stored", [False, True], ids=["new", "format 1"])
def test_the_table_gives_each_rollouts_cost_and_is_never_overwritten(finished, stored):
    run = Run(ROOT / "test/stored/0.1.0/finished" if stored else finished)
    column = table_of(run.path)
    for record in run.records:
        given, assist = (
            column(record.id, *(f"{name}_{wheel}" for wheel in "123"))[:-1]
            for name in ("torque", "assist")
        )
        steps = np.diff(column(record.id, "time"), axis=0)
        miss = column(record.id, "x", "y")[-1] - run.config.task.goal
        assert 1.5 * np.sum((given - assist) ** 2 * steps) == pytest.approx(record.terms["torque"])
        assert 100 * miss @ miss == pytest.approx(record.terms["final position"])
    assert (
        "never overwritten"
        in ballbot("export", run.path, "--out", "out/steps.csv", fails=True)["error"]
    )


def test_a_damaged_rollout_is_named_and_the_others_are_exported(finished):
    shutil.copytree(finished, "run")
    Path("run/rollouts/0001/0001.mcap").write_bytes(b"")
    result = ballbot("export", "run", "--out", "steps.csv")
    assert (len(result["losses"]), result["rows"]) == (1, 8 * 401)
    assert "0001" in result["losses"][0]


def test_the_report_is_one_file_with_the_verdict_first_and_the_figures_of_its_rollouts(finished):
    page, column = (finished / "report.html").read_text(), table_of(finished)
    assert page.index("the cost went from") < page.index("<img")
    assert [link[:14] for link in re.findall(r'(?:src|href)="([^"]*)', page)] == [
        "data:image/png"
    ] * 2
    rollout, *figures = re.search(
        r"learned \(rollout (\d+)\)<td>(.*)<td>(.*)<td>([\d.]+)", page
    ).groups()
    miss = np.hypot(*column(rollout, "x", "y")[-1] - [0.3, 0])
    tilt = np.hypot(*column(rollout, "roll", "pitch").T).max()
    torque = np.abs(column(rollout, "torque_1", "torque_2", "torque_3")[:-1]).max()
    assert list(map(float, figures)) == pytest.approx(
        [100 * miss, np.degrees(tilt), torque], abs=0.06
    )


def test_runs_side_by_side_keep_their_names_as_text_and_replace_no_other_file(finished):
    old = shutil.copytree(ROOT / "test/stored/0.1.0/interrupted", "<b>$old")
    for _ in range(2):
        page = Path(ballbot("report", finished, old)["report"]).read_text()
    assert "&lt;b&gt;$old" in page
    assert "<b>" not in page
    assert "Not finished" in page
    Path("notes.html").write_text("mine")
    assert (
        "never overwritten"
        in ballbot("report", finished, old, "--out", "notes.html", fails=True)["error"]
    )
