"""`lineament evaluate`: each study prints a table, and returns its numbers and its figures."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from rich.table import Table

from lineament.evaluation import figures
from lineament.evaluation.accuracy import ACCURATE, Conditions, errors_by_yaw, evaluate
from lineament.evaluation.convergence import NOISES, run_protocol
from lineament.evaluation.reconstruction import reconstruction_errors
from lineament.model.model import Model
from lineament.training.data.datasets import LabelledFace
from lineament.training.data.pictures import load_pictures
from lineament.training.progress import Progress
from lineament_app.cli.console import results

Study = tuple[dict[str, Any], dict[str, Callable[[], bytes]]]
Faces = list[LabelledFace]


def _print(
    title: str, header: Sequence[str], rows: dict[str, Sequence[float]], digits: int = 2
) -> None:
    table = Table(title=title, title_justify="left", box=None)
    for index, name in enumerate(header):
        table.add_column(name, justify="right" if index else "left", no_wrap=True)
    for name, values in rows.items():
        table.add_row(name, *(f"{value:.{digits}f}" for value in values))
    results.print(table, width=120)


def accuracy(
    faces: Faces,
    model: Model,
    methods: list[str],
    device: str,
    conditions: Conditions,
    progress: Progress,
) -> Study:
    outcomes = evaluate(progress(faces, "Fitting"), model, methods, device, conditions)
    header = "method", "mean", "median", f"% RMS < {ACCURATE}", "% failed", "ms"
    rows: dict[str, Sequence[float]] = {
        name: list(outcome.summary().values()) for name, outcome in outcomes.items()
    }
    _print(f"{len(faces)} faces; errors in % of the eye span", header, rows)
    numbers = {
        name: {
            **outcome.summary(),
            "by_yaw": errors_by_yaw(faces, model, outcome.errors),
            "errors": outcome.errors,
        }
        for name, outcome in outcomes.items()
    }
    images = [str(face.image) for face in faces]
    return {"conditions": asdict(conditions), "methods": numbers, "images": images}, {
        "curves": lambda: figures.error_curves(outcomes),
        "worst": lambda: figures.worst_fits(faces, model, conditions, outcomes),
    }


def reconstruction(faces: Faces, seen: Faces, model: Model, progress: Progress) -> Study:
    pictures = [
        load_pictures(progress(part, "Reading images"), model.face_space) for part in (seen, faces)
    ]
    errors, counts = reconstruction_errors(model, *pictures), (0, 1, 5, 10, 20)
    rows: dict[str, Sequence[float]] = {
        kind: [1e3 * curve[n] for n in counts] for kind, curve in errors.items()
    }
    _print("Mean squared error x 1000", ["components", *map(str, counts)], rows)
    lines = {kind: (np.arange(len(curve)), curve) for kind, curve in errors.items()}
    return {"errors": errors}, {
        "curves": lambda: figures.curves(lines, "components", "mean squared error")
    }


def convergence(faces: Faces, seen: Faces, model: Model, progress: Progress) -> Study:
    training, unseen = (
        load_pictures(progress(part, "Reading images"), model.face_space) for part in (seen, faces)
    )
    found = run_protocol(training, unseen, model.face_space, progress)
    _print(
        "Converged, %, by starting noise in deviations",
        ["", *map(str, NOISES)],
        dict(found.curves),
        1,
    )
    pairs: dict[str, Sequence[float]] = {
        str(r): [share] for r, share in found.by_random_pairs.items()
    }
    _print("Random pairs", ["R", f"converged at {NOISES[-1]}, unseen, %"], pairs, 1)
    shares: dict[str, Sequence[float]] = {
        name: [share] for name, share in found.representable.items()
    }
    _print("The shape model's limit", ["faces", "within its reach, %"], shares, 1)
    numbers = {"noises": NOISES, **found._asdict()}
    del numbers["scorers"]
    lines = {name: (NOISES, curve) for name, curve in found.curves.items()}
    return numbers, {
        "curves": lambda: figures.curves(lines, "starting noise, in deviations", "converged, %"),
        "features": lambda: figures.chosen_features(found.scorers["ms-pct-ram"], model, training),
        "scores": lambda: figures.score_profiles(list(found.scorers.values()), model, unseen),
    }
