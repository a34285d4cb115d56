"""Significance, seeds, ablations, figures and LaTeX, on synthetic data but for the example."""

import json
import re
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import cdmer
import numpy as np
import pandas as pd
import pytest
from conftest import ROOT
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.base import BaseEstimator
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import f1_score
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from synthetic import CLASSES, XS, XT, YS, database

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
THREE = {name: database(seed) for seed, name in enumerate("abc")}
TWO = {name: THREE[name] for name in "ab"}


def saved(folder, databases):
    folder.mkdir()
    for name, (X, y, subject) in databases.items():
        np.savez(folder / name, X=X, y=y, subject=subject)
    return folder


@pytest.mark.skipif(not shutil.which("bibtex"), reason="needs pdflatex and bibtex")
def test_the_manuals_example_compiles(data, tmp_path, monkeypatch):
    # NumPy's and SciPy's thread pools slow each other on matrices this small.
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    blocks = re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/paper.md").read_text(), re.DOTALL)
    script, paper, commands = (text for _, text in blocks[:3])
    (tmp_path / "features").symlink_to(data / "lbptop")
    (tmp_path / "paper.tex").write_text(paper)
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    subprocess.run(commands, shell=True, cwd=tmp_path, check=True, stdin=subprocess.DEVNULL)
    log, labels = (
        (tmp_path / f"paper.{end}").read_text(errors="replace") for end in ("log", "aux")
    )
    assert "undefined" not in log and "Overfull" not in log
    assert (labels.count("{lot}"), labels.count("{lof}")) == (2, 3)
    table = (tmp_path / "results/tables/mean-f1-default.tex").read_text()
    assert "CASME II" in table and r"$\pm$" in table
    ours, published = (re.findall(r"\d\d\.\d\d", it) for it in re.findall("^SVM.*", table, re.M))
    assert ours[:4] == published[:4] == ["47.01", "53.67", "52.95", "23.68"]
    figure = tmp_path / "results/figures/confusion-ours-casme2-smic-vis-default"
    assert b"/FontFile" in figure.with_suffix(".pdf").read_bytes()
    texts = set(ElementTree.parse(figure.with_suffix(".svg")).getroot().itertext())
    assert {"negative", "surprise", "Summed over 3 seeds: each clip counts 3 times"} <= texts


def guesses(skill, tasks, seed):
    random = np.random.default_rng(seed)

    def rows(task):
        y = THREE[task[-1]][1]
        labels = np.where(random.random(len(y)) < skill, y, random.choice(CLASSES, len(y)))
        return pd.DataFrame({"task": task, "clip": np.arange(len(y)) + 1, "label": labels})

    return pd.concat(map(rows, tasks))


def test_the_means_tests_equal_a_plain_jackknife_with_holms_correction():
    tasks = ["a:b", "c:b", "b:c"]
    given = {f"skill {it}": guesses(it, tasks, seed) for seed, it in enumerate([0.3, 0.4, 1, 0.2])}
    options = {"tasks": tasks, "against": "skill 0.3", "same_people": "none"}
    results = cdmer.benchmark(THREE, [], predictions=given, **options)

    def mean(row, target=None, subject=None):
        def score(task):
            (_, y, subjects), labels = THREE[task[-1]], given[row].query("task == @task").label
            kept = (subjects != subject) | (task[-1] != target)
            return f1_score(y[kept], labels[kept], average="macro")

        return np.mean([score(task) for task in tasks])

    p_values = []
    for found in results.details["means"][1:]:
        row, parts = found["method"], []
        for target in "bc":
            left = [(target, subject) for subject in np.unique(THREE[target][2])]
            gaps = [mean(row, *out) - mean("skill 0.3", *out) for out in left]
            parts.append((len(gaps) - 1) * np.var(gaps))
        freedom = sum(parts) ** 2 / (sum(np.square(parts)) / (len(gaps) - 1))
        t = stats.t(freedom, mean(row) - mean("skill 0.3"), sum(parts) ** 0.5)
        assert_allclose(found["difference"]["interval"], np.clip(t.interval(0.95), -1, 1))
        p_values.append(2 * min(t.cdf(0), t.sf(0)))
    order = np.argsort(p_values)
    holm = np.minimum(np.maximum.accumulate(np.sort(p_values) * [3, 2, 1]), 1)
    assert_allclose([results.details["means"][1 + at]["p_value"] for at in order], holm)
    assert results.markdown.count("**<sup>†") == 1 and r"\textsuperscript{\dag}" in results.latex


