"""Writing a rosbag2 that carries its message definitions."""

import functools
import heapq
from collections.abc import Mapping, Sequence
from itertools import repeat
from pathlib import Path

from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from ballbot_learning.wire.share import PACKAGE, share
from ballbot_learning.wire.topics import Topic

NAMESPACE = "/replay"
"""The topics are stored under this name, so that `ros2 bag play` reaches no motor either."""


def write_bag(path: Path, messages: Mapping[Topic, Sequence[tuple[float, bytes]]]) -> None:
    """Write each topic's serialised messages, given with their arrival in s, to a new folder."""
    writer = Writer(path, version=9, storage_plugin=StoragePlugin.MCAP)
    writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
    with writer:
        streams = []
        for topic, entries in messages.items():
            if entries:
                name, kind = f"{NAMESPACE}/{topic.name}", topic.type_name
                connection = writer.add_connection(name, kind, typestore=_typestore())
                streams.append(zip(entries, repeat(connection)))
        for (time, data), connection in heapq.merge(*streams, key=lambda entry: entry[0][0]):
            writer.write(connection, round(time * 1e9), data)


@functools.cache
def _typestore() -> Typestore:
    store = get_typestore(Stores.ROS2_JAZZY)
    for file in share().glob("msg/*.msg"):
        store.register(get_types_from_msg(file.read_text(), f"{PACKAGE}/msg/{file.stem}"))
    return store
