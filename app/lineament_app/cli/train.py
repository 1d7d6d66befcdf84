"""`lineament train`."""

from pathlib import Path
from typing import Annotated

import typer

from lineament_app.cli import options
from lineament_app.cli.console import bars, say


def train(
    dataset: Annotated[
        Path, typer.Argument(help="A folder of images with .pts files, or dlib XML.")
    ],
    out: Annotated[Path, typer.Option(help="The model file to write.")],
    recipe: Annotated[str, typer.Option(help="hog, paper, default, or a TOML file.")] = "hog",
    overwrite: options.Overwrite = False,
) -> None:
    """Train a model. Networks resume from OUT.checkpoint if a run was cut short."""
    from lineament.evaluation.accuracy import Conditions, evaluate
    from lineament.fitters.methods import supported_methods
    from lineament.model.files import save_model
    from lineament.outputs.files import check_free, check_writable
    from lineament.training import train as training
    from lineament.training.data.datasets import read_dataset
    from lineament.training.data.pictures import is_held_out
    from lineament.training.recipe import read_recipe

    settings, faces = read_recipe(recipe), read_dataset(dataset)
    check_free(out, [dataset, Path(recipe), *(face.image for face in faces)], overwrite)
    check_writable(out.parent)
    held_out = [face for face in faces if is_held_out(face, settings.validation_share)]
    used = [face for face in faces if not is_held_out(face, settings.validation_share)]
    say(f"Training on {len(used)} faces, with {len(held_out)} held out for validation.")
    checkpoint = out.with_name(out.name + ".checkpoint")
    with bars() as progress:
        model = training.train(used, settings, checkpoint, progress)
        save_model(model, out)
        say(f"Saved {out}")
        if held_out:
            methods = supported_methods(model)
            outcomes = evaluate(
                progress(held_out, "Validating"), model, methods, "cpu", Conditions()
            )
            for name, outcome in outcomes.items():
                say(f"Validation error of {name}: {outcome.summary()['mean']:.2f}% of the eye span")
