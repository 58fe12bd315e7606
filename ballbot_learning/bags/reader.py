"""Reading any rosbag2 from front to back, and saying what is missing from it.

Indexes are not used: a power cut leaves none, and an indexed reader can be silently short.
"""

import collections
import contextlib
import glob
import itertools
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import zstandard
from mcap import records
from mcap.stream_reader import StreamReader
from ruamel.yaml import YAML

from ballbot_learning.errors import RecordError
from ballbot_learning.files import numbers_in

_SUFFIXES = (".mcap", ".db3", ".mcap.zstd", ".db3.zstd")
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


class Message(NamedTuple):
    """A serialised message, and its arrival in s."""

    topic: str
    type: str
    time: float
    data: bytes


class Bag:
    """A rosbag2 to iterate over, given by its folder or by one of its files.

    After a whole pass, `counts` has the messages read on each topic, `losses` says what is
    missing, and it is known which types the bag `lacks`.
    """

    def __init__(self, path: Path) -> None:
        self.path = path = path.parent if path.name == "metadata.yaml" else path
        if not path.exists():
            raise RecordError(f"{path} does not exist")
        found = [file for file in path.glob("*") if file.name.endswith(_SUFFIXES)]
        # A file that was being compressed at a power cut is there twice.
        found = [file for file in found if file.with_suffix("") not in found]
        self._files = (
            [path]
            if path.name.endswith(_SUFFIXES) and path.is_file()
            else sorted(found, key=numbers_in)
        )
        if not self._files:
            raise RecordError(f"{path} is neither a run nor a bag: it has no .mcap or .db3 file")
        self.counts: collections.Counter[str] = collections.Counter()
        self.losses: list[str] = []
        self._types: set[str] | None = None

    def lacks(self, kind: str) -> bool:
        """Whether a pass has shown that there is no message of this type."""
        return self._types is not None and kind not in self._types

    def __iter__(self) -> Iterator[Message]:
        counts: collections.Counter[str] = collections.Counter()
        losses, types = [], set()
        for file in self._files:
            before = counts.total()
            try:
                for message in _read(file):
                    counts[message.topic] += 1
                    types.add(message.type)
                    yield message
            except Exception as error:  # Each library has its own errors for a damaged file.
                cause = str(error) or type(error).__name__
                read = counts.total() - before
                losses.append(f"{file} is cut off or damaged after {read} messages ({cause})")
        self.counts, self.losses, self._types = counts, losses, types
        self._compare_with_metadata()

    def _compare_with_metadata(self) -> None:
        if self.path.is_file():
            return
        try:
            metadata: dict[str, Any] = YAML(typ="safe").load(self.path / "metadata.yaml")
            about = metadata["rosbag2_bagfile_information"]
            topics = about["topics_with_message_count"] or ()
            promised = [(str(t["topic_metadata"]["name"]), int(t["message_count"])) for t in topics]
        except Exception:  # Missing, no YAML, or not of this shape.
            self.losses.append(
                f"{self.path} has no readable metadata.yaml, so its end may be missing"
            )
            return
        for topic, count in promised:
            if self.counts.setdefault(topic, 0) < count:
                read = self.counts[topic]
                self.losses.append(
                    f"{self.path} promises {count} messages on {topic}, and has {read}"
                )


def _read(file: Path) -> Iterator[Message]:
    if file.suffix == ".zstd":
        with tempfile.TemporaryDirectory() as folder:
            plain = Path(folder) / file.stem
            with file.open("rb") as source, plain.open("wb") as target:
                zstandard.ZstdDecompressor().copy_stream(source, target)
            yield from _read(plain)
        return
    decompressor = zstandard.ZstdDecompressor()
    for topic, kind, time, data in (
        _read_mcap(file) if file.suffix == ".mcap" else _read_sqlite(file)
    ):
        packed = data.startswith(_ZSTD_MAGIC)  # Without metadata, nothing else tells.
        yield Message(
            topic,
            kind,
            time * 1e-9,
            decompressor.decompressobj().decompress(data) if packed else data,
        )


def _read_mcap(file: Path) -> Iterator[tuple[str, str, int, bytes]]:
    kinds, channels = {0: ""}, dict[int, tuple[str, str]]()
    with file.open("rb") as stream:
        # Only the record after it shows that a message was not cut short.
        for record, _ in itertools.pairwise(StreamReader(stream, validate_crcs=True).records):
            if isinstance(record, records.Message):
                yield *channels[record.channel_id], record.log_time, record.data
            elif isinstance(record, records.Channel):
                channels[record.id] = record.topic, kinds[record.schema_id]
            elif isinstance(record, records.Schema):
                kinds[record.id] = record.name


def _read_sqlite(file: Path) -> Iterator[tuple[str, str, int, bytes]]:
    with file.open("rb") as stream:
        # The header has the page size big-endian, with 1 for 65536.
        page = int.from_bytes(stream.read(18)[16:], "little") * 256 or 512
    if torn := (size := file.stat().st_size) % page:
        # SQLite would fill the last page up with zeros, and so make up a message's end.
        with tempfile.TemporaryDirectory() as folder:
            for part in file.parent.glob(f"{glob.escape(file.name)}*"):
                shutil.copyfile(part, Path(folder, part.name))
            os.truncate(whole := Path(folder, file.name), size - torn)
            yield from _read_sqlite(whole)
        return
    # After a power cut the last messages are in the log, which an immutable reader ignores.
    mode = "mode=ro" if Path(f"{file}-wal").exists() else "immutable=1"
    with contextlib.closing(sqlite3.connect(f"{file.resolve().as_uri()}?{mode}", uri=True)) as base:
        base.execute("PRAGMA writable_schema = ON")  # Read a file that is shorter than it says.
        yield from base.execute(
            "SELECT name, type, timestamp, data FROM messages "
            "JOIN topics ON topics.id = topic_id ORDER BY messages.id"
        )
