"""Each method's peer, by the method's name.

A peer takes the source, its classes from 0, the target and then the method's parameters by name,
and returns the target's classes. It solves the paper's raw form; IDSDA's standardises first.
None forms a features × features matrix where the features outnumber the samples.
"""

from collections.abc import Callable

import numpy as np
from sklearn.neighbors import KNeighborsClassifier

from bench.peers import kernels, regressions, subspaces, weighting


def nearest_neighbour(source: np.ndarray, labels: np.ndarray, target: np.ndarray) -> np.ndarray:
    return np.asarray(KNeighborsClassifier(1).fit(source, labels).predict(target))


PEERS: dict[str, Callable[..., np.ndarray]] = {
    "svm": kernels.svm,
    "1nn": nearest_neighbour,
    "iw-svm": weighting.iw_svm,
    "stm": weighting.stm,
    "coral": subspaces.coral,
    "idsda": subspaces.idsda,
    "sa": subspaces.sa,
    "gfk": subspaces.gfk,
    "tca": subspaces.tca,
    "tkl": subspaces.tkl,
    "tsrg": regressions.tsrg,
    "drfs-t": regressions.drfs_t,
    "drls": regressions.drls,
    "tkrm": regressions.tkrm,
    "tgsr": regressions.tgsr,
}
