"""Slow work off the GUI thread, with its result brought back."""

import contextlib
import threading
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, Signal

from lineament.errors import message_of

Done = Callable[[Any], None]
Failed = Callable[[str], None]


class Background(QObject):
    """Each piece of work gets a thread. Its outcome is handed over on the GUI thread."""

    _ended = Signal(object, object)

    def __init__(self, owner: QObject) -> None:
        super().__init__(owner)
        self._threads: list[threading.Thread] = []
        self._ended.connect(self._hand_over)

    def start(self, work: Callable[[], Any], done: Done, failed: Failed | None = None) -> None:
        thread = threading.Thread(
            target=self._run, args=(work, done, failed), name="lineament-background"
        )
        self._threads = [*filter(threading.Thread.is_alive, self._threads), thread]
        thread.start()

    def wait(self) -> None:
        for thread in self._threads:
            thread.join()

    def _run(self, work: Callable[[], Any], done: Done, failed: Failed | None) -> None:
        outcome: tuple[Done | None, Any]
        try:
            outcome = done, work()
        except Exception as error:
            outcome = failed, message_of(error)
        with contextlib.suppress(RuntimeError):  # the owner has gone meanwhile
            self._ended.emit(*outcome)

    def _hand_over(self, receiver: Done | None, value: Any) -> None:
        if receiver:
            receiver(value)
