"""STM and IW-SVM in plain NumPy: the tests' oracle, and the peer for their speed."""

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import nnls
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.svm import SVC


def iw_svm(source: np.ndarray, labels: np.ndarray, target: np.ndarray) -> np.ndarray:
    across = euclidean_distances(source, target, squared=True)
    within = euclidean_distances(target, squared=True)
    basis, own = (np.exp(-distances / across.mean()) for distances in (across, within))
    alpha = np.linalg.solve(basis.T @ basis / len(source) + np.eye(len(target)), own.mean(0))
    weights = basis @ np.maximum(alpha, 0)
    svm = SVC(kernel="precomputed", tol=1e-7)
    svm.fit(source @ source.T, labels, sample_weight=weights / weights.mean())
    return np.asarray(svm.predict(target @ source.T))


def stm(source: np.ndarray, labels: np.ndarray, target: np.ndarray) -> np.ndarray:
    """For a source of full rank, whose weights reach no upper bound."""
    kernel, goal = source @ source.T, len(source) * target.mean(0)
    root, kappa = np.linalg.cholesky(kernel), source @ goal

    def one_class(y: np.ndarray) -> np.ndarray:
        s, last = np.ones(len(y)), np.inf
        for _ in range(100):
            beta = classifier(kernel + 1, y, s)
            outputs = (kernel + 1) @ beta
            loss = np.maximum(1 - y * outputs, 0) ** 2
            s = nnls(root.T, solve_triangular(root, kappa - loss, lower=True))[0]
            gap = s @ (kernel @ s - 2 * kappa) + goal @ goal
            objective = beta @ outputs / 2 + s @ loss + gap / 2
            if last - objective <= 1e-6 * objective:
                break
            last = objective
        return beta

    classes = np.unique(labels)
    betas = np.stack([one_class(np.where(labels == own, 1.0, -1.0)) for own in classes], axis=1)
    return np.asarray(classes[(target @ (source.T @ betas) + betas.sum(0)).argmax(1)])


def classifier(kernel: np.ndarray, y: np.ndarray, s: np.ndarray) -> np.ndarray:
    """Newton's method on the weighted squared hinge."""
    inside, beta = s > 0, np.zeros(len(y))
    for _ in range(100):
        beta[:] = 0
        system = kernel[np.ix_(inside, inside)] + np.diag(0.5 / s[inside])
        beta[inside] = np.linalg.solve(system, y[inside])
        before, inside = inside, (s > 0) & (y * (kernel @ beta) < 1)
        if (inside == before).all():
            break
    return beta
