"""The figures of docs/auto.md: `python -m bench.accuracy`. The tests hold `auto` to them.

They go through the Python package, so that the faces are simulated once.
"""

import tempfile
import warnings
from collections.abc import Iterator
from functools import cache
from itertools import permutations
from pathlib import Path
from typing import Any

import cdmer
import numpy as np
import scipy.io
from scipy.ndimage import affine_transform
from sklearn.metrics import f1_score

from bench import datasets, harness, mediapipe_setup, moved_video
from bench.harness import DATA
from bench.peers.auto import STEPS, plain_auto

FOUR = ["CV", "VC", "CN", "NC"]
#: Each task is its source's key and its target's. `-` stands for no source.
FAMILIES = {
    "four": FOUR,
    "cameras": ["VN", "NV"],
    "flow": ["cs", "sc"],
    "no source": ["-C", "-V", "-N"],
    "no source, flow": ["-c", "-s"],
    "office": [a + b for a, b in permutations("0123", 2)],
    "coil": ["45"],
}
EMOTIONS = np.array(["negative", "positive", "surprise"])


@cache
def database(key: str) -> tuple[Any, Any]:
    """Features, and classes from 0."""
    if key in "CVN":
        features, labels = datasets.lbptop(key)
    elif key in "cs":
        with np.load(DATA / "flow" / ("casme2.npz" if key == "c" else "smic.npz")) as flow:
            features, labels = flow["X"].astype(float), np.searchsorted(EMOTIONS, flow["y"])
    elif key in "0123":
        features, labels = datasets.office("CAWD"[int(key)])
    else:
        coil, side = scipy.io.loadmat(DATA / "coil" / "COIL_1.mat"), "src" if key == "4" else "tar"
        features, labels = coil[f"X_{side}"].T.copy(), coil[f"Y_{side}"].ravel().astype(int) - 1
    return features, labels


def simulated(like: Any) -> tuple[Any, Any]:
    drawn = cdmer.simulated(like)
    return drawn.X, np.searchsorted(EMOTIONS, np.asarray(drawn.y))


def fitted(source: str, target: Any, method: str = "auto", **options: Any) -> Any:
    features, labels = simulated(target) if source == "-" else database(source)
    with warnings.catch_warnings(action="ignore"):
        return cdmer.METHODS[method](**options).fit(features, labels, X_target=target)


def mean_f1(truth: Any, labels: Any) -> float:
    return 100 * float(f1_score(truth, labels, average="macro"))


def scores(family: str, method: str = "auto", **options: Any) -> list[float]:
    """Each task's mean F1, or its accuracy where the family is no faces."""
    found = []
    for source, target in map(tuple, FAMILIES[family]):
        features, truth = database(target)
        labels = fitted(source, features, method, **options).transduction_
        found.append(100 * np.mean(labels == truth) if source.isdigit() else mean_f1(truth, labels))
    return found


def interval(family: str) -> Any:
    """The 95% interval of a family's mean F1. Each database is resampled once for all tasks."""
    random, tasks = np.random.default_rng(0), FAMILIES[family]
    labels = [fitted(task[0], database(task[1])[0]).transduction_ for task in tasks]
    truths = [database(task[1])[1] for task in tasks]

    def resampled() -> float:
        # SMIC's two cameras filmed the same 71 events, so equal sizes share their draw.
        rows = {size: random.integers(size, size=size) for size in map(len, truths)}
        pairs = zip(truths, labels, strict=True)
        return float(np.mean([mean_f1(a[rows[len(a)]], b[rows[len(a)]]) for a, b in pairs]))

    return np.percentile([resampled() for _ in range(1000)], [2.5, 97.5])


def calibration(family: str) -> list[float]:
    """The mean probability of the chosen class, and the accuracy."""
    pairs = []
    for task in FAMILIES[family]:
        features, truth = database(task[1])
        probabilities = fitted(task[0], features).predict_proba(features)
        pairs.append([probabilities.max(1).mean(), np.mean(probabilities.argmax(1) == truth)])
    return list(100 * np.mean(pairs, axis=0))


