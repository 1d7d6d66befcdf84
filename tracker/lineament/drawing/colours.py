"""The colours that users can name. `--help` reads this module, so it imports nothing heavy."""

import re
from numbers import Real

from lineament.errors import InputError

Colour = tuple[int, int, int]
"""Blue, green, red."""

COLOURS: dict[str, Colour] = {
    "white": (255, 255, 255),
    "black": (0, 0, 0),
    "red": (0, 0, 255),
    "green": (0, 255, 0),
    "blue": (255, 0, 0),
    "yellow": (0, 255, 255),
    "cyan": (255, 255, 0),
    "magenta": (255, 0, 255),
}


def colour_of(given: object) -> Colour:
    """From a name, from `#rrggbb`, or from blue, green and red."""
    if isinstance(given, str) and given.lower() in COLOURS:
        return COLOURS[given.lower()]
    if isinstance(given, str) and re.fullmatch("#?[0-9a-fA-F]{6}", given):
        red, green, blue = bytes.fromhex(given.removeprefix("#"))
        return blue, green, red
    if isinstance(given, tuple | list) and len(given) == 3 and all(map(_is_byte, given)):
        blue, green, red = map(int, given)
        return blue, green, red
    raise InputError(f"There is no colour {given!r}: give #rrggbb, or {', '.join(COLOURS)}.")


def _is_byte(value: object) -> bool:
    return isinstance(value, Real) and 0 <= float(value) <= 255