def test_a_second_camera_on_the_same_people_is_no_more_evidence():
    X, y, subject = THREE["b"]
    databases = {**TWO, "c": (X + 1e-6, y, subject)}

    def interval(tasks):
        results = cdmer.benchmark(databases, "1nn", tasks=tasks, same_people="b:c")
        return results.details["means"][0]["interval"]["accuracy"]

    assert_allclose(interval("a:b,a:c"), interval("a:b"))


class Guesses(BaseEstimator):
    def fit(self, X, y):
        return self

    def predict(self, X):
        return np.random.randint(3, size=len(X))


def test_seeds_reach_outside_methods_and_their_deviation_is_shown():
    (Xs, ys, _), (Xt, yt, _) = TWO.values()
    methods = {"svm": "svm", "forest": RandomForestClassifier(2), "guesses": Guesses()}
    results, again = (cdmer.benchmark(TWO, methods, tasks="a:b", seeds=3) for _ in range(2))
    forests = (RandomForestClassifier(2, random_state=seed).fit(Xs, ys) for seed in range(3))
    scores = [f1_score(yt, forest.predict(Xt), average="macro") for forest in forests]
    assert f"{100 * np.mean(scores):.2f} ± {100 * np.std(scores, ddof=1):.2f}" in results.markdown
    assert [row["seeds"] for row in results] == [1, 3, 3]
    assert results[2]["mean_f1_deviation"] == again[2]["mean_f1_deviation"] > 0


def test_grid_csv_has_each_settings_own_score_and_an_idle_grid_is_refused(tmp_path):
    neighbours = (KNeighborsClassifier(), {"n_neighbors": [1, 3, 9]})
    methods = {"svm": ("svm", {"c": [0.001, 0.03, 1]}), "knn": neighbours}
    cdmer.benchmark(TWO, methods, tasks="a:b", select="oracle", out=tmp_path)
    grid = pd.read_csv(tmp_path / "grid.csv")
    each = [f"svm:c={c}" for c in grid.c[:3]]
    each += [(KNeighborsClassifier(), {"n_neighbors": [int(k)]}) for k in grid.n_neighbors[3:]]
    alone = cdmer.benchmark(TWO, dict(enumerate(each)), tasks="a:b")
    assert_allclose(grid.mean_f1, [row["mean_f1"] for row in alone])
    assert list(grid.index[grid.chosen]) == sorted(grid.groupby("method").mean_f1.idxmax())
    assert (tmp_path / "figures/curve-knn-oracle-n-neighbors.pdf").exists()
    with pytest.raises(ValueError, match="does not search"):
        cdmer.benchmark(TWO, [neighbours])
    with pytest.raises(ValueError, match="would not be searched"):
        cdmer.benchmark(TWO, "tkrm:degree=2/3", select="oracle")


def test_feature_sets_are_rows_and_must_describe_the_same_clips(cli, tmp_path):
    halves = {name: (X[:, :3], y, subject) for name, (X, y, subject) in TWO.items()}
    folders = {"all": saved(tmp_path / "all", TWO), "few": saved(tmp_path / "few", halves)}
    flags = [f"--features={name}={folder}" for name, folder in folders.items()]
    cells = cli.json("benchmark", *flags, "--methods=idsda", "--tasks=a:b")["results"]
    assert [cell["method"] for cell in cells] == ["idsda (all)", "idsda (few)"]
    for cell, databases in zip(cells, (TWO, halves), strict=True):
        alone = cdmer.benchmark(databases, "idsda", tasks="a:b").details["results"][0]
        assert cell["predictions"] == alone["predictions"]
    assert cells[1]["difference"] and cells[1]["p_value"]

    X, y, subject = TWO["b"]
    ids, order = np.arange(len(y)), np.arange(len(y))[::-1]
    sets = {"x": {**TWO, "b": (X, y, subject, ids)}}
    sets["y"] = {**TWO, "b": (X[order], y[order], subject[order], ids[order])}
    assert cdmer.benchmark(methods="svm", features=sets, tasks="a:b")[1]["difference"] == 0
    sets["y"]["b"] = (X[order], y[order], subject[order])
    with pytest.raises(ValueError, match="the same clips"):
        cdmer.benchmark(methods="svm", features=sets)


