"""The 68 landmarks in words."""

from lineament.shapes.scheme import MIRRORED

_MIDDLE = {
    8: "Chin",
    27: "Nose, between the eyes",
    28: "Nose, upper bridge",
    29: "Nose, lower bridge",
    30: "Tip of the nose",
    33: "Under the nose",
    51: "Upper lip, middle",
    57: "Lower lip, middle",
    62: "Upper lip, inside middle",
    66: "Lower lip, inside middle",
}
_LEFT = {
    0: "Temple",
    1: "Cheekbone",
    2: "Upper cheek",
    3: "Lower cheek",
    4: "Angle of the jaw",
    5: "Jaw",
    6: "Jaw, near the chin",
    7: "Side of the chin",
    17: "Outer end of the brow",
    18: "Outer part of the brow",
    19: "Middle of the brow",
    20: "Inner part of the brow",
    21: "Inner end of the brow",
    31: "Wing of the nose",
    32: "Nostril",
    36: "Outer corner of the eye",
    37: "Outer upper eyelid",
    38: "Inner upper eyelid",
    39: "Inner corner of the eye",
    40: "Inner lower eyelid",
    41: "Outer lower eyelid",
    48: "Corner of the mouth",
    49: "Side of the upper lip",
    50: "Peak of the upper lip",
    58: "Lower lip",
    59: "Side of the lower lip",
    60: "Inside corner of the mouth",
    61: "Inside of the upper lip",
    67: "Inside of the lower lip",
}


def landmark_name(point: int, mirror: bool = False) -> str:
    """Left and right are those of the picture as it is shown."""
    if point in _MIDDLE:
        return _MIDDLE[point]
    name = _LEFT.get(point) or _LEFT[int(MIRRORED[point])]
    side = "left" if (point in _LEFT) != mirror else "right"
    return f"{name}, on the {side}"
