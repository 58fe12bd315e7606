"""A run's learner, told the replayed rollouts."""

import contextlib
from typing import Any

import numpy as np

from ballbot_learning.control.trajectory import Trajectory
from ballbot_learning.errors import PlanningError
from ballbot_learning.experiment.config import Config
from ballbot_learning.experiment.plugins import Plugins
from ballbot_learning.experiment.protocol import Protocol
from ballbot_learning.learning.method import Rollout
from ballbot_learning.robot.state import Array
from ballbot_learning.runs.run import Run


class LearnerReplay:
    """A run's learner, built again. It compares each policy that it proposes with what ran.

    It stops at the first rollout that is missing, since all later policies depend on that one.
    """

    def __init__(self, run: Run, config: Config, plugins: Plugins) -> None:
        self._run = run
        ledger = run.ledger()
        self._awaited, self._newest = ledger.counted, -1
        self._protocol: Protocol | None = None
        self.deviations: list[float] = []
        earlier = map(run.earlier, range(run.earlier_rollouts))
        with contextlib.suppress(PlanningError):  # Under other settings there may be no learner.
            self._protocol = config.protocol(plugins, run.policy(), earlier, ledger.purposes)

    def tell(self, number: int, along: Trajectory, aborted: bool, assist: Array) -> None:
        """Give the next rollout that was found."""
        protocol = self._protocol
        if protocol and protocol.trial and self._awaited[:1] == (number,):
            policy = self._run.policy(number)
            # One that ran before an earlier trial was repeated followed from other rollouts.
            if number > self._newest:
                difference = protocol.trial.policy.parameters - policy.parameters
                self.deviations.append(float(np.abs(difference).max()))
            self._awaited, self._newest = self._awaited[1:], max(self._newest, number)
            approach = self._run.approach(number)
            protocol.tell(Rollout(policy, along, aborted, assist=assist, approach=approach))

    def findings(self) -> dict[str, Any]:
        """How many policies were compared, the largest difference in a parameter, and the curve."""
        return {
            "run": str(self._run.path),
            "policies": len(self.deviations),
            "deviation": max(self.deviations),
            "curve": self._protocol.progress.curve if self._protocol else [],
        }
