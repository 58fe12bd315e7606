"""`ballbot compare`: study the methods over seeds, robots or field conditions, without ROS"""

import argparse
import importlib
from pathlib import Path
from typing import Any

from ballbot_learning.cli.arguments import JsonOutput, add_options, count, path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    parser.add_argument("--study", choices=("paper", "family", "field", "race"), required=True)
    add_options(parser, ["config", "plugin"])
    parser.add_argument("--seeds", type=count, help="seeds or robots (default: 10, 20, 200 or 20)")
    parser.add_argument("--first-seed", type=int, help="of the drawn robots (default: 0)")
    parser.add_argument("--iterations", type=count, help="updates (default: 50 or 12)")
    parser.add_argument(
        "--out",
        type=path,
        default=Path("studies"),
        metavar="DIR",
        help="for the plot and the data (default: studies)",
    )


def run(arguments: argparse.Namespace, result: JsonOutput) -> str:
    """Run a study on all cores."""
    from ballbot_learning.cli.terminal import progress_bar
    from ballbot_learning.errors import ConfigError
    from ballbot_learning.experiment.config import load
    from ballbot_learning.experiment.plugins import Plugins
    from ballbot_learning.files import write_json
    from ballbot_learning.monitor.study_plots import plot_study

    study = importlib.import_module(f"ballbot_learning.studies.{arguments.study}")
    if arguments.first_seed is not None and arguments.study not in ("field", "race"):
        raise ConfigError("only the studies field and race take --first-seed")
    config, plugins = load(arguments.config), Plugins(arguments.plugin)
    if config.needs_plugin:
        config.protocol(plugins)  # Its mistakes show now, and not after the other methods have run.
    stem = arguments.out / arguments.study
    arguments.out.mkdir(parents=True, exist_ok=True)
    with progress_bar() as bar:
        task = bar.add_task("Starting", total=None)

        def report(label: str, done: int, total: int) -> None:
            bar.update(task, description=label, completed=done, total=total)

        size = {key: getattr(arguments, key) for key in ("seeds", "iterations", "first_seed")}
        result.update(
            study.study(config, plugins, report, **{key: n for key, n in size.items() if n})
        )
    write_json(stem.with_suffix(".json"), result, sealed=False)
    plot_study(result).savefig(stem.with_suffix(".png"), dpi=110)
    rows = {"field": _field_rows, "race": _race_rows}.get(arguments.study, _method_rows)(result)
    return "\n".join([*rows, f"Plot and data: {stem}.png, {stem}.json"])


def _method_rows(study: dict[str, Any]) -> list[str]:
    from ballbot_learning.experiment.verdict import shown_cost

    row = "{:28}{:>10}{:>10}{:>10}{:>7}".format
    rows = [row("median cost", "first", "last", "rollouts", "falls")]
    for name, method in study["methods"].items():
        first, last = (shown_cost(method["median_curve"][end]) for end in (0, -1))
        rows.append(row(name, first, last, method["rollouts"], method["falls"]))
    return rows


def _field_rows(study: dict[str, Any]) -> list[str]:
    counts = (
        "Accepted {accepted} of {experiments}. Finished {finished}, false faults {false_faults}, "
        "falls {falls}, "
        "without a usable policy {unusable}. Rollouts {rollouts}, aborted {aborted}, "
        "excluded {excluded}."
    )
    held, intervals = (sum(each[end] for each in study["coverage"].values()) for end in (0, 1))
    quality = (
        "The median run takes {median_rollouts:g} rollouts and {median_seconds:.0f} s. Kept "
        "policies that are truly worse: {truly_worse}. "
        f"Intervals that hold the true value: {held} of {intervals}."
    )
    rows = [counts, quality] if study["accepted"] else [counts]
    problems = ["Seed {seed}: {problem}".format(**run) for run in study["runs"] if run["problem"]]
    refusals = [f"Refused {count}: {reason}" for reason, count in study["refusals"].items()]
    return [*(row.format(**study) for row in rows), *refusals, *problems]


def _race_rows(study: dict[str, Any]) -> list[str]:
    rows, gains = [f"Robots {len(study['seeds'])}, falls {study['falls']}."], study["gains_left"]
    if gains:
        left = study["median_gain_left"]
        rows.append(f"After refit, PI²-01 gains a median of {left:.1%} on {len(gains)} robots.")
    return rows + study["problems"]
