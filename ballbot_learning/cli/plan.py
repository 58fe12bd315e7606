"""`ballbot plan`: design the iLQG policy on the model"""

import argparse

from ballbot_learning.cli.arguments import JsonOutput, add_options, path
from ballbot_learning.errors import RecordError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    add_options(parser, ["config", "plugin"])
    parser.add_argument("--out", type=path, metavar="FILE", help="save the policy here")


def run(arguments: argparse.Namespace, result: JsonOutput) -> str:
    """Plan from the zero state, and say if the policy cannot keep within the limits."""
    from ballbot_learning.api import plan
    from ballbot_learning.control.planner import POOR_FIT
    from ballbot_learning.experiment.acceptance import refusal
    from ballbot_learning.experiment.config import load
    from ballbot_learning.experiment.plugins import Plugins
    from ballbot_learning.experiment.policy_file import load_policy, save_policy
    from ballbot_learning.files import is_run

    if arguments.out and arguments.out.exists():
        if arguments.out.is_dir() or any(map(is_run, arguments.out.resolve().parents)):
            raise RecordError(f"{arguments.out} is a folder, or part of a run: name another file")
        load_policy(arguments.out)  # Only a policy is replaced.
    config = load(arguments.config)
    design = plan(config, plugins := Plugins(arguments.plugin))
    if arguments.out:
        arguments.out.parent.mkdir(parents=True, exist_ok=True)
        save_policy(arguments.out, design.policy, config)
    result.update(
        cost=design.plan.cost,
        fitted_cost=design.fitted_cost,
        iterations=design.plan.iterations,
        parameters=design.policy.parameters.size,
        peak_torque=design.plan.peak_torque,
        problem=refusal(config, design.policy, plugins),
    )
    poor = design.fitted_cost > POOR_FIT * abs(design.plan.cost) + 1e-3
    refused = f"\nlearn would refuse it: {result['problem']}" if result["problem"] else ""
    return (
        (
            "iLQG cost {cost:.5f} (iterations: {iterations}), peak torque {peak_torque:.2f} N m\n"
            "Fitted to {parameters} parameters, it costs {fitted_cost:.5f} on the model"
        ).format(**result)
        + ": raise planner.basis_count, or make the task gentler" * poor
        + refused
    )
