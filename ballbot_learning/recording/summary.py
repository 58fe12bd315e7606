"""`summary.json`, and the other files that sum a run up."""

import contextlib
import dataclasses
from statistics import fmean
from typing import Any, NamedTuple

from ballbot_learning.errors import ConfigError
from ballbot_learning.experiment.agenda import Result
from ballbot_learning.experiment.config import load
from ballbot_learning.experiment.protocol import Purpose
from ballbot_learning.experiment.verdict import judge
from ballbot_learning.recording.files import FORMAT_VERSION, read_json, write_json, write_whole
from ballbot_learning.recording.policy_file import save_policy
from ballbot_learning.recording.run import Record, Run

Summary = dict[str, Any]


class News(NamedTuple):
    """What a summary holds beyond the rollouts' records."""

    finished: bool = False
    falls: int = 0
    problem: str = ""
    expected_rollouts: int = 0
    screened: int = 0
    findings: tuple[str, ...] = ()


def stored_summary(run: Run) -> Summary:
    """The run's last summary; empty before the first."""
    path = run.path / "summary.json"
    return {"format_version": FORMAT_VERSION, **read_json(path)} if path.exists() else {}


def stored_news(run: Run) -> News:
    """The news in that summary."""
    stored = stored_summary(run)
    news = News(**{key: value for key, value in stored.items() if key in News._fields})
    return news._replace(finished=news.finished and stored["counted"] == len(run.counted))


def summarise(run: Run, news: News) -> Summary:
    """The summary. Costs come from the records alone, and are null until they are measured."""
    initial = driven_for(run, Purpose.INITIAL)
    final = driven_for(run, Purpose.FINAL)
    repeats_only = run.config.learning.method == "none"
    pairs = min(len(initial), len(final))
    verdict = judge(_costs(initial[:pairs]), _costs(final[:pairs])) if pairs else None
    final = initial if repeats_only else final
    results = [record.result for record in run.records]
    return {
        **news._asdict(),
        "plant": run.plant,
        "method": run.config.learning.method,
        "seed": run.config.learning.seed,
        "initial_cost": _mean(initial, "cost"),
        "final_cost": _mean(final, "cost"),
        "true_initial_cost": _mean(initial, "true_cost"),
        "true_final_cost": _mean(final, "true_cost"),
        "verdict": dataclasses.asdict(verdict) if verdict and news.finished else None,
        "curve": _costs(curve_records(run)),
        "rollouts": len(results),
        "counted": len(run.counted),
        "aborted": results.count(Result.ABORTED),
        "excluded": sum(not result.counts for result in results),
    }


def save_summary(run: Run, summary: Summary) -> None:
    """Write the summary and, before it, the best policy known."""
    verdict = summary["verdict"]
    evaluated = driven_for(run, Purpose.EVALUATE)
    if verdict:
        kept = driven_for(run, Purpose.FINAL)[0].id if verdict["keeps_learned"] else None
    else:
        kept = min(evaluated, key=lambda record: record.cost or 0.0).id if evaluated else None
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


def driven_for(run: Run, purpose: Purpose) -> list[Record]:
    """The counted rollouts of one purpose."""
    return [record for record in run.counted if record.purpose == purpose]


def curve_records(run: Run) -> list[Record]:
    """The rollouts of the learning curve."""
    repeats_only = run.config.learning.method == "none"
    return driven_for(run, Purpose.INITIAL if repeats_only else Purpose.EVALUATE)


def _costs(records: list[Record]) -> list[float]:
    return [record.cost for record in records if record.cost is not None]


def _mean(records: list[Record], key: str) -> float | None:
    values = [getattr(record, key) for record in records]
    return fmean(values) if values and None not in values else None
