"""Bags as other tools read them, and as other tools and power cuts leave them."""

import random
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import outside_data
from live import ballbot
from mcap.reader import make_reader
from mcap.writer import Writer as McapWriter
from rclpy.serialization import serialize_message
from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from ballbot_learning.bags.reader import Bag
from ballbot_learning.bags.robot_messages import RobotMessages
from ballbot_learning.bags.rollout_messages import decode
from ballbot_learning.bags.sensor_replay import describe
from ballbot_learning.errors import RecordError
from ballbot_learning.robot.samples import Estimate
from ballbot_learning.ros import topics
from ballbot_learning.runs.replay import Replay
from ballbot_learning.runs.run import Run


def messages_of(run, rollouts=(0,), namespace="/robot"):
    """What `ros2 bag record` would have got from a robot in this namespace."""
    found = [message for rollout in rollouts for message in Bag(Run(run).bag(rollout))]
    return [m._replace(topic=m.topic.replace("/replay", namespace)) for m in found]


def record(path, messages, storage=StoragePlugin.MCAP, compression=CompressionMode.NONE):
    writer, connections = Writer(path, version=9, storage_plugin=storage), {}
    writer.set_compression(compression, CompressionFormat.ZSTD)
    with writer:
        for topic, kind, time, data in messages:
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, msgdef="", rihs01="unknown")
            writer.write(connections[topic], round(time * 1e9), data)
    return Path(path)


def replayed(*paths, changes=()):
    replay = Replay(changes)
    for path in paths:
        replay.read(Path(path))
    return replay


def costs(replay):
    return [rollout["cost"] for rollout in replay.rollouts]


def test_replay_reproduces_every_cost_and_update(finished):
    result, records = ballbot("replay", finished), Run(finished).records
    assert [rollout["recorded_cost"] for rollout in result["rollouts"]] == [r.cost for r in records]
    assert [r["cost"] for r in result["rollouts"]] == pytest.approx(
        [r.cost for r in records], abs=1e-9
    )
    assert result["updates"][0]["policies"] == 9
    assert result["updates"][0]["deviation"] < 1e-9
    assert result["topics"]["/replay/imu/data"] > 9 * 400


def test_what_if_another_cost_or_estimator(finished):
    bag, terms = finished / "rollouts/0000", Run(finished).records[0].terms
    Path("cost.yaml").write_text("task: {weights: {torque: 3}}")
    Path("raw.yaml").write_text("estimator: {use_orientation: false}")
    (doubled,) = replayed(bag, changes=[Path("cost.yaml")]).rollouts
    assert doubled["cost"] - doubled["recorded_cost"] == pytest.approx(terms["torque"])
    (raw,) = replayed(bag, changes=[Path("raw.yaml")]).rollouts
    assert 1e-6 < abs(raw["cost"] / raw["recorded_cost"] - 1) < 0.3


def test_other_readers_decode_a_bag_from_its_own_definitions(finished):
    from mcap_ros2.decoder import DecoderFactory

    folder = finished / "rollouts/0000"
    assert "version: 9" in (folder / "metadata.yaml").read_text()
    with (folder / "0000.mcap").open("rb") as file:
        reader = make_reader(file, validate_crcs=True, decoder_factories=[DecoderFactory()])
        last = {channel.topic: message for _, channel, _, message in reader.iter_decoded_messages()}
    assert last["/replay/policy"].policy.parameters == pytest.approx(
        Run(finished).policy(0).parameters.ravel()
    )
    assert last["/replay/wheel_torque/commands"].data == last["/replay/control"].torque
    assert all(topic.startswith("/replay/") for topic in last), "playing it reaches no motor"
    with AnyReader([folder]) as reader:
        decoded = [reader.deserialize(data, c.msgtype) for c, _, data in reader.messages()]
        assert len(decoded) == reader.message_count


