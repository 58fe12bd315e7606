"""Imports point one way, and only the layers that speak ROS import it."""

import ast
import subprocess
import sys

import pytest
from live import ROOT

LAYERS = [
    *("cli", "bringup", "nodes", "monitor", "runs", "bags", "ros", "action", "msg", "srv"),
    *("studies", "commissioning", "api", "experiment", "driving", "safety", "learning"),
    *("simulation", "estimation", "control", "robot"),
    *("files", "timer", "settings", "yaml_text", "errors"),
]
SOURCES = [
    path
    for path in sorted((ROOT / "ballbot_learning").rglob("*.py"))
    if path.parent.name not in ("action", "msg", "srv") and path.name != "__init__.py"
]


def imported(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def layer_of(path):
    return LAYERS.index(path.relative_to(ROOT).with_suffix("").parts[1])


def test_imports_point_down():
    upward = [
        (path.name, name)
        for path in SOURCES
        for name in imported(path)
        if name[0] == "ballbot_learning" and LAYERS.index(name[1]) < layer_of(path)
    ]
    assert not upward


def test_the_mathematics_imports_no_ros_and_a_node_no_mathematics():
    for path in SOURCES:
        roots = {name[0] for name in imported(path)}
        if layer_of(path) > LAYERS.index("srv"):
            assert not any(root == "rclpy" or root.endswith("_msgs") for root in roots), path
        if path.parent.name == "nodes":
            assert not roots & {"numpy", "scipy", "casadi"}, path
        assert "pickle" not in roots


def test_each_file_under_nodes_is_one_node():
    for path in (path for path in SOURCES if path.parent.name == "nodes"):
        classes = [n.name for n in ast.parse(path.read_text()).body if isinstance(n, ast.ClassDef)]
        assert classes == [f"{path.stem.title().replace('_', '')}Node"]


def test_no_node_knows_of_lock_step():
    knowing = {
        f"{path.parent.name}/{path.name}"
        for path in SOURCES
        if "lock_step" in path.read_text() or path.stem == "lock_step"
    }
    starting = {"bringup/graph.py", "cli/experiment.py"}
    assert knowing - starting == {"ros/lock_step.py", "ros/clock.py", "ros/node.py"}


def test_importing_the_package_loads_nothing_heavy():
    script = "import sys, ballbot_learning; assert not {'numpy', 'rclpy'} & set(sys.modules)"
    subprocess.run([sys.executable, "-P", "-c", script], check=True)


@pytest.mark.parametrize("arguments", [["--help"], ["learn", "--help"]])
def test_help_loads_nothing_heavy(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "ballbot_learning.cli.main", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "usage: ballbot" in done.stdout
    assert not any(f" {name}\n" in done.stderr for name in ("numpy", "rclpy", "rich"))
