"""Stored files are checked where they enter, and a refusal changes nothing."""

import json
import os
import random
import resource
import shutil
import subprocess
import time
from pathlib import Path

import damage
import pytest
from helpers import contents
from live import BALLBOT, ROOT, Observer, ballbot, node_command, started, wait_for
from mcap.records import Chunk
from mcap.stream_reader import StreamReader

from ballbot_learning import msg
from ballbot_learning.cli.main import main
from ballbot_learning.errors import RecordError, RefusedError
from ballbot_learning.experiment.config import Config
from ballbot_learning.experiment.policy_file import load_policy
from ballbot_learning.ros import topics
from ballbot_learning.ros.conversions import policy_message
from ballbot_learning.runs.earlier import earlier_recordings, robot_differences
from ballbot_learning.runs.rollout_store import RolloutStore
from ballbot_learning.runs.run import Run
from ballbot_learning.runs.summary import current_summary

FORMAT_1 = ROOT / "test/stored/0.1.0/finished"


def edit(path, **changes):
    values = json.loads(Path(path).read_text()) | changes
    Path(path).write_text(json.dumps({k: v for k, v in values.items() if v is not ...}))


def interrupted(source, rollouts):
    """A copy of a run, as it stood after so many rollouts."""
    shutil.copytree(source, "run")
    for path in [*Path("run/rollouts").iterdir(), *Path("run/policies").glob("0*")]:
        if int(path.stem) >= rollouts:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    if rollouts < json.loads(Path("run/summary.json").read_text())["rollouts"]:
        edit("run/summary.json", finished=False)


def test_after_any_damage_every_command_is_right_or_says_what_is_wrong(finished, short):
    """`benchmark/run damage_study` tries hundreds of seeds."""
    refit = ["--method", "refit", "--repeats", 1, "--bags", finished / "rollouts/0000"]
    ballbot("learn", *short, *refit, "--run", "pristine")
    expected = damage.outcomes(Path(shutil.copytree("pristine", "copy")))
    endings = {ending for seed in range(8) for ending in damage.check(seed, expected)}
    assert {"right", "refused"} <= endings


@pytest.mark.parametrize("source", ["today", "format 1"])
def test_no_flipped_bit_in_a_bag_changes_a_cost_in_silence(finished, source):
    run = Run(Path(shutil.copytree(finished if source == "today" else FORMAT_1, "run")))
    file, store, chance = Path("run/rollouts/0000/0000.mcap"), RolloutStore(run), random.Random(0)
    whole, cost, noticed = file.read_bytes(), run.config.problem().cost, 0
    for _ in range(40):
        content = bytearray(whole)
        content[chance.randrange(len(content))] ^= 1 << chance.randrange(8)
        file.write_bytes(content)
        try:
            assert store.rollout(0).score(cost) == pytest.approx(run.records[0].cost, rel=1e-9)
        except RecordError:
            noticed += 1
    assert noticed > (35 if source == "today" else 0)


def test_other_tools_find_checksums_in_a_bag(finished):
    records = StreamReader(str(finished / "rollouts/0000/0000.mcap"), emit_chunks=True).records
    sums = [record.uncompressed_crc for record in records if isinstance(record, Chunk)]
    assert sums
    assert all(sums)


@pytest.mark.parametrize(
    ("file", "changes", "named"),
    [
        ("rollouts/0001/record.json", {"colour": 1}, "has the unknown key 'colour'"),
        ("rollouts/0001/record.json", {"result": ...}, "lacks the key result"),
        ("rollouts/0001/record.json", {"cost": "5"}, "cost must be a number, not '5'"),
        ("rollouts/0001/record.json", {"result": "fine"}, "result must be one of completed"),
        ("run.json", {"id": ...}, "lacks the key id"),
        ("summary.json", {"counted": ...}, "lacks the key counted"),
    ],
)
@pytest.mark.parametrize("source", ["today", "format 1"])
def test_a_bad_key_gives_one_message(finished, capsys, source, file, changes, named):
    shutil.copytree(finished if source == "today" else FORMAT_1, "run")
    edit(f"run/{file}", **changes)
    for command in ("report", "replay"):
        assert main([command, "run"]) == 1
        (message,) = capsys.readouterr().err.splitlines()
        assert file in message
        assert named in message


def test_a_policy_may_be_edited_outside_its_run_alone(finished):
    shutil.copytree(finished, "run")
    edit("run/policy.json", duration=3)
    with pytest.raises(RecordError, match="checksum"):
        load_policy(Path("run"))
    assert load_policy(Path(shutil.copy("run/policy.json", ".")))[0].duration == 3


def test_the_penalty_in_a_record_of_format_1_is_no_cost():
    shutil.copytree(FORMAT_1, "run")
    edit("run/rollouts/0002/record.json", result="aborted", cost=1e6 + 1, terms={"abort": 1e6})
    summary = current_summary(Run(Path("run")))
    assert (summary["initial_cost"], summary["verdict"]["gain"]) == (None, None)
    assert summary["verdict"]["initial_aborts"] == 1
    edit("run/rollouts/0003/record.json", result="aborted")
    assert "It is policies/initial.json" in current_summary(Run(Path("run")))["verdict"]["text"]


