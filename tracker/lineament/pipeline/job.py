"""Tracking one source from its start to its end, into a run."""

import threading
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from time import perf_counter

from lineament.outputs.table import OUTPUTS
from lineament.pipeline.playthrough import play_through
from lineament.pipeline.run import Report, Run
from lineament.result import Result
from lineament.sources.frames import Source
from lineament.sources.images import Stills
from lineament.tracker import Tracker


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
    paced = any(OUTPUTS[name].is_live for name in run.request.streams)
    results = play_through(source, tracker, run.request.span, run.needs_trace, run.needs_colour)
    origin = None
    with closing(results):
        for result in results:
            if origin is None:
                origin = perf_counter() - result.frame.time
            early = origin + result.frame.time - perf_counter() if paced else 0
            if stop.wait(max(0, early)):
                return False
            run.write(result)
            listen(result)
    return True
