"""Methods on synthetic features of other shapes: tiny, tall, wide, large and many classes."""

import tempfile
from pathlib import Path

from bench.harness import row
from bench.suites.methods import CASES, compare
from bench.tasks import Task

QUICK = ["svm", "1nn", "coral", "idsda", "gfk", "sa"]
# Source samples, features, classes, and the methods whose reference ends in seconds.
SHAPES = [
    (60, 85, 3, [*QUICK, "tca", "tkl", "drls", "tgsr", "tkrm", "tsrg"]),
    (150, 49_130, 3, [*QUICK, "tca", "tkl", "drls", "tgsr", "tkrm"]),
    (1300, 15_045, 3, [*QUICK, "tca"]),
    (600, 510, 50, [*QUICK, "tgsr"]),
    (6000, 85, 5, QUICK),
    (50_000, 50, 3, ["idsda"]),
]


def run() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for samples, width, classes, methods in SHAPES:
            task = Task.synthetic(Path(folder), samples, width, classes)
            for method in methods:
                _, settings, goal = next(case for case in CASES if case[0] == method)
                compare(task, method, settings, min(goal, 2))
            if "svm" in methods:
                ours, svm = (task.fit_seconds(method, 2) for method in ("auto", "svm"))
                row(f"`auto`, {task.name}, against our `svm`", ours, svm, 0)
