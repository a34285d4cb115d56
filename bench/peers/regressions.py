"""The sparse regressions of docs/methods.md, by their authors' augmented Lagrangian solvers."""

from collections.abc import Iterator

import numpy as np
from sklearn.linear_model import lars_path

from bench.peers.kernels import delta, indicators, joint_kernel, svm

#: The solvers stop when their two copies of the unknown agree this well.
AGREEMENT = 1e-8
TKRM_ROUNDS = 100
TGSR_RUNS = 85


def penalties() -> Iterator[float]:
    """The authors' schedule for the weight on the copies' disagreement."""
    rho = 1e-3
    while True:
        yield rho
        rho = min(rho * 1.1, 1e15)


def lasso(a: np.ndarray, b: np.ndarray, sparsity: float) -> np.ndarray:
    """Lowers pᵀAp − 2bᵀp + sparsity |p|₁ for each column of `b`, from the authors' start."""
    curvature, axes = np.linalg.eigh(2 * a)
    curvature, gradient = np.maximum(curvature, 0), 2 * b
    sparse, dual = np.ones(b.shape), np.ones(b.shape)
    for rho in penalties():
        solver = axes / (curvature + rho) @ axes.T
        dense = solver @ (gradient + dual + rho * sparse)
        sparse = dense - dual / rho
        sparse -= np.clip(sparse, -sparsity / rho, sparsity / rho)
        apart = sparse - dense
        if abs(apart).max() < AGREEMENT:
            break
        dual += rho * apart
    return sparse


def regressed(
    known: np.ndarray, outputs: np.ndarray, other: np.ndarray, lambda1: float, mu: float
) -> np.ndarray:
    """The other domain's outputs, by a kernel regression that gives both domains one mean."""
    kernel = joint_kernel(known, other)
    (train, test), shift = np.split(kernel, [len(known)]), delta(kernel, len(known))
    quadratic = train.T @ train + lambda1 * shift[:, None] * shift
    return np.asarray(test @ lasso(quadratic, train.T @ outputs, mu))


def tsrg(
    source: np.ndarray, labels: np.ndarray, target: np.ndarray, lambda1: float, mu: float
) -> np.ndarray:
    return svm(source, labels, regressed(source, source, target, lambda1, mu))


def drfs_t(
    source: np.ndarray, labels: np.ndarray, target: np.ndarray, lambda1: float, mu: float
) -> np.ndarray:
    return svm(regressed(target, target, source, lambda1, mu), labels, target)


def drls(
    source: np.ndarray, labels: np.ndarray, target: np.ndarray, lambda1: float, mu: float
) -> np.ndarray:
    return np.asarray(regressed(source, indicators(labels), target, lambda1, mu).argmax(1))


def reconstruction(fitted: np.ndarray, scores: np.ndarray, sparsity: float) -> np.ndarray:
    """TKRM's Wᵀ: for each row of `scores`, a lasso over the rows of `fitted`."""
    weights = np.zeros((len(scores), len(fitted)))
    # scikit-learn halves the squared error and divides it by its number of terms.
    options = {"alpha_min": sparsity / 2 / fitted.shape[1], "method": "lasso", "return_path": False}
    for row, correlation in enumerate(abs(scores @ fitted.T).max(1)):
        if correlation > sparsity / 2:
            *_, weights[row] = lars_path(fitted.T, scores[row], **options)
    return weights


def tkrm(
    source: np.ndarray,
    labels: np.ndarray,
    target: np.ndarray,
    lambda1: float,
    lambda2: float,
    lambda3: float,
) -> np.ndarray:
    train, test = np.split(joint_kernel(source, target), [len(source)])
    y = indicators(labels)
    quadratic, linear = train.T @ train, train.T @ y
    unexplained, last = test, np.inf
    for _ in range(TKRM_ROUNDS):
        p = lasso(quadratic + lambda1 * (unexplained.T @ unexplained), linear, lambda3)
        fitted, scores = train @ p, test @ p
        w = reconstruction(fitted, scores, lambda2 / lambda1)
        errors = np.square(y - fitted).sum() + lambda1 * np.square(scores - w @ fitted).sum()
        objective = errors + lambda2 * abs(w).sum() + lambda3 * abs(p).sum()
        if not w.any() or last - objective < 1e-6 * objective:
            break
        unexplained, last = test - w @ train, objective
    return np.asarray(scores.argmax(1))


def keep_runs(weights: np.ndarray, kappa: int) -> np.ndarray:
    """Shrinks each run of columns by the length of the longest that is not among the `kappa`."""
    runs = weights.reshape(len(weights), TGSR_RUNS, -1)
    lengths = np.sqrt(np.einsum("crk,crk->r", runs, runs))
    cut = np.sort(np.append(lengths, 0))[-kappa - 1]
    return np.asarray(runs * np.maximum(1 - cut / lengths, 0)[:, None]).reshape(weights.shape)


def tgsr(
    source: np.ndarray, labels: np.ndarray, target: np.ndarray, kappa: int, xi: float
) -> np.ndarray:
    """For a width that is a multiple of the runs. The weights have a row for each class."""
    shift = xi**0.5 * (source.mean(0) - target.mean(0))
    axes, spread, _ = np.linalg.svd(np.vstack([source, shift]).T, full_matrices=False)
    curvature, gradient = 2 * spread**2, 2 * indicators(labels).T @ source
    sparse, dual = np.ones(gradient.shape), np.zeros(gradient.shape)
    for rho in penalties():
        dense = sparse + (gradient - dual) / rho
        dense -= (dense @ axes * (curvature / (curvature + rho))) @ axes.T
        sparse = keep_runs(dense + dual / rho, kappa)
        apart = dense - sparse
        if abs(apart).max() < AGREEMENT:
            break
        dual += rho * apart
    return np.asarray((target @ sparse.T).argmax(1))
