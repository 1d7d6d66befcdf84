"""`lineament.draw`: faces marked on a copy of their image."""

from collections.abc import Iterable

from lineament.arrays import Image, check_image
from lineament.drawing.canvas import size_of
from lineament.drawing.colours import Colour
from lineament.drawing.look import Look
from lineament.drawing.renderer import render
from lineament.drawing.styles import DEFAULT_STYLE
from lineament.errors import InputError
from lineament.measures.face import Face
from lineament.result import Result
from lineament.settings import listed_in
from lineament.sources.frames import Frame
from lineament.sources.images import Picture, as_array


def draw(
    image: Picture,
    faces: Face | Iterable[Face],
    style: str = DEFAULT_STYLE,
    *,
    overlays: str | Iterable[str] | None = None,
    colour: str | Colour | None = None,
    line_width: float | None = None,
    labels: bool | None = None,
    background: str | Colour | None = None,
) -> Image:
    """A BGR copy of the image, with the faces marked. What is not given is as in the style."""
    pixels = check_image(as_array(image))
    listed = list(faces) if isinstance(faces, Iterable) else [faces]
    if not all(isinstance(face, Face) for face in listed):
        raise InputError("The faces to draw must be those that a tracker, or `align`, returned.")
    if not isinstance(overlays, Iterable | None):
        raise InputError(f"The overlays must be a list of names, not {overlays!r}.")
    look = Look().styled(
        style,
        overlays=listed_in(overlays) if isinstance(overlays, str) else overlays,
        colour=colour,
        line_width=line_width,
        labels=labels,
        background=background,
    )
    return render(Result(Frame(pixels, 0.0), listed), look, size_of(pixels))
