"""Results as JSON Lines, on standard output."""

import json
import sys
from typing import Any

from lineament.errors import StandardOutputError
from lineament.measures.face import Face
from lineament.measures.table import MEASURES
from lineament.outputs.base import Entry, Sink


class JsonLines(Sink):
    """A line for each frame."""

    def write(self, entry: Entry) -> None:
        result = entry.result
        record = {
            "source": str(result.frame.still or self.target.source.name),
            "frame": entry.number,
            "time": round(entry.time, 4),
            "shot": result.shot,
            "faces": [_face_record(face) for face in result.faces],
        }
        line = json.dumps(record, separators=(",", ":")) + "\n"
        try:
            sys.stdout.write(line)
            sys.stdout.flush()
        except OSError as error:
            raise StandardOutputError(error) from error


def _face_record(face: Face) -> dict[str, Any]:
    values = {measure.name: measure.to_json(face.values[measure.name]) for measure in MEASURES}
    return {
        "id": face.id,
        "is_main": face.is_main,
        "confidence": round(face.confidence, 3),
    } | values
