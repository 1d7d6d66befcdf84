"""Labelled faces: a folder of images with iBUG `.pts` files, or dlib's XML."""

import contextlib
import csv
import logging
import re
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from lineament.arrays import Box, Floats
from lineament.errors import InputError
from lineament.shapes.scheme import POINTS, eye_span
from lineament.sources.images import IMAGE_SUFFIXES

_log = logging.getLogger(__name__)
_PTS_FRAMING = re.compile(r"^\s*(version|n_points)\s*:.*$|[{}]", re.MULTILINE | re.IGNORECASE)
_SIDES = ("left", "top", "right", "bottom")


@dataclass(frozen=True, eq=False)
class LabelledFace:
    image: Path
    points: Floats
    """`(68, 2)`, 0-based."""
    box: Box | None
    """Where a fit starts, if the dataset says."""


def read_dataset(path: Path) -> list[LabelledFace]:
    if not path.exists():
        raise InputError(f"There is no dataset at {path}.")
    faces = _read_folder(path) if path.is_dir() else _read_xml(path)
    if not faces:
        raise InputError(
            f"{path} holds no labelled faces: give images with .pts files, or dlib XML."
        )
    return faces


def read_pts(path: Path) -> Floats:
    """The 0-based points of a `.pts` file, whose own are 1-based."""
    try:
        lines = _PTS_FRAMING.sub("", path.read_text(encoding="utf-8-sig")).splitlines()
        rows = [[float(word) for word in line.split()] for line in lines if line.strip()]
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path}: {error}.") from error
    return _checked(rows, str(path)) - 1


def _checked(rows: list[list[float]], where: str) -> Floats:
    if any(len(row) != 2 for row in rows):
        raise InputError(f"{where} must give each point as two numbers, x and y.")
    if len(rows) != POINTS:
        raise InputError(f"{where} has {len(rows)} points, not iBUG's {POINTS}.")
    if not (np.abs(rows) < 1e6).all():
        raise InputError(f"{where} has a point that is not a pixel position.")
    points = np.array(rows, np.float32)
    if eye_span(points) < 1:
        raise InputError(f"{where} has its outer eye corners less than a pixel apart.")
    return points


def _read_folder(folder: Path) -> list[LabelledFace]:
    files = [file for file in sorted(folder.rglob("*")) if not file.name.startswith(".")]
    images = {file.with_suffix(""): file for file in files if file.suffix.lower() in IMAGE_SUFFIXES}
    tables = [file for file in files if file.name == "boxes.csv"]
    boxes = {image: box for table in tables for image, box in _read_boxes(table).items()}
    faces = []
    for file in files:
        if file.suffix.lower() != ".pts":
            continue
        if image := images.get(file.with_suffix("")):
            faces.append(LabelledFace(image, read_pts(file), boxes.get(image)))
        else:
            _log.warning("Skipped %s: there is no image beside it.", file)
    if tables and (boxless := [face.image for face in faces if face.box is None]):
        _log.warning("No boxes.csv lists %d of the faces, such as %s.", len(boxless), boxless[0])
    return faces


def _read_boxes(path: Path) -> dict[Path, Box]:
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines() or [""]
        delimiter = csv.Sniffer().sniff(lines[0], ",;\t").delimiter
        header, *rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    except (OSError, UnicodeError) as error:
        raise InputError(f"Cannot read {path}: {error}.") from error
    except csv.Error:
        header, rows = [], []
    names = [name.strip().casefold() for name in header]
    if not set(names) >= {"file", *_SIDES}:
        raise InputError(
            f"The first line of {path} must name the columns file, left, top, right and bottom."
        )
    boxes = {}
    for number, row in enumerate(rows, 2):
        if "".join(row).strip():
            cells = dict(zip(names, row, strict=False))
            box = _box([cells.get(side, "") for side in _SIDES], f"Line {number} of {path}")
            boxes[path.parent / cells.get("file", "").strip().replace("\\", "/")] = box
    return boxes


def _box(sides: list[str], where: str) -> Box:
    with contextlib.suppress(ValueError):
        left, top, right, bottom = map(float, sides)
        if -1e6 < left < right < 1e6 and -1e6 < top < bottom < 1e6:
            return left, top, right, bottom
    raise InputError(f"{where} has {sides}, which are not a box's left, top, right and bottom.")


def _read_xml(path: Path) -> list[LabelledFace]:
    try:
        images = ElementTree.parse(path).findall("images/image")
        return [
            _xml_face(path, image.attrib["file"], box)
            for image in images
            for box in image.findall("box")
            if box.get("ignore") != "1"
        ]
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"Cannot read {path}: an element lacks the attribute {error}.") from error
    except (OSError, ValueError, LookupError, ElementTree.ParseError) as error:
        raise InputError(f"Cannot read {path} as dlib XML: {error}.") from error


def _xml_face(path: Path, file: str, box: ElementTree.Element) -> LabelledFace:
    parts = sorted(box.findall("part"), key=lambda part: int(part.attrib["name"]))
    where = f"A box of {file} in {path}"
    points = _checked([[float(part.attrib[axis]) for axis in "xy"] for part in parts], where)
    if len({int(part.attrib["name"]) for part in parts}) != POINTS:
        raise InputError(f"{where} names a part twice.")
    left, top, width, height = (
        float(box.attrib[key]) for key in ("left", "top", "width", "height")
    )
    image = path.parent / file.replace("\\", "/")
    return LabelledFace(image, points, (left, top, left + width - 1, top + height - 1))
