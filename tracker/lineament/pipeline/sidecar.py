"""The settings and versions behind an output, saved beside it as `<output>.json`."""

import hashlib
import json
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from lineament.outputs.files import write_file
from lineament.pipeline.settings import Settings
from lineament.sources.frames import Source

FORMAT_VERSION = 1
_LIBRARIES = (
    "lineament",
    "numpy",
    "numba",
    "onnxruntime",
    "opencv-python-headless",
    "av",
    "dlib-bin",
)


def sidecar_path(output: Path) -> Path:
    return output.with_name(output.name + ".json")


def describe(source: Source, settings: Settings, **more: Any) -> dict[str, Any]:
    """What decides an output. Two runs with equal descriptions make the same files."""
    files = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in source.paths]
    stamp = hashlib.sha256(repr(files).encode(errors="replace")).hexdigest()[:16]
    return {
        "format": FORMAT_VERSION,
        "source": source.name,
        "source_stamp": stamp if files else None,
        "settings": asdict(settings),
        **more,
    }


def write_sidecar(
    output: Path, description: dict[str, Any], device: str, finished: bool, problems: list[str]
) -> None:
    versions = {name: version(name) for name in _LIBRARIES}
    record = description | {
        "device": device,
        "versions": versions,
        "finished": finished,
        "problems": problems,
    }
    write_file(sidecar_path(output), json.dumps(record, indent=2).encode() + b"\n", overwrite=True)


def _read(output: Path) -> dict[str, Any] | None:
    try:
        record = json.loads(sidecar_path(output).read_bytes())
    except (OSError, ValueError):
        return None
    return record if isinstance(record, dict) and "source_stamp" in record else None


def may_write_sidecar(output: Path) -> bool:
    """Unless some other program's file has its name."""
    return not sidecar_path(output).exists() or _read(output) is not None


def earlier_run(output: Path, description: dict[str, Any]) -> dict[str, Any] | None:
    """The record of the same work on the same files, if one lies beside `output`."""
    record = _read(output)
    if record is None or description["source_stamp"] is None:
        return None
    same = all(record.get(key) == value for key, value in description.items() if key != "source")
    return record if same else None
