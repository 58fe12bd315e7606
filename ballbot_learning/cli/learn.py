"""`ballbot learn`: run the experiment through the ROS nodes"""

import argparse
import dataclasses

from ballbot_learning.bringup.options import Options
from ballbot_learning.cli.arguments import JsonOutput, add_options, options_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    add_options(parser, [option.name for option in dataclasses.fields(Options)])


def run(arguments: argparse.Namespace, result: JsonOutput) -> str:
    """Learn, and sum up."""
    from ballbot_learning.cli.experiment import run_experiment, summary_text

    run_experiment(options_from(arguments), result)
    return summary_text(result)
