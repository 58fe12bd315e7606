"""The floor that the robot may use."""

from dataclasses import dataclass

from ballbot_learning.settings import setting


@dataclass(frozen=True)
class Room:
    """Where the ball's centre may go, from the pose in which the robot is armed."""

    x: tuple[float, float] = setting((-1.5, 5.0), "Rear and front wall", "m", (-200, 200))
    y: tuple[float, float] = setting((-1.5, 3.0), "Right and left wall", "m", (-200, 200))

    def clearance(self, x: float, y: float) -> float:
        """A point's distance from the nearest wall, in m; negative outside."""
        return min(x - self.x[0], self.x[1] - x, y - self.y[0], self.y[1] - y)

    def holding(self, x: float, y: float, margin: float) -> "Room":
        """This room, widened where a point has less than a `margin` to a wall."""
        return Room(
            (min(self.x[0], x - margin), max(self.x[1], x + margin)),
            (min(self.y[0], y - margin), max(self.y[1], y + margin)),
        )

    @property
    def outline(self) -> list[tuple[float, float]]:
        """The corners in order, back to the first."""
        (rear, front), (right, left) = self.x, self.y
        return [(rear, right), (front, right), (front, left), (rear, left), (rear, right)]
