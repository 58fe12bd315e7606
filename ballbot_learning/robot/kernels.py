"""CasADi functions that are the same for every robot, and that the build therefore compiles."""

import functools
from collections.abc import Callable, Iterable
from pathlib import Path

import casadi

LIBRARY = Path(__file__).parents[1] / "libkernels.so"


class Kernel:
    """Decorates what defines a CasADi function. Calling it gives that function, compiled.

    In a source tree that has not been built, it gives the `definition`, which is slower.
    """

    def __init__(self, definition: Callable[[], casadi.Function]) -> None:
        self.name, self.definition = definition.__name__, definition

    def __call__(self) -> casadi.Function:
        """The function."""
        return self._function

    @functools.cached_property
    def _function(self) -> casadi.Function:
        return casadi.external(self.name, str(LIBRARY)) if LIBRARY.exists() else self.definition()


def write_source(kernels: Iterable[Kernel], folder: Path) -> None:
    """Write `kernels.c`, which the build compiles."""
    generator = casadi.CodeGenerator("kernels.c")
    for kernel in kernels:
        unnamed = kernel.definition()
        inputs = unnamed.sx_in()
        generator.add(casadi.Function(kernel.name, inputs, unnamed.call(inputs)))
    generator.generate(f"{folder}/")
