"""An output replaces only an earlier one of its own kind, and its name gives its format."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import trees
from trees import SMALL

ADAPT = ["adapt", "--source", "a.npz", "--target", "a.npz", "--method", "svm"]
EXTRACT = ["extract", "clips", *SMALL, "--out"]
BENCHMARK = ["benchmark", "A=a.npz", "B=a.npz", "--methods", "svm", "--out"]
RESULTS = [
    "results.json",
    "results.csv",
    "predictions.csv",
    "tables.md",
    "tables.tex",
    "report.html",
]
# Each kind's command, and a name for its output.
KINDS = {
    "predictions": ([*ADAPT, "--out"], "out.csv"),
    "model": ([*ADAPT, "--save"], "out"),
    "features": (EXTRACT, "out.csv"),
    "list": (["check", "clips", "--out"], "out.csv"),
    "rows": (["check", "a.npz", "--out"], "out.csv"),
}
USERS_TABLES = [
    "path,label\nclips/a/0,a\n",
    "clip,label\na/0,a\n",
    "Subject,Filename,OnsetFrame,OffsetFrame,Estimated Emotion\n1,EP01_01,1,9,fear\n",
    "label,brow,lip\na,0.1,0.2\n",
    "clip,label,score_a,score_b,my notes\n1,a,0.9,0.1,seen twice\n",
]


@pytest.fixture(autouse=True)
def in_a_folder_with_inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savez("a.npz", X=np.random.default_rng(0).random((12, 5)), y=np.arange(12) % 2)
    for number in range(2):
        trees.write_clip(Path("clips", "ab"[number], str(number)), trees.noise(number))


def assert_kept(cli, command, path):
    before = Path(path).read_bytes()
    assert "not replaced" in cli.error(*command, status=2)
    assert Path(path).read_bytes() == before


@pytest.mark.parametrize("kind", KINDS)
def test_an_output_replaces_its_own_kind_and_no_other(cli, kind):
    command, name = KINDS[kind]
    for _ in range(2):
        cli.run(*command, name)
    for other, (other_command, other_name) in KINDS.items():
        if other != kind:
            shutil.copyfile(name, f"copy-{other_name}")
            assert_kept(cli, [*other_command, f"copy-{other_name}"], f"copy-{other_name}")
    for text in USERS_TABLES:
        Path(name).write_text(text)
        assert_kept(cli, [*command, name], name)
    Path(name).write_text("")
    cli.run(*command, name)


def test_predictions_for_clips_replace_their_like(cli):
    for _ in range(2):
        cli.run("adapt", "--source", "clips", "--target", "clips", "--face", "none", "-o", "p.csv")
    assert "likely_units" in Path("p.csv").read_text()


def test_a_forgotten_name_costs_no_recording(cli):
    cli.run(*ADAPT, "--save", "m")
    Path("take.MP4").write_bytes(b"\0\0\0 ftypisom")
    Path("link.csv").symlink_to("take.MP4")
    for name in ("take.MP4", "link.csv"):
        assert_kept(cli, ["predict", "--model", "m", "--out", name, "a.npz"], "take.MP4")
    Path("take.MP4").unlink()
    assert "leads to no file" in cli.error(*ADAPT, "--out", "link.csv")


@pytest.mark.parametrize("name", ["f.npz", "F.MAT", "f.tsv"])
def test_features_from_elsewhere_are_kept(cli, name):
    for _ in range(2):
        cli.run(*EXTRACT, name)
    if name == "F.MAT":
        scipy.io.savemat(name, {"X": np.eye(2)}, appendmat=False)
    else:
        shutil.copyfile("a.npz", name)
    assert_kept(cli, [*EXTRACT, name], name)


@pytest.mark.parametrize(
    ("option", "name"),
    [("--out", name) for name in ("x.eaf", "x.MP4", "x.xlsx", "x.model", "x.json")]
    + [("--save", name) for name in ("x.npz", "x.CSV", "x.mov", "x.pkl")],
)
def test_the_name_of_another_format_is_refused(cli, option, name):
    assert "not written in this format" in cli.error(*ADAPT, option, name, status=2)
    assert not Path(name).exists()


def test_two_outputs_may_not_differ_by_case_alone(cli):
    assert "two outputs" in cli.error(*ADAPT, "--out", "run", "--save", "RUN", status=2)


@pytest.mark.parametrize("name", RESULTS)
def test_a_results_folder_keeps_the_users_files(cli, name):
    for _ in range(2):
        cli.run(*BENCHMARK, "paper")
    Path("paper", name).write_text("method,score\nmine,0.7\n")
    assert_kept(cli, [*BENCHMARK, "paper"], Path("paper", name))


def test_previews_go_only_where_previews_went(cli):
    command = [*EXTRACT, "f.npz", "--preview", "seen"]
    for _ in range(2):
        cli.run(*command)
    Path("seen/clips/index.html").write_text("<p>mine")
    assert_kept(cli, command, "seen/clips/index.html")
    Path("theirs/clips").mkdir(parents=True)
    shutil.copyfile("clips/a/0/reg_img1.png", "theirs/clips/a_0.frames.png")
    assert "other files" in cli.error(*command[:-1], "theirs", status=2)


def test_the_demo_leaves_a_folder_that_only_looks_like_its_own(cli):
    Path("mine/synthetic-A").mkdir(parents=True)
    assert "other files" in cli.error("demo", "--out", "mine", status=2)


def test_python_follows_the_same_rule():
    import cdmer

    model, before = cdmer.SVM().fit(np.eye(4), [0, 0, 1, 1]), Path("a.npz").read_bytes()
    for write in (model.save, lambda path: cdmer.extract("clips", out=path)):
        with pytest.raises(ValueError, match="not replaced"):
            write("a.npz")
    assert Path("a.npz").read_bytes() == before
