"""`refit` on asRoBallet from its plain measurements, and then PI²-01 from the fitted robot.

The arguments are the model's folder, and the seeds. PI²-01 runs on the first seed alone.
"""

import sys
from pathlib import Path

from asroballet import MEASURED, TRUE_VALUES, AsRoBallet

from ballbot_learning import learn
from ballbot_learning.studies.coverage import intervals_hold
from ballbot_learning.studies.parallel import run_all

KEYS = ("finished", "problem", "initial_cost", "final_cost", "rollouts", "aborted", "falls")


def experiments(folder: Path, seed: int, methods: list[str]) -> list[str]:
    """A line for each, with the mass and the intervals that miss the truth."""
    config, lines = MEASURED, []
    for method in methods:
        config = config.updated({"learning": {"method": method, "seed": seed}})
        result = learn(config, AsRoBallet(folder, seed))
        config, summary = result.config, result.summary
        counts = {key: summary[key] for key in KEYS}
        held = intervals_hold(summary["findings"], TRUE_VALUES)
        missed = [name for name, holds in held.items() if not holds]
        lines.append(
            f"seed {seed}, {method}: {counts} {summary['findings'][:1]}; of {len(held)} intervals "
            f"these miss: {missed}"
        )
    return lines


if __name__ == "__main__":
    folder, (first, *others) = Path(sys.argv[1]), map(int, sys.argv[2:])
    jobs = [(folder, first, ["refit", "pi2-01"]), *((folder, seed, ["refit"]) for seed in others)]
    for lines in run_all(experiments, jobs, "", lambda *_: None):
        print(*lines, sep="\n")
