"""Arguments that several subcommands take."""

import argparse
import dataclasses
import math
from collections.abc import Collection
from pathlib import Path
from typing import Any

from ballbot_learning.bringup.options import Options

JsonOutput = dict[str, Any]


def add_options(parser: argparse.ArgumentParser, names: Collection[str]) -> None:
    """Add some of an experiment's options."""
    for option in dataclasses.fields(Options):
        if option.name not in names:
            continue
        flag = "--" + option.name.replace("_", "-")
        about = option.metadata
        if about["kind"] is bool:
            action = argparse.BooleanOptionalAction if option.default else "store_true"
            parser.add_argument(flag, action=action, default=option.default, help=about["meaning"])
        elif option.default == ():
            parser.add_argument(
                flag, action="append", type=path, default=[], metavar="PATH", help=about["meaning"]
            )
        else:
            kind = path if about["kind"] is Path else about["kind"]
            parser.add_argument(
                flag,
                type=kind,
                default=option.default,
                choices=about["choices"],
                help=about["meaning"],
            )


def add_namespace(parser: argparse.ArgumentParser) -> None:
    """Add the namespace of nodes that are already running."""
    parser.add_argument(
        "--namespace", default="/", help="the nodes' namespace; /sim for a simulation (default: /)"
    )


def options_from(arguments: argparse.Namespace, **fixed: Any) -> Options:
    """The experiment's options among the parsed arguments."""
    names = {option.name for option in dataclasses.fields(Options)}
    given: dict[str, Any] = {
        k: tuple(v) if isinstance(v, list) else v for k, v in vars(arguments).items() if k in names
    }
    return Options(**given | fixed)


def path(text: str) -> Path:
    """A path as a user types it."""
    return Path(text).expanduser()


def count(text: str) -> int:
    """A whole number from 1 to 1000."""
    if not (text.isdecimal() and 1 <= int(text) <= 1000):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 to 1000")
    return int(text)


def finite(text: str) -> float:
    """A finite number."""
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number
