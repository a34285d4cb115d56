"""`cdmer benchmark`: rules, protocols and resuming. The data is synthetic unless it is `data`."""

import signal
import subprocess
import time

import numpy as np
import pandas as pd
import pytest
import trees
from sklearn import metrics
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

RULES = "default,label-free,oracle"
CLASSES = np.array(["negative", "positive", "surprise"])


def database(seed, clips=45):
    random = np.random.default_rng(seed)
    classes, subjects = np.arange(clips) % 3, random.integers(1, 7, clips)
    features = (
        random.normal(size=(clips, 12)) + 1.5 * np.eye(12)[classes] + random.normal(size=12) / 2
    )
    ids = [f"clip{row}" for row in range(clips)]
    return {"X": features, "y": CLASSES[classes], "subject": subjects, "clip": ids}


A, B, C = (database(seed) for seed in range(3))


@pytest.fixture(autouse=True)
def in_a_folder_with_databases(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, variables in zip("abc", (A, B, C), strict=True):
        np.savez(name, **variables)


def cells(cli, *arguments):
    return cli.json("benchmark", *arguments)["results"]


def findings(cell):
    return {key: value for key, value in cell.items() if key not in ("seconds", "reused")}


def mean_f1(truth, predictions):
    return metrics.f1_score(truth, predictions, average="macro")


def svm(c=1):
    return SVC(kernel="linear", C=c, tol=1e-7)


def untied(estimator, X, y, groups):
    """A scikit-learn loop's predictions, and where its one-against-one votes are not tied."""
    folds = {"groups": groups, "cv": LeaveOneGroupOut()}
    votes = cross_val_predict(estimator, X, y, method="decision_function", **folds)
    return cross_val_predict(estimator, X, y, **folds), votes.round().max(axis=1) == 2


@pytest.mark.parametrize("target", [B, {key: np.array(B[key])[B["y"] != "surprise"] for key in B}])
@pytest.mark.parametrize("method", ["svm", "tkrm:lambda3=1000"])
@pytest.mark.filterwarnings("ignore")
def test_metrics_equal_scikit_learns(cli, target, method):
    np.savez("b", **target)
    (cell,) = cells(cli, "a.npz", "b.npz", "--tasks", "a:b", "--methods", method)
    truth, predictions, ours = target["y"], cell["predictions"], cell["metrics"]
    assert ours["mean_f1"] == pytest.approx(mean_f1(truth, predictions))
    assert ours["accuracy"] == pytest.approx(metrics.accuracy_score(truth, predictions))
    assert ours["uar"] == pytest.approx(metrics.balanced_accuracy_score(truth, predictions))
    assert (
        ours["confusion"] == metrics.confusion_matrix(truth, predictions, labels=CLASSES).tolist()
    )
    assert cell["one_class"] == (method != "svm")


def test_only_the_oracle_sees_the_targets_labels(cli):
    flags = ["--tasks", "a:b", "--methods", "sa,tca,drls:mu=0.1/1/5", "--select", RULES]

    def choices():
        found = cells(cli, "a.npz", "b.npz", *flags)
        return [[(c["parameters"], c["predictions"]) for c in found[rule::3]] for rule in range(3)]

    honest = choices()
    np.savez("b", **B | {"y": np.random.default_rng(0).permutation(B["y"])})
    shuffled = choices()
    np.savez("b", X=B["X"])
    assert honest[:2] == shuffled[:2] == choices()[:2]
    assert honest[2] != shuffled[2]


def test_the_oracle_takes_the_first_best_setting_of_a_users_grid(cli):
    values = [0.001, 0.03, 1, 30, 1000]
    run = ["a.npz", "b.npz", "--tasks", "a:b", "--methods", "svm"]
    alone = [cells(cli, *run, "--set", f"c={c}")[0]["metrics"]["mean_f1"] for c in values]
    (cell,) = cells(
        cli, *run, "--select", "oracle", "--grid", "svm.c=" + ",".join(map(str, values))
    )
    assert (cell["settings_tried"], cell["upper_bound"]) == (5, True)
    assert cell["parameters"]["c"] == values[np.argmax(alone)]
    assert [cell["spread"][key] for key in ("lowest", "median", "highest")] == sorted(alone)[::2]


@pytest.mark.parametrize("rule", ["default", "label-free"])
def test_a_cell_is_what_adapt_gives(cli, rule):
    (cell,) = cells(cli, "a.npz", "b.npz", "--tasks", "a:b", "--methods", "gfk", "--select", rule)
    alone = cli.json(
        "adapt", "--source", "a.npz", "--target", "b.npz", "--method", "gfk", "--select", rule
    )
    assert all(cell[key] == alone[key] for key in ("parameters", "predictions", "metrics"))


def test_holdout_is_adapt_from_the_other_databases(cli):
    cell = cells(cli, "a.npz", "b.npz", "c.npz", "--protocol", "holdout", "--methods", "idsda")[1]
    alone = cli.json(
        "adapt", "--source", "a.npz", "--source", "c.npz", "--target", "b.npz", "--method", "idsda"
    )
    assert (cell["source"], cell["predictions"]) == ("a+c", alone["predictions"])


def test_results_do_not_depend_on_the_threads(cli):
    run = ["a.npz", "b.npz", "--methods", "svm,sa", "--select", RULES, "--threads"]
    assert list(map(findings, cells(cli, *run, 1))) == list(map(findings, cells(cli, *run, 3)))


def test_one_failure_does_not_lose_the_rest(cli):
    failed, done, *_ = cells(cli, "a.npz", "b.npz", "--methods", "sa:dimension=500,svm")
    assert (failed["status"], failed["metrics"], done["status"]) == ("failed", None, "done")
    assert "dimension" in failed["error"]
    assert "no cell" in cli.error("benchmark", "a.npz", "b.npz", "--methods", "sa:dimension=500")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--methods tkmr", "did you mean `tkrm`"),
        ("--methods svm --set mu=1", "`mu`"),
        ("--methods svm --grid c=1,-1", "-1"),
        ("--methods svm,svm", "two rows"),
        ("--tasks a:z", "unknown database `z`"),
        ("--tasks a:a", "both sides"),
        ("--against nobody", "unknown row"),
        ("--protocol cdmer", "C=casme2.npz"),
        ("--select orcale", "did you mean `oracle`"),
    ],
)
def test_bad_usage(cli, flags, message):
    assert message in cli.error("benchmark", "a.npz", "b.npz", *flags.split(), status=2)


