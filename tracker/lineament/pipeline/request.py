"""Which outputs a run is to write, and where."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from lineament.errors import OutputError
from lineament.outputs.base import Options
from lineament.outputs.table import OUTPUTS, Kind
from lineament.pipeline.playthrough import Span
from lineament.sources.frames import Source
from lineament.sources.images import Stills


@dataclass(frozen=True, kw_only=True)
class Request:
    """Outputs go by their names in `OUTPUTS`."""

    paths: Mapping[str, Path] = field(default_factory=dict)
    """The outputs that are stored, each with its file or folder."""
    streams: Mapping[str, int] = field(default_factory=dict)
    """The others, each with its port if it has one, or else 0."""
    options: Options = field(default_factory=Options)
    span: Span = field(default_factory=Span)
    resumable: bool = False
    """Write a sidecar even with no table, so that a rerun knows what is finished."""
    all_or_nothing: bool = False
    """A run that does not reach its end leaves no file."""
    by_hand: bool = False
    """It is started and stopped by the user, so it covers no fixed part of its source."""

    @property
    def files(self) -> dict[str, Path]:
        return {name: path for name, path in self.paths.items() if OUTPUTS[name].kind is Kind.FILE}

    def check(self, source: Source) -> None:
        """Refuse what cannot work, whatever is on the disk."""
        for name, path in self.paths.items():
            output = OUTPUTS[name]
            if output.needs_suffix and path.suffix.lower() not in output.suffixes:
                suffixes = ", ".join(output.suffixes)
                raise OutputError(f"Cannot record to {path}: its name must end in {suffixes}.")
            if output.is_labels and not isinstance(source, Stills):
                raise OutputError(f"Labels are for still images, and {source.name} is not one.")
        video = self.paths.get("video")
        if self.options.microphone and not (source.live and video):
            raise OutputError(
                "A microphone is recorded only into the video of a camera or a stream."
            )
        is_silent = self.options.mute or (video and video.suffix.lower() == ".gif")
        if self.options.microphone and is_silent:
            raise OutputError("A GIF, or a muted video, cannot hold a microphone's sound.")
        names = [path.resolve() for path in self.paths.values()]
        if any(names.count(path.resolve()) > 1 for path in self.files.values()):
            raise OutputError("Two outputs have the same name.")
