"""The seven newer databases, on trees of synthetic frames that are generated from real sheets."""

import json
import shutil
import subprocess

import newer_trees
import numpy as np
import pandas as pd
import pytest
from trees import CD6ME_UNITS, SMALL, count_units, features, noise, write_clip

AS_THEY_ARE = ["--face", "none"]
TREES = ["casme", "four_dme", "mmew", "dfme", "casme3", "casme_squared", "samm_long"]


@pytest.fixture(scope="module")
def downloads(tmp_path_factory, data, long_video_sheets):
    """Their folders' names say nothing of what they hold."""
    root = tmp_path_factory.mktemp("downloads")
    folders = {name: root / f"unpacked {index}" for index, name in enumerate(TREES)}
    for name, folder in folders.items():
        getattr(newer_trees, name)(folder, data / "annotations")
    return folders


@pytest.fixture
def check(cli, tmp_path):
    def check(folder, *options):
        """The report and the list of clips, whether or not all can be read."""
        command = [cli.path, "check", folder, *AS_THEY_ARE, "--json", "--out", tmp_path / "l.csv"]
        done = subprocess.run([*command, *options], capture_output=True, text=True)
        assert done.stdout, done.stderr
        return json.loads(done.stdout), pd.read_csv(tmp_path / "l.csv", dtype={"units": str})

    return check


@pytest.mark.parametrize(
    ("tree", "name", "rate", "clips", "subjects", "three"),
    [
        ("casme", "CASME", 60, 189, 19, [53, 9, 20]),
        ("four_dme", "4DME", 60, 267, 42, [127, 34, 29]),
        ("mmew", "MMEW", 90, 234, 30, [109, 36, 89]),
        ("dfme", "DFME", None, 2629, 259, [1871, 311, 447]),
        ("casme3", "CAS(ME)3", 30, 860, 94, [457, 55, 187]),
        ("casme_squared", "CAS(ME)2", 30, 57, 14, [21, 8, 9]),
        ("samm_long", "SAMM-LV", 200, 159, 29, []),
    ],
)
def test_each_gives_its_published_counts(
    downloads, check, tree, name, rate, clips, subjects, three
):
    report, listed = check(downloads[tree], "--label-set", "original", "--max-seconds", "200")
    found = (report["name"], report["frame_rate"], report["clips"], len(report["subjects"]))
    assert found == (name, rate, clips, subjects)
    assert report["bad"] == [] and listed["clip"].is_unique
    assert list(check(downloads[tree])[0]["classes"].values()) == three


@pytest.mark.parametrize(
    ("tree", "dataset", "excess"),
    [
        ("casme", "casme", {}),
        ("casme3", "casme3a", {}),
        # CD6ME also drops a unit that is coded both as held and as moving, and adds one AU7.
        ("four_dme", "fourd", {4: 2, 7: -1}),
    ],
)
def test_the_units_are_those_of_cd6me(downloads, check, data, tree, dataset, excess):
    rows = newer_trees.cd6me_rows(data / "annotations", dataset)
    expected = [rows[f"AU{unit}"].sum() + excess.get(unit, 0) for unit in CD6ME_UNITS]
    assert count_units(check(downloads[tree], "--label-set", "original")[1]) == expected


@pytest.mark.parametrize(
    ("tree", "truth", "video"),
    [
        ("casme_squared", "casme-squared", r"/(\d+_\d+)film"),
        ("samm_long", "samm-long", r"(\d+_\d)$"),
    ],
)
def test_the_intervals_are_the_spotting_challenges(downloads, check, data, tree, truth, video):
    _, listed = check(downloads[tree], "--label-set", "kinds")
    rows = newer_trees.true_intervals(data / "annotations", truth)
    found = zip(
        listed.path.str.extract(video)[0], listed.label, listed.onset, listed.offset, strict=True
    )
    expected = zip(rows.video.str.lstrip("s"), rows.kind, rows.onset, rows.offset, strict=True)
    assert sorted(found) == sorted(expected) and listed["clip"].is_unique


def test_the_two_workbooks_of_casme3_add_up(downloads, check):
    report, _ = check(downloads["casme3"], "--label-set", "kinds")
    assert report["classes"] == {"macro": 3346, "micro": 860}


