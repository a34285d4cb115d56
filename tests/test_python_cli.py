"""The package against the command: the same features, labels and model files."""

import pickle
from pathlib import Path

import cdmer
import numpy as np
import pandas as pd
import pytest
import trees
from conftest import best_classes
from numpy.testing import assert_array_equal
from quick_methods import QUICK
from scipy.io import savemat
from sklearn.exceptions import NotFittedError
from synthetic import XS, XT, YS, database

from bench.peers.descriptors import lbp_top, tim

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
SMALL = {"size": 24, "grids": [1, 2]}


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def published(data):
    return [next(data.glob(f"lbptop/*{name}*.mat")) for name in ("CASME2", "VIS")]


def folder_of_clips(name, seed):
    """Synthetic frames."""
    for index in range(12):
        trees.write_clip(Path(name, "ab"[index % 2], f"clip{index}"), trees.noise(seed + index))
    return name


@pytest.mark.parametrize("method", QUICK)
def test_each_method_labels_the_published_features_as_the_command_does(cli, published, method):
    arguments = ["--source", published[0], "--target", published[1], "--method", method]
    expected = cli.json("adapt", *arguments, "--save", "model")
    source, target = cdmer.load(*published)
    # Plain arrays, in which the layout has to be recognised.
    model = cdmer.METHODS[method]().fit(np.array(source.X), source.y, np.array(target.X))
    assert list(map(str, model.transduction_)) == expected["predictions"]
    assert getattr(model, "objective_", None) == expected["objective"]
    assert model.parameters_ == expected["parameters"]
    assert model.score(target.X, target.y) == expected["metrics"]["accuracy"]
    saved = cdmer.load_model("model")
    assert type(saved) is type(model)
    assert_array_equal(saved.decision_function(target.X), model.decision_function(target.X))
    assert_array_equal(saved.predict(target.X), model.transduction_)


def test_load_takes_the_commands_options():
    y, subjects = np.arange(len(XS)) % 3, [f"s{row // 9}" for row in range(len(XS))]
    savemat("a.mat", {"mine": XS.T, "other": XS.T + 1})
    pd.DataFrame({"label": y, "subject": subjects}).to_csv("labels.csv", index=False)
    loaded = cdmer.load("a.mat", vars="mine", labels="labels.csv", relabel={2: None, 0: -4})
    assert_array_equal(loaded.X, XS[y != 2])
    assert loaded.y.tolist() == [-4, 1] * 12
    assert_array_equal(loaded.subject, np.array(subjects)[y != 2])


def test_several_sources_a_search_and_a_model_for_the_command(cli):
    X2, y2, _ = database(2)
    np.savez("a", X=XS, y=YS)
    np.savez("b", X=X2, y=y2)
    np.savez("t", X=XT)
    options = "--method sa --set c=0.1 --normalize zscore --select label-free --save theirs"
    expected = cli.json("adapt", *f"--source a.npz --source b.npz --target t.npz {options}".split())
    model = cdmer.SA(c=0.1, normalize="zscore", select="label-free")
    model.fit(np.r_[XS, X2], np.char.title(np.r_[YS, y2]), XT, np.repeat([5, 0], len(XS)))
    assert model.parameters_ == expected["parameters"]
    assert model.settings_tried_ == expected["settings_tried"] > 1
    for name, fitted in [("ours", model), ("pickled", pickle.loads(pickle.dumps(model)))]:
        fitted.save(name)
        for file in (name, "theirs"):
            cli.run("predict", "--model", file, "t.npz", "--out", f"{file}.csv")
        assert Path(f"{name}.csv").read_text() == Path("theirs.csv").read_text()


def test_extracted_features_bring_their_layout_and_extraction(cli):
    folder_of_clips("source", 0)
    folder_of_clips("target", 50)
    theirs = trees.features(cli, "source", Path(), *trees.SMALL, "--face", "none")
    source = cdmer.extract("source", settings=SMALL, face="none", out="s.npz")
    target = cdmer.extract("target", settings=SMALL, face="none", out="t.npz")
    for name in ("X", "y", "clip"):
        assert_array_equal(getattr(source, name), theirs[name])

    cli.run("adapt", "--source", "s.npz", "--target", "t.npz", "--save", "theirs")
    expected = cdmer.load_model("theirs").predict_proba(target.X)
    model = cdmer.Auto().fit(source.X, source.y, target.X)
    assert_array_equal(model.predict_proba(target.X), expected)
    blind = cdmer.Auto(layout="none").fit(source.X, source.y, target.X)
    assert not np.allclose(blind.predict_proba(target.X), expected)

    model.save("ours")
    assert best_classes(cli.json("predict", "--model", "ours", "target")) == [*model.transduction_]
    other = cdmer.extract("target", settings={**SMALL, "radius": 2}, face="none")
    for call in (lambda: model.predict(other.X), lambda: model.fit(source.X, source.y, other.X)):
        with pytest.raises(ValueError, match="radius is 3 against 2"):
            call()


