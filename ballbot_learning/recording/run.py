"""The run folder. `docs/runs.md` describes its files."""

import contextlib
import dataclasses
import datetime
import fcntl
import io
import os
import shutil
import time
import uuid
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ballbot_learning.control.policy import Policy
from ballbot_learning.control.trajectory import Trajectory
from ballbot_learning.errors import RecordError
from ballbot_learning.experiment.agenda import Ledger, Result
from ballbot_learning.experiment.config import Config, load
from ballbot_learning.experiment.records import Record, ledger_of
from ballbot_learning.learning.method import Rollout
from ballbot_learning.recording.files import commit, read_json, write_json, write_whole
from ballbot_learning.recording.policy_file import load_policy, save_policy

LOCK_PATIENCE = 1.0
"""How long, in s, the processes of a killed run get to disappear."""


class Run:
    """A run on disk. A rollout is in the record once its folder has its final name."""

    def __init__(self, path: Path) -> None:
        if not is_run(path):
            raise RecordError(f"{path} is not a run: it has no run.json")
        self.path = path.resolve()
        about = read_json(path / "run.json")
        self.id: str = about["id"]
        self.plant: str = about["plant"]
        self.earlier_rollouts: int = about["earlier_rollouts"]
        self.config = load([path / "config.yaml"])
        self.records: list[Record] = []
        count = len(list(self.path.glob("rollouts/[0-9]*[0-9]")))
        for rollout in range(count):
            values = read_json(self.bag(rollout) / "record.json")
            values["result"] = Result(values["result"])
            self.records.append(Record(**values))

    @classmethod
    def create(
        cls, path: Path, config: Config, plant: str, initial: Policy, earlier: Sequence[Rollout]
    ) -> "Run":
        """Fill an empty folder."""
        refuse_unless_empty(path)
        for folder in ("rollouts", "policies"):
            (path / folder).mkdir()
        write_whole(path / "config.yaml", config.to_yaml())
        save_policy(path / "policies/initial.json", initial, config)
        for index, rollout in enumerate(earlier):
            _save_earlier(path / f"earlier/{index:04}.npz", rollout)
        created = datetime.datetime.now().astimezone().isoformat(timespec="seconds")
        about = {"id": uuid.uuid4().hex, "created": created, "plant": plant}
        write_json(path / "run.json", about | {"earlier_rollouts": len(earlier)})
        return cls(path)

    @property
    def counted(self) -> list[Record]:
        """The rollouts that the learner is told of."""
        return [record for record in self.records if record.result.counts]

    def ledger(self, problem: str = "") -> Ledger:
        """The state of the record."""
        return ledger_of(self.id, self.records, problem)

    def bag(self, rollout: int) -> Path:
        """The folder of a rollout's bag."""
        return self.path / f"rollouts/{rollout:04}"

    def policy(self, rollout: int | None = None) -> Policy:
        """A rollout's policy, or the initial one."""
        name = "initial" if rollout is None else f"{rollout:04}"
        return load_policy(self.path / f"policies/{name}.json")[0]

    def earlier(self, index: int) -> Rollout:
        """One of the rollouts taken over from other runs."""
        with np.load(self.path / f"earlier/{index:04}.npz") as saved:
            policy = Policy.from_values(float(saved["duration"]), saved["parameters"])
            along = Trajectory(saved["times"], saved["states"], saved["torques"])
            return Rollout(policy, along, bool(saved["aborted"]))

    def begin(self, policy: Policy) -> None:
        """Note that the next rollout is being driven."""
        save_policy(self._next_policy, policy, self.config)

    @property
    def unfinished(self) -> bool:
        """Whether a rollout has been begun and not saved."""
        return self._next_policy.exists()

    def settle_unfinished(self) -> None:
        """Enter such a rollout as excluded."""
        if self.unfinished:
            reason = "the run stopped before this rollout was saved"
            with self.adding(Record(len(self.records), Result.EXCLUDED, reason)) as folder:
                folder.mkdir()

    @contextlib.contextmanager
    def adding(self, record: Record) -> Iterator[Path]:
        """Add a rollout, whole or not at all. Its bag goes into the yielded path, a new folder."""
        staging = self.path / "rollouts/.partial"
        shutil.rmtree(staging, ignore_errors=True)
        staging.mkdir()
        folder = staging / self.bag(record.id).name
        try:
            yield folder
            write_json(folder / "record.json", dataclasses.asdict(record))
            commit(folder, self.bag(record.id))
        finally:
            shutil.rmtree(staging)
        self.records.append(record)

    def discard(self, rollout: int, reason: str) -> None:
        """Stop counting a rollout. Its bag stays."""
        record = dataclasses.replace(self.records[rollout], result=Result.DISCARDED, reason=reason)
        write_json(self.bag(rollout) / "record.json", dataclasses.asdict(record))
        self.records[rollout] = record

    @property
    def _next_policy(self) -> Path:
        return self.path / f"policies/{len(self.records):04}.json"


def is_run(path: Path) -> bool:
    """Whether this is a run's folder."""
    return (path / "run.json").exists()


def refuse_unless_empty(path: Path) -> None:
    """Refuse a folder for a new run if it holds anything."""
    if path.exists() and any(path.iterdir()):
        hint = "add --resume to go on with it" if is_run(path) else "name another"
        raise RecordError(f"{path} already exists and is never overwritten: {hint}")


def lock(folder: Path) -> int:
    """Claim a folder until the returned descriptor is closed or the process ends."""
    descriptor = os.open(folder, os.O_RDONLY)
    deadline = time.monotonic() + LOCK_PATIENCE
    while time.monotonic() < deadline:
        with contextlib.suppress(BlockingIOError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return descriptor
        time.sleep(0.05)
    os.close(descriptor)
    raise RecordError(f"{folder} is in use by another process")


def _save_earlier(path: Path, rollout: Rollout) -> None:
    content = io.BytesIO()
    arrays = vars(rollout.policy) | vars(rollout.trajectory)
    np.savez(content, aborted=rollout.aborted, **arrays)
    path.parent.mkdir(exist_ok=True)
    write_whole(path, content.getvalue())