@pytest.mark.parametrize("rollouts", [9, 6], ids=["finished", "unfinished"])
def test_resuming_a_run_whose_bags_were_moved_away_changes_nothing(finished, rollouts):
    interrupted(finished, rollouts)
    for bag in Path("run").glob("rollouts/*/*.mcap"):
        bag.unlink()
    before = contents("run")
    assert "left as it is" in ballbot("learn", "--resume", "--run", "run", fails=True)["error"]
    assert contents("run") == before


@pytest.mark.parametrize("moved", ["*", "0008"])
def test_a_run_whose_rollout_folders_were_moved_away_keeps_its_verdict(finished, capsys, moved):
    for folder in Path(shutil.copytree(finished, "run")).glob(f"rollouts/{moved}"):
        shutil.rmtree(folder)
    before = contents("run")
    for command in (["learn", "--resume", "--run"], ["report"]):
        assert main([*command, "run"]) == 1
        assert "put the rollouts back" in capsys.readouterr().err
    assert contents("run") == before


def test_resuming_a_finished_run_gives_its_result_and_changes_nothing(finished):
    before = contents(shutil.copytree(finished, "run"))
    assert ballbot("learn", "--resume", "--run", "run")["verdict"]
    assert contents("run") == before


@pytest.mark.parametrize(("source", "driven", "total"), [("today", 6, 9), ("format 1", 3, 4)])
def test_a_damaged_early_bag_is_set_aside_and_the_run_goes_on(finished, source, driven, total):
    interrupted(finished if source == "today" else FORMAT_1, driven)
    os.truncate("run/rollouts/0001/0001.mcap", 5000)
    before = Run(Path("run")).records
    result = ballbot("learn", "--resume", "--run", "run")
    assert (result["finished"], result["counted"], result["excluded"]) == (True, total, 1)
    run = Run(Path("run"))
    assert [a == b for a, b in zip(before, run.records)] == [n != 1 for n in range(driven)]  # noqa: B905
    assert [record.id for record in run.counted[:3]] == [0, driven, 2]
    assert run.counted[1].purpose == before[1].purpose
    assert "cut off" in run.records[1].reason
    assert ballbot("replay", "run")["updates"][0]["deviation"] < 1e-9


def test_a_full_disk_while_the_run_is_created_leaves_no_folder(short):
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    command = [*BALLBOT, "learn", *map(str, short), "--run", "new/run"]
    done = subprocess.run(command, preexec_fn=little_room, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "File too large" in done.stderr
    assert not Path("new").exists()


def test_a_fitted_body_is_the_same_robot_and_one_that_was_typed_is_not():
    def differences(robot):
        return list(robot_differences(Config().robot, Config().updated({"robot": robot}).robot))

    assert not differences({"body": {"mass": 28}, "drive": {"gain": 0.9}})
    assert not differences({"body": {"mass": 20}, "wheels": {"joints": ["a", "b", "c"]}})
    assert differences({"body": {"mass": 28}}) == ["robot.body.mass was 18.66 and is now 28.0"]


def test_another_simulated_robot_is_another_robot_and_an_old_bag_names_no_plant(finished):
    heavy = Config().updated({"simulator": {"robot": {"body": {"mass": 30}}}})
    with pytest.raises(RefusedError, match=r"simulator\.robot\.body\.mass was 18\.66"):
        earlier_recordings([finished / "rollouts/0000"], heavy, "rough")
    old = [FORMAT_1 / "rollouts/0000"]
    assert len(earlier_recordings(old, Config(), "ideal")) == 1
    with pytest.raises(RefusedError, match="the plant was simulated"):
        earlier_recordings(old, Config(), "hardware")


def test_a_policy_whose_message_has_to_be_sent_again_still_gets_into_the_record(finished):
    """The middleware repeats a lost message seconds later, and by then its rollout is over."""
    interrupted(finished, 0)
    run = Run(Path("run"))
    with Observer("/late") as lab, started(*node_command("recorder", "/late", run="run")):
        outcomes, policies = (
            lab.node.create_publisher(topic.type, topic.name, topic.qos())
            for topic in (topics.OUTCOME, topics.POLICY)
        )
        wait_for(outcomes.get_subscription_count)
        stamp = lab.node.get_clock().now().to_msg()
        outcomes.publish(msg.Outcome(stamp=stamp, run=run.id, rollout=0, result="completed"))
        time.sleep(2)
        policy = policy_message(run.policy())
        policies.publish(msg.Trial(stamp=stamp, purpose="evaluate", policy=policy))
        wait_for(Path("run/rollouts/0000/record.json").exists)
    (record,) = Run(Path("run")).records
    assert (record.purpose, record.reason) == ("evaluate", "the start of the rollout is missing")
