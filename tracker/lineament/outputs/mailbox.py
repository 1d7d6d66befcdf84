"""Handing work to a thread that may be slow, without ever waiting for it."""

import threading
from typing import Generic, TypeVar

Item = TypeVar("Item")


class Mailbox(Generic[Item]):
    """It holds only the newest item."""

    def __init__(self) -> None:
        self.is_closed = False
        self._item: Item | None = None
        self._changed = threading.Condition()

    def put(self, item: Item) -> None:
        with self._changed:
            self._item = item
            self._changed.notify()

    def take(self, timeout: float | None = None) -> Item | None:
        """None if the time is up, or if it is closed and empty."""
        with self._changed:
            self._changed.wait_for(lambda: self._item is not None or self.is_closed, timeout)
            item = self._item
            self._item = None
            return item

    def close(self) -> None:
        with self._changed:
            self.is_closed = True
            self._changed.notify()
