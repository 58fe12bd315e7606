"""Write the C source of each kernel into the folder that is given."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from ballbot_learning.control.ilqg_steps import forward_step, riccati_step
from ballbot_learning.robot.motion import model_step

for kernel in (model_step, forward_step, riccati_step):
    kernel.write_source(Path(sys.argv[1]))
