"""Reads feature files, against the fastest usual Python reader. The tables are synthetic."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from bench import datasets
from bench.harness import best_seconds, cdmer, row


def ours(source: Path, target: Path) -> float:
    command = ["adapt", "--source", source, "--target", target, "--method", "1nn"]
    return min(float(cdmer(*command)["seconds"]["read"]) for _ in range(3))


def run() -> None:
    paths = [datasets.lbptop_path(key) for key in "CV"]
    peer = best_seconds(lambda: [datasets.lbptop.__wrapped__(key) for key in "CV"])
    row("CASME II and SMIC-VIS, MAT 7.3 (h5py)", ours(*paths), peer, 2)

    random = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "source.npz"), Path(folder, "target.csv")
        for rows, columns in [(150, 49_152), (50_000, 50)]:
            np.savez(source, X=random.random((2, columns)), y=[0, 1])
            lines = [",".join(map(str, values)) for values in random.random((50, columns)).tolist()]
            target.write_text("\n".join(lines * (rows // 50)))
            readers: list[Callable[[], object]] = [
                partial(np.loadtxt, target, delimiter=","),
                partial(pd.read_csv, target, header=None),
            ]
            peer = min(best_seconds(reader, repeats=2) for reader in readers)
            row(f"CSV, {rows:,} × {columns:,} (NumPy or pandas)", ours(source, target), peer, 2)
