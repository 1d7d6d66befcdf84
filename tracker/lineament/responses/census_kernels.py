"""The pseudo census transform, and the score that is built on it."""

from typing import Any

import numpy as np

from lineament.arrays import Buffer
from lineament.backends.cpu.compiler import clamp, exponential, kernel
from lineament.backends.cpu.maps import sample
from lineament.shapes.mesh_kernels import warp_places
from lineament.shapes.scheme import POINTS

f32, u32 = np.float32, np.uint32
Terms = tuple[Any, ...]
"""A scorer's arrays and numbers, in the order in which `score_and_slope` unpacks them."""


@kernel
def shape_free(
    crop: Buffer,
    face_width: float,
    places: Buffer,
    pooled_from: Buffer,
) -> tuple[Buffer, Buffer]:
    """I(W(x; p)), followed by the pixels of its smaller copies; and the crop's slope under each.

    `places` are in face units, and are overwritten. The slopes are per pixel of the crop.
    """
    count, flat = places.shape[1], places.reshape(-1)
    pixels, slopes = np.empty(count + len(pooled_from), f32), np.empty_like(places)
    for index in range(len(flat)):
        flat[index] = flat[index] * f32(face_width) + f32((len(crop) - 1) / 2)
    sample(crop.reshape(1, len(crop), len(crop)), places, pixels, slopes)
    for index in range(len(pooled_from)):
        total = f32(0)
        for part in range(4):
            total += pixels[u32(pooled_from[index, part])]
        pixels[count + index] = total / f32(4)
    return pixels, slopes


@kernel
def census(pixels: Buffer, neighbours: Buffer, steepness: float) -> Buffer:
    """S(phi) of Eqs. 2 and 6: each of `(features, 9)` neighbours less their mean, squashed."""
    out = np.empty(neighbours.shape, f32)
    for feature in range(len(neighbours)):
        mean = f32(0)
        for k in range(9):
            out[feature, k] = pixels[u32(neighbours[feature, k])]
            mean += out[feature, k]
        for k in range(9):
            out[feature, k] -= mean / f32(9)
    flat = out.reshape(-1)
    for index in range(len(flat)):
        against = exponential(clamp(-f32(steepness) * flat[index], f32(-30), f32(30)))
        flat[index] = f32(1) / (f32(1) + against)
    return out


@kernel
def _arctangent(value: Any) -> Any:
    """Of a float32, to five digits. Unlike the C library's, it vectorises."""
    size = abs(value)
    ratio = (size - f32(1)) / (size + f32(1))
    square = ratio * ratio
    series = f32(-0.11643287) + square * (f32(0.05265332) - square * f32(0.01172120))
    series = f32(0.99997726) + square * (
        f32(-0.33262347) + square * (f32(0.19354346) + square * series)
    )
    angle = f32(np.pi / 4) + ratio * series
    return angle if value > 0 else -angle


@kernel
def score_and_slope(terms: Terms, crop: Buffer, params: Buffer) -> tuple[float, Buffer]:
    """F of Eq. 7 at the shape model's `params`, and its gradient by them, through the warp."""
    mean, basis, corners, shares, offsets, face_width, pooled_from = terms[:7]
    neighbours, steepness, weights, thresholds = terms[7:]
    shape = mean.flatten()
    for mode in range(len(basis)):
        for index in range(len(shape)):
            shape[index] += f32(params[mode]) * basis[mode, index]
    places = warp_places(shape.reshape(POINTS, 2), corners, shares, offsets)
    pixels, slopes = shape_free(crop, face_width, places, pooled_from)
    features, margins = census(pixels, neighbours, steepness), -thresholds
    for weak in range(len(weights)):
        for k in range(9):
            margins[weak] += weights[weak, k] * features[weak, k]
    score = 0.0
    for weak in range(len(margins)):
        score += _arctangent(margins[weak])

    by_input, gains, by_pixel = features.reshape(-1), weights.reshape(-1), np.zeros_like(pixels)
    for index in range(len(by_input)):
        by_input[index] *= gains[index] * (f32(1) - by_input[index])
    for weak in range(len(weights)):
        outer, mean = f32(steepness * face_width / np.pi) / (f32(1) + margins[weak] ** 2), f32(0)
        for k in range(9):
            mean += features[weak, k]
        for k in range(9):
            by_pixel[u32(neighbours[weak, k])] += outer * (features[weak, k] - mean / f32(9))
    for index in range(len(pooled_from) - 1, -1, -1):
        for part in range(4):
            by_pixel[u32(pooled_from[index, part])] += by_pixel[len(corners) + index] / f32(4)
    # Neighbouring places share their landmarks, so they take turns among four sets of sums.
    sums = np.zeros((4, 2 * POINTS), f32)
    for place in range(len(corners)):
        x, y = by_pixel[place] * slopes[0, place], by_pixel[place] * slopes[1, place]
        for corner in range(3):
            at = u32(2 * corners[place, corner])
            sums[place & 3, at] += shares[place, corner] * x
            sums[place & 3, u32(at + 1)] += shares[place, corner] * y
    by_point, gradient = sums[0] + sums[1] + sums[2] + sums[3], np.empty(len(basis))
    for mode in range(len(basis)):
        total = f32(0)
        for index in range(len(by_point)):
            total += basis[mode, index] * by_point[index]
        gradient[mode] = total
    return score / np.pi, gradient
