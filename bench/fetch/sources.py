"""Where each file of the public data comes from, and what it must hold."""

import csv
import hashlib
import json
from pathlib import Path
from typing import NamedTuple

import numpy as np


class Source(NamedTuple):
    """A row of `sources.csv`."""

    #: Its place in the data folder.
    file: str
    repository: str
    commit: str
    #: A path in the repository, with wildcards if the file is made from several.
    paths: str
    #: A key of `CONVERSIONS`.
    conversion: str
    sha256: str


def digest(file: Path) -> str:
    """The SHA-256 of a file, or of an archive's arrays, since its bytes vary with the writer."""
    if file.suffix != ".npz":
        return hashlib.sha256(file.read_bytes()).hexdigest()
    with np.load(file) as archive:
        arrays = {name: array.tolist() for name, array in archive.items()}
    return hashlib.sha256(json.dumps(arrays, sort_keys=True).encode()).hexdigest()


with Path(__file__).with_suffix(".csv").open() as table:
    SOURCES = [Source(**row) for row in csv.DictReader(table)]
