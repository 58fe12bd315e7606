"""The body's rotation and the gyro's bias, from an IMU with or without an orientation.

The gyro is always integrated. A reported orientation corrects it; failing that, gravity does.
Gravity is found as in VQF (Laidig and Seel, 2023), by low-pass filtering the accelerometer in
the world frame, but only after the IMU's own acceleration, known from the encoders, is removed.
"""

import math
from dataclasses import dataclass

from ballbot_learning.estimation.memory import Memory
from ballbot_learning.robot import rotation
from ballbot_learning.robot.rotation import IDENTITY, ZERO, Quaternion, Vector, add, blend, rotate
from ballbot_learning.robot.state import GRAVITY

ORIENTATION_TIME = 0.2
"""The time constant, in s, with which a reported orientation is followed."""
OUTLIER = math.radians(4)
"""A reported orientation that is further off than this, in rad, is not followed."""
LASTING = 0.25
"""An orientation that disagrees for this long, in s, is no outlier."""
START_TIME = 0.5
"""For this long, in s, the tilt comes straight from the accelerometer."""
BIAS_TIME = 30.0
"""The gyro's bias is averaged over at most this time, in s."""
REST_RATE = 0.035
"""A gyro that reads less, in rad/s, may be at rest."""
LONG_REST = 2.0
"""Wheels that stick let a balancing robot seem at rest, but never for this long, in s."""
HELD_TIME = 1.4
"""For this long from the start, in s, the robot cannot be armed, so any rest is real."""
ROLLING_WORTH = 0.25
"""A rolling ball spins a little, so a second of that tells the bias less than one of rest."""
SETTLED = math.radians(1)
"""The tilt has settled once its reference agrees within this, in rad."""
_QUICK_TIME = 0.3
"""The time constant, in s, of the brief averages."""


