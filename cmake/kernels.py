"""Write the C source of the kernels into the folder that is given."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from ballbot_learning.control.ilqg_steps import forward_step, riccati_step
from ballbot_learning.robot.kernels import write_source
from ballbot_learning.robot.motion import model_step

write_source([model_step, forward_step, riccati_step], Path(sys.argv[1]))
