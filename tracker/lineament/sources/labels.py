"""iBUG `.pts` files, and which picture each belongs to. Readers and writers share these rules.

`photo.pts` is the first face of the one picture called `photo`. `photo.jpg.2.pts` is the second
face of `photo.jpg`: as it holds the whole name, no other picture can be taken for its own.
"""

import json
import logging
import os
import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from lineament.arrays import Floats
from lineament.errors import InputError
from lineament.shapes.scheme import POINTS, eye_span
from lineament.sources.file_kinds import IMAGE_SUFFIXES

PICTURE_LIST = "pictures.jsonl"
"""Names the pictures that a folder has labels for but does not hold, by their relative paths."""

_log = logging.getLogger(__name__)
_PTS_FRAMING = re.compile(r"^\s*(version|n_points)\s*:.*$|[{}]", re.MULTILINE | re.IGNORECASE)
_NUMBERED_FACE = re.compile(r"(?P<picture>.+)\.[0-9]+", re.DOTALL)
_FARTHEST_PIXEL = 1e6


def read_pts(path: Path) -> Floats:
    """The 0-based points of a `.pts` file, whose own are 1-based."""
    try:
        lines = _PTS_FRAMING.sub("", path.read_text(encoding="utf-8-sig")).splitlines()
        rows = [[float(word) for word in line.split()] for line in lines if line.strip()]
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path}: {error}.") from error
    return checked_points(rows, str(path)) - 1


def pts_text(points: Floats) -> str:
    """The `.pts` file of 0-based points."""
    rows = "".join(f"{x + 1:.3f} {y + 1:.3f}\n" for x, y in points.tolist())
    return f"version: 1\nn_points: {POINTS}\n{{\n{rows}}}\n"


def checked_points(rows: list[list[float]], where: str) -> Floats:
    """`rows` as a `(68, 2)` shape. `where` names them in the error, if they are not one."""
    if any(len(row) != 2 for row in rows):
        raise InputError(f"{where} must give each point as two numbers, x and y.")
    if len(rows) != POINTS:
        raise InputError(f"{where} has {len(rows)} points, not iBUG's {POINTS}.")
    if not (np.abs(rows) < _FARTHEST_PIXEL).all():
        raise InputError(f"{where} has a point that is not a pixel position.")
    points = np.array(rows, np.float32)
    if eye_span(points) < 1:
        raise InputError(f"{where} has its outer eye corners less than a pixel apart.")
    return points


class LabelFolder:
    """The `.pts` files in one folder, and the pictures that they may belong to."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._pictures_by_stem: dict[str, list[Path]] = defaultdict(list)
        files = _visible_files(folder)
        self.labels = [file for file in files if file.suffix.lower() == ".pts"]
        held = [file for file in files if file.suffix.lower() in IMAGE_SUFFIXES]
        self._held = set(held)
        held_names = {file.name for file in held}
        # A listed picture that was since moved or copied here counts once.
        listed = [file for file in _listed_pictures(folder) if file.name not in held_names]
        for picture in dict.fromkeys(held + listed):
            self.add_picture(picture)

    def add_picture(self, picture: Path) -> None:
        self._pictures_by_stem[picture.stem.casefold()].append(picture)

    def namesakes(self, picture: Path) -> list[Path]:
        """The known pictures whose names differ from this one's at most in suffix and case."""
        return self._pictures_by_stem.get(picture.stem.casefold(), [])

    def label_path(self, picture: Path, number: int) -> Path:
        """Where a known picture's face belongs. Faces are numbered from 1."""
        if number == 1 and len(self.namesakes(picture)) == 1:
            return self.folder / f"{picture.stem}.pts"
        return self.folder / f"{picture.name}.{number}.pts"

    def pictures_of(self, label: Path) -> list[Path]:
        """The pictures that a label's name fits. With more than one, it is ambiguous."""
        candidates = self._pictures_by_stem.get(label.stem.casefold(), [])
        if candidates:
            same_case = [picture for picture in candidates if picture.stem == label.stem]
            candidates = same_case or candidates
            # Of listed pictures, only the first had the short name to itself.
            return [picture for picture in candidates if picture in self._held] or candidates[:1]
        if numbered := _NUMBERED_FACE.fullmatch(label.stem):
            name = numbered["picture"]
            return [picture for picture in self.namesakes(Path(name)) if picture.name == name]
        return []


def labelled_pictures(folder: Path) -> list[tuple[Path, Path]]:
    """Each `.pts` file in a folder or below it, with its picture. Strays are logged and skipped."""
    labels = [file for file in sorted(folder.rglob("*")) if file.suffix.lower() == ".pts"]
    parents = {label.parent for label in labels}
    folders = {parent: LabelFolder(parent) for parent in parents}
    pairs = []
    for label in labels:
        if label.name.startswith("."):
            continue
        pictures = folders[label.parent].pictures_of(label)
        if len(pictures) == 1:
            pairs.append((label, pictures[0]))
        elif pictures:
            names = " or ".join(picture.name for picture in pictures)
            example = f"{pictures[0].name}.1.pts"
            _log.warning("Skipped %s: it may belong to %s. Name it like %s.", label, names, example)
        else:
            _log.warning("Skipped %s: there is no image beside it.", label)
    return pairs


def picture_list_line(picture: Path, folder: Path) -> str:
    return json.dumps(relative_name(picture, folder)) + "\n"


def relative_name(picture: Path, folder: Path) -> str:
    """How a file in `folder` names a picture."""
    # Resolved, as `..` leads out of where a link points, not out of where the link lies.
    located = picture.parent.resolve() / picture.name
    base = folder.resolve()
    if located.drive != base.drive:
        return located.as_posix()
    return Path(os.path.relpath(located, base)).as_posix()


def _visible_files(folder: Path) -> list[Path]:
    if not os.path.isdir(folder):
        return []
    try:
        return [file for file in folder.iterdir() if not file.name.startswith(".")]
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}.") from error


def _listed_pictures(folder: Path) -> list[Path]:
    path = folder / PICTURE_LIST
    if not os.path.isfile(path):
        return []
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
        return [folder / json.loads(line) for line in lines if line.strip()]
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"Cannot read {path}: each line must be a path in quotes.") from error
