"""The supervisor node: the operator's services, the state machine and the standby.

It writes no file and no log, since either can block. The recorder logs its status.
"""

import functools
import math
import os
import sys
import threading
import time
from typing import Any

from std_msgs.msg import Float64MultiArray
from std_srvs.srv import Trigger

from ballbot_learning import msg
from ballbot_learning.control.mode import Mode
from ballbot_learning.errors import RefusedError
from ballbot_learning.estimation.estimator import Estimator
from ballbot_learning.robot.samples import Estimate, ImuSample
from ballbot_learning.robot.state import Values
from ballbot_learning.robot.wheels import to_command
from ballbot_learning.ros import conversions, topics, viewer_messages
from ballbot_learning.ros.command_sender import CommandSender
from ballbot_learning.ros.conversions import read_estimate
from ballbot_learning.ros.driver_messages import set_stamp
from ballbot_learning.ros.driving_messages import read_order, write_situation
from ballbot_learning.ros.event_loop import EventLoop
from ballbot_learning.ros.node import CONTROL_PRIORITY, BallbotNode
from ballbot_learning.ros.publisher_watch import LATELY, PublisherWatch
from ballbot_learning.ros.sensors import BACKLOG, subscribe_to_sensors
from ballbot_learning.safety.driving import SITUATION_PERIOD, Driving
from ballbot_learning.safety.outcomes import RolloutResult
from ballbot_learning.safety.refusals import useful_requests
from ballbot_learning.safety.requests import HOLD_THE_ROBOT, SERVICES
from ballbot_learning.safety.standby import TICK, UNFIT, Standby
from ballbot_learning.safety.supervisor import Supervisor

SHUTTING_DOWN = "the experiment is shutting down"


