"""Conducting an experiment from a terminal, without `ros2 launch`."""

import shlex
from typing import Any

from ballbot_learning.cli.arguments import Result
from ballbot_learning.cli.processes import Processes
from ballbot_learning.cli.terminal import progress_bar
from ballbot_learning.errors import RefusedError
from ballbot_learning.experiment.records import Summary
from ballbot_learning.experiment.verdict import shown_cost
from ballbot_learning.nodes import graph
from ballbot_learning.nodes.options import Options
from ballbot_learning.recording.summary import stored_summary


def conduct(options: Options, result: Result, separate: bool = False) -> None:
    """Run the nodes until they end, and put the run's summary into `result`."""
    run, nodes = graph.experiment(options)
    together = bool(nodes.parameters.get("lock_step")) and options.learner and not separate
    with progress_bar() as bar:
        say = bar.console.out
        task = bar.add_task("Starting", total=None)
        say(f"Run {run.path}, in the namespace {nodes.namespace}")
        with Processes(nodes, together, options.rqt, say) as processes:
            running = True
            while running:
                running = processes.running(0.2)
                was_finished = result.get("finished")
                if summary := stored_summary(run):
                    result.update(summary, run=str(run.path))
                    bar.update(task, **_shown(summary))
                if nodes.vital and result.get("finished") and not was_finished:
                    say(closing_words(result))
    if result.get("finished"):
        return
    if processes.failure:
        say(closing_words(result))
        raise RefusedError(processes.failure)
    if not nodes.vital:  # On hardware a signal is the usual way to stop.
        say(_how_to_resume(str(run.path)))
        raise KeyboardInterrupt


def closing_words(summary: Summary) -> str:
    """The summary, for a person."""
    if not summary:
        return ""
    lines = [summary["verdict"]["text"]] if summary["verdict"] else []
    if summary["method"] == "none":
        lines.append("Costs: " + ", ".join(map(shown_cost, summary["curve"])))
    elif summary["true_final_cost"] is not None:
        before, after = (shown_cost(summary[f"true_{key}_cost"]) for key in ("initial", "final"))
        lines.append(f"On the true state: {before} to {after}.")
    if summary["findings"]:
        lines += [
            "The fitted robot, in robot.yaml:",
            *(f"  {line}" for line in summary["findings"]),
        ]
    lines.append(
        "Rollouts {rollouts}, aborted {aborted}, excluded {excluded}, screened {screened}, "
        "falls {falls}.".format(**summary)
    )
    if not summary["finished"]:
        lines.append(_how_to_resume(summary["run"]))
    lines.append(f"Report: {summary['run']}/report.html")
    return "\n".join(lines)


def _how_to_resume(run: str) -> str:
    return f"Not finished. Go on with: ballbot learn --resume --run {shlex.quote(run)}"


def _shown(summary: Summary) -> dict[str, Any]:
    curve = summary["curve"]
    return {
        "completed": summary["counted"],
        "total": summary["expected_rollouts"] or None,
        "description": f"Cost {shown_cost(curve[0])} to {shown_cost(curve[-1])}"
        if curve
        else "Starting",
    }
