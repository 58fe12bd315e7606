"""Simulated motion capture."""

import collections

from ballbot_learning.robot import rotation
from ballbot_learning.robot.rotation import add, multiply, rotate
from ballbot_learning.robot.samples import PoseSample
from ballbot_learning.simulation.devices import as_in_a_message, gaussian_vectors
from ballbot_learning.simulation.plants import PlantState
from ballbot_learning.simulation.settings import Fault, Tracking
from ballbot_learning.timer import Timer

ORIGIN, TURN = (2.0, -1.0, 0.0), rotation.exp((0, 0, 0.7))
"""Where the plant's frame lies in the tracker's."""
ANGLE_PER_NOISE = 4.0
"""In rad for each m: the markers are about a quarter of a metre apart."""


class Tracker:
    """Tracks the centre of a ball of the given `radius`, in m, and the body's orientation."""

    def __init__(self, settings: Tracking, radius: float, seed: int) -> None:
        self._settings, self._radius = settings, radius
        self._timer, self._noise = Timer(1 / settings.rate), gaussian_vectors(seed + 2**40)
        self._under_way = collections.deque[PoseSample]()
        self._last: PoseSample | None = None

    def deliver(self, stamp: float, motion: PlantState, faults: list[Fault]) -> list[PoseSample]:
        """The poses that arrive now."""
        settings, arrived = self._settings, []
        if self._timer.fires(stamp) and (sample := self._see(stamp, motion, faults)):
            self._under_way.append(sample)
        while self._under_way and self._under_way[0].stamp + settings.delay <= stamp + 1e-9:
            sample = self._under_way.popleft()
            said = stamp if settings.stamped_on_arrival else sample.stamp
            arrived.append(sample._replace(stamp=as_in_a_message(said)))
        return arrived

    def _see(self, stamp: float, motion: PlantState, faults: list[Fault]) -> PoseSample | None:
        kinds, radius, noise = {fault.kind for fault in faults}, self._radius, self._settings.noise
        if "pose_silent" in kinds:
            return None
        if "pose_frozen" in kinds and self._last:
            return self._last._replace(stamp=stamp)
        jump = sum(fault.value for fault in faults if fault.kind == "pose_jump")
        centre = (radius * motion.phi[0] + jump, radius * motion.phi[1], radius)
        position = add(add(ORIGIN, rotate(TURN, centre)), next(self._noise), noise)
        error = rotation.exp(next(self._noise), ANGLE_PER_NOISE * noise)
        self._last = PoseSample(
            stamp, position, multiply(multiply(TURN, motion.orientation), error)
        )
        return self._last
