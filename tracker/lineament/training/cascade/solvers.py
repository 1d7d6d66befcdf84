"""The linear learners. Each minimises a mean loss plus `ridge` times the squared weights.

They work on dense Gram matrices: with few features and many samples that is many times faster
than a general solver, and a model needs hundreds of them.
"""

from collections.abc import Callable

import numpy as np

from lineament.arrays import Floats

_NEWTON_STEPS = 25


def principal_axes(samples: Floats, count: int) -> tuple[Floats, Floats]:
    """The `(count, features)` main directions of the samples, and the deviation along each."""
    centred = samples - samples.mean(axis=0)
    covariance = centred.T @ centred / len(samples)
    if len(covariance) > 10 * (count + 20):
        # Far fewer axes than features: find their subspace by power iteration, and solve in that.
        span = np.random.default_rng(0).standard_normal((len(covariance), count + 20), np.float32)
        for _ in range(8):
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
    centre, mean = (shares @ values / shares.sum() for values in (inputs, targets))
    root = np.sqrt(shares)
    centred = inputs - centre
    centred *= root[:, None]
    gram = (centred.T @ centred).astype(np.float64)
    gram[np.diag_indices_from(gram)] += ridge
    wanted = ((targets - mean).T * root).T.astype(inputs.dtype)
    weights = np.linalg.solve(gram, centred.T @ wanted)
    return weights, mean - centre @ weights


def _newton(
    inputs: Floats, start: Floats, ridge: float | Floats, shortfall: Callable[[Floats], Floats]
) -> tuple[Floats, Floats]:
    """Minimise a squared `shortfall`: each step is a ridge regression on the samples with one."""
    weights, bias = ridge_regression(inputs, start, ridge)
    before = np.ones(len(inputs), bool)
    for _ in range(_NEWTON_STEPS):
        outputs = inputs @ weights.astype(inputs.dtype) + bias
        missing = shortfall(outputs)
        active = missing != 0
        if not active.any() or (active != before).mean() < 0.002:
            break
        targets = (outputs + missing)[active]
        shares = np.full(len(targets), 1 / len(inputs))
        weights, bias = ridge_regression(inputs[active], targets, ridge, shares)
        before = active
    return weights, bias


def linear_svm(inputs: Floats, labels: Floats, ridge: float) -> tuple[Floats, Floats]:
    """A classifier of labels -1 and 1 under the squared hinge loss."""
    return _newton(inputs, labels, ridge, lambda out: labels * (1 - labels * out).clip(0))


def linear_svr(
    inputs: Floats, targets: Floats, ridge: float | Floats, margin: float
) -> tuple[Floats, Floats]:
    """A regressor of one output under the squared loss that ignores errors within `margin`."""
    return _newton(
        inputs, targets, ridge, lambda out: (targets - out) - (targets - out).clip(-margin, margin)
    )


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
