"""Several runs side by side, on one page."""

import itertools
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ballbot_learning import settings
from ballbot_learning.errors import RecordError
from ballbot_learning.experiment.plugins import Plugins
from ballbot_learning.experiment.summary import Summary, curve_records
from ballbot_learning.files import is_run, write_atomically
from ballbot_learning.monitor.colours import COLOURS
from ballbot_learning.monitor.motions import Motion, typical_motions
from ballbot_learning.monitor.plots import draw_floor, encoded, label
from ballbot_learning.monitor.report import rendered
from ballbot_learning.runs.rollout_store import RolloutStore
from ballbot_learning.runs.run import Run
from ballbot_learning.runs.summary import current_summary

MOST_RUNS = 21
"""As many as can be told apart by colour and dashes."""
_OUR_MARK = b'content="ballbot report"'


class _Column(NamedTuple):
    name: str
    run: Run
    summary: Summary
    motions: list[Motion]


def write_comparison(paths: Sequence[Path], out: Path, plugins: Plugins | None = None) -> Path:
    """Write the page. It replaces an earlier one, and no other file."""
    if len(paths) > MOST_RUNS:
        raise RecordError(f"{len(paths)} runs are given; the limit is {MOST_RUNS}")
    if out.exists() and (_OUR_MARK not in out.read_bytes()[:500] or is_run(out.resolve().parent)):
        raise RecordError(f"{out} already exists and is never overwritten: name another")
    runs = list({run.path: run for run in map(Run, paths)}.values())
    root, columns, losses = os.path.commonpath([run.path.parent for run in runs]), [], []
    for run in runs:
        try:
            motions = typical_motions(run, RolloutStore(run, plugins))
        except RecordError as error:
            motions = []
            losses.append(str(error))
        name = bytes(run.path.relative_to(root)).decode(errors="replace")
        columns.append(_Column(name, run, current_summary(run), motions))
    first = runs[0].config.task
    changes = (
        each for run in runs for each in settings.differences(first, run.config.task, "task")
    )
    page = rendered(
        "comparison.html",
        name=f"{len(runs)} runs side by side",
        columns=columns,
        differing=sorted({change.split()[0] for change in changes}),
        losses=losses,
        picture=encoded(_overview(columns)),
    )
    out.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(out, page)
    return out


def _overview(columns: list[_Column]) -> Figure:
    figure = Figure((10, 3.9), layout="constrained")
    costs, floor = figure.subplots(1, 2)
    styles = itertools.product(("-", "--", ":"), COLOURS)
    for column, (dashes, colour) in zip(columns, styles, strict=False):
        curve = curve_records(column.run.records, column.run.config.learning)
        driven, scores = [each.id + 1 for each in curve], [each.cost for each in curve]
        costs.plot(driven, np.array(scores, float), f"o{dashes}", color=colour, markersize=4)
        draw_floor(floor, column.run.config, [], [])
        for motion in column.motions[-1:]:
            floor.plot(*motion.path.T, dashes, color=colour)
    # A name is the user's text, and Matplotlib hides a label that begins with _.
    legend = costs.legend(costs.lines, [f" {column.name[-40:]}" for column in columns], fontsize=8)
    for text in legend.get_texts():
        text.set_parse_math(False)
    costs.xaxis.set_major_locator(MaxNLocator(integer=True))
    label(costs, "Learning curves", "rollouts driven", "cost")
    return figure
