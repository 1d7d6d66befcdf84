"""Slow work off the GUI thread, with its result brought back."""

import contextlib
import threading
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, Signal

from lineament.errors import LineamentError


class _Call(QObject):
    _ended = Signal(object, object)

    def __init__(
        self,
        owner: QObject,
        work: Callable[[], Any],
        done: Callable[[Any], None],
        failed: Callable[[str], None] | None,
    ) -> None:
        super().__init__(owner)
        self._work, self._done, self._failed = work, done, failed
        self._ended.connect(self._deliver)

    def run(self) -> None:
        value = error = None
        try:
            value = self._work()
        except LineamentError as raised:
            error = str(raised)
        with contextlib.suppress(RuntimeError):  # the owner has gone meanwhile
            self._ended.emit(value, error)

    def _deliver(self, value: Any, error: str | None) -> None:
        self.deleteLater()
        if error is None:
            self._done(value)
        elif self._failed:
            self._failed(error)


def in_background(
    owner: QObject,
    work: Callable[[], Any],
    done: Callable[[Any], None],
    failed: Callable[[str], None] | None = None,
) -> threading.Thread:
    thread = threading.Thread(
        target=_Call(owner, work, done, failed).run, name="lineament-background"
    )
    thread.start()
    return thread
