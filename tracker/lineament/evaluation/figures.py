"""Pictures of an evaluation, as PNG."""

import io
from collections.abc import Mapping, Sequence

import cv2
import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from lineament.drawing.canvas import ORANGE, SKY, Canvas
from lineament.drawing.marks import outline
from lineament.evaluation.accuracy import Conditions, Outcome, prepare_trial
from lineament.model.model import Model
from lineament.responses.census import CensusCropper, PctScorer
from lineament.shapes.model2d import SIMILARITY_MODES
from lineament.training.data.faces import LabelledFace
from lineament.training.data.pictures import Picture

_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#000000", "#999999")
_WORST_FITS = 8
_TILE = 220  # px
_CENTRE_OF_NINE = 4


def _png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=110)
    return buffer.getvalue()


def curves(lines: Mapping[str, tuple[ArrayLike, ArrayLike]], x_label: str, y_label: str) -> bytes:
    figure = Figure((6.4, 4), layout="constrained")
    axes = figure.subplots()
    for index, (name, (x, y)) in enumerate(lines.items()):
        style = "-" if index < len(_COLOURS) else "--"
        axes.plot(x, y, style, label=name, color=_COLOURS[index % len(_COLOURS)])
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.grid(alpha=0.3)
    axes.legend()
    return _png(figure)


def error_curves(outcomes: dict[str, Outcome]) -> bytes:
    limits = np.linspace(0, 12, 241)
    shares = {
        name: (limits, 100 * (np.array(outcome.errors) <= limits[:, None]).mean(axis=1))
        for name, outcome in outcomes.items()
    }
    return curves(shares, "error, % of the outer eye span", "faces with at most that error, %")


def worst_fits(
    faces: Sequence[LabelledFace],
    model: Model,
    conditions: Conditions,
    outcomes: dict[str, Outcome],
) -> bytes:
    """A row for each method: its worst fits in orange, over the labels in blue."""
    rows = []
    for name, outcome in outcomes.items():
        tiles = []
        for number in np.argsort(outcome.errors)[::-1][:_WORST_FITS].tolist():
            trial = prepare_trial(faces[number], model, conditions, seed=number)
            truth = trial.truth
            scale = 0.65 * _TILE / np.ptp(truth, axis=0).max()
            move = np.column_stack([scale * np.eye(2), _TILE / 2 - scale * truth.mean(axis=0)])
            canvas = Canvas(cv2.warpAffine(trial.image, move, (_TILE, _TILE)), move)
            outline(canvas, truth, SKY)
            outline(canvas, outcome.shapes[number], ORANGE)
            canvas.text(f"{name} {outcome.errors[number]:.1f}", 0, _TILE, plate=True)
            tiles.append(canvas.image)
        rows.append(np.hstack(tiles))
    return cv2.imencode(".png", np.vstack(rows))[1].tobytes()


def chosen_features(scorer: PctScorer, model: Model, pictures: Sequence[Picture]) -> bytes:
    """How often each place was chosen, at each scale, on the mean of the shape-free faces."""
    image = scorer.image
    cropper = CensusCropper(model.face_space, image.face_width)
    faces = []
    for picture in pictures:
        crop = cropper.cut(picture.image, picture.points)
        faces.append(image.warp(crop, model.face_space.upright(picture.points)))
    mean = np.mean(faces, axis=0)
    counts = np.bincount(scorer.neighbours[:, _CENTRE_OF_NINE], minlength=len(mean))
    figure = Figure((3 * image.scales, 3.3), layout="constrained")
    (panels,) = figure.subplots(1, image.scales, squeeze=False)
    for axes, grid in zip(panels, image.grids, strict=True):
        rows, columns = np.nonzero(counts[grid])
        axes.imshow(mean[grid], cmap="gray")
        axes.scatter(columns, rows, 9 * counts[grid][rows, columns], _COLOURS[1], alpha=0.8, lw=0)
        title = f"{len(grid)} × {len(grid)}: {counts[grid].sum()} features"
        axes.set(title=title, xticks=[], yticks=[])
    return _png(figure)


def score_profiles(
    scorers: Sequence[PctScorer], model: Model, pictures: Sequence[Picture]
) -> bytes:
    """Each score along the first shape mode, averaged over the faces and scaled to 0 to 1."""
    offsets = np.linspace(-2, 2, 41)
    lines = {}
    for scorer in scorers:
        shape_model = scorer.image.shape_model
        scores = np.zeros(len(offsets))
        cropper = CensusCropper(model.face_space, scorer.image.face_width)
        direction = np.diag(shape_model.deviations)[SIMILARITY_MODES]
        for picture in pictures:
            crop = cropper.cut(picture.image, picture.points)
            truth = shape_model.params(model.face_space.upright(picture.points))
            scores += [scorer.score(crop, truth + offset * direction)[0] for offset in offsets]
        lines[scorer.method] = (offsets, (scores - scores.min()) / np.ptp(scores))
    return curves(
        lines, "distance from the true shape along the first mode, in deviations", "score"
    )