def test_a_killed_run_resumes_to_the_same_results(cli, tmp_path):
    grid = "tkrm:lambda1=1..30:lambda2=0.1/1:lambda3=0.1/1"
    run = ["a.npz", "b.npz", "c.npz", "--methods", f"svm,{grid}", "--select", "default,oracle"]
    process = subprocess.Popen([cli.path, "benchmark", *run, "--out", "out", "--threads", "1"])
    while process.poll() is None and len(list(tmp_path.glob("out/cells/*.json"))) < 2:
        time.sleep(0.001)
    process.kill()
    assert process.wait() == -signal.SIGKILL
    resumed = cells(cli, *run, "--out", "out")
    assert {cell["reused"] for cell in resumed} == {True, False}
    assert list(map(findings, resumed)) == list(map(findings, cells(cli, *run)))


def test_a_cell_is_reused_only_for_the_same_data_and_settings(cli, tmp_path):
    def reused(*flags):
        run = ["a.npz", "b.npz", "--tasks", "a:b", "--methods", "svm", "--out", "out"]
        return cells(cli, *run, *flags)[0]["reused"]

    assert [reused(), reused()] == [False, True]
    assert not reused("--set", "c=2") and not reused("--normalize", "center")
    for change in ({"X": A["X"] + 1e-9}, {"y": np.roll(A["y"], 1)}):
        np.savez("a", **A | change)
        assert not reused()
    for cell in tmp_path.glob("out/cells/*"):
        cell.write_text("{")
    assert not reused()


def test_tasks_with_the_same_people_are_averaged_apart(cli):
    def marked(*flags):
        found = cli.json("benchmark", "a.npz", "b.npz", "c.npz", "--methods", "svm", *flags)
        for mean in found["means"]:
            same = mean["group"] == "same people"
            scores = [c["metrics"]["mean_f1"] for c in found["results"] if c["same_people"] == same]
            assert mean["metrics"]["mean_f1"] == pytest.approx(np.mean(scores))
        return {task["id"] for task in found["tasks"] if task["same_people"]}

    assert marked() == set()
    assert marked("--same-people", "b:c") == {"b:c", "c:b"}
    np.savez("c", **C | {"X": np.vstack([A["X"][:1], C["X"][1:]])})
    assert marked() == {"a:c", "c:a"}
    for name, variables in {"b": B, "c": C}.items():
        np.savez(name, **variables | {"subject": np.array(list("-uvwxyz"))[variables["subject"]]})
    assert marked() == {"b:c", "c:b"}
    assert marked("--same-people", "none") == set()


