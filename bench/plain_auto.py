"""`auto` on the benchmark's LBP-TOP features in plain NumPy, with any one step left out.

The tests hold the real one to it, and the ablation in docs/auto.md comes from it. It omits
the choice of another regression, which these features never make.
"""

from typing import Any

import numpy as np
from scipy.optimize import nnls

STEPS = ["roots", "motion", "mirror", "reversal", "blur", "local", "whitening", "shift", "caution"]


def moved_bins(offset: int) -> Any:
    """Each bin's image when neighbour p becomes neighbour offset − p."""
    bits = np.arange(256)[:, None] >> np.arange(8) & 1
    uniform = np.flatnonzero((bits != np.roll(bits, 1, axis=1)).sum(1) <= 2)
    codes = bits[uniform] @ (1 << (offset - np.arange(8)) % 8)
    return np.append(np.searchsorted(uniform, codes), 58)


def blur(length: int, deviation: float) -> Any:
    reach = int(3 * deviation)
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / deviation) ** 2)
    reflected = np.pad(np.eye(length), [(reach, reach), (0, 0)], mode="symmetric")
    return np.apply_along_axis(np.convolve, 0, reflected, kernel / kernel.sum(), "valid")


def planes(features: Any, without: str) -> list[Any]:
    """For each plane, samples × blocks × bins."""
    values = features if without == "roots" else np.sqrt(features)
    maps: dict[int, list[Any]] = {}
    for grid in (1, 2, 4, 8):
        own, values = np.split(values, [3 * grid * grid * 59], axis=1)
        for plane in range(0 if without == "motion" else 1, 3):
            blocks, halves = own.reshape(-1, 3, grid, grid, 59)[:, plane], 1
            if without != "mirror":
                image = blocks[:, ::-1][..., moved_bins(4) if plane < 2 else np.arange(59)]
                blocks, halves = (blocks + image)[:, : (grid + 1) // 2] / 2, 2
            if without != "reversal" and plane > 0:
                bins, image = np.arange(59), moved_bins(0)
                weights = np.where(bins == image, 0.5, 0.5**0.5)
                blocks = ((blocks + blocks[..., image]) * weights)[..., bins <= image]
            if without != "blur":
                columns, share = blocks.shape[1], 0.7 / 8
                across, down = blur(columns, share * halves * columns), blur(grid, share * grid)
                blocks = np.einsum("ab,cd,nbde->nace", across, down, blocks, optimize=True)
            blocks = blocks.reshape(len(blocks), -1, blocks.shape[-1])
            if without != "local":
                blocks = blocks - (1 - blocks.shape[1] ** -0.5) * blocks.mean(1, keepdims=True)
            maps.setdefault(plane, []).append(blocks)
    return [np.concatenate(grids, axis=1) for grids in maps.values()]


def embed(source: Any, target: Any, without: str) -> list[Any]:
    embedded: list[list[Any]] = [[], []]
    for pair in zip(planes(source, without), planes(target, without), strict=True):
        deviations = (pair[0] - pair[0].mean(0)).reshape(-1, pair[0].shape[-1])
        values, vectors = np.linalg.eigh(deviations.T @ deviations)
        whitening = vectors / np.sqrt(values + values.mean()) @ vectors.T
        for side, blocks in zip(embedded, pair, strict=True):
            white = blocks if without == "whitening" else blocks @ whitening
            side.append(white.reshape(len(blocks), -1))
    return [np.hstack(side) for side in embedded]


def plain_auto(source: Any, labels: Any, target: Any, without: str = "") -> Any:
    """Without `caution`, the target is centred wholly on its own mean."""
    source, target = embed(source, target, without)
    members = np.eye(labels.max() + 1)[labels]
    averaging, classes = (members / members.sum(0)).T, members.shape[1]
    centre = (averaging @ source).mean(0)
    source, target, wanted = source - centre, target - centre, members - 1 / classes
    kernel, weights = source @ source.T, len(labels) / classes * averaging.sum(0)
    inverse = np.linalg.inv(kernel + np.diag(2 * kernel.diagonal().mean() / weights))
    inverse -= np.outer(inverse.sum(0), inverse.sum(0)) / inverse.sum()
    held_out = wanted - inverse @ wanted / inverse.diagonal()[:, None]
    scores = target @ source.T @ inverse @ wanted

    def within(rows: Any) -> Any:
        return ((rows - members @ averaging @ rows) ** 2).sum(1).mean()

    between = np.linalg.svd(averaging @ source, full_matrices=False)[2][: classes - 1].T
    gap, noise = target.mean(0), within(held_out)
    apart = (gap @ gap - ((gap @ between) ** 2).sum()) / (within(source) - within(source @ between))
    corners = (averaging @ held_out - scores.mean(0)).T
    mix = nnls(np.vstack([corners, np.ones(classes)]), np.eye(classes + 1)[-1])[0]
    beyond = ((corners @ mix / mix.sum()) ** 2).sum()
    shift = max(apart - 1 / len(target), 0) * noise + max(beyond - noise, 0)
    proportions = 20 * (averaging @ held_out).var(0).sum()
    trust = shift / (shift + (proportions + noise) / len(target))
    return (scores - {"shift": 0, "caution": 1}.get(without, trust) * scores.mean(0)).argmax(1)
