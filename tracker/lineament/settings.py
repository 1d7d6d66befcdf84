"""How to track: the one set of choices and limits for the library, the commands and the window.

`--help` reads this module, so it imports neither NumPy nor numba.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from numbers import Integral, Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from lineament.errors import InputError
from lineament.fitters.methods import METHODS

if TYPE_CHECKING:
    from lineament.model.model import Model

DEVICES = ("auto", "cpu", "cuda")
MOST_FACES = 64
MAIN_FACE_RULES = ("largest", "left", "right")
FITTER_SETTINGS = ("method", "model", "device")
"""Those that cannot be changed without loading another fitter."""


class Limits(NamedTuple):
    min: int
    max: int


LIMITS = {
    "max_faces": Limits(1, MOST_FACES),
    "smoothing": Limits(0, 10),
    "focal_length": Limits(1, 1_000_000),
    "search_effort": Limits(1, 100),
}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """A value that is out of range raises `InputError`. Numbers become Python's own."""

    method: str = "dfrm"
    model: str | Path | Model = "default"
    """A shipped model's name, a file, or a model that is loaded already."""
    device: str = "auto"
    max_faces: int = MOST_FACES
    smoothing: float = 1.0
    """0 is off."""
    focal_length: float | None = None
    """The camera's, in pixels, if it is known."""
    search_effort: float = 1.0
    """How many times as often as usual to look for new faces."""
    main_face: str | int = "largest"
    """One of `MAIN_FACE_RULES`, or a face's id."""

    def __post_init__(self) -> None:
        check_choice("method", self.method, METHODS)
        check_choice("device", self.device, DEVICES)
        self._check_number("max_faces", whole=True)
        self._check_number("smoothing")
        self._check_number("search_effort")
        if self.focal_length is not None:
            self._check_number("focal_length")
        if isinstance(self.main_face, Integral) and self.main_face >= 0:
            object.__setattr__(self, "main_face", int(self.main_face))
        elif self.main_face not in MAIN_FACE_RULES:
            rules = ", ".join(MAIN_FACE_RULES)
            raise InputError(f"main_face must be {rules} or a face's id, not {self.main_face!r}.")

    @property
    def fitter(self) -> dict[str, Any]:
        """The values of `FITTER_SETTINGS`, by name."""
        return {name: getattr(self, name) for name in FITTER_SETTINGS}

    def _check_number(self, name: str, whole: bool = False) -> None:
        value = getattr(self, name)
        lowest, highest = LIMITS[name]
        is_number = isinstance(value, Integral if whole else Real)
        if not (is_number and lowest <= value <= highest):
            raise InputError(f"{name} must be from {lowest} to {highest}, not {value!r}.")
        object.__setattr__(self, name, int(value) if whole else float(value))


def listed_in(text: str) -> list[str]:
    """A comma-separated list. `none` is the empty one."""
    names = [name.strip() for name in text.split(",") if name.strip() not in ("", "none")]
    return list(dict.fromkeys(names))


def check_choice(kind: str, name: object, choices: Collection[str]) -> None:
    if not (isinstance(name, str) and name in choices):
        raise InputError(f"There is no {kind} {name!r}: choose from {', '.join(choices)}.")
