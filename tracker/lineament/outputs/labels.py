"""The faces of stills as labels that other tools train on: iBUG `.pts` files and dlib's XML."""

import filecmp
import os
import re
import threading
from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree

from lineament.arrays import Floats
from lineament.errors import OutputError
from lineament.outputs.base import Entry, Sink, Target
from lineament.outputs.files import errors_of_writing, write_file
from lineament.shapes.boxes import typical_box
from lineament.sources.labels import (
    PICTURE_LIST,
    LabelFolder,
    picture_list_line,
    pts_text,
    relative_name,
)

_XML_COMMENT = "Model-labelled by Lineament."
_NOT_IN_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")
_listing_pictures = threading.Lock()


def _picture_of(entry: Entry) -> Path:
    assert entry.result.frame.still is not None, "a run gives labels only stills"
    return entry.result.frame.still


class PtsFolder(Sink):
    """A picture that has any label keeps it, and gets no more, unless we may overwrite."""

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._written: set[Path] = set()
        self._refused: set[Path] = set()
        self._labels_by_name: dict[str, list[Path]] = defaultdict(list)
        with _listing_pictures:  # or two jobs could both take one name
            self._folder = LabelFolder(target.path)
            self._add_pictures(target.source.paths)
        for label in self._folder.labels:
            self._note_label(label)
        if kept := sum(not self.lacks(picture) for picture in target.source.paths):
            target.note(f"Kept the labels that {kept} of the pictures have in {target.path}.")

    def _note_label(self, label: Path) -> None:
        pictures = self._folder.pictures_of(label)
        if len(pictures) == 1:
            self._labels_by_name[pictures[0].name].append(label)
        elif pictures:
            names = " or ".join(picture.name for picture in pictures)
            self.target.note(f"{label} may belong to {names}, so it counts for neither.")

    def _add_pictures(self, pictures: list[Path]) -> None:
        """Make them known to the folder, except those whose name is another picture's there."""
        lines = []
        for picture in pictures:
            known = self._folder.namesakes(picture)
            holder = next((other for other in known if other.name == picture.name), None)
            if holder is None:
                self._folder.add_picture(picture)
                lines.append(picture_list_line(picture, self.target.path))
            elif not _is_same_picture(picture, holder):
                self._refused.add(picture)
                self.target.source.report(
                    f"{picture} got no .pts file: that name in {self.target.path} belongs to "
                    f"another picture, {os.path.normpath(holder)}. Choose another folder."
                )
        if lines:
            path = self.target.path / PICTURE_LIST
            with errors_of_writing(path):
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("a", encoding="utf-8") as file:
                    file.write("".join(lines))

    def lacks(self, picture: Path) -> bool:
        return self.target.options.overwrite or not self._labels_by_name.get(picture.name)

    @property
    def has_written(self) -> bool:
        return bool(self._written)

    def write(self, entry: Entry) -> None:
        picture = _picture_of(entry)
        faces = entry.result.faces
        is_settled = picture in self._refused or picture in self._written
        if is_settled or not faces or not self.lacks(picture):
            return
        paths = [self._folder.label_path(picture, number + 1) for number in range(len(faces))]
        for path, face in zip(paths, faces, strict=True):
            write_file(path, pts_text(face.points).encode(), self.target.options.overwrite)
            self._written.add(picture)
        for label in self._labels_by_name[picture.name]:
            if not any(map(label.samefile, paths)):  # of a face that is no longer found
                with errors_of_writing(label):
                    label.unlink()


def _is_same_picture(picture: Path, other: Path) -> bool:
    try:
        return picture.samefile(other) or filecmp.cmp(picture, other, shallow=False)
    except OSError:
        return False


class DlibXml(Sink):
    """XML that Lineament began is added to, so that corrections made in it are kept."""

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._added = 0
        self._saved = False
        self._root = _own_dataset(target.path) if os.path.isfile(target.path) else _new_dataset()
        images = self._root.find("images")
        assert images is not None
        self._images = images
        self._names = {image.get("file") for image in images}
        if kept := sum(not self.lacks(picture) for picture in target.source.paths):
            target.note(f"Kept the labels that {kept} of the pictures have in {target.path}.")

    def lacks(self, picture: Path) -> bool:
        return relative_name(picture, self.target.path.parent) not in self._names

    @property
    def has_written(self) -> bool:
        return self._saved

    def write(self, entry: Entry) -> None:
        name = relative_name(_picture_of(entry), self.target.path.parent)
        if name in self._names:
            return
        if _NOT_IN_XML.search(name):
            self.target.source.report(f"XML cannot hold the file name {name!r}, so it is left out.")
            return
        self._names.add(name)
        self._added += 1
        image = ElementTree.SubElement(self._images, "image", file=name)
        for face in entry.result.faces:
            image.append(self._box(face.points))

    def _box(self, points: Floats) -> ElementTree.Element:
        left, top, right, bottom = map(round, typical_box(self.target.face_space, points))
        sides = {"top": top, "left": left, "width": right - left + 1, "height": bottom - top + 1}
        box = ElementTree.Element("box", {side: str(pixels) for side, pixels in sides.items()})
        for number, (x, y) in enumerate(points.tolist()):
            ElementTree.SubElement(
                box, "part", name=f"{number:02}", x=str(round(x)), y=str(round(y))
            )
        return box

    def close(self) -> None:
        if self._added:
            ElementTree.indent(self._root)
            text = ElementTree.tostring(self._root, "utf-8", xml_declaration=True)
            write_file(self.target.path, text, overwrite=True)
            self._saved = True


def _new_dataset() -> ElementTree.Element:
    root = ElementTree.Element("dataset")
    ElementTree.SubElement(root, "comment").text = _XML_COMMENT
    ElementTree.SubElement(root, "images")
    return root


def _own_dataset(path: Path) -> ElementTree.Element:
    refusal = f"{path} exists already, and is not Lineament's: give another name, or --overwrite."
    try:
        root = ElementTree.parse(path).getroot()
    except (OSError, ValueError, LookupError, ElementTree.ParseError) as error:
        raise OutputError(refusal) from error
    if root.findtext("comment", "").strip() != _XML_COMMENT or root.find("images") is None:
        raise OutputError(refusal)
    return root
