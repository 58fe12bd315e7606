"""`refit` on asRoBallet from its plain measurements, and then PI²-01 from the fitted robot.

The arguments are the model's folder, and the seeds.
"""

import sys
from pathlib import Path

from asroballet import MEASURED, AsRoBallet

from ballbot_learning import learn
from ballbot_learning.studies.parallel import run_all

KEYS = ("finished", "problem", "initial_cost", "final_cost", "rollouts", "aborted", "falls")


def both(folder: Path, seed: int) -> list[str]:
    """A line for each of the two experiments."""
    config, lines = MEASURED, []
    for method in ("refit", "pi2-01"):
        config = config.updated({"learning": {"method": method, "seed": seed}})
        result = learn(config, AsRoBallet(folder, seed))
        config, summary = result.config, result.summary
        counts = {key: summary[key] for key in KEYS}
        lines.append(f"seed {seed}, {method}: {counts} {summary['curve']} {summary['findings']}")
    return lines


if __name__ == "__main__":
    jobs = [(Path(sys.argv[1]), int(seed)) for seed in sys.argv[2:]]
    for lines in run_all(both, jobs, "", lambda *_: None):
        print(*lines, sep="\n")
