"""The progress bar."""

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn


def progress_bar(separator: str = "/") -> Progress:
    """A bar on standard error, above which other lines scroll. It counts M `separator` N."""
    columns = (
        TextColumn("{task.description}"),
        BarColumn(),
        MofNCompleteColumn(separator),
        TimeElapsedColumn(),
    )
    console = Console(stderr=True, highlight=False)
    return Progress(
        *columns, console=console, refresh_per_second=4, disable=not console.is_terminal
    )
