"""What the benchmarks share."""

import contextlib
import json
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from live import BALLBOT, children


def best_times(jobs: Mapping[str, Callable[[], object]], rounds: int = 15) -> dict[str, float]:
    """Each job's shortest time in s. They take turns, so that a busy moment hits them alike."""
    best = dict.fromkeys(jobs, float("inf"))
    for _ in range(rounds):
        for name, job in jobs.items():
            start = time.perf_counter()
            job()
            best[name] = min(best[name], time.perf_counter() - start)
    return best


def measured(*arguments: object) -> tuple[dict[str, Any], float, float]:
    """Run `ballbot`. Returns its JSON, its time in s, and its processes' peak memory in MB."""
    start, peaks = time.perf_counter(), {}
    with tempfile.TemporaryFile() as output:
        command = [*BALLBOT, *map(str, arguments), "--json"]
        process = subprocess.Popen(command, stdout=output, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            with contextlib.suppress(OSError, IndexError):
                for pid in (process.pid, *children(process).values()):
                    status = Path(f"/proc/{pid}/status").read_text()
                    peaks[pid] = int(status.split("VmHWM:")[1].split()[0]) / 1e3
            time.sleep(0.1)
        output.seek(0)
        return json.load(output), time.perf_counter() - start, sum(peaks.values())
