"""Creating an output file without ever replacing one unasked, or losing one on the way."""

import contextlib
import io
import itertools
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path

from lineament.errors import OutputError


class OutputFile:
    """A new file, created by the first write. A write is whole or undone.

    It is unbuffered, so that a crash loses nothing that was written.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = str(path)
        self.failure: OutputError | None = None
        self._opened: io.FileIO | None = None

    @property
    def _file(self) -> io.FileIO:
        if self._opened is None:
            with errors_of_writing(self.path):
                self.path.parent.mkdir(parents=True, exist_ok=True)
                self._opened = io.FileIO(self.path, "w" if is_special(self.path) else "x")
        return self._opened

    def write(self, data: bytes) -> int:
        if self.failure:  # a muxer that went on to patch its header would spoil what is there
            raise self.failure
        written = 0
        try:
            with errors_of_writing(self.path):
                while written < len(data):
                    written += self._file.write(data[written:])
        except OutputError as error:
            if written:
                with contextlib.suppress(OSError):
                    self._file.truncate(self._file.tell() - written)
            self.failure = error
            raise
        return written

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def tell(self) -> int:
        return self._file.tell()

    def close(self) -> None:
        """A file that nothing could be written to is removed."""
        if self._opened is None:
            return
        self._opened.close()
        with contextlib.suppress(OSError):
            if self.path.is_file() and self.path.stat().st_size == 0:
                self.path.unlink()


@contextlib.contextmanager
def errors_of_writing(path: Path) -> Iterator[None]:
    """Turns the system's errors into messages that name `path`."""
    try:
        yield
    except OSError as error:
        if isinstance(error, FileExistsError) and os.path.lexists(path):
            raise OutputError(f"{path} exists already.") from error
        raise OutputError(f"Cannot write {path}: {error.strerror}.") from error


def is_special(path: Path) -> bool:
    """A device or a pipe. It is written as it is, and never locked, moved or replaced."""
    return os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))


def write_file(path: Path, data: bytes, overwrite: bool = False) -> None:
    """All of `data` or, on failure, what was there before."""
    if not (overwrite and os.path.isfile(path)):
        with contextlib.closing(OutputFile(path)) as file:
            file.write(data)
        return
    draft = path.resolve().with_name(f".{uuid.uuid4().hex}.part")
    try:
        with errors_of_writing(path):
            draft.write_bytes(data)
        replace_file(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def write_numbered(path: Path, data: bytes) -> Path:
    """Write under `path` or the first free name like it, whoever else is writing there."""
    while True:
        free = unused(path)
        try:
            write_file(free, data)
        except OutputError as error:
            was_taken_meanwhile = isinstance(error.__cause__, FileExistsError)
            if not (was_taken_meanwhile and os.path.lexists(free)):
                raise
        else:
            return free


def replace_file(new: Path, old: Path) -> None:
    """In one step. `old` keeps its permissions and, if it is a link, stays one."""
    with errors_of_writing(old):
        with contextlib.suppress(OSError):  # it may not exist, or its disk may have no permissions
            shutil.copymode(old, new)
        new.replace(old.resolve())


def check_free(path: Path, inputs: Iterable[Path], overwrite: bool) -> None:
    """Refuse an output that would replace an input or, unasked, anything else."""
    if not os.path.exists(path):
        return
    if any(os.path.exists(other) and path.samefile(other) for other in inputs):
        raise OutputError(f"{path} is an input, and will not be overwritten.")
    if path.is_dir():
        raise OutputError(f"{path} is a folder: give a file's name.")
    if not overwrite:
        raise OutputError(f"{path} exists already: choose another name, or give --overwrite.")


def numbered(path: Path) -> Iterator[Path]:
    """`path`, then `name-2`, `name-3` and so on."""
    yield path
    for number in itertools.count(2):
        yield path.with_stem(f"{path.stem}-{number}")


def unused(path: Path) -> Path:
    """The first of the `numbered` names that is not taken."""
    return next(name for name in numbered(path) if not os.path.lexists(name))


def check_writable(folder: Path) -> None:
    """Make the folder, and fail now if what takes long to make could not be saved in it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise OutputError(f"Cannot write in {folder}: {error.strerror}.") from error