def test_the_layout_follows_rows_and_values_but_not_columns():
    X = cdmer.lbp_top([trees.noise(seed) for seed in range(4)], **SMALL)
    same = [X[1:], X[[0, 2]], X[X[:, 0] > 0, :], X[[1], ...], X.copy(), X.astype(np.float32)]
    same += [np.sqrt(X), np.take(X, [0, 1], axis=0), np.delete(X, 1, axis=0)]
    for rows in [*same, np.vstack([X, X[:1]]), pickle.loads(pickle.dumps(X))]:
        assert rows.layout == X.layout is not None
    columns = np.arange(X.shape[1])[::-1]
    changed = [X[:, columns], X[..., ::-1], X.T, X @ np.eye(X.shape[1]), X[0]]
    changed += [X.take(columns, axis=1), np.delete(X, 1, axis=1)]
    for other in [*changed, np.hstack([X, X]), np.vstack([X, np.array(X)]), np.roll(X, 1, 1)]:
        assert getattr(other, "layout", None) is None
    assert type(X.sum()) is np.float64


def test_clips_and_descriptors_give_the_rows_of_extract():
    folder = folder_of_clips("clips", 0)
    clips = list(cdmer.clips(folder, settings={"size": 24}, face="none"))
    assert_array_equal(clips[0].frames, trees.noise(0))
    for descriptor, settings in [("higo-top", SMALL), ("lbp-top", SMALL)]:
        database = cdmer.extract(folder, descriptor=descriptor, settings=settings, face="none")
        assert_array_equal(cdmer.describe(iter(clips), descriptor, **settings), database.X)
    assert [(clip.id, clip.label) for clip in clips] == [
        *zip(database.clip, database.y, strict=True)
    ]
    frames = np.stack([clip.frames for clip in clips])
    for batch in (frames, frames / 255, np.asfortranarray(frames, dtype=np.int32)):
        assert_array_equal(cdmer.lbp_top(batch, **SMALL), database.X)
        assert_array_equal(cdmer.lbp_top(cdmer.tim(batch[1]), **SMALL), database.X[1])


def test_tim_and_lbp_top_match_numpy():
    clip = trees.noise(0, 21, 112, 112)
    assert np.abs(cdmer.tim(clip, 16) - tim(clip, 16).astype(float)).max() <= 1
    np.testing.assert_allclose(cdmer.lbp_top(clip[:16]), lbp_top(clip[:16]), atol=1e-12)


def test_a_bad_clip_is_an_error_or_a_note(caplog):
    folder = folder_of_clips("clips", 0)
    Path(folder, "a", "clip2", "reg_img3.png").write_bytes(b"cut short")
    with pytest.raises(ValueError, match="clip2"):
        list(cdmer.clips(folder, face="none"))
    assert len(list(cdmer.clips(folder, face="none", skip_bad=True))) == 11
    assert "left out a/clip2" in caplog.text


def test_errors_are_pythons_own_with_the_commands_messages(cli):
    with pytest.raises(FileNotFoundError) as raised:
        cdmer.load("missing.npz")
    assert str(raised.value) in cli.error("adapt", "--source", "missing.npz", "--target", "b.npz")
    for call in (cdmer.extract, cdmer.clips, cdmer.load_model, cdmer.benchmark):
        with pytest.raises(FileNotFoundError, match="missing"):
            call("missing")
    Path("text").write_text("no model")
    with pytest.raises(ValueError, match="no cdmer model"):
        cdmer.load_model("text")
    with pytest.raises(NotFittedError, match="X_target"):
        cdmer.SA().fit(XS, YS).save("model")
    with pytest.raises(ValueError, match="differ only in case"):
        cdmer.SVM().fit(XS, np.where(YS == "positive", "a", "A")).save("model")
    with pytest.raises(TypeError, match="skipbad"):
        cdmer.extract(".", skipbad=True)
    with pytest.raises(ValueError, match="colour"):
        cdmer.lbp_top(np.zeros((8, 24, 24, 3)))
    with pytest.raises(ValueError, match="0 to 255"):
        cdmer.tim(np.full((8, 24, 24), np.nan))
    with pytest.raises(ValueError, match=r"clips\[1\]: a clip needs two frames"):
        cdmer.lbp_top([trees.noise(0), trees.noise(0, frames=1)])
