"""Time and memory of planning and of one PI²-01 update, at ten times each size."""

import tracemalloc

import numpy as np
from timing import best_times

from ballbot_learning.control.closed_loop import ClosedLoop
from ballbot_learning.control.planner import design
from ballbot_learning.experiment.config import Config
from ballbot_learning.learning.method import Rollout
from ballbot_learning.learning.pi2_01 import Pi201

SIZES = {
    "usual": {},
    "10 x horizon": {"task": {"duration": 60}},
    "10 x basis count": {"planner": {"basis_count": 150}},
    "10 x rollouts": {"learning": {"new_rollouts": 40, "reused_rollouts": 40}},
}


def measure(config: Config) -> np.ndarray:
    """Seconds and bytes of arrays, to plan and to update."""
    problem = config.problem()
    method = Pi201(problem, problem.design.policy, config.learning)
    plant = ClosedLoop(problem.robot, problem.duration, 200)
    rollouts = [Rollout(policy, plant(policy, np.zeros(10))) for policy in method.ask()]
    noise = np.array([r.policy.parameters - method.policy.parameters for r in rollouts])
    jobs = {
        "plan": lambda: design(problem.robot, problem.cost, problem.duration, problem.planner),
        "update": lambda: method.update(rollouts, noise),
    }
    figures = []
    for job, seconds in zip(jobs.values(), best_times(jobs, 5).values(), strict=True):
        tracemalloc.start()
        job()
        figures += [seconds, tracemalloc.get_traced_memory()[1]]
        tracemalloc.stop()
    return np.array(figures)


results = {name: measure(Config().updated(change)) for name, change in SIZES.items()}
print("usual: plan {:.3f} s, {:.0f} bytes; update {:.4f} s, {:.0f} bytes".format(*results["usual"]))
for name, figures in list(results.items())[1:]:
    ratios = figures / results["usual"]
    print(
        name, "plan: time {:.1f}, memory {:.1f}; update: time {:.1f}, memory {:.1f}".format(*ratios)
    )