def test_the_benchmarks_two_types_on_the_published_features(cli, data):
    run = ["benchmark", data / "lbptop", "--protocol", "cdmer", "--methods", "svm,auto"]
    found = cli.json(*run)
    svm_cells, auto_cells = found["results"][::2], found["results"][1::2]
    scores = [round(100 * cell["metrics"]["mean_f1"], 2) for cell in svm_cells]
    assert scores == [61.86, 60.78, 47.01, 53.67, 52.95, 23.68]
    assert [cell["same_people"] for cell in svm_cells] == [True] * 2 + [False] * 4
    assert all(cell["footnote"] and cell["recipe"] for cell in auto_cells)
    text = cli.run(*run)
    assert "without SMIC-HS, only 6" in text.stderr
    assert all(part in text.stdout for part in ("type II", "44.33", "developed on"))
    assert cells(cli, "a.npz", "b.npz", "--methods", "auto")[0]["footnote"] is None


@pytest.mark.parametrize("normalize", ["none", "zscore"])
def test_loso_equals_a_scikit_learn_loop_with_the_training_statistics(cli, normalize):
    subjects = A["subject"].copy()
    subjects[0], subjects[[1, 4, 7]] = 8, 9  # one clip, and one class
    np.savez("a", **A | {"subject": subjects})
    (cell,) = cells(
        cli, "a.npz", "--protocol", "loso", "--methods", "svm", "--normalize", normalize
    )
    estimator = make_pipeline(StandardScaler(), svm()) if normalize == "zscore" else svm()
    expected, clear = untied(estimator, A["X"], A["y"], subjects)
    assert cell["folds"] == 8 and clear.mean() > 0.8
    assert (np.array(cell["predictions"]) == expected)[clear].all()
    assert cell["metrics"]["mean_f1"] == pytest.approx(mean_f1(A["y"], cell["predictions"]))


def test_composite_on_the_flow_features_equals_a_scikit_learn_loop(cli, data, flow_files):
    parts = [np.load(file) for file in flow_files]
    X, y, subjects = (np.concatenate([part[k] for part in parts]) for k in ("X", "y", "subject"))
    run = ["benchmark", data / "flow", "--protocol", "composite", "--methods", "svm"]
    (cell,) = cli.json(*run, "--normalize=none")["results"]
    gram, predictions = X.astype(float) @ X.T.astype(float), np.array(cell["predictions"])
    expected, clear = untied(SVC(kernel="precomputed", tol=1e-7), gram, y, subjects)
    assert cell["folds"] == 40 and clear.mean() > 0.95
    assert (predictions == expected)[clear].all()
    smic = cell["by_database"][1]["metrics"]["mean_f1"]
    assert smic == pytest.approx(mean_f1(y[145:], predictions[145:]))
    assert "309 clips and 40 subjects, not the 442 and 68" in cli.run(*run).stderr


def test_a_subject_belongs_to_its_database_unless_they_share_people(cli):
    run = ["--protocol", "composite", "--methods", "1nn"]
    assert cells(cli, "a.npz", "b.npz", *run)[0]["folds"] == 12
    assert cells(cli, "a.npz", "b.npz", *run, "--same-people", "a:b")[0]["folds"] == 6
    # A clip's twin in the other database would give its label away.
    np.savez("twin", **A | {"subject": A["subject"] + 10})
    (twins,) = cells(cli, "a.npz", "twin.npz", *run)
    (alone,) = cells(cli, "a.npz", *run)
    assert (twins["folds"], twins["predictions"]) == (6, 2 * alone["predictions"])


def test_each_fold_chooses_on_its_training_subjects_alone(cli):
    grid = ["--grid", "c=0.003,0.03,0.3,3", "--select", "label-free"]
    run = ["a.npz", "--protocol", "loso", "--methods", "svm", *grid]
    (before,) = cells(cli, *run)
    held_out = A["subject"] == A["subject"][0]
    np.savez("a", **A | {"y": np.where(held_out, np.roll(A["y"], 1), A["y"])})
    (after,) = cells(cli, *run)
    assert before["parameters_by_fold"][0] == after["parameters_by_fold"][0]
    assert (np.array(before["predictions"]) == after["predictions"])[held_out].all()
    assert before["predictions"] != after["predictions"]


