"""The networks beside PyTorch, which must be installed.

Run `python -m bench.networks speed` or `python -m bench.networks accuracy`.
"""

import sys
from functools import partial
from statistics import mean
from typing import Any

import numpy as np
import torch

from bench.harness import DATA, best_seconds, cdmer, row
from bench.peers.networks import DESIGNS, train_and_label

TASKS = [("casme2", "smic"), ("smic", "casme2")]
SEEDS = range(5)
#: A second or so of PyTorch's time. Every epoch takes the same.
TIMED_EPOCHS = {"ststnet": 50, "off-apexnet": 40, "sssnet": 5}


def ours(name: str, task: tuple[str, str], *flags: str) -> Any:
    source, target = (DATA / "flow" / f"{database}.npz" for database in task)
    return cdmer("adapt", "--source", source, "--target", target, "--method", name, *flags)


def pytorch_f1(name: str, task: tuple[str, str], seed: int, epochs: int) -> float:
    source, target = (np.load(DATA / "flow" / f"{database}.npz") for database in task)
    given, truth = (
        train_and_label(name, source["X"], source["y"], target["X"], seed, epochs),
        target["y"],
    )
    pairs = [(given == label, truth == label) for label in np.unique(truth)]
    return mean(float(2 * (a & b).sum() / (a.sum() + b.sum())) for a, b in pairs)


def speed() -> None:
    print("| work | cdmer | PyTorch | ratio | goal |\n|---|---|---|---|---|")
    for threads in (1, 2):
        torch.set_num_threads(threads)
        for name, epochs in TIMED_EPOCHS.items():
            flags = f"--set=epochs={epochs}", f"--threads={threads}"
            seconds = min(ours(name, TASKS[0], *flags)["seconds"]["fit"] for _ in range(3))
            peer = best_seconds(partial(pytorch_f1, name, TASKS[0], 0, epochs), 3)
            row(
                f"`{name}`, {epochs} epochs, threads: {threads}",
                seconds,
                peer,
                5 if name == "ststnet" else 2,
            )


def accuracy() -> None:
    print("| network | target | cdmer | PyTorch |\n|---|---|---|---|")
    for name, design in DESIGNS.items():
        for task in TASKS:
            own = mean(ours(name, task, f"--set=seed={it}")["metrics"]["mean_f1"] for it in SEEDS)
            peer = mean(pytorch_f1(name, task, seed, design.epochs) for seed in SEEDS)
            print(f"| `{name}` | {task[1]} | {100 * own:.1f} | {100 * peer:.1f} |", flush=True)


if __name__ == "__main__":
    # Subnormal numbers would slow PyTorch down, and flatter us.
    torch.set_flush_denormal(True)
    {"speed": speed, "accuracy": accuracy}[sys.argv[1]]()
