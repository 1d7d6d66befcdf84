"""Steady points with no lag, from the frames on both sides of one.

A shape is averaged with those of its neighbours that differ from it by no more than noise: its
place, its turn and size, and each of its parts, apart. Points are complex numbers here.
"""

import numpy as np

from lineament.arrays import Complexes, Floats, Ints
from lineament.backends.cpu.compiler import kernel
from lineament.measures.smoothing import NOISE_OF_THE_WHOLE, PART_NOISES, PART_OF_POINT

_SPREAD_SECONDS = 0.6  # the deviation of the Gaussian that weighs the neighbours
# With so many neighbours, half the tolerance of live smoothing is enough, and spares small moves.
_WHOLE_NOISE = 0.5 * NOISE_OF_THE_WHOLE
_PART_NOISES = 0.5 * PART_NOISES

# A face that has this much weight of neighbours in its own place rests; with the least, it moves.
_LEAST_RESTING_WEIGHT = 3.0
_FULL_RESTING_WEIGHT = 7.0
# The place of a moving face is read off a parabola, if that passes this near the nearest frames'.
_PARABOLA_SECONDS = 0.045
_PARABOLA_NOISE = 0.01  # in RMS radii of the face


def steadied(shapes: Floats, clocks: Floats, index: int, strength: float) -> Floats:
    """The smoothed shape at `index` of one face's `(frames, 68, 2)`. `strength` is above 0."""
    points = shapes.view(np.complex64)[..., 0]
    seconds = (clocks - clocks[index]) / strength
    steady = _steadied(points, seconds, index, PART_OF_POINT, _PART_NOISES)
    return steady[:, None].view(np.float32)


def warm_up() -> None:
    """Compile or load the kernels now."""
    steadied(np.eye(len(PART_OF_POINT), 2, dtype=np.float32)[None], np.zeros(1), 0, 1.0)


@kernel
def _steadied(
    points: Complexes, seconds: Floats, index: int, part_of_point: Ints, part_noises: Floats
) -> Complexes:
    frames, count = points.shape
    centres = np.zeros(frames, np.complex128)
    for frame in range(frames):
        for point in range(count):
            centres[frame] += points[frame, point]
        centres[frame] /= count
    own = np.empty(count, np.complex64)
    squares = 1e-9
    for point in range(count):
        own[point] = points[index, point] - centres[index]
        squares += _squared(own[point])
    radius = np.sqrt(squares / count)
    members = np.zeros(len(part_noises))
    for point in range(count):
        members[part_of_point[point]] += 1

    aligned = np.empty(count, np.complex64)
    part_weights = np.empty(len(part_noises))
    part_totals = np.zeros(len(part_noises))
    summed = np.zeros(count, np.complex128)
    summed_turn = 0j
    turn_total = 0.0
    for frame in range(frames):
        nearness = _gaussian(seconds[frame] ** 2, _SPREAD_SECONDS)
        # The similarity that carries this frame's shape onto its neighbour's.
        turn = 0j
        for point in range(count):
            aligned[point] = points[frame, point] - centres[frame]
            turn += aligned[point] * own[point].conjugate()
        turn /= squares
        weight = nearness * _gaussian(_squared(turn - 1), _WHOLE_NOISE)
        summed_turn += weight * turn
        turn_total += weight

        undo = np.complex64(turn.conjugate() / (_squared(turn) + 1e-12))
        part_weights[:] = 0
        for point in range(count):
            aligned[point] *= undo
            part_weights[part_of_point[point]] += _squared(aligned[point] - own[point])
        for part in range(len(part_noises)):
            mean_square = part_weights[part] / members[part]
            part_weights[part] = nearness * _gaussian(mean_square, part_noises[part] * radius)
            part_totals[part] += part_weights[part]
        for point in range(count):
            summed[point] += part_weights[part_of_point[point]] * aligned[point]

    centre = _steady_centre(centres, seconds, index, radius)
    for point in range(count):
        scale = summed_turn * (1 / (turn_total * part_totals[part_of_point[point]]))
        own[point] = centre + scale * summed[point]
    return own


@kernel
def _steady_centre(centres: Complexes, seconds: Floats, index: int, radius: float) -> complex:
    summed = 0j
    total = 0.0
    for frame in range(len(centres)):
        likeness = _gaussian(_squared(centres[frame] - centres[index]), _WHOLE_NOISE * radius)
        weight = likeness * _gaussian(seconds[frame] ** 2, _SPREAD_SECONDS)
        summed += weight * centres[frame]
        total += weight
    resting = (total - _LEAST_RESTING_WEIGHT) / (_FULL_RESTING_WEIGHT - _LEAST_RESTING_WEIGHT)
    resting = min(1.0, max(0.0, resting))
    moving = _on_parabola(centres, seconds, index, radius)
    return moving + resting * (summed * (1 / total) - moving)


@kernel
def _on_parabola(centres: Complexes, seconds: Floats, index: int, radius: float) -> complex:
    """A weighted least-squares parabola through the nearest centres, read at `index`."""
    moments = np.zeros(5)  # of the times
    pulls = np.zeros(3, np.complex128)
    squares = 0.0
    for frame in range(len(centres)):
        time = seconds[frame] / _PARABOLA_SECONDS
        offset = centres[frame] - centres[index]
        term = _gaussian(time * time, 1.0)
        squares += term * _squared(offset)
        for power in range(5):
            moments[power] += term
            if power < 3:
                pulls[power] += term * offset
            term *= time
    # Gram and Schmidt: the constant, the line and the parabola, each orthogonal to those before.
    mean_time = moments[1] / moments[0]
    line_norm = moments[2] - mean_time * moments[1] + 1e-9
    line_pull = pulls[1] - mean_time * pulls[0]
    mean_square = moments[2] / moments[0]
    lean = (moments[3] - mean_time * moments[2]) / line_norm
    bend_norm = moments[4] - mean_square * moments[2] - lean * lean * line_norm + 1e-9
    bend_pull = pulls[2] - mean_square * pulls[0] - lean * line_pull
    shift = pulls[0] * (1 / moments[0]) - line_pull * (mean_time / line_norm)
    shift += bend_pull * ((lean * mean_time - mean_square) / bend_norm)
    explained = _squared(pulls[0]) / moments[0] + _squared(line_pull) / line_norm
    explained += _squared(bend_pull) / bend_norm
    misfit = max(0.0, squares - explained) / moments[0]
    return centres[index] + _gaussian(misfit, _PARABOLA_NOISE * radius) * shift


@kernel
def _squared(number: complex) -> float:
    return number.real * number.real + number.imag * number.imag


@kernel
def _gaussian(squared_distance: float, deviation: float) -> float:
    return np.exp(-0.5 * squared_distance / (deviation * deviation))
