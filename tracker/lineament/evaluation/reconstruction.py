"""Figure 3 of Asthana et al. (2015): how well PCA rebuilds unseen pixels and response maps."""

from collections.abc import Sequence

import cv2
import numpy as np

from lineament.arrays import Floats
from lineament.backends.cpu.backend import CpuBackend
from lineament.backends.layout import CELL
from lineament.errors import InputError
from lineament.model.model import Model
from lineament.responses.experts import HogExperts
from lineament.responses.scene import Viewer
from lineament.shapes.scheme import POINTS
from lineament.training.cascade.solvers import principal_axes
from lineament.training.data.pictures import Picture

COMPONENTS = 20


def _patches(model: Model, pictures: Sequence[Picture]) -> dict[str, Floats]:
    """`(faces, 68, window * window)` pixels and response maps of the same squares, 0 to 1."""
    experts = model.stages[-1].filters
    if not isinstance(experts, HogExperts):
        raise InputError("This study needs a model whose last stage has HOG experts.")
    viewer = Viewer(experts, CpuBackend(), model.face_space)
    side = experts.window
    pixels = []
    maps = []
    for picture in pictures:
        view = model.views.of(model.shape_model.fit(picture.points[None]))[0] if model.views else 0
        responses = viewer.look(picture.image, picture.points, view)
        crop = viewer.responder.cropper.crops[0] / 255
        for x, y in (responses.centres * experts.face_width + (len(crop) - 1) / 2).tolist():
            patch = cv2.getRectSubPix(crop, (CELL * side,) * 2, (x, y))
            pixels.append(cv2.resize(patch, (side, side), interpolation=cv2.INTER_AREA))
        maps.append(responses.maps)
    shape = (len(pictures), POINTS, -1)
    return {"pixels": np.reshape(pixels, shape), "response maps": np.reshape(maps, shape)}


def reconstruction_errors(
    model: Model, seen: Sequence[Picture], unseen: Sequence[Picture]
) -> dict[str, list[float]]:
    """Each kind's mean squared error on `unseen`, with 0 to 20 components learned on `seen`."""
    curves = {}
    tests = _patches(model, unseen)
    for kind, training in _patches(model, seen).items():
        errors = np.zeros(COMPONENTS + 1)
        for point in range(POINTS):
            axes, _ = principal_axes(training[:, point], COMPONENTS)
            centred = tests[kind][:, point] - training[:, point].mean(axis=0)
            explained = np.cumsum([0, *((centred @ axes.T) ** 2).sum(axis=0)])
            errors += ((centred**2).sum() - explained) / centred.size / POINTS
        curves[kind] = errors.tolist()
    return curves
