"""TIM and LBP-TOP in NumPy, from docs/descriptors.md. A clip is bytes, frames × rows × columns."""

import math
from itertools import product

import numpy as np

BINS = 59
#: The clip's axes that make XY, XT and YT.
PLANES = [(2, 1), (2, 0), (1, 0)]
#: An interpolated neighbour that equals the centre may be rounded to this much below it.
ROUNDING = 5e-5

BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1)
IS_UNIFORM = (np.roll(BITS, 1, axis=1) != BITS).sum(1) <= 2
BIN = np.where(IS_UNIFORM, IS_UNIFORM.cumsum() - 1, BINS - 1)


def tim(clip: np.ndarray, frames: int) -> np.ndarray:
    n = len(clip)
    given, wanted = (
        np.cos(np.pi / n * np.arange(1, n) * (np.linspace(1, n, count)[:, None] - 0.5))
        for count in (n, frames)
    )
    mixed = ((1 + 2 * wanted @ given.T) / n) @ clip.reshape(n, -1)
    return np.asarray(np.clip(np.rint(mixed), 0, 255), np.uint8).reshape(frames, *clip.shape[1:])


def taps(offset: float) -> list[tuple[int, float]]:
    """The whole offsets, with their weights, that interpolate linearly to `offset`."""
    below, fraction = divmod(round(offset, 9), 1)
    return [(int(below), 1 - fraction), *([(int(below) + 1, fraction)] if fraction else [])]


def plane_bins(voxels: np.ndarray, axes: tuple[int, int], radius: int) -> np.ndarray:
    """The bin of each voxel that lies a radius or more inside the clip."""

    def inside(*steps: int) -> np.ndarray:
        starts = [radius + dict(zip(axes, steps, strict=True)).get(axis, 0) for axis in range(3)]
        ends = np.add(starts, voxels.shape) - 2 * radius
        return voxels[tuple(map(slice, starts, ends))]

    least = inside(0, 0) - ROUNDING
    code = np.zeros(least.shape, np.uint8)
    for bit in range(8):
        angle = 2 * math.pi * bit / 8
        corners = product(taps(radius * math.cos(angle)), taps(-radius * math.sin(angle)))
        neighbour = sum(u * v * inside(a, b) for (a, u), (b, v) in corners)
        code += (neighbour >= least) * np.uint8(1 << bit)
    return np.asarray(BIN[code])


def block_numbers(rows: int, columns: int, grid: int) -> np.ndarray:
    """Each pixel's block, counted down each column of blocks in turn."""
    down, across = (
        (np.arange(length) // math.floor(length / grid + 0.5)).clip(max=grid - 1)
        for length in (rows, columns)
    )
    return np.asarray(np.add.outer(down, grid * across))


def lbp_top(clip: np.ndarray, radius: int = 3, grids: tuple[int, ...] = (1, 2, 4, 8)) -> np.ndarray:
    voxels = clip.astype(float)
    planes = [plane_bins(voxels, axes, radius) for axes in PLANES]
    counts = []
    for grid in grids:
        first_bins = BINS * block_numbers(planes[0].shape[1], planes[0].shape[2], grid)
        counts += [np.bincount((first_bins + it).ravel(), None, BINS * grid**2) for it in planes]
    histograms = np.concatenate(counts).reshape(-1, BINS)
    return np.asarray(histograms / histograms.sum(1)[:, None]).ravel()
