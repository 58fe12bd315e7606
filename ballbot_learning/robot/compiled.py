"""Calling CasADi functions on NumPy arrays without converting them."""

from collections.abc import Sequence
from typing import Any

import casadi
import numpy as np
from numpy.typing import ArrayLike

from ballbot_learning.robot.state import Array

Symbolic = Any
"""A CasADi expression, or a number in its place."""


def function(inputs: Sequence[Symbolic], outputs: Sequence[Symbolic]) -> casadi.Function:
    """Make a function with dense outputs, in which equal subexpressions are computed once."""
    dense = [casadi.densify(casadi.SX(output)) for output in outputs]
    return casadi.Function("f", list(inputs), dense, {"cse": True})


class Compiled:
    """A CasADi function bound to NumPy arrays, since an ordinary call takes longer than its work.

    CasADi stores by column, so an m x n argument is an array of shape (n, m): a mapped function has
    one row a step. An argument with fewer rows is broadcast.
    """

    def __init__(self, source: casadi.Function) -> None:
        self._buffer, self._evaluate = source.buffer()
        self._inputs = [np.zeros(source.size_in(i)[::-1]) for i in range(source.n_in())]
        self._outputs = [np.zeros(source.size_out(i)[::-1]) for i in range(source.n_out())]
        self._bind()

    def __call__(self, *arguments: ArrayLike) -> list[Array]:
        """Evaluate, and return a copy of each output."""
        for array, argument in zip(self._inputs, arguments, strict=True):
            array[...] = argument
        self._evaluate()
        return [array.copy() for array in self._outputs]

    def _bind(self) -> None:
        for index, array in enumerate(self._inputs):
            self._buffer.set_arg(index, array.reshape(-1).data)
        for index, array in enumerate(self._outputs):
            self._buffer.set_res(index, array.reshape(-1).data)


class Recurrence(Compiled):
    """So many `steps` of a function whose first output is the next step's first input.

    It is CasADi's `mapaccum` without the copying at each step, which takes as long as the model. A
    serial map runs in order, so each step can read the very row that the one before has written.
    """

    def __init__(self, step: casadi.Function, steps: int) -> None:
        super().__init__(step.map(steps, "serial"))
        carried = np.zeros((steps + 1, step.numel_in(0)))
        self._inputs[0], self._outputs[0] = carried[:-1], carried[1:]
        self._bind()
        self._inputs[0] = carried[0]
