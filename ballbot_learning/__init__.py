"""Teach a ball-balancing robot a better manoeuvre from a few rollouts.

The public names load on first use, so importing the package is quick and needs no ROS.
"""

import importlib
from typing import Any

_MODULES = {
    "BallbotError": "errors",
    "Config": "experiment.config",
    "Cost": "control.cost",
    "ImuSample": "robot.samples",
    "JointRateSample": "robot.samples",
    "JointSample": "robot.samples",
    "Method": "learning.method",
    "Plant": "robot.samples",
    "Policy": "control.policy",
    "PoseSample": "robot.samples",
    "Result": "api",
    "Rig": "experiment.rig",
    "Robot": "robot.parameters",
    "Rollout": "learning.method",
    "learn": "api",
    "load_config": "api",
    "load_policy": "api",
    "plan": "api",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_MODULES})
