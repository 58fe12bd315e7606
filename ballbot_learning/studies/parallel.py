"""Running independent jobs on all cores."""

import multiprocessing
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from typing import Any, TypeVar

T = TypeVar("T")
Reporter = Callable[[str, int, int], None]
"""Hears what is being done, how many jobs have finished, and how many there are."""


def run_all(
    job: Callable[..., T], arguments: Sequence[tuple[Any, ...]], label: str, report: Reporter
) -> list[T]:
    """The result of `job` for each tuple of arguments, in their order."""
    pool = ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn"))
    try:
        futures = [pool.submit(job, *each) for each in arguments]
        report(label, 0, len(futures))
        for done, future in enumerate(as_completed(futures), 1):
            future.result()
            report(label, done, len(futures))
        return [future.result() for future in futures]
    finally:
        pool.shutdown(cancel_futures=True)
