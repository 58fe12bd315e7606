"""Thin rclpy nodes, and the graph they form.

These defaults must be set before NumPy and the middleware load, however a node is started.
"""

import os

from ballbot_learning.nodes.network import transport_settings

# The matrices are small, so more threads only get in the control loop's way.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.update(transport_settings(os.environ))
