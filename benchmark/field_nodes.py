"""Ten accepted robots of the field study through the nodes, the last two on the wall clock.

The argument is the first seed, 2000 by default.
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


def experiment(seed: int, *arguments: str) -> None:
    """Run one, and print its line, or the error with which it ends."""
    Path(f"{seed}.yaml").write_text(dump_yaml(mixture(seed)[0]))
    options = ["--plant", "contact", "--method", "refit", "--repeats", 2, "--run", f"run_{seed}"]
    try:
        summary = ballbot("learn", "--config", f"{seed}.yaml", *options, *arguments, timeout=900)
        print(seed, *arguments, {key: summary[key] for key in KEYS}, flush=True)
    except AssertionError as error:
        print(seed, *arguments, str(error).strip().splitlines()[-1], flush=True)


first = int(sys.argv[1]) if sys.argv[1:] else 2000
seeds = list(itertools.islice(filter(is_accepted, itertools.count(first)), 10))
with ThreadPoolExecutor(2) as pool:
    list(pool.map(experiment, seeds[:8]))
for seed in seeds[8:]:
    experiment(seed, "--wall-clock")
