"""Learning one weak learner of DFRM (Eq. 8) from the samples' feature vectors."""

import numpy as np

from lineament.arrays import Floats, Ints
from lineament.backends.layout import RIGID, SCALE, X
from lineament.model.updates import ParameterUpdate, PointUpdate, YawViews
from lineament.shapes.scheme import POINTS
from lineament.shapes.similarity import as_complex, as_points
from lineament.training.cascade.errors import face_size
from lineament.training.cascade.experts import members
from lineament.training.cascade.solvers import linear_svr, ridge_regression

_CENTRES = 2 * POINTS  # the numbers that end a vector
_VARIANCE_SAMPLES = 5000
_SHAPE_RIDGE = 2e-4  # for the centres, in face units; it is multiplied by the stage's ridge


def train_point_update(
    vectors: Floats, truth: Floats, mean: Floats, modes: Floats, ridge: float, robust: bool
) -> PointUpdate:
    """Regress the way from the maps' centres to `truth`, both in the crops' face units."""
    basis = modes.reshape(len(modes), -1)
    targets = (truth.reshape(len(truth), -1) - vectors[:, -_CENTRES:]) @ basis.T
    ridges = np.full(vectors.shape[1], ridge * _mean_variance(vectors[:, :-_CENTRES]))
    ridges[-_CENTRES:] = ridge * _SHAPE_RIDGE
    shares = 1 / face_size(truth)
    if robust:  # Error is judged by distance, not its square. Weighing by 1 / distance comes close.
        weights, bias = ridge_regression(vectors, targets, ridges)
        errors = np.linalg.norm(vectors @ weights.astype(np.float32) + bias - targets, axis=1)
        shares /= errors + 0.2 * errors.mean() + 1e-9
    weights, bias = ridge_regression(vectors, targets, ridges, shares / shares.sum())
    weights[-_CENTRES:] += basis.T
    bias = bias - basis @ mean.ravel()
    return PointUpdate(weights=_as_view(weights.T), biases=_as_view(bias), mean=mean, modes=modes)


def parameter_changes(params: Floats, truth: Floats, placements: Floats) -> Floats:
    """The update that takes `params` to `truth`, with its scale and shift in face units."""
    changes = truth - params
    changes[:, SCALE] /= params[:, SCALE]
    changes[:, X:RIGID] = as_points(as_complex(changes[:, X:RIGID]) / as_complex(placements[:, :2]))
    return changes


def train_parameter_update(
    vectors: Floats,
    changes: Floats,
    sample_views: Ints,
    views: YawViews,
    ridge: float,
    margin: float,
) -> ParameterUpdate:
    """A linear SVR for each view and parameter. As in the paper, it sees only the maps' weights."""
    inputs = vectors[:, :-_CENTRES]
    scaled_ridge = ridge * _mean_variance(inputs)
    weights = np.empty((len(views.edges), changes.shape[1], inputs.shape[1]), np.float32)
    biases = np.empty(weights.shape[:2], np.float32)
    for view in range(len(views.edges)):
        chosen = members(sample_views, view)
        view_inputs = inputs[chosen]
        for output, targets in enumerate(changes[chosen].T):
            solution = linear_svr(view_inputs, targets, scaled_ridge, margin * targets.std())
            weights[view, output], biases[view, output] = solution
    return ParameterUpdate(weights=weights, biases=biases, views=views)


def _mean_variance(inputs: Floats) -> Floats:
    """A ridge is given relative to this, so that it does not depend on the features' scale."""
    return inputs[:_VARIANCE_SAMPLES].var(axis=0).mean()


def _as_view(array: Floats) -> Floats:
    """With a leading axis of one view."""
    return np.ascontiguousarray(array[None], np.float32)
