"""Runs each `cdmer` command in the manual's `sh` blocks, a page at a time, in order.

The folders are miniatures, so this shows that the commands run, not what they score. The tutorials
run on the inputs that they name, and must print what they show.
"""

import os
import re
import shutil
import subprocess
from itertools import product

import cv2
import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.io
import trees
from conftest import ROOT

from bench.recordings import MAN, WOMAN, filtered

PAGES = [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))]
TUTORIALS = [page for page in PAGES if page.name.startswith("tutorial-")]
CLASSES = {"negative": "disgust", "positive": "happiness", "surprise": "surprise"}


def commands(page):
    blocks = re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    lines = "".join(blocks).replace("\\\n", " ").splitlines()
    return [line for line in lines if line.startswith("cdmer ")]


def run(cli, command, folder):
    path = f"{cli.path.parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", command],
        cwd=folder,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, f"{command}\n{done.stderr}"
    return done.stdout


def write_databases(root):
    """CASME II and SMIC in miniature. They show a real face, since some commands align them."""
    face = cv2.cvtColor(cv2.VideoCapture(str(MAN)).read()[1], cv2.COLOR_BGR2GRAY)[110:295, 232:380]
    random, rows = np.random.default_rng(0), []

    def clip(folder, motion):
        frames = [np.roll(face, step * motion, axis=0) for step in range(4)]
        trees.write_clip(
            folder, np.uint8(np.array(frames) * random.uniform(0.7, 1)), "reg_img{}.bmp"
        )

    for subject, (motion, (label, emotion)) in product((1, 2, 3), enumerate(CLASSES.items())):
        name = f"EP0{motion + 1}_01"
        clip(root / f"CASME2/Cropped/sub0{subject}" / name, motion)
        rows.append((subject, name, 1, 3, 4, emotion))
        for camera in ("HS", "VIS", "NIR"):
            folder = root / "SMIC_all_cropped" / camera / f"s{subject}" / "micro" / label
            name = f"s{subject}_{'sur' if label == 'surprise' else label[:2]}_01"
            clip(folder / name, motion)
    columns = ["Subject", "Filename", "OnsetFrame", "ApexFrame", "OffsetFrame", "Estimated Emotion"]
    pd.DataFrame(rows, columns=columns).to_excel(root / "CASME2" / trees.CASME2_SHEET, index=False)


def few_clips(path):
    """Two clips of each class from a public feature file, so that whole grids are quick."""
    with h5py.File(path) as file:
        arrays = {name: array[()].T for name, array in file.items()}
    labels = min(arrays.values(), key=np.size).ravel()
    rows = np.concatenate([np.flatnonzero(labels == label)[:2] for label in np.unique(labels)])
    return {name: it.take(rows, it.shape.index(len(labels))) for name, it in arrays.items()}


@pytest.fixture(scope="module")
def furnished(cli, data, tmp_path_factory):
    root = tmp_path_factory.mktemp("inputs")
    write_databases(root)
    (root / "recordings").mkdir()
    for start, name in enumerate(
        ["recordings/a", "recordings/b", "recordings/c", "new", "interview"]
    ):
        filtered(MAN, f"trim=start_frame={6 * start}", root / f"{name}.mp4", frames=6)
    (root / "features").mkdir()
    for file in (data / "lbptop").glob("*.mat"):
        scipy.io.savemat(root / "features" / file.name, few_clips(file))
    cli.run("extract", "CASME2", "--out", "casme2.npz", cwd=root)
    cli.run("extract", "SMIC_all_cropped/HS", "--out", "smic.npz", cwd=root)
    return root


@pytest.mark.parametrize(
    "page", [it for it in PAGES if commands(it) and it not in TUTORIALS], ids=lambda page: page.name
)
def test_the_commands_run(cli, furnished, models, page, tmp_path):
    shutil.copytree(furnished, tmp_path, dirs_exist_ok=True)
    for command in commands(page):
        run(cli, command, tmp_path)


@pytest.mark.parametrize("page", TUTORIALS, ids=lambda page: page.name)
def test_a_tutorial_prints_what_it_shows(cli, data, models, page, tmp_path):
    """A `text` block straight after a command is its output, with `…` for lines left out."""
    shutil.copy(WOMAN, tmp_path / "interview.mp4")
    (tmp_path / "features").symlink_to(data / "lbptop")
    steps = re.findall(r"```sh\n(.*?)```(?:\n\n```text\n(.*?)```)?", page.read_text(), re.DOTALL)
    assert any(shown for _, shown in steps)
    for command, shown in steps:
        printed = run(cli, command, tmp_path)
        for part in shown.split("…\n"):
            assert part in printed, f"{command}{printed}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (file or page.name)
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", it).replace(" ", "-") for it in headings]
