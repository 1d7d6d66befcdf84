"""Results as CSV: OpenFace's columns, then our own."""

from operator import itemgetter

from lineament.measures.face import Face, channel_names, channel_numbers
from lineament.measures.table import MEASURES
from lineament.outputs.base import Entry, Sink, Target
from lineament.outputs.files import OutputFile
from lineament.shapes.scheme import POINTS

_FIXED_COLUMNS = (
    *("frame", "face_id", "timestamp", "confidence", "success"),
    *(f"pose_{kind}{axis}" for kind in "TR" for axis in "xyz"),
    *(f"{axis}_{point}" for axis in "xy" for point in range(POINTS)),
    *("yaw", "pitch", "roll", "eye_open_left", "eye_open_right", "mouth_open", "blinking"),
    *(f"point_confidence_{point}" for point in range(POINTS)),
    "file",
    "shot",
)
"""Programs rely on these places. Any other channel gets a column after them."""

_OWN_FORMATS = {
    "frame": "%d",
    "face_id": "%d",
    "timestamp": "%.4f",
    "confidence": "%.3f",
    "success": "%d",
    "file": "%s",
    "shot": "%d",
}
"""The columns that are not channels."""
_FORMULA_STARTS = ("=", "+", "-", "@")


class CsvTable(Sink):
    """A row for each face, and one with empty cells for a frame that has none."""

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._file = OutputFile(target.path)
        self._columns = list(dict.fromkeys([*_FIXED_COLUMNS, *channel_names()]))
        self._header = ",".join(self._columns) + "\n"
        formats = _OWN_FORMATS | {
            channel.name: f"%.{channel.decimals}f"
            for measure in MEASURES
            for channel in measure.channels
        }
        # One format for a whole row is much faster than one for each cell.
        self._row_format = ",".join(formats[column] for column in self._columns) + "\n"
        self._in_column_order = itemgetter(*map(list(formats).index, self._columns))

    def write(self, entry: Entry) -> None:
        still = entry.result.frame.still
        file = _text_cell(still.name) if still else ""
        rows = [self._face_row(entry, face, file) for face in entry.result.faces]
        text = self._header + ("".join(rows) or self._empty_row(entry, file))
        self._file.write(text.encode(errors="backslashreplace"))
        self._header = ""

    def close(self) -> None:
        self._file.close()

    def _face_row(self, entry: Entry, face: Face, file: str) -> str:
        cells = [entry.number, face.id, entry.time, face.confidence, 1, "%s", entry.result.shot]
        row = self._row_format % self._in_column_order(cells + channel_numbers(face))
        # A value that the face lacks is an empty cell. The file's name goes in last, untouched.
        return row.replace("nan", "") % file

    def _empty_row(self, entry: Entry, file: str) -> str:
        known = {
            "frame": entry.number,
            "timestamp": entry.time,
            "confidence": 0,
            "success": 0,
            "file": file,
            "shot": entry.result.shot,
        }
        cells = {column: _OWN_FORMATS[column] % value for column, value in known.items()}
        return ",".join(cells.get(column, "") for column in self._columns) + "\n"


def _text_cell(text: str) -> str:
    """Quoted, and kept from running as a formula in a spreadsheet."""
    if text.lstrip().startswith(_FORMULA_STARTS):
        text = f"'{text}"
    return '"' + text.replace('"', '""') + '"'