def test_figures_replace_only_an_earlier_runs(cli, tmp_path):
    inputs, out = saved(tmp_path / "in", TWO), tmp_path / "out"
    cli.run("benchmark", inputs, "--methods=tkrm", "--out", out)
    kinds = {path.name.split("-")[0] for path in out.glob("figures/*.pdf")}
    assert kinds == {"confusion", "scatter", "tsne", "objective"}
    shutil.copy(out / "figures/objective-tkrm-a-b-default.pdf", out / "figures/figure-1.pdf")
    cli.run("benchmark", inputs, "--methods=svm", "--out", out)
    assert not [*out.glob("figures/*tkrm*")] and (out / "figures/figure-1.pdf").exists()
    for name in ("figures/curve-mine.svg", "tables/mean-f1-default.tex", "references.bib"):
        (out / name).write_text("mine")
        assert "not replaced" in cli.error("benchmark", inputs, "--out", out, status=2)
        assert (out / name).read_text() == "mine"
        (out / name).unlink()


@pytest.mark.parametrize("method", ["svm", "idsda", "tkrm", "auto:simulated=no"])
def test_the_face_map_is_darkest_where_the_classes_differ(method, tmp_path):
    def clips(seed):
        random, y = np.random.default_rng(seed), np.arange(24) % 2
        frames = np.repeat(random.integers(100, 140, (24, 1, 112, 112)), 10, axis=1)
        frames[y == 1, :, 72:80, 32:40] += random.integers(-60, 60, (12, 10, 8, 8))
        frames += random.integers(3, size=frames.shape)
        return cdmer.describe(frames.astype(np.uint8), "lbp-top", grids=8), y

    cdmer.benchmark({"a": clips(0), "b": clips(1)}, method, tasks="a:b", out=tmp_path)
    (cell,) = tmp_path.glob("cells/*.json")
    for face in json.loads(cell.read_text())["insight"]["faces"]:
        row, column = np.unravel_index(np.argmax(face["rows"]), (8, 8))
        # `auto` joins the two sides of the face.
        assert row == 5 and column in ((2, 5) if "auto" in method else (2,))
    assert [*tmp_path.glob("figures/weights-*-a-b-default.svg")]


def test_a_composites_files_have_parts_truth_and_scores_and_absent_rows_are_one_note(tmp_path):
    methods = {"svm": "svm", "tca": "tca", "gfk": "gfk", "svc": SVC()}
    options = {"protocol": "composite", "same_people": "none"}
    results = cdmer.benchmark(TWO, methods, out=tmp_path, **options)
    assert "n/a" not in results.markdown and "not shown: tca, gfk." in results.markdown
    clips = pd.read_csv(tmp_path / "predictions.csv")
    scores = clips[[f"score_{name}" for name in CLASSES]].to_numpy()
    is_ours = clips.method == "svm"
    assert_array_equal(CLASSES[scores.argmax(1)][is_ours], clips.label[is_ours])
    assert np.isfinite(scores).all()
    part = clips[is_ours & clips["clip"].str.startswith("b/")]
    assert_array_equal(part.truth, TWO["b"][1])
    expected = f1_score(part.truth, part.label, average="macro")
    for table in (pd.read_csv(tmp_path / "results.csv"), pd.DataFrame(results)):
        assert table.mean_f1_b[0] == pytest.approx(expected)


