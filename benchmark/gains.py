"""The full experiment through the nodes: gain, speed and memory, over seeds and plants."""

import statistics
from pathlib import Path

from live import ROOT
from timing import measured

from ballbot_learning.recording.bag_reader import Bag


def experiment(name: str, *arguments: object) -> float:
    """Run one, print its line, and return its gain."""
    summary, elapsed, memory = measured("learn", "--run", name, *arguments)
    *_, last = Bag(max(Path(name, "rollouts").iterdir()))
    gain = summary["verdict"]["gain"]
    print(
        f"{name}: {summary['initial_cost']:.2f} to {summary['final_cost']:.2f}, gain {gain:.1%}, "
        f"aborted {summary['aborted']}, falls {summary['falls']}, "
        f"{last.time / elapsed:.1f} times real time, {memory:.0f} MB",
        flush=True,
    )
    return gain


gains = [experiment(f"rough_{seed}", "--seed", seed) for seed in range(10)]
for count in (5, 10):
    print(f"median gain over {count} seeds: {statistics.median(gains[:count]):.1%}")
for robot in ("rezero", "kugle"):
    experiment(f"contact_{robot}", "--plant", "contact", "--config", ROOT / f"config/{robot}.yaml")
