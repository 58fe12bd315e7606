"""Damaging one file of a stored run, and judging what each command then does."""

import contextlib
import io
import json
import random
import re
import shutil
from pathlib import Path

from helpers import contents

from ballbot_learning.cli.main import main
from ballbot_learning.errors import BallbotError
from ballbot_learning.experiment.policy_file import load_policy
from ballbot_learning.runs.earlier import earlier_recordings
from ballbot_learning.runs.run import Run

KINDS = ("bit", "cut", "key", "missing")
INPUTS = ("run.json", "config.yaml", "summary.json", "progress.json", "policy.json", "robot.yaml")
INPUTS += ("policies/*", "earlier/*", "rollouts/*/record.json", "rollouts/*/*.mcap")
INPUTS += ("rollouts/*/metadata.yaml",)


def damage(run, seed):
    """Damage one file, and say which and how."""
    chance, kind = random.Random(seed), KINDS[seed % len(KINDS)]
    pattern = chance.choice([p for p in INPUTS if kind != "key" or p.endswith(".json")])
    file = chance.choice(sorted(run.glob(pattern)))
    content = bytearray(file.read_bytes())
    place = chance.randrange(len(content))
    if kind == "bit":
        content[place] ^= 1 << chance.randrange(8)
    elif kind == "cut":
        del content[place:]
    elif kind == "key":
        values = json.loads(content)
        key = chance.choice(sorted(values))
        value = values.pop(key)
        change = chance.choice([{}, {key: [value]}, {key: value, "extra": 1}, {key: str(value)}])
        content = json.dumps(values | change).encode()
    file.unlink() if kind == "missing" else file.write_bytes(content)
    return file.relative_to(run), kind


def outcomes(run):
    """What each use of a run gives, without the run's path. A refusal must change nothing."""
    config, found = Run(Path("pristine")).config, {}

    def command(*words):
        with contextlib.redirect_stdout(io.StringIO()) as out:
            code = main([*map(str, words), "--json"])
        result = json.loads(out.getvalue())
        assert bool(code) == ("error" in result)
        return result

    def bags():
        with contextlib.redirect_stderr(io.StringIO()) as notes:
            rollouts = earlier_recordings([run], config, "rough")
        rows = [[r.trajectory.states.sum(), r.policy.parameters.sum()] for r in rollouts]
        return {"rollouts": rows, "losses": notes.getvalue().splitlines()}

    uses = {
        "replay": lambda: command("replay", run),
        "bags": bags,
        "execute": lambda: {"policy": repr(load_policy(run)[0].parameters.tolist())},
        "resume": lambda: command("learn", "--resume", "--run", run),
        "report": lambda: command("report", run),
    }
    for name, use in uses.items():
        before = contents(run)
        try:
            result = use()
        except BallbotError as error:
            result = {"error": str(error)}
        if "error" in result:
            assert contents(run) == before, name
        elif name == "report":
            page = (run / "report.html").read_text()
            losses = re.findall(r'<p class="verdict trouble">(.*?)</p>', page, re.DOTALL)
            text = re.sub(r"<img.*?>|<title>.*?:|<h1>.*?:|\s", "", page)
            result = {"losses": losses, "text": text, "pictures": re.findall("base64,(.*?)>", page)}
        found[name] = json.loads(
            json.dumps(result).replace(str(run.resolve()), "").replace(f"{run}/", "/")
        )
    return found


def check(seed, expected):
    """Damage a copy of the run `pristine`. Returns how each use ended: right, loss or refused."""
    run = Path(shutil.copytree("pristine", f"damaged_{seed}"))
    file, kind = damage(run, seed)
    names, endings = (file.name, file.parent.name or file.name), []
    for use, result in outcomes(run).items():
        message = result.get("error") or " ".join(result.get("losses", ()))
        what = (seed, str(file), kind, use, message)
        endings.append("refused" if "error" in result else "loss" if message else "right")
        if not message:
            assert result == expected[use], what
            continue
        assert any(name in message for name in names), what
        if "error" not in result:
            assert all(row in expected[use]["rollouts"] for row in result.get("rollouts", ())), what
    shutil.rmtree(run)
    return endings
