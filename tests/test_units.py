"""Action units as the thing to learn: from the command, the benchmark and Python."""

import csv

import cdmer
import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import accuracy_score, f1_score, recall_score, roc_auc_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

UNITS = [1, 4, 12]
TWELVE = [1, 2, 4, 5, 6, 7, 9, 10, 12, 14, 15, 17]
#: Those that eight clips or more of the CASME II flow have.
ELEVEN = "1,2,4,6,7,9,10,12,14,15,17"


def synthetic(seed, clips=48):
    random = np.random.default_rng(seed)
    Y = (random.random((clips, 3)) < [0.3, 0.5, 0.4]).astype(int)
    X = Y @ np.random.default_rng(0).normal(size=(3, 30)) + 1.5 * random.normal(size=(clips, 30))
    units = ["+".join(str(unit) for unit in np.array(UNITS)[row == 1]) for row in Y]
    subject = [f"{seed}-person{row % 4}" for row in range(clips)]
    return {"X": X + 0.1 * seed, "units": units, "subject": subject}, Y


(A, YA), (B, YB), (C, YC) = map(synthetic, (1, 2, 3))
FILES = ["--source", "a.npz", "--target", "b.npz"]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, arrays in {"a": A, "b": B, "c": C}.items():
        np.savez(name, **arrays)


def one_against_the_rest(X, Y, target):
    return OneVsRestClassifier(SVC(kernel="linear", tol=1e-7)).fit(X, Y).predict(target)


def assert_scored_as_scikit_learn(metrics, truth, scores):
    given = np.array(scores) > 0.5
    assert metrics["mean_f1"] == pytest.approx(f1_score(truth, given, average="macro"))
    assert metrics["uar"] == pytest.approx(recall_score(truth, given, average="macro"))
    assert metrics["accuracy"] == pytest.approx(accuracy_score(truth, given))
    f1, auc = ([unit[key] for unit in metrics["per_unit"]] for key in ("f1", "auc"))
    assert_allclose(f1, f1_score(truth, given, average=None))
    assert_allclose(auc, roc_auc_score(truth, scores, average=None))


def test_the_svm_is_scikit_learns_one_against_the_rest(cli):
    result = cli.json("adapt", *FILES, "--units", "--method=svm", "--normalize=none", "-o", "u.csv")
    expected = one_against_the_rest(A["X"], YA, B["X"])
    assert result["units"] == ["1", "4", "12"]
    assert_array_equal(np.array(result["unit_scores"]) > 0.5, expected)
    assert_scored_as_scikit_learn(result["metrics"], YB, result["unit_scores"])
    written = ["+".join(map(str, np.array(UNITS)[row == 1])) or "none" for row in expected]
    with open("u.csv") as table:
        assert [row["label"] for row in csv.DictReader(table)] == written == result["predictions"]


@pytest.mark.parametrize("method", ["auto", "1nn", "idsda", "tsrg", "tkrm"])
def test_the_command_a_saved_model_the_benchmark_and_python_agree(cli, method):
    result = cli.json("adapt", *FILES, "--units", "--method", method, "--save", "u.model")
    scores = result["unit_scores"]
    assert result["metrics"]["mean_auc"] > 0.7
    again = cli.json("predict", "--units", "b.npz", "--model", "u.model")
    assert_allclose(again["unit_scores"], scores, atol=1e-8)
    assert again["metrics"]["mean_f1"] == result["metrics"]["mean_f1"]
    run = ["a.npz", "b.npz", "--tasks=a:b", "--units", "--methods", method]
    assert_allclose(cli.json("benchmark", *run)["results"][0]["unit_scores"], scores)
    model = cdmer.METHODS[method]().fit(A["X"], YA, X_target=B["X"], units=UNITS)
    for fitted in (model, cdmer.load_model("u.model")):
        assert_allclose(fitted.predict_proba(B["X"]), scores, atol=1e-8)
        assert_array_equal(fitted.predict(B["X"]), model.transduction_)
        assert list(fitted.classes_) == UNITS


