"""The Python package beside NumPy, skada and scikit-image."""

import warnings
from functools import partial
from typing import Any

import cdmer
import numpy as np
from skimage.feature import local_binary_pattern
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC

from bench.footage import FACES, face_frames
from bench.harness import best_seconds, row
from bench.suites.methods import CASES
from bench.tasks import Task

REPEATS = 15
# Their fits are so long that the `methods` suite has already measured all that counts.
SLOW_PEERS = {"tsrg", "drfs-t"}


def against_numpy() -> None:
    """A whole `fit`, with its checks on the inputs, which the peers do not make."""
    task = Task.lbp_top("CV")
    source, target = cdmer.load(task.paths[0], task.paths[1])
    assert source.y is not None
    for name, settings, _ in CASES:
        if name in SLOW_PEERS or settings.get("lambda1", 1) != 1:
            continue
        raw = {} if name == "idsda" else {"normalize": "none"}
        model = cdmer.METHODS[name](**settings, **raw)
        ours = best_seconds(partial(model.fit, source.X, source.y, target.X), REPEATS)
        row(f"`{name}`, {task.name}", ours, best_seconds(task.peer(name, **settings)), 2)


def skada_labels(pipeline: Any, X: np.ndarray, y: np.ndarray, sources: int) -> None:
    domains = np.where(np.arange(len(X)) < sources, 1, -2)
    pipeline.fit(X, np.where(domains > 0, y, -1), sample_domain=domains).predict(X[sources:])


def against_skada() -> None:
    from skada import CORALAdapter, SubspaceAlignmentAdapter, make_da_pipeline

    random = np.random.default_rng(0)
    for sources, targets in [(150, 150), (500, 500)]:
        y = np.arange(sources + targets) % 3
        X = random.normal(size=(len(y), 2000)) + random.normal(size=(3, 2000))[y] / 8
        X[sources:] = 1.5 * X[sources:] + random.normal(size=2000) / 4
        for method, adapter in [
            (cdmer.CORAL(), CORALAdapter(reg=0.5)),
            (cdmer.SA(dimension=30), SubspaceAlignmentAdapter(n_components=30)),
        ]:
            ours = best_seconds(partial(method.fit, X[:sources], y[:sources], X[sources:]))
            pipeline = make_da_pipeline(adapter, SVC(kernel="linear"))
            peer = best_seconds(partial(skada_labels, pipeline, X, y, sources), 3)
            work = f"{sources} + {targets} synthetic clips of 2,000 features"
            row(f"`{method.method}` and an SVM, {work}, against skada", ours, peer, 10)


def skimage_codes(clips: np.ndarray) -> None:
    """The three planes' codes, without the histograms that we also make."""
    for clip in clips:
        for axis in range(3):
            for plane in np.moveaxis(clip, axis, 0):
                local_binary_pattern(plane, 8, 3, "nri_uniform")  # type: ignore[no-untyped-call]


def against_scikit_image() -> None:
    frames = face_frames(next(iter(FACES)), 112, 112)
    for count in (1, 16):
        clips = np.stack([frames[start : start + 16] for start in range(count)])
        ours = best_seconds(partial(cdmer.lbp_top, clips), 50)
        peer = best_seconds(partial(skimage_codes, clips), 2)
        row(f"`lbp_top`, {count} × 16 frames of 112 × 112, against scikit-image", ours, peer, 100)


def run() -> None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        against_numpy()
    # Importing skada turns routing on for good, unless it happens in here.
    with config_context(enable_metadata_routing=True):
        against_skada()
    against_scikit_image()