class SupervisorNode(BallbotNode):
    """Carries messages to and from a `Supervisor` and its `Standby`."""

    node_name = "supervisor"
    niceness, priority = -5, CONTROL_PRIORITY - 1

    def __init__(self, loop: EventLoop) -> None:
        super().__init__(loop)
        config = self.load_config()
        experiment = self.read_only_parameter("experiment", True, "False if it is only driven")
        supervisor = Supervisor(config.robot, config.limits, self.attended, experiment)
        self._supervisor = supervisor
        self._wheels = config.robot.wheels
        self._offered = msg.Trial()
        self._commands = CommandSender(self)
        self._reported = 0
        self._announced = ("", False)
        self._loop_delay = 0.0
        self._leaving = False
        names = {topic: self.name_of(topic) for topic in self.drivers}
        self._watch = PublisherWatch(self, names, 2, config.robot.imu.rate)
        self._spoke_at = {"controller": -math.inf, "standby": -math.inf}

        self._policy = self.publisher(topics.POLICY)
        self._outcome = self.publisher(topics.OUTCOME, 10)
        self._status = self.publisher(topics.STATUS, 10)
        self._diagnostics = self.publisher(topics.DIAGNOSTICS)
        self.subscribe(topics.CONTROL, self._on_control, BACKLOG)
        self.subscribe(topics.LEDGER, self._on_ledger)
        self.subscribe(topics.PROPOSAL, self._on_proposal)
        for name in SERVICES:
            self.create_service(Trigger, f"supervisor/{name}", functools.partial(self._serve, name))
        self.every_on_wall_clock(0.1, self._publish_status)
        self.every_on_wall_clock(1.0, self._check_health)
        estimator = Estimator(config.robot, config.estimator)
        self._standby = Standby(config.robot, config.limits, supervisor, estimator)
        self._driving = Driving(supervisor, self._standby, config.robot)
        self._situation, self._situation_message = self.publisher(topics.SITUATION), msg.Situation()
        self.subscribe(topics.ORDER, self._on_order)
        self._torque = self.publisher(topics.TORQUE)
        if self.clock.all_in_one_process:  # A second estimator would agree, and could save nothing.
            self.subscribe(topics.STATE, lambda state: self._on_estimate(read_estimate(state)))
        else:
            subscribe_to_sensors(self, estimator.on_other, self._on_imu)
        self.clock.every(TICK, self._tick)
        self.clock.hold_while(lambda: supervisor.waits_for_proposal)
        self.clock.every(SITUATION_PERIOD, self._tell_navigator)
        self.clock.keep_pace_while(lambda: not (self._driving.obstacle or supervisor.gate.finished))

    def on_first_signal(self) -> None:
        """Abort, and keep the robot up until the torque is cut."""
        self._leaving, self._driving.barred = True, SHUTTING_DOWN
        if self._supervisor.armed:
            self._supervisor.abort(RolloutResult.EXCLUDED, "interrupted by a signal")
            words = (sys.stderr.fileno(), f"{HOLD_THE_ROBOT}\n".encode())
            threading.Thread(target=os.write, args=words, daemon=True).start()

    def on_second_signal(self) -> None:
        """Cut the torque."""
        self._supervisor.cut_torque()

    def _serve(self, name: str, _: Any, response: Any) -> Any:
        try:
            if name in ("arm", "reset"):
                self._check_health()
            if self._leaving and name in ("arm", "start", "sway"):
                raise RefusedError(SHUTTING_DOWN)
            getattr(self._supervisor, name)()
            response.success = True
            response.message = SERVICES[name].done
            self._leaving |= name == "cut_torque" and self._supervisor.gate.finished
        except RefusedError as error:
            response.message = str(error)
        self._publish_changes()
        self._publish_status()
        return response

    def _on_control(self, message: msg.Control) -> None:
        commands = self._commands
        in_force = self._supervisor.armed and not self._standby.in_charge
        if in_force and message.controller != commands.heard.controller:
            return
        commands.heard = message
        if message.mode not in (Mode.OFF, Mode.YIELD):
            self._spoke_at["controller"] = time.monotonic()
        self._loop_delay = max(self._loop_delay, message.latency)
        self._standby.on_control(commands.control)
        self._publish_changes()

    def _on_ledger(self, message: msg.Ledger) -> None:
        self._supervisor.gate.ledger = conversions.read_ledger(message)

    def _on_proposal(self, message: msg.Proposal) -> None:
        if self._supervisor.gate.offer(conversions.read_proposal(message)):
            self._offered = message.trial

    def _on_order(self, message: msg.Order) -> None:
        self._driving.take(read_order(message))
        self._publish_changes()

    def _tell_navigator(self, anyway: bool = False) -> None:
        if anyway or not self._driving.obstacle:
            situation = self._driving.situation(self.clock.steady())
            self._situation.publish(write_situation(self._situation_message, situation))

    def _on_imu(self, sample: ImuSample, arrival: float) -> None:
        self._on_estimate(self._standby.estimator.on_imu(sample, arrival))

    def _on_estimate(self, estimate: Estimate) -> None:
        self._send(self._standby.on_estimate(estimate))
        self._publish_changes()

    def _tick(self) -> None:
        self._send(self._standby.tick())
        self._publish_changes()
        if not self._commands.confirmed:
            self._commands.send(self._standby.command)
        self.done = self._leaving and self._standby.torque_is_off

    def _publish_changes(self) -> None:
        """Publish the outcomes, the status and the command, where they are new."""
        supervisor, command = self._supervisor, self._standby.command
        for outcome in supervisor.gate.outcomes[self._reported :]:
            message = msg.Outcome(run=supervisor.gate.ledger.run, **outcome._asdict())
            set_stamp(message.stamp, self.clock.now())
            self._outcome.publish(message)
        self._reported = len(supervisor.gate.outcomes)
        if (supervisor.fault, supervisor.armed) != self._announced:
            self._publish_status()
        if not self._commands.is_new(command):
            return
        if command.mode is Mode.POLICY:
            self._offered.rollout = command.rollout
            set_stamp(self._offered.stamp, self.clock.now())
            self._policy.publish(self._offered)
        self._commands.send(command)

    def _send(self, drive: Values | None) -> None:
        if drive is not None:
            self._spoke_at["standby"] = time.monotonic()
            self._torque.publish(Float64MultiArray(data=to_command(self._wheels, drive)))

    def _publish_status(self) -> None:
        supervisor, standby = self._supervisor, self._standby
        lingering = self._leaving and supervisor.armed
        status = msg.Status(
            phase=supervisor.phase.value,
            waiting_for=HOLD_THE_ROBOT if lingering else supervisor.waiting_for(),
            fault=supervisor.fault,
            standby=standby.in_charge,
            falls=supervisor.falls,
            home=list(supervisor.home),
            sensor_age=standby.imu_silence,
            loop_delay=self._loop_delay,
            conditions=supervisor.conditions(),
            standby_unfit=supervisor.armed and not standby.fit,
            requests=useful_requests(supervisor),
            drivable=not self._driving.obstacle,
        )
        self._tell_navigator(anyway=True)
        set_stamp(status.stamp, self.clock.now())
        self._announced = (supervisor.fault, supervisor.armed)
        self._loop_delay = 0.0
        self._status.publish(status)

    def _check_health(self) -> None:
        supervisor = self._supervisor
        if self.attended:
            ours = sum(time.monotonic() - moment < LATELY for moment in self._spoke_at.values())
            foreign = self._watch.look(ours)
            supervisor.hazards["publishers"] = foreign.text
            if foreign.speaks and supervisor.armed:
                supervisor.latch(foreign.text)
        values = {"phase": supervisor.phase.value, "waiting for": supervisor.waiting_for()}
        values["conditions"] = supervisor.conditions()
        unfit = "" if self._standby.fit else UNFIT
        warning = unfit if supervisor.armed else supervisor.why_not_arm()
        self._diagnostics.publish(
            viewer_messages.diagnostics(self, supervisor.fault, warning, values)
        )
