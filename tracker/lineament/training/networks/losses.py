"""What the networks are trained to lower."""

import torch
from torch import Tensor, nn

from lineament.backends.layers import Architecture
from lineament.finding import scout
from lineament.responses.network import PEAK_DEVIATION
from lineament.responses.reading import GAP, HIDDEN, SHUT

_MAP_WEIGHT = 0.01
_VISIBILITY_WEIGHT = 0.01
_TARGET_REACH = 2  # cells; beyond them, a landmark's Gaussian is negligible

_PUPIL_WEIGHT = 7.0
_STATE_WEIGHTS = {SHUT: 0.5, HIDDEN: 0.5, GAP: 3.0}  # against 1 for a blendshape

# Sizes are in octaves above the scout's face width, and distances in its cells.
_FOUND_OCTAVES = (-0.25, 1.2)
_PLACED_OCTAVES = (-0.5, 1.5)
_IGNORED_OCTAVES = (-1.0, 1.9)
_FOUND_DISTANCE = 0.7
_PLACED_DISTANCE = 1.2
_IGNORED_REACH = 0.55  # face widths from a centre, within which a cell may say what it likes


def landmark_loss(
    architecture: Architecture,
    logits: Tensor,
    points: Tensor,
    visible: Tensor,
    weights: Tensor,
    sizes: Tensor,
) -> Tensor:
    """Distance of each map's mean, cross-entropy to a Gaussian, and whether the point shows.

    `weights` say how much each landmark's place counts. `sizes` divide each face's distances.
    """
    faces, count, cells, _ = logits.shape
    flat = logits.permute(0, 2, 3, 1).reshape(faces, cells * cells, count).float()
    axis = (torch.arange(cells, device=logits.device) - (cells - 1) / 2) * architecture.spacing
    y, x = torch.cartesian_prod(axis, axis).T
    moments = torch.stack([torch.ones_like(x), x, y]).expand(faces, -1, -1) @ flat.exp()
    odds = moments[:, 0] + 1e-20
    means = moments[:, 1:].mT / odds[..., None]
    distance = ((means - points).square().sum(dim=-1) + 1e-6).sqrt()

    index, target = _gaussians(architecture, points)
    cross_entropy = odds.log() - (target * flat.gather(1, index)).sum(dim=1)
    placing = weights * (distance / sizes[:, None] + _MAP_WEIGHT * cross_entropy)

    # Targets short of 0 and 1 keep the odds, and so the exponential above, bounded.
    softened = visible.clamp(0.005, 0.995)
    showing = nn.functional.binary_cross_entropy_with_logits(odds.log(), softened, reduction="none")
    return (placing + _VISIBILITY_WEIGHT * showing).mean()


def _gaussians(architecture: Architecture, points: Tensor) -> tuple[Tensor, Tensor]:
    """The cells around each point, as flat indices, and its Gaussian there: `(faces, 25, 68)`."""
    cells = architecture.cells
    place = points.mT[:, :, None] / architecture.spacing + (cells - 1) / 2
    offsets = torch.arange(-_TARGET_REACH, _TARGET_REACH + 1, device=points.device)
    near = (place.round() + offsets[:, None]).clamp(0, cells - 1)
    across, down = (-((near - place) / PEAK_DEVIATION).square() / 2).softmax(dim=2).unbind(1)
    index = (near[:, 1, :, None] * cells + near[:, 0, None]).flatten(1, 2).long()
    return index, (down[:, :, None] * across[:, None]).flatten(1, 2)


def values_loss(_: Architecture, logits: Tensor, values: Tensor, weights: Tensor) -> Tensor:
    """Cross-entropy of each channel's mean over its cells, to a value from 0 to 1."""
    log_odds = logits.float().mean(dim=(2, 3))
    errors = nn.functional.binary_cross_entropy_with_logits(log_odds, values, reduction="none")
    return (weights * errors).sum(dim=1).mean()


def eye_loss(
    architecture: Architecture, logits: Tensor, pupils: Tensor, values: Tensor, weights: Tensor
) -> Tensor:
    """The pupil's map, as a landmark's, and the values. The last of `weights` is the pupil's."""
    log_map = logits[:, 0].flatten(1).float().log_softmax(dim=1)
    cells = architecture.cells
    axis = (torch.arange(cells, device=logits.device) - (cells - 1) / 2) * architecture.spacing
    means = log_map.exp() @ torch.cartesian_prod(axis, axis).flip(1)
    distance = ((means - pupils).square().sum(dim=1) + 1e-6).sqrt()
    index, target = _gaussians(architecture, pupils[:, None])
    cross_entropy = -(target[..., 0] * log_map.gather(1, index[..., 0])).sum(dim=1)
    placing = (weights[:, -1] * (distance + _MAP_WEIGHT * cross_entropy)).mean()

    value_weights = weights[:, :-1].clone()
    for state, weight in _STATE_WEIGHTS.items():
        value_weights[:, state] *= weight
    return _PUPIL_WEIGHT * placing + values_loss(architecture, logits[:, 1:], values, value_weights)


def scout_loss(architecture: Architecture, outputs: Tensor, faces: Tensor) -> Tensor:
    """Focal loss (Lin et al., 2017) on every cell, and distances on the cells at a face."""
    outputs = outputs.float()
    stride = architecture.crop / architecture.cells
    axis = (torch.arange(architecture.cells, device=outputs.device) + 0.5) * stride
    x, y, width, roll = faces[..., None, None].unbind(2)
    across, down = torch.broadcast_tensors((x - axis) / stride, (y - axis[:, None]) / stride)
    octaves = torch.log2(width.clamp(min=1e-3) / architecture.face_width)
    distance = torch.maximum(across.abs(), down.abs())

    found = (distance < _FOUND_DISTANCE) & _within(octaves, _FOUND_OCTAVES)
    reach = (_IGNORED_REACH * width / stride).clamp(min=1)
    near = (distance < reach) & _within(octaves, _IGNORED_OCTAVES)
    is_face = found.any(dim=1)
    log_odds = outputs[:, scout.ODDS]
    cross_entropy = nn.functional.softplus(torch.where(is_face, -log_odds, log_odds))
    focal = cross_entropy * (1 - (-cross_entropy).exp()) * (is_face | ~near.any(dim=1))

    targets = {
        scout.ACROSS: across,
        scout.DOWN: down,
        scout.OCTAVES: octaves,
        scout.SINE: roll.sin(),
        scout.COSINE: roll.cos(),
    }
    errors = sum((outputs[:, None, part] - truth).abs() for part, truth in targets.items())
    placed = near & (distance < _PLACED_DISTANCE) & _within(octaves, _PLACED_OCTAVES)
    placing = (errors * placed).sum() / len(targets)
    return (focal.sum() + placing) / found.sum().clamp(min=1)


def _within(values: Tensor, limits: tuple[float, float]) -> Tensor:
    return (limits[0] <= values) & (values <= limits[1])
