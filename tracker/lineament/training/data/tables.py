"""A dataset's CSV tables, as spreadsheets save them: `boxes.csv` and `labels.csv`."""

import contextlib
import csv
import io
import logging
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lineament.arrays import Box, Floats
from lineament.errors import InputError
from lineament.shapes.model3d import rotation
from lineament.shapes.scheme import POINTS
from lineament.training.data.faces import TURNED_AWAY, VISIBLE, LabelledFace

_log = logging.getLogger(__name__)

_SIDES = ("left", "top", "right", "bottom")
_POINT_COLUMNS = [f"{axis}_{point}" for point in range(POINTS) for axis in "xy"]
_VISIBILITY = re.compile(f"[012]{{{POINTS}}}")
_LARGEST_COORDINATE = 1e6  # px
_FEWEST_POINTS = 10  # with fewer, the others cannot be placed


@dataclass(frozen=True)
class _Row:
    cells: dict[str, str]
    """By the column's name. A short row's last cells are empty."""
    decimal_mark: str
    folder: Path
    where: str
    """The line and the file, to begin a message with."""

    @property
    def image(self) -> Path:
        return self.folder / self.cells["file"].replace("\\", "/")

    def number(self, column: str) -> float:
        """NaN for a cell that is empty or says so, and for a column that the table lacks."""
        text = self.cells.get(column, "")
        with contextlib.suppress(ValueError):
            number = float(text.replace(self.decimal_mark, ".") or "nan")
            if math.isnan(number) or abs(number) < _LARGEST_COORDINATE:
                return number
        raise InputError(
            f"{self.where} has {text!r} for {column}: write a number such as 12.5, or nothing."
        )


def read_boxes(path: Path) -> dict[Path, Box]:
    """The box of each image in a `boxes.csv`."""
    rows = _read_rows(path, _SIDES, "file, left, top, right and bottom")
    return {
        row.image: checked_box([row.number(side) for side in _SIDES], row.where) for row in rows
    }


def checked_box(sides: Sequence[float], where: str) -> Box:
    left, top, right, bottom = sides
    in_range = all(abs(side) < _LARGEST_COORDINATE for side in sides)
    if not (in_range and left < right and top < bottom):
        raise InputError(f"{where} has {sides}, which are not a box's left, top, right and bottom.")
    return left, top, right, bottom


def read_labels(path: Path) -> list[LabelledFace]:
    """The faces of a `labels.csv`, one to a row."""
    faces = []
    skipped = []
    for row in _read_rows(path, _POINT_COLUMNS, "file, x_0 to x_67 and y_0 to y_67"):
        face = _face(row)
        if face.labelled.sum() >= _FEWEST_POINTS:
            faces.append(face)
        else:
            skipped.append(row)
    if skipped:
        message = "Skipped %d rows with fewer than %d points. %s is the first."
        _log.warning(message, len(skipped), _FEWEST_POINTS, skipped[0].where)
    return faces


def _face(row: _Row) -> LabelledFace:
    if not row.cells["file"]:
        raise InputError(f"{row.where} names no file.")
    points = _points(row)
    visibility = _visibility(row)
    visibility[np.isnan(points[:, 0])] = TURNED_AWAY
    points[visibility == TURNED_AWAY] = np.nan
    labelled = points[visibility != TURNED_AWAY]
    if len(labelled) >= _FEWEST_POINTS and np.ptp(labelled, axis=0).max() < 2:
        raise InputError(f"{row.where} has all its points in one place: give them in pixels.")
    yaw = row.number("ry")
    return LabelledFace(
        image=row.image,
        points=points,
        visibility=visibility,
        yaw=None if math.isnan(yaw) else yaw,
        rotation=_rotation(row),
    )


def _rotation(row: _Row) -> Floats | None:
    """Rx Ry Rz, as in OpenFace's tables."""
    angles = np.radians([row.number(column) for column in ("rx", "ry", "rz")])
    if np.isnan(angles).any():
        return None
    about_x, about_y, about_z = rotation(np.diag(angles))
    return about_x @ about_y @ about_z


def _points(row: _Row) -> Floats:
    numbers = [row.number(column) for column in _POINT_COLUMNS]
    points = np.array(numbers, np.float32).reshape(POINTS, 2)
    halves = np.flatnonzero(np.isnan(points).sum(axis=1) == 1)
    if len(halves):
        raise InputError(f"{row.where} has only one of x_{halves[0]} and y_{halves[0]}.")
    return points


def _visibility(row: _Row) -> np.ndarray:
    text = row.cells.get("visibility", "")
    if not text:
        return np.full(POINTS, VISIBLE, np.uint8)
    digits = text.replace(" ", "")
    if not _VISIBILITY.fullmatch(digits):
        raise InputError(
            f"{row.where} has the visibility {text!r}, not {POINTS} digits from 0 to 2. "
            "In a spreadsheet, make that column text, or put spaces between the digits."
        )
    return np.array(list(digits), np.uint8)


def _read_rows(path: Path, columns: Sequence[str], columns_in_words: str) -> list[_Row]:
    """The rows that are not empty, of a table that must have `file` and `columns`."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        delimiter = max(",;\t", key=text.partition("\n")[0].count)
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        lines = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except (OSError, UnicodeError, csv.Error) as error:
        raise InputError(f"Cannot read {path}: {error}.") from error
    header = lines[0][1] if lines else []
    # Case does not matter, but beside `x_0`, `X_0` is another column: OpenFace's 3D point.
    names = [name if name.casefold() in header else name.casefold() for name in header]
    if any(names.count(name) != 1 for name in ("file", *columns)):
        raise InputError(
            f"The first line of {path} must name the columns {columns_in_words}, once each."
        )
    # Spreadsheets separate with semicolons where numbers have decimal commas.
    decimal_mark = "," if delimiter == ";" else "."
    rows = []
    for number, cells in lines[1:]:
        where = f"Line {number} of {path}"
        if any(cells[len(names) :]):
            raise InputError(f"{where} has more cells than the first line has names.")
        if any(cells):
            by_name = dict.fromkeys(names, "") | dict(zip(names, cells, strict=False))
            rows.append(
                _Row(cells=by_name, decimal_mark=decimal_mark, folder=path.parent, where=where)
            )
    return rows
