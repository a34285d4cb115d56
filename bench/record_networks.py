"""Records PyTorch's gradients and ten steps of its Adam, in double precision, for the Rust tests.

Run `python -m bench.record_networks` where PyTorch is installed.
"""

import json
import math
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from bench.peers.networks import DECAY, DESIGNS, Branches

RECORDING = Path(__file__).parents[1] / "crates/cdmer-learn/src/methods/shared/network/pytorch.json"
STEPS, SOURCES, TARGETS, OUTPUTS = 10, 19, 14, 3
WEIGHT = 2.0


def noise(stream: int, *shape: int) -> Tensor:
    """Numbers in [-1, 1) that the tests make too."""
    mixed = (np.arange(math.prod(shape), dtype=np.uint64) | stream << 32) * 0x9E3779B97F4A7C15
    mixed = (mixed ^ mixed >> 31) * 0xBF58476D1CE4E5B9
    return torch.tensor((mixed >> 40) / 2**23 - 1).reshape(shape)


def rounded(values: Iterable[Tensor]) -> list[float]:
    return [float(f"{value.item():.8g}") for value in values]


def digest(values: Tensor) -> list[float]:
    values = values.flatten()
    return rounded([values.norm(), *(noise(it, len(values)) @ values for it in range(900, 906))])


def joined(tensors: Iterable[Tensor]) -> Tensor:
    return torch.cat([tensor.detach().flatten() for tensor in tensors])


def layers_of(modules: Iterable[nn.Module]) -> list[list[nn.Module]]:
    """The layers that have weights. One of STSTNet's is a module in each of its branches."""
    layers: list[list[nn.Module]] = []
    for module in modules:
        layers += (
            map(list, zip(*module, strict=True)) if isinstance(module, Branches) else [[module]]
        )
    return [layer for layer in layers if hasattr(layer[0], "weight")]


def discrepancy(features: Tensor) -> Tensor:
    squared = (features[:, None] - features[None]).square().sum(dim=2)
    kernel = torch.exp(-squared / (2 * torch.pdist(features.detach()).median() ** 2))
    within = [kernel[:SOURCES, :SOURCES], kernel[SOURCES:, SOURCES:]]
    means = [(it.sum() - it.trace()) / (it.numel() - len(it)) for it in within]
    return sum(means) - 2 * kernel[:SOURCES, SOURCES:].mean()


def domain_loss(critic: nn.Module, features: Tensor, progress: float) -> Tensor:
    reversed_features = features.clone()
    reversed_features.register_hook(
        lambda it: -WEIGHT * (2 / (1 + math.exp(-10 * progress)) - 1) * it
    )
    logits = critic(reversed_features)
    return (
        functional.softplus(logits[:SOURCES]).mean() + functional.softplus(-logits[SOURCES:]).mean()
    ) / 2


def record(name: str, variant: str = "") -> dict[str, object]:
    design = DESIGNS[name]
    body, head = nn.Sequential(*design.body()), nn.Linear(design.features, OUTPUTS)
    critic = nn.Sequential(nn.Linear(design.features, 100), nn.ReLU(), nn.Linear(100, 1))
    for module in body.modules():
        if isinstance(module, nn.Dropout | nn.Dropout2d):
            module.p = 0
    layers = layers_of([*body, head, *(critic if variant == "adversarial" else [])])
    tensors = []
    for stream, layer in enumerate(layers):
        weights, biases = [it.weight for it in layer], [it.bias for it in layer]
        values = noise(stream, len(joined(weights + biases))) / math.sqrt(weights[0][0].numel())
        nn.utils.vector_to_parameters(values, weights + biases)
        tensors += [weights, biases]
    start = [joined(parts) for parts in tensors]
    adam = torch.optim.Adam(
        [it for parts in tensors for it in parts], design.rate, weight_decay=DECAY
    )
    size = design.channels, design.side, design.side
    losses, gradients = [], []
    for step in range(STEPS):
        images = noise(100 + step, SOURCES + TARGETS * (variant in ("mmd", "adversarial")), *size)
        images[SOURCES:] = 1.5 * images[SOURCES:] + 0.25
        rows = torch.arange(SOURCES)
        features, classes = body(images), (rows + step) % OUTPUTS
        logits = head(features[:SOURCES])
        if variant == "units":
            truth = functional.one_hot(classes) | functional.one_hot(rows % 4)[:, :OUTPUTS]
            loss = functional.binary_cross_entropy_with_logits(logits, truth.double())
        else:
            loss = functional.cross_entropy(logits, classes)
        if variant == "mmd":
            loss = loss + WEIGHT * discrepancy(features)
        if variant == "adversarial":
            loss = loss + domain_loss(critic, features, (step + 1) / STEPS)
        adam.zero_grad()
        loss.backward()
        if step == 0:
            gradients = [digest(joined(it.grad for it in parts)) for parts in tensors]
        adam.step()
        losses.append(loss)
    return {
        "losses": rounded(losses),
        "first_gradients": gradients,
        "changes": [digest(joined(now) - then) for now, then in zip(tensors, start, strict=True)],
        "features_after": digest(body.eval()(noise(200, 1, *size))),
    }


def main() -> None:
    torch.set_default_dtype(torch.float64)
    flow = noise(300, 1, 75, 12, 3).permute(0, 3, 1, 2)
    cases = [*DESIGNS, "ststnet units", "ststnet mmd", "ststnet adversarial"]
    entries = {
        "pytorch": torch.__version__,
        "resized": digest(functional.interpolate(flow, 28, mode="bilinear", antialias=True)),
        **{case: record(*case.split()) for case in cases},
    }
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())
    RECORDING.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
