"""The CUDA kernels. The CPU's, of the same names, document what each computes.

Every thread writes one output and shares no memory with another, so the tests can run these very
bodies without a GPU. A kernel's last argument is its number of threads.
"""

import cupy
from cupyx import jit

from lineament.arrays import Buffer
from lineament.backends.layout import (
    CELL,
    CROP_NOISE,
    LARGEST_LOGIT,
    LARGEST_STRIDE,
    LEVEL_LEFT,
    LEVEL_TOP,
    LEVELS,
    ORIENTATIONS,
    PATCH_NOISE,
    PITCH,
    RIGID,
    ROLL,
    SCALE,
    SQUARES,
    SUMS,
    YAW,
    X,
    Y,
)

f32, i32 = cupy.float32, cupy.int32
LANES = 32
_HALVES_TOP, _QUARTERS_LEFT = LEVEL_TOP[1], LEVEL_LEFT[2]


@jit.rawkernel(device=True)
def _clamp(value: float, low: float, high: float) -> float:
    value = value if value > low else low
    return value if value < high else high


@jit.rawkernel(device=True)
def _split(thread: int, first: int, second: int) -> tuple[int, int, int]:
    """A flat index into an array of shape `(any, first, second)`."""
    return (
        thread // (i32(first) * i32(second)),
        thread // i32(second) % i32(first),
        thread % i32(second),
    )


@jit.rawkernel(device=True)
def _blend(a: float, b: float, c: float, d: float, right: float, lower: float) -> float:
    above, below = a + (b - a) * right, c + (d - c) * right
    return above + (below - above) * lower


@jit.rawkernel(device=True)
def _between(grids: Buffer, face: int, point: int, x: float, y: float) -> float:
    last, value = f32(grids.shape[2] - 1), f32(0)
    if x >= 0 and x < last and y >= 0 and y < last:
        left, top = i32(x), i32(y)
        value = _blend(
            grids[face, point, top, left],
            grids[face, point, top, left + 1],
            grids[face, point, top + 1, left],
            grids[face, point, top + 1, left + 1],
            x - f32(left),
            y - f32(top),
        )
    return value


@jit.rawkernel(device=True)
def _upright(x: float, y: float, a: float, b: float) -> tuple[float, float]:
    return (a * x + b * y) / (a * a + b * b), (a * y - b * x) / (a * a + b * b)


