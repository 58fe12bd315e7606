"""Two runs that release 0.1.0 made, and two of its files, all as they were."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT, contents
from live import ballbot

from ballbot_learning import Config, load_config
from ballbot_learning.runs.run import Run

STORED = ROOT / "test/stored/0.1.0"


@pytest.mark.parametrize(("name", "driven", "in_all"), [("finished", 4, 4), ("interrupted", 3, 7)])
def test_a_run_reports_replays_executes_serves_as_bags_and_resumes(name, driven, in_all):
    shutil.copytree(STORED / name, "run")
    files = sorted(Path("run").glob("rollouts/*/record.json"))
    costs = [json.loads(file.read_text())["cost"] for file in files]
    before = contents("run/rollouts")
    assert len(costs) == driven

    replayed = ballbot("replay", "run")
    assert [rollout["cost"] for rollout in replayed["rollouts"]] == pytest.approx(costs, abs=1e-9)
    assert replayed["updates"][0]["policies"] == driven
    assert f"{costs[0]:.3f}" in Path(ballbot("report", "run")["report"]).read_text()
    assert ballbot("execute", "run/policy.json")["costs"][0] < 1.2 * costs[0]

    refit = ["--method", "refit", "--iterations", 1, "--config", "run/config.yaml"]
    assert ballbot("learn", *refit, "--bags", "run", "--run", "next")["verdict"]["keeps_learned"]
    assert Run(Path("next")).earlier_rollouts == driven

    resumed = ballbot("learn", "--run", "run", "--resume")
    assert (resumed["finished"], resumed["rollouts"]) == (True, in_all)
    assert resumed["excluded"] == (name == "interrupted"), "the rollout that was being driven"
    assert before.items() <= contents("run/rollouts").items()


def test_its_robot_file_still_describes_the_default():
    assert "torque_mismatch" in (STORED / "rezero.yaml").read_text()
    assert load_config(STORED / "rezero.yaml") == Config().updated({"planner": {"basis_count": 15}})


def test_its_example_learns_with_its_own_cost():
    assert "A gain" in subprocess.check_output([sys.executable, STORED / "own_cost.py"], text=True)
