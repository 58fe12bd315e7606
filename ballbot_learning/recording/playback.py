"""The sensor samples of a run or a bag, as one unbroken stream for a live estimator."""

from collections.abc import Iterator
from pathlib import Path

from ballbot_learning.errors import RecordError
from ballbot_learning.experiment.config import Config
from ballbot_learning.recording.bag_reader import Bag, Message
from ballbot_learning.recording.run import Run, is_run
from ballbot_learning.recording.scan import Scan
from ballbot_learning.recording.take import decode
from ballbot_learning.wire import topics
from ballbot_learning.wire.topics import Topic

SENSORS = (topics.IMU, topics.JOINTS)


def bags_of(source: Path) -> list[Bag]:
    """The bags of a run's counted rollouts, or the one bag."""
    if not is_run(source):
        return [Bag(source)]
    run = Run(source)
    return [Bag(run.bag(record.id)) for record in run.counted]


def messages(source: Path) -> Iterator[tuple[Topic, Message]]:
    """Every message of this package's topics, bag after bag."""
    for bag in bags_of(source):
        yield from Scan(bag)


def recorded_config(source: Path) -> Config:
    """The settings in a recording, or else the defaults. One without sensors is refused."""
    missing, config = set(SENSORS), None
    for topic, message in messages(source):
        missing.discard(topic)
        if topic is topics.EXPERIMENT:
            config = Config.from_yaml(decode(topic, message.data).config)
        if config and not missing:
            break
    if missing:
        names = " and ".join(sorted(topic.name for topic in missing))
        raise RecordError(f"{source} has no messages on {names}")
    return config or Config()
