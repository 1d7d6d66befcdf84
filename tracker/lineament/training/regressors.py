"""Learning one weak learner of DFRM (Eq. 8) from samples that have been looked at."""

import numpy as np

from lineament.arrays import Floats, Ints
from lineament.backends.layout import POINTS, RIGID, SCALE, X
from lineament.fitters.updates import ParameterUpdate, PointUpdate, YawViews
from lineament.shapes.scheme import eye_span
from lineament.shapes.similarity import FaceFrame, as_complex, as_points
from lineament.training.experts import members
from lineament.training.solvers import linear_svr, principal_axes, ridge_regression

_CENTRES = 2 * POINTS
_SHAPE_RIDGE = 2e-4  # for the centres, in face units; it is multiplied by the stage's ridge


def learn_point_modes(frame: FaceFrame, shapes: Floats) -> Floats:
    """`(136, 68, 2)` orthonormal modes: the four of a similarity, then the shapes' own."""
    mean = as_complex(frame.mean)
    similarity = as_points(np.array([mean, 1j * mean, 0 * mean + 1, 0 * mean + 1j])).reshape(4, -1)
    axes, _ = principal_axes(frame.upright(shapes).reshape(len(shapes), -1), 2 * POINTS - 4)
    modes, _ = np.linalg.qr(np.concatenate([similarity, axes]).T)
    return np.ascontiguousarray(modes.T.reshape(-1, POINTS, 2), np.float32)


def train_point_update(
    vectors: Floats, truth: Floats, mean: Floats, modes: Floats, ridge: float
) -> PointUpdate:
    """Regress the way from the maps' centres to `truth`, both in the crops' face units."""
    basis = modes.reshape(len(modes), -1)
    targets = (truth.reshape(len(truth), -1) - vectors[:, -_CENTRES:]) @ basis.T
    ridges = np.full(vectors.shape[1], ridge * vectors[:5000, :-_CENTRES].var(axis=0).mean())
    ridges[-_CENTRES:] = ridge * _SHAPE_RIDGE
    # Error is judged by distance, not its square. Weighing by 1 / distance gets close to that.
    weights, bias = ridge_regression(vectors, targets, ridges)
    missed = np.linalg.norm(vectors @ weights.astype(np.float32) + bias - targets, axis=1)
    shares = 1 / (missed + 0.2 * missed.mean() + 1e-9) / eye_span(truth)
    weights, bias = ridge_regression(vectors, targets, ridges, shares / shares.sum())
    weights[-_CENTRES:] += basis.T
    bias = bias - basis @ mean.ravel()
    return PointUpdate(_as_view(weights.T), _as_view(bias), mean, modes)


def parameter_changes(params: Floats, truth: Floats, placements: Floats) -> Floats:
    """The update that takes `params` to `truth`, with its scale and shift in face units."""
    changes = truth - params
    changes[:, SCALE] /= params[:, SCALE]
    changes[:, X:RIGID] = as_points(as_complex(changes[:, X:RIGID]) / as_complex(placements[:, :2]))
    return changes


def train_parameter_update(
    vectors: Floats, changes: Floats, in_view: Ints, views: YawViews, ridge: float, margin: float
) -> ParameterUpdate:
    """A linear SVR for each view and parameter. As in the paper, it sees only the maps' weights."""
    inputs = vectors[:, :-_CENTRES]
    ridge *= inputs[:5000].var(axis=0).mean()
    weights = np.empty((len(views.edges), changes.shape[1], inputs.shape[1]), np.float32)
    biases = np.empty(weights.shape[:2], np.float32)
    for view in range(len(views.edges)):
        chosen = members(in_view, view)
        seen = inputs[chosen]
        for output, targets in enumerate(changes[chosen].T):
            solution = linear_svr(seen, targets, ridge, margin * targets.std())
            weights[view, output], biases[view, output] = solution
    return ParameterUpdate(weights, biases, views)


def _as_view(array: Floats) -> Floats:
    return np.ascontiguousarray(array[None], np.float32)
