"""Options that mean the same in every command."""

from typing import Annotated

from typer import Option

from lineament.choices import DEVICES, MOST_FACES
from lineament.fitters.methods import METHODS

Method = Annotated[str, Option(help=f"One of {', '.join(METHODS)}.")]
Model = Annotated[str, Option(help="default, hog, paper, or a model file.")]
Device = Annotated[str, Option(help=f"One of {', '.join(DEVICES)}.")]
MAX_FACES = Option(min=1, max=MOST_FACES, help="The most faces to track at once.")
SMOOTHING = Option(min=0, max=10, help="How much to steady the points; 0 is off.")
FocalLength = Annotated[
    float | None, Option(help="The camera's, in pixels, for a truer head pose.")
]
CameraMode = Annotated[str | None, Option(help="What to ask of a camera, such as 1280x720@30.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace outputs that exist.")]