@dataclass
class Attitude(Memory):
    """A complementary filter for the body's `orientation` R, and the gyro's `bias` in rad/s.

        R ← R exp((gyro - bias) Δt)
        gravity = low-pass(R force - dv/dt)        in m/s², with the IMU's velocity v in the world

    R is then turned towards a reported orientation, or else so that `gravity` points up. All
    vectors that it takes are in the body's frame, except `velocity_change`.
    """

    orientation: Quaternion = IDENTITY
    bias: Vector = ZERO
    age: float = 0.0
    gravity: Vector = ZERO
    gravity_rate: Vector = ZERO
    quick_gravity: Vector = ZERO
    smooth_gyro: Vector = ZERO
    rest_time: float = 0.0
    rested: tuple[float, float] = (0.0, 0.0)
    heading_offset: float = math.nan
    mismatch: float = 0.0
    mismatch_time: float = 0.0
    disputed_impulse: Vector = ZERO

    def turn(self, gyro: Vector, step: float, extra: Vector) -> None:
        """Integrate the gyro, and add an `extra` rotation."""
        turned = rotation.exp(add(extra, add(gyro, self.bias, -1), step))
        self.orientation = rotation.normalized(rotation.multiply(self.orientation, turned))
        self.age += step

    def filter_gravity(
        self, force: Vector, velocity_change: Vector, step: float, time_constant: float
    ) -> None:
        """Filter the specific force, less the IMU's known change of world velocity."""
        impulse = add(add(ZERO, rotate(self.orientation, force), step), velocity_change, -1)
        self.disputed_impulse = add(self.disputed_impulse, impulse) if self.mismatch_time else ZERO
        quick = min(self.age, _QUICK_TIME) or 1.0
        self.quick_gravity = add(
            self.quick_gravity, add(impulse, self.quick_gravity, -step), 1 / quick
        )
        if self.age < START_TIME or (self.rest_time > START_TIME and not self.agrees_with_gravity):
            self.gravity, self.gravity_rate = self.quick_gravity, ZERO
            return
        # A second-order Butterworth filter, driven by impulses so that nothing divides by `step`.
        damped = add(self.gravity_rate, self.gravity_rate, -2 * step / time_constant)
        self.gravity_rate = add(damped, add(impulse, self.gravity, -step), 2 / time_constant**2)
        self.gravity = add(self.gravity, self.gravity_rate, step)

    def level(self) -> None:
        """Correct the tilt so that the filtered gravity points up."""
        correction = rotation.levelling(self.gravity)
        turn = self._correct(correction)
        self.gravity = rotate(turn, self.gravity)
        self.quick_gravity = rotate(turn, self.quick_gravity)
        self.mismatch = math.hypot(*rotation.levelling(self.quick_gravity))

    def follow(self, reported: Quaternion, step: float, snap: bool) -> bool:
        """Move towards a reported orientation, unless it is an outlier. Says whether it did.

        It is taken whole after a gap (`snap`), and if the accelerometer, summed since the two
        began to disagree (`disputed_impulse`), sides with it against the estimate.
        """
        if math.isnan(self.heading_offset):
            self.heading_offset = self._heading_from(reported)
            snap = self.quick_gravity == ZERO
        target = rotation.multiply(rotation.exp((0, 0, self.heading_offset)), reported)
        turn = rotation.multiply(target, rotation.inverse(self.orientation))
        error = rotation.log(turn)
        self.mismatch = math.hypot(error[0], error[1])
        if self.mismatch > OUTLIER and not snap:
            self.mismatch_time += step
            theirs = math.hypot(*rotation.levelling(rotate(turn, self.disputed_impulse)))
            ours = math.hypot(*rotation.levelling(self.disputed_impulse))
            if not (theirs < ours and self.mismatch_time > LASTING / 2):
                return False
            snap = True
        self.mismatch_time = 0.0
        if abs(error[2]) > OUTLIER and not snap:
            # The IMU's compass jumped. The odometry frame must not.
            self.heading_offset = self._heading_from(reported)
        elif snap:
            self.orientation = target
            self.gravity = self.quick_gravity = rotate(turn, self.quick_gravity)
        else:
            self._correct(add(ZERO, error, step / (ORIENTATION_TIME + step)))
        return True

    def adopt(self, roll: float, pitch: float) -> None:
        """Take the tilt from another estimator, and keep the heading."""
        yaw = rotation.to_angles(self.orientation)[2]
        self.orientation = rotation.from_angles(roll, pitch, yaw)
        self.gravity = self.quick_gravity = (0.0, 0.0, GRAVITY)
        self.gravity_rate = ZERO

    def learn_bias(self, gyro: Vector, wheel_spin: Vector, ball_slow: bool, step: float) -> None:
        """Average the gyro where the true rate is known.

        `wheel_spin` is the ball's spin relative to the body. With still wheels and a quiet gyro
        the robot is at rest. A slow ball does not spin about the vertical, which gives the yaw
        rate also while the robot balances.
        """
        self.smooth_gyro = blend(self.smooth_gyro, gyro, step / (_QUICK_TIME + step))
        quiet = math.dist(self.smooth_gyro, self.bias) < REST_RATE > math.dist(gyro, self.bias) / 4
        resting = quiet and math.hypot(*wheel_spin) < REST_RATE / 2
        self.rest_time = self.rest_time + step if resting else 0.0
        if not (quiet and ball_slow and step):
            return
        tilt_time, yaw_time = self.rested
        x, y, z = self.bias
        if self.rest_time > (_QUICK_TIME if self.age < HELD_TIME else LONG_REST):
            tilt_time = min(tilt_time + step, BIAS_TIME)
            x, y, _ = blend(self.bias, gyro, step / max(tilt_time, _QUICK_TIME))
        worth = step if resting else step * ROLLING_WORTH
        yaw_time = min(yaw_time + worth, BIAS_TIME)
        ball_spin = rotate(self.orientation, add(add(gyro, self.bias, -1), wheel_spin))
        z += ball_spin[2] * worth / max(yaw_time, START_TIME)
        self.bias, self.rested = (x, y, z), (tilt_time, yaw_time)

    @property
    def agrees_with_gravity(self) -> bool:
        """Whether the accelerometer, briefly averaged, confirms the tilt."""
        x, y, z = self.quick_gravity
        return z > 1 and math.hypot(x, y) < SETTLED * z

    def _heading_from(self, reported: Quaternion) -> float:
        return rotation.to_angles(self.orientation)[2] - rotation.to_angles(reported)[2]

    def _correct(self, correction: Vector) -> Quaternion:
        turn = rotation.exp(correction)
        # A wrong bias causes a mismatch of its own, which must not keep it from being corrected.
        if self.age > 4 * START_TIME and self.mismatch < OUTLIER:
            drift = rotate(rotation.inverse(self.orientation), correction)
            self.bias = add(self.bias, drift, -1 / min(BIAS_TIME, 2 * self.age))
        self.orientation = rotation.multiply(turn, self.orientation)
        return turn
