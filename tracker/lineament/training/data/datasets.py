"""Reading a dataset: a folder with iBUG `.pts` files or a `labels.csv`, or dlib's XML."""

import logging
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

from lineament.errors import InputError
from lineament.shapes.scheme import POINTS
from lineament.sources.labels import checked_points, labelled_pictures, read_pts
from lineament.training.data.faces import LabelledFace
from lineament.training.data.tables import checked_box, read_boxes, read_labels

_log = logging.getLogger(__name__)


def read_dataset(path: Path) -> list[LabelledFace]:
    """The faces of a folder and its subfolders, of a CSV table, or of an XML file."""
    if not path.exists():
        raise InputError(f"There is no dataset at {path}.")
    if path.is_dir():
        faces = _read_folder(path)
    elif path.suffix.lower() == ".csv":
        faces = read_labels(path)
    else:
        faces = _read_xml(path)
    if not faces:
        raise InputError(
            f"{path} holds no labelled faces: give images with .pts files or a labels.csv, "
            "or dlib XML."
        )
    return faces


def _read_folder(folder: Path) -> list[LabelledFace]:
    faces = [
        LabelledFace(image=image, points=read_pts(label))
        for label, image in labelled_pictures(folder)
    ]
    # Beside .pts files, a labels.csv is more likely to hold something else, such as names.
    if not faces:
        faces = [face for path in sorted(folder.rglob("labels.csv")) for face in read_labels(path)]
    tables = sorted(folder.rglob("boxes.csv"))
    boxes = {image: box for table in tables for image, box in read_boxes(table).items()}
    boxless = [face.image for face in faces if face.image not in boxes]
    if tables and boxless:
        _log.warning("No boxes.csv lists %d of the faces, such as %s.", len(boxless), boxless[0])
    return [replace(face, box=boxes.get(face.image)) for face in faces]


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
    where = f"A box of {file} in {path}"
    parts = sorted(box.findall("part"), key=lambda part: int(part.attrib["name"]))
    points = checked_points([[float(part.attrib[axis]) for axis in "xy"] for part in parts], where)
    if len({int(part.attrib["name"]) for part in parts}) != POINTS:
        raise InputError(f"{where} names a part twice.")
    left = float(box.attrib["left"])
    top = float(box.attrib["top"])
    right = left + float(box.attrib["width"]) - 1
    bottom = top + float(box.attrib["height"]) - 1
    return LabelledFace(
        image=path.parent / file.replace("\\", "/"),
        points=points,
        box=checked_box([left, top, right, bottom], where),
    )
