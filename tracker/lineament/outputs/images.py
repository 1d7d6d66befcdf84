"""Annotated pictures in a folder: one for each still, or for each frame of a video."""

import contextlib
import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import cv2

from lineament.drawing.canvas import size_of
from lineament.drawing.composer import Composer
from lineament.errors import OutputError
from lineament.outputs.base import Entry, Target
from lineament.outputs.files import check_free, write_file
from lineament.outputs.threaded import ThreadedSink
from lineament.sources.images import Stills

_LOSSLESS_SUFFIXES = (".png", ".bmp", ".tif", ".tiff", ".ppm", ".gif")


class ImageFolder(ThreadedSink):
    """A picture that is there already is kept, unless we may overwrite."""

    def __init__(self, target: Target) -> None:
        source = target.source
        folder = target.path
        if os.path.exists(folder) and not os.path.isdir(folder):
            raise OutputError(f"{folder} is a file: give a folder for the annotated pictures.")
        if source.paths and os.path.isdir(folder) and folder.samefile(source.name):
            raise OutputError(f"{folder} holds the originals: give the annotated pictures another.")
        self._composer = Composer(target.options.layout)
        self._stems = Counter(path.stem.casefold() for path in source.paths)
        self._is_folder_new = not os.path.exists(folder)
        self._added: list[Path] = []
        self._replaced = 0
        self._kept: set[Path] = set()
        super().__init__(target)

    @property
    def has_written(self) -> bool:
        return bool(self._added or self._replaced)

    def lacks(self, picture: Path) -> bool:
        is_still = isinstance(self.target.source, Stills)
        return not (is_still and self._keeps(self._path_of_still(picture)))

    def close(self) -> None:
        super().close()
        if self._kept:
            self.target.note(
                f"Kept {len(self._kept)} annotated pictures that were in {self.target.path} "
                "already. --overwrite replaces them."
            )

    def discard(self) -> None:
        while self._added:
            self._added.pop().unlink(missing_ok=True)
        if self._is_folder_new:
            with contextlib.suppress(OSError):  # someone else has put a file there
                self.target.path.rmdir()

    def _keeps(self, path: Path) -> bool:
        if os.path.lexists(path) and not self.target.options.overwrite:
            self._kept.add(path)
        return path in self._kept

    def _path_of_still(self, still: Path) -> Path:
        name = still.name if self._stems[still.stem.casefold()] > 1 else still.stem
        suffix = ".png" if still.suffix.lower() in _LOSSLESS_SUFFIXES else ".jpg"
        return self.target.path / f"{name}-annotated{suffix}"

    def _path_of(self, entry: Entry) -> Path:
        if still := entry.result.frame.still:
            return self._path_of_still(still)
        source = self.target.source
        stem = source.paths[0].stem if source.paths else re.sub(r"\W+", "-", source.name)
        return self.target.path / f"{stem}-{entry.number:06}.jpg"

    def _record(self, entries: Iterator[Entry]) -> None:
        options = self.target.options
        for entry in entries:
            self._composer.note(entry.result, entry.time)
            path = self._path_of(entry)
            if self._keeps(path):
                continue
            namesakes = [other for other in self.target.inputs if other.name == path.name]
            check_free(path, namesakes, overwrite=True)
            size = options.layout.size or size_of(entry.result.frame.image)
            image = self._composer.compose(entry.result, entry.look, size)
            is_new = not os.path.lexists(path)
            write_file(path, cv2.imencode(path.suffix, image)[1].tobytes(), options.overwrite)
            if is_new:
                self._added.append(path)
            else:
                self._replaced += 1