def test_one_split_of_dfme_takes_its_own_sheet_and_each_clip_its_rate(downloads, check):
    report, _ = check(downloads["dfme"] / "testB", "--max-seconds", "0.501")
    rows = pd.read_excel(report["sheet"])
    too_long = rows[(rows.OffsetFrame - rows.OnsetFrame + 1) / rows.Fps > 0.501]
    assert report["clips"] == 299 and 0 < len(too_long) < 299
    assert [bad["clip"] for bad in report["bad"]] == list(
        too_long.Subject + "/" + too_long.Filename
    )


def test_splits_without_their_sheets_are_not_taken_for_classes(cli, tmp_path):
    for clip in ("DFME/train/sub0003_01", "DFME/test/sub0008_01"):
        write_clip(tmp_path / clip, noise(0))
    assert "DFME_training" in cli.error("check", tmp_path / "DFME")


def test_a_sheet_of_any_name_is_found_beside_the_frames(downloads, check):
    assert check(downloads["four_dme"] / "gray_micro")[0]["sheet"].endswith("labels.xlsx")


def test_rows_that_are_too_long_are_named(downloads, check):
    bad = check(downloads["casme3"], "--label-set", "original")[0]["bad"]
    assert len(bad) == 17 and all("its row may be wrong" in row["reason"] for row in bad)


def test_the_two_casmes_side_by_side_keep_their_own_sheets(downloads, check, data, tmp_path):
    shutil.copytree(downloads["casme"] / "raw" / "sub01", tmp_path / "one" / "sub01")
    shutil.copy(downloads["casme"] / "CASME-coded.xlsx", tmp_path)
    shutil.copy(data / "annotations" / "CASME2-coding-20140508.xlsx", tmp_path)
    write_clip(tmp_path / "two" / "sub01" / "EP03_02", noise(0))
    for folder, name, clips in [("one", "CASME", 189), ("two", "CASME2", 255)]:
        report, _ = check(tmp_path / folder, "--label-set", "original")
        assert (report["name"], report["clips"]) == (name, clips)


WRONG_ROWS = """Subject,Filename,Onset,Apex,Offset,AU,emotion
spNO.1,a,3,5,10,4+R10,sad
spNO.1,a,3,5,10,4,sad
spNO.1,a,12,13,l8,4,sad
spNO.1,a,18,19,14,4,sad
spNO.1,a,50,55,60,4,sad
spNO.1,b,1,2,9,4,sad
one,a,2,3,9,4,sad
"""


def test_wrong_rows_are_named_and_can_be_skipped(cli, check, tmp_path):
    root, frames = tmp_path / "db", noise(0, 20)
    write_clip(root / "spNO.1" / "a" / "color", frames, "{}.png", range(20))
    (root / "sheet.csv").write_text(WRONG_ROWS)
    reasons = [bad["reason"] for bad in check(root)[0]["bad"]]
    causes = ["line 3: a@3-10 is also on line 2", "line 4: the offset is `l8`", "line 5: it needs"]
    causes += ["frames 50 to 60, and the folder 0 to 19", "no such folder", "line 8: the subject"]
    assert all(cause in reason for cause, reason in zip(causes, reasons, strict=True)), reasons
    assert "--skip-bad" in cli.error("extract", root, "--out", tmp_path / "f.npz", *AS_THEY_ARE)

    found = features(cli, root, tmp_path, "--skip-bad", *AS_THEY_ARE, *SMALL)
    texts = [found[key].tolist() for key in ("clip", "y", "units")]
    assert texts == [["spNO.1/a@3-10"], ["negative"], ["4+R10"]]
    alone = features(cli, write_clip(tmp_path / "cut", frames[3:11]), tmp_path, *SMALL)
    np.testing.assert_array_equal(found["X"], alone["X"])


def test_own_folders_that_only_resemble_a_database_stay_your_own(cli, tmp_path):
    for clip in ("mine/calm/001_1", "mine/tense/001_2", "other/happiness/S01-01-001"):
        write_clip(tmp_path / clip, noise(0))
    assert cli.json("check", tmp_path / "mine")["classes"] == {"calm": 1, "tense": 1}
    report = cli.json("check", tmp_path / "other")
    assert report["classes"] == {"happiness": 1}
    assert "MMEW_Micro_Exp.xlsx" in report["findings"][0]["finding"]
