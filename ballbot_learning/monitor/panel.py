"""The operator's panel, as a Qt widget on a node that another thread spins."""

import collections
import functools
import os
import time
from collections.abc import Callable
from typing import Any

from PyQt5 import QtCore, QtWidgets
from rclpy.action import ActionClient
from rclpy.node import Node
from std_srvs.srv import Trigger

from ballbot_learning import action, msg
from ballbot_learning.driving.navigator import REPLACED
from ballbot_learning.monitor.colours import BLUE, GREY, ORANGE, RED
from ballbot_learning.monitor.live_plots import LivePlots
from ballbot_learning.ros import topics
from ballbot_learning.ros.driving_messages import goal_message
from ballbot_learning.ros.namespaces import REPLAY, is_under
from ballbot_learning.safety.requests import REQUESTS
from ballbot_learning.safety.standby import UNFIT

REFRESH = 200
"""The period of the panel's timer, in ms."""
NICENESS = 10
STALE = 2.0
"""A supervisor that has been silent for this long, in s, is shown as gone."""
_CUT = "cut_torque"
_STOPS = ("abort", _CUT)
"""These stay enabled when the supervisor is not heard: it may still hear."""


def give_way() -> None:
    """Lower the priority of this thread, and of those that it starts."""
    os.nice(max(0, NICENESS - os.nice(0)))


