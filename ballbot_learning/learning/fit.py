"""The result of a fit, for the planner, for a file and for a person."""

import math
from dataclasses import dataclass

from ballbot_learning.learning.stretch import UncertainModel
from ballbot_learning.learning.unknowns import TWIST, Unknown
from ballbot_learning.robot.parameters import Robot
from ballbot_learning.robot.state import Array

STANDARD_ERRORS = 1.96
"""To either side of a 95% interval."""
POOR_MISFIT = 2.0
"""A clean robot stays below this misfit."""
_HIDDEN = {
    "voltage": "a voltage drive makes up for friction unseen, so that is not measured",
    "velocity": "a velocity drive hides its strength and its friction, so those are not measured",
}


@dataclass(frozen=True, eq=False)
class Fit:
    """A fitted `robot`, with the `values` and the standard `errors` of the `model`'s `unknowns`.

    `misfit` is the RMS of what the model leaves unexplained, in tolerances.
    """

    robot: Robot
    model: UncertainModel
    unknowns: list[Unknown]
    values: Array
    errors: Array
    misfit: float

    @property
    def margins(self) -> Array:
        """Half of each value's 95% interval."""
        return STANDARD_ERRORS * self.errors

    def for_a_file(self) -> Robot:
        """The robot, with its IMU's mounting corrected if that is surely wrong."""
        twist = float(self.values[TWIST])
        return self.robot.with_imu_turned(twist) if abs(twist) > self.margins[TWIST] else self.robot

    def findings(self) -> list[str]:
        """A line for each unknown that these drives show, and then how to read them."""
        lines = []
        for unknown, value, margin in zip(self.unknowns, self.values, self.margins, strict=True):
            if unknown.shown:
                value, margin = unknown.factor * value, unknown.factor * margin
                digits = max(0, 1 - math.floor(math.log10(margin)))
                interval = f"{value:z.{digits}f} ± {margin:.{digits}f}"
                lines.append(f"{unknown.name} {interval} {unknown.unit}".strip())
        widened = (
            f", widened since the model does not explain this robot well: its errors are "
            f"{self.misfit:.1f} times the tolerances"
        )
        lines.append("each ± is a 95% interval" + widened * (self.misfit > POOR_MISFIT))
        return [*lines, *filter(None, [_HIDDEN.get(self.robot.drive.mode)])]
