"""The search on a thread of its own, so that a live frame never waits for it."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from lineament.finding.detector import Proposal
from lineament.finding.search import Search, SearchRequest

_CHECKS_PER_FRAME = 3
_STALE = 1.0  # seconds


class BackgroundSearch:
    """Proposals come a frame or more late, which a fit from a box forgives. Close it when done."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "lineament-search")
        self._search = self._thread.submit(Search)
        self._job: Future[list[Proposal]] | None = None
        self._found: deque[Proposal] = deque()
        self._found_at, self._afresh = 0.0, False

    def proposals(self, situation: SearchRequest) -> Iterator[Proposal]:
        if self._job and self._job.done():
            self._found.extend(self._job.result())
            self._job = None
        self._afresh |= situation.afresh
        if self._afresh or situation.clock - self._found_at > _STALE:
            self._found.clear()
        if not self._job and not self._found:
            self._job = self._thread.submit(self._look, situation._replace(afresh=self._afresh))
            self._found_at, self._afresh = situation.clock, False
        for _ in range(min(len(self._found), _CHECKS_PER_FRAME)):
            yield self._found.popleft()

    def _look(self, situation: SearchRequest) -> list[Proposal]:
        return list(self._search.result().proposals(situation))

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)
