"""`ballbot learn`: run the experiment through the ROS nodes"""

import argparse
import dataclasses

from ballbot_learning.cli.arguments import Result, add_options, options_from
from ballbot_learning.nodes.options import Options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    add_options(parser, [option.name for option in dataclasses.fields(Options)])
    parser.add_argument(
        "--separate", action="store_true", help="one process a node, as on hardware"
    )


def run(arguments: argparse.Namespace, result: Result) -> str:
    """Learn, and sum up."""
    from ballbot_learning.cli.experiment import closing_words, conduct

    conduct(options_from(arguments), result, arguments.separate)
    return closing_words(result)
