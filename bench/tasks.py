"""The tasks and peers that the suites on learning share."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from bench import datasets
from bench.harness import cdmer
from bench.peers.methods import PEERS


class Task:
    """A source and a target, as files for the command and as arrays for the peer."""

    def __init__(self, name: str, paths: list[Path], arrays: list[Any]) -> None:
        self.name, self.paths = name, paths
        (self.source, self.labels), (self.target, self.truth) = arrays

    @classmethod
    def lbp_top(cls, keys: str) -> "Task":
        paths = [datasets.lbptop_path(key) for key in keys]
        return cls("→".join(keys), paths, [datasets.lbptop(key) for key in keys])

    @classmethod
    def office(cls, keys: str) -> "Task":
        paths = [datasets.office_path(key) for key in keys]
        return cls("Office " + "→".join(keys), paths, [datasets.office(key) for key in keys])

    @classmethod
    def synthetic(cls, folder: Path, samples: int, width: int, classes: int) -> "Task":
        random = np.random.default_rng(0)
        means = random.random((classes, width)) / np.sqrt(width)
        paths, arrays = [], []
        for index, count in enumerate([samples, samples * 2 // 3]):
            labels = np.arange(count) % classes
            noise = random.random((count, width)) * 3 + index * random.random(width)
            arrays.append((means[labels] + noise / np.sqrt(width), labels))
            paths.append(folder / f"{samples}-{width}-{index}.npz")
            np.savez(paths[-1], X=arrays[-1][0], y=labels)
        return cls(f"{samples:,} × {width:,}, {classes} classes", paths, arrays)

    def arguments(self, method: str, **settings: float | str) -> list[object]:
        changes = [f"--set={key}={value}" for key, value in settings.items()]
        if method != "idsda":  # The peers solve the papers' raw forms.
            changes.append("--normalize=none")
        return ["--source", self.paths[0], "--target", self.paths[1], "--method", method, *changes]

    def fit_seconds(self, method: str, repeats: int, **settings: float | str) -> float:
        runs = (cdmer("adapt", *self.arguments(method, **settings)) for _ in range(repeats))
        return min(float(run["seconds"]["fit"]) for run in runs)

    def peer(self, method: str, **settings: float) -> Callable[[], object]:
        return partial(PEERS[method], self.source, self.labels, self.target, **settings)

    def products(self, method: str) -> Callable[[], object] | None:
        """The inner products that a method cannot do without, if they are of the samples."""
        source, target = self.source, self.target
        if method == "1nn":
            pairs = [(source, target)]
        elif method in ("svm", "stm"):
            pairs = [(source, source)]
        elif source.shape[1] > len(source) + len(target):
            pairs = [(source, source), (target, target)] + [(source, target)] * (method != "idsda")
        else:
            return None
        return lambda: [left @ right.T for left, right in pairs]
