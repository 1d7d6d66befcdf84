"""Results as CSV in OpenFace's columns, and as JSON Lines."""

import json
import math
from pathlib import Path
from typing import Any, TextIO

from lineament.measures.face import Face
from lineament.outputs.files import OutputFile
from lineament.result import Result
from lineament.shapes.scheme import POINTS

_FACE_COLUMNS = {
    **{f"pose_T{axis}": "%.1f" for axis in "xyz"},
    **{f"pose_R{axis}": "%.4f" for axis in "xyz"},
    **{f"{axis}_{point}": "%.2f" for axis in "xy" for point in range(POINTS)},
    **dict.fromkeys(("yaw", "pitch", "roll"), "%.2f"),
    **dict.fromkeys(("eye_open_left", "eye_open_right", "mouth_open"), "%.3f"),
    "blinking": "%d",
    **{f"point_confidence_{point}": "%.2f" for point in range(POINTS)},
}
_FACE_FORMAT = ",".join(_FACE_COLUMNS.values())
COLUMNS = ("frame", "face_id", "timestamp", "confidence", "success", *_FACE_COLUMNS, "file")


def _face_cells(face: Face) -> str:
    pose, turn = face.pose, face.pose.rotation.tolist()
    # OpenFace's angles are those of Rx Ry Rz.
    x, z = math.atan2(-turn[1][2], turn[2][2]), math.atan2(-turn[0][1], turn[0][0])
    y = math.asin(max(-1, min(1, turn[0][2])))
    ours = pose.yaw, pose.pitch, pose.roll, *face.eye_openness, face.mouth_openness, face.blinking
    points = face.points.T.ravel().tolist()
    return _FACE_FORMAT % (*pose.position, x, y, z, *points, *ours, *face.point_confidence.tolist())


def _text_cell(text: str) -> str:
    """Quoted, and kept from running as a formula in a spreadsheet."""
    guarded = f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
    return '"' + guarded.replace('"', '""') + '"'


class CsvTable:
    """A row for each face, and one with empty cells for a frame that has none."""

    def __init__(self, path: Path, overwrite: bool = False) -> None:
        self._file = OutputFile(path, overwrite)
        self._file.write((",".join(COLUMNS) + "\n").encode())

    def write(self, result: Result) -> None:
        frame = result.frame
        number, time = frame.index + 1, f"{frame.time:.4f}"
        file = _text_cell(frame.still.name) if frame.still else ""
        rows = [
            f"{number},{face.id},{time},{face.confidence:.3f},1,{_face_cells(face)},{file}\n"
            for face in result.faces
        ] or [f"{number},,{time},,0,{',' * len(_FACE_COLUMNS)}{file}\n"]
        self._file.write("".join(rows).encode(errors="backslashreplace"))

    def close(self) -> None:
        self._file.close()


def _face_record(face: Face) -> dict[str, Any]:
    pose = face.pose
    return {
        "id": face.id,
        "confidence": round(face.confidence, 3),
        "points": face.points.astype(float).round(2).tolist(),
        "point_confidence": face.point_confidence.astype(float).round(2).tolist(),
        "pose": {
            **{angle: round(getattr(pose, angle), 2) for angle in ("yaw", "pitch", "roll")},
            "position": [round(value, 1) for value in pose.position],
        },
        "eye_openness": [round(value, 3) for value in face.eye_openness],
        "mouth_openness": round(face.mouth_openness, 3),
        "blinking": face.blinking,
    }


class JsonLines:
    """A line for each frame."""

    def __init__(self, stream: TextIO, source: str) -> None:
        self._stream, self._source = stream, source

    def write(self, result: Result) -> None:
        frame = result.frame
        record = {
            "source": str(frame.still or self._source),
            "frame": frame.index + 1,
            "time": round(frame.time, 4),
            "faces": [_face_record(face) for face in result.faces],
        }
        self._stream.write(json.dumps(record, separators=(",", ":")) + "\n")
        self._stream.flush()

    def close(self) -> None:
        """The stream is not ours to close."""
