"""1,000 exploring rollouts on the family of MuJoCo robots, at ten times the default noise.

The argument is the seed of the first robot, 0 by default. A fall ends it with an error.
"""

import collections
import sys

from live import ROOT

from ballbot_learning.experiment.config import load
from ballbot_learning.experiment.protocol import Protocol, Purpose
from ballbot_learning.experiment.rig import Rig
from ballbot_learning.studies.parallel import run_all

ROBOTS, ROLLOUTS = 20, 50


def explore(member: int) -> collections.Counter[str]:
    """Even members are Rezeros and odd ones Kugles."""
    changes = {"learning": {"noise": 10, "seed": member}, "simulator": {"family_member": member}}
    config = load([ROOT / f"config/{('rezero', 'kugle')[member % 2]}.yaml"], changes)
    rig, counts = Rig(config, "contact"), collections.Counter[str]()
    protocol = Protocol(config.problem(), config.learning, config.limits)
    while counts["explore"] < ROLLOUTS:
        rig.start_here()
        rollout = rig.rollout(protocol.trial.policy)
        counts[protocol.trial.purpose.value] += 1
        counts["aborted"] += rollout.aborted and protocol.trial.purpose is Purpose.EXPLORE
        protocol.tell(rollout)
    rig.start_here()
    counts.update(screened=protocol.progress.screened, falls=rig.plant.falls)
    return counts


if __name__ == "__main__":
    total, first = collections.Counter[str](), int(sys.argv[1]) if sys.argv[1:] else 0
    members = [(first + index,) for index in range(ROBOTS)]
    for counts in run_all(explore, members, "", lambda *_: None):
        total.update(counts)
    print(dict(total))
