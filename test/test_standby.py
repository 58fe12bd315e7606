"""Taking over from a dead controller, in simulated time. `test_hardware.py` kills real ones."""

import numpy as np
import pytest
from helpers import KUGLE, in_rollout, problem_of

from ballbot_learning.experiment.agenda import Result
from ballbot_learning.experiment.config import Config
from ballbot_learning.experiment.rig import Rig
from ballbot_learning.experiment.standby import TICK, Standby
from ballbot_learning.experiment.supervisor import Phase
from ballbot_learning.robot.state import Pose, tilt


class WithStandby(Rig):
    def __init__(self, config):
        super().__init__(config, "contact", attended=True)
        self.standby = Standby(config, self.supervisor)
        self.alive, self.sent, self._samples = True, [], 0

    def tick(self):
        simulator, standby, control = self.simulator, self.standby, None
        joints, imu = simulator.sense(now := simulator.time)
        standby.estimator.on_joints(joints, now)
        torques = [imu and standby.on_imu(imu, now)]
        if self.alive and imu:
            self.estimator.on_joints(joints, now)
            self.controller.obey(standby.command)
            control = self.controller.step(self.estimator.on_imu(imu, now))
            torques.append(control.torque if self.controller.active else None)
            standby.on_control(control)
        self._samples += 1
        if self._samples % round(TICK / simulator.period) == 0:
            torques.append(standby.tick())
        for torque in filter(None, torques):
            simulator.command(torque)
            self.sent.append((now, torque))
        simulator.step()
        return control

    def wait(self, seconds):
        for _ in range(round(seconds / self.simulator.period)):
            self.tick()


def moving(config=Config(), when=0.8):
    return in_rollout(WithStandby(config), when, problem_of(config).design.policy)


@pytest.mark.parametrize("config", [Config(), KUGLE], ids=["rezero", "kugle"])
@pytest.mark.parametrize("when", [0.3, 0.6, 0.9, 1.2, 3.0, 5.2])
def test_the_standby_catches_the_robot(config, when):
    rig = moving(config, when)
    rig.alive, rig.sent, death = False, [], rig.simulator.time
    rig.wait(5)
    assert rig.sent[0][0] - death < 0.06
    assert rig.supervisor.phase is Phase.BALANCING
    assert "silent" in rig.supervisor.fault
    assert tilt(rig.simulator.state) < 0.06


def test_after_a_stall_the_controller_gets_the_robot_back_and_home_stays_where_it_was():
    rig = moving()
    rig.alive = False
    rig.wait(0.2)
    rig.alive = True
    rig.wait(20)
    assert (rig.supervisor.fault, rig.standby.in_charge) == ("", False)
    assert [outcome.result for outcome in rig.supervisor.agenda.outcomes] == [Result.EXCLUDED]
    assert 0.125 * np.hypot(*Pose.of(rig.simulator.state)[:2]) < 0.2


@pytest.mark.parametrize("stall", [0.5, 0.8])
def test_an_estimator_that_missed_the_motion_does_not_get_the_robot_back(stall):
    rig = moving(Config().updated({"simulator": {"raw_imu": True}}), 0.6)
    rig.alive = False
    rig.wait(stall)
    rig.alive = True
    assert max(tilt(rig.simulator.state) for _ in range(80) if not rig.wait(0.1)) < 0.17
    assert "motor" not in rig.supervisor.fault


def test_cutting_the_torque_works_without_the_controller():
    rig = moving()
    rig.alive = False
    rig.supervisor.cut_torque()
    rig.wait(0.2)
    assert list(rig.sent[-1][1]) == [0, 0, 0]
    assert rig.standby.torque_is_off
