"""What the window remembers between runs. Never a camera, stream, microphone or live output."""

import contextlib
import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QStandardPaths

from lineament.drawing.overlays import OVERLAYS
from lineament.errors import InputError, OutputError
from lineament.outputs.files import unused, write_file
from lineament.settings import FITTER_SETTINGS, Settings

FORMAT_VERSION = 2
REMEMBERED_SETTINGS = (*FITTER_SETTINGS, "max_faces", "smoothing")

_FORMAT_1_DEFAULT_MAX_FACES = 4


def _is_setting(name: str, value: Any) -> bool:
    if isinstance(value, bool) or (name == "model" and not isinstance(value, str)):
        return False
    try:
        Settings(**{name: value})
    except InputError:
        return False
    return True


def _is_list_of_overlays(value: Any) -> bool:
    return isinstance(value, list) and all(name in list(OVERLAYS) for name in value)


def _is_list_of_text(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


_IS_VALID: dict[str, Callable[[Any], bool]] = {
    **{name: partial(_is_setting, name) for name in REMEMBERED_SETTINGS},
    "layers": _is_list_of_overlays,
    "recording": lambda value: isinstance(value, list),
    "recent": _is_list_of_text,
    "unfolded": _is_list_of_text,
    "timeline": lambda value: isinstance(value, bool),
    "hint": lambda value: isinstance(value, bool),
    "folder": lambda value: isinstance(value, str) and value.isprintable(),
    "geometry": lambda value: isinstance(value, str) and value.isascii(),
    "layout": lambda value: isinstance(value, str) and value.isascii(),
}


def default_path() -> Path:
    folder = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericConfigLocation)
    return Path(folder) / "lineament" / "settings.json"


class Preferences:
    """A value that is not usable counts as missing. Entries that we do not know are kept."""

    def __init__(self, path: Path) -> None:
        self.problem = ""
        """What to tell the user, if the file holds something that cannot be used."""
        self._path = path
        self._stored: dict[str, Any] = {}
        self._is_unreadable = False
        try:
            self._stored = _upgraded(dict(json.loads(path.read_bytes()).items()))
        except FileNotFoundError:
            pass
        except (OSError, ValueError, AttributeError, RecursionError) as error:
            self._is_unreadable = True
            self.problem = f"Cannot read the settings in {path}, so the defaults apply: {error}."
        known = {name: value for name, value in self._stored.items() if name in _IS_VALID}
        self.values = {name: value for name, value in known.items() if _IS_VALID[name](value)}
        if unusable := ", ".join(sorted(known.keys() - self.values.keys())):
            self.problem = (
                f"These settings in {path} are not valid, so the defaults apply: {unusable}."
            )

    def settings(self, given: dict[str, Any]) -> Settings:
        """`given` over what is stored."""
        stored = {name: self.values[name] for name in REMEMBERED_SETTINGS if name in self.values}
        return Settings(**stored | given)

    def fallback_settings(self, given: dict[str, Any]) -> Settings | None:
        """For when a method, model or device that is `given` does not go with those stored."""
        if not given.keys() & FITTER_SETTINGS:
            return None
        fallback = self.settings(Settings().fitter | given)
        return None if fallback == self.settings(given) else fallback

    def save(self, changes: dict[str, Any]) -> None:
        """A setting at its default is left out, so that it follows the default from then on."""
        record = self._stored | changes | {"format": FORMAT_VERSION}
        for name in changes.keys() & REMEMBERED_SETTINGS:
            if changes[name] == getattr(Settings, name):
                del record[name]
        # A read-only home must not stop the window from closing.
        with contextlib.suppress(OSError, OutputError):
            if self._is_unreadable:
                self._path.rename(unused(self._path.with_stem("settings-unreadable")))
                self._is_unreadable = False
            write_file(self._path, json.dumps(record, indent=2).encode(), overwrite=True)


def _upgraded(stored: dict[str, Any]) -> dict[str, Any]:
    switches = stored.get("recording")
    if isinstance(switches, list) and "panels" in switches:  # once a single switch
        stored["recording"] = [name for name in switches if name != "panels"] + ["maps", "timings"]
    if stored.get("format") != 1:
        return stored
    # Format 1 stored its default as if it were a choice.
    if stored.get("max_faces") == _FORMAT_1_DEFAULT_MAX_FACES:
        del stored["max_faces"]
    if isinstance(stored.get("recording"), list):
        stored["recording"] = ["csv" if name == "table" else name for name in stored["recording"]]
    return stored
