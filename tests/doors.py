"""The three ways from a source to files, behind one call, and a session with no window."""

import csv
import functools
import io
import json
import queue
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from typing import NamedTuple

import lineament
from helpers import wait_until
from lineament.errors import LineamentError, message_of
from lineament.outputs.base import Options
from lineament.pipeline.export import Export
from lineament.pipeline.loading import load_tracker
from lineament.pipeline.player import Playback
from lineament.pipeline.request import Request
from lineament.pipeline.run import Report
from lineament.pipeline.session import Listener, Session
from lineament.settings import Settings
from lineament_app.cli.main import main

ON_CPU = Settings(device="cpu")


class Ended(NamedTuple):
    failed: bool
    said: str


@functools.cache
def tracker_info():
    return load_tracker(ON_CPU)[1]


def rows_of(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def sidecar_of(path):
    return json.loads(Path(f"{path}.json").read_text())


def times_of(path):
    return [frame.time for frame in lineament.open_source(path)]


def names_in(folder):
    return sorted(path.name for path in Path(folder).iterdir())


def command(*arguments):
    """Runs `lineament` in this process, and returns its status and its messages."""
    with redirect_stderr(io.StringIO()) as said:
        try:
            main(list(map(str, arguments)))
        except SystemExit as ended:
            return ended.code, said.getvalue()
    raise AssertionError("a command always exits")


class WatchedSession:
    """A session, and all that it has told its listener."""

    def __init__(self, settings=ON_CPU):
        self.results = []
        self.errors = []
        self.reports = queue.Queue()
        listener = Listener(self.results.append, lambda: None, self.errors.append, self.reports.put)
        self.session = Session(settings, listener)
        self.session.configure(settings)
        wait_until(lambda: not self.status.loading)

    @property
    def status(self):
        return self.session.status()

    def open_paused(self, path):
        """Rest on the first frame."""
        self.results.clear()
        self.session.open(lambda: lineament.open_source(path))
        wait_until(lambda: self.results)
        self.session.set_paused(True)
        self.seek(0)

    def seek(self, time):
        seen = len(self.results)
        self.session.seek(time)
        wait_until(lambda: len(self.results) > seen and self.results[-1].frame.time <= time)
        self.settle()

    def after(self, act):
        """The paused frame's result, fitted again after a command."""
        seen = len(self.results)
        act()
        wait_until(lambda: len(self.results) > seen and not self.status.loading)
        self.settle()
        return self.results[-1]

    def settle(self):
        """Wait until the tracker's thread has done all that it was given."""
        done = queue.Queue()
        wait_until(lambda: not self.session._inbox._frames)
        self.session._post(done.put, None)
        done.get(timeout=60)

    def stop_recording(self):
        self.session.stop_recording()
        return self.reports.get(timeout=60)


@contextmanager
def watched_session(settings=ON_CPU):
    watched = WatchedSession(settings)
    try:
        yield watched
    finally:
        watched.session.close()


def _ended(report):
    error = [message_of(report.error)] if report.error else []
    said = [*error, *report.damage, *report.losses, *report.notes]
    return Ended(failed=bool(report.error or report.damage), said="\n".join(said))


def command_line(source, paths, max_faces=64, **options):
    flags = [f"--{name.replace('_', '-')}" for name, on in options.items() if on]
    outputs = [word for name, path in paths.items() for word in (f"--{name}", path)]
    settings = ["--device", "cpu", "--max-faces", max_faces]
    status, said = command("track", source, *outputs, *flags, *settings)
    return Ended(failed=status != 0, said=said)


def export(source, paths, max_faces=64, **options):
    request = Request(paths=paths, options=Options(**options))
    settings = Settings(device="cpu", max_faces=max_faces)
    return _ended(Export(str(source), settings, request, lambda _: None).run())


def recording(source, paths, max_faces=64, **options):
    """The window's recording, from the first frame to the last."""
    with watched_session(Settings(device="cpu", max_faces=max_faces)) as watched:
        watched.open_paused(source)
        request = Request(paths=paths, options=Options(**options))
        watched.session.start_recording(request, follows_look=False)
        watched.settle()
        if watched.errors:
            return _ended(Report(error=LineamentError(watched.errors[0])))
        watched.session.set_paused(False)
        wait_until(lambda: watched.status.playback is Playback.PAUSED)
        watched.settle()
        return _ended(watched.stop_recording())


DOORS = [command_line, recording, export]
