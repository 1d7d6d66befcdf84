"""Tracking each of a list of sources to its end, some at once. One that fails stops no other."""

import contextlib
import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Protocol

from lineament.errors import StandardOutputError
from lineament.pipeline.job import run_job
from lineament.pipeline.loading import TrackerInfo
from lineament.pipeline.planning import Task
from lineament.pipeline.request import Request
from lineament.pipeline.run import Report, Run
from lineament.result import Result
from lineament.sources import demo
from lineament.sources.frames import Source
from lineament.sources.opening import open_source
from lineament.tracker import Tracker

_SIGNAL_POLL_SECONDS = 0.2  # while a thread waits with no timeout, Windows holds Ctrl-C back


class Outcome(StrEnum):
    DONE = "done"
    SKIPPED = "skipped"
    STOPPED = "stopped"
    FAILED = "failed"


class Watcher(Protocol):
    """It is called on the jobs' threads."""

    def tracking(self, source: Source) -> AbstractContextManager[Callable[[Result], None]]:
        """Entered while a source is tracked. It gives the function that gets each result."""

    def ended(self, outcome: Outcome, report: Report, /) -> None: ...


class Batch:
    def __init__(
        self,
        tasks: list[Task],
        tracker: Tracker,
        info: TrackerInfo,
        watcher: Watcher,
        camera_mode: str | None = None,
        stop: threading.Event | None = None,
    ) -> None:
        self._tasks = tasks
        self._info = info
        self._watcher = watcher
        self._camera_mode = camera_mode
        self._inputs = [Path(task.source) for task in tasks if os.path.isfile(task.source)]
        self._idle_trackers = [tracker]
        self._open_sources: set[Source] = set()
        self._stop = stop or threading.Event()

    def run(self, jobs: int = 1) -> list[Outcome]:
        with ThreadPoolExecutor(jobs, "lineament-job") as pool:
            futures = [pool.submit(self._run_task, task) for task in self._tasks]
            while wait(futures, _SIGNAL_POLL_SECONDS).not_done:
                pass
        return [future.result() for future in futures]

    def stop(self) -> None:
        """Finish the files that are open, and begin no others. Any thread may call this."""
        self._stop.set()
        for source in list(self._open_sources):
            source.close()

    def _run_task(self, task: Task) -> Outcome:
        if self._stop.is_set():
            return Outcome.STOPPED
        try:
            with open_source(task.source, self._camera_mode) as source:
                report = self._track(source, task.request)
        except Exception as error:
            report = Report(error=error)
        if isinstance(report.error, StandardOutputError):
            self.stop()
        outcome = _outcome(report)
        self._watcher.ended(outcome, report)
        return outcome

    def _track(self, source: Source, request: Request) -> Report:
        with contextlib.ExitStack() as stack:
            self._open_sources.add(source)
            stack.callback(self._open_sources.discard, source)
            tracker = self._take_tracker()
            stack.callback(self._idle_trackers.append, tracker)
            listen = stack.enter_context(self._watcher.tracking(source))
            run = Run(source, self._info, request, self._inputs)
            if isinstance(source, demo.Demo) and run.look.overlays and run.look.picture:
                run.look = replace(run.look, caption=demo.CREDIT)
            return run_job(run, tracker, listen, self._stop)

    def _take_tracker(self) -> Tracker:
        try:
            return self._idle_trackers.pop()
        except IndexError:
            return self._info.another_tracker()


def _outcome(report: Report) -> Outcome:
    error = report.error
    if isinstance(error, StandardOutputError) and error.reader_left:
        return Outcome.STOPPED
    if error:
        return Outcome.FAILED
    if not report.whole:
        return Outcome.STOPPED
    if report.damage:
        return Outcome.FAILED
    return Outcome.DONE if report.frames else Outcome.SKIPPED
