"""Creating an output file without ever replacing one unasked."""

import contextlib
import itertools
import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from lineament.errors import OutputError


class OutputFile:
    """Unbuffered, so that a crash loses nothing that was written. A write is whole or undone."""

    def __init__(self, path: Path, overwrite: bool = False) -> None:
        self.path, self.name = path, str(path)
        self.failure: OutputError | None = None
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._file = path.open("wb" if overwrite else "xb", buffering=0)
        except OSError as error:
            taken = os.path.lexists(path) and not overwrite
            raise OutputError(
                f"{path} exists already." if taken else self._cannot(error)
            ) from error

    def write(self, data: bytes) -> int:
        if self.failure:  # a muxer that went on to patch its header would spoil what is there
            raise self.failure
        written = 0
        try:
            while written < len(data):
                written += self._file.write(data[written:])
        except OSError as error:
            with contextlib.suppress(OSError):
                if written:
                    self._file.truncate(self._file.tell() - written)
            self.failure = OutputError(self._cannot(error))
            raise self.failure from error
        return written

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def tell(self) -> int:
        return self._file.tell()

    def close(self) -> None:
        self._file.close()

    def _cannot(self, error: OSError) -> str:
        return f"Cannot write {self.path}: {error.strerror}."


def write_file(path: Path, data: bytes, overwrite: bool = False) -> None:
    with contextlib.closing(OutputFile(path, overwrite)) as file:
        file.write(data)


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


def unused(path: Path) -> Path:
    """`path` or, if that is taken, the first of `name-2`, `name-3` and so on that is not."""
    others = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    return next(name for name in itertools.chain([path], others) if not os.path.lexists(name))


def check_writable(folder: Path) -> None:
    """Make the folder, and fail now if what takes long to make could not be saved in it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise OutputError(f"Cannot write in {folder}: {error.strerror}.") from error
