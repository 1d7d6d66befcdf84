"""Labelled faces: a folder of images with iBUG `.pts` files, or dlib's XML."""

import contextlib
import csv
import logging
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from lineament.arrays import Box, Floats
from lineament.errors import InputError
from lineament.shapes.scheme import POINTS
from lineament.sources.labels import checked_points, labelled_pictures, read_pts

_log = logging.getLogger(__name__)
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


def _read_folder(folder: Path) -> list[LabelledFace]:
    tables = sorted(folder.rglob("boxes.csv"))
    boxes = {image: box for table in tables for image, box in _read_boxes(table).items()}
    faces = [
        LabelledFace(image, read_pts(label), boxes.get(image))
        for label, image in labelled_pictures(folder)
    ]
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
    points = checked_points([[float(part.attrib[axis]) for axis in "xy"] for part in parts], where)
    if len({int(part.attrib["name"]) for part in parts}) != POINTS:
        raise InputError(f"{where} names a part twice.")
    left, top, width, height = (
        float(box.attrib[key]) for key in ("left", "top", "width", "height")
    )
    image = path.parent / file.replace("\\", "/")
    return LabelledFace(image, points, (left, top, left + width - 1, top + height - 1))
