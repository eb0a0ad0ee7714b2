"""A bar on standard error, when that is a terminal."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    import rich.progress

Task = TypeVar("Task")


class Progress:
    def __init__(self, bar: "rich.progress.Progress | None" = None) -> None:
        self._bar = bar

    def start(self, step: str) -> None:
        if self._bar:
            for task in self._bar.task_ids:
                self._bar.remove_task(task)
            self._bar.add_task(step, total=None)

    def update(self, done: int, total: int) -> None:
        if self._bar:
            self._bar.update(self._bar.task_ids[0], completed=done, total=total)

    def through(self, tasks: Sequence[Task], part: int = 0, parts: int = 1) -> Iterator[Task]:
        """The tasks of one of a step's `parts`, moving the bar as they are taken."""
        for done, task in enumerate(tasks, part * len(tasks)):
            self.update(done, parts * len(tasks))
            yield task


@contextmanager
def progress_bar(wanted: bool) -> Iterator[Progress]:
    if not (wanted and sys.stderr.isatty()):
        yield Progress()
        return
    from rich import console, progress

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=console.Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        yield Progress(bar)
