"""`lineament evaluate`: each study prints a table, and returns its numbers and its figures."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from rich.table import Table

from lineament.evaluation import figures
from lineament.evaluation.accuracy import ACCURATE, Conditions, errors_by_yaw, evaluate
from lineament.evaluation.convergence import NOISES, run_protocol
from lineament.evaluation.reconstruction import reconstruction_errors
from lineament.model.model import Model
from lineament.training.data.faces import LabelledFace
from lineament.training.data.pictures import Picture, read_picture
from lineament.training.progress import Progress
from lineament_app.cli.console import results

_COMPONENTS_SHOWN = (0, 1, 5, 10, 20)


@dataclass(frozen=True)
class Report:
    numbers: dict[str, Any]
    """Ready for JSON."""
    figures: dict[str, Callable[[], bytes]]
    """By name, each as a function that draws its PNG."""


def accuracy(
    faces: list[LabelledFace],
    model: Model,
    methods: list[str],
    device: str,
    conditions: Conditions,
    progress: Progress,
) -> Report:
    outcomes = evaluate(progress(faces, "Fitting"), model, methods, device, conditions)
    _print_table(
        title=f"{len(faces)} faces; errors in % of the eye span",
        header=["method", "mean", "median", f"% RMS < {ACCURATE}", "% failed", "ms"],
        rows={name: list(outcome.summary().values()) for name, outcome in outcomes.items()},
    )
    by_method = {
        name: {
            **outcome.summary(),
            "by_yaw": errors_by_yaw(faces, model, outcome.errors),
            "errors": outcome.errors,
        }
        for name, outcome in outcomes.items()
    }
    return Report(
        numbers={
            "conditions": asdict(conditions),
            "methods": by_method,
            "images": [str(face.image) for face in faces],
        },
        figures={
            "curves": lambda: figures.error_curves(outcomes),
            "worst": lambda: figures.worst_fits(faces, model, conditions, outcomes),
        },
    )


def reconstruction(
    faces: list[LabelledFace], seen: list[LabelledFace], model: Model, progress: Progress
) -> Report:
    errors = reconstruction_errors(
        model, seen=_pictures(seen, model, progress), unseen=_pictures(faces, model, progress)
    )
    _print_table(
        title="Mean squared error x 1000",
        header=["components", *map(str, _COMPONENTS_SHOWN)],
        rows={
            kind: [1e3 * curve[count] for count in _COMPONENTS_SHOWN]
            for kind, curve in errors.items()
        },
    )
    lines = {kind: (np.arange(len(curve)), curve) for kind, curve in errors.items()}
    return Report(
        numbers={"errors": errors},
        figures={"curves": lambda: figures.curves(lines, "components", "mean squared error")},
    )


def convergence(
    faces: list[LabelledFace], seen: list[LabelledFace], model: Model, progress: Progress
) -> Report:
    training = _pictures(seen, model, progress)
    unseen = _pictures(faces, model, progress)
    found = run_protocol(training, unseen, model.face_space, progress)
    _print_table(
        title="Converged, %, by starting noise in deviations",
        header=["", *map(str, NOISES)],
        rows=found.curves,
        digits=1,
    )
    _print_table(
        title="Random pairs",
        header=["R", f"converged at {NOISES[-1]}, unseen, %"],
        rows={str(pairs): [share] for pairs, share in found.by_random_pairs.items()},
        digits=1,
    )
    _print_table(
        title="The shape model's limit",
        header=["faces", "within its reach, %"],
        rows={name: [share] for name, share in found.representable.items()},
        digits=1,
    )
    lines = {name: (NOISES, curve) for name, curve in found.curves.items()}
    scorers = found.scorers
    return Report(
        numbers={
            "noises": NOISES,
            "curves": found.curves,
            "by_random_pairs": found.by_random_pairs,
            "representable": found.representable,
        },
        figures={
            "curves": lambda: figures.curves(
                lines, "starting noise, in deviations", "converged, %"
            ),
            "features": lambda: figures.chosen_features(scorers["ms-pct-ram"], model, training),
            "scores": lambda: figures.score_profiles(list(scorers.values()), model, unseen),
        },
    )


def _pictures(faces: list[LabelledFace], model: Model, progress: Progress) -> list[Picture]:
    return [read_picture(face, model.face_space) for face in progress(faces, "Reading images")]


def _print_table(
    title: str, header: Sequence[str], rows: Mapping[str, Sequence[float]], digits: int = 2
) -> None:
    table = Table(title=title, title_justify="left", box=None)
    for index, name in enumerate(header):
        table.add_column(name, justify="right" if index else "left", no_wrap=True)
    for name, values in rows.items():
        table.add_row(name, *(f"{value:.{digits}f}" for value in values))
    results.print(table, width=120)
