"""Configuration files as people save them, and as they get them wrong."""

import random
from pathlib import Path

import pytest
from live import ROOT, ballbot

from ballbot_learning import settings
from ballbot_learning.errors import ConfigError
from ballbot_learning.experiment.config import Config, load
from ballbot_learning.simulation.simulator import Simulator
from ballbot_learning.yaml_text import parse_yaml

CLEAN = "task:\n  goal: [3.0, 1.5]\n  duration: 3.0\n  weights: {tilt: 0.001}\n"
TYPED = "# Größe\ntask:\n  goal: [3, 1.5]\n  duration: 3\n  weights: {tilt: 1e-3}"
_DOUBLINGS = (f"&m{n + 1} {{<<: [*m{n}, *m{n}]}}" for n in range(39))
MERGE_BOMB = f"simulator: {{faults: [&m0 {{kind: push}}, {', '.join(_DOUBLINGS)}]}}"


def loaded(content, **options):
    Path("file.yaml").write_bytes(content.encode() if isinstance(content, str) else content)
    return load(["file.yaml"], **options)


def test_the_shipped_file_is_complete_and_holds_the_defaults():
    file = ROOT / "config/rezero.yaml"
    assert parse_yaml(file.read_bytes()) == settings.plain(Config())
    assert load([file], hardware=True) == Config()


@pytest.mark.parametrize(
    "content",
    [
        TYPED,
        TYPED.replace("\n", "\r\n").encode("utf-8-sig"),
        TYPED.encode("utf-16"),
        TYPED.replace(" ", "\N{NO-BREAK SPACE}"),
        TYPED.replace("1e-3", '"1e-3"'),
        f"---\n{TYPED}\nlimits:\n...\n",
    ],
    ids=["typed", "bom-crlf", "utf-16", "pasted", "quoted", "document"],
)
def test_a_file_as_it_is_really_saved_gives_the_same_values(content):
    assert loaded(content).to_yaml() == loaded(CLEAN).to_yaml()


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ("task: {duraton: 3}", r"task\.duraton; did you mean duration"),
        ("goal: [1, 1]", r"did you mean task\.goal"),
        ("task:\n  duration: 3\n  duration: 4", "line 3.*duplicate key .duration"),
        ("robot: {wheels: {radius: 0.0048}}", r"wheels\.radius is 0\.0048.*0\.015 to 0\.2 m"),
        ("robot: {wheels: {zenith_angle: 45}}", r"zenith_angle is 45.*0\.2 to 1\.4 rad"),
        ("limits: {tilt: 10}", r"limits\.tilt is 10"),
        ("robot: {ball: {inertia: 0.166}}", r"ball\.inertia.*plausible range"),
        ("robot: {ball: {mass: .nan}}", r"ball\.mass"),
        ("task: {goal: [1, 2, 3]}", "list of 2 values"),
        ("task: {duration: true}", "must be a number"),
        ("task: {duration: 1e9}", "0.5 to 120 s"),
        ("planner: {rate: 1e6}", "20 to 500 Hz"),
        ("planner: {basis_count: 100000}", "2 to 200"),
        ("task: {via_points: [{time: 9, position: [1, 1]}]}", r"via_points\[0\]"),
        ("learning: {method: pi-3}", "one of pi2-01"),
        ("- 1\n- 2", "keys and values"),
        ("task: !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("#" * 200_000, "limit"),
        (MERGE_BOMB, "aliases stand for more than the limit"),
        ("task: &a [*a]", "not valid YAML"),
        ("task: !!omap [a: 1, a: 2]", "does not fit its !! tag"),
        ("limits: {confirm: !!bool maybe}", "does not fit its !! tag 'maybe'"),
        ("robot: {topics: {imu: my imu}}", r"robot\.topics\.imu is 'my imu'"),
        ("robot: {topics: {imu: a, joints: a}}", "different topics"),
        ("simulator: {robot: {body: {mas: 3}}}", r"simulator\.robot\.body\.mas; did you mean"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistake_is_refused_by_name(content, named):
    with pytest.raises(ConfigError, match=named):
        loaded(content)


def test_later_files_win_and_leave_other_keys_alone():
    config = load([ROOT / "config/kugle.yaml", ROOT / "config/tasks/first_step.yaml"])
    assert (config.limits.tilt, config.limits.speed, config.task.goal) == (0.157, 0.6, (0.3, 0))


def test_hardware_needs_a_complete_robot():
    with pytest.raises(ConfigError, match=r"missing: robot\.ball\.radius.*robot\.imu\.position"):
        loaded("robot: {ball: {mass: 2}}", hardware=True)
    assert "complete robot" in ballbot("learn", "--plant", "hardware", fails=True)["error"]
    assert not Path("runs").exists()


@pytest.mark.parametrize("seed", range(20))
def test_any_damage_gives_a_configuration_that_reads_back_or_a_clear_error(seed):
    chance, text = random.Random(seed), list((ROOT / "config/rezero.yaml").read_text())
    for _ in range(2):
        text[chance.randrange(len(text))] = chance.choice("0123456789 :[]{},-.e\n\t*&")
    try:
        outcome = loaded("".join(text))
    except ConfigError as error:
        outcome = str(error)
    assert (
        "file.yaml" in outcome
        if isinstance(outcome, str)
        else Config.from_yaml(outcome.to_yaml()) == outcome
    )


def test_settings_that_have_lost_their_use_are_dropped_when_a_file_is_read():
    old = "limits: {torque_mismatch: 0.4, speed: 1}\nestimator: {velocity_time: 0.01}"
    Path("old.yaml").write_text(old)
    assert load(["old.yaml"]) == Config.from_yaml(old) == Config().updated({"limits": {"speed": 1}})


def test_anchors_and_merge_keys_work():
    faults = loaded("simulator: {faults: [&a {kind: imu_nan, time: 1}, {<<: *a, time: 2}]}")
    assert [(each.kind, each.time) for each in faults.simulator.faults] == [
        ("imu_nan", 1),
        ("imu_nan", 2),
    ]


@pytest.mark.parametrize("order", [1, -1])
def test_the_simulated_robot_takes_what_it_omits_from_the_robot_in_either_order(order):
    Path("delay.yaml").write_text("simulator: {robot: {drive: {delay: 0.01}}}")
    Path("mass.yaml").write_text("simulator: {robot: {body: {mass: 18.66}}}")
    config = load([ROOT / "config/kugle.yaml", "delay.yaml", "mass.yaml"][::order])
    expected = config.updated({"robot": {"drive": {"delay": 0.01}, "body": {"mass": 18.66}}}).robot
    assert expected.ball.radius == 0.129
    for each in (config, Config.from_yaml(config.to_yaml())):
        assert Simulator(each.robot, "ideal", 0, each.simulator).robot == expected


def test_contact_has_the_wheel_inertia_that_is_given():
    kugle = load([ROOT / "config/kugle.yaml"]).robot
    assert Simulator(kugle, "contact", 0).robot.wheels.inertia == 0.0032
