"""Leave one subject out with the SVM, against a scikit-learn loop over the same folds."""

from functools import partial

import numpy as np
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.svm import SVC

from bench.harness import DATA, best_seconds, cdmer, row


def loop(features: np.ndarray, labels: np.ndarray, subjects: np.ndarray, gram: bool) -> None:
    estimator = SVC(kernel="precomputed" if gram else "linear", tol=1e-7)
    inputs = features @ features.T if gram else features
    cross_val_predict(estimator, inputs, labels, groups=subjects, cv=LeaveOneGroupOut())


def run() -> None:
    for protocol, names in [
        ("loso", ["casme2"]),
        ("loso", ["smic"]),
        ("composite", ["casme2", "smic"]),
    ]:
        paths = [DATA / "flow" / f"{name}.npz" for name in names]
        features, labels, subjects = (
            np.concatenate([np.load(path)[key] for path in paths]) for key in ("X", "y", "subject")
        )
        command = ["benchmark", *paths, "--protocol", protocol, "--methods", "svm"]
        ours = min(cdmer(*command)["results"][0]["seconds"] for _ in range(5))
        whole = best_seconds(partial(cdmer, *command))
        peer = partial(loop, features.astype(float), labels, subjects)
        plain = best_seconds(partial(peer, gram=False), repeats=2)
        work = f"`{protocol}`, flow of {' + '.join(names)}"
        row(f"{work}: the folds", ours, plain, 10)
        row(f"{work}: our whole command", whole, plain, 10)
        row(f"{work}: peer with one Gram matrix", ours, best_seconds(partial(peer, gram=True)), 2)
