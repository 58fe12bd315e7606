"""Files that survive a power cut, and the version that their formats carry."""

import contextlib
import json
import os
from pathlib import Path
from typing import Any

from ballbot_learning.errors import RecordError

FORMAT_VERSION = 2
MAX_JSON_SIZE = 5_000_000


def write_whole(path: Path, content: str | bytes) -> None:
    """Replace a file, so that it holds either all that it did or all of `content`."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)
        commit(partial, path)
    except OSError as error:
        with contextlib.suppress(OSError):
            partial.unlink()
        raise OSError(error.errno, error.strerror, str(path)) from error


def commit(partial: Path, final: Path) -> None:
    """Put a file, or a folder of files, on the disk, and only then give it its name."""
    for path in [*partial.glob("*"), partial]:
        _sync(path)
    partial.replace(final)
    _sync(final.parent)


def write_json(path: Path, values: dict[str, Any]) -> None:
    """Write an object, headed by the format's version."""
    write_whole(path, json.dumps({"format_version": FORMAT_VERSION, **values}, indent=1) + "\n")


def read_json(path: Path) -> dict[str, Any]:
    """Read what `write_json` wrote."""
    try:
        if path.stat().st_size > MAX_JSON_SIZE:
            raise RecordError(f"{path} is larger than the limit of {MAX_JSON_SIZE} bytes")
        values = json.loads(path.read_bytes())
    except OSError as error:
        raise RecordError(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise RecordError(f"{path} is not valid JSON: {error}") from error
    version = values.pop("format_version", None) if isinstance(values, dict) else None
    if version is None:
        raise RecordError(f"{path} is not a file of this package: it has no format_version")
    if version not in range(1, FORMAT_VERSION + 1):
        raise RecordError(
            f"{path} has format_version {version}; this release reads 1 to {FORMAT_VERSION}"
        )
    return values


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
