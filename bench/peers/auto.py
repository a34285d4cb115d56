"""`auto` on the benchmark's LBP-TOP features in plain NumPy, with any one step left out.

The tests hold the real one to it, and the ablation in docs/auto.md comes from it. It omits the
choices that these features never make: another framing, another regression, and the action units.
"""

from typing import Any

import numpy as np
from scipy.optimize import brentq, nnls
from scipy.special import softmax

STEPS = [
    *["simulated", "source", "roots", "mirror", "reversal", "blur", "local", "direction"],
    *["whitening", "own whitening", "shift", "caution", "relearning"],
]
BINS = np.eye(59)


def moved_bins(offset: int) -> Any:
    """Each bin's image when neighbour p becomes neighbour offset − p."""
    bits = np.arange(256)[:, None] >> np.arange(8) & 1
    uniform = np.flatnonzero((bits != np.roll(bits, 1, axis=1)).sum(1) <= 2)
    codes = bits[uniform] @ (1 << (offset - np.arange(8)) % 8)
    return np.append(np.searchsorted(uniform, codes), 58)


def segments(features: Any, without: str) -> list[tuple[Any, float]]:
    """Samples × blocks × bins, with a weight, for each plane in time and each kind of bins."""
    finest = features[:, -3 * 64 * 59 :].reshape(-1, 3, 8, 8, 59)
    values = finest if without == "roots" else np.sqrt(finest)
    gaps = np.subtract.outer(np.arange(8), np.arange(8))
    blur = np.exp(-0.5 * (gaps / 0.6) ** 2) * (np.abs(gaps) < (1 if without == "blur" else 2))
    blur /= blur.sum(1, keepdims=True)
    flip = BINS[moved_bins(4)]
    steady = BINS if without == "reversal" else (BINS + BINS[moved_bins(0)]) / 2
    kinds = [(steady @ (BINS - flip) / 2, 1.5), (steady @ (BINS + flip) / 2, 1.0)]
    parts = []
    for plane, mirror in [(1, flip), (2, BINS)]:
        blocks = np.einsum("ab,cd,nbde->nace", blur, blur, values[:, plane], optimize=True)
        if without != "mirror":
            blocks = (blocks + blocks[:, ::-1] @ mirror)[:, :4]
        blocks = blocks.reshape(len(blocks), -1, 59)
        if without != "local":
            blocks = blocks - (1 - blocks.shape[1] ** -0.5) * blocks.mean(1, keepdims=True)
        for projection, weight in [(steady, 1.0)] if without == "direction" else kinds:
            kept, axes = np.linalg.eigh(projection)
            parts.append((blocks @ axes[:, kept > 0.5], weight))
    return parts


def embed(source: Any, weights: Any, target: Any, without: str) -> list[Any]:
    """Both domains about the centre of the source's classes, each whitened by its own bins."""
    embedded: list[list[Any]] = [[], []]
    for (own, weight), (other, _) in zip(
        segments(source, without), segments(target, without), strict=True
    ):
        deviations = [(it - it.mean(0)).reshape(-1, it.shape[-1]) for it in (own, other)]
        covariances = [deviations[0].T @ deviations[0] / (len(own) - 1)] * 2
        if without != "own whitening":
            scatter = deviations[1].T @ deviations[1]
            covariances[1] = (scatter + 10 * covariances[0]) / (len(other) + 9)
        for side, blocks, covariance in zip(embedded, (own, other), covariances, strict=True):
            values, vectors = np.linalg.eigh(covariance)
            whitening = weight * vectors / np.sqrt(values + 0.5 * values.mean()) @ vectors.T
            centred = blocks - np.average(own, axis=0, weights=weights)
            white = centred if without == "whitening" else centred @ whitening
            side.append(white.reshape(len(blocks), -1))
    return [np.hstack(side) for side in embedded]


class Ridge:
    """A regression on the one-hot labels, in which every class weighs the same."""

    def __init__(self, rows: Any, labels: Any, penalty: float) -> None:
        """`labels` may instead be a row of probabilities a sample. All then weigh the same."""
        wanted, weights = labels, np.ones(len(labels))
        if labels.ndim == 1:
            wanted, weights = np.eye(labels.max() + 1)[labels], balance(labels)
        self.wanted = wanted - np.average(wanted, axis=0, weights=weights)
        self.centre = np.average(rows, axis=0, weights=weights)
        kernel = (rows - self.centre) @ (rows - self.centre).T
        ridge = penalty * kernel.diagonal().mean() / weights
        inverse = np.linalg.inv(kernel + np.diag(ridge))
        inverse -= np.outer(inverse.sum(0), inverse.sum(0)) / inverse.sum()
        self.held_out = self.wanted - inverse @ self.wanted / inverse.diagonal()[:, None]
        self.weights = (rows - self.centre).T @ inverse @ self.wanted

    def __call__(self, rows: Any) -> Any:
        return (rows - self.centre) @ self.weights


def balance(labels: Any) -> Any:
    return len(labels) / (labels.max() + 1) / np.bincount(labels)[labels]


def unshifted(
    scores: Any, held_out: Any, domains: list[Any], labels: Any, half_at: float, without: str
) -> Any:
    """Without `caution`, the target is centred wholly on its own mean."""
    (source, target), members = domains, np.eye(labels.max() + 1)[labels]
    averaging, classes = (members / members.sum(0)).T, members.shape[1]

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
    trust *= apart**2 / (half_at**2 + apart**2)
    return scores - {"shift": 0, "caution": 1}.get(without, trust) * scores.mean(0)


def relearnt(scores: Any, held_out: Any, labels: Any, target: Any, without: str) -> Any:
    """The labels, once a regression on the target's own probabilities has been added."""
    classes = labels.max() + 1
    wanted = (len(labels) * np.eye(classes)[labels] + 1) / (len(labels) + classes)

    def slope(factor: float) -> Any:
        return balance(labels) @ ((softmax(factor * held_out, axis=1) - wanted) * held_out).sum(1)

    probabilities = softmax(brentq(slope, 1e-3, 1e3) * scores, axis=1)
    own = Ridge(target, probabilities, 2)(target)
    return (scores if without == "relearning" else scores + own).argmax(1)


def plain_auto(real: Any, simulated: Any, target: Any, without: str = "") -> Any:
    """`real` and `simulated` are each a source's features and labels. `real` may be None."""
    drawn, emotions = simulated
    drawn, alone = domains = embed(drawn, balance(emotions), target, without)
    teacher = Ridge(drawn, emotions, 8)
    if real is None:
        scores = unshifted(teacher(alone), teacher.held_out, domains, emotions, 1, without)
        return relearnt(scores, teacher.held_out, emotions, alone, without)

    labels = real[1]
    source, target = domains = embed(real[0], balance(labels), target, without)
    own, mapping = Ridge(source, labels, 2), Ridge(teacher(source), labels, 0.05 * len(labels))
    weighted = balance(labels)[:, None] * mapping.held_out
    factor = np.clip((weighted * mapping.wanted).sum() / (weighted * mapping.held_out).sum(), 0, 1)
    shares = [without != "source", factor * (without != "simulated")]
    scores = shares[0] * unshifted(own(target), own.held_out, domains, labels, 0, without)
    taught = mapping(teacher(target))
    scores += shares[1] * unshifted(taught, mapping.held_out, domains, labels, 2, without)
    held_out = shares[0] * own.held_out + shares[1] * mapping.held_out
    return relearnt(scores, held_out, labels, target, without)
