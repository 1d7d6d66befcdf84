"""Muon (Jordan et al., 2024): momentum whose singular values are levelled before each step."""

from typing import Any

import torch
from torch import Tensor, nn

_MOMENTUM = 0.95
_NEWTON_SCHULZ_STEPS = 5
_UPDATE_RMS = 0.2  # about AdamW's, so that the two can share a learning rate


class Muon(torch.optim.Optimizer):
    """For the weights of convolutions, each taken as a matrix with a row for each filter."""

    def __init__(self, weights: list[nn.Parameter], decay: float, precision: torch.dtype) -> None:
        super().__init__(weights, {"lr": 0.0})
        self._decay = decay
        self._precision = precision

    @torch.no_grad()
    def step(self, _closure: Any = None) -> None:
        (group,) = self.param_groups
        for weight in group["params"]:
            momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
            momentum.lerp_(weight.grad, 1 - _MOMENTUM)
            update = self._orthogonalised(weight.grad.lerp(momentum, _MOMENTUM).flatten(1))
            length = group["lr"] * _UPDATE_RMS * max(update.shape) ** 0.5
            weight.mul_(1 - group["lr"] * self._decay)
            weight.sub_(update.view(weight.shape), alpha=length)

    def _orthogonalised(self, matrix: Tensor) -> Tensor:
        matrix = (matrix / (matrix.norm() + 1e-12)).to(self._precision)
        for _ in range(_NEWTON_SCHULZ_STEPS):
            gram = matrix @ matrix.T
            matrix = 3.4445 * matrix + (2.0315 * gram @ gram - 4.775 * gram) @ matrix
        return matrix
