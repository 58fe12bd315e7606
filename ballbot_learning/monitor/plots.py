"""The plots that the reports share. Each draws on the axes it is given."""

import base64
import io
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from ballbot_learning.experiment.config import Config
from ballbot_learning.monitor.colours import GREY, RED

SMALLEST_VIEW = 0.1
"""A path is drawn with at least so many m around it."""


def label(axes: Axes, title: str, x: str, y: str) -> None:
    """Name and tidy a plot."""
    axes.set_title(title, loc="left", fontsize=11)
    axes.set(xlabel=x, ylabel=y)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.set_axisbelow(True)


def draw_curve(axes: Axes, curve: Sequence[float | None]) -> None:
    """The cost at each iteration. An aborted rollout has None or NaN, and is marked at the top."""
    costs = np.array(curve, dtype=float)
    aborted = np.isnan(costs)
    axes.plot(costs, "o-", color="black", markersize=4, label="total")
    if aborted.any():
        top = axes.get_xaxis_transform()
        where = np.flatnonzero(aborted)
        axes.plot(where, np.full(len(where), 0.97), "x", color=RED, transform=top, label="aborted")
    low, high = costs[~aborted].min(initial=0), costs[~aborted].max(initial=0)
    axes.set_ylim(1.1 * low, high + 0.1 * (high - low) or 1)
    axes.set_xlim(-0.6, max(len(costs), 2) - 0.4)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    label(axes, "Learning curve", "iteration", "cost")


def draw_floor(axes: Axes, config: Config, plan_x: ArrayLike, plan_y: ArrayLike) -> None:
    """The plan and the goal from above. The view follows the motion, and not the room."""
    walls = Line2D(*zip(*config.limits.room.outline, strict=True), color=RED, linewidth=1)
    axes.add_artist(walls)
    axes.update_datalim(SMALLEST_VIEW / 2 * np.array([(-1, -1), (1, 1)]))
    axes.margins(0.12)
    axes.plot(plan_x, plan_y, "--", color=GREY, label="plan")
    axes.plot(*config.task.goal, "*", color="black", markersize=11, zorder=3)
    for via in config.task.via_points:
        axes.plot(*via.position, "o", color="black", fillstyle="none", zorder=3)
    axes.set_aspect("equal", adjustable="datalim")
    label(axes, "Path from above", "forward, m", "left, m")


def encoded(figure: Figure) -> str:
    """A figure as a PNG in base 64, for a page that needs no other file."""
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=150)
    return base64.b64encode(picture.getvalue()).decode()
