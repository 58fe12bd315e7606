"""`summary.json`, and the other files that sum a run up."""

import contextlib
import typing
from typing import Any

from ballbot_learning.control.carry_over import carried_over
from ballbot_learning.errors import ConfigError, RecordError
from ballbot_learning.experiment.config import load
from ballbot_learning.experiment.policy_file import save_policy
from ballbot_learning.experiment.summary import RunStatus, Summary, kept_rollout, summarise
from ballbot_learning.files import FORMAT_VERSION, read_json, write_atomically, write_json
from ballbot_learning.runs.run import Run

_STATUS = typing.get_type_hints(RunStatus)
_SUMMARY = {
    **_STATUS,
    **{"plant": str, "method": str, "seed": int, "verdict": dict | None},
    **dict.fromkeys(["initial_cost", "final_cost"], float | None),
    **dict.fromkeys(["true_initial_cost", "true_final_cost"], float | None),
    **dict.fromkeys(["rollouts", "counted", "aborted", "excluded"], int),
    "curve": list[float | None],
}


def stored_summary(run: Run) -> Summary:
    """The last summary that was written, as it stands; empty before the first."""
    path = run.path / "summary.json"
    return {"format_version": FORMAT_VERSION, **read_json(path, _SUMMARY)} if path.exists() else {}


def lost_rollouts(run: Run) -> str:
    """Says so if the run's other files show rollouts whose folders are gone."""
    stored, count = stored_summary(run), len(run.records)
    finished_with = stored["rollouts"] if stored.get("finished") else 0
    if finished_with > count or run.policy_file(count + 1).exists():
        return f"{run.bag(count)} is missing, and any after it: put the rollouts back"
    return ""


def stored_status(run: Run) -> RunStatus:
    """What the records do not tell, from `progress.json` or, in format 1, from the summary."""
    stored, path = stored_summary(run), run.path / "progress.json"
    if loss := lost_rollouts(run):
        raise RecordError(loss)
    stored = read_json(path, _STATUS) if path.exists() else stored
    if not stored and run.records:
        raise RecordError(f"{run.path} has lost its summary.json, which alone counted its falls")
    run_status = RunStatus(**{key: value for key, value in stored.items() if key in _STATUS})
    whole = len(run.ledger().counted) == len(run.counted) >= run_status.expected_rollouts
    return run_status._replace(finished=run_status.finished and whole)


def current_summary(run: Run) -> Summary:
    """The summary, computed afresh from what is stored."""
    summary = summarise(run.records, run.plant, run.config.learning, stored_status(run))
    verdict, before = summary["verdict"], stored_summary(run).get("verdict")
    if verdict and before and verdict["keeps_learned"] != before.get("keeps_learned"):
        # Format 1 averaged aborts into its costs.
        kept = run.policy_file(kept_rollout(run.records, summary)).relative_to(run.path)
        verdict["text"] += f" It is {kept}: policy.json holds the other, by an earlier verdict."
    return {"format_version": FORMAT_VERSION, **summary}


def is_complete(run: Run) -> bool:
    """Whether the run is finished, and nothing remains to be written."""
    written = ("summary.json", "policy.json", "report.html")
    return stored_status(run).finished and all((run.path / name).exists() for name in written)


def save_summary(run: Run, summary: Summary) -> None:
    """Write the summary and, before it, the best policy known."""
    kept, config = kept_rollout(run.records, summary), run.config
    # A policy for a fitted robot may break the limits on the first model.
    if kept:
        with contextlib.suppress(ConfigError):  # No fit may have been offered yet.
            config = load([run.path / "robot.yaml"], base=config)
    policy = carried_over(run.policy(kept), run.config.robot, config.robot)
    save_policy(run.path / "policy.json", policy, config)
    write_json(run.path / "progress.json", {key: summary[key] for key in _STATUS})
    write_json(run.path / "summary.json", summary, sealed=False)


def save_model(run: Run, robot: dict[str, Any] | None) -> None:
    """Write the fitted robot as a configuration file, or withdraw one that has since failed."""
    path = run.path / "robot.yaml"
    if robot:
        write_atomically(path, run.config.robot_file(robot, run.plant != "hardware"))
    else:
        path.unlink(missing_ok=True)
