"""Messages and progress. They go to standard error, which leaves standard output to results."""

import logging
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TextIO, TypeVar, cast

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

Item = TypeVar("Item")


class _ForgivingStandardError:
    """A terminal that has hung up must not stop the work, or keep its files from being finished."""

    def write(self, text: str) -> int:
        with suppress(OSError):
            sys.stderr.write(text)
        return len(text)

    def flush(self) -> None:
        with suppress(OSError):
            sys.stderr.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(sys.stderr, name)


# No markup: a file called [red].mp4 is text like any other.
console = Console(
    file=cast(TextIO, _ForgivingStandardError()),
    stderr=True,
    markup=False,
    highlight=False,
    emoji=False,
    soft_wrap=True,
)
results = Console(markup=False, highlight=False, emoji=False)


def say(message: str, style: str | None = None) -> None:
    """One line. Control characters, as a file's name may hold, are spelt out."""
    console.print("".join(map(_printable, message)), style=style)


def _printable(character: str) -> str:
    return character if character.isprintable() else character.encode("unicode_escape").decode()


def abandon_standard_output() -> None:
    """After a failed write, or Python would try that write again as it exits, and complain."""
    with suppress(OSError), open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), sys.stdout.fileno())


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
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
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