@pytest.mark.parametrize("storage", [StoragePlugin.MCAP, StoragePlugin.SQLITE3])
@pytest.mark.parametrize(
    "compression", [CompressionMode.NONE, CompressionMode.FILE, CompressionMode.MESSAGE]
)
def test_split_compressed_and_sqlite_copies_give_the_same_cost(finished, storage, compression):
    messages, expected = messages_of(finished), [Run(finished).records[0].cost]
    assert costs(replayed(record("whole", messages, storage, compression))) == pytest.approx(
        expected, abs=1e-9
    )
    Path("split").mkdir()
    for index, part in enumerate(np.array_split(np.arange(len(messages)), 11)):
        folder = record(f"part_{index}", [messages[i] for i in part], storage, compression)
        shutil.move(next(folder.glob("part*")), "split")
    assert costs(replayed("split")) == pytest.approx(expected, abs=1e-9)


def test_header_stamps_count_and_not_arrival(finished):
    chance, messages = random.Random(0), messages_of(finished)
    lags = {message.topic: 1e6 + chance.uniform(0, 0.3) for message in messages}
    late = sorted((m._replace(time=m.time + lags[m.topic]) for m in messages), key=lambda m: m.time)
    assert costs(replayed(record("bag", late))) == pytest.approx(
        [Run(finished).records[0].cost], abs=1e-9
    )


