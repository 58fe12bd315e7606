"""The learning methods by name."""

from ballbot_learning.learning.cma_es import CmaEs
from ballbot_learning.learning.method import Method
from ballbot_learning.learning.pi2 import Pi2
from ballbot_learning.learning.pi2_01 import Pi201
from ballbot_learning.learning.pi_bb import PiBb
from ballbot_learning.learning.refit import Refit

METHODS: dict[str, type[Method]] = {
    "pi2-01": Pi201,
    "pi2": Pi2,
    "pi-bb": PiBb,
    "cma-es": CmaEs,
    "refit": Refit,
}
