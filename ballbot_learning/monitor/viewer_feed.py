"""What the recorder tells the operator: the log, and the topics for rqt and RViz.

Viewers subscribe to these, and so never to a node that keeps the robot up.
"""

import math
import re

from ballbot_learning import msg
from ballbot_learning.bags.message_buffer import MessageBuffer
from ballbot_learning.bags.rollout_messages import decode
from ballbot_learning.control.closed_loop import predict
from ballbot_learning.experiment.config import Config
from ballbot_learning.experiment.records import Record
from ballbot_learning.experiment.summary import Summary
from ballbot_learning.learning.methods import NO_METHOD
from ballbot_learning.robot.state import BallAnglePose, positions
from ballbot_learning.ros import topics, viewer_messages
from ballbot_learning.ros.conversions import policy_message, read_control
from ballbot_learning.ros.node import BallbotNode
from ballbot_learning.runs.plugin_record import recorded_fingerprint
from ballbot_learning.runs.run import Run
from ballbot_learning.safety.standby import UNFIT

TELEMETRY_PERIOD = 0.05
"""In s."""
_ROUTINE = ("", "waiting for the learner", "waiting for the recorder")
_LONGEST_BACKLOG = 400
"""Control steps that are still shown after a pause."""


def experiment_message(run: Run) -> msg.Experiment:
    """A run's settings and first policy, with that policy's path on the model."""
    initial, robot = run.policy(), run.config.robot
    x, y = positions(predict(initial, robot).states[::5], robot.ball.radius).T.tolist()
    return msg.Experiment(
        run=run.id,
        config=run.config.to_yaml(),
        initial=policy_message(initial),
        plan_x=x,
        plan_y=y,
        earlier_rollouts=run.earlier_rollouts,
        plant=run.plant,
        plugins=recorded_fingerprint(run),
    )


class ViewerFeed:
    """Logs for the operator, and publishes progress, telemetry and markers.

    It builds a view only if somebody subscribes to it.
    """

    def __init__(
        self, node: BallbotNode, config: Config, experiment: msg.Experiment, buffer: MessageBuffer
    ) -> None:
        self._config = config
        self._experiment = experiment
        self._log = node.get_logger()
        self._controls = buffer[topics.CONTROL]
        self._operated = node.attended or not experiment.run
        self._home, self._frames = BallAnglePose(), node.frames()
        self._shown = -math.inf
        self._said = ""
        self._waiting = 0
        self._unfit = False
        self._telemetry = node.publisher(topics.TELEMETRY, 50)
        self._markers = node.publisher(topics.MARKERS)
        self._progress = node.publisher(topics.PROGRESS)
        node.publisher(topics.EXPERIMENT).publish(experiment)

    def show_status(self, status: msg.Status) -> None:
        """Log what the operator is needed for, once."""
        self._home = BallAnglePose(*status.home.tolist())
        if status.standby_unfit and not self._unfit:
            self._log.warning(UNFIT)
        self._unfit = status.standby_unfit
        reason = status.waiting_for
        self._waiting = self._waiting + 1 if reason else 0
        routine = reason in _ROUTINE and self._waiting < 100
        gist = re.sub(r"\d", "", reason)
        if self._operated and not routine and gist != self._said:
            if status.fault:
                self._log.error(f"{status.phase}: {reason}")
            else:
                self._log.info(f"{status.phase}: {reason}")
        self._said = "" if routine else gist

    def show_record(self, record: Record) -> None:
        """Log a rollout."""
        if record.reason:
            self._log.warning(f"rollout {record.id} is {record.result}: {record.reason}")
        else:
            purpose = "" if self._config.learning.method == NO_METHOD else f" ({record.purpose})"
            self._log.info(f"rollout {record.id}{purpose} cost {record.cost:.3f}")

    def show_progress(self, summary: Summary) -> None:
        """Publish the curve so far."""
        curve = [math.nan if cost is None else cost for cost in summary["curve"]]
        verdict = summary["verdict"]
        progress = msg.Progress(
            curve=curve,
            cost=curve[-1] if curve else math.nan,
            rollouts=summary["counted"],
            expected_rollouts=summary["expected_rollouts"],
            finished=summary["finished"],
            verdict=verdict["text"] if verdict else "",
        )
        self._progress.publish(progress)
        if verdict and self._operated:
            self._log.info(progress.verdict)

    def show_motion(self) -> None:
        """Publish the control steps since the last call, thinned out."""
        controls = self._controls
        radius = self._config.robot.ball.radius
        if controls and self._telemetry.get_subscription_count():
            for index in range(-min(len(controls), _LONGEST_BACKLOG), 0):
                time, data = controls[index]
                if not 0 <= self._shown - time + TELEMETRY_PERIOD - 1e-3 < 10:
                    self._shown = time
                    control = read_control(decode(topics.CONTROL, data))
                    if math.isfinite(sum(control.estimate.state)):
                        self._telemetry.publish(
                            viewer_messages.telemetry(control, self._home, radius)
                        )
        if controls and self._markers.get_subscription_count():
            estimate = read_control(decode(topics.CONTROL, controls[-1][1])).estimate
            if math.isfinite(sum(estimate.state)):
                self._markers.publish(
                    viewer_messages.markers(
                        estimate, self._home, self._config, self._experiment, self._frames
                    )
                )
