"""What the methods share: the linear kernel of two domains, and the SVM."""

import numpy as np
from sklearn.svm import SVC


def joint_kernel(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """K, over the first domain's samples and then the second's."""
    across = first @ second.T
    return np.block([[first @ first.T, across], [across.T, second @ second.T]])


def delta(kernel: np.ndarray, first: int) -> np.ndarray:
    """δ: the mean of the `first` columns less the mean of the rest."""
    rest = len(kernel) - first
    return np.asarray(kernel @ np.repeat([1 / first, -1 / rest], [first, rest]))


def indicators(labels: np.ndarray) -> np.ndarray:
    """Y, with a column for each class."""
    return np.asarray(labels[:, None] == np.arange(labels.max() + 1), float)


def svm(source: np.ndarray, labels: np.ndarray, target: np.ndarray) -> np.ndarray:
    # scikit-learn gives a tie to the lowest class, so each is named after its first row.
    _, first_rows, classes = np.unique(labels, return_index=True, return_inverse=True)
    machine = SVC(kernel="precomputed", tol=1e-7).fit(source @ source.T, first_rows[classes])
    return np.asarray(labels[machine.predict(target @ source.T)])
