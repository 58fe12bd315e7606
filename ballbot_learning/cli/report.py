"""`ballbot report`: write a run's report.html, or put several runs side by side"""

import argparse
from pathlib import Path

from ballbot_learning.cli.arguments import JsonOutput, add_options, path

COMPARISON = Path("comparison.html")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    parser.add_argument("runs", type=path, nargs="+", metavar="RUN", help="a run's folder")
    parser.add_argument(
        "--out", type=path, metavar="FILE", help=f"for runs side by side (default: {COMPARISON})"
    )
    add_options(parser, ["plugin"])


def run(arguments: argparse.Namespace, result: JsonOutput) -> str:
    """Report on runs, finished or not."""
    from ballbot_learning.experiment.plugins import Plugins
    from ballbot_learning.monitor.comparison import write_comparison
    from ballbot_learning.monitor.report import write_report
    from ballbot_learning.runs.run import Run
    from ballbot_learning.runs.summary import current_summary

    plugins = Plugins(arguments.plugin) if arguments.plugin else None
    if arguments.out or len(arguments.runs) > 1:
        page = write_comparison(arguments.runs, arguments.out or COMPARISON, plugins)
    else:
        page = write_report(stored := Run(arguments.runs[0]), current_summary(stored), plugins)
    result["report"] = str(page)
    return result["report"]
