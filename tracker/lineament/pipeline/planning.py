"""From the sources and destinations that a user typed to a task for each source."""

import os
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from lineament.errors import OutputError
from lineament.outputs.table import OUTPUTS, Kind
from lineament.pipeline.request import Request
from lineament.sources import folders
from lineament.sources.file_kinds import IMAGE_SUFFIXES
from lineament.sources.network_streams import is_url


@dataclass(frozen=True)
class Task:
    source: str
    request: Request


@dataclass
class Plan:
    tasks: list[Task] = field(default_factory=list)
    skipped: dict[Path, str] = field(default_factory=dict)
    """The files in the folders that no task takes, though they may be media, each with why."""


def plan(sources: list[str], destinations: Mapping[str, str], request: Request) -> Plan:
    """A folder gives one task for its stills, and one for each of its videos.

    `destinations` are the stored outputs' paths as they were typed. One names a folder if there
    are several tasks, if it ends in a slash, or if it is a folder already.
    """
    planned = Plan()
    expanded: list[str] = []
    for source in sources:
        if _is_folder(source):
            expanded += _expand(source, destinations, planned.skipped)
        else:
            expanded.append(source)
    several = len(sources) > 1 or expanded != sources
    names = _names(expanded)
    if destinations:
        _require_distinct(names)
    for source, name in zip(expanded, names, strict=True):
        paths = {}
        for output, typed in destinations.items():
            if OUTPUTS[output].is_labels and source not in sources:
                continue  # a video in a folder: the labels are for the stills beside it
            if OUTPUTS[output].kind is Kind.FOLDER:
                is_one_of_several = len(sources) > 1 and _is_folder(source)
                paths[output] = Path(typed, name) if is_one_of_several else Path(typed)
            else:
                shared = len(sources) > 1 if OUTPUTS[output].is_labels else several
                paths[output] = _file_path(typed, name + OUTPUTS[output].suffixes[0], shared)
        planned.tasks.append(Task(source, replace(request, paths=paths, resumable=several)))
    return planned


def _is_folder(source: str) -> bool:
    return source != "demo" and not is_url(source) and os.path.isdir(source)


def _expand(folder: str, destinations: Mapping[str, str], skipped: dict[Path, str]) -> list[str]:
    """The folder itself, for its stills, and its videos. What is left out joins `skipped`."""
    contents = folders.contents(Path(folder))
    skipped |= dict.fromkeys(contents.skipped, "it is no known kind of image or video")
    for_videos = [typed for name, typed in destinations.items() if not OUTPUTS[name].is_labels]
    only_labels = bool(destinations) and not for_videos
    # A moving GIF among photographs must not turn the one table that was asked for into an error.
    only_animations = all(video.suffix.lower() in IMAGE_SUFFIXES for video in contents.videos)
    into_one_file = any(map(_names_a_file, for_videos))
    if only_labels:
        skipped |= dict.fromkeys(contents.videos, "labels are for still images")
        return [folder]
    if contents.stills and only_animations and into_one_file:
        skipped |= dict.fromkeys(contents.videos, "it moves, so it needs a folder for its outputs")
        return [folder]
    videos = [str(video) for video in contents.videos]
    return [folder, *videos] if contents.stills or not videos else videos


def _names(sources: list[str]) -> list[str]:
    """What each source's outputs are called. Namesakes add their folder and their suffix."""
    stems = ["stream" if is_url(source) else Path(source).resolve().stem for source in sources]
    counts = Counter(stem.casefold() for stem in stems)
    names = []
    for source, stem in zip(sources, stems, strict=True):
        if counts[stem.casefold()] == 1 or is_url(source):  # a URL may hold a password
            names.append(stem)
        else:
            names.append("-".join(Path(source).resolve().parts[-2:]))
    return names


def _require_distinct(names: list[str]) -> None:
    for name, count in Counter(name.casefold() for name in names).items():
        if count > 1:
            raise OutputError(f"Two sources would both be saved as {name}: track them separately.")


def _names_a_folder(typed: str) -> bool:
    return typed.endswith(("/", os.sep)) or os.path.isdir(typed)


def _names_a_file(typed: str) -> bool:
    return bool(Path(typed).suffix) and not _names_a_folder(typed)


def _file_path(typed: str, name: str, shared: bool) -> Path:
    """`shared` says that other tasks have the same destination."""
    if shared and _names_a_file(typed):
        raise OutputError(f"There are several sources, so give a folder in place of {typed}.")
    return Path(typed, name) if shared or _names_a_folder(typed) else Path(typed)