def test_a_rows_name_is_latex_only_on_request():
    methods = {"drfs-t": "drfs-t", r"$\alpha$": "1nn"}
    assert r"\$\textbackslash{}alpha" in cdmer.benchmark(TWO, methods).latex
    latex = cdmer.benchmark(TWO, methods, latex_names=True).latex
    assert r"{$\alpha$} &" in latex and "DRFS-T &" in latex


def test_the_call_to_repeat_runs_or_is_not_shown(tmp_path):
    folder = saved(tmp_path / "in", TWO)
    methods = {"Tuned": ("svm", {"c": [0.1, 1]}), "1nn": "1nn"}
    first = cdmer.benchmark(folder, methods, select="oracle", relabel={"surprise": None})
    again = eval(first.details["command"])
    assert [(it["method"], it["mean_f1"]) for it in again] == [
        (it["method"], it["mean_f1"]) for it in first
    ]
    assert cdmer.benchmark(TWO, "svm").details["command"] == ""
    assert cdmer.benchmark(folder, [SVC()]).details["command"] == ""


class TakesImages(NearestCentroid):
    def fit(self, X, y):
        assert X.shape[1:] == (2, 2, 2)
        return super().fit(X.reshape(len(X), -1), y)

    def predict(self, X):
        return super().predict(X.reshape(len(X), -1))


def test_outside_estimators_get_the_normalisation_and_images():
    images = {name: (X[:, :8].reshape(-1, 2, 2, 2), y) for name, (X, y, _) in TWO.items()}
    methods = [TakesImages(), NearestCentroid()]
    results = cdmer.benchmark(images, methods, tasks="a:b", normalize="zscore")
    Xs, Xt = (StandardScaler().fit_transform(X[:, :8]) for X, _, _ in TWO.values())
    expected = list(NearestCentroid().fit(Xs, TWO["a"][1]).predict(Xt))
    assert [cell["predictions"] for cell in results.details["results"]] == [expected] * 2


@pytest.mark.parametrize("width", [None, 200])
@pytest.mark.parametrize("name", ["sa", "gfk", "tca", "tkl", "coral", "tsrg", "drfs-t"])
def test_transform_gives_the_features_that_the_method_classifies(name, width):
    wider = np.random.default_rng(0).normal(size=(XS.shape[1], width or 1))
    Xs, Xt = (X @ wider if width else X for X in (XS, XT))
    fitted = cdmer.METHODS[name](classifier="1nn").fit(Xs, YS, X_target=Xt)
    nearest = KNeighborsClassifier(1).fit(fitted.transform(Xs), YS)
    assert_array_equal(nearest.predict(fitted.transform(Xt)), fitted.transduction_)


def test_transform_of_a_regression_in_a_pipeline_and_after_a_change():
    fitted = cdmer.TKRM().fit(XS, YS, X_target=XT)
    assert_allclose(np.sort(fitted.transform(XT)), np.sort(fitted.decision_function(XT)), atol=1e-9)
    pipeline = make_pipeline(cdmer.SA(), KNeighborsClassifier(1)).fit(XS, YS, sa__X_target=XT)
    direct = cdmer.SA(classifier="1nn").fit(XS, YS, X_target=XT)
    assert_array_equal(pipeline.predict(XT), direct.transduction_)
    changed = XT.copy()
    fitted = cdmer.SA().fit(XS, YS, X_target=changed)
    changed[0] += 1
    with pytest.raises(ValueError, match="changed since"):
        fitted.transform(XT)
    assert not hasattr(cdmer.SVM(), "transform")


def test_seeds_reach_our_networks(flow_files):
    inputs, row = flow_files, "ststnet:epochs=1"
    methods = [row, f"{row}:seed=1"]
    seeded = cdmer.benchmark(inputs, row, tasks="C:H", seeds=2).details["results"][0]
    alone = cdmer.benchmark(inputs, methods, tasks="C:H").details["results"]
    assert [it["metrics"] for it in seeded["by_seed"]] == [it["metrics"] for it in alone]
