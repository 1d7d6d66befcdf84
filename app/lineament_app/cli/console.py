"""Messages and progress. They go to standard error, which leaves standard output to results."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from lineament.errors import InputError

Item = TypeVar("Item")

# No markup: a file called [red].mp4 is text like any other.
console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
results = Console(markup=False, highlight=False, emoji=False)


def say(message: str, style: str | None = None) -> None:
    printable = "".join(
        c if c.isprintable() else c.encode("unicode_escape").decode() for c in message
    )
    console.print(printable, style=style)


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        for line in self.format(record).splitlines():
            say(line, "yellow" if record.levelno >= logging.WARNING else None)


_HANDLER = _Handler()


def show_log() -> None:
    logger = logging.getLogger("lineament")
    logger.setLevel(logging.INFO)
    logger.addHandler(_HANDLER)


def progress_bars() -> Progress:
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    return Progress(
        *columns,
        TimeRemainingColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    )


class Bars:
    """A bar for each loop that the library reports on."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress

    def __call__(self, items: Sequence[Item], description: str, /) -> Iterator[Item]:
        task = self._progress.add_task(description, total=len(items))
        yield from self._progress.track(items, task_id=task)
        self._progress.remove_task(task)


@contextmanager
def bars() -> Iterator[Bars]:
    with progress_bars() as progress:
        yield Bars(progress)


def names_in(text: str, known: Sequence[str], kind: str) -> list[str]:
    """A comma-separated list. `none` is the empty one."""
    names = [name.strip() for name in text.split(",") if name.strip() not in ("", "none")]
    for name in names:
        if name not in known:
            raise InputError(f"There is no {kind} {name!r}: choose from {', '.join(known)}.")
    return list(dict.fromkeys(names))
