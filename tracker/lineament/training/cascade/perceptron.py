"""Logistic regressions on one shared hidden layer, trained by Adam (Kingma and Ba, 2015)."""

import math
from typing import NamedTuple

import numpy as np

from lineament.arrays import Floats

_STEPS = 8000
_BATCH = 256
_LEARNING_RATE = 0.005
_WEIGHT_DECAY = 0.1
_MOMENTUM = 0.9
_SQUARES_MOMENTUM = 0.99


class Perceptron(NamedTuple):
    hidden_weights: Floats
    """`(units, inputs)`."""
    hidden_biases: Floats
    weights: Floats
    """`(outputs, units)`."""
    biases: Floats


def train_perceptron(
    inputs: Floats, truth: Floats, shares: Floats, units: int, rng: np.random.Generator
) -> Perceptron:
    """Lower the cross-entropy. `shares` weigh each of the `(samples, outputs)` of `truth`."""
    mean = inputs.mean(axis=0)
    spread = inputs.std()
    inputs = (inputs - mean) / spread
    net = Perceptron(
        hidden_weights=_random_weights(units, inputs.shape[1], rng),
        hidden_biases=np.zeros(units, np.float32),
        weights=_random_weights(truth.shape[1], units, rng),
        biases=np.zeros(truth.shape[1], np.float32),
    )
    momenta = [np.zeros_like(array) for array in net]
    squares = [np.zeros_like(array) for array in net]
    for step in range(_STEPS):
        batch = rng.integers(len(inputs), size=_BATCH)
        gradients = _gradients(net, inputs[batch], truth[batch], shares[batch])
        rate = _LEARNING_RATE * (1 - step / _STEPS)
        for array, gradient, momentum, square in zip(net, gradients, momenta, squares, strict=True):
            momentum += (1 - _MOMENTUM) * (gradient - momentum)
            square += (1 - _SQUARES_MOMENTUM) * (gradient**2 - square)
            decay = _WEIGHT_DECAY if array.ndim == 2 else 0
            array -= rate * (momentum / (np.sqrt(square) + 1e-8) + decay * array)

    # Take the inputs' standardisation into the first layer.
    hidden_weights = net.hidden_weights / spread
    hidden_biases = net.hidden_biases - hidden_weights @ mean
    return net._replace(hidden_weights=hidden_weights, hidden_biases=hidden_biases)


def _random_weights(outputs: int, inputs: int, rng: np.random.Generator) -> Floats:
    return rng.standard_normal((outputs, inputs), np.float32) / math.sqrt(inputs)


def _gradients(net: Perceptron, inputs: Floats, truth: Floats, shares: Floats) -> Perceptron:
    hidden = np.maximum(inputs @ net.hidden_weights.T + net.hidden_biases, 0)
    chances = 0.5 + 0.5 * np.tanh((hidden @ net.weights.T + net.biases) / 2)
    errors = shares * (chances - truth) / len(inputs)
    hidden_errors = (errors @ net.weights) * (hidden > 0)
    return Perceptron(
        hidden_weights=hidden_errors.T @ inputs,
        hidden_biases=hidden_errors.sum(axis=0),
        weights=errors.T @ hidden,
        biases=errors.sum(axis=0),
    )
