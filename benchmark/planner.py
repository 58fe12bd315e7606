"""iLQG on the paper's task, against Crocoddyl's FDDP and CasADi's Fatrop. Setup is not timed."""

import subprocess
import tempfile
from collections.abc import Callable

import casadi
import crocoddyl
import numpy as np
from timing import best_times

from ballbot_learning.control.ilqg import TOLERANCE, Ilqg
from ballbot_learning.experiment.config import Config
from ballbot_learning.robot.dynamics import Model

STEPS, PERIOD = 300, 0.02
problem = Config().problem()
model, start = Model(problem.robot), np.zeros(10)
x, u = model.state, model.torque
following, running = model.step(x, u, PERIOD), PERIOD * problem.cost.running(0, x, u)


def native(*outputs: casadi.SX) -> casadi.Function:
    """A function of the state and the torque, compiled by the C compiler."""
    with tempfile.TemporaryDirectory() as folder:
        code = casadi.CodeGenerator("f.c")
        code.add(casadi.Function("f", [x, u], list(map(casadi.densify, outputs)), {"cse": True}))
        source = code.generate(f"{folder}/")
        subprocess.run(
            ["cc", "-O2", "-march=native", "-shared", "-fPIC", source, "-o", f"{folder}/f.so"],
            check=True,
        )
        return casadi.external("f", f"{folder}/f.so")


class Action(crocoddyl.ActionModelAbstract):
    """One step, with compiled dynamics and derivatives that write straight into arrays."""

    def __init__(self, after: casadi.SX, cost: casadi.SX) -> None:
        super().__init__(crocoddyl.StateVector(10), 3)
        (xx, gx), (uu, gu) = casadi.hessian(cost, x), casadi.hessian(cost, u)
        self._x, self._u = np.zeros(10), np.zeros(3)
        self._value = self._bind(after, cost)
        self._slopes = self._bind(
            casadi.jacobian(after, x), casadi.jacobian(after, u), gx, gu, xx, uu
        )

    def _bind(self, *outputs: casadi.SX) -> Callable[[np.ndarray, np.ndarray | None], list]:
        function = native(*outputs)
        buffer, evaluate = function.buffer()
        results = [np.zeros(output.shape, order="F").squeeze() for output in outputs]
        for index, array in enumerate((self._x, self._u)):
            buffer.set_arg(index, array.data)
        for index, array in enumerate(results):
            buffer.set_res(index, array.reshape(-1, order="F").data)

        def call(
            state: np.ndarray, torque: np.ndarray | None, _keep: object = (function, buffer)
        ) -> list:
            self._x[:], self._u[:] = state, 0 if torque is None else torque
            evaluate()
            return results

        return call

    def calc(self, data: object, state: np.ndarray, torque: np.ndarray | None = None) -> None:
        """The next state and the cost."""
        data.xnext[:], cost = self._value(state, torque)
        data.cost = float(cost)

    def calcDiff(self, data: object, state: np.ndarray, torque: np.ndarray | None = None) -> None:
        """Their derivatives."""
        data.Fx, data.Fu, data.Lx, data.Lu, data.Lxx, data.Luu = self._slopes(state, torque)


def fddp(iterations: int = 100, tolerance: float = 0) -> Callable[[], float]:
    """FDDP from rest, with its own stopping rule unless a tolerance is given."""
    solver = crocoddyl.SolverFDDP(crocoddyl.ShootingProblem(start, [STAGE] * STEPS, END))
    solver.th_stop = tolerance or solver.th_stop

    def solve() -> float:
        solver.solve([start] * (STEPS + 1), [np.zeros(3)] * STEPS, iterations)
        return solver.cost

    return solve


def fatrop() -> Callable[[], float]:
    """The same problem by multiple shooting."""
    step, program = casadi.Function("step", [x, u], [following, running]), casadi.Opti()
    state, total = program.variable(10), 0
    first = state
    for index in range(STEPS):
        torque, after = program.variable(3), program.variable(10)
        end, cost = step(state, torque)
        program.subject_to(after == end)
        if index == 0:
            program.subject_to(first == start)
        state, total = after, total + cost
    program.minimize(total + problem.cost.terminal(state))
    options = {"expand": True, "structure_detection": "auto", "print_time": False}
    program.solver("fatrop", options, {"print_level": 0, "tol": 1e-4})
    solve = program.to_function("solve", [], [program.f])
    return lambda: float(solve.call([])[0])


STAGE, END = Action(following, running), Action(x, problem.cost.terminal(x))
ilqg = Ilqg(problem.robot, problem.cost, STEPS * PERIOD, 1 / PERIOD)
solvers = {
    "iLQG": lambda: ilqg.solve(start, 5.0).cost,
    "FDDP, its own tolerance": fddp(),
    "FDDP, iLQG's tolerance": fddp(tolerance=TOLERANCE * 2.78),
    "Fatrop": fatrop(),
}
times = best_times(solvers)
for name, solve in solvers.items():
    ratio = times["iLQG"] / times[name]
    print(
        f"{name:24} cost {solve():.6f} in {1e3 * times[name]:6.1f} ms; iLQG takes {ratio:.2f} of it"
    )
