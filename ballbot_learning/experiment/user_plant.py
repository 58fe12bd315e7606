"""Taking samples from a user's `Plant`."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ballbot_learning.errors import ConfigError
from ballbot_learning.robot.samples import Sample

_SIZES = {"orientation": 4, "gyro": 3, "acceleration": 3, "position": 3}


def checked_samples(returned: Any) -> list[Sample]:
    """Copies of what `step` returned, which may hold arrays that its simulator goes on changing."""
    several = isinstance(returned, Iterable) and not isinstance(returned, Sample)
    samples = list(returned) if several else [returned]
    for sample in samples:
        if not (several and isinstance(sample, Sample)):
            raise ConfigError(
                f"the plant's step returned a {type(sample).__name__}; it must return a list of "
                "ImuSample and JointSample"
            )
    return list(map(_as_floats, samples))


def _as_floats(sample: Sample) -> Sample:
    parts: dict[str, Any] = {}
    for name, values in sample._asdict().items():
        if name not in ("stamp", "names") and values is not None:
            parts[name] = floats = tuple(np.asarray(values, dtype=float).ravel().tolist())
            if len(floats) != _SIZES.get(name, len(floats)):
                raise ConfigError(
                    f"the plant's {name} has {len(floats)} numbers, and needs {_SIZES[name]}"
                )
    return sample._replace(stamp=float(sample.stamp), **parts)
