"""The sidecar, `<output>.json`: what made a run's files, and how the run went."""

import functools
import hashlib
import json
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import cv2

from lineament.outputs.base import Options
from lineament.outputs.files import write_file
from lineament.pipeline.loading import TrackerInfo
from lineament.pipeline.request import Request
from lineament.sources.frames import Source

FORMAT_VERSION = 2

Record = dict[str, Any]

_LIBRARIES = ("lineament", "numpy", "numba", "onnxruntime", "av", "dlib-bin")
_WHAT_DECIDES_THE_FILES = {
    "version": "by another version of Lineament",
    "source_stamp": "from another source, or from one that has changed since",
    "settings": "with other settings",
    "span": "from another part of the source",
    "model_digest": "with a model that has changed since",
    "outputs": "together with other outputs",
    "video": "with another look",
}
"""Two runs that agree on these keys make the same files. Each comes with how a file differs."""


def sidecar_path(output: Path) -> Path:
    return output.with_name(output.name + ".json")


def describe(source: Source, tracker: TrackerInfo, request: Request, files: list[Path]) -> Record:
    """All that is known of a run before it begins."""
    return {
        "format": FORMAT_VERSION,
        "version": _versions()["lineament"],
        "source": source.name,
        "source_stamp": None if request.by_hand else _stamp(source.paths),
        "span": [request.span.start, request.span.end],
        "settings": vars(tracker.settings) | {"model": str(tracker.settings.model)},
        "model_digest": tracker.model_digest,
        "outputs": [path.name for path in files],
        "video": _video(request.options) if "video" in request.paths else None,
        "device": tracker.device.description,
        "versions": _versions(),
    }


def _video(options: Options) -> Record:
    """As it is once it has been stored, so that the two compare."""
    record = asdict(options.look) | asdict(options.layout)
    record |= {"constant_rate": options.constant_rate, "mute": options.mute}
    return json.loads(json.dumps(record, default=sorted))


def difference(earlier: Record, description: Record) -> str | None:
    """How the files of an earlier run were made otherwise than those described, if they were."""
    for key, how in _WHAT_DECIDES_THE_FILES.items():
        if earlier.get(key) != description[key]:
            return how
    return None


def fingerprint(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_sidecar(output: Path) -> Record | None:
    """Of any format. None if there is none, or if some other program's file has its name."""
    try:
        record = json.loads(sidecar_path(output).read_bytes())
    except (OSError, ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) and "source_stamp" in record else None


def write_sidecar(output: Path, record: Record) -> None:
    text = json.dumps(record, indent=2) + "\n"
    write_file(sidecar_path(output), text.encode(), overwrite=True)


def _stamp(paths: list[Path]) -> str | None:
    """It changes with the names, sizes and dates of a source's files. None if it has none."""
    if not paths:
        return None
    facts = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in paths]
    return hashlib.sha256(repr(facts).encode(errors="replace")).hexdigest()[:16]


@functools.cache
def _versions() -> dict[str, str]:
    # OpenCV comes in distributions of several names.
    return {name: version(name) for name in _LIBRARIES} | {"opencv": cv2.__version__}
