"""Each method's `seconds.fit` on the LBP-TOP features, against its NumPy peer."""

import subprocess
import sys

from bench.harness import CDMER, ROOT, best_seconds, row
from bench.tasks import Task

# Method, settings, and the ratio that it should reach.
CASES: list[tuple[str, dict[str, float], float]] = [
    ("svm", {}, 2),
    ("1nn", {}, 2),
    ("iw-svm", {}, 2),
    ("stm", {}, 2),
    ("coral", {}, 2),
    ("idsda", {}, 2),
    ("tca", {"dimension": 30}, 2),
    ("gfk", {"dimension": 30}, 2),
    ("sa", {"dimension": 30}, 2),
    ("tkl", {"zeta": 1.1}, 2),
    ("drls", {"lambda1": 1, "mu": 0.1}, 2),
    ("tgsr", {"kappa": 12, "xi": 44}, 4),
    ("tkrm", {"lambda1": 1, "lambda2": 1, "lambda3": 1}, 2),
    ("tkrm", {"lambda1": 5, "lambda2": 0.5, "lambda3": 0.2}, 20),
    ("tsrg", {"lambda1": 1, "mu": 0.1}, 10),
    ("tsrg", {"lambda1": 1, "mu": 0.001}, 2),
    ("drfs-t", {"lambda1": 1, "mu": 0.1}, 10),
    ("drfs-t", {"lambda1": 1, "mu": 0.001}, 2),
]

SCRIPT = """
from bench import datasets
from bench.peers.regressions import tkrm
from sklearn.metrics import classification_report, confusion_matrix
(source, labels), (target, truth) = datasets.lbptop("C"), datasets.lbptop("V")
predicted = tkrm(source, labels, target, 1, 1, 1)
print(classification_report(truth, predicted), confusion_matrix(truth, predicted))
"""


def compare(task: Task, method: str, settings: dict[str, float], goal: float) -> None:
    peer = task.peer(method, **settings)
    seconds = best_seconds(peer, repeats=1)
    if seconds < 0.5:
        seconds = best_seconds(peer, repeats=15 if seconds < 0.05 else 4)
    ours = task.fit_seconds(method, 15 if seconds < 0.05 else 4 if seconds < 3 else 1, **settings)
    name = " ".join([method, *(f"{key}={value}" for key, value in settings.items())])
    row(f"`{name}`, {task.name}", ours, seconds, goal)
    if seconds < 2 * ours and (products := task.products(method)):
        work = f"`{name}`, {task.name}; bound: NumPy only takes the inner products"
        row(work, ours, best_seconds(products), 0.8)


def run() -> None:
    task = Task.lbp_top("CV")
    for case in CASES:
        compare(task, *case)
    row("`rstr`, C→V, against its budget", task.fit_seconds("rstr", 5), 0.1, 1)
    for each in (task, Task.lbp_top("VC")):
        ours, svm = each.fit_seconds("auto", 15, simulated="no"), each.fit_seconds("svm", 15)
        row(f"`auto simulated=no`, {each.name}, against our `svm`", ours, svm, 0.5)
    row("`auto` with its simulation, C→V, against its budget", task.fit_seconds("auto", 5), 1, 1)

    def whole(*command: object) -> float:
        line = list(map(str, command))
        return best_seconds(lambda: subprocess.run(line, cwd=ROOT, capture_output=True, check=True))

    command = whole(CDMER, "adapt", *task.arguments("tkrm"))
    row("the whole `tkrm` command", command, whole(sys.executable, "-c", SCRIPT), 5)
