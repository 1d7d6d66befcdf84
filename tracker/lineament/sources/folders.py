"""What a folder holds."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from lineament.errors import SourceError
from lineament.sources.file_kinds import IMAGE_SUFFIXES, VIDEO_SUFFIXES, is_animation

# Our own outputs, and the notes and indexes that cameras and systems leave beside pictures.
_NOT_MEDIA_SUFFIXES = frozenset(
    ".aae .csv .db .ini .json .jsonl .lock .log .md .npz .pts .srt .toml .txt .xml .xmp".split()
)


@dataclass(frozen=True)
class FolderContents:
    """A folder's visible files, each list in natural order. Subfolders are left out."""

    stills: list[Path]
    videos: list[Path]
    """Animated images are among these, and not among the stills."""
    skipped: list[Path]
    """Files that might be media, but whose kind we do not know."""


def contents(folder: Path) -> FolderContents:
    found = FolderContents(stills=[], videos=[], skipped=[])
    for path in _visible_files(folder):
        suffix = path.suffix.lower()
        if suffix in VIDEO_SUFFIXES or is_animation(path):
            found.videos.append(path)
        elif suffix in IMAGE_SUFFIXES:
            found.stills.append(path)
        elif suffix not in _NOT_MEDIA_SUFFIXES:
            found.skipped.append(path)
    return found


def _visible_files(folder: Path) -> list[Path]:
    """In natural order, so that 2 comes before 10."""
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        raise SourceError(f"Cannot read {folder}: {error.strerror}.") from error
    files = [path for path in paths if not path.name.startswith(".") and os.path.isfile(path)]
    return sorted(files, key=_natural_order)


def has_subfolders(folder: Path) -> bool:
    return any(not path.name.startswith(".") and path.is_dir() for path in folder.iterdir())


def _natural_order(path: Path) -> list[int | str]:
    parts = re.split(r"([0-9]+)", path.name.casefold())  # text and numbers, by turns
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]