class Panel(QtWidgets.QWidget):
    """The state, the plots and the operator's buttons for the experiment in a node's namespace.

    ROS callbacks only queue their message. All else happens on Qt's thread.
    """

    def __init__(self, node: Node) -> None:
        super().__init__()
        self.setObjectName("BallbotPanel")
        self._namespace = node.get_namespace()  # rqt destroys the node before the panel.
        self.setWindowTitle(f"Ballbot learning: {self._namespace}")
        self._node, self.plots = node, LivePlots()
        self._inbox = collections.deque[tuple[Callable[[Any], None], Any]](maxlen=10_000)
        self._heard, self._status = -STALE, msg.Status()
        self._replay = is_under(REPLAY, self._namespace)
        self.phase, self.reason, self.health, self.progress, self.answer = (
            _label() for _ in range(5)
        )
        self.conditions = _label()
        self.buttons = {name: self._button(name) for name in REQUESTS}
        self._lay_out()

        self._clients = {
            name: node.create_client(Trigger, f"supervisor/{name}") for name in REQUESTS
        }
        self._goals = ActionClient(node, action.GoTo, topics.GO_TO)
        self.plots.clicked.connect(self._go_to)
        handlers: dict[topics.Topic, Callable[[Any], None]] = {
            topics.STATUS: self._take_status,
            topics.PROGRESS: self._show_progress,
            topics.EXPERIMENT: self.plots.show_experiment,
            topics.TELEMETRY: self.plots.add,
        }
        self._subscriptions = [
            node.create_subscription(
                topic.type, topic.name, self._queue_for(handler), topic.for_viewer()
            )
            for topic, handler in handlers.items()
        ]
        self._timer = QtCore.QTimer(self)
        self._timer.timeout.connect(self._refresh)
        self._timer.start(REFRESH)
        self._refresh()

    def disconnect_from_ros(self) -> None:
        """Leave the node as it was found."""
        self._timer.stop()
        for subscription in self._subscriptions:
            self._node.destroy_subscription(subscription)
        for client in self._clients.values():
            self._node.destroy_client(client)
        self._goals.destroy()

    def _queue_for(self, handler: Callable[[Any], None]) -> Callable[[Any], None]:
        return lambda message: self._inbox.append((handler, message))

    def _button(self, name: str) -> QtWidgets.QPushButton:
        button = QtWidgets.QPushButton(name.replace("_", " ").capitalize())
        button.setToolTip(REQUESTS[name].meaning)
        button.setFocusPolicy(QtCore.Qt.FocusPolicy.NoFocus)  # A stray key must not press one.
        button.clicked.connect(lambda: self._request(name))
        return button

    def _lay_out(self) -> None:
        cut = self.buttons[_CUT]
        row = QtWidgets.QHBoxLayout()
        head = QtWidgets.QHBoxLayout()
        cut.setStyleSheet(
            "QPushButton { background: #c00; color: white; font-weight: bold; padding: 12px 24px; "
            "border: none } QPushButton:disabled { background: #ccc }"
        )
        for button in self.buttons.values():
            button.setHidden(self._replay)
            if button is cut:
                row.addSpacing(60)
                row.addStretch()
            row.addWidget(button)
        self.phase.setWordWrap(False)
        self.health.setWordWrap(False)
        for widget, stretch in ((self.phase, 0), (self.reason, 1), (self.health, 0)):
            head.addWidget(widget, stretch)
        self.plots.setMinimumSize(560, 440)
        column = QtWidgets.QVBoxLayout(self)
        column.addLayout(head)
        column.addWidget(self.conditions)
        column.addWidget(self.progress)
        column.addWidget(self.plots, 1)
        column.addLayout(row)
        column.addWidget(self.answer)

    def _request(self, name: str) -> None:
        client = self._clients[name]
        if not client.service_is_ready():
            self.answer.setText(f"{name}: no supervisor is listening")
            return
        self.answer.setText(f"{name}: sent")
        show = self._queue_for(functools.partial(self._show_answer, name))
        client.call_async(Trigger.Request()).add_done_callback(show)

    def _go_to(self, x: float, y: float) -> None:
        """Send the robot to a place on the map, with the heading that it has."""
        if self._status.drivable and self._goals.server_is_ready():
            self.plots.show_goal(x, y)
            self.answer.setText(f"Going to ({x:.2f}, {y:.2f}) m")
            show = self._queue_for(self._show_arrival)
            sent = self._goals.send_goal_async(goal_message(x, y, self.plots.heading))
            sent.add_done_callback(lambda f: f.result().get_result_async().add_done_callback(show))
        elif not self._replay:
            self.answer.setText(
                "A goal needs an armed robot with no fault, and no run that is going"
            )

    def _refresh(self) -> None:
        while self._inbox:
            handler, message = self._inbox.popleft()
            handler(message)
        if time.monotonic() - self._heard > STALE:
            silence = f"nothing is heard in the namespace {self._namespace}"
            said = "no recording is playing" if self._replay else silence
            self._status = msg.Status(waiting_for=said, requests=list(_STOPS))
        self._show_status(self._status)
        self.plots.show_samples(driven=self._status.drivable)

    def _take_status(self, status: msg.Status) -> None:
        self._heard, self._status = time.monotonic(), status

    def _show_status(self, status: msg.Status) -> None:
        live = bool(status.phase) and not self._replay
        conditions = "; ".join(filter(None, [status.standby_unfit and UNFIT, status.conditions]))
        for label, text in ((self.reason, status.waiting_for), (self.conditions, conditions)):
            label.setText(text[:1].upper() + text[1:])
        self.health.setText(
            f"Sensor age {1e3 * status.sensor_age:2.0f} ms   "
            f"Loop delay {1e3 * status.loop_delay:.1f} ms   Falls {status.falls}" * live
        )
        for name, button in self.buttons.items():
            button.setEnabled(name in status.requests)
        cursor = QtCore.Qt.CrossCursor if status.drivable else QtCore.Qt.ArrowCursor
        self.plots.setCursor(cursor)
        self.plots.setToolTip("Click on the map to send the robot there" * status.drivable)
        if self._replay:
            self._show_phase("REPLAY", ORANGE)
        elif live:
            colour = RED if status.fault else GREY if status.phase == "disarmed" else BLUE
            self._show_phase(status.phase.upper() + ", ON STANDBY" * status.standby, colour)
        else:
            self._show_phase("NO SUPERVISOR", GREY)

    def _show_phase(self, text: str, colour: str) -> None:
        self.phase.setText(text)
        style = f"background: {colour}; color: white; font-weight: bold; padding: 8px"
        if style != self.phase.styleSheet():  # Setting it lays the whole window out again.
            self.phase.setStyleSheet(style)

    def _show_arrival(self, future: Any) -> None:
        result = future.result().result
        arrived = f"Arrived, within {100 * result.error_distance:.1f} cm"
        if result.message != REPLACED:
            self.answer.setText(f"Not reached: {result.message}" if result.message else arrived)

    def _show_progress(self, progress: msg.Progress) -> None:
        self.plots.show_progress(progress)
        count = f"Rollouts: {progress.rollouts} of at most {progress.expected_rollouts}"
        self.progress.setText(progress.verdict or count)

    def _show_answer(self, name: str, future: Any) -> None:
        response = future.result()
        self.answer.setText(
            f"{name}{'' if response.success else ' is refused'}: {response.message}"
        )


def _label() -> QtWidgets.QLabel:
    label = QtWidgets.QLabel()
    label.setTextFormat(QtCore.Qt.TextFormat.PlainText)
    label.setWordWrap(True)
    return label
