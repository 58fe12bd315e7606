"""Estimate, control, supervise, stand by and navigate, wired together in one process."""

import copy
from typing import Literal

from ballbot_learning.control import timed_controller
from ballbot_learning.control.controller import OFF, Control
from ballbot_learning.driving.navigator import Navigator
from ballbot_learning.estimation.estimator import Estimator
from ballbot_learning.experiment.config import Config
from ballbot_learning.robot.samples import ImuSample, Sample
from ballbot_learning.robot.state import Values
from ballbot_learning.robot.wheels import to_command
from ballbot_learning.safety import standby
from ballbot_learning.safety.driving import SITUATION_PERIOD, Driving
from ballbot_learning.safety.supervisor import Supervisor
from ballbot_learning.timer import Timer

Part = Literal["estimator", "controller", "supervisor", "navigator"]


class ControlLoop:
    """Samples and time go in, and the drivers' `command` comes out.

    It carries messages between the objects that the nodes hold, and like them adds no rule.
    The drivers hold the last one, so `command` does too. Every `now` is in s.
    """

    def __init__(self, config: Config, attended: bool) -> None:
        self.estimator = Estimator(config.robot, config.estimator)
        self.controller = timed_controller.TimedController(config.robot, config.limits)
        self.supervisor = Supervisor(config.robot, config.limits, attended)
        # Two estimators that get the same samples agree, so one serves until a part is frozen.
        self.standby = standby.Standby(config.robot, config.limits, self.supervisor, self.estimator)
        self.driving = Driving(self.supervisor, self.standby, config.robot)
        self.navigator = Navigator(config.robot, config.limits, config.task.weights)
        self._wheels = config.robot.wheels
        self._frozen: set[Part] = set()
        self._controller_timer = Timer(timed_controller.TICK)
        self._standby_timer = Timer(standby.TICK)
        self._situation_timer = Timer(SITUATION_PERIOD)
        self._send(OFF)

    def freeze(self, *parts: Part) -> None:
        """Rehearse a stall or a kill: these parts, and no others, hear and say nothing."""
        if self.standby.estimator is self.estimator:
            self.standby.estimator = copy.deepcopy(self.estimator)
        self._frozen = set(parts)

    def take(self, sample: Sample, now: float) -> Control | None:
        """Take a sample. For the IMU's, the controller's step is returned."""
        estimating, supervising = (part not in self._frozen for part in ("estimator", "supervisor"))
        spare = self.standby.estimator
        separate = supervising and spare is not self.estimator
        if not isinstance(sample, ImuSample):
            for estimator in [self.estimator] * estimating + [spare] * separate:
                estimator.on_other(sample, now)
            return None
        estimate = self.estimator.on_imu(sample, now) if estimating else None
        if supervising and (own := spare.on_imu(sample, now) if separate else estimate):
            self._send(self.standby.on_estimate(own))
        if not estimate or "controller" in self._frozen:
            return None
        self._order()
        control = self.controller.on_estimate(estimate, now)
        if control and self.controller.sending:
            self._send(control.drive)
        if control and supervising:
            self.standby.on_control(control)
        return control

    def tick(self, now: float) -> None:
        """Let time pass. Call it at least once in a sample period."""
        for _ in self._controller_timer.periods_until(now):
            if "controller" not in self._frozen:
                self._order()
                self._send(self.controller.tick(now))
        for _ in self._standby_timer.periods_until(now):
            if "supervisor" not in self._frozen:
                self._send(self.standby.tick())
        if self._situation_timer.fires(now) and not self._frozen & {"supervisor", "navigator"}:
            order = self.navigator.step(self.driving.situation(now))
            if order:
                self.driving.take(order)

    def _order(self) -> None:
        if "supervisor" not in self._frozen:
            self.controller.obey(self.standby.command)

    def _send(self, drive: Values | None) -> None:
        if drive is not None:
            self.command = to_command(self._wheels, drive)