def test_folds_need_subjects_and_a_method_that_needs_no_target(cli):
    found = cells(cli, "a.npz", "--protocol", "loso", "--methods", "svm,tca")
    assert [cell["status"] for cell in found] == ["done", "not-applicable"]
    np.savez("a", X=A["X"], y=A["y"])
    run = ["a.npz", "--protocol", "loso", "--methods", "svm"]
    assert "--labels a=FILE" in cli.error("benchmark", *run)
    pd.DataFrame({"subject": A["subject"]}).to_csv("people.csv")
    assert cells(cli, *run, "--labels", "a=people.csv")[0]["metrics"] == found[0]["metrics"]


@pytest.mark.parametrize("protocol", ["pairs", "loso", "composite", "holdout"])
def test_our_own_predictions_fed_back_get_the_same_scores(cli, protocol):
    run = ["a.npz", "b.npz", "c.npz", "--protocol", protocol, "--methods", "1nn"]
    cells(cli, *run, "--out", "out")
    pd.read_csv("out/predictions.csv").sample(frac=1, random_state=0).to_csv("ours.csv")
    found = cells(cli, *run, "--predictions", "Ours=ours.csv", "--against", "1nn")
    for own, outside in zip(found[::2], found[1::2], strict=True):
        assert all(own[key] == outside[key] for key in ("metrics", "interval", "predictions"))
        assert outside["difference"] == {"mean_f1": 0, "interval": [0, 0]}


def test_seeds_are_averaged_and_every_clip_must_be_there(cli):
    right = pd.DataFrame({"task": "a:b", "clip": B["clip"], "label": B["y"], "seed": 0})
    wrong = right.assign(label=np.roll(B["y"], 1), seed=1)
    run = [
        "benchmark",
        "a.npz",
        "b.npz",
        "--tasks",
        "a:b",
        "--methods",
        "svm",
        "--predictions",
        "Ours=p.csv",
    ]
    pd.concat([right, wrong]).to_csv("p.csv")
    ours = cli.json(*run)["results"][1]
    assert (ours["metrics"]["accuracy"], ours["interval"]["accuracy"]) == (0.5, [0.5, 0.5])
    for table, message in [
        (pd.concat([right, wrong[1:]]), "lacks clip `clip0` of `a:b` for seed 1"),
        (right.replace("clip3", "other"), "line 5: `a:b` has no clip `other`"),
        (right.replace("surprise", "fear"), "`fear` is none of the classes"),
        (pd.concat([right, right]), "comes twice"),
        (right.assign(task="b:a"), "lacks the task `a:b`"),
    ]:
        table.to_csv("p.csv")
        assert message in cli.error(*run)


def test_an_output_never_replaces_an_input(cli):
    run = ["a.npz", "b.npz", "--methods", "svm", "--out", "out"]
    cells(cli, *run)
    message = cli.error("benchmark", *run, "--predictions", "x=out/predictions.csv", status=2)
    assert "is an input" in message


def test_bad_data_leaves_no_folder(cli, tmp_path):
    np.savez("b", **B | {"y": np.char.replace(B["y"], "surprise", "fear")})
    assert "fear" in cli.error("benchmark", "a.npz", "b.npz", "--out", "out")
    assert not (tmp_path / "out").exists()


def test_a_folder_gives_a_database_a_file_even_beside_its_results(cli, tmp_path):
    (tmp_path / "tables").mkdir()
    for name, variables in {"first": A, "second": B}.items():
        table = pd.DataFrame(variables["X"]).assign(label=variables["y"])
        table.to_csv(f"tables/my_features_{name}_v2.csv")
    for _ in range(2):
        found = cells(cli, "tables", "--methods", "svm", "--out", "tables")
        assert [cell["source"] for cell in found] == ["first", "second"]


def test_database_folders_give_the_challenges_composite_and_the_twelve_tasks(cli, data, tmp_path):
    for build in (trees.casme2, trees.samm, trees.smic):
        build(tmp_path / build.__name__, data / "annotations")
    quick = [
        "--methods",
        "1nn",
        "--face",
        "none",
        "--extract-set",
        "size=12",
        "--extract-set",
        "grids=1",
    ]
    text = cli.run("benchmark", "casme2", "samm", "smic/HS", "--protocol", "composite", *quick)
    assert "442 clips and 68 subjects, as in MEGC 2019" in text.stderr
    found = cli.json("benchmark", "casme2", "smic", "--protocol", "cdmer", *quick)
    assert [task["group"] for task in found["tasks"]] == ["type I"] * 6 + ["type II"] * 6
