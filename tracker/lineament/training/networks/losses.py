"""What the two networks are trained to lower."""

import torch
from torch import Tensor, nn

from lineament.backends.layers import Architecture
from lineament.finding import scout
from lineament.responses.network import PEAK_DEVIATION

_MAP_WEIGHT, _VISIBILITY_WEIGHT = 0.01, 0.01
_FOUND_OCTAVES, _IGNORED_OCTAVES = (-0.25, 1.2), (-1.0, 1.9)
_IGNORED_REACH = 0.55  # face widths from a centre, within which a cell may say what it likes


def landmark_loss(
    architecture: Architecture, logits: Tensor, points: Tensor, visible: Tensor
) -> Tensor:
    """Distance of each map's mean, cross-entropy to a Gaussian, and whether the point shows."""
    (faces, count, cells, _), spacing = logits.shape, architecture.spacing
    flat = logits.permute(0, 2, 3, 1).reshape(faces, cells * cells, count).float()
    axis = (torch.arange(cells, device=logits.device) - (cells - 1) / 2) * spacing
    odds = flat.exp()
    y, x = torch.cartesian_prod(axis, axis).T
    total, *sums = (torch.stack([torch.ones_like(x), x, y]).expand(faces, -1, -1) @ odds).unbind(1)
    total = total + 1e-20
    means = torch.stack(sums, dim=-1) / total[..., None]
    distance = ((means - points).square().sum(dim=-1) + 1e-6).sqrt()
    eye_span = (points[:, 45] - points[:, 36]).norm(dim=-1, keepdim=True)

    # The Gaussian is taken on the 5 x 5 cells around the point: the rest of it is negligible.
    place = points.mT[:, :, None] / spacing + (cells - 1) / 2
    near = (place.round() + torch.arange(-2, 3, device=logits.device)[:, None]).clamp(0, cells - 1)
    across, down = (-((near - place) / PEAK_DEVIATION).square() / 2).softmax(dim=2).unbind(1)
    target = (down[:, :, None] * across[:, None]).flatten(1, 2)
    index = (near[:, 1, :, None] * cells + near[:, 0, None]).flatten(1, 2).long()
    cross_entropy = total.log() - (target * flat.gather(1, index)).sum(dim=1)

    # Targets short of 0 and 1 keep the odds, and so the exponential above, bounded.
    softened = visible.clamp(0.005, 0.995)
    shows = nn.functional.binary_cross_entropy_with_logits(total.log(), softened, reduction="none")
    is_face = visible.amax(dim=1, keepdim=True)
    placing = is_face * (distance / eye_span + _MAP_WEIGHT * cross_entropy)
    return (placing + _VISIBILITY_WEIGHT * shows).mean()


def scout_loss(architecture: Architecture, outputs: Tensor, faces: Tensor) -> Tensor:
    """Focal loss (Lin et al., 2017) on every cell, and distances on the cells at a face."""
    outputs, stride = outputs.float(), architecture.crop / architecture.cells
    axis = (torch.arange(architecture.cells, device=outputs.device) + 0.5) * stride
    x, y, width, roll = faces[..., None, None].unbind(2)
    across, down = torch.broadcast_tensors((x - axis) / stride, (y - axis[:, None]) / stride)
    octaves = torch.log2(width.clamp(min=1e-3) / architecture.face_width)
    away = torch.maximum(across.abs(), down.abs())

    def sized(limits: tuple[float, float]) -> Tensor:
        return (limits[0] <= octaves) & (octaves <= limits[1])

    found = (away < 0.7) & sized(_FOUND_OCTAVES)
    near = (away < (_IGNORED_REACH * width / stride).clamp(min=1)) & sized(_IGNORED_OCTAVES)
    is_face, odds = found.any(dim=1), outputs[:, scout.ODDS]
    surprise = nn.functional.softplus(torch.where(is_face, -odds, odds))
    focal = surprise * (1 - (-surprise).exp()) * (is_face | ~near.any(dim=1))
    targets = {scout.ACROSS: across, scout.DOWN: down, scout.OCTAVES: octaves, scout.ROLL: roll}
    missed = sum((outputs[:, None, part] - truth).abs() for part, truth in targets.items())
    placing = (missed * near * (away < 1.2) * sized((-0.5, 1.5))).sum() / 4
    return (focal.sum() + placing) / found.sum().clamp(min=1)
