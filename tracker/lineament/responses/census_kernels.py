"""The pseudo census transform, and the score that is built on it."""

from typing import Any, NamedTuple

import numpy as np

from lineament.arrays import Buffer
from lineament.backends.cpu.compiler import clamp, exponential, kernel
from lineament.backends.cpu.maps import sample
from lineament.shapes.mesh_kernels import warp_places
from lineament.shapes.scheme import POINTS

NEIGHBOURS = 9
"""The pixels of one feature: 3 x 3."""
POOLED = 4
"""The pixels that make one of the next smaller copy: 2 x 2."""

_LARGEST_LOG_ODDS = 30.0

f32 = np.float32
u32 = np.uint32


class ScoreTerms(NamedTuple):
    """A `PctScorer` in a form that kernels can take."""

    # Of its `ShapeModel2D`.
    mean: Buffer
    basis: Buffer
    # Of its `PiecewiseAffine` warp.
    corners: Buffer
    shares: Buffer
    offsets: Buffer
    # Of its `ShapeFreeImage`.
    face_width: float
    pooled_from: Buffer
    steepness: float
    # A row for each weak function.
    neighbours: Buffer
    weights: Buffer
    thresholds: Buffer


@kernel
def shape_free(
    crop: Buffer, face_width: float, places: Buffer, pooled_from: Buffer
) -> tuple[Buffer, Buffer]:
    """I(W(x; p)), followed by the pixels of its smaller copies; and the crop's slope under each.

    `places` are in face units, and are overwritten. The slopes are per pixel of the crop.
    """
    count = places.shape[1]
    pixels = np.empty(count + len(pooled_from), f32)
    slopes = np.empty_like(places)
    flat = places.reshape(-1)
    for index in range(len(flat)):
        flat[index] = flat[index] * f32(face_width) + f32((len(crop) - 1) / 2)
    sample(crop.reshape(1, len(crop), len(crop)), places, pixels, slopes)
    for index in range(len(pooled_from)):
        total = f32(0)
        for part in range(POOLED):
            total += pixels[u32(pooled_from[index, part])]
        pixels[count + index] = total / f32(POOLED)
    return pixels, slopes


@kernel
def census(pixels: Buffer, neighbours: Buffer, steepness: float) -> Buffer:
    """S(phi) of Eqs. 2 and 6: the sigmoid of each of `(features, 9)` neighbours less their mean."""
    out = np.empty(neighbours.shape, f32)
    for feature in range(len(neighbours)):
        total = f32(0)
        for k in range(NEIGHBOURS):
            out[feature, k] = pixels[u32(neighbours[feature, k])]
            total += out[feature, k]
        for k in range(NEIGHBOURS):
            out[feature, k] -= total / f32(NEIGHBOURS)
    flat = out.reshape(-1)
    limit = f32(_LARGEST_LOG_ODDS)
    for index in range(len(flat)):
        odds_against = exponential(clamp(-f32(steepness) * flat[index], -limit, limit))
        flat[index] = f32(1) / (f32(1) + odds_against)
    return out


@kernel
def _arctangent(value: Any) -> Any:
    """Of a float32, to five digits. Unlike the C library's, it vectorises."""
    size = abs(value)
    ratio = (size - f32(1)) / (size + f32(1))  # the tangent of the angle less 45 degrees
    square = ratio * ratio
    series = f32(0.05265332) - square * f32(0.01172120)
    series = f32(-0.11643287) + square * series
    series = f32(0.19354346) + square * series
    series = f32(-0.33262347) + square * series
    series = f32(0.99997726) + square * series
    angle = f32(np.pi / 4) + ratio * series
    return angle if value > 0 else -angle


@kernel
def score_and_slope(terms: ScoreTerms, crop: Buffer, params: Buffer) -> tuple[float, Buffer]:
    """F of Eq. 7 at the shape model's `params`, and its gradient by them, through the warp."""
    basis = terms.basis
    weights = terms.weights
    shape = terms.mean.flatten()
    for mode in range(len(basis)):
        for index in range(len(shape)):
            shape[index] += f32(params[mode]) * basis[mode, index]
    places = warp_places(shape.reshape(POINTS, 2), terms.corners, terms.shares, terms.offsets)
    pixels, slopes = shape_free(crop, terms.face_width, places, terms.pooled_from)
    features = census(pixels, terms.neighbours, terms.steepness)
    margins = -terms.thresholds
    for weak in range(len(weights)):
        for k in range(NEIGHBOURS):
            margins[weak] += weights[weak, k] * features[weak, k]
    score = 0.0
    for weak in range(len(margins)):
        score += _arctangent(margins[weak])

    # The chain rule, back along the same road.
    by_pixel = _gradient_by_pixel(terms, features, margins, len(pixels))
    by_point = _gradient_by_point(terms.corners, terms.shares, by_pixel, slopes)
    gradient = np.empty(len(basis))
    for mode in range(len(basis)):
        total = f32(0)
        for index in range(len(by_point)):
            total += basis[mode, index] * by_point[index]
        gradient[mode] = total
    return score / np.pi, gradient


@kernel
def _gradient_by_pixel(terms: ScoreTerms, features: Buffer, margins: Buffer, pixels: int) -> Buffer:
    """F's gradient by the shape-free pixels, times the face's width. It overwrites `features`."""
    neighbours = terms.neighbours
    pooled_from = terms.pooled_from
    flat = features.reshape(-1)
    flat_weights = terms.weights.reshape(-1)
    for index in range(len(flat)):  # through the weights and the sigmoid
        flat[index] *= flat_weights[index] * (f32(1) - flat[index])

    by_pixel = np.zeros(pixels, f32)
    factor = f32(terms.steepness * terms.face_width / np.pi)
    for weak in range(len(margins)):
        by_margin = factor / (f32(1) + margins[weak] ** 2)
        total = f32(0)
        for k in range(NEIGHBOURS):
            total += features[weak, k]
        for k in range(NEIGHBOURS):
            centred = features[weak, k] - total / f32(NEIGHBOURS)
            by_pixel[u32(neighbours[weak, k])] += by_margin * centred

    # The smaller copies hand theirs on to the pixels that made them, the smallest first.
    first_pooled = pixels - len(pooled_from)
    for index in range(len(pooled_from) - 1, -1, -1):
        for part in range(POOLED):
            by_pixel[u32(pooled_from[index, part])] += by_pixel[first_pooled + index] / f32(POOLED)
    return by_pixel


@kernel
def _gradient_by_point(corners: Buffer, shares: Buffer, by_pixel: Buffer, slopes: Buffer) -> Buffer:
    """F's gradient by the flat shape, through the crop's slopes and the warp."""
    # Neighbouring places share their landmarks, so they take turns among four sets of sums.
    sums = np.zeros((4, 2 * POINTS), f32)
    for place in range(len(corners)):
        x = by_pixel[place] * slopes[0, place]
        y = by_pixel[place] * slopes[1, place]
        turn = place & 3
        for corner in range(3):
            at = u32(2 * corners[place, corner])
            sums[turn, at] += shares[place, corner] * x
            sums[turn, u32(at + 1)] += shares[place, corner] * y
    return sums[0] + sums[1] + sums[2] + sums[3]
