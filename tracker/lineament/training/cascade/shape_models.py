"""Shape models learned from 2D labels."""

import numpy as np

from lineament.arrays import Floats
from lineament.backends.layout import PITCH, RIGID, SCALE, X
from lineament.shapes.model2d import SIMILARITY_MODES, ShapeModel2D
from lineament.shapes.model3d import ShapeModel3D, rotation
from lineament.shapes.scheme import NOSE_BRIDGE, POINTS, mirror
from lineament.shapes.similarity import FaceSpace, as_complex, as_points
from lineament.training.cascade.solvers import principal_axes

_PROCRUSTES_ROUNDS = 3
_RIGID_ROUNDS = 20
_MODE_ROUNDS = 5


def _in_face_units(shape: Floats) -> Floats:
    """Make a mean shape symmetric, one unit wide and centred on its bounding box."""
    shape = (shape + mirror(shape)) / 2
    low = shape.min(axis=0)
    high = shape.max(axis=0)
    return ((shape - (low + high) / 2) / (high[0] - low[0])).astype(np.float32)


def learn_face_space(shapes: Floats) -> FaceSpace:
    """Procrustes analysis, started from shapes levelled by their eyes."""
    points = as_complex(shapes)
    levelled = (points - points.mean(axis=1, keepdims=True)) / (points[:, [45]] - points[:, [36]])
    face_space = FaceSpace(_in_face_units(as_points(levelled.mean(axis=0))))
    for _ in range(_PROCRUSTES_ROUNDS):
        face_space = FaceSpace(_in_face_units(face_space.upright(shapes).mean(axis=0)))
    return face_space


def learn_shape_model_2d(upright: Floats, modes: int) -> ShapeModel2D:
    """PCA of shapes in face units, after the modes of a similarity."""
    mean = upright.mean(axis=0)
    points = as_complex(mean)
    similarity = as_points(np.array([points, 1j * points, 0 * points + 1, 0 * points + 1j]))
    rigid, _ = np.linalg.qr(similarity.reshape(SIMILARITY_MODES, -1).T)
    offsets = (upright - mean).reshape(len(upright), -1)
    axes, deviations = principal_axes(offsets - offsets @ rigid @ rigid.T, modes - SIMILARITY_MODES)
    basis, _ = np.linalg.qr(np.concatenate([rigid, axes.T], axis=1))
    deviations = np.array([*[1] * SIMILARITY_MODES, *deviations.clip(1e-4)], np.float32)
    shape_modes = np.array(basis.T.reshape(modes, POINTS, 2), np.float32, order="C")
    return ShapeModel2D(mean=mean, modes=shape_modes, deviations=deviations)


def learn_shape_model(shapes: Floats, face_space: FaceSpace, modes: int) -> ShapeModel3D:
    """Non-rigid structure from motion, by alternating least squares.

    The rigid head comes first, so that turning explains all it can. The modes then start from
    what is left, and poses, weights and modes are refitted in turn.
    """
    upright = face_space.upright(shapes)
    projections = np.concatenate([upright, mirror(upright)]).astype(np.float64)
    model, params = _learn_rigid_head(projections, face_space)
    return _with_modes(model, params, projections, modes)


def _learn_rigid_head(projections: Floats, face_space: FaceSpace) -> tuple[ShapeModel3D, Floats]:
    """A model whose one mode is zero, and its parameters for each shape."""
    # A projection cannot tell a bump from a dent. A rounded start settles which way the nose goes.
    depth = 2 * face_space.mean[:, 0] ** 2
    depth[NOSE_BRIDGE] -= 0.1
    rigid = np.zeros((1, POINTS, 3), np.float32)
    model = ShapeModel3D(_in_face_units(np.column_stack([face_space.mean, depth])), rigid)
    params = model.fit(projections)
    for _ in range(_RIGID_ROUNDS):
        mean = _triangulate(projections, params, np.ones((len(projections), 1)), ridge=0)[0]
        model = ShapeModel3D(_in_face_units(mean), rigid)
        params = model.fit(projections, params, steps=2)
    return model, params


def _with_modes(
    model: ShapeModel3D, params: Floats, projections: Floats, modes: int
) -> ShapeModel3D:
    residuals = np.pad(projections - model.project(params), ((0, 0), (0, 0), (0, 1)))
    solids = residuals @ rotation(params[:, PITCH:X]) / params[:, SCALE, None, None]
    params = np.pad(params[:, :RIGID], ((0, 0), (0, modes)))
    for _ in range(_MODE_ROUNDS):
        axes, deviations = principal_axes(solids.reshape(len(projections), -1), modes)
        scaled = (axes * deviations[:, None]).reshape(modes, POINTS, 3)
        model = ShapeModel3D(model.mean, scaled.astype(np.float32))
        params = model.fit(projections, params, steps=2)
        weights = params[:, RIGID:]
        offsets = projections - model.project(params * (np.arange(model.size) < RIGID))
        bases = _triangulate(offsets + params[:, None, X:RIGID], params, weights, ridge=0.01)
        solids = np.tensordot(weights, bases, 1)
    return model


def _triangulate(projections: Floats, params: Floats, weights: Floats, ridge: float) -> Floats:
    """The `(bases, 68, 3)` whose weighted sums best project to `projections` in these poses."""
    cameras = params[:, SCALE, None, None] * rotation(params[:, PITCH:X])[:, :2]
    design = np.einsum("fb,fij->fibj", weights, cameras).reshape(2 * len(projections), -1)
    targets = (projections - params[:, None, X:RIGID]).mT.reshape(-1, POINTS)
    gram = design.T @ design + (ridge * len(projections) + 1e-6) * np.eye(design.shape[1])
    return np.linalg.solve(gram, design.T @ targets).reshape(-1, 3, POINTS).mT
