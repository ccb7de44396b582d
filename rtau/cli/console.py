"""The progress bar that commands draw on standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rtau.results import Progress, silent


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """One bar that follows the work from stage to stage. Outside a terminal it draws nothing."""
    if not sys.stderr.isatty():
        yield silent
        return
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )

    def show(stage: str, done: int, total: int | None) -> None:
        is_new_stage = not bar.tasks or bar.tasks[0].description != stage
        if is_new_stage:
            for task in bar.task_ids:
                bar.remove_task(task)
            bar.add_task(stage, total=total)
        if total:
            total = max(total, done)  # a file's header can promise too few frames
        bar.update(bar.task_ids[0], completed=done, total=total)

    with bar:
        yield show
