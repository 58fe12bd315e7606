"""From the torques that are wanted to what the drivers take: a torque, a duty or a speed.

Everything above this file thinks in torque. In each mode a command of zero is "off".
"""

import functools

import casadi
import numpy as np

from ballbot_learning.robot.compiled import Compiled
from ballbot_learning.robot.dynamics import Model, rest_state
from ballbot_learning.robot.friction import Friction
from ballbot_learning.robot.linear import linearise
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.robot.rotation import ZERO
from ballbot_learning.robot.state import PITCH, RATES, ROLL, Array, Values
from ballbot_learning.robot.wheels import rate_per_speed

USUAL_DELAY = 0.025
"""How long, in s, a torque is taken to trail its command, unless the model says more."""
SPEED_LOOP_DELAY = 0.018
"""What a velocity drive adds to that, in s: it must wind up its loop, its gear and the ball."""
FOLLOWING_TIME = 0.6
"""The time constant, in s, with which the model's wheel rates are drawn to the measured ones."""
CATCHING_SPEED = 1.5
"""A catch may go so many m/s past the speed limit. The wheels of a lifted robot go no faster."""
LONGEST_STEP = 0.08
"""After a longer pause, in s, the model's rates start from the measured ones again."""


def drive_delay(robot: Robot) -> float:
    """By how long, in s, a torque trails its command."""
    drive = robot.drive
    return max(USUAL_DELAY, drive.delay + drive.lag) + SPEED_LOOP_DELAY * (drive.mode == "velocity")


def loop_delay(robot: Robot) -> float:
    """The same with the half period for which a command is held on average."""
    return drive_delay(robot) + 0.5 / robot.imu.rate


def wheel_response(robot: Robot) -> Array:
    """The wheels' 3 x 3 accelerations at rest, in rad/s², for each N m that is commanded."""
    return Friction(robot).wheel_rates @ linearise(robot).b[RATES]


def carried_share(robot: Robot) -> float:
    """The share of a steady load that the drives take up unseen, as they keep to the model's rates.

    A voltage drive's wheel falls behind w until its back-EMF gives the torque.
    """
    if robot.drive.mode == "velocity":
        return 1.0
    response = np.median(np.linalg.eigvals(wheel_response(robot)).real)
    stiffness = FOLLOWING_TIME * robot.drive.back_emf * response
    return float(stiffness / (1 + stiffness))


class TorqueDrives:
    """The interface of all drives, and those that take the torque itself.

    Each method returns a value for each wheel, in the mode's unit and before the wiring. `speed` is
    the robot's limit, in m/s.
    """

    def __init__(self, robot: Robot, speed: float) -> None:
        self._robot = robot

    def command(self, time: float, state: Values, torque: Values, lean: Values) -> Values:
        """What gives `torque`, in N m, to a robot that would rest at `lean` (roll, pitch)."""
        return torque

    def coasting(self, state: Values) -> Values:
        """What gives no torque to a robot that was last seen in `state`."""
        return ZERO


class VelocityDrives(TorqueDrives):
    """Drives that take a speed. They get the one that the torque u would give on the model:

        w' = the model's wheel acceleration (x, u) + (measured w - w) / FOLLOWING_TIME

    The tilt in x is the one that is expected when the command takes effect.
    The last term keeps w, in rad/s, from running away from a wheel that cannot follow it.
    """

    def __init__(self, robot: Robot, speed: float) -> None:
        super().__init__(robot, speed)
        self._fastest = (speed + CATCHING_SPEED) * rate_per_speed(robot)
        self._motion, self._measured = _wheel_motion(robot), Friction(robot).rates
        self._rest, self._delay = rest_state(robot).tolist(), drive_delay(robot)
        self._time = -LONGEST_STEP
        self._rates: Values = ZERO
        self._changes: Values = ZERO

    def command(self, time: float, state: Values, torque: Values, lean: Values) -> Values:
        """The mean of w over the coming period."""
        measured, accelerations = self.wheel_motion(state, torque, lean).tolist()
        step, self._time = time - self._time, time
        rates = [
            old + step * change for old, change in zip(self._rates, self._changes, strict=True)
        ]
        self._rates = rates = self._clipped(rates if 0 <= step < LONGEST_STEP else measured)
        parts = zip(accelerations, measured, rates, strict=True)
        self._changes = changes = [a + (real - w) / FOLLOWING_TIME for a, real, w in parts]
        ahead = 0.5 / self._robot.imu.rate
        return self._clipped([w + ahead * change for w, change in zip(rates, changes, strict=True)])

    def wheel_motion(self, state: Values, torque: Values, lean: Values) -> Array:
        """The wheels' rates and the model's accelerations, as 2 x 3, in rad/s and rad/s²."""
        seen = list(state)
        for angle, resting in zip((ROLL, PITCH), lean, strict=True):
            seen[angle] += self._rest[angle] - resting + self._delay * state[angle + 1]
        return self._motion(seen, torque)[0]

    def coasting(self, state: Values) -> Values:
        """The wheels' present rates. A speed of zero would trip a moving robot."""
        return self._clipped(self._measured(state))

    def _clipped(self, rates: Values) -> list[float]:
        return [max(-self._fastest, min(self._fastest, rate)) for rate in rates]


class VoltageDrives(VelocityDrives):
    """DC motors that take a duty, of which the back-EMF uses a part:

        duty = u / stall_torque + w / free_speed

    w is the rate that a velocity drive would get. The measured rate comes too late for this: it
    would undo the motor's own damping, and make the robot shake.
    """

    def command(self, time: float, state: Values, torque: Values, lean: Values) -> Values:
        """The duty, from -1 to 1."""
        return self._duty(torque, super().command(time, state, torque, lean))

    def coasting(self, state: Values) -> Values:
        """The duty that matches the back-EMF. One of zero would brake."""
        return self._duty(ZERO, super().coasting(state))

    def _duty(self, torque: Values, rates: Values) -> list[float]:
        back_emf, full = self._robot.drive.back_emf, self._robot.drive.full_torque
        pairs = zip(torque, rates, strict=True)
        return [max(-1.0, min(1.0, (u + back_emf * w) / full)) for u, w in pairs]


def drives_of(robot: Robot, speed: float) -> TorqueDrives:
    """The drives of `robot.drive.mode`."""
    kinds = {"torque": TorqueDrives, "voltage": VoltageDrives, "velocity": VelocityDrives}
    return kinds[robot.drive.mode](robot, speed)


@functools.lru_cache(4)
def _wheel_motion(robot: Robot) -> Compiled:
    """The wheels' rates and accelerations, as a function of the state and the torque."""
    model = Model(robot)
    change = model.derivative(model.state, model.torque)
    accelerations = casadi.jtimes(model.wheel_rates, model.state, change)
    return model.evaluate(casadi.horzcat(model.wheel_rates, accelerations))
