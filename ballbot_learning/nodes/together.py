"""All nodes of a lock-step simulation in one process, which is several times quicker."""

import sys

from ballbot_learning.nodes.controller import ControllerNode
from ballbot_learning.nodes.estimator import EstimatorNode
from ballbot_learning.nodes.learner import LearnerNode
from ballbot_learning.nodes.process import run
from ballbot_learning.nodes.recorder import RecorderNode
from ballbot_learning.nodes.simulator import SimulatorNode
from ballbot_learning.nodes.supervisor import SupervisorNode

if __name__ == "__main__":
    nodes = RecorderNode, LearnerNode, EstimatorNode, ControllerNode, SupervisorNode, SimulatorNode
    sys.exit(run(*nodes))
