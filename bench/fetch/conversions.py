"""Makes a file of the public data, `out`, from its repository's files, `inputs`.

`data` is the folder of the files that were fetched before it.
"""

import csv
import math
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
from PIL import Image

EMOTIONS = ["negative", "positive", "surprise"]
#: The shortest and longest intervals, in frames, that the MEGC 2020 baseline counts.
LENGTHS = {
    "ME2_micro_txtClips": (7, 16),
    "ME2_macro_txtClips": (17, math.inf),
    "SAMM_MEGC_micro_txtClips": (47, 105),
    "SAMM_MEGC_macro_txtClips": (106, math.inf),
}


def copy(inputs: list[Path], out: Path, data: Path) -> None:
    (only,) = inputs
    shutil.copyfile(only, out)


def flow(inputs: list[Path], out: Path, data: Path) -> None:
    """HTNet's images of one database, in the order and with the labels of the MEGC 2019 list."""
    with (data / "annotations" / "combined_3class_gt.csv").open() as listing:
        rows = [row[1:] for row in csv.reader(listing) if row[0] == out.stem]
    subjects, clips, labels = zip(*rows, strict=True)
    paths = (inputs[0].with_name(f"{subject}_{clip} .png") for subject, clip, _ in rows)
    images = np.array([Image.open(path).convert("RGB") for path in paths])
    # Programs differ in which end of a pixel comes first. Strain is low over most of a face.
    if np.median(images[..., 0]) < np.median(images[..., 2]):
        images = images[..., ::-1]
    y = [EMOTIONS[int(label)] for label in labels]
    np.savez_compressed(out, X=images.reshape(len(y), -1), y=y, subject=subjects, clip=clips)


def write_table(out: Path, header: str, rows: Iterable[Iterable[object]]) -> None:
    with out.open("w", newline="") as table:
        csv.writer(table, lineterminator="\n").writerows([header.split(), *rows])


def truth(inputs: list[Path], out: Path, data: Path) -> None:
    """From lines such as `s15 0401 macro-expression 557.0 572.0 608.0`."""
    (listing,) = inputs
    rows = [
        [f"{subject}_{video}", kind.removesuffix("-expression"), *(int(float(it)) for it in frames)]
        for subject, video, kind, *frames in map(str.split, listing.read_text().splitlines())
    ]
    write_table(out, "video kind onset apex offset", rows)


def predictions(inputs: list[Path], out: Path, data: Path) -> None:
    """From `ME2_micro_txtClips/p1/VIDEO.txt` and the like, with lines of onset, offset, score."""
    rows = []
    for kind in ("micro", "macro"):
        for path in (it for it in inputs if kind in it.parts[-3]):
            shortest, longest = LENGTHS[path.parts[-3]]
            for onset, offset, _ in map(str.split, path.read_text().splitlines()):
                if shortest <= int(offset) - int(onset) + 1 <= longest:
                    rows.append([path.stem, kind, onset, offset])
    write_table(out, "video kind onset offset", rows)


CONVERSIONS: dict[str, Callable[[list[Path], Path, Path], None]] = {
    "copy": copy,
    "flow": flow,
    "truth": truth,
    "predictions": predictions,
}
