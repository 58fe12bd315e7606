"""The panel's plots: the learning curve, the path, and the recent tilt and torques."""

import collections
import math

import numpy as np
from matplotlib.figure import Figure

from ballbot_learning import msg
from ballbot_learning.control.controller import NO_ROLLOUT
from ballbot_learning.experiment.config import Config
from ballbot_learning.monitor.plots import BLUE, COLOURS, RED, draw_curve, draw_floor, label

HISTORY = 20.0
"""How far back, in s, tilt and torque are shown."""
_TICKS = np.linspace(-HISTORY, 0, 5)


class LivePlots:
    """Takes messages, and keeps a figure up to date."""

    def __init__(self) -> None:
        self.figure = Figure((8, 5.5))
        self.figure.subplots_adjust(0.09, 0.1, 0.98, 0.94, 0.25, 0.5)
        self.curve, self.floor, self.tilt, self.torque = self.figure.subplots(2, 2).flat
        self._recent = collections.deque[msg.Telemetry](maxlen=round(HISTORY * 25))
        self._trail: list[msg.Telemetry] = []
        self.show_progress(msg.Progress())
        self._draw_frames(Config(), msg.Experiment())

    def show_experiment(self, experiment: msg.Experiment) -> None:
        """Begin afresh, with this run's room, plan and limits."""
        self._trail = []
        self._draw_frames(Config.from_yaml(experiment.config), experiment)

    def show_progress(self, progress: msg.Progress) -> None:
        """Draw the curve so far."""
        self.curve.clear()
        draw_curve(self.curve, progress.curve)

    def add(self, sample: msg.Telemetry) -> None:
        """Keep a sample. The path is that of the latest rollout."""
        if self._recent and sample.time < self._recent[-1].time:
            self._recent.clear()
        self._recent.append(sample)
        if sample.rollout != NO_ROLLOUT:
            if self._trail and self._trail[-1].rollout != sample.rollout:
                self._trail = []
            self._trail.append(sample)

    def show_samples(self) -> None:
        """Draw the samples kept."""
        if not self._recent:
            return
        now = self._recent[-1]
        ages = [sample.time - now.time for sample in self._recent]
        self._path.set_data(
            [sample.x for sample in self._trail], [sample.y for sample in self._trail]
        )
        self._robot.set_data([now.x], [now.y])
        self._lean.set_data(ages, np.degrees([sample.tilt for sample in self._recent]))
        torques = np.array([(s.torque_1, s.torque_2, s.torque_3) for s in self._recent])
        for line, torque in zip(self._torques, torques.T, strict=True):
            line.set_data(ages, torque)
        reach = max(1.0, math.ceil(np.abs(torques).max()))
        self.torque.set_ylim(-reach, reach)

    def _draw_frames(self, config: Config, experiment: msg.Experiment) -> None:
        for axes in (self.floor, self.tilt, self.torque):
            axes.clear()
        draw_floor(self.floor, config, experiment.plan_x, experiment.plan_y)
        (self._path,) = self.floor.plot([], [], color=BLUE, label="rollout")
        (self._robot,) = self.floor.plot([], [], "o", color=BLUE, markersize=9)
        self.floor.legend(fontsize=7, ncols=3, loc="upper left", framealpha=1)
        (self._lean,) = self.tilt.plot([], [], color=BLUE)
        self.tilt.axhline(limit := math.degrees(config.limits.tilt), color=RED, linewidth=1)
        self.tilt.set(xticks=_TICKS, ylim=(0, 1.2 * limit))
        label(self.tilt, "Tilt", "time, s", "degrees")
        self._torques = [
            self.torque.plot([], [], color=colour, linewidth=1, label=f"wheel {wheel}")[0]
            for wheel, colour in enumerate(COLOURS[:3], 1)
        ]
        self.torque.set_xticks(_TICKS)
        self.torque.legend(fontsize=7, ncols=3, loc="upper left", frameon=False)
        label(self.torque, "Torque", "time, s", "N m")
