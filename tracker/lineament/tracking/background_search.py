"""The search on a thread of its own, so that a live frame never waits for it."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from lineament.tracking.detector import Proposal
from lineament.tracking.search import Search, Situation

_EFFORT = 6.0
_CHECKS_PER_FRAME = 3


class BackgroundSearch:
    """Proposals come a few frames late, which a fit from a box forgives. Close it when done."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "lineament-search")
        self._search = self._thread.submit(Search, _EFFORT)
        self._job: Future[list[Proposal]] | None = None
        self._found: deque[Proposal] = deque()
        self._found_at = 0.0

    def proposals(self, situation: Situation) -> Iterator[list[Proposal]]:
        if self._job and self._job.done():
            self._found.extend(self._job.result())
            self._job = None
        if situation.afresh or situation.clock - self._found_at > 1:
            self._found.clear()
        if not self._job and not self._found:
            # A sweep of everything would hold up the large faces that come first in it.
            self._job = self._thread.submit(self._look, situation._replace(afresh=False))
            self._found_at = situation.clock
        for _ in range(min(len(self._found), _CHECKS_PER_FRAME)):
            yield [self._found.popleft()]

    def _look(self, situation: Situation) -> list[Proposal]:
        return [found for tile in self._search.result().proposals(situation) for found in tile]

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)
