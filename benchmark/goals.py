"""After one `refit` run: 50 random goals in a row, and what a goal costs beside learning it.

It takes the first robot of each drive that the field study draws from the seed in the argument.
"""

import itertools
import math
import statistics
import sys

import numpy as np

from ballbot_learning import BallbotError, Config, Rig, learn
from ballbot_learning.control.trajectory import Trajectory
from ballbot_learning.driving.goal import Goal
from ballbot_learning.driving.goal_planner import GOAL_MARGIN, TAIL
from ballbot_learning.safety.phase import Phase
from ballbot_learning.studies.parallel import run_all
from ballbot_learning.studies.robots import mixture

GOALS, COMPARED = 50, 3
REFIT = {"learning": {"method": "refit", "repeats": 1}}


def fitted(seed: int) -> Config:
    """A robot's settings after its run."""
    return learn(Config().updated(mixture(seed)[0], REFIT), "contact").config


def in_a_row(config: Config) -> str:
    """The worst errors by the estimate, at the arrival."""
    rig, random, room = Rig(config, "contact"), np.random.default_rng(0), config.limits.room
    errors, stops, interrupt = [], [], rig.supervisor.interrupt
    rig.supervisor.interrupt = lambda reason: stops.append(reason) or interrupt(reason)
    for _ in range(GOALS):
        x, y = (random.uniform(a + GOAL_MARGIN, b - GOAL_MARGIN) for a, b in (room.x, room.y))
        rig.go_to(x, y, heading := random.uniform(-math.pi, math.pi))
        turn = math.remainder(rig.pose[2] - heading, math.tau)
        errors.append((100 * math.dist(rig.pose[:2], (x, y)), abs(math.degrees(turn))))
    distance, angle = np.max(errors, axis=0)
    return f"at most {distance:.1f} cm and {angle:.1f}°, {len(stops)} stops, {rig.falls} falls"


def cost_ratio(config: Config, index: int) -> float:
    """A brisk goal's cost over that of the policy which `refit` learns for it, on a level floor.

    Both are charged for all their torque, also what makes up for weak drives.
    """
    level = config.updated({"simulator": {"habits": {"slope": [0, 0], "battery_time": 0}}})
    random, rig = np.random.default_rng([1, index]), Rig(level, "contact")
    x, y, heading = random.uniform([-0.5, -0.5, -3], [4, 2, 3]).tolist()
    rig.go_to(0, 0, 0, duration=3)  # On its first drive a robot rocks, to measure its motors.
    rig.loop.navigator.go_to(Goal(x, y, heading))
    while rig.supervisor.phase is not Phase.DRIVING:
        rig.tick()
    route, steps = rig.supervisor.command.route, []
    duration = round(route.duration - TAIL, 2)
    while not steps or steps[-1].estimate.time < route.departure + duration:
        steps += rig.tick()
    task = level.updated({"task": {"goal": [x, y], "heading": heading, "duration": duration}})

    def cost(steps: list) -> float:
        samples = [(step.estimate.time, step.estimate.state, step.torque) for step in steps]
        return task.cost()(Trajectory.from_samples(samples))

    try:
        policy, rig, learned = learn(task, "contact").policy, Rig(task, "contact"), []
        for _ in range(3):
            aborted = rig.rollout(policy).aborted
            learned.append(math.inf if aborted else cost([step for step, _ in rig._steps]))
    except BallbotError as error:
        print(f"seed {config.learning.seed}, goal {index}: no learned policy to compare: {error}")
        return math.nan
    return cost(steps) / statistics.median(learned)


if __name__ == "__main__":
    seeds, quiet = {}, lambda *_: None
    for seed in itertools.count(int(sys.argv[1])):
        seeds.setdefault(mixture(seed)[0]["robot"]["drive"]["mode"], seed)
        if len(seeds) == 3:
            break
    configs = run_all(fitted, [(seed,) for seed in seeds.values()], "", quiet)
    rows = run_all(in_a_row, [(config,) for config in configs], "", quiet)
    print(*rows, sep="\n", flush=True)
    ratios = run_all(cost_ratio, list(itertools.product(configs, range(COMPARED))), "", quiet)
    for index, (mode, seed) in enumerate(seeds.items()):
        own = np.round(ratios[index * COMPARED :][:COMPARED], 2)
        print(f"{mode}, {configs[index].robot.body.mass:.0f} kg, {', '.join(mixture(seed)[1])}")
        print(f"  cost ratio {np.nanmedian(own)}, of {own.tolist()}")
    print(f"median cost ratio {np.nanmedian(ratios):.2f}")
