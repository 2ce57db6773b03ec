"""How long work reports the share that is done and the stage that it has reached."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from .terminal import printable

Progress = Callable[[float, str], None]


def ignore_progress(share: float, stage: str) -> None:
    """The report of work that nobody watches."""


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A report that draws a bar on standard error, if that is a terminal."""
    from rich.console import Console
    from rich.progress import (
        BarColumn,
        Progress as Bar,
        TaskProgressColumn,
        TextColumn,
        TimeElapsedColumn,
    )

    console = Console(stderr=True)
    stage = TextColumn("{task.description}", markup=False)
    columns = BarColumn(), TaskProgressColumn(), TimeElapsedColumn(), stage
    visible = console.is_terminal or console.is_jupyter
    with Bar(*columns, console=console, transient=True, disable=not visible) as bar:
        task = bar.add_task("starting", total=1)
        yield lambda share, stage: bar.update(task, completed=share, description=printable(stage))
