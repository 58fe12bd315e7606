"""The controller's modes."""

import enum


class Mode(enum.IntEnum):
    """What the controller does. When it YIELDs, the standby has the motors."""

    OFF = 0
    BALANCE = 1
    DRIVE = 2
    POLICY = 3
    YIELD = 4

    @property
    def active(self) -> bool:
        """Whether the controller is keeping the robot up."""
        return self not in (Mode.OFF, Mode.YIELD)
