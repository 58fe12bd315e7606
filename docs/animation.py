"""Render `images/driving.gif`: a simulated robot's first policy, its learned one, and three goals.

Every frame shows the true state of the plant `contact`, at twice its speed.
"""

from pathlib import Path

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from PIL import Image

from ballbot_learning import Config, Rig, learn, plan
from ballbot_learning.monitor.colours import BLUE, GREY, ORANGE
from ballbot_learning.robot.rotation import from_angles, rotate
from ballbot_learning.robot.state import PITCH, ROLL, YAW, Array, positions

GOALS = ((0.6, 1.6, 1.5), (2.2, -0.4, 0.0), (0.0, 0.0, 0.0))
STEPS_PER_FRAME, FRAME_TIME = 28, 70
"""Of the simulator, and in ms."""
RADIUS, HEIGHT, WIDTH = 0.125, 0.75, 0.11
"""Of the drawn ball and body, in m."""
Scene = tuple[str, str, tuple[float, float], Array]


def scenes() -> list[Scene]:
    """Each motion's caption, colour, goal and states."""
    config = Config().updated({"learning": {"method": "refit", "repeats": 1}})
    result, found = learn(config, "contact"), []
    for caption, colour, settings, policy in (
        ("Planned on a rough model", ORANGE, config, plan(config).policy),
        ("After a few rollouts", BLUE, result.config, result.policy),
    ):
        (rig := Rig(settings, "contact")).rollout(policy)
        found.append((caption, colour, config.task.goal, rig.truth.states))
    states, step = [], rig.plant.step
    rig.go_to(*config.task.goal)
    rig.plant.step = lambda command: (states.append(rig.plant.state), step(command))[1]
    for x, y, heading in GOALS:
        rig.go_to(x, y, heading)
        found.append(("Then wherever it is told", BLUE, (x, y), np.array(states)))
        states.clear()
    return found


def seen(points: Array) -> Array:
    """Points (x, y, z) as two rows, from the right and above."""
    x, y, z = np.transpose(points)
    return np.array([x + 0.35 * y, 0.42 * y + z])


def frame(scene: Scene, index: int) -> Image.Image:
    """The robot at one of a scene's states."""
    caption, colour, goal, states = scene
    canvas = FigureCanvasAgg(figure := Figure((7.6, 3.3), dpi=100))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-0.9, 4.5), ylim=(-0.45, 1.9), aspect="equal")
    axes.axis("off")
    for x in np.arange(-0.5, 3.6, 0.5):
        axes.plot(*seen([(x, -0.5, 0), (x, 2, 0)]), color="#e3e3e3", linewidth=1)
    for y in np.arange(-0.5, 2.1, 0.5):
        axes.plot(*seen([(-0.5, y, 0), (3.5, y, 0)]), color="#e3e3e3", linewidth=1)
    around = np.linspace(0, 2 * np.pi, 33)
    ring = np.column_stack([np.cos(around), np.sin(around), 0 * around])
    axes.plot(*seen((*goal, 0) + 0.16 * ring), color="black", linewidth=1)
    path, state = positions(states[: index + 1], RADIUS), states[index]
    axes.plot(*seen(np.column_stack([path, 0 * path[:, 0]])), color=colour)

    centre, turn = np.array([*path[-1], RADIUS]), from_angles(state[ROLL], state[PITCH], state[YAW])

    def on_body(points: Array) -> Array:
        return seen(centre + np.array([rotate(turn, point) for point in points]))

    axes.add_patch(Circle(seen(centre), RADIUS, color="#333333", zorder=3))
    for height in np.linspace(1.1 * RADIUS, HEIGHT, 25):
        axes.fill(*on_body(WIDTH * ring + (0, 0, height)), color=colour, zorder=4)
    axes.fill(*on_body(WIDTH * ring + (0, 0, HEIGHT)), color="#dddddd", zorder=5)
    axes.plot(*on_body([(0, 0, HEIGHT), (WIDTH, 0, HEIGHT)]), color="black", zorder=6)
    figure.text(0.02, 0.9, caption, fontsize=15, color=colour)
    distance = f"{100 * np.hypot(*(path[-1] - goal)):.0f} cm from the goal"
    figure.text(0.02, 0.82, distance, fontsize=11, color=GREY)
    figure.text(0.98, 0.03, "Simulated, at twice its speed", ha="right", color=GREY, fontsize=9)
    canvas.draw()
    return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")


if __name__ == "__main__":
    frames, times = [], []
    for scene in scenes():
        indices = range((len(scene[3]) - 1) % STEPS_PER_FRAME, len(scene[3]), STEPS_PER_FRAME)
        frames += [frame(scene, index) for index in indices]
        times += [FRAME_TIME] * (len(indices) - 1) + [900]
    sample = Image.fromarray(np.vstack([frames[0], frames[-1]])).quantize(64)
    first, *rest = (each.quantize(palette=sample, dither=Image.Dither.NONE) for each in frames)
    file = Path(__file__).parent / "images/driving.gif"
    first.save(file, save_all=True, append_images=rest, duration=times, loop=0, optimize=True)
