"""Where the package's message definitions and resources are installed."""

import os
import sys
from pathlib import Path

from ament_index_python import get_package_share_path

PACKAGE = "ballbot_learning"


def share() -> Path:
    """The share folder. A pip install is an ament prefix too, which nothing has sourced."""
    prefixes = os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)
    if sys.prefix not in prefixes:
        os.environ["AMENT_PREFIX_PATH"] = os.pathsep.join([*filter(None, prefixes), sys.prefix])
    return get_package_share_path(PACKAGE)
