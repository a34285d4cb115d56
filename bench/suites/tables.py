"""Whole tables: the TKRM paper's, and the default one on large databases, with its memory."""

import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from bench import datasets
from bench.harness import CDMER, cdmer, duration, row

PAPER = "svm,tca,gfk,sa,tkl,tsrg,drfs-t,drls,rstr,tkrm"
CLIPS = 1500
BINS = 59
#: Counts a histogram, whose noise brings the mixtures back to the real clips' variance.
COUNTS = 100


def enlarged(key: str, path: Path, random: np.random.Generator) -> Path:
    """Synthetic LBP-TOP: each clip is counted anew from a mixture of three real ones of a class."""
    features, labels = datasets.lbptop(key)
    classes = random.choice(labels, CLIPS)
    rows = np.empty((CLIPS, features.shape[1]))
    for out, label in zip(rows, classes, strict=True):
        mixture = random.dirichlet([1, 1, 1]) @ random.choice(features[labels == label], 3)
        shares = mixture.reshape(-1, BINS)
        out[:] = random.multinomial(COUNTS, shares / shares.sum(1, keepdims=True)).ravel() / COUNTS
    np.savez(path, X=rows, y=classes)
    return path


def measured(*arguments: object) -> tuple[float, float]:
    """The command's seconds, and its peak memory in MB."""
    start = time.perf_counter()
    # A child of this large process would start with its peak; a child of `time` does not.
    command = ["time", "--format=%M", str(CDMER), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, check=True)
    return time.perf_counter() - start, int(done.stderr.split()[-1]) * 1024 / 1e6


def run() -> None:
    public = [f"{key}={datasets.lbptop_path(key)}" for key in "CVN"]
    flags = ["--tasks", "C:V,V:C,C:N,N:C", "--select", "oracle", "--methods", PAPER]
    row(
        "the TKRM paper's table, against its budget",
        measured("benchmark", *public, *flags)[0],
        45,
        1,
    )

    random = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        source, target = (enlarged(key, Path(folder, f"{key}.npz"), random) for key in "CV")
        work = f"the default table, {CLIPS:,} synthetic clips a side, against its budget"
        row(work, measured("benchmark", source, target)[0], 60, 1)
        features = (source.stat().st_size + target.stat().st_size) / 1e6
        square = (2 * CLIPS) ** 2 * 8 / 1e6
        for method in [it["name"] for it in cdmer("methods")["methods"] if not it["slow"]]:
            seconds, peak = measured(
                "adapt", "--source", source, "--target", target, "--method", method
            )
            beyond = max(0, peak - 2 * features) / square
            work = (
                f"`{method}` on those: its peak, and the n × n matrices beyond twice the features"
            )
            print(
                f"| {work} | {duration(seconds)}, {peak:,.0f} MB, {beyond:.1f} | | | |", flush=True
            )
