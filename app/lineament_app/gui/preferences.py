"""What the window remembers between runs. Never a source, a microphone or a live output."""

import contextlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtCore import QStandardPaths

from lineament.choices import DEVICES, LAYERS, MOST_FACES
from lineament.fitters.methods import METHODS
from lineament.outputs.files import unused
from lineament.pipeline.settings import Settings

FORMAT_VERSION = 1
_FITTING, _TRACKING = ("method", "model", "device"), ("max_faces", "smoothing")
_VALID: dict[str, Callable[[Any], bool]] = {
    "method": lambda value: value in tuple(METHODS),
    "model": lambda value: isinstance(value, str),
    "device": lambda value: value in DEVICES,
    "max_faces": lambda value: type(value) is int and 1 <= value <= MOST_FACES,
    "smoothing": lambda value: type(value) in (int, float) and 0 <= value <= 10,
    "layers": lambda value: isinstance(value, list) and all(layer in LAYERS for layer in value),
    "recording": lambda value: isinstance(value, list),
    "folder": lambda value: isinstance(value, str) and value.isprintable(),
    "geometry": lambda value: isinstance(value, str) and value.isascii(),
    "layout": lambda value: isinstance(value, str) and value.isascii(),
}


def default_path() -> Path:
    folder = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericConfigLocation)
    return Path(folder) / "lineament" / "settings.json"


def worth_remembering(settings: Settings, given: dict[str, Any]) -> dict[str, Any]:
    """What was `given` on the command line holds for one run only."""
    values = {name: getattr(settings, name) for name in (*_FITTING, *_TRACKING)}
    return {name: value for name, value in values.items() if value != given.get(name)}


class Preferences:
    """A value that is not usable counts as missing. Entries that we do not know are kept."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._stored: dict[str, Any] = {}
        self._unreadable, self.problem = False, ""
        """What to tell the user, if the file holds something that cannot be used."""
        try:
            self._stored = dict(json.loads(path.read_bytes()).items())
        except FileNotFoundError:
            pass
        except (OSError, ValueError, AttributeError, RecursionError) as error:
            self._unreadable = True
            self.problem = f"Cannot read the settings in {path}, so the defaults apply: {error}."
        known = {name: value for name, value in self._stored.items() if name in _VALID}
        self.values = {name: value for name, value in known.items() if _VALID[name](value)}
        if unusable := ", ".join(sorted(known.keys() - self.values.keys())):
            self.problem = (
                f"These settings in {path} are not valid, so the defaults apply: {unusable}."
            )

    def settings(self, given: dict[str, Any]) -> Settings:
        """`given` over what is stored. A method, a model and a device must go together."""
        names = _TRACKING if given.keys() & _FITTING else (*_FITTING, *_TRACKING)
        stored = {name: self.values[name] for name in names if name in self.values}
        return Settings(**stored | given)

    def save(self, values: dict[str, Any]) -> None:
        text = json.dumps({"format": FORMAT_VERSION} | self._stored | values, indent=2)
        with contextlib.suppress(OSError):  # a read-only home must not stop the window from closing
            self._path.parent.mkdir(parents=True, exist_ok=True)
            if self._unreadable:
                self._path.rename(unused(self._path.with_stem("settings-unreadable")))
            unfinished = self._path.with_suffix(".part")
            unfinished.write_text(text, encoding="utf-8")
            unfinished.replace(self._path)
