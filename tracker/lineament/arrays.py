"""The kinds of array that pass between modules, and the checks on them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lineament.errors import InputError, ModelError

Floats = NDArray[np.floating[Any]]
Complexes = NDArray[np.complexfloating[Any, Any]]
Ints = NDArray[np.integer[Any]]
Image = NDArray[Any]
"""uint8, `(height, width, 3)` in BGR order or `(height, width)` grey."""
Buffer = Any
"""An array in a back end's memory: NumPy's on the CPU, CuPy's on the GPU."""
Box = tuple[float, float, float, float]
"""Left, top, right, bottom, in pixels."""

MOST_PIXELS = 80_000_000
LONGEST_SIDE = 16384


def check_image(image: object) -> Image:
    """Return `image` with contiguous pixels, or say why it is not an image."""
    if not isinstance(image, np.ndarray):
        raise InputError(f"The image must be a NumPy array, not {type(image).__name__}.")
    if image.dtype != np.uint8:
        raise InputError(f"The image must be uint8 (0 to 255), not {image.dtype}.")
    is_grey_or_bgr = image.ndim == 2 or image.shape[2:] in ((1,), (3,))
    if not is_grey_or_bgr or image.size == 0:
        raise InputError(
            "The image must have shape (height, width, 3) for BGR or (height, width) for grey, "
            f"not {image.shape}."
        )
    if problem := too_large(image.shape[1], image.shape[0]):
        raise InputError(f"The image is too large: {problem}.")
    return np.ascontiguousarray(image)


def as_rows(image: Image) -> tuple[Image, int]:
    """A contiguous image as the kernels take it: `(height, width * channels)`, and its channels."""
    rows = image.reshape(len(image), -1)
    rows.flags.writeable = False  # or read-only frames would compile each kernel again
    return rows, rows.shape[1] // image.shape[1]


def too_large(width: int, height: int) -> str | None:
    """Why a picture of this size is refused, or `None` if it is not."""
    if width * height <= MOST_PIXELS and max(width, height) <= LONGEST_SIDE:
        return None
    limit = f"{MOST_PIXELS // 10**6} megapixels and {LONGEST_SIDE} px a side"
    return f"it is {width}x{height}, and the limit is {limit}"


def seal_weights(name: str, weights: Floats, *shape: int | None) -> None:
    """Check a model's array and make it read-only. `None` stands for any length.

    Kernels do not check bounds, so every length that they rely on is checked here.
    """
    fits = weights.ndim == len(shape) and all(
        wanted in (None, found) for wanted, found in zip(shape, weights.shape, strict=True)
    )
    if not fits or weights.size == 0 or weights.dtype != np.float32:
        raise ModelError(f"{name} has shape {weights.shape} and type {weights.dtype}")
    if not np.isfinite(weights).all():
        raise ModelError(f"{name} holds values that are not finite")
    weights.flags.writeable = False
