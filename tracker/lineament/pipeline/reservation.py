"""A run's hold on its files: locking them, and deciding what becomes of those that exist."""

import contextlib
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

import filelock

from lineament.errors import OutputError
from lineament.outputs.files import (
    check_free,
    errors_of_writing,
    is_special,
    replace_file,
    unused,
)
from lineament.outputs.table import OUTPUTS
from lineament.pipeline import sidecar
from lineament.pipeline.loading import TrackerInfo
from lineament.pipeline.request import Request
from lineament.pipeline.sidecar import Record, read_sidecar, sidecar_path, write_sidecar
from lineament.sources.frames import Source


class Reservation:
    """Building one raises `OutputError` if the run would lose a file. Release it when done.

    A new file is written under its own name, so that a killed run leaves it. Files that replace
    others are written as drafts, `NAME.unfinished.EXT`, and get their names only once whole.
    """

    def __init__(
        self, source: Source, tracker: TrackerInfo, request: Request, inputs: list[Path]
    ) -> None:
        self.working_paths = dict(request.paths)
        """Where each output is to be written. Those that an earlier run finished are left out."""
        self.finished_earlier: Record | None = None
        """The sidecar of that run, if there was one."""
        self._request = request
        self._drafted: set[str] = set()
        self._earlier: Record | None = None
        self._description: Record = {}
        overwrite = request.options.overwrite
        for path in request.files.values():
            check_free(path, inputs, overwrite=overwrite or not is_special(path))
        ordinary = {name: path for name, path in request.files.items() if not is_special(path)}
        # Labels see to what they have already; the sidecar speaks for all the other files.
        self._files = {name: path for name, path in ordinary.items() if not OUTPUTS[name].is_labels}

        with ExitStack() as locks:
            for path in ordinary.values():
                locks.enter_context(_locked(path))
            self._anchor = self._choose_anchor()
            """The output that the sidecar is named after."""
            if self._anchor:
                self._earlier = read_sidecar(self._files[self._anchor])
                files = list(self._files.values())
                self._description = sidecar.describe(source, tracker, request, files)
            if not overwrite:
                self._settle_with_earlier_run()
            elif any(map(os.path.exists, ordinary.values())):
                self._draft(ordinary)
            if request.all_or_nothing:
                self._draft(name for name, path in ordinary.items() if not os.path.exists(path))
            self._locks = locks.pop_all()

    def _choose_anchor(self) -> str | None:
        for name in self._files:
            if OUTPUTS[name].has_sidecar:
                return name
        for name, path in self._files.items():
            if self._request.resumable or read_sidecar(path):
                return name
        return None

    def _settle_with_earlier_run(self) -> None:
        """Skip what it finished, do again what it did not, and refuse to replace anything else."""
        earlier = self._earlier
        if self._anchor and earlier is None:
            path = sidecar_path(self._files[self._anchor])
            if os.path.exists(path):
                raise OutputError(f"{path} exists already, and is not Lineament's.")
        existing = [path for path in self._files.values() if os.path.exists(path)]
        if not existing:
            return
        if earlier is None or self._description["source_stamp"] is None:
            check_free(existing[0], [], overwrite=False)
        elif not earlier.get("finished") and self._is_of_same_source(earlier):
            for path in existing:
                with errors_of_writing(path):
                    path.rename(_unfinished_name(path))
        elif self._was_being_redone(earlier):
            self._draft(self._files)
        else:
            self._require_same_work(earlier, existing)
            if len(existing) < len(self._files):
                self._draft(self._files)
            else:
                self.finished_earlier = earlier
                for name in self._files:
                    del self.working_paths[name]

    def _is_of_same_source(self, earlier: Record) -> bool:
        return earlier["source_stamp"] == self._description["source_stamp"]

    def _was_being_redone(self, earlier: Record) -> bool:
        """Whether this very work was begun under `--overwrite`, and cut short."""
        redo = earlier.get("redo")
        return isinstance(redo, dict) and not sidecar.difference(redo, self._description)

    def _require_same_work(self, earlier: Record, existing: list[Path]) -> None:
        advice = "choose another name, or give --overwrite"
        if how := sidecar.difference(earlier, self._description):
            raise OutputError(f"{existing[0]} exists already, made {how}: {advice}.")
        fingerprints = earlier.get("files")
        for path in existing:
            known = fingerprints.get(path.name) if isinstance(fingerprints, dict) else None
            with errors_of_writing(path):
                if known != sidecar.fingerprint(path):
                    raise OutputError(f"{path} has changed since it was made: {advice}.")

    def _draft(self, names: Iterable[str]) -> None:
        for name in names:
            path = self._request.paths[name]
            beside = path.resolve() if path.is_symlink() else path
            self.working_paths[name] = _unfinished_name(beside)
            self._drafted.add(name)

    def begin(self, account: Record) -> None:
        """Call it before the first write, so that what a killed run leaves says what it is."""
        if self._anchor is None or self.finished_earlier:
            return
        if self._anchor in self._drafted and self._earlier and not self._request.all_or_nothing:
            write_sidecar(self._files[self._anchor], self._earlier | {"redo": self._description})
        self._write_sidecar(self.working_paths[self._anchor], account, finished=False)

    def finish(self, account: Record) -> None:
        """The files are whole: give the drafts their names, and say so in the sidecar."""
        draft_sidecar = self._draft_sidecar()
        for name in self._drafted:
            if os.path.exists(self.working_paths[name]):
                replace_file(self.working_paths[name], self._request.paths[name])
                self.working_paths[name] = self._request.paths[name]
        self._drafted.clear()
        if self._anchor and not self.finished_earlier:
            self._write_sidecar(self._files[self._anchor], account, finished=True)
        if draft_sidecar:
            draft_sidecar.unlink(missing_ok=True)

    def abandon(self, account: Record) -> None:
        """The files are not whole. Whatever they were to replace stays."""
        if self._request.all_or_nothing:
            if draft_sidecar := self._draft_sidecar():
                draft_sidecar.unlink(missing_ok=True)
            for name in self._drafted:
                self.working_paths.pop(name).unlink(missing_ok=True)
        elif self._anchor and not self.finished_earlier:
            with contextlib.suppress(OutputError):  # the disk may be full; it says unfinished still
                self._write_sidecar(self.working_paths[self._anchor], account, finished=False)

    def release(self) -> None:
        self._locks.close()

    def _draft_sidecar(self) -> Path | None:
        if self._anchor in self._drafted:
            return sidecar_path(self.working_paths[self._anchor])
        return None

    def _write_sidecar(self, output: Path, account: Record, finished: bool) -> None:
        record = self._description | {"finished": finished} | account
        if finished and record["source_stamp"]:  # no other run can be taken up again
            made = filter(os.path.isfile, self._files.values())
            with errors_of_writing(sidecar_path(output)):
                record["files"] = {path.name: sidecar.fingerprint(path) for path in made}
        write_sidecar(output, record)


def _unfinished_name(path: Path) -> Path:
    return unused(path.with_stem(f"{path.stem}.unfinished"))


@contextlib.contextmanager
def _locked(path: Path) -> Iterator[None]:
    """The system frees the lock of a process that dies, so none is ever stale."""
    real = path.resolve()
    lock_path = real.with_name(f".{real.name}.lock")
    lock = filelock.FileLock(lock_path, timeout=0, thread_local=False)
    with errors_of_writing(path):
        real.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except filelock.Timeout:
            raise OutputError(f"Another run is writing {path} now.") from None
    try:
        yield
    finally:
        with contextlib.suppress(OSError):  # on Windows, the release removes it
            lock_path.unlink()
        lock.release()
