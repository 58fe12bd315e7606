"""The panel's plots: the learning curve, the map, and the recent tilt and torques."""

import collections
import math
from typing import Any

import numpy as np
from PyQt5 import QtCore  # isort: split

import pyqtgraph

from ballbot_learning import msg
from ballbot_learning.control.controller import NO_ROLLOUT
from ballbot_learning.experiment.config import Config
from ballbot_learning.monitor.colours import BLUE, COLOURS, GREY, RED

HISTORY = 20.0
"""How far back, in s, tilt and torque are shown."""


class LivePlots(pyqtgraph.GraphicsLayoutWidget):
    """Takes messages, and draws them. A click on the map is `clicked` as x and y, in m.

    Axes change only with a run or a new peak, so that a frame repaints nothing but its lines.
    """

    clicked = QtCore.pyqtSignal(float, float)

    def __init__(self) -> None:
        super().__init__()
        self.setBackground("w")
        self.setAntialiasing(True)
        self.curve = _plot("Learning curve", "iteration", "cost")
        self.floor = _plot("From above", "forward, m", "left, m")
        self.tilt, self.torque = (
            _plot("Tilt", "time, s", "degrees"),
            _plot("Torque", "time, s", "N m"),
        )
        self.floor.setAspectLocked()
        self.curve.getAxis("bottom").setStyle(maxTickLevel=0)
        self.costs = self.curve.plot(
            pen="k", symbol="o", symbolSize=6, symbolBrush="k", connect="finite"
        )
        self._aborted = self.curve.plot(pen=None, symbol="x", symbolBrush=RED, symbolPen=None)
        self._room, self._plan = _line(self.floor, RED), _line(self.floor, GREY, QtCore.Qt.DashLine)
        self.path, self.lean = _line(self.floor, BLUE), _line(self.tilt, BLUE)
        self._goal, self._robot = _marks(self.floor, "star", "k"), _marks(self.floor, "o", BLUE)
        self._heading, self._limit = _line(self.floor, "k"), _line(self.tilt, RED)
        self._torques = [_line(self.torque, colour) for colour in COLOURS[:3]]
        wheels = (f"<span style='color:{c}'>wheel {n}</span>" for n, c in enumerate(COLOURS[:3], 1))
        self.torque.setTitle(f"Torque: {', '.join(wheels)}", color="k")
        self._recent = collections.deque[msg.Telemetry](maxlen=round(HISTORY * 25))
        self._trail: list[msg.Telemetry] = []
        self._fresh, self._reach = False, 0.0
        self.scene().sigMouseClicked.connect(self._on_click)
        self.show_experiment(msg.Experiment(config="{}"))

    @property
    def heading(self) -> float:
        """The robot's, in rad."""
        return self._recent[-1].heading if self._recent else 0.0

    def show_experiment(self, experiment: msg.Experiment) -> None:
        """Begin afresh, with this run's room, plan and limits. Without a run, there is no curve."""
        config, self._trail = Config.from_yaml(experiment.config), []
        self.ci.clear()
        if experiment.run:
            self.addItem(self.curve, 0, 0)
        self.addItem(self.floor, 0, int(bool(experiment.run)), colspan=1 if experiment.run else 2)
        self.addItem(self.tilt, 1, 0)
        self.addItem(self.torque, 1, 1)
        self.ci.layout.setRowStretchFactor(0, 3)
        self.ci.layout.setRowStretchFactor(1, 2)
        room, limit = config.limits.room, math.degrees(config.limits.tilt)
        self._room.setData(*np.transpose(room.outline))
        self.floor.setRange(xRange=room.x, yRange=room.y, padding=0.04)
        self._plan.setData(list(experiment.plan_x), list(experiment.plan_y))
        self._goal.setData(pos=[config.task.goal] * bool(experiment.run))
        self._arrow = max(room.x[1] - room.x[0], room.y[1] - room.y[0]) / 20
        self._limit.setData([-HISTORY, 0], [limit, limit])
        self.tilt.setRange(xRange=(-HISTORY, 0), yRange=(0, 1.2 * limit), padding=0)

    def show_goal(self, x: float, y: float) -> None:
        """Mark where the robot is sent."""
        self._goal.setData(pos=[(x, y)])

    def show_progress(self, progress: msg.Progress) -> None:
        """Draw the curve so far. An aborted rollout is marked at the top."""
        costs = np.array(progress.curve)
        aborted = np.flatnonzero(np.isnan(costs))
        low, high = np.nanmin([0, *costs]), np.nanmax([0, *costs])
        top = high + 0.1 * (high - low) or 1
        self.costs.setData(costs)
        self._aborted.setData(aborted, np.full(len(aborted), top))
        self.curve.setRange(xRange=(0, max(len(costs) - 1, 2)), yRange=(low, top), padding=0.05)

    def add(self, sample: msg.Telemetry) -> None:
        """Keep a sample. The trail is that of the latest rollout."""
        if self._recent and sample.time < self._recent[-1].time:
            self._recent.clear()
        self._recent.append(sample)
        self._fresh = True
        if sample.rollout != NO_ROLLOUT:
            if self._trail and self._trail[-1].rollout != sample.rollout:
                self._trail = []
            self._trail.append(sample)

    def show_samples(self, driven: bool) -> None:
        """Draw any new samples. A robot that is being `driven` leaves a trail of its last way."""
        if not self._fresh:
            return
        now, trail, self._fresh = self._recent[-1], self._recent if driven else self._trail, False
        self.path.setData([each.x for each in trail], [each.y for each in trail])
        self._robot.setData(pos=[(now.x, now.y)])
        ahead = self._arrow * math.cos(now.heading), self._arrow * math.sin(now.heading)
        self._heading.setData([now.x, now.x + ahead[0]], [now.y, now.y + ahead[1]])
        rows = [
            (s.time - now.time, s.tilt, s.torque_1, s.torque_2, s.torque_3) for s in self._recent
        ]
        ages, tilts, *torques = np.transpose(rows)
        self.lean.setData(ages, np.degrees(tilts))
        for line, torque in zip(self._torques, torques, strict=True):
            line.setData(ages, torque)
        if (reach := max(1.0, math.ceil(np.abs(torques).max()))) != self._reach:
            self._reach = reach
            self.torque.setRange(xRange=(-HISTORY, 0), yRange=(-reach, reach), padding=0)

    def _on_click(self, event: Any) -> None:
        view = self.floor.getViewBox()
        if event.button() == QtCore.Qt.LeftButton and view.sceneBoundingRect().contains(
            event.scenePos()
        ):
            point = view.mapSceneToView(event.scenePos())
            self.clicked.emit(point.x(), point.y())


def _plot(title: str, across: str, up: str) -> Any:
    plot = pyqtgraph.PlotItem(enableMenu=False)
    plot.setTitle(title, color="k")
    plot.setMouseEnabled(False, False)
    plot.hideButtons()
    plot.disableAutoRange()
    for side, text in (("bottom", across), ("left", up)):
        axis = plot.getAxis(side)
        axis.setPen(GREY)
        axis.setTextPen("k")
        axis.enableAutoSIPrefix(False)
        axis.setLabel(text, color="#000")
    return plot


def _line(plot: Any, colour: str, style: Any = QtCore.Qt.SolidLine) -> Any:
    plot.addItem(
        line := pyqtgraph.PlotCurveItem(pen=pyqtgraph.mkPen(colour, style=style), antialias=True)
    )
    return line


def _marks(plot: Any, symbol: str, colour: str) -> Any:
    plot.addItem(marks := pyqtgraph.ScatterPlotItem(symbol=symbol, size=13, brush=colour, pen=None))
    return marks
