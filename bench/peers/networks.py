"""The three networks in PyTorch, as their papers draw them: the peer for speed and accuracy."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

BATCH = 32
DECAY = 1e-3


class Branches(nn.ModuleList):  # type: ignore[misc]
    """STSTNet's three streams, joined along the channels."""

    def forward(self, images: Tensor) -> Tensor:
        return torch.cat([branch(images) for branch in self], dim=1)


def ststnet() -> list[nn.Module]:
    def branch(channels: int) -> nn.Module:
        convolution = nn.Conv2d(3, channels, 3, padding=1)
        pool = nn.MaxPool2d(3, padding=1)
        return nn.Sequential(convolution, nn.ReLU(), nn.BatchNorm2d(channels), pool, nn.Dropout())

    return [Branches(map(branch, [3, 5, 8])), nn.AvgPool2d(2), nn.Flatten()]


def off_apexnet() -> list[nn.Module]:
    return [
        *[nn.Conv2d(2, 6, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)],
        *[nn.Conv2d(6, 16, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2), nn.Dropout()],
        *[nn.Flatten(), nn.Linear(784, 1024), nn.ReLU(), nn.Dropout()],
    ]


def sssnet() -> list[nn.Module]:
    return [
        *[nn.Conv2d(3, 32, 5), nn.ReLU(), nn.MaxPool2d(3), nn.BatchNorm2d(32), nn.Dropout2d()],
        *[nn.Conv2d(32, 64, 3), nn.ReLU(), nn.MaxPool2d(2), nn.BatchNorm2d(64), nn.Dropout2d()],
        *[nn.Flatten(), nn.Linear(9 * 9 * 64, 256), nn.ReLU(), nn.Dropout()],
    ]


class Design(NamedTuple):
    body: Callable[[], list[nn.Module]]
    side: int
    channels: int
    features: int
    rate: float
    epochs: int


DESIGNS = {
    "ststnet": Design(ststnet, 28, 3, 400, 5e-5, 500),
    "off-apexnet": Design(off_apexnet, 28, 2, 1024, 1e-4, 3000),
    "sssnet": Design(sssnet, 64, 3, 256, 1e-4, 200),
}


def images_of(design: Design, source: np.ndarray, target: np.ndarray) -> list[Tensor]:
    """Rows of 28 x 28 x 3 values, standardised by the source's channels and resized."""
    both = [torch.tensor(rows).double().reshape(-1, 28, 28, 3) for rows in (source, target)]
    deviation, mean = torch.std_mean(both[0], dim=(0, 1, 2), correction=0)
    both = [((it - mean) / deviation).permute(0, 3, 1, 2)[:, : design.channels] for it in both]
    resize = nn.functional.interpolate
    return [resize(it, design.side, mode="bilinear").float().contiguous() for it in both]


def train_and_label(
    name: str, source: np.ndarray, labels: np.ndarray, target: np.ndarray, seed: int, epochs: int
) -> np.ndarray:
    """The target's labels after the last epoch."""
    torch.manual_seed(seed)
    design = DESIGNS[name]
    classes, indices = np.unique(labels, return_inverse=True)
    (train, test), truth = images_of(design, source, target), torch.tensor(indices)
    network = nn.Sequential(*design.body(), nn.Linear(design.features, len(classes)))
    adam = torch.optim.Adam(network.parameters(), design.rate, weight_decay=DECAY, fused=True)
    for _ in range(epochs):
        for batch in torch.randperm(len(train)).split(BATCH):
            adam.zero_grad()
            nn.functional.cross_entropy(network(train[batch]), truth[batch]).backward()
            adam.step()
    with torch.no_grad():
        return np.asarray(classes[network.eval()(test).argmax(dim=1).numpy()])
