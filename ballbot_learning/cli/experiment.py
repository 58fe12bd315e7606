"""Conducting an experiment from a terminal, without `ros2 launch`."""

import contextlib
import dataclasses
import functools
import shlex
import sys
from pathlib import Path
from typing import Any

from ballbot_learning.bringup import graph
from ballbot_learning.bringup.graph_processes import GraphProcesses
from ballbot_learning.bringup.options import FRAME_OPTIONS, Options
from ballbot_learning.cli.arguments import JsonOutput
from ballbot_learning.cli.terminal import progress_bar
from ballbot_learning.errors import RefusedError
from ballbot_learning.experiment.summary import Summary
from ballbot_learning.experiment.verdict import shown_cost
from ballbot_learning.learning.methods import NO_METHOD
from ballbot_learning.runs.run import Run
from ballbot_learning.runs.summary import current_summary, stored_summary


def run_experiment(options: Options, result: JsonOutput) -> None:
    """Run the nodes until they end, and put the run's summary into `result`.

    It raises unless the run is finished, with a policy that can be used.
    """
    run, nodes = graph.experiment(options)
    failure = _follow(run, nodes, options, result) if nodes.executables else ""
    result.update(current_summary(Run(run.path)), run=str(run.path))
    if result["finished"] and not result["problem"]:
        return
    say = functools.partial(print, file=sys.stderr)
    with contextlib.suppress(OSError):  # The terminal may be gone.
        say(summary_text(result))
        if not result["finished"]:
            say(f"Not finished. Go on with: {_resume_command(run, options)}")
    if failure or result["problem"]:
        raise RefusedError(failure or result["problem"])
    raise KeyboardInterrupt


def summary_text(summary: Summary) -> str:
    """The summary, for a person."""
    lines = [summary["verdict"]["text"]] if summary["verdict"] else []
    if summary["method"] == NO_METHOD:
        lines.append("Costs: " + ", ".join(map(shown_cost, summary["curve"])))
    elif summary["verdict"] and summary["true_final_cost"] is not None:
        before, after = (shown_cost(summary[f"true_{key}_cost"]) for key in ("initial", "final"))
        lines.append(f"On the true state: {before} to {after}.")
    if summary["findings"]:
        offered = Path(summary["run"], "robot.yaml").exists()
        otherwise = "There is no robot.yaml:" if summary["method"] == "refit" else "Findings:"
        lines.append("The fitted robot, in robot.yaml:" if offered else otherwise)
        lines += [f"  {line}" for line in summary["findings"]]
    lines.append(
        "Rollouts {rollouts}, aborted {aborted}, excluded {excluded}, screened {screened}, "
        "falls {falls}.".format(**summary)
    )
    if (report := Path(summary["run"], "report.html")).exists():
        lines.append(f"Report: {report}")
    return "\n".join(lines)


def _follow(run: Run, nodes: graph.Graph, options: Options, result: JsonOutput) -> str:
    """Start the processes, and show their progress. Returns why one failed, if one did."""
    with progress_bar(" of at most ") as bar:
        say = bar.console.out
        task = bar.add_task("Starting", total=None)
        say(f"Run {run.path}, in the namespace {nodes.namespace}")
        with GraphProcesses(nodes, options.rqt, say) as processes:
            while processes.running(0.2):
                was_finished = result.get("finished")
                if summary := stored_summary(run):
                    result.update(summary, run=str(run.path))
                    bar.update(task, **_shown(summary))
                if nodes.keeps_robot_up and result.get("finished") and not was_finished:
                    say(summary_text(result))
    return processes.failure


def _resume_command(run: Run, options: Options) -> str:
    """The command that goes on with a run where it ran, and as it ran."""
    words = ["ballbot", "learn", "--resume", "--run", str(run.path)]
    options = dataclasses.replace(options, namespace=options.namespace or run.namespace)
    flags = ("namespace", "wall_clock", "separate", "rehearse", "learner", "stamped")
    for name in (*flags, *FRAME_OPTIONS):
        value, flag = getattr(options, name), name.replace("_", "-")
        if value != getattr(Options, name):
            words += {True: [f"--{flag}"], False: [f"--no-{flag}"]}.get(value, [f"--{flag}", value])
    return shlex.join(
        [*words, *(word for file in options.plugin for word in ("--plugin", str(file)))]
    )


def _shown(summary: Summary) -> dict[str, Any]:
    curve = summary["curve"]
    return {
        "completed": summary["counted"],
        "total": summary["expected_rollouts"] or None,
        "description": f"Cost {shown_cost(curve[0])} to {shown_cost(curve[-1])}"
        if curve
        else "Starting",
    }
