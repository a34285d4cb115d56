"""Each method's whole grid on C→V, against a loop over the reference.

The loop's time is estimated from a seeded sample of the grid.
"""

import numpy as np

from bench.harness import best_seconds, cdmer, row
from bench.tasks import Task

# Method, settings to sample, and the ratio that it should reach.
CASES = [
    ("tkrm", 30, 200),
    ("tca", 20, 20),
    ("gfk", 20, 20),
    ("sa", 20, 20),
    ("tkl", 20, 20),
    ("drls", 20, 20),
    ("tgsr", 10, 20),
    ("tsrg", 2, 20),
    ("drfs-t", 2, 20),
]


def run() -> None:
    task, random = Task.lbp_top("CV"), np.random.default_rng(0)
    for method, samples, goal in CASES:
        databases = [f"{key}={path}" for key, path in zip("CV", task.paths, strict=True)]
        flags = ["--tasks", "C:V", "--methods", method, "--select", "oracle"]
        (result,) = cdmer("benchmark", *databases, *flags)["results"]
        tried = result["settings_tried"]
        axes = {
            parameter["name"]: parameter["grid"] or range(1, tried + 1)
            for parameter in cdmer("methods", method)["methods"][0]["parameters"]
            if parameter["grid"] or parameter["name"] == "dimension"
        }
        seconds = []
        for _ in range(samples):
            settings = {name: random.choice(values) for name, values in axes.items()}
            if "kappa" in settings:
                settings["kappa"] = int(settings["kappa"])
            seconds.append(best_seconds(task.peer(method, **settings), repeats=1))
        row(f"`{method}`, {tried:,} settings", result["seconds"], tried * np.mean(seconds), goal)
