"""The plots of `ballbot compare`."""

import itertools
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from ballbot_learning.experiment.verdict import Costs, cost_quantile, median_curve
from ballbot_learning.monitor.colours import BLUE, COLOURS, GREY, ORANGE
from ballbot_learning.monitor.plots import label


def plot_study(study: dict[str, Any]) -> Figure:
    """Median costs. For PI²-01 and refit, the middle half of the runs is shaded."""
    figure = Figure((10, 3.9), layout="constrained")
    race = study["study"] == "race"
    left, right = figure.subplots(1, 2, sharey=not race, width_ratios=(1 + race, 1))
    if study["study"] == "field":
        _field(left, right, study["runs"])
        return figure
    if race:
        _race(left, right, study)
        return figure
    methods = study["methods"]
    colours = dict(zip(methods, (*COLOURS, "black"), strict=False))
    if study["study"] == "paper":
        _curves(left, {name: m for name, m in methods.items() if "," not in name}, colours)
        _curves(right, {name: m for name, m in methods.items() if "pi2-01" in name}, colours)
        label(left, "The methods, with 10% model error", "iteration", "cost")
        label(right, "What each part of PI²-01 is worth", "iteration", "")
    else:
        colours |= {"refit": BLUE, "pi2-01": ORANGE, "pi2": COLOURS[4]}
        best = cost_quantile(study["references"]["true parameters"])
        left.axhline(
            best or np.nan, color="black", linestyle=":", label="planned on the true parameters"
        )
        _curves(left, methods, colours)
        label(left, "Median cost over the robots", "learning rollouts", "cost")
        _robots(right, study, colours)
    left.set_ylim(bottom=0)
    return figure


def _field(costs: Axes, lengths: Axes, runs: list[dict[str, Any]]) -> None:
    """Each robot's costs before and after `refit`, and its learned cost by its mass."""
    usable = [run for run in runs if run["final_cost"] is not None]
    compared = [run for run in usable if run["gain"] is not None]
    before, after = ([run[f"{key}_cost"] for run in compared] for key in ("initial", "final"))
    costs.plot(before, after, "o", color=BLUE, markersize=4)
    costs.axline((1, 1), (2, 2), color=GREY, linestyle=":")
    costs.set(xscale="log", yscale="log")
    label(costs, "Robots with no abort in their verdict", "first policy's cost", "learned cost")
    masses = [run["config"]["robot"]["body"]["mass"] for run in usable]
    lengths.set(xscale="log", yscale="log")
    lengths.plot(masses, [run["final_cost"] for run in usable], "o", color=BLUE, markersize=4)
    label(lengths, f"The {len(usable)} of {len(runs)} with a usable policy", "body mass, kg", "")


def _race(curves: Axes, gains: Axes, study: dict[str, Any]) -> None:
    """Each robot's costs count as multiples of the lowest that any method reached on it."""
    lowest: dict[str, float] = {}
    for runs in study["curves"].values():
        for seed, curve in runs.items():
            costs = [cost for _, cost in curve if cost is not None]
            lowest[seed] = min([lowest.get(seed, np.inf), *costs])
    colours = (BLUE, ORANGE, *COLOURS[2:], "black")
    for (name, runs), colour in zip(study["curves"].items(), itertools.cycle(colours)):
        if runs := {seed: curve for seed, curve in runs.items() if curve}:
            span = (np.median([curve[end][0] for curve in runs.values()]) for end in (0, -1))
            times = np.geomspace(*span)
            medians = [
                cost_quantile([_held(curve, time, lowest[seed]) for seed, curve in runs.items()])
                for time in times
            ]
            style, shade = (":", BLUE) if "," in name else ("-", colour)
            curves.plot(times / 60, _drawn(medians), style, color=shade, label=name)
    curves.legend(frameon=False, fontsize=9)
    curves.set(xscale="log", yscale="log")
    for axis in (curves.xaxis, curves.yaxis):
        axis.set(major_locator=LogLocator(subs=(1, 2, 5)), major_formatter="{x:g}")
        axis.set_minor_formatter("")
    title = f"Median over {len(study['seeds'])} robots with mixed flaws"
    label(curves, title, "robot time, minutes", "cost, as a multiple of the robot's lowest")
    gains.bar(
        range(1, len(study["gains_left"]) + 1), 100 * np.sort(study["gains_left"]), color=BLUE
    )
    gains.set_xticks([])
    label(gains, "What PI²-01 gains after refit", "robots, in order", "%")


def _held(curve: list[Any], time: float, unit: float) -> float | None:
    """The last cost of a curve by then, or else its first, in multiples of the `unit`."""
    held = next((cost for at, cost in reversed(curve) if at <= time), curve[0][1])
    return None if held is None else held / unit


def _drawn(costs: Costs) -> np.ndarray:
    """An aborted rollout leaves a gap."""
    return np.array(costs, dtype=float)


def _curves(axes: Axes, methods: dict[str, Any], colours: dict[str, str]) -> None:
    for name, method in methods.items():
        steps = method.get("rollouts_at") or range(len(method["median_curve"]))
        if name in ("pi2-01", "refit"):
            low, high = (_drawn(median_curve(method["curves"], share)) for share in (0.25, 0.75))
            axes.fill_between(steps, low, high, color=colours[name], alpha=0.15, linewidth=0)
        axes.plot(steps, _drawn(method["median_curve"]), color=colours[name], label=name)
    axes.legend(frameon=False, fontsize=9, ncols=2)


def _robots(axes: Axes, study: dict[str, Any], colours: dict[str, str]) -> None:
    references, methods = study["references"], study["methods"]
    order = np.argsort(_drawn(references["ilqg"]))
    places = np.arange(1, len(order) + 1)
    axes.plot(places, _drawn(references["ilqg"])[order], "o", color=GREY, label="iLQG")
    for name in ("pi2-01", "refit"):
        text = f"{name} after {methods[name]['rollouts']} rollouts"
        axes.plot(
            places,
            _drawn(methods[name]["final_costs"])[order],
            "o",
            color=colours[name],
            label=text,
        )
    best = _drawn(references["true parameters"])[order]
    axes.plot(
        places, best, "_", color="black", markersize=12, label="planned on the true parameters"
    )
    axes.set_xticks(places[::2])
    axes.legend(frameon=False, fontsize=9)
    label(axes, "Each robot's final cost", "robot, by its cost under iLQG", "")
