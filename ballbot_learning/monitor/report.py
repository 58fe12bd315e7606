"""`report.html`: one file, with the verdict first."""

import itertools
from pathlib import Path

import jinja2
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ballbot_learning.control.closed_loop import predict
from ballbot_learning.errors import RecordError
from ballbot_learning.experiment.plugins import Plugins
from ballbot_learning.experiment.records import Record
from ballbot_learning.experiment.summary import Summary, curve_records
from ballbot_learning.experiment.verdict import shown_cost
from ballbot_learning.files import write_atomically
from ballbot_learning.monitor.colours import BLUE, COLOURS, ORANGE, RED
from ballbot_learning.monitor.motions import Motion, typical_motions
from ballbot_learning.monitor.plots import draw_curve, draw_floor, encoded, label
from ballbot_learning.robot.parameters import COMMAND_UNITS
from ballbot_learning.robot.state import (
    PHI_X_RATE,
    PHI_Y_RATE,
    PITCH,
    ROLL,
    WHEELS,
    positions,
    tilts,
)
from ballbot_learning.runs.incidents import Incident, incidents, motion_in
from ballbot_learning.runs.plugin_record import plugin_copies
from ballbot_learning.runs.rollout_store import RolloutStore
from ballbot_learning.runs.run import Run

PLOTTED_INCIDENTS = 5
CLOSE_UP = 2.0
"""The second column of an incident's plot begins this long before it, in s."""
_COLOURS = {"initial": ORANGE, "learned": BLUE}


def write_report(run: Run, summary: Summary, plugins: Plugins | None = None) -> Path:
    """Write the report on a run, finished or not. With `plugins`, it checks the costs it draws."""
    figures, losses, curve = {}, [], curve_records(run.records, run.config.learning)
    try:
        motions = typical_motions(run, RolloutStore(run, plugins))
    except RecordError as error:
        motions, losses = [], [str(error)]
    if curve:
        figures["The learning curve by cost term, and the path from above"] = _overview(
            run, curve, motions
        )
    if motions:
        figures["Tilt and wheel torques over time"] = _over_time(run, motions)
    events, flights = incidents(run), {}
    for incident in events[-PLOTTED_INCIDENTS:]:
        try:
            flights[incident] = encoded(_flight(run, incident))
        except RecordError as error:
            losses.append(str(error))
    page = rendered(
        "report.html",
        name=run.path.name,
        motions=motions,
        summary=summary,
        figures={text: encoded(figure) for text, figure in figures.items()},
        records=run.records,
        irregular=[record for record in run.records if record.reason],
        losses=losses,
        incidents=events,
        flights=flights,
        config=run.config,
        plugins={
            file.relative_to(run.path): file.read_text(errors="replace")
            for version in plugin_copies(run)
            for file in version
        },
    )
    write_atomically(run.path / "report.html", page)
    return run.path / "report.html"


def rendered(template: str, **values: object) -> str:
    """One of the package's pages, in which all that is filled in stays text."""
    loader = jinja2.PackageLoader("ballbot_learning", "monitor")
    environment = jinja2.Environment(loader=loader, autoescape=True)
    return environment.get_template(template).render(number=shown_cost, **values)


def _overview(run: Run, curve: list[Record], motions: list[Motion]) -> Figure:
    figure = Figure((10, 3.9), layout="constrained")
    robot = run.config.robot
    costs, floor = figure.subplots(1, 2)
    _draw_terms(costs, curve)

    draw_floor(
        floor, run.config, *positions(predict(run.policy(), robot).states, robot.ball.radius).T
    )
    for motion in motions:
        floor.plot(*motion.path.T, color=_COLOURS[motion.policy], label=motion.name)
    floor.legend(fontsize=8, framealpha=1)
    return figure


def _draw_terms(axes: Axes, curve: list[Record]) -> None:
    """The learning curve over a bar for each term. A negative one, a reward, hangs below zero."""
    top, bottom = np.zeros((2, len(curve)))
    names = list(dict.fromkeys(name for record in curve for name in record.terms))
    styles = itertools.cycle(itertools.product(("", "//", ".."), COLOURS))
    for name, (hatch, colour) in zip(names, styles, strict=False):
        heights = np.array([record.terms.get(name, 0) for record in curve])
        base = np.where(heights < 0, bottom, top)
        axes.bar(range(len(curve)), heights, bottom=base, color=colour, alpha=0.8, hatch=hatch)
        top, bottom = top + heights.clip(min=0), bottom + heights.clip(max=0)
    draw_curve(axes, [record.cost for record in curve])
    if top.any() or bottom.any():
        axes.set_ylim(1.1 * bottom.min(), top.max() + 0.35 * (top.max() - bottom.min()))
    lines, labels = axes.get_legend_handles_labels()
    labels += [f" {name[:30]}" for name in names]  # Matplotlib hides a label that begins with _.
    legend = axes.legend(
        [*lines, *axes.containers], labels, ncols=3, frameon=False, fontsize=8, loc="upper right"
    )
    for text in legend.get_texts():
        text.set_parse_math(False)  # A term's name is the user's text.


def _over_time(run: Run, motions: list[Motion]) -> Figure:
    figure = Figure((10, 5), layout="constrained")
    lean, *wheels = figure.subplots(2, 2, sharex=True).flat
    for motion in motions:
        name, colour, along = motion.name, _COLOURS[motion.policy], motion.along
        lean.plot(along.times, np.degrees(tilts(along.states)), color=colour, label=name)
        for wheel in range(WHEELS):
            wheels[wheel].plot(
                along.times[:-1], along.torques[:, wheel], color=colour, linewidth=0.8
            )
    lean.axhline(np.degrees(run.config.limits.tilt), color=RED, linewidth=1, label="limit")
    lean.legend(fontsize=8, framealpha=1)
    label(lean, "Tilt", "", "degrees")
    for wheel, axes in enumerate(wheels, 1):
        label(axes, f"Torque of wheel {wheel}", "time, s" if wheel > 1 else "", "N m")
    return figure


def _flight(run: Run, incident: Incident) -> Figure:
    """Tilt, speed and commands in an incident's whole bag, and close up."""
    state_times, states, command_times, commands = motion_in(incident, run.config)
    unit = COMMAND_UNITS[run.config.robot.drive.mode]
    speeds = run.config.robot.ball.radius * np.hypot(states[:, PHI_X_RATE], states[:, PHI_Y_RATE])
    rows = (
        ("Roll and pitch", "degrees", state_times, np.degrees(states[:, [ROLL, PITCH]])),
        ("Speed", "m/s", state_times, speeds[:, None]),
        ("Commands to wheels 1, 2 and 3", unit, command_times, commands),
    )
    names = (("roll", "pitch"), ("speed",), ("1", "2", "3"))
    figure = Figure((10, 5.5), layout="constrained")
    grid = figure.subplots(3, 2, sharex="col", width_ratios=(2, 1))
    for (whole, close), (title, unit, times, values), legend in zip(grid, rows, names, strict=True):
        for axes, shown in ((whole, np.isfinite(times)), (close, times > -CLOSE_UP)):
            axes.set_prop_cycle(color=COLOURS)
            lines = axes.plot(times[shown], values[shown], linewidth=0.8, drawstyle="steps-post")
            axes.axvline(0, color=RED, linewidth=1)
            across = "s from the incident" if values is commands else ""
            label(axes, title if axes is whole else "", across, unit if axes is whole else "")
        if len(legend) > 1:
            whole.legend(lines, legend, fontsize=8, ncols=3, frameon=False, loc=(0.7, 1))
    return figure
