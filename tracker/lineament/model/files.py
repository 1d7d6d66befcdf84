"""Model files: a zip of NumPy arrays and one JSON description. Reading one never runs its code.

The description is a list of parts, each a dataclass that refers to arrays and to earlier parts by
number, so what stages share is stored once. The last part is the model.
"""

import dataclasses
import functools
import hashlib
import json
import math
import types
import typing
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

import lineament_models
from lineament.backends.layers import Architecture, Layer
from lineament.errors import ModelError
from lineament.finding.scout import Scout
from lineament.model.model import Confidence, Model, Stage
from lineament.model.updates import ParameterUpdate, PointUpdate, YawViews
from lineament.responses.census import PctScorer, ShapeFreeImage
from lineament.responses.experts import HogExperts
from lineament.responses.holistic import Fusion, HolisticModel, ShapeFreeMaps, TextureModel
from lineament.responses.map_model import MapModel
from lineament.responses.network import LearnedFilters
from lineament.responses.patches import HogPatches
from lineament.shapes.model2d import ShapeModel2D
from lineament.shapes.model3d import ShapeModel3D
from lineament.shapes.similarity import FaceSpace

FORMAT_VERSION = 2  # version 1 has no scout
MOST_BYTES = 256 << 20

_KEYS = {"face_space": "frame"}
_FIELDS = {key: field for field, key in _KEYS.items()}
# These names, and those of the classes' fields, are the file format.
_KINDS: dict[str, type] = {
    "architecture": Architecture,
    "confidence": Confidence,
    "face_frame": FaceSpace,
    "fusion": Fusion,
    "hog_patches": HogPatches,
    "holistic_model": HolisticModel,
    "pct_scorer": PctScorer,
    "shape_free_image": ShapeFreeImage,
    "shape_free_maps": ShapeFreeMaps,
    "shape_model_2d": ShapeModel2D,
    "texture_model": TextureModel,
    "hog_experts": HogExperts,
    "layer": Layer,
    "learned_filters": LearnedFilters,
    "map_model": MapModel,
    "model": Model,
    "parameter_update": ParameterUpdate,
    "point_update": PointUpdate,
    "scout": Scout,
    "shape_model_3d": ShapeModel3D,
    "stage": Stage,
    "yaw_views": YawViews,
}


def save_model(model: Model, path: Path) -> None:
    """Write the whole file or, on failure, leave what was there."""
    names = {kind: name for name, kind in _KINDS.items()}
    arrays: dict[str, Any] = {}
    parts: list[dict[str, Any]] = []
    written: dict[int, dict[str, Any]] = {}

    def describe(value: Any) -> Any:
        if isinstance(value, tuple):
            return [describe(item) for item in value]
        if id(value) in written:
            return written[id(value)]
        if isinstance(value, np.ndarray):
            written[id(value)] = {"array": str(len(arrays))}
            arrays[str(len(arrays))] = np.ascontiguousarray(value)
        elif dataclasses.is_dataclass(value):
            fields = {
                _KEYS.get(f.name, f.name): describe(getattr(value, f.name))
                for f in dataclasses.fields(value)
            }
            written[id(value)] = {"part": len(parts)}
            parts.append({"kind": names[type(value)], "fields": fields})
        return written.get(id(value), value)

    describe(model)
    text = json.dumps({"format": "lineament-model", "version": FORMAT_VERSION, "parts": parts})
    unfinished = path.with_name(path.name + ".part")
    try:
        with unfinished.open("wb") as file:
            np.savez(file, description=np.frombuffer(text.encode(), np.uint8), **arrays)
        unfinished.replace(path)
    except OSError as error:
        unfinished.unlink(missing_ok=True)
        raise ModelError(f"Cannot write the model {path}: {error.strerror}.") from error


def load_model(name: str | Path) -> Model:
    """A shipped model by name, or a file."""
    with _opened(name) as archive:
        return _read(archive)


def model_digest(name: str | Path) -> str:
    """A short text that changes with a model file's content, whatever the file's name or date.

    It reads only the zip's index, so it does not show that the model is whole. A borrowed scout is
    not in the file: to cover that, keep the package's version beside the digest.
    """
    with _opened(name) as archive:
        archive.getinfo("description.npy")  # raises for a zip that is no model
        index = sorted((entry.filename, entry.file_size, entry.CRC) for entry in archive.infolist())
    return hashlib.blake2b(json.dumps(index).encode(), digest_size=16).hexdigest()


@contextmanager
def _opened(name: str | Path) -> Iterator[zipfile.ZipFile]:
    """A model's zip. Whatever goes wrong while it is open becomes a `ModelError`."""
    shipped = name in lineament_models.NAMES
    path = lineament_models.weights_path(str(name)) if shipped else Path(name)
    if not path.is_file():
        names = ", ".join(lineament_models.NAMES)
        raise ModelError(f"There is no model {name}: give one of {names}, or a model file.")
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except _NewerFormatError:
        raise ModelError(f"The model {path} is in a newer format: upgrade Lineament.") from None
    except Exception as error:  # zip, zlib, NumPy and JSON each fail in their own ways
        raise ModelError(f"The model {path} is damaged, or not a model: {error}.") from error


@functools.cache
def _shipped_scout() -> Scout:
    scout = load_model("default").scout
    assert scout is not None
    return scout


def scout_of(model: Model) -> Scout:
    """A model that has no scout borrows `default`'s."""
    return model.scout or _shipped_scout()


class _NewerFormatError(Exception):
    pass


def _read(archive: zipfile.ZipFile) -> Model:
    if sum(entry.file_size for entry in archive.infolist()) > MOST_BYTES:
        raise ModelError(f"it unpacks to more than {MOST_BYTES >> 20} MB")
    arrays = {
        name.removesuffix(".npy"): np.lib.format.read_array(archive.open(name), allow_pickle=False)
        for name in archive.namelist()
    }
    description = json.loads(arrays["description"].tobytes())
    if description["version"] > FORMAT_VERSION:
        raise _NewerFormatError
    parts: list[Any] = []

    for part in description["parts"]:
        kind = _KINDS[part["kind"]]
        fields = {
            _FIELDS.get(name, name): _build(value, arrays, parts)
            for name, value in part["fields"].items()
        }
        hints = typing.get_type_hints(kind)
        for name, value in fields.items():
            if not _is_a(value, hints[name]):
                raise ModelError(f"{name} of a {part['kind']} has the wrong type")
        parts.append(kind(**fields))
    if not isinstance(parts[-1], Model):
        raise ModelError("its last part is not a model")
    return parts[-1]


def _build(value: Any, arrays: dict[str, Any], parts: list[Any]) -> Any:
    if isinstance(value, list):
        return tuple(_build(item, arrays, parts) for item in value)
    if isinstance(value, dict):
        return arrays[value["array"]] if "array" in value else parts[value["part"]]
    return value


def _is_a(value: Any, hint: Any) -> bool:
    origin, choices = typing.get_origin(hint), typing.get_args(hint)
    if origin is types.UnionType:
        return any(_is_a(value, choice) for choice in choices)
    if origin is tuple:
        return isinstance(value, tuple) and all(_is_a(item, choices[0]) for item in value)
    if hint is float:
        return isinstance(value, int | float) and math.isfinite(value)
    return isinstance(value, hint if origin is None else np.ndarray)
