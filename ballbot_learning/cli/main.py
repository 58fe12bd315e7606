"""The `ballbot` command. A subcommand imports what it needs only when it runs."""

import argparse
import contextlib
import json
import os
import sys

from ballbot_learning.bringup.options import ONE_THREAD
from ballbot_learning.cli import (
    commission,
    compare,
    drive,
    execute,
    export,
    go,
    learn,
    monitor,
    plan,
    replay,
    report,
    send,
)
from ballbot_learning.errors import BallbotError

COMMANDS = (
    plan,
    learn,
    execute,
    drive,
    go,
    send,
    commission,
    monitor,
    replay,
    report,
    export,
    compare,
)
INTERRUPTED = 130
"""The exit code after Ctrl-C, as shells have it."""


def main(arguments: list[str] | None = None) -> int:
    """Run one subcommand, and return the exit code.

    A subcommand fills `result` as it goes, so that `--json` has something to say after an error.
    """
    os.environ.update(ONE_THREAD | dict(os.environ))
    parser = argparse.ArgumentParser(
        prog="ballbot", description="Teach a ball-balancing robot a better manoeuvre, and drive it."
    )
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in COMMANDS:
        name = command.__name__.rpartition(".")[2]
        summary = (command.__doc__ or "").partition(": ")[2]
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        command.add_arguments(subparser)
        subparser.add_argument("--json", action="store_true", help="print one JSON object")
        subparser.set_defaults(subcommand=command)
    options = parser.parse_args(arguments)

    result: dict[str, object] = {}
    try:
        with contextlib.redirect_stdout(sys.stderr):  # A plug-in may print.
            text, code = options.subcommand.run(options, result), 0
    except (BallbotError, OSError) as error:
        result["error"] = str(error)
        if isinstance(error, OSError) and error.filename:
            result["error"] = f"cannot use {error.filename}: {error.strerror}"
        print(f"error: {result['error']}", file=sys.stderr)
        text, code = "", 1
    except KeyboardInterrupt:
        result["error"], text, code = "interrupted", "", INTERRUPTED
    if options.json or text:
        print(json.dumps(result) if options.json else text)
    return code


if __name__ == "__main__":
    sys.exit(main())
