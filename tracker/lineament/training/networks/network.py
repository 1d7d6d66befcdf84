"""Training a network with PyTorch: the learned filters, or the scout."""

import functools
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor, nn

from lineament.arrays import Floats
from lineament.backends.layers import Architecture
from lineament.errors import InputError
from lineament.responses.network import Network
from lineament.training.progress import Progress
from lineament.training.recipe import NetworkRecipe, Phase

_CHECKPOINT_STEPS = 500
_WARM_UP, _COOL_DOWN = 0.02, 0.6  # shares of the run


class Samples(Protocol):
    def batch(self, size: int, rng: np.random.Generator) -> tuple[Floats, ...]:
        """Crops, and then whatever the loss compares the output with."""


class Lesson(NamedTuple):
    """What a network is to learn."""

    title: str
    samples: Callable[[Phase], Samples]
    loss: Callable[..., Tensor]
    maps: int
    """How many of the last layer's first channels are log-odds."""


class _Trainable(nn.Module):
    def __init__(self, architecture: Architecture, maps: int) -> None:
        super().__init__()
        self.architecture = architecture
        self.convolutions, self.norms = nn.ModuleList(), nn.ModuleList()
        for wire in architecture.wiring:
            layer, groups = wire.layer, wire.layer.channels if wire.layer.depthwise else 1
            last = wire is architecture.wiring[-1]
            inputs = wire.weight_shape[1] * groups
            sizes = inputs, layer.channels, layer.kernel, layer.stride, wire.padding
            self.convolutions.append(nn.Conv2d(*sizes, groups=groups, bias=last))
            plain = last or layer.depthwise
            self.norms.append(nn.Identity() if plain else nn.BatchNorm2d(layer.channels))
        # Start each map with about even odds that what it looks for shows at all.
        experts: Any = self.convolutions[-1]
        nn.init.zeros_(experts.bias)
        nn.init.constant_(experts.bias[:maps], -2 * math.log(architecture.cells))

    def forward(self, crops: Tensor) -> Tensor:
        outputs = [crops]
        layers = zip(self.architecture.wiring, self.convolutions, self.norms, strict=True)
        for wire, convolution, norm in layers:
            output = norm(convolution(outputs[wire.source]))
            if wire.layer.add is not None:
                added = outputs[wire.layer.add]
                if wire.enlarge > 1:
                    added = nn.functional.interpolate(added, scale_factor=wire.enlarge)
                output = output + added
            outputs.append(output.relu_() if wire.layer.relu else output)
        return outputs[-1]

    def export(self) -> Network:
        """Plain arrays, with each normalisation folded into its convolution."""
        self.eval()
        weights, biases = [], []
        layer: Any
        for layer, norm in zip(self.convolutions, self.norms, strict=True):
            fused = layer
            if isinstance(norm, nn.BatchNorm2d):
                fused = nn.utils.fuse_conv_bn_eval(layer, norm)
            bias = torch.zeros(len(fused.weight)) if fused.bias is None else fused.bias
            weights.append(fused.weight.detach().cpu().numpy().copy())
            biases.append(bias.detach().cpu().numpy().copy())
        return Network(self.architecture, tuple(weights), tuple(biases))


class _Orthogonalised(torch.optim.Optimizer):
    """Muon (Jordan et al., 2024) on convolutions: momentum with its singular values levelled."""

    def __init__(self, weights: list[nn.Parameter], decay: float, precision: torch.dtype) -> None:
        super().__init__(weights, {"lr": 0.0})
        self._decay, self._precision = decay, precision

    @torch.no_grad()
    def step(self, _closure: Any = None) -> None:
        (group,) = self.param_groups
        for weight in group["params"]:
            momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
            momentum.lerp_(weight.grad, 0.05)
            update = weight.grad.lerp(momentum, 0.95).flatten(1)
            update = (update / (update.norm() + 1e-12)).to(self._precision)
            for _ in range(5):
                gram = update @ update.T
                update = 3.4445 * update + (2.0315 * gram @ gram - 4.775 * gram) @ update
            weight.mul_(1 - group["lr"] * self._decay)
            weight.sub_(
                update.view(weight.shape), alpha=group["lr"] * 0.2 * max(update.shape) ** 0.5
            )


def train_network(
    recipe: NetworkRecipe,
    lesson: Lesson,
    seed: int,
    checkpoint: Path,
    identity: str,
    progress: Progress,
) -> Network:
    """Resumes from `checkpoint` if it exists. `identity` names the recipe and the data."""
    torch.manual_seed(seed)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    halved = device.type == "cuda" or torch.cpu._is_avx512_bf16_supported()
    network = _Trainable(recipe.architecture, lesson.maps)
    network.to(device, memory_format=torch.channels_last)
    inner = list(network.convolutions[1:-1].parameters())
    matrices = [weight for weight in inner if weight.shape[1] > 1]
    others = [weight for weight in network.parameters() if all(weight is not m for m in matrices)]
    optimisers: list[torch.optim.Optimizer] = [
        _Orthogonalised(matrices, recipe.weight_decay, torch.bfloat16 if halved else torch.float32),
        torch.optim.AdamW(others, betas=(0.9, 0.99), weight_decay=0.01, fused=True),
    ]
    parts: list[Any] = [network, *optimisers]

    schedule = [entry for phase in recipe.phases for entry in _schedule(phase, recipe.batch)]
    done, steps = _resume(checkpoint, identity, parts) if checkpoint.exists() else 0, len(schedule)
    samples_for = functools.lru_cache(1)(lesson.samples)
    for step in progress(range(done, steps), lesson.title):
        phase, rate = schedule[step]
        batch = samples_for(phase).batch(recipe.batch, np.random.default_rng([seed, step]))
        crops, *truth = (torch.from_numpy(array).to(device) for array in batch)
        with torch.autocast(device.type, torch.bfloat16, enabled=halved):
            logits = network(crops[..., None].permute(0, 3, 1, 2))
        network.zero_grad()
        lesson.loss(recipe.architecture, logits, *truth).backward()
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate
            optimiser.step()
        if (step + 1) % _CHECKPOINT_STEPS == 0 or step + 1 == steps:
            states = [part.state_dict() for part in parts]
            unfinished = checkpoint.with_name(checkpoint.name + ".part")
            torch.save({"identity": identity, "done": step + 1, "states": states}, unfinished)
            unfinished.replace(checkpoint)
    return network.export()


def _schedule(phase: Phase, batch: int) -> list[tuple[Phase, float]]:
    """Each step's learning rate."""
    steps = math.ceil(phase.samples / batch)
    shares = (
        min(1, (n + 1) / _WARM_UP / steps, (steps - n) / _COOL_DOWN / steps) for n in range(steps)
    )
    return [(phase, share * phase.learning_rate) for share in shares]


def _resume(checkpoint: Path, identity: str, parts: list[Any]) -> int:
    advice = "Move or delete it to start afresh."
    try:
        saved = torch.load(checkpoint, map_location="cpu", weights_only=True)
    except Exception as error:  # PyTorch raises many kinds for a damaged file
        raise InputError(f"The checkpoint {checkpoint} is damaged. {advice}") from error
    if saved["identity"] != identity:
        raise InputError(f"The checkpoint {checkpoint} is of another recipe or dataset. {advice}")
    for part, state in zip(parts, saved["states"], strict=True):
        part.load_state_dict(state)
    return int(saved["done"])
