"""Plug-ins through the nodes: in a run, its resume, its replay and its report."""

import shutil
import signal
from pathlib import Path

import pytest
from helpers import contents
from live import BALLBOT, Rehearsal, ballbot, started, wait_for
from test_hardware import NODES

from ballbot_learning import Config, learn, load_config
from ballbot_learning.runs.earlier import earlier_recordings
from ballbot_learning.runs.run import Run

SOURCE = """\
from ballbot_learning import Method
print("loaded")

def mine(config):
    odd = {"<b>$x^$": 0.1, "_reward": -0.2, **dict.fromkeys("abcdefg", 0.01)}
    return config.paper_cost().plus(lambda time, state, torque: odd)

class Mine(Method):
    def ask(self):
        return [self.policy.moved(self.scale * self.random.standard_normal(self.scale.shape))]

    def tell(self, rollouts):
        self.policy = rollouts[0].policy

    def findings(self):
        return ["<i>nothing</i>"]
"""
BROKEN = SOURCE.replace("rollouts[0]", "rollouts[1]")
SETTINGS = """
task: {goal: [0.1, 0], duration: 1, cost: mine}
planner: {basis_count: 5}
learning: {method: Mine, iterations: 1, repeats: 1}
"""
PLUGIN = ["--plugin", "mine.py"]
RESUME = ["learn", "--resume", "--run", "run"]


@pytest.fixture(scope="module")
def _stopped(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugin")
    (folder / "mine.py").write_text(BROKEN)
    (folder / "mine.yaml").write_text(SETTINGS)
    files = ["--config", folder / "mine.yaml", "--plugin", folder / "mine.py"]
    return folder, ballbot("learn", *files, "--run", folder / "run", fails=True)


@pytest.fixture
def stopped(_stopped):
    """The result of a run that a mistake in `tell` has stopped. Its files are copied here."""
    shutil.copytree(_stopped[0], ".", dirs_exist_ok=True)
    return _stopped[1]


def test_a_mended_plugin_resumes_replays_and_reports(stopped):
    assert "mine.py, line 13, in tell: IndexError" in stopped["error"]
    assert (stopped["counted"], stopped["falls"]) == (2, 0)
    Path("mine.py").write_text(SOURCE)
    result = ballbot(*RESUME, *PLUGIN)
    assert (result["finished"], result["counted"], result["method"]) == (True, 5, "Mine")
    copies = {str(file): file.read_text() for file in Path("run").rglob("*.py")}
    assert copies == {"run/plugins/0000/mine.py": BROKEN, "run/plugins/0002/mine.py": SOURCE}

    records = Run(Path("run")).records
    assert records[0].terms["_reward"] == pytest.approx(-0.2)
    assert records[0].cost == learn(load_config("mine.yaml"), plugins="mine.py").summary["curve"][0]
    replayed = ballbot("replay", "run", "--plugin", "run/plugins/0002/mine.py")
    assert [r["cost"] for r in replayed["rollouts"]] == pytest.approx([r.cost for r in records])
    assert (replayed["updates"][0]["policies"], replayed["updates"][0]["deviation"]) == (5, 0)

    page = Path(ballbot("report", "run", *PLUGIN)["report"]).read_text()
    assert all(text in page for text in ("with the cost mine", "&lt;i&gt;nothing", "class Mine("))
    assert "<b>" not in page
    assert len(ballbot("execute", "run", *PLUGIN)["costs"]) == 1


def test_no_command_runs_a_runs_copy_unasked(stopped):
    Path("run/plugins/0000/mine.py").write_text("open('ran', 'w')")
    Path("mine.py").write_text("open('ran', 'w')")
    before = contents("run")
    for command in (["replay", "run"], RESUME):
        error = ballbot(*command, fails=True)["error"]
        assert all(words in error for words in ("cost is mine", "--plugin", "plugins/0000/mine.py"))
    assert "--plugin" in ballbot("execute", "run", fails=True)["error"]
    assert "--plugin" in ballbot("replay", "run/rollouts/0000", fails=True)["error"]
    assert contents("run") == before
    page = Path(ballbot("report", "run")["report"]).read_text()
    assert "The learning curve by cost term" in page
    assert "Tilt and wheel torques" in page
    assert len(earlier_recordings([Path("run/rollouts/0000"), Path("run")], Config(), "rough")) == 2
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("source", "said"),
    [
        (BROKEN, "line 13, in tell"),
        (SOURCE.replace("-0.2", "-0.3"), "the cost mine has changed"),
        (
            SOURCE.replace("    def ask", "    explores = False\n    def ask"),
            "method Mine has changed",
        ),
    ],
    ids=["unmended", "cost", "method"],
)
def test_a_plugin_that_does_not_fit_the_record_is_refused_and_changes_nothing(
    stopped, source, said
):
    Path("mine.py").write_text(source)
    before = contents("run")
    assert said in ballbot(*RESUME, *PLUGIN, fails=True)["error"]
    assert contents("run") == before


@pytest.mark.parametrize("own_cost", [True, False], ids=["recorder", "learner"])
def test_a_file_that_changes_after_its_copy_is_made_does_not_run(own_cost):
    Path("mine.py").write_text(SOURCE + "open(__file__, 'a').write('# edited\\n')\n")
    Path("mine.yaml").write_text(SETTINGS if own_cost else SETTINGS.replace("mine", "paper"))
    result = ballbot("learn", "--config", "mine.yaml", *PLUGIN, fails=True)
    assert "mine.py is not the plug-in that the run was started with" in result["error"]
    assert result["rollouts"] == 0


def test_ctrl_c_ends_a_method_that_never_returns():
    spin = "open('spinning', 'w')\n        while True: pass"
    Path("mine.py").write_text(SOURCE.replace("self.policy = rollouts[0].policy", spin))
    Path("mine.yaml").write_text(SETTINGS)
    with started(*BALLBOT, "learn", "--config", "mine.yaml", *PLUGIN, "--run", "run") as process:
        wait_for(Path("spinning").exists)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
    assert "--resume" in (log := Path("output.log").read_text())
    assert log.endswith("--plugin mine.py\n")
    assert len(Run(Path("run")).counted) == 2


@pytest.mark.wall_clock
@pytest.mark.parametrize(
    ("mistake", "survivors"),
    [("1 / 0", NODES), ("import os; os.abort()", NODES - {"learner"})],
    ids=["exception", "crash"],
)
def test_a_mistake_on_hardware_leaves_the_controller_balancing(mistake, survivors):
    asking = "    def ask(self):\n"
    Path("mine.py").write_text(SOURCE.replace(asking, f"{asking}        {mistake}\n"))
    with Rehearsal(*PLUGIN, config=Rehearsal.TOLERANT + SETTINGS) as robot:
        robot.record(robot.in_rollout(0))
        robot.until(lambda: robot.status.phase == "ready" and robot.living() == survivors)
        why = "line 10, in ask: ZeroDivision" if survivors == NODES else "waiting for the learner"
        robot.until(lambda: why in robot.status.waiting_for)
        assert (robot.balancer(), robot.status.fault, robot.upright) == ("controller", "", True)
        assert robot.log().count("loaded") == 3, "the launcher, the recorder and the learner"
