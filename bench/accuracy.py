"""The figures of docs/auto.md: `python -m bench.accuracy`. The tests hold `auto` to them."""

import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import f1_score

from bench.harness import DATA, cdmer
from bench.plain_auto import STEPS, plain_auto
from bench.tasks import Task

FOUR = ["CV", "VC", "CN", "NC"]


def families() -> dict[str, list[list[Path]]]:
    return {
        "four": [Task.lbp_top(keys).paths for keys in FOUR],
        "cameras": [Task.lbp_top(keys).paths for keys in ["VN", "NV"]],
        "flow": [list(it) for it in permutations(sorted((DATA / "flow").glob("*.npz")), 2)],
        "office": [Task.office(a + b).paths for a, b in permutations("CAWD", 2)],
    }


def adapt(paths: list[Path], *flags: str) -> Any:
    return cdmer("adapt", "--source", paths[0], "--target", paths[1], *flags)


def mean_score(tasks: list[list[Path]], metric: str, *flags: str) -> float:
    return 100 * float(np.mean([adapt(paths, *flags)["metrics"][metric] for paths in tasks]))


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


def small_targets(seeds: int) -> dict[str, Any]:
    """The mean accuracy of `auto` and of `svm` on each kind of subsample."""
    scores: dict[str, list[list[float]]] = {}
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(2) as pool:
        for task in map(Task.lbp_top, FOUR):
            source = Path(folder, "source.npz")
            np.savez(source, X=task.source, y=task.labels)
            svm = np.array(adapt(task.paths, "--method=svm")["predictions"], int) - 1

            def score(job: Any, task: Task = task, source: Path = source) -> Any:
                number, (kind, rows) = job
                target = Path(folder, f"{number}.npz")
                np.savez(target, X=task.target[rows])
                labels = adapt([source, target], "--threads=1")["predictions"]
                target.unlink()
                return kind, rows, np.array(labels, int)

            for kind, rows, labels in pool.map(score, enumerate(subsamples(task.truth, seeds))):
                pair = [np.mean(it == task.truth[rows]) for it in (labels, svm[rows])]
                scores.setdefault(kind, []).append(pair)
    return {kind: 100 * np.mean(pairs, axis=0) for kind, pairs in scores.items()}


def calibration(tasks: list[list[Path]]) -> tuple[float, float]:
    """The mean probability of the chosen class, and the accuracy."""
    results = [adapt(paths) for paths in tasks]
    confidence = np.mean([np.max(result["scores"], axis=1).mean() for result in results])
    return 100 * confidence, 100 * np.mean([it["metrics"]["accuracy"] for it in results])


if __name__ == "__main__":
    tasks = families()
    for name, family in tasks.items():
        metric = "accuracy" if name == "office" else "mean_f1"
        scores = [mean_score(family, metric, f"--method={it}") for it in ("auto", "svm", "idsda")]
        print(name, "auto, svm, idsda", np.round(scores, 1))
        print(name, "confidence, accuracy", np.round(calibration(family), 1))
    loaded = [Task.lbp_top(keys) for keys in [*FOUR, "VN", "NV"]]
    for step in ["", *STEPS]:
        labels = [(it.truth, plain_auto(it.source, it.labels, it.target, step)) for it in loaded]
        scores = [100 * f1_score(*pair, average="macro") for pair in labels]
        print("without", step or "nothing", f"{np.mean(scores[:4]):.1f} {np.mean(scores[4:]):.1f}")
    ladder = ["sqrt", "mirror", "motion", "reverse", "smooth", "local"]
    for count in range(len(ladder) + 1):
        steps = ",".join(ladder[:count]) or "none"
        for method, last in [("svm", "center"), ("tkrm", "center"), ("idsda", "zscore")]:
            flags = [f"--method={method}", f"--normalize={steps},{last}"]
            print(*flags, f"{mean_score(tasks['four'], 'mean_f1', *flags):.1f}")
    print("auto, no layout", f"{mean_score(tasks['four'], 'mean_f1', '--layout=none'):.1f}")
    for kind, pair in small_targets(10).items():
        print(kind, "auto, svm", np.round(pair, 1))