@jit.rawkernel()
def place(
    shapes: Buffer, placer: Buffer, placements: Buffer, centres: Buffer, threads: int
) -> None:
    thread = i32(jit.grid(1))
    if thread < threads:
        _, face, point = _split(thread, shapes.shape[0], shapes.shape[1])
        a, b, x, y = f32(0), f32(0), f32(0), f32(0)
        for index in range(i32(placer.shape[1])):
            value = shapes[face, index // 2, index % 2]
            a += placer[0, index] * value
            b += placer[1, index] * value
            x += placer[2, index] * value
            y += placer[3, index] * value
        if point == 0:
            placements[face, 0], placements[face, 1] = a, b
            placements[face, 2], placements[face, 3] = x, y
        u, v = _upright(shapes[face, point, 0] - x, shapes[face, point, 1] - y, a, b)
        centres[face, point, 0], centres[face, point, 1] = u, v


@jit.rawkernel()
def warp(
    pyramids: Buffer,
    regions: Buffer,
    placements: Buffer,
    face_width: float,
    crops: Buffer,
    threads: int,
) -> None:
    thread = i32(jit.grid(1))
    if thread < threads:
        face, row, column = _split(thread, crops.shape[1], crops.shape[2])
        a, b = placements[face, 0] / face_width, placements[face, 1] / face_width
        step, level = f32(regions[face, 2]), 0
        while level < LEVELS - 1 and a * a + b * b >= (LARGEST_STRIDE * step) * (
            LARGEST_STRIDE * step
        ):
            step, level = step * f32(2), level + 1
        last_x, last_y = f32((regions[face, 3] >> level) - 1), f32((regions[face, 4] >> level) - 1)
        value = f32(0)
        if last_x >= 1 and last_y >= 1:
            middle = f32(crops.shape[1] - 1) / f32(2)
            u, v = f32(column) - middle, f32(row) - middle
            x = (placements[face, 2] - f32(regions[face, 0]) + f32(0.5) + a * u - b * v) / step
            y = (placements[face, 3] - f32(regions[face, 1]) + f32(0.5) + b * u + a * v) / step
            x = _clamp(x - f32(0.5), f32(0), last_x - f32(0.001))
            y = _clamp(y - f32(0.5), f32(0), last_y - f32(0.001))
            left = i32(x) + (_QUARTERS_LEFT if level == 2 else 0)
            top = i32(y) + (_HALVES_TOP if level > 0 else 0)
            value = _blend(
                f32(pyramids[face, top, left]),
                f32(pyramids[face, top, left + 1]),
                f32(pyramids[face, top + 1, left]),
                f32(pyramids[face, top + 1, left + 1]),
                x - f32(i32(x)),
                y - f32(i32(y)),
            )
        crops[face, row, column] = value


@jit.rawkernel()
def hog_cells(crops: Buffer, features: Buffer, threads: int) -> None:
    thread = i32(jit.grid(1))
    if thread < threads:
        plane, y, x = _split(thread, features.shape[2], features.shape[3])
        face, way, energy = plane // ORIENTATIONS, plane % ORIENTATIONS, f32(0)
        for down in range(4):
            for across in range(4):
                row, column = CELL * y + 1 + down, CELL * x + 1 + across
                dx = crops[face, row, column + 1] - crops[face, row, column - 1]
                dy = crops[face, row + 1, column] - crops[face, row - 1, column]
                if way & 2:  # turn the gradient, so that its direction is the first or the second
                    dx, dy = dy, -dx
                if way & 4:
                    dx, dy = -dx, -dy
                vote = f32(1.41421356) * min(dx, dy) if way & 1 else dx - max(dy, -dy)
                weight = (3 if down % 3 else 1) * (3 if across % 3 else 1)
                energy += f32(weight) * max(f32(0), vote)
        features[face, way, y, x] = cupy.sqrt(energy / f32(64))


@jit.rawkernel()
def hog_sums(features: Buffer, threads: int) -> None:
    thread = i32(jit.grid(1))
    if thread < threads:
        face, y, x = _split(thread, features.shape[2], features.shape[3])
        total, squares = f32(0), f32(0)
        for way in range(ORIENTATIONS):
            total += features[face, way, y, x]
            squares += features[face, way, y, x] * features[face, way, y, x]
        features[face, SUMS, y, x], features[face, SQUARES, y, x] = total, squares


@jit.rawkernel(device=True)
def _corner_cell(centre: float, face_width: float, cells: int, reach: int) -> float:
    corner = centre * face_width / f32(CELL) + f32(cells - reach + 1) / f32(2)
    return _clamp(corner, f32(0), f32(cells - reach))


@jit.rawkernel()
def score(
    features: Buffer,
    centres: Buffer,
    face_width: float,
    weights: Buffer,
    views: Buffer,
    scores: Buffer,
    threads: int,
) -> None:
    thread = i32(jit.grid(1))
    if thread < threads:
        landmark, row, column = _split(thread, scores.shape[2], scores.shape[3])
        _, face, point = _split(landmark, scores.shape[0], scores.shape[1])
        cells, patch, view = i32(features.shape[2]), i32(weights.shape[3]), views[face]
        reach = i32(scores.shape[2]) - 1 + patch
        x = i32(_corner_cell(centres[face, point, 0], face_width, cells, reach)) + column
        y = i32(_corner_cell(centres[face, point, 1], face_width, cells, reach)) + row
        total, mean, squares = f32(0), f32(0), f32(0)
        for down in range(patch):
            for across in range(patch):
                mean += features[face, SUMS, y + down, x + across]
                squares += features[face, SQUARES, y + down, x + across]
                for way in range(ORIENTATIONS):
                    weight = weights[view, point, way, down, across]
                    total += weight * features[face, way, y + down, x + across]
        size = f32(ORIENTATIONS * patch * patch)
        variance = max(f32(0), squares / size - (mean / size) * (mean / size))
        scores[face, point, row, column] = total / cupy.sqrt(variance + f32(PATCH_NOISE))


@jit.rawkernel()
def respond(
    scores: Buffer,
    centres: Buffer,
    face_width: float,
    cells: int,
    reach: int,
    biases: Buffer,
    views: Buffer,
    maps: Buffer,
    threads: int,
) -> None:
    thread = i32(jit.grid(1))
    if thread < threads:
        landmark, row, column = _split(thread, maps.shape[2], maps.shape[3])
        _, face, point = _split(landmark, maps.shape[0], maps.shape[1])
        x = _corner_cell(centres[face, point, 0], face_width, cells, reach)
        y = _corner_cell(centres[face, point, 1], face_width, cells, reach)
        logit = biases[views[face], point] + _blend(
            scores[face, point, row, column],
            scores[face, point, row, column + 1],
            scores[face, point, row + 1, column],
            scores[face, point, row + 1, column + 1],
            x - f32(i32(x)),
            y - f32(i32(y)),
        )
        against = cupy.exp(_clamp(-logit, f32(-LARGEST_LOGIT), f32(LARGEST_LOGIT)))
        maps[face, point, row, column] = f32(1) / (f32(1) + against)


@jit.rawkernel()
def sum_columns(crops: Buffer, sums: Buffer, threads: int) -> None:
    """Each column's mean, and its squared deviations from that."""
    thread = i32(jit.grid(1))
    if thread < threads:
        _, face, column = _split(thread, crops.shape[0], crops.shape[2])
        side, mean, squares = i32(crops.shape[1]), f32(0), f32(0)
        for row in range(side):
            mean += crops[face, row, column] / f32(side)
        for row in range(side):
            squares += (crops[face, row, column] - mean) * (crops[face, row, column] - mean)
        sums[face, column, 0], sums[face, column, 1] = mean, squares / f32(side)


@jit.rawkernel()
def standardise(crops: Buffer, sums: Buffer, threads: int) -> None:
    thread = i32(jit.grid(1))
    if thread < threads:
        face, row, column = _split(thread, crops.shape[1], crops.shape[2])
        side, mean, variance = i32(crops.shape[1]), f32(0), f32(CROP_NOISE)
        for other in range(side):
            mean += sums[face, other, 0] / f32(side)
        for other in range(side):
            offset = sums[face, other, 0] - mean
            variance += (sums[face, other, 1] + offset * offset) / f32(side)
        crops[face, row, column] = (crops[face, row, column] - mean) / cupy.sqrt(variance)


@jit.rawkernel()
def convolve(
    source: Buffer,
    weights: Buffer,
    biases: Buffer,
    stride: int,
    padding: int,
    added: Buffer,
    enlarge: int,
    floor: float,
    out: Buffer,
    threads: int,
) -> None:
    """Any layer. `floor` is 0 for a ReLU; weights with one input channel each are depthwise."""
    thread = i32(jit.grid(1))
    if thread < threads:
        plane, y, x = _split(thread, out.shape[2], out.shape[3])
        _, face, channel = _split(plane, out.shape[0], out.shape[1])
        inputs, size, side = i32(weights.shape[1]), i32(weights.shape[2]), i32(source.shape[2])
        first = channel if inputs < i32(source.shape[1]) else 0
        top, left, total = y * stride - padding, x * stride - padding, biases[channel]
        for down in range(max(0, -top), min(size, side - top)):
            for across in range(max(0, -left), min(size, side - left)):
                for index in range(inputs):
                    value = source[face, first + index, top + down, left + across]
                    total += weights[channel, index, down, across] * value
        if enlarge > 0:
            total += added[face, channel, y // enlarge, x // enlarge]
        out[face, channel, y, x] = max(total, floor)


@jit.rawkernel()
def sum_odds(logits: Buffer, sums: Buffer, threads: int) -> None:
    """Turn logits into odds, with each column's total and its moment along y."""
    thread = i32(jit.grid(1))
    if thread < threads:
        face, point, column = _split(thread, logits.shape[1], logits.shape[3])
        total, moment = f32(0), f32(0)
        for row in range(i32(logits.shape[2])):
            logit = _clamp(
                logits[face, point, row, column], f32(-LARGEST_LOGIT), f32(LARGEST_LOGIT)
            )
            odds = cupy.exp(logit)
            logits[face, point, row, column] = odds
            total += odds
            moment += odds * f32(row)
        sums[face, point, column, 0], sums[face, point, column, 1] = total, moment


@jit.rawkernel()
def locate(
    odds: Buffer,
    spacing: float,
    gain: float,
    sums: Buffer,
    centres: Buffer,
    maps: Buffer,
    threads: int,
) -> None:
    thread = i32(jit.grid(1))
    if thread < threads:
        landmark, row, column = _split(thread, maps.shape[2], maps.shape[3])
        _, face, point = _split(landmark, maps.shape[0], maps.shape[1])
        cells, reach = i32(odds.shape[2]), i32(maps.shape[2]) // 2
        total, x, y = f32(0), f32(0), f32(0)
        for index in range(cells):
            total += sums[face, point, index, 0]
            x += sums[face, point, index, 0] * f32(index)
            y += sums[face, point, index, 1]
        x, y = x / total, y / total
        if row == 0 and column == 0:
            centres[face, point, 0] = (x - f32(cells - 1) / f32(2)) * spacing
            centres[face, point, 1] = (y - f32(cells - 1) / f32(2)) * spacing
        value = _between(odds, face, point, x + f32(column - reach), y + f32(row - reach))
        maps[face, point, row, column] = min(f32(1), value * gain / (f32(1) + total))


@jit.rawkernel()
def project(
    maps: Buffer,
    means: Buffer,
    bases: Buffer,
    views: Buffer,
    centres: Buffer,
    vectors: Buffer,
    threads: int,
) -> None:
    thread = i32(jit.grid(1))
    if thread < threads:
        face, point, component = _split(thread, bases.shape[1], bases.shape[2])
        window, components = i32(maps.shape[2]), i32(bases.shape[2])
        view, total = views[face], f32(0)
        for row in range(window):
            for column in range(window):
                centred = maps[face, point, row, column] - means[view, point, row * window + column]
                total += bases[view, point, component, row * window + column] * centred
        vectors[face, point * components + component] = total
        if component == 0:
            at = i32(bases.shape[1]) * components + 2 * point
            vectors[face, at], vectors[face, at + 1] = (
                centres[face, point, 0],
                centres[face, point, 1],
            )


@jit.rawkernel()
def regress_parts(
    vectors: Buffer, weights: Buffer, views: Buffer, parts: Buffer, threads: int
) -> None:
    """A warp to each row, so that neighbouring threads read neighbouring weights."""
    thread = i32(jit.grid(1))
    if thread < threads:
        face, row, lane = _split(thread, parts.shape[1], parts.shape[2])
        view, total = views[face], f32(0)
        for index in range(lane, i32(weights.shape[2]), LANES):
            total += weights[view, row, index] * vectors[face, index]
        parts[face, row, lane] = total


@jit.rawkernel()
def regress(parts: Buffer, biases: Buffer, views: Buffer, out: Buffer, threads: int) -> None:
    thread = i32(jit.grid(1))
    if thread < threads:
        _, face, row = _split(thread, out.shape[0], out.shape[1])
        total = biases[views[face], row]
        for lane in range(LANES):
            total += parts[face, row, lane]
        out[face, row] = total


@jit.rawkernel()
def draw_shapes(
    amounts: Buffer, mean: Buffer, modes: Buffer, placements: Buffer, shapes: Buffer, threads: int
) -> None:
    thread = i32(jit.grid(1))
    if thread < threads:
        _, face, point = _split(thread, shapes.shape[0], shapes.shape[1])
        x, y = mean[point, 0], mean[point, 1]
        for mode in range(i32(modes.shape[0])):
            x += amounts[face, mode] * modes[mode, point, 0]
            y += amounts[face, mode] * modes[mode, point, 1]
        a, b = placements[face, 0], placements[face, 1]
        shapes[face, point, 0] = a * x - b * y + placements[face, 2]
        shapes[face, point, 1] = b * x + a * y + placements[face, 3]


@jit.rawkernel()
def advance(
    changes: Buffer,
    placements: Buffer,
    view_edges: Buffer,
    params: Buffer,
    views: Buffer,
    threads: int,
) -> None:
    face = i32(jit.grid(1))
    if face < threads:
        a, b = placements[face, 0], placements[face, 1]
        params[face, SCALE] *= f32(1) + changes[face, SCALE]
        params[face, X] += a * changes[face, X] - b * changes[face, Y]
        params[face, Y] += b * changes[face, X] + a * changes[face, Y]
        for index in range(PITCH, i32(params.shape[1])):
            if index < X or index >= RIGID:
                params[face, index] += changes[face, index]
        view = 0
        for edge in range(i32(view_edges.shape[0]) - 1):
            if params[face, YAW] > view_edges[edge]:
                view += 1
        views[face] = view


@jit.rawkernel(device=True)
def _turned(x: float, y: float, angle: float) -> tuple[float, float]:
    sine, cosine = cupy.sin(angle), cupy.cos(angle)
    return cosine * x - sine * y, sine * x + cosine * y


@jit.rawkernel()
def pose_shapes(params: Buffer, mean: Buffer, modes: Buffer, shapes: Buffer, threads: int) -> None:
    thread = i32(jit.grid(1))
    if thread < threads:
        _, face, point = _split(thread, shapes.shape[0], shapes.shape[1])
        x, y, z = mean[point, 0], mean[point, 1], mean[point, 2]
        for mode in range(i32(modes.shape[0])):
            x += params[face, RIGID + mode] * modes[mode, point, 0]
            y += params[face, RIGID + mode] * modes[mode, point, 1]
            z += params[face, RIGID + mode] * modes[mode, point, 2]
        z, x = _turned(z, x, params[face, YAW])
        y, z = _turned(y, z, params[face, PITCH])
        x, y = _turned(x, y, params[face, ROLL])
        shapes[face, point, 0] = params[face, SCALE] * x + params[face, X]
        shapes[face, point, 1] = params[face, SCALE] * y + params[face, Y]


@jit.rawkernel()
def read_responses(
    maps: Buffer,
    centres: Buffer,
    spacing: float,
    placements: Buffer,
    shapes: Buffer,
    responses: Buffer,
    threads: int,
) -> None:
    thread = i32(jit.grid(1))
    if thread < threads:
        _, face, point = _split(thread, shapes.shape[0], shapes.shape[1])
        x = shapes[face, point, 0] - placements[face, 2]
        y = shapes[face, point, 1] - placements[face, 3]
        x, y = _upright(x, y, placements[face, 0], placements[face, 1])
        middle = f32(i32(maps.shape[2]) // 2)
        x = (x - centres[face, point, 0]) / spacing + middle
        y = (y - centres[face, point, 1]) / spacing + middle
        responses[face, point] = _between(maps, face, point, x, y)
