"""The faces of stills as labels that other tools train on: iBUG `.pts` files and dlib's XML."""

import os
import re
from pathlib import Path
from xml.etree import ElementTree

from lineament.errors import OutputError
from lineament.outputs.files import OutputFile, write_file
from lineament.result import Result
from lineament.shapes.boxes import typical_box
from lineament.shapes.similarity import FaceSpace


def _still(result: Result) -> Path:
    if result.frame.still is None:
        raise OutputError(".pts and XML labels are for still images, not video.")
    return result.frame.still


class PtsFolder:
    """`photo.pts` for an image's first face, then `photo_2.pts` and so on."""

    def __init__(self, folder: Path, overwrite: bool = False) -> None:
        self._folder, self._overwrite = folder, overwrite
        self._written: set[Path] = set()

    def write(self, result: Result) -> None:
        still = _still(result)
        for number, face in enumerate(result.faces, 1):
            path = self._folder / f"{still.stem}{f'_{number}' if number > 1 else ''}.pts"
            if path in self._written:
                raise OutputError(f"Two faces would both be saved as {path}: rename {still}.")
            self._written.add(path)
            rows = "".join(f"{x + 1:.3f} {y + 1:.3f}\n" for x, y in face.points.tolist())
            write_file(path, f"version: 1\nn_points: 68\n{{\n{rows}}}\n".encode(), self._overwrite)

    def close(self) -> None:
        """Each file is whole as soon as it is written."""


class DlibXml:
    def __init__(self, path: Path, frame: FaceSpace, overwrite: bool = False) -> None:
        self._file, self._frame = OutputFile(path, overwrite), frame
        self._root = ElementTree.Element("dataset")
        ElementTree.SubElement(self._root, "comment").text = "Model-labelled by Lineament."
        self._images = ElementTree.SubElement(self._root, "images")

    def write(self, result: Result) -> None:
        file = Path(os.path.relpath(_still(result), self._file.path.parent)).as_posix()
        if re.search("[\x00-\x1f\ud800-\udfff]", file):
            raise OutputError(f"XML cannot hold the file name {file!r}.")
        image = ElementTree.SubElement(self._images, "image", file=file)
        for face in result.faces:
            left, top, right, bottom = map(round, typical_box(self._frame, face.points))
            sides = {
                "top": top,
                "left": left,
                "width": right - left + 1,
                "height": bottom - top + 1,
            }
            box = ElementTree.SubElement(image, "box", {key: str(n) for key, n in sides.items()})
            for number, (x, y) in enumerate(face.points.tolist()):
                ElementTree.SubElement(
                    box, "part", name=f"{number:02}", x=str(round(x)), y=str(round(y))
                )

    def close(self) -> None:
        ElementTree.indent(self._root)
        try:
            self._file.write(ElementTree.tostring(self._root, "utf-8", xml_declaration=True))
        finally:
            self._file.close()
