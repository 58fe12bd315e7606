"""The run folder. `docs/runs.md` describes its files."""

import contextlib
import dataclasses
import datetime
import fcntl
import os
import re
import shutil
import time
import typing
import uuid
from collections.abc import Iterator, Sequence
from pathlib import Path

from ballbot_learning import settings
from ballbot_learning.control.policy import Policy
from ballbot_learning.control.trajectory import Trajectory
from ballbot_learning.errors import RecordError
from ballbot_learning.experiment.config import Config, load
from ballbot_learning.experiment.plugins import NO_PLUGINS, Plugins
from ballbot_learning.experiment.policy_file import load_policy, save_policy
from ballbot_learning.experiment.protocol import Purpose
from ballbot_learning.experiment.records import Record, counted_in, ledger_of
from ballbot_learning.files import (
    ALTERED,
    STAGING,
    checksum,
    commit,
    fill_atomically,
    read_json,
    write_atomically,
    write_json,
)
from ballbot_learning.learning.method import Recording
from ballbot_learning.runs.recordings import load_motion, load_recording, save_recording
from ballbot_learning.safety.outcomes import Ledger, RolloutResult
from ballbot_learning.yaml_text import parse_yaml

LOCK_TIMEOUT = 1.0
"""How long, in s, the processes of a killed run get to disappear."""
APPROACH = "approach.npz"
"""Its name in a rollout's folder."""
_ABOUT = {"id": str, "created": str, "plant": str, "earlier_rollouts": int, "namespace": str}


class Run:
    """A run on disk. A rollout is in the record once its folder has its final name."""

    def __init__(self, path: Path) -> None:
        if not (path / "run.json").exists():
            raise RecordError(f"{path} is not a run: it has no run.json")
        self.path = path.resolve()
        about = read_json(path / "run.json", _ABOUT, optional=["namespace"])
        self.id: str = about["id"]
        self.plant: str = about["plant"]
        self.namespace: str = about.get("namespace", "")
        self.earlier_rollouts: int = about["earlier_rollouts"]
        self.config = _read_config(path / "config.yaml")
        self.records = list(self._read_records())

    @classmethod
    def create(
        cls,
        path: Path,
        config: Config,
        plant: str,
        initial: Policy,
        earlier: Sequence[Recording] = (),
        namespace: str = "",
        plugins: Plugins = NO_PLUGINS,
    ) -> "Run":
        """Fill an empty folder, whole or not at all."""
        with fill_atomically(path, last="run.json") as folder:
            for name in ("rollouts", "policies"):
                (folder / name).mkdir()
            _write_config(folder / "config.yaml", config)
            save_policy(folder / "policies/initial.json", initial, config)
            plugins.save(folder)
            for index, recording in enumerate(earlier):
                save_recording(folder / f"earlier/{index:04}.npz", recording)
            created = datetime.datetime.now().astimezone().isoformat(timespec="seconds")
            about = (uuid.uuid4().hex, created, plant, len(earlier), namespace)
            write_json(folder / "run.json", dict(zip(_ABOUT, about, strict=True)))
        return cls(path)

    def reconfigure(self, config: Config) -> None:
        """Store other settings for the rollouts to come."""
        _write_config(self.path / "config.yaml", config)
        self.config = config

    @property
    def counted(self) -> list[Record]:
        """The rollouts that count, in the protocol's order."""
        return counted_in(self.records)

    def ledger(self, problem: str = "") -> Ledger:
        """The state of the record."""
        return ledger_of(self.id, self.records, problem)

    def bag(self, rollout: int) -> Path:
        """The folder of a rollout's bag."""
        return self.path / f"rollouts/{rollout:04}"

    def policy(self, rollout: int | None = None) -> Policy:
        """A rollout's policy, or the initial one."""
        return load_policy(self.policy_file(rollout))[0]

    def policy_file(self, rollout: int | None) -> Path:
        """Where a rollout's policy is, or the initial one."""
        return (
            self.path / "policies" / ("initial.json" if rollout is None else f"{rollout:04}.json")
        )

    def earlier(self, index: int) -> Recording:
        """One of the recordings taken over from other runs and bags."""
        return load_recording(self.path / f"earlier/{index:04}.npz")

    def approach(self, rollout: int) -> Trajectory | None:
        """The motion that led up to a rollout, if the run has kept it."""
        path = self.bag(rollout) / APPROACH
        return load_motion(path) if path.exists() else None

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
            trial = len(self.ledger().counted)
            with self.adding(
                Record(len(self.records), RolloutResult.EXCLUDED, reason, trial=trial)
            ) as folder:
                folder.mkdir()

    @contextlib.contextmanager
    def adding(self, record: Record) -> Iterator[Path]:
        """Add a rollout, whole or not at all. Its bag goes into the yielded path, a new folder."""
        staging = self.path / "rollouts" / STAGING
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
        record = dataclasses.replace(
            self.records[rollout], result=RolloutResult.DISCARDED, reason=reason
        )
        write_json(self.bag(rollout) / "record.json", dataclasses.asdict(record))
        self.records[rollout] = record

    @property
    def _next_policy(self) -> Path:
        return self.policy_file(len(self.records))

    def _read_records(self) -> Iterator[Record]:
        """Format 1 gave an aborted rollout a cost with a penalty, and did not number the trials."""
        following = 0
        for number in range(len(list(self.path.glob("rollouts/[0-9]*[0-9]")))):
            path = self.bag(number) / "record.json"
            values = read_json(path, typing.get_type_hints(Record), optional=["trial"])
            record = Record(**{"trial": following, **values})
            if record.result is RolloutResult.ABORTED:
                record = dataclasses.replace(record, cost=None, true_cost=None, terms={})
            if record.id != number:
                raise RecordError(f"{path}: id must be {number}, not {record.id}")
            if record.result is RolloutResult.COMPLETED and record.cost is None:
                raise RecordError(f"{path}: cost must be a number for a completed rollout")
            if record.result.counts and record.purpose not in list(Purpose):
                raise RecordError(f"{path}: purpose must be one of {', '.join(Purpose)}")
            if record.result.counts or "trial" in values:
                following = record.trial + 1
            yield record


def lock(folder: Path) -> int:
    """Claim a folder until the returned descriptor is closed or the process ends."""
    descriptor = os.open(folder, os.O_RDONLY)
    deadline = time.monotonic() + LOCK_TIMEOUT
    while time.monotonic() < deadline:
        with contextlib.suppress(BlockingIOError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return descriptor
        time.sleep(0.05)
    os.close(descriptor)
    raise RecordError(f"{folder} is in use by another process")


def _write_config(path: Path, config: Config) -> None:
    """The checksum is a comment, so that the file serves as any other configuration."""
    write_atomically(path, f"# checksum {checksum(settings.plain(config))}\n{config.to_yaml()}")


def _read_config(path: Path) -> Config:
    """Unlike a user's file, a run's must be whole: a default in place of a lost line is wrong."""
    config, content = load([path]), path.read_bytes()
    values = parse_yaml(content) or {}
    if missing := [name for name in settings.plain(config) if name not in values]:
        raise RecordError(f"{path} lacks the key {missing[0]}")
    seal = re.search(rb"# checksum (\w+)", content)
    if seal and seal[1].decode() != checksum(values):
        raise RecordError(f"{path} {ALTERED}")
    return config
