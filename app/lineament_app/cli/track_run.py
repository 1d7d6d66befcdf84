"""`lineament track`: running its tasks, with progress, a summary of each, and a clean stop."""

import os
import signal
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

import cv2

from lineament import Tracker, open_source
from lineament.choices import STEPS
from lineament.errors import LineamentError
from lineament.outputs.senders import FaceOsc, Opentrack
from lineament.outputs.tables import JsonLines
from lineament.pipeline.batch import Task, run_task
from lineament.pipeline.jobs import Sink
from lineament.pipeline.settings import Settings
from lineament.result import Result
from lineament.sources import demo
from lineament.sources.frames import Source
from lineament_app import desktop
from lineament_app.cli.console import progress_bars, say

_INTERRUPTED = 130
_SLOW_START = 2.0  # seconds


class Streams(NamedTuple):
    jsonl: bool
    host: str
    osc_port: int | None
    opentrack_port: int | None


class _Tally:
    def __init__(self) -> None:
        self.frames = self.with_faces = 0
        self.seconds: dict[str, float] = dict.fromkeys(STEPS, 0.0)
        self.began = self.ended = 0.0

    def add(self, result: Result) -> None:
        self.ended = perf_counter()
        self.began = self.began or result.frame.captured
        self.frames += 1
        self.with_faces += bool(result.faces)
        for step, seconds in result.timings.items():
            self.seconds[step] += seconds

    def __str__(self) -> str:
        if not self.frames:
            return "no frames"
        means = ", ".join(
            f"{step} {1e3 * s / self.frames:.2f}" for step, s in self.seconds.items() if s
        )
        rate = self.frames / (self.ended - self.began)
        found = f"a face in {self.with_faces} of {self.frames} frames"
        return f"{found}, at {rate:.0f} fps. Mean ms: {means}"


class TrackRun:
    def __init__(
        self, tasks: list[Task], settings: Settings, streams: Streams, camera_mode: str | None
    ) -> None:
        self._tasks, self._settings = tasks, settings
        self._streams, self._mode = streams, camera_mode
        self._inputs = [Path(task.source) for task in tasks if os.path.isfile(task.source)]
        self._stop, self._local = threading.Event(), threading.local()
        self._progress = progress_bars()
        self._open: set[Source] = set()
        self._spare: list[Tracker] = []

    def run(self, jobs: int) -> int:
        """The exit status."""
        cv2.setNumThreads(1)
        slow = threading.Timer(
            _SLOW_START, say, ["Compiling the kernels. Only a first run does this."]
        )
        slow.start()
        try:
            self._spare.append(self._settings.tracker())
        finally:
            slow.cancel()
        say(f"Tracking with {self._settings.method} on: {self._spare[0].aligner.device}")
        with ExitStack() as stack:
            for number in desktop.STOP_SIGNALS:
                stack.callback(signal.signal, number, signal.signal(number, self._interrupt))
            stack.enter_context(self._progress)
            many = len(self._tasks) > 1
            self._all = self._progress.add_task("All sources", total=len(self._tasks), visible=many)
            with ThreadPoolExecutor(jobs, "lineament-job") as pool:
                futures = [pool.submit(self._run_one, task) for task in self._tasks]
                while wait(futures, 0.2).not_done:  # with no timeout, Windows holds Ctrl-C back
                    pass
        outcomes = Counter(future.result() for future in futures)
        if many:
            say(
                ", ".join(f"{count} {outcome}" for outcome, count in sorted(outcomes.items())) + "."
            )
        return 1 if outcomes["failed"] else _INTERRUPTED if outcomes["stopped"] else 0

    def _interrupt(self, *_: object) -> None:
        self._stop.set()
        for source in list(self._open):
            source.close()

    def _tracker(self) -> Tracker:
        if not hasattr(self._local, "tracker"):
            try:
                self._local.tracker = self._spare.pop()
            except IndexError:
                self._local.tracker = self._settings.tracker()
        return self._local.tracker

    def _run_one(self, task: Task) -> str:
        if self._stop.is_set():
            return "stopped"
        try:
            with open_source(task.source, self._mode) as source, ExitStack() as stack:
                self._open.add(source)
                stack.callback(self._open.discard, source)
                return self._track(source, task, stack)
        except LineamentError as error:
            say(str(error), "red")
            return "failed"
        except BrokenPipeError:  # whoever read our JSON has had enough
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            self._stop.set()
            return "stopped"
        finally:
            self._progress.advance(self._all)

    def _track(self, source: Source, task: Task, stack: ExitStack) -> str:
        outputs, tally = task.outputs, _Tally()
        if isinstance(source, demo.Demo) and outputs.look.layers:
            outputs = replace(outputs, look=replace(outputs.look, caption=demo.CREDIT))
        sinks = [stack.enter_context(closing(sink)) for sink in self._stream_sinks(source)]
        bar = self._progress.add_task(Path(source.name).name, total=source.duration)
        stack.callback(self._progress.remove_task, bar)

        def listen(result: Result) -> None:
            for sink in sinks:
                sink.write(result)
            tally.add(result)
            if tally.frames % 8 == 0 or result.frame.still:
                self._progress.update(bar, completed=result.frame.time)

        paced = bool(self._streams.osc_port or self._streams.opentrack_port)
        try:
            ran = run_task(
                source, outputs, self._settings, self._inputs, self._tracker, listen, self._stop,
                paced=paced, keep_record=len(self._tasks) > 1,
            )  # fmt: skip
        finally:
            if tally.frames:
                say(f"{source.name}: {tally}")
                for path in filter(Path.exists, outputs.files):
                    say(f"Saved {path}")
        if not ran:
            say(
                f"{source.name}: finished by an earlier run, so skipped. --overwrite does it again."
            )
        for problem in source.problems:
            say(problem, "yellow")
        if self._stop.is_set() and not source.live:
            say(f"{source.name}: stopped early.")
            return "stopped"
        return "failed" if source.problems else "done" if ran else "skipped"

    def _stream_sinks(self, source: Source) -> list[Sink]:
        jsonl, host, osc_port, opentrack_port = self._streams
        sinks: list[Sink] = [JsonLines(sys.stdout, source.name)] if jsonl else []
        if osc_port:
            sinks.append(FaceOsc(self._tracker().aligner.model.face_space, host, osc_port))
        if opentrack_port:
            sinks.append(Opentrack(host, opentrack_port))
        return sinks
