"""What a filter remembers, as a flat list of numbers.

Every state message carries the estimator's memory. A replay starts from it, exactly where the
estimator was. Its layout is therefore part of the run format.
"""

import dataclasses
import itertools
from collections.abc import Iterator


@dataclasses.dataclass
class Memory:
    """A dataclass whose fields are floats and tuples of floats."""

    def save(self, values: list[float]) -> None:
        """Append every field to `values`."""
        for value in vars(self).values():
            if type(value) is tuple:
                values += value
            else:
                values.append(value)

    def load(self, values: Iterator[float]) -> None:
        """Take every field from `values`."""
        for name, old in vars(self).items():
            many = type(old) is tuple
            setattr(self, name, tuple(itertools.islice(values, len(old))) if many else next(values))
