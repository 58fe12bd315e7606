"""The flight recorder node: what the recorder does for a robot that is driven without a run."""

from pathlib import Path

from ballbot_learning import msg
from ballbot_learning.bags.topic_recorder import FLIGHT_TIME, TopicRecorder
from ballbot_learning.monitor.viewer_feed import ViewerFeed
from ballbot_learning.ros import topics
from ballbot_learning.ros.event_loop import EventLoop
from ballbot_learning.ros.node import NeededWhileBalancing
from ballbot_learning.runs.flight_recorder import FlightRecorder


class FlightRecorderNode(NeededWhileBalancing):
    """Feeds the viewers and the log, and saves incidents. Their folder is made for the first."""

    node_name = "flight_recorder"
    niceness = 5

    def __init__(self, loop: EventLoop) -> None:
        super().__init__(loop)
        config = self.load_config()
        self._folder = Path(self.read_only_parameter("folder", "runs/drive", "For the incidents"))
        about = msg.Experiment(config=config.to_yaml(), plant=self.plant)
        self._topic_recorder = TopicRecorder(self, config, about, lambda _: None)
        self._feed = ViewerFeed(self, config, about, self._topic_recorder.buffer)
        self._flight = FlightRecorder(self._folder, config.robot.drive.mode, self._topic_recorder)
        self.subscribe(topics.STATUS, self._on_status, 10)
        self.every_on_wall_clock(0.05, self._work)

    def close(self) -> None:
        """Save an incident that is under way."""
        self._topic_recorder.fetch()
        self._save(hurry=True)

    def _on_status(self, status: msg.Status) -> None:
        self._feed.show_status(status)
        self._flight.on_status(status)

    def _work(self) -> None:
        self._topic_recorder.fetch()
        self._flight.watch_supervisor()
        self._save(hurry=False)
        self._feed.show_motion()
        self._topic_recorder.forget_old()

    def _save(self, hurry: bool) -> None:
        try:
            if incident := self._flight.save(hurry):
                self.get_logger().info(f"the last {FLIGHT_TIME:g} s are saved in {incident}")
        except OSError as error:
            said = f"cannot write to {self._folder}: {error.strerror}"
            self.get_logger().error(said, throttle_duration_sec=10)
