"""After one `refit` run: 50 random goals in a row, and what a goal costs beside learning it.

It takes the first robots of each drive that the field study draws from the seed in the argument:
one for the row of goals, and three for the costs, which scatter widely from robot to robot.
"""

import itertools
import math
import statistics
import sys

import numpy as np

from ballbot_learning import BallbotError, Config, Policy, Rig, learn
from ballbot_learning.control.trajectory import Trajectory
from ballbot_learning.driving.goal import Goal
from ballbot_learning.driving.goal_planner import GOAL_MARGIN, TAIL
from ballbot_learning.errors import PlanningError
from ballbot_learning.experiment.acceptance import accepted_protocol
from ballbot_learning.safety.phase import Phase
from ballbot_learning.studies.parallel import run_all
from ballbot_learning.studies.robots import mixture

GOALS, ROBOTS, COMPARED = 50, 3, 3
REFIT = {"learning": {"method": "refit", "repeats": 1}}


def fitted(seed: int) -> Config | None:
    """A robot's settings after its run, unless the paper's task is refused for it."""
    try:
        return learn(Config().updated(mixture(seed)[0], REFIT), "contact").config
    except PlanningError:
        print(f"seed {seed} is refused")
        return None


def drawn(mode: str, first: int) -> list[int]:
    """The first seeds that give robots with this drive."""
    seeds = (n for n in itertools.count(first) if mixture(n)[0]["robot"]["drive"]["mode"] == mode)
    return list(itertools.islice(seeds, ROBOTS))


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


def kept_policy(config: Config) -> Policy:
    """What a run keeps, for the robot file that it began with."""
    Rig(config, "contact").run(protocol := accepted_protocol(config))
    return protocol.learned if protocol.progress.verdict.keeps_learned else protocol.initial


def cost_ratio(config: Config, index: int) -> float:
    """A brisk goal's cost over that of the policy which `refit` learns for it, on a level floor.

    Both are charged for all their torque, also what makes up for weak drives.
    """
    level = config.updated({"simulator": {"habits": {"slope": [0, 0], "battery_time": 0}}})
    random, rig = np.random.default_rng([config.learning.seed, index]), Rig(level, "contact")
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
        policy, rig, learned = kept_policy(task), Rig(task, "contact"), []
        for _ in range(3):
            aborted = rig.rollout(policy).aborted
            learned.append(math.inf if aborted else cost([step for step, _ in rig._steps]))
    except BallbotError as error:
        print(f"seed {config.learning.seed}, goal {index}: no learned policy to compare: {error}")
        return math.nan
    return cost(steps) / statistics.median(learned)


if __name__ == "__main__":
    modes, quiet = ("torque", "voltage", "velocity"), lambda *_: None
    seeds = [(seed,) for mode in modes for seed in drawn(mode, int(sys.argv[1]))]
    configs = list(filter(None, run_all(fitted, seeds, "", quiet)))
    firsts = {config.robot.drive.mode: (config,) for config in reversed(configs)}
    for mode, row in zip(firsts, run_all(in_a_row, list(firsts.values()), "", quiet), strict=True):
        print(f"{mode}: {row}", flush=True)
    ratios = run_all(cost_ratio, list(itertools.product(configs, range(COMPARED))), "", quiet)
    for config, own in zip(configs, np.reshape(ratios, (-1, COMPARED)), strict=True):
        robot = f"{config.robot.drive.mode}, {config.robot.body.mass:.0f} kg"
        print(f"seed {config.learning.seed}, {robot}: cost ratios {own.round(2)}")
    print(f"median cost ratio {np.nanmedian(ratios):.2f}")
