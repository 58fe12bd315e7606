"""`summary.json`, and the other files that sum a run up."""

import contextlib
from typing import Any

from ballbot_learning.errors import ConfigError
from ballbot_learning.experiment.config import load
from ballbot_learning.experiment.records import News, Summary, kept_rollout
from ballbot_learning.recording.files import FORMAT_VERSION, read_json, write_json, write_whole
from ballbot_learning.recording.policy_file import save_policy
from ballbot_learning.recording.run import Run


def stored_summary(run: Run) -> Summary:
    """The run's last summary; empty before the first."""
    path = run.path / "summary.json"
    return {"format_version": FORMAT_VERSION, **read_json(path)} if path.exists() else {}


def stored_news(run: Run) -> News:
    """The news in that summary."""
    stored = stored_summary(run)
    news = News(**{key: value for key, value in stored.items() if key in News._fields})
    return news._replace(finished=news.finished and stored["counted"] == len(run.counted))


def save_summary(run: Run, summary: Summary) -> None:
    """Write the summary and, before it, the best policy known."""
    kept = kept_rollout(run.records, summary)
    config = run.config
    if kept:  # A policy for a fitted robot may break the limits on the first model.
        with contextlib.suppress(ConfigError):  # There may be no fit, or no plausible one.
            config = load([run.path / "robot.yaml"], base=config)
    save_policy(run.path / "policy.json", run.policy(kept), config)
    write_json(run.path / "summary.json", summary)


def save_model(run: Run, robot: dict[str, Any]) -> None:
    """Write the fitted robot as a configuration file."""
    write_whole(
        run.path / "robot.yaml", run.config.robot_file(robot, simulated=run.plant != "hardware")
    )
