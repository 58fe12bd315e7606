"""Motions that a run keeps for its learner outside its bags, as NumPy archives."""

import io
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from ballbot_learning.control.policy import Policy
from ballbot_learning.control.trajectory import Trajectory
from ballbot_learning.errors import RecordError
from ballbot_learning.files import write_atomically
from ballbot_learning.learning.method import Recording, Rollout


def save_recording(path: Path, recording: Recording) -> None:
    """Write a motion or, with its policy, a rollout."""
    content, arrays = io.BytesIO(), vars(recording)
    if isinstance(recording, Rollout):
        arrays = vars(recording.policy) | vars(recording.trajectory)
        arrays |= {"aborted": recording.aborted, "assist": recording.assist}
    np.savez(content, **arrays)
    path.parent.mkdir(exist_ok=True)
    write_atomically(path, content.getvalue())


def load_recording(path: Path) -> Recording:
    """Read either. A rollout of format 1 had no assistance."""
    along, saved = _read(path)
    if not saved:
        return along
    policy = Policy.from_values(float(saved["duration"]), saved["parameters"])
    return Rollout(policy, along, bool(saved["aborted"]), assist=saved.get("assist", 0.0))


def load_motion(path: Path) -> Trajectory:
    """Read a motion."""
    return _read(path)[0]


def _read(path: Path) -> tuple[Trajectory, dict[str, Any]]:
    try:
        with zipfile.ZipFile(path) as archive:  # Reading a member whole checks its name and CRC.
            saved = {
                name.removesuffix(".npy"): np.load(io.BytesIO(archive.read(name)))
                for name in archive.namelist()
            }
        return Trajectory(*map(saved.pop, ("times", "states", "torques"))), saved
    except Exception as error:  # zipfile has an error of its own for each kind of damage.
        raise RecordError(f"{path} is missing or damaged ({error})") from error
