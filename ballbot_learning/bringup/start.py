"""The entry point of every node's process.

An executable is named after its node. `container NODE...` runs those that are named, as does this
module: a lock-step simulation is several times quicker in one process.
"""

import importlib
import io
import itertools
import os
import sys
from pathlib import Path
from typing import cast

from ballbot_learning.bringup.options import ONE_THREAD


def main() -> int:
    """Run the named nodes, or else the executable's own, and return the exit code."""
    os.environ.update(ONE_THREAD | dict(os.environ))  # NumPy reads these as it loads.
    cast(io.TextIOWrapper, sys.stdout).reconfigure(line_buffering=True)  # A plug-in may print.
    from ballbot_learning.bringup.node_process import run

    names = list(itertools.takewhile(str.isidentifier, sys.argv[1:]))
    kinds = [
        getattr(
            importlib.import_module(f"ballbot_learning.nodes.{name}"),
            f"{name.title()}Node".replace("_", ""),
        )
        for name in names or [Path(sys.argv[0]).name.removeprefix("ballbot-")]
    ]
    return run(kinds)


if __name__ == "__main__":
    sys.exit(main())