def test_python_takes_named_and_unnamed_columns():
    database = cdmer.load("a.npz")
    assert_array_equal(database.unit_matrix(UNITS), YA)
    named = cdmer.Auto().fit(A["X"], pd.DataFrame(YA[:, ::-1], columns=["AU12", "AU4", "AU1"]))
    plain = cdmer.Auto().fit(A["X"], YA)
    assert (list(named.classes_), list(plain.classes_)) == ([12, 4, 1], [0, 1, 2])
    assert_array_equal(named.predict(B["X"])[:, ::-1], plain.predict(B["X"]))
    with pytest.raises(ValueError, match="only 0 and 1"):
        cdmer.SVM().fit(A["X"], 2 * YA)
    (row,) = cdmer.benchmark({"a": database}, ["svm"], protocol="loso", units=[4, 12])
    assert [unit["unit"] for unit in row["per_unit"]] == ["4", "12"]


def test_cd6me_pools_the_databases_and_says_how_many_clips_it_had(cli, tmp_path):
    run = ["benchmark", "a.npz", "b.npz", "c.npz", "--protocol=cd6me", "--methods=svm"]
    run += ["--normalize=none", "--out=results"]
    result = cli.json(*run)
    (cell,), sets = result["results"], [(A["X"], YA), (B["X"], YB), (C["X"], YC)]
    expected = [
        one_against_the_rest(*map(np.vstack, zip(*sets[:k], *sets[k + 1 :], strict=True)), X)
        for k, (X, _) in enumerate(sets)
    ]
    assert result["tasks"][0]["units"] == list(map(str, TWELVE))
    given = np.array(cell["unit_scores"]) > 0.5
    assert_array_equal(given[:, [0, 2, 8]], np.vstack(expected))
    f1 = f1_score(np.vstack([YA, YB, YC]), np.vstack(expected), average=None)
    assert cell["metrics"]["mean_f1"] == pytest.approx(f1.sum() / 12)
    assert [part["name"] for part in cell["by_database"]] == ["a", "b", "c"]
    shown = [cli.run(*run).stdout] + [it.read_text() for it in tmp_path.glob("results/*.*")]
    assert len(shown) >= 7 and all("144 clips" in text and "2,031" in text for text in shown)
    assert cdmer.load_results("results")[0]["mean_f1"] == cell["metrics"]["mean_f1"]


@pytest.mark.parametrize("protocol", ["pairs", "loso"])
def test_the_rules_search_a_grid_on_units(cli, protocol):
    run = ["benchmark", "a.npz", "b.npz", "--units", "--methods=svm", f"--protocol={protocol}"]
    scores = [cli.json(*run, f"--set=c={c}")["results"][0]["metrics"]["mean_f1"] for c in (1e-4, 1)]
    free, best = cli.json(*run, "--grid=c=0.0001,1", "--select=label-free,oracle")["results"][:2]
    assert scores[0] < scores[1] == best["metrics"]["mean_f1"] == free["metrics"]["mean_f1"]
    assert_scored_as_scikit_learn(
        best["metrics"], YB if protocol == "pairs" else YA, best["unit_scores"]
    )


def test_what_cannot_give_units_is_refused(cli):
    np.savez("plain", X=A["X"], y=YA[:, 0])
    plain = ["adapt", "--source=plain.npz", "--target=b.npz"]
    assert "no action units" in cli.error(*plain, "--units")
    assert "names no action units" in cli.error(*plain, "--units=brows", status=2)
    cli.run(*plain, "--save=classes.model")
    refusal = cli.error("predict", "b.npz", "--units", "--model=classes.model", status=2)
    assert "gives classes" in refusal


@pytest.fixture
def casme2(data, flow_files):
    """The public flow, with the sheet's units."""
    flow = np.load(flow_files[0])
    sheet = openpyxl.load_workbook(data / "annotations" / "CASME2-coding-20140508.xlsx").active
    coded = {(f"sub{row[0]}", row[1]): str(row[7]) for row in sheet.values}
    units = [coded[clip] for clip in zip(flow["subject"], flow["clip"], strict=True)]
    np.savez("casme2", **flow, units=units)
    return "casme2.npz"


def test_simulated_faces_teach_real_units_and_real_clips_add_to_them(cli, casme2):
    alone = cli.json("adapt", "--target", casme2, f"--units={ELEVEN}")["metrics"]
    run = ["benchmark", casme2, "--protocol=loso", "--methods=auto,svm", f"--units={ELEVEN}"]
    both, svm = (cell["metrics"] for cell in cli.json(*run)["results"])
    assert alone["mean_auc"] >= 0.85 and alone["mean_f1"] >= 0.52
    for measure in ("mean_auc", "mean_f1"):
        assert both[measure] > max(alone[measure], svm[measure])
