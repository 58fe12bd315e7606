"""SIGKILL a run at 20 random moments, resume it each time, and audit its record."""

import json
import random
import time
from pathlib import Path

from live import BALLBOT, ballbot, started, wait_for

chance, kept = random.Random(0), {}
for kill in range(20):
    with started(*BALLBOT, "learn", "--run", "run", *["--resume"] * bool(kill)):
        wait_for(Path("run/run.json").exists)
        time.sleep(chance.uniform(0, 8))
    kept = {path: path.read_text() for path in Path("run").glob("rollouts/0*/record.json")} | kept
summary, replay = ballbot("learn", "--run", "run", "--resume"), ballbot("replay", "run")
print(
    json.dumps(
        {key: summary[key] for key in ("finished", "counted", "expected_rollouts", "excluded")}
    )
)
unchanged = sum(path.read_text() == text for path, text in kept.items())
print(f"{unchanged} of {len(kept)} records unchanged")
print(f"the learner's policies replay to {replay['updates'][0]['deviation']:.1e}")
