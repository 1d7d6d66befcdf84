"""The linear learners. Each minimises a mean loss plus `ridge` times the squared weights.

They work on dense Gram matrices: with few features and many samples that is many times faster
than a general solver, and a model needs hundreds of them.
"""

from collections.abc import Callable

import numpy as np

from lineament.arrays import Floats

_NEWTON_STEPS = 25
_SETTLED_SHARE = 0.002  # of samples that may still cross the margin when an SVM is done
_SPARE_AXES = 20
_POWER_STEPS = 8


def principal_axes(samples: Floats, count: int) -> tuple[Floats, Floats]:
    """The `(count, features)` main directions of the samples, and the deviation along each."""
    centred = samples - samples.mean(axis=0)
    covariance = centred.T @ centred / len(samples)
    searched = count + _SPARE_AXES
    if len(covariance) > 10 * searched:
        # Far fewer axes than features: find their subspace by power iteration, and solve in that.
        span = np.random.default_rng(0).standard_normal((len(covariance), searched), np.float32)
        for _ in range(_POWER_STEPS):
            span, _ = np.linalg.qr(covariance @ span)
        variances, axes = np.linalg.eigh(span.T @ covariance @ span)
        axes = span @ axes
    else:
        variances, axes = np.linalg.eigh(covariance.astype(np.float64))
    return axes.T[::-1][:count], np.sqrt(variances[::-1][:count].clip(0))


def ridge_regression(
    inputs: Floats, targets: Floats, ridge: float | Floats, shares: Floats | None = None
) -> tuple[Floats, Floats]:
    """Weights and a free bias. `shares` weigh each sample's loss in place of a plain mean."""
    shares = np.full(len(inputs), 1 / len(inputs)) if shares is None else shares
    shares = shares.astype(inputs.dtype)
    mean_input = shares @ inputs / shares.sum()
    mean_target = shares @ targets / shares.sum()
    root = np.sqrt(shares)
    centred = inputs - mean_input
    centred *= root[:, None]
    gram = (centred.T @ centred).astype(np.float64)
    gram[np.diag_indices_from(gram)] += ridge
    wanted = ((targets - mean_target).T * root).T.astype(inputs.dtype)
    weights = np.linalg.solve(gram, centred.T @ wanted)
    return weights, mean_target - mean_input @ weights


def _newton(
    inputs: Floats, start: Floats, ridge: float | Floats, shortfall: Callable[[Floats], Floats]
) -> tuple[Floats, Floats]:
    """Minimise the squared `shortfall` of the outputs, which is 0 for those that are good enough.

    Each step is a ridge regression on the samples that fall short.
    """
    weights, bias = ridge_regression(inputs, start, ridge)
    was_active = np.ones(len(inputs), bool)
    for _ in range(_NEWTON_STEPS):
        outputs = inputs @ weights.astype(inputs.dtype) + bias
        missing = shortfall(outputs)
        active = missing != 0
        if not active.any() or (active != was_active).mean() < _SETTLED_SHARE:
            break
        targets = (outputs + missing)[active]
        shares = np.full(len(targets), 1 / len(inputs))
        weights, bias = ridge_regression(inputs[active], targets, ridge, shares)
        was_active = active
    return weights, bias


def linear_svm(inputs: Floats, labels: Floats, ridge: float) -> tuple[Floats, Floats]:
    """A classifier of labels -1 and 1 under the squared hinge loss."""

    def shortfall(outputs: Floats) -> Floats:
        return labels * (1 - labels * outputs).clip(0)

    return _newton(inputs, labels, ridge, shortfall)


def linear_svr(
    inputs: Floats, targets: Floats, ridge: float | Floats, margin: float
) -> tuple[Floats, Floats]:
    """A regressor of one output under the squared loss that ignores errors within `margin`."""

    def shortfall(outputs: Floats) -> Floats:
        errors = targets - outputs
        return errors - errors.clip(-margin, margin)

    return _newton(inputs, targets, ridge, shortfall)


def logistic_regression(inputs: Floats, truth: Floats, ridge: float) -> tuple[Floats, float]:
    """Weights and bias of the log-odds that `truth` is 1, with both classes weighing the same."""
    design = np.column_stack([inputs, np.ones(len(inputs))])
    share = np.where(truth > 0, 0.5 / max(truth.sum(), 1), 0.5 / max((1 - truth).sum(), 1))
    penalty = np.diag([*[2 * ridge] * (design.shape[1] - 1), 1e-6])
    solution = np.zeros(design.shape[1])
    for _ in range(_NEWTON_STEPS):
        chance = 0.5 + 0.5 * np.tanh(design @ solution / 2)
        hessian = (design.T * (share * chance * (1 - chance))) @ design + penalty
        step = np.linalg.solve(hessian, design.T @ (share * (truth - chance)) - penalty @ solution)
        solution += step
        if np.abs(step).max() < 1e-5:
            break
    return solution[:-1], float(solution[-1])