def test_a_database_that_is_cut_within_a_page_gives_no_torn_message(finished):
    messages = list(messages_of(finished, range(1)))
    (file,) = record("bag", messages, StoragePlugin.SQLITE3).glob("*.db3")
    whole, written = file.read_bytes(), [bytes(data) for *_, data in messages]
    for size in range(len(whole) // 2, len(whole) // 2 + 8192, 211):
        file.write_bytes(whole[:size])
        bag = Bag(Path("bag"))
        read = [message.data for message in bag]
        assert read == written[: max(1, len(read))]
        assert bag.losses


@pytest.mark.parametrize("storage", ["mcap", "db3"])
def test_after_a_power_cut_the_whole_rollouts_are_kept_and_the_loss_is_reported(finished, storage):
    messages = messages_of(finished, range(3))
    if storage == "db3":
        (record("bag", messages, StoragePlugin.SQLITE3) / "metadata.yaml").unlink()
    else:
        Path("bag").mkdir()
        with open("bag/bag.mcap", "wb") as file:
            writer, channels = McapWriter(file, chunk_size=20_000), {}
            writer.start("ros2")
            for topic, kind, time, data in messages:
                if topic not in channels:
                    schema = writer.register_schema(kind, "ros2msg", b"")
                    channels[topic] = writer.register_channel(topic, "cdr", schema)
                writer.add_message(channels[topic], round(time * 1e9), data, 0)
            writer.finish()
    file = Path(f"bag/bag.{storage}")
    file.write_bytes(file.read_bytes()[: int(0.82 * file.stat().st_size)])
    replay = replayed("bag")
    assert costs(replay) == pytest.approx([r.cost for r in Run(finished).records[:2]], abs=1e-9)
    assert [each["reason"] for each in replay.rejected] == ["the end of the rollout is missing"]
    assert "cut off" in replay.losses[0]


@pytest.mark.parametrize(
    ("topic", "span", "named"),
    [
        ("", (0, 0.5), "start of the rollout is missing"),
        ("", (1, 1.2), "gap"),
        ("imu/data", (1, 1.2), "gap in imu/data"),
        ("joint_states", (1, 1.2), "joint_states is silent"),
    ],
)
def test_a_rollout_with_a_part_missing_is_rejected_and_does_not_look_cheap(
    finished, topic, span, named
):
    messages = messages_of(finished)
    kept = [
        m
        for m in messages
        if not (topic in m.topic and span[0] <= m.time - messages[0].time < span[1])
    ]
    replay = replayed(record("bag", kept))
    assert not replay.rollouts
    assert named in replay.rejected[0]["reason"]


def test_a_bag_that_is_given_twice_counts_once(finished):
    copy = record("copy", messages_of(finished), StoragePlugin.SQLITE3)
    assert len(replayed(finished / "rollouts/0000", finished / "rollouts/0000", copy).rollouts) == 1


def test_a_bag_with_fewer_messages_than_it_promises_says_so(finished):
    shutil.copy(
        finished / "rollouts/0000/metadata.yaml",
        record("bag", messages_of(finished, namespace="/replay")[:-50]),
    )
    assert "promises" in replayed("bag").losses[0]


def test_two_robots_in_one_bag_need_a_namespace(finished):
    record("bag", messages_of(finished, namespace="/a") + messages_of(finished, [1], "/b"))
    with pytest.raises(RecordError, match="--namespace"):
        replayed("bag")
    assert [r["id"] for r in ballbot("replay", "bag", "--namespace", "b")["rollouts"]] == [1]


def test_on_sensors_alone_it_estimates_the_state(finished):
    sensors = [m for m in messages_of(finished) if m.type.startswith("sensor_msgs")]
    result = ballbot("replay", record("bag", sensors), "--out", "states.csv")
    assert result["rollouts"] == []
    assert result["estimate"]["final_position"] == pytest.approx([0.3, 0], abs=0.15)
    assert np.loadtxt("states.csv", delimiter=",", skiprows=1).shape == (len(sensors) // 2, 11)


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
@pytest.mark.parametrize(("name", "count"), [("talker", 20), ("wbag", 6074), ("no_metadata", None)])
def test_an_ordinary_bag_is_read_whole_and_refused_for_its_topics(storage, name, count):
    path = outside_data(f"rosbag2/{storage}/{name}")
    if count is None:
        with AnyReader(
            sorted(path.iterdir()), default_typestore=get_typestore(Stores.EMPTY)
        ) as reader:
            count = reader.message_count
    result = ballbot("replay", path, fails=True)
    assert sum(result["topics"].values()) == count
    assert "needs imu/data" in result["error"]
    assert all(topic in result["error"] for topic in result["topics"])


def sensors_of(run, imu):
    messages = [m for m in messages_of(run, namespace="") if m.type.startswith("sensor_msgs")]
    return [m._replace(topic=imu) if m.type.endswith("Imu") else m for m in messages]


def test_robot_topics_names_a_bags_sensors_and_a_refusal_leaves_no_table(finished):
    expected = ballbot("replay", record("plain", sensors_of(finished, "/imu/data")))["estimate"]
    record("bag", sensors_of(finished, "/imu"))
    assert "robot.topics" in ballbot("replay", "bag", "--out", "states.csv", fails=True)["error"]
    assert not list(Path().glob("*states*"))
    Path("topics.yaml").write_text("robot: {topics: {imu: /imu}}")
    assert ballbot("replay", "bag", "--config", "topics.yaml")["estimate"] == expected


def test_a_raw_imu_is_heard_unless_a_filter_repeats_it(finished):
    raw = sensors_of(finished, "/imu/data_raw")
    filtered = [m for m in sensors_of(finished, "/imu/data") if m.type.endswith("Imu")]
    both = sorted(filtered + raw, key=lambda message: message.time)
    for name, messages in (("raw", raw), ("both", both)):
        heard = [
            m.data for topic, m in RobotMessages(Bag(record(name, messages))) if topic is topics.IMU
        ]
        assert heard == [message.data for message in filtered]


def test_sensors_alone_are_estimated_for_the_robot_that_the_bag_names(finished):
    (stated,) = (m for m in messages_of(finished, namespace="") if m.topic == "/experiment")
    experiment = decode(topics.EXPERIMENT, stated.data)
    experiment.config = experiment.config.replace("radius: 0.064", "radius: 0.032")
    sensors = sensors_of(finished, "/imu/data")
    record("named", [stated._replace(data=serialize_message(experiment)), *sensors])
    plain, named = (
        ballbot("replay", bag)["estimate"] for bag in (record("plain", sensors), "named")
    )
    assert named["final_position"][0] == pytest.approx(plain["final_position"][0] / 2, rel=0.2)


def test_a_lasting_fault_is_named_once():
    faults = [f"the IMU runs at {rate} Hz" for rate in (30.1, 30.2, 29.9, 30.0, 31.5, 28)]
    faults += ["", "wheel_1 is frozen", "wheel_2 is frozen"]
    stream = (Estimate(0, 0, [0.0] * 10, fault) for fault in ["", *faults])
    assert describe(stream, 0.1)["faults"] == [faults[0], *faults[-2:]]
