"""Animated GIF, WebP, PNG and AVIF, as videos. Pillow reads them: FFmpeg cannot read them all."""

from collections.abc import Iterator
from pathlib import Path
from time import perf_counter

import PIL.Image
import PIL.ImageSequence

from lineament.errors import SourceError
from lineament.sources.frames import SEEK_TOLERANCE, Frame, Source
from lineament.sources.images import as_shown, open_picture

# Browsers show a frame that states 10 ms or less for 100 ms, and files rely on that.
_SHORTEST_STATED_SECONDS = 0.01
_UNSTATED_SECONDS = 0.1


class Animation(Source):
    """It plays once, however often the file asks to be repeated."""

    def __init__(self, path: Path) -> None:
        super().__init__(str(path))
        self.paths = [path]
        self._durations: list[float] = []
        try:
            for picture in self._pictures():
                self._durations.append(_seconds_shown(picture))
        except SourceError:
            if not self._durations:
                raise
            self.report(f"{path} is damaged: it cannot be read after frame {len(self._durations)}.")
        self.frame_count = len(self._durations)
        self.duration = sum(self._durations)
        self.fps = self.frame_count / self.duration

    def frames(self, start: float = 0.0) -> Iterator[Frame]:
        time = 0.0
        began = perf_counter()
        pictures = zip(self._durations, self._pictures(), strict=False)  # it stops at any damage
        for index, (duration, picture) in enumerate(pictures):
            if time + duration > start + SEEK_TOLERANCE:
                yield Frame(
                    image=as_shown(picture),
                    time=time,
                    index=index,
                    duration=duration,
                    read_seconds=perf_counter() - began,
                )
                began = perf_counter()
            time += duration

    def _pictures(self) -> Iterator[PIL.Image.Image]:
        """Each frame, decoded and drawn over those before it. It lasts until the next is taken."""
        with open_picture(self.paths[0]) as animation:
            # An APNG may start with a picture that is only for programs that cannot play it.
            first = 1 if animation.info.get("default_image") else 0
            for index, picture in enumerate(PIL.ImageSequence.Iterator(animation)):
                picture.load()
                if index >= first:
                    yield picture


def _seconds_shown(picture: PIL.Image.Image) -> float:
    stated = picture.info.get("duration", 0) / 1000
    return stated if stated > _SHORTEST_STATED_SECONDS else _UNSTATED_SECONDS
