"""`ballbot export`: write every control step of a run or a bag to a CSV file"""

import argparse
import sys

from ballbot_learning.cli.arguments import JsonOutput, path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    parser.add_argument("run", type=path, metavar="RUN", help="a run's folder, or a bag")
    parser.add_argument("--out", type=path, required=True, metavar="FILE.csv", help="a new file")


def run(arguments: argparse.Namespace, result: JsonOutput) -> str:
    """Export what can be read, and name what cannot."""
    from ballbot_learning.runs.export import export

    rows, losses = export(arguments.run, arguments.out)
    result.update(file=str(arguments.out), rows=rows, losses=losses)
    for loss in losses:
        print(f"Loss: {loss}", file=sys.stderr)
    return f"{rows} control steps are in {arguments.out}"
