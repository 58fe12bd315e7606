"""Thin rclpy nodes, and the graph they form.

These defaults must be set before NumPy and the middleware load, however a node is started.
"""

import os
from pathlib import Path

# The matrices are small, so more threads only get in the control loop's way.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# A viewer on a slow link must not hold up control. The second line is for users' own profiles.
os.environ.setdefault(
    "FASTRTPS_DEFAULT_PROFILES_FILE", str(Path(__file__).parent / "transports.xml")
)
os.environ.setdefault("FASTDDS_BUILTIN_TRANSPORTS", "DEFAULT?non_blocking=true")
