"""The methods of docs/methods.md that align covariances, subspaces or spectra."""

import numpy as np
from scipy.linalg import eigh
from scipy.optimize import linear_sum_assignment, nnls
from scipy.spatial.distance import cdist

from bench.peers.kernels import delta, indicators, joint_kernel, svm


def narrowed(source: np.ndarray, target: np.ndarray) -> list[np.ndarray]:
    """Both domains in a basis of their span, if that has fewer columns than the features."""
    if len(source) + len(target) >= source.shape[1]:
        return [source, target]
    spectrum, basis = np.linalg.eigh(joint_kernel(source, target))
    return np.split(basis * np.maximum(spectrum, 0) ** 0.5, [len(source)])


def recoloured(rows: np.ndarray, source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """`rows` times (cov Xs + I)^(−1/2) (cov Xt + I)^(1/2)."""
    for domain, exponent in ((source, -0.5), (target, 0.5)):
        variances, axes = np.linalg.eigh(np.cov(domain, rowvar=False))
        rows = np.linalg.multi_dot([rows, axes * (1 + variances) ** exponent, axes.T])
    return rows


def coral(source: np.ndarray, labels: np.ndarray, target: np.ndarray) -> np.ndarray:
    source, target = narrowed(source, target)
    return svm(recoloured(source, source, target), labels, target)


def standardised(domain: np.ndarray) -> np.ndarray:
    centred = domain - domain.mean(0)
    spread = np.sqrt((centred**2).mean(0))
    spread[spread == 0] = 1
    return np.asarray(centred / spread)


def idsda(source: np.ndarray, labels: np.ndarray, target: np.ndarray) -> np.ndarray:
    source, target = narrowed(standardised(source), standardised(target))
    means = indicators(labels).T @ source / np.bincount(labels)[:, None]
    distance = cdist(recoloured(means, source, target), target)
    nearest = np.asarray(distance.argmin(0))
    # Each class gets one target, at the least extra distance.
    each_class, its_target = linear_sum_assignment(distance - distance.min(0))
    nearest[its_target] = each_class
    return nearest


def leading_axes(domain: np.ndarray, count: int) -> np.ndarray:
    """The principal axes, one a row."""
    return np.asarray(np.linalg.svd(domain - domain.mean(0), full_matrices=False).Vh[:count])


def sa(source: np.ndarray, labels: np.ndarray, target: np.ndarray, dimension: int) -> np.ndarray:
    source, target = narrowed(source, target)
    own, other = leading_axes(source, dimension), leading_axes(target, dimension)
    return svm(source @ own.T @ (own @ other.T), labels, target @ other.T)


def gfk(source: np.ndarray, labels: np.ndarray, target: np.ndarray, dimension: int) -> np.ndarray:
    """The geodesic turns each principal vector in a plane of its own, by its principal angle θ.

    A sample with coordinates (a, b) in that plane projects to a cos tθ + b sin tθ. About the
    halfway direction the cosine and the sine are uncorrelated over t, so each gives one feature.
    """
    source, target = narrowed(source, target)
    own, other = leading_axes(source, dimension), leading_axes(target, dimension)
    left, overlap, right = np.linalg.svd(own @ other.T)
    start, end = left.T @ own, right @ other
    theta = np.maximum(np.arccos(np.minimum(overlap, 1)), 1e-9)[:, None]
    halfway, sideways = (end + start) / np.cos(theta / 2), (end - start) / np.sin(theta / 2)
    mean_cosine = np.sinc(theta / np.pi)
    root = np.vstack([halfway * (1 + mean_cosine) ** 0.5, sideways * (1 - mean_cosine) ** 0.5])
    root /= np.sqrt(8)
    return svm(source @ root.T, labels, target @ root.T)


def leading_eigenvectors(matrix: np.ndarray, count: int) -> np.ndarray:
    """LAPACK's partial solver is the faster one only for a few vectors of a large matrix."""
    n = len(matrix)
    if n > max(500, 30 * count):
        return np.asarray(eigh(matrix, subset_by_index=(n - count, n - 1))[1])
    return np.asarray(np.linalg.eigh(matrix).eigenvectors[:, -count:])


def tca(source: np.ndarray, labels: np.ndarray, target: np.ndarray, dimension: int) -> np.ndarray:
    kernel = joint_kernel(source, target)
    shift = delta(kernel, len(source))
    stretch = np.sqrt(1 + shift @ shift)

    def whitened(columns: np.ndarray) -> np.ndarray:
        """Times (δδᵀ + I)^(−1/2), which makes the eigenproblem an ordinary one."""
        return np.asarray(columns - np.outer(shift, shift @ columns / (stretch * (1 + stretch))))

    spread = whitened(kernel - kernel.mean(1)[:, None])
    components = whitened(leading_eigenvectors(spread @ spread.T, dimension))
    components /= np.linalg.norm(components, axis=0)
    train, test = np.split(kernel @ components, [len(source)])
    return svm(train, labels, test)


def tkl(source: np.ndarray, labels: np.ndarray, target: np.ndarray, zeta: float) -> np.ndarray:
    count = min(len(target) - 10, 200)
    # The authors add 1e-6 to the kernel's diagonal.
    own, other = (it @ it.T + 1e-6 * np.identity(len(it)) for it in (source, target))
    spectrum, test = (np.flip(it[..., -count:], -1) for it in np.linalg.eigh(other))
    train = source @ target.T @ (test / spectrum)
    # λᵢ ≥ ζλᵢ₊₁ ≥ 0 holds for just the non-negative mixtures of these columns.
    i, j = np.indices((count, count))
    edges = np.where(i <= j, float(zeta) ** np.maximum(j - i, 0), 0)
    edges /= edges.max(0)
    products = (train[:, None] * train).reshape(-1, count)
    mixture, _ = nnls(products @ edges, own.ravel(), maxiter=5000)
    roots = np.sqrt(edges @ mixture)
    return svm(train * roots, labels, test * roots)
