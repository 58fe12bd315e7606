"""The controller's modes."""

import enum
import functools


class Mode(enum.IntEnum):
    """What the controller does. When it YIELDs, the standby has the motors.

    To SWAY is to make the small motions from which commissioning measures the body.
    """

    OFF = 0
    BALANCE = 1
    DRIVE = 2
    POLICY = 3
    YIELD = 4
    SWAY = 5

    @functools.cached_property
    def active(self) -> bool:
        """Whether the controller is keeping the robot up."""
        return self not in (Mode.OFF, Mode.YIELD)

    @functools.cached_property
    def on_a_route(self) -> bool:
        """Whether the balancing law is moving the robot."""
        return self in (Mode.DRIVE, Mode.SWAY)
