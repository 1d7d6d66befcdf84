"""ARKit's blendshapes, as the expression networks put them out. Stored models rely on these orders.

As in MediaPipe, `Left` and `Right` in a name are the person's own. In an unmirrored frame, a
shape whose name ends in `Left` is on the image's right.
"""

EYE_SHAPES = (
    "eyeBlink",
    "eyeSquint",
    "eyeWide",
    "eyeLookIn",
    "eyeLookOut",
    "eyeLookUp",
    "eyeLookDown",
    "browDown",
    "browOuterUp",
    "browInnerUp",
)
"""What is read from each eye and its brow."""
SHARED_BY_BOTH_EYES = "browInnerUp"
"""ARKit has one value of it for the whole face."""
SIDES = ("Right", "Left")
"""Of the image's left eye, and of its right."""

MOUTH_SHAPES = (
    *("jawOpen", "jawForward", "jawLeft", "jawRight"),
    *("mouthClose", "mouthFunnel", "mouthPucker", "mouthLeft", "mouthRight"),
    *("mouthRollLower", "mouthRollUpper", "mouthShrugLower", "mouthShrugUpper"),
    *("mouthSmileLeft", "mouthSmileRight", "mouthFrownLeft", "mouthFrownRight"),
    *("mouthDimpleLeft", "mouthDimpleRight", "mouthStretchLeft", "mouthStretchRight"),
    *("mouthPressLeft", "mouthPressRight", "mouthLowerDownLeft", "mouthLowerDownRight"),
    *("mouthUpperUpLeft", "mouthUpperUpRight"),
)

SHAPES = (
    *(
        shape if shape == SHARED_BY_BOTH_EYES else shape + side
        for side in SIDES
        for shape in EYE_SHAPES
    ),
    *MOUTH_SHAPES,
)
"""Those of the image's left eye, of its right, and of the mouth."""


def opposite(name: str) -> str:
    """The shape that one becomes in a mirror."""
    if name.endswith("Left"):
        return name.removesuffix("Left") + "Right"
    if name.endswith("Right"):
        return name.removesuffix("Right") + "Left"
    return name
