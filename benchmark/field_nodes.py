"""Ten accepted robots of the field study through the nodes, the last two on the wall clock.

The argument is the first seed, 2000 by default. It exits with 1 if any run has failed.
"""

import itertools
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from live import ballbot

from ballbot_learning import Config
from ballbot_learning.errors import PlanningError
from ballbot_learning.experiment.acceptance import accepted_protocol
from ballbot_learning.studies.robots import mixture
from ballbot_learning.yaml_text import dump_yaml

KEYS = ("finished", "problem", "initial_cost", "final_cost", "rollouts", "excluded", "falls")


def is_accepted(seed: int) -> bool:
    """Whether the paper's task passes this robot's trials."""
    try:
        accepted_protocol(Config().updated(mixture(seed)[0]))
    except PlanningError:
        print(seed, "is refused")
        return False
    return True


def experiment(seed: int, *arguments: str) -> bool:
    """Run one, print its line or its error, and say whether it succeeded."""
    Path(f"{seed}.yaml").write_text(dump_yaml(mixture(seed)[0]))
    options = ["--plant", "contact", "--method", "refit", "--repeats", 2, "--run", f"run_{seed}"]
    try:
        summary = ballbot("learn", "--config", f"{seed}.yaml", *options, *arguments, timeout=900)
    except AssertionError as error:
        print(seed, *arguments, str(error).strip().splitlines()[-1], flush=True)
        return False
    print(seed, *arguments, {key: summary[key] for key in KEYS}, flush=True)
    return True


first = int(sys.argv[1]) if sys.argv[1:] else 2000
seeds = list(itertools.islice(filter(is_accepted, itertools.count(first)), 10))
with ThreadPoolExecutor(2) as pool:
    succeeded = list(pool.map(experiment, seeds[:8]))
succeeded += [experiment(seed, "--wall-clock") for seed in seeds[8:]]
sys.exit(not all(succeeded))
