"""Reads the public feature sets without cdmer: samples × features, and classes from 0."""

from functools import cache
from pathlib import Path

import h5py
import numpy as np
from scipy.io import loadmat

from bench.harness import DATA

DATABASES = {"C": "CASME2", "V": "SMIC_VIS", "N": "SMIC_NIR"}
OFFICE_DOMAINS = {"C": "Caltech10", "A": "amazon", "W": "webcam", "D": "dslr"}

Labelled = tuple[np.ndarray, np.ndarray]


def lbptop_path(key: str) -> Path:
    return DATA / f"lbptop/CrossCorpus_LBPTOP_R3P8_{DATABASES[key]}_112by112.mat"


def office_path(key: str) -> Path:
    return DATA / f"office-caltech/{OFFICE_DOMAINS[key]}_SURF_L10.mat"


def from_matlab(features: np.ndarray, labels: np.ndarray) -> Labelled:
    return np.asarray(features, float, order="C"), np.asarray(labels, int).ravel() - 1


@cache
def lbptop(key: str) -> Labelled:
    with h5py.File(lbptop_path(key)) as mat:
        columns, labels = (mat[f"{DATABASES[key]}_micro_{it}"][:] for it in ("feature", "label"))
    return from_matlab(columns.T, labels)


@cache
def office(key: str) -> Labelled:
    mat = loadmat(office_path(key))
    return from_matlab(mat["fts"], mat["labels"])
