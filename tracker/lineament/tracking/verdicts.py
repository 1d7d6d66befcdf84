"""The timings that `auto` chose a device by, kept in the user's cache folder for later starts."""

import dataclasses
import hashlib
import json
import time
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import numpy as np
from numba.misc.appdirs import user_cache_dir

from lineament.backends.base import Backend
from lineament.model.model import Model

_LIFETIME_SECONDS = 7 * 24 * 3600
"""Another program may have kept one device busy during the trial, so no verdict is final."""


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """How long a tracked face took on each device. It says nothing of the GPU's correctness."""

    cpu_seconds: float
    gpu_seconds: float

    @property
    def cpu_wins(self) -> bool:
        return self.cpu_seconds < self.gpu_seconds


class VerdictFile:
    """The place of the verdict on one GPU, its software, Lineament's version, a method and a model.

    It is only a cache: a file that cannot be read or written costs one more trial.
    """

    def __init__(self, gpu: Backend, method: str, model: Model) -> None:
        digest = hashlib.blake2b(digest_size=16)
        _add_content(digest, (gpu.description, gpu.software, version("lineament"), method, model))
        self._path = cache_folder() / "devices" / f"{digest.hexdigest()}.json"

    def read(self) -> Verdict | None:
        """The verdict, if there is a whole and recent one."""
        try:
            stored = json.loads(self._path.read_bytes())
            age = time.time() - stored["time"]
            verdict = Verdict(
                cpu_seconds=float(stored["cpu_seconds"]), gpu_seconds=float(stored["gpu_seconds"])
            )
        except (OSError, ValueError, TypeError, KeyError):
            return None
        return verdict if 0 <= age < _LIFETIME_SECONDS else None

    def write(self, verdict: Verdict) -> None:
        stored = dataclasses.asdict(verdict) | {"time": time.time()}
        with suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._path.write_text(json.dumps(stored))


def cache_folder() -> Path:
    return Path(user_cache_dir("lineament", appauthor=False))


def _add_content(digest: hashlib.blake2b, value: object) -> None:
    """Add all that a value holds. A model may be given as an object, which has no file to hash."""
    if isinstance(value, np.ndarray):
        digest.update(repr(value.shape).encode())
        digest.update(np.ascontiguousarray(value).data)
    elif isinstance(value, tuple):
        for item in value:
            _add_content(digest, item)
    elif dataclasses.is_dataclass(value):
        for field in dataclasses.fields(value):
            _add_content(digest, getattr(value, field.name))
    else:
        digest.update(f"{value!r},".encode())
