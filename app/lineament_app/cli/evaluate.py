"""`lineament evaluate`: its options."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from lineament.errors import InputError
from lineament_app.cli import options
from lineament_app.cli.console import bars, names_in, say

_STUDIES = ("accuracy", "convergence", "reconstruction")


def evaluate(
    datasets: Annotated[
        list[Path],
        typer.Argument(help="Folders of images with .pts files, or dlib XML. They are pooled."),
    ],
    method: Annotated[
        str, Option(help="The methods to compare, with commas between them.")
    ] = "dfrm",
    model: options.Model = "default",
    device: options.Device = "auto",
    out: Annotated[
        Path | None, Option(help="A folder for the results as JSON, and their figures.")
    ] = None,
    face_width: Annotated[
        float | None, Option(min=8, help="Shrink faces to this many pixels.")
    ] = None,
    occluder: Annotated[
        float, Option(min=0, max=1, help="Cover a square of this share of the face's width.")
    ] = 0,
    tracked_frames: Annotated[
        int, Option(min=0, max=1000, help="Then shift the fit, and track it for this many frames.")
    ] = 0,
    study: Annotated[str, Option(help=f"One of {', '.join(_STUDIES)}.")] = "accuracy",
    seen: Annotated[Path | None, Option(help="The training faces of the last two studies.")] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Measure methods on labelled faces."""
    if len(names_in(study, _STUDIES, "study")) != 1:
        raise InputError("Choose one study.")
    if (study == "accuracy") != (seen is None):
        raise InputError(
            "--seen goes with the studies convergence and reconstruction, and they need it."
        )
    import json

    from lineament.evaluation.accuracy import VARIANTS, Conditions
    from lineament.fitters.methods import METHODS
    from lineament.model.files import load_model
    from lineament.outputs.files import check_free, check_writable, write_file
    from lineament.training.data.datasets import read_dataset
    from lineament_app.cli import studies

    methods = names_in(method, (*METHODS, *VARIANTS), "method") or ["dfrm"]
    faces, weights = [face for path in datasets for face in read_dataset(path)], load_model(model)
    if out:
        check_writable(out)
        for earlier in (out / f"{study}.json", *out.glob(f"{study}-*.png")):
            check_free(earlier, datasets, overwrite)
    with bars() as progress:
        if seen is None:
            conditions = Conditions(face_width, occluder, tracked_frames)
            numbers, figures = studies.accuracy(
                faces, weights, methods, device, conditions, progress
            )
        else:
            run = studies.convergence if study == "convergence" else studies.reconstruction
            numbers, figures = run(faces, read_dataset(seen), weights, progress)
    if out:
        record = {"datasets": list(map(str, datasets)), "model": model, **numbers}
        write_file(out / f"{study}.json", json.dumps(record, indent=2).encode(), overwrite)
        for name, draw in figures.items():
            write_file(out / f"{study}-{name}.png", draw(), overwrite)
        say(f"Saved the results in {out}")
