"""A 6 s closed-loop rollout of the rigid model, against MuJoCo's `rollout` of the same bodies.

MuJoCo takes the same 300 RK4 steps, without contacts and with its torques given in advance.
"""

import mujoco
import numpy as np
from mujoco import rollout
from timing import best_times

from ballbot_learning.control.closed_loop import ClosedLoop
from ballbot_learning.experiment.config import Config

problem = Config().problem()
ball, body = problem.robot.ball, problem.robot.body
model = mujoco.MjModel.from_xml_string(f"""
<mujoco>
  <option timestep="0.02" integrator="RK4"><flag constraint="disable"/></option>
  <worldbody><body>
    <joint type="slide" axis="1 0 0" armature="{ball.inertia / ball.radius**2}"/>
    <joint type="slide" axis="0 1 0" armature="{ball.inertia / ball.radius**2}"/>
    <inertial pos="0 0 0" mass="{ball.mass}" diaginertia="1 1 1"/>
    <body>
      <joint name="z" axis="0 0 1"/><joint name="y" axis="0 1 0"/><joint name="x" axis="1 0 0"/>
      <inertial pos="0 0 {body.center_of_mass[2]}" mass="{body.mass}"
                diaginertia="{" ".join(map(str, body.inertia))}"/>
    </body>
  </body></worldbody>
  <actuator><motor joint="x"/><motor joint="y"/><motor joint="z"/></actuator>
</mujoco>""")
data, torques = mujoco.MjData(model), np.zeros((1, 300, 3))
start = np.zeros((1, mujoco.mj_stateSize(model, mujoco.mjtState.mjSTATE_FULLPHYSICS)))
closed_loop, policy = ClosedLoop(problem.robot, 6, 50), problem.design.policy

ours, theirs = best_times(
    {
        "ours": lambda: closed_loop(policy, np.zeros(10)),
        "MuJoCo": lambda: rollout.rollout(model, data, start, torques),
    },
    rounds=100,
).values()
print(f"{1e3 * ours:.2f} ms against MuJoCo's {1e3 * theirs:.2f} ms: a ratio of {ours / theirs:.2f}")
