"""Files that survive a power cut, and that are checked when they are read."""

import contextlib
import csv
import enum
import itertools
import json
import os
import re
import reprlib
import shutil
import types
import typing
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ballbot_learning.errors import RecordError

FORMAT_VERSION = 2
MAX_JSON_SIZE = 5_000_000
"""In bytes."""
STAGING = ".partial"
ALTERED = "is damaged, or has been edited: its checksum does not fit"
_JSON_TYPES: dict[type, tuple[tuple[type, ...], str]] = {
    bool: ((bool,), "true or false"),
    int: ((int,), "a whole number"),
    float: ((int, float), "a number"),
    str: ((str,), "text"),
    list: ((list,), "a list"),
    tuple: ((list,), "a list"),
    dict: ((dict,), "an object"),
}


def write_atomically(path: Path, content: str | bytes) -> None:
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


@contextlib.contextmanager
def new_folder(path: Path, numbered: bool = False) -> Iterator[Path]:
    """Make a folder for the block to fill. If that fails, the folders made for it go again.

    One that exists is used as it is, unless the name is to be `numbered` until it is new.
    """
    made = [each for each in path.parents if not each.exists()]
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        names = (path.with_name(f"{path.name}_{number}") for number in itertools.count(2))
        for folder in itertools.chain([path], names if numbered else ()):
            with contextlib.suppress(FileExistsError):
                folder.mkdir()
                made.insert(0, folder)
                break
        yield folder
    except BaseException:
        with contextlib.suppress(OSError):
            for each in made:
                each.rmdir()
        raise


@contextlib.contextmanager
def fill_atomically(folder: Path, last: str) -> Iterator[Path]:
    """Fill an empty folder, whole or not at all. Its files go into the yielded path.

    The file named `last` appears after all others. The folder itself is never replaced, since it
    may be a mount point or somebody's working folder.
    """
    staging = folder / STAGING
    try:
        shutil.rmtree(staging, ignore_errors=True)
        staging.mkdir()
        yield staging
    except BaseException:
        shutil.rmtree(staging, ignore_errors=True)
        raise
    for path in sorted(staging.iterdir(), key=lambda path: path.name == last):
        commit(path, folder / path.name)
    staging.rmdir()


@contextlib.contextmanager
def new_table(path: Path, columns: Sequence[str]) -> Iterator[Callable[[Iterable[Any]], None]]:
    """Write a new CSV file, whole or not at all, through the yielded function that adds a row.

    Without a row there is no file.
    """
    if path.exists():
        raise RecordError(f"{path} already exists and is never overwritten: name another")
    partial = path.with_name(f".{path.name}{STAGING}")
    with new_folder(path.parent):
        try:
            with partial.open("w", newline="") as file:
                (table := csv.writer(file)).writerow(columns)
                header = file.tell()
                yield table.writerow
            if partial.stat().st_size > header:
                commit(partial, path)
        finally:
            partial.unlink(missing_ok=True)


def is_run(path: Path) -> bool:
    """Whether this is a run's folder, even a damaged one."""
    return (path / "run.json").exists() or (path / "policies/initial.json").exists()


def refuse_unless_empty(path: Path) -> None:
    """Refuse a folder for a new run if it holds anything but the remains of `fill_atomically`."""
    if path.exists() and any(entry.name != STAGING for entry in path.iterdir()):
        hint = "add --resume to go on with it" if is_run(path) else "name another"
        raise RecordError(f"{path} already exists and is never overwritten: {hint}")


def numbers_in(file: Path) -> list[int]:
    """The numbers in a file's name, by which to sort."""
    return [int(digits) for digits in re.findall(r"\d+", file.name)]


def checksum(values: Any) -> str:
    """A CRC-32 of plain values, whatever the layout of the file that they were read from."""
    return f"{zlib.crc32(json.dumps(values, sort_keys=True, default=str).encode()):08x}"


def write_json(path: Path, values: dict[str, Any], sealed: bool = True) -> None:
    """Write an object, headed by the format's version and, if `sealed`, ended by a checksum."""
    values = {"format_version": FORMAT_VERSION, **values}
    seal = {"checksum": checksum(values)} if sealed else {}
    write_atomically(path, json.dumps(values | seal, indent=1) + "\n")


def read_json(
    path: Path, kinds: Mapping[str, Any], optional: Collection[str] = (), verify: bool = True
) -> dict[str, Any]:
    """Read what `write_json` wrote, and refuse all else.

    The object has the keys of `kinds`, each with a value of that type. Only `optional` ones may
    be lacking. A checksum, if there is one, must fit, unless it is not to be verified.
    """
    try:
        if path.stat().st_size > MAX_JSON_SIZE:
            raise RecordError(f"{path} is larger than the limit of {MAX_JSON_SIZE} bytes")
        values = json.loads(path.read_bytes())
    except OSError as error:
        raise RecordError(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise RecordError(f"{path} is not valid JSON: {error}") from error
    if not isinstance(values, dict) or "format_version" not in values:
        raise RecordError(f"{path} is not a file of this package: it has no format_version")
    version = _typed(values["format_version"], int, f"{path}: format_version")
    if not 1 <= version <= FORMAT_VERSION:
        raise RecordError(
            f"{path} has format_version {version}; this release reads 1 to {FORMAT_VERSION}"
        )
    seal = values.pop("checksum", None)
    if unknown := sorted(values.keys() - kinds.keys() - {"format_version"}):
        raise RecordError(f"{path} has the unknown key {reprlib.repr(unknown[0])}")
    if missing := [key for key in kinds if key not in values and key not in optional]:
        raise RecordError(f"{path} lacks the key {missing[0]}")
    typed = {
        key: _typed(values[key], kinds[key], f"{path}: {key}") for key in kinds.keys() & values
    }
    if verify and seal not in (None, checksum(values)):
        raise RecordError(f"{path} {ALTERED}")
    return typed


def _typed(value: Any, kind: Any, name: str) -> Any:
    """A JSON value as the given type."""
    origin, inner = typing.get_origin(kind) or kind, typing.get_args(kind)
    if origin is types.UnionType:
        return None if value is None else _typed(value, inner[0], name)
    if issubclass(origin, enum.Enum):
        if value in list(origin):
            return origin(value)
        raise RecordError(f"{name} must be one of {', '.join(origin)}, not {reprlib.repr(value)}")
    accepted, wanted = _JSON_TYPES[origin]
    if type(value) not in accepted:
        raise RecordError(f"{name} must be {wanted}, not {reprlib.repr(value)}")
    if inner and origin is dict:
        return {key: _typed(item, inner[1], f"{name}.{key}") for key, item in value.items()}
    return origin(_typed(item, inner[0], name) for item in value) if inner else value


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
