"""What a session is doing, as immutable data for any thread to read."""

from dataclasses import dataclass

from lineament.pipeline.loading import TrackerInfo
from lineament.pipeline.player import Playback
from lineament.pipeline.playthrough import Span
from lineament.settings import Settings
from lineament.sources.cameras import Camera
from lineament.sources.demo import Demo
from lineament.sources.frames import Source
from lineament.sources.images import Stills
from lineament.sources.live import LiveSource


@dataclass(frozen=True, kw_only=True)
class SourceInfo:
    name: str
    live: bool
    is_camera: bool
    is_demo: bool
    is_stills: bool
    is_on_disk: bool
    has_sound: bool
    fps: float
    duration: float | None
    frame_count: int | None
    camera_mode: str
    """What a camera granted."""
    trouble: str
    """Why no frames are coming from a live source, while that is so."""
    stalled: bool
    problems: tuple[str, ...]

    @staticmethod
    def of(source: Source) -> "SourceInfo":
        return SourceInfo(
            name=source.name,
            live=source.live,
            is_camera=isinstance(source, Camera),
            is_demo=isinstance(source, Demo),
            is_stills=isinstance(source, Stills),
            is_on_disk=bool(source.paths),
            has_sound=source.sound_file is not None,
            fps=source.fps,
            duration=source.duration,
            frame_count=source.frame_count,
            camera_mode=source.granted if isinstance(source, Camera) else "",
            trouble=source.trouble if isinstance(source, LiveSource) else "",
            stalled=isinstance(source, LiveSource) and source.stalled,
            problems=tuple(source.problems),
        )


@dataclass(frozen=True, kw_only=True)
class RecordingInfo:
    seconds: float
    dropped: int
    """Frames of a live source that are missing from it."""


@dataclass(frozen=True, kw_only=True)
class Status:
    settings: Settings
    """As they were asked for. While a fitter loads, those of `tracker` are still the old ones."""
    tracker: TrackerInfo | None
    loading: bool
    compiling: bool
    """The loading includes compiling kernels."""
    source: SourceInfo | None
    playback: Playback
    error: str
    """Why the source failed."""
    loop: bool
    speed: float
    span: Span | None
    """The part of a file that plays, if not the whole."""
    failing: bool
    """The last frame could not be tracked. The listener has been told why."""
    dropped: int
    """Frames of this source that were not tracked in time, or that a recording left out."""
    recording: RecordingInfo | None
