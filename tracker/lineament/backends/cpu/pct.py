"""The pseudo census transform, and the score that is built on it."""

import numpy as np

from lineament.arrays import Buffer
from lineament.backends.cpu.compiler import clamp, exponential, kernel

f32, u32 = np.float32, np.uint32


@kernel
def shape_free(
    crop: Buffer,
    face_width: float,
    shape: Buffer,
    corners: Buffer,
    shares: Buffer,
    offsets: Buffer,
    pooled_from: Buffer,
    pixels: Buffer,
    slopes: Buffer,
) -> None:
    """I(W(x; p)), followed by the pixels of its smaller copies; and the crop's slope under each."""
    middle, last, scale = f32((len(crop) - 1) / 2), f32(len(crop) - 1.001), f32(face_width)
    for place in range(len(corners)):
        x, y = offsets[place, 0], offsets[place, 1]
        for corner in range(3):
            x += shares[place, corner] * shape[u32(corners[place, corner]), 0]
            y += shares[place, corner] * shape[u32(corners[place, corner]), 1]
        x, y = clamp(x * scale + middle, f32(0), last), clamp(y * scale + middle, f32(0), last)
        left, top = u32(x), u32(y)
        right, lower = x - f32(left), y - f32(top)
        a, b = crop[top, left], crop[top, u32(left + 1)]
        c, d = crop[u32(top + 1), left], crop[u32(top + 1), u32(left + 1)]
        above, below = a + (b - a) * right, c + (d - c) * right
        pixels[place] = above + (below - above) * lower
        slopes[place, 0] = (b - a + (d - c - b + a) * lower) * scale
        slopes[place, 1] = (below - above) * scale
    for index in range(len(pooled_from)):
        total = f32(0)
        for part in range(4):
            total += pixels[u32(pooled_from[index, part])]
        pixels[len(corners) + index] = total / f32(4)


@kernel
def census(pixels: Buffer, neighbours: Buffer, steepness: float, out: Buffer) -> None:
    """S(phi) of Eqs. 2 and 6: each of `(features, 9)` neighbours less their mean, squashed."""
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


@kernel
def score_and_slope(
    features: Buffer,
    weights: Buffer,
    thresholds: Buffer,
    neighbours: Buffer,
    steepness: float,
    pooled_from: Buffer,
    slopes: Buffer,
    corners: Buffer,
    shares: Buffer,
    by_point: Buffer,
) -> float:
    """F of Eq. 7. `by_point` takes its derivative by each landmark, through the warp."""
    score, by_pixel = 0.0, np.zeros(len(corners) + len(pooled_from), f32)
    by_input = np.empty(9, f32)
    for weak in range(len(weights)):
        margin, mean = -thresholds[weak], f32(0)
        for k in range(9):
            margin += weights[weak, k] * features[weak, k]
            by_input[k] = weights[weak, k] * features[weak, k] * (f32(1) - features[weak, k])
            mean += by_input[k]
        score += np.arctan(margin) / np.pi
        outer = f32(steepness / np.pi) / (f32(1) + margin * margin)
        for k in range(9):
            by_pixel[u32(neighbours[weak, k])] += outer * (by_input[k] - mean / f32(9))
    for index in range(len(pooled_from) - 1, -1, -1):
        for part in range(4):
            by_pixel[u32(pooled_from[index, part])] += by_pixel[len(corners) + index] / f32(4)
    by_point[:] = 0
    for place in range(len(corners)):
        for corner in range(3):
            share = shares[place, corner] * by_pixel[place]
            by_point[u32(corners[place, corner]), 0] += share * slopes[place, 0]
            by_point[u32(corners[place, corner]), 1] += share * slopes[place, 1]
    return score