def subsamples(truth: Any, seeds: int) -> Iterator[tuple[str, Any]]:
    random = np.random.default_rng(0)
    for size in (1, 3, 10, 30):
        for _ in range(seeds * max(3, 30 // size)):
            yield f"{size} random", random.choice(len(truth), size, replace=False)
    for majority in (16, 20):
        for label in [0, 1, 2] * seeds:
            own = random.choice(np.flatnonzero(truth == label), majority, replace=False)
            rest = random.choice(np.flatnonzero(truth != label), 20 - majority, replace=False)
            yield f"20, {5 * majority}% of one class", np.r_[own, rest]


def small_targets(seeds: int, tasks: list[str] = FOUR) -> dict[str, float]:
    """The mean accuracy on each kind of subsample."""
    found: dict[str, list[float]] = {}
    for task in tasks:
        features, truth = database(task[1])
        for kind, rows in subsamples(truth, seeds):
            labels = fitted(task[0], features[rows], layout="tkrm", trust_inputs=True).transduction_
            found.setdefault(kind, []).append(100 * np.mean(labels == truth[rows]))
    return {kind: float(np.mean(each)) for kind, each in found.items()}


def negatives_alone() -> float:
    """The accuracy from SMIC-VIS to the negative clips of CASME II."""
    features, truth = database("C")
    return 100 * float(np.mean(fitted("V", features[truth == 0]).transduction_ == 0))


def unrelated_classes(seeds: int) -> list[float]:
    """The mean F1 with and without simulated faces, where a patch of strain makes the class."""
    found = []
    for seed in range(seeds):
        random = np.random.default_rng(seed)
        images = [database(key)[0].reshape(-1, 28, 28, 3).copy() for key in "cs"]
        classes = [random.integers(3, size=len(it)) for it in images]
        for image, labels in zip(images, classes, strict=True):
            for label, column in enumerate([0, 4, 8]):
                image[labels == label, 25:, column : column + 3, 2] += 60
        source, target = (it.clip(0, 255).reshape(len(it), -1) for it in images)
        fits = [cdmer.Auto(simulated=it).fit(source, classes[0], target) for it in ("yes", "no")]
        found.append([mean_f1(classes[1], fit.transduction_) for fit in fits])
    return list(np.mean(found, axis=0))


def recropped(key: str, down: float, size: float) -> Any:
    """Flow images in which the face lies `down` cells lower, at `size` times its size."""
    images, corner = database(key)[0].reshape(-1, 28, 28, 3), 13.5 - 13.5 / size
    scales, offsets = [1, 1 / size, 1 / size, 1], [0, corner - down / size, corner, 0]
    moved = affine_transform(images, scales, offsets, order=1, mode="nearest")
    moved -= moved.min((1, 2), keepdims=True)
    return (255 * moved / moved.max((1, 2), keepdims=True)).round().reshape(len(moved), -1)


def on_video(video: str, each: int, *flags: str, averaged: int = 1) -> tuple[float, float]:
    """With no model: the moved cuts' mean F1, and the share of those at rest that are `none`."""
    with tempfile.TemporaryDirectory() as folder:
        cuts = moved_video.film(Path(folder), video, each, averaged)
        result = harness.cdmer("predict", cuts, "--models", mediapipe_setup.models(), *flags)
    labels, truth = np.array(result["predictions"]), np.array([*EMOTIONS, "none"] * each)
    moved = truth != "none"
    shown = f1_score(truth[moved], labels[moved], labels=EMOTIONS, average="macro")
    return 100 * float(shown), 100 * float(np.mean(labels[~moved] == "none"))


def ablation(step: str) -> list[float]:
    """The mean F1 of the four tasks, of the two cameras, and with no source."""
    features, labels = simulated(database("C")[0])

    def score(task: str) -> float:
        real, (target, truth) = None if task[0] == "-" else database(task[0]), database(task[1])
        return mean_f1(truth, plain_auto(real, (np.asarray(features), labels), target, step))

    families = [FAMILIES[name] for name in ("four", "cameras", "no source")]
    return [float(np.mean([score(task) for task in family])) for family in families]


def show(name: str, figures: Any) -> None:
    print(name, np.round(figures, 1), flush=True)


def main() -> None:
    for name in FAMILIES:
        show(f"{name}: each task", scores(name))
        others = [scores(name, simulated="no"), scores(name, "svm"), scores(name, "idsda")]
        show("  auto, simulated=no, svm, idsda", np.mean([scores(name), *others], axis=1))
        show("  confidence, accuracy", calibration(name))
        if name not in ("office", "coil"):
            show("  interval", interval(name))
    show("no layout", np.mean(scores("four", layout="none")))
    for kind, accuracy in small_targets(5).items():
        show(kind, accuracy)
    show("negative clips alone", negatives_alone())
    show("unrelated classes, with and without simulated faces", unrelated_classes(10))
    for crop in [(0, 1), (3, 1), (1.5, 0.75), (-2, 1.15)]:
        labels = [(database(k)[1], fitted("-", recropped(k, *crop)).transduction_) for k in "cs"]
        show(f"no source, flow cropped by {crop}", [mean_f1(*pair) for pair in labels])
    for video, averaged in [(video, count) for video in moved_video.AT_REST for count in (1, 3)]:
        for descriptor in ["flow", "lbp-top"]:
            figures = on_video(video, 30, f"--descriptor={descriptor}", averaged=averaged)
            show(f"{video}, {descriptor}, the mean of {averaged} flows: moved, at rest", figures)
    for step in ["", *STEPS]:
        show(f"without {step or 'nothing'}", ablation(step))
    ladder = ["sqrt", "mirror", "motion", "reverse", "smooth", "local"]
    for count in range(len(ladder) + 1):
        steps = ",".join(ladder[:count]) or "none"
        methods = [("svm", "center"), ("tkrm", "center"), ("idsda", "zscore")]
        each = [scores("four", method, normalize=f"{steps},{last}") for method, last in methods]
        show(f"{steps}: svm, tkrm, idsda", np.mean(each, axis=1))


if __name__ == "__main__":
    main()
