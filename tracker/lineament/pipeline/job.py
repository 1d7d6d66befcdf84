"""Tracking one source from its start to its end, into a run."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path
from time import perf_counter

from lineament.finding.background_search import BackgroundSearch
from lineament.outputs.table import OUTPUTS, Kind
from lineament.pipeline.run import Report, Run
from lineament.result import Result, track_frame
from lineament.sources.frames import Frame, Source
from lineament.sources.images import Stills
from lineament.tracker import Tracker

# Enough frames ahead for decoding to go on while the tracker searches.
_READ_AHEAD_BYTES = 9 << 20
_FEWEST_FRAMES_AHEAD = 2
_MOST_FRAMES_AHEAD = 8


def run_job(
    run: Run, tracker: Tracker, listen: Callable[[Result], None], stop: threading.Event
) -> Report:
    """However it ends, the run is closed. A live source has no end but `stop`."""
    try:
        source = _what_is_left(run)
        reached_end = source is None or _track(source, run, tracker, listen, stop)
    except Exception as error:
        return run.close(whole=False, error=error)
    return run.close(whole=reached_end or run.source.live)


def _what_is_left(run: Run) -> Source | None:
    source = run.source
    needed = [path for path in source.paths if run.needs(path)]
    if len(needed) == len(source.paths):
        return source
    if not needed:
        return None
    stills = Stills(Path(source.name), only=needed)
    stills.problems = source.problems
    return stills


def _track(
    source: Source,
    run: Run,
    tracker: Tracker,
    listen: Callable[[Result], None],
    stop: threading.Event,
) -> bool:
    """False if it was stopped."""
    # Whoever receives a live output expects a file at its own speed.
    paced = any(OUTPUTS[name].kind is Kind.UDP for name in run.request.streams)
    with ExitStack() as stack:
        tracker.background = None
        if source.live:
            tracker.background = stack.enter_context(closing(BackgroundSearch()))
        tracker.reset()
        began = None
        for frame in stack.enter_context(closing(_frames(source))):
            began = began or perf_counter()
            early = began + frame.time - perf_counter() if paced else 0
            if stop.wait(max(0, early)):
                return False
            result = track_frame(tracker, frame, run.needs_trace)
            run.write(result)
            listen(result)
    return True


def _frames(source: Source) -> Generator[Frame, None, None]:
    """A file is decoded on another thread, a few frames ahead of the tracker."""
    frames: Iterator[Frame] = source.frames()
    if source.live:
        yield from frames
        return
    with ThreadPoolExecutor(1, "lineament-decode") as decoder:
        ahead = deque([decoder.submit(next, frames, None)])
        while frame := ahead.popleft().result():
            affordable = _READ_AHEAD_BYTES // frame.image.nbytes
            wanted = min(max(affordable, _FEWEST_FRAMES_AHEAD), _MOST_FRAMES_AHEAD)
            while len(ahead) < wanted:
                ahead.append(decoder.submit(next, frames, None))
            yield frame
