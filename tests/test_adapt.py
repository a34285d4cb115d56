"""`adapt` and `methods` on small synthetic features."""

import csv
import os
import subprocess

import numpy as np
import pytest
from sklearn import metrics
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC


def domain(seed, count, width=40, noise=2.5):
    labels = np.arange(count) % 3
    means = np.random.default_rng(0).random((3, width))
    return means[labels] + noise * np.random.default_rng(seed).random((count, width)), labels


@pytest.fixture
def files(tmp_path):
    def write(source, target):
        arguments = []
        for role, (features, labels) in {"source": source, "target": target}.items():
            arrays = {"X": features} if labels is None else {"X": features, "y": labels}
            np.savez(tmp_path / f"{role}.npz", **arrays)
            arguments += [f"--{role}", tmp_path / f"{role}.npz"]
        return ["adapt", *arguments]

    return write


@pytest.fixture
def usual(files):
    return files(domain(1, 36), domain(2, 30))


def labels_of(result):
    return [int(label) for label in result["predictions"]]


def test_the_report_and_the_csv_agree_with_the_json(cli, usual, tmp_path):
    result = cli.json(*usual, "--method", "tkrm")
    text = cli.run(*usual, "--method", "tkrm", "--out", tmp_path / "out.csv").stdout
    assert f"Mean F1 {100 * result['metrics']['mean_f1']:.2f}%" in text
    assert f"Objective {result['objective']:.6f} after {result['rounds']} round" in text
    with open(tmp_path / "out.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["label"] for row in rows] == result["predictions"]
    assert [[float(row[f"score_{k}"]) for k in range(3)] for row in rows] == result["scores"]


def test_an_unlabelled_target_gets_counts_and_the_same_labels(cli, files):
    labelled = cli.json(*files(domain(1, 36), domain(2, 30)))
    command = files(domain(1, 36), (domain(2, 30)[0], None))
    result = cli.json(*command)
    assert (result["method"], result["metrics"]) == ("auto", None)
    assert result["predictions"] == labelled["predictions"]
    assert "predicted class" in cli.run(*command).stdout


def test_it_says_when_every_clip_gets_one_class(cli, usual):
    assert "every clip got" in cli.run(*usual, "--method=tkrm", "--set=lambda3=1e9").stderr


@pytest.mark.filterwarnings("ignore:y_pred contains classes")
@pytest.mark.parametrize("flags", [["--method=svm"], ["--method=tkrm", "--set=lambda3=1e9"]])
@pytest.mark.parametrize("present", [(0, 1, 2), (1, 2), (0, 2)])
def test_metrics_equal_scikit_learns(cli, files, flags, present):
    features, truth = domain(2, 63, noise=4)
    kept = np.isin(truth, present)
    result = cli.json(*files(domain(1, 36, noise=4), (features[kept], truth[kept])), *flags)
    pair, ours = (truth[kept], labels_of(result)), result["metrics"]
    assert ours["accuracy"] == pytest.approx(metrics.accuracy_score(*pair))
    assert ours["mean_f1"] == pytest.approx(metrics.f1_score(*pair, average="macro"))
    assert ours["uar"] == pytest.approx(metrics.balanced_accuracy_score(*pair))
    assert ours["confusion"] == metrics.confusion_matrix(*pair, labels=range(3)).tolist()


@pytest.mark.parametrize("width", [5, 300])
def test_the_baselines_equal_scikit_learn(cli, files, width):
    source, target = domain(1, 90, width, 6), domain(2, 200, width, 6)
    peers = {"svm": SVC(kernel="linear", tol=1e-7), "1nn": KNeighborsClassifier(1)}
    for method, peer in peers.items():
        ours = labels_of(cli.json(*files(source, target), "--method", method, "--normalize=none"))
        assert ours == peer.fit(*source).predict(target[0]).tolist()


@pytest.mark.parametrize("width", [10, 120])
def test_idsda_equals_the_formula_on_all_features(cli, files, width):
    (source, labels), (target, _) = domain(1, 36, width, 5), domain(2, 45, width, 8)

    def power(x, exponent):
        values, vectors = np.linalg.eigh(np.cov(x.T) + np.eye(width))
        return vectors * values**exponent @ vectors.T

    recoloured = source @ power(source, -0.5) @ power(target, 0.5)
    centres = np.array([recoloured[labels == k].mean(0) for k in range(3)])
    squared = ((target[:, None] - centres) ** 2).sum(2)
    command = files((source, labels), (target, None))
    result = cli.json(*command, "--method=idsda", "--normalize=none")
    assert result["scores"] == pytest.approx(squared.min(1, keepdims=True) - squared, abs=1e-8)
    assert labels_of(result) == squared.argmin(1).tolist()


def test_normalisation_steps_equal_numpy(cli, files):
    steps = {
        "l1": lambda x: x / np.abs(x).sum(1, keepdims=True),
        "sqrt": lambda x: np.sign(x) * np.sqrt(np.abs(x)),
        "scale": lambda x: x * 5 / np.sqrt((x**2).sum(1).mean()),
        "center": lambda x: x - x.mean(0),
        "zscore": lambda x: (x - x.mean(0)) / x.std(0),
    }
    for order in (["center", "sqrt", "l1", "scale"], ["l1", "zscore"]):
        domains = [domain(1, 36), domain(2, 30)]
        ours = cli.json(*files(*domains), "--method=1nn", "--normalize", ",".join(order))
        for name in order:
            domains = [(steps[name](features), labels) for features, labels in domains]
        plain = cli.json(*files(*domains), "--method=1nn")
        assert ours["scores"] == pytest.approx(np.array(plain["scores"]), abs=1e-9)


@pytest.mark.parametrize(
    "names", [(1, 2, 3), (9.0, 2.0, 5.0), ("surprise", "negative", "positive")]
)
@pytest.mark.parametrize("method", ["svm", "tkrm", "idsda"])
def test_what_classes_are_called_does_not_matter(cli, files, method, names):
    domains = [domain(1, 36, noise=5), domain(2, 90, noise=5)]
    plain = labels_of(cli.json(*files(*domains), "--method", method))
    renamed = [(features, np.array(names)[labels]) for features, labels in domains]
    expected = [str(names[label]).removesuffix(".0") for label in plain]
    assert cli.json(*files(*renamed), "--method", method)["predictions"] == expected


def test_label_free_selection_ignores_the_targets_labels(cli, files):
    features, truth = domain(2, 30, noise=4)
    results = [
        cli.json(
            *files(domain(1, 36, noise=4), (features, y)), "--method=sa", "--select=label-free"
        )
        for y in (truth, truth[::-1], None)
    ]
    assert results[0]["settings_tried"] == 29
    assert len({str((it["parameters"], it["predictions"])) for it in results}) == 1


def test_several_sources_are_each_normalised_alone(cli, files, tmp_path):
    first, second = domain(1, 36), domain(3, 24)
    command = [*files(first, domain(2, 30)), "--method=svm", "--normalize=zscore"]
    scores = []
    for factor in (1, 50):
        np.savez(tmp_path / "second.npz", X=factor * (second[0] + 1), y=second[1])
        scores.append(np.array(cli.json(*command, "--source", tmp_path / "second.npz")["scores"]))
    assert scores[0] == pytest.approx(scores[1], abs=1e-5)
    assert scores[0] != pytest.approx(np.array(cli.json(*command)["scores"]), abs=1e-2)
    np.savez(tmp_path / "second.npz", X=second[0], y=second[1] + 5)
    assert "--relabel" in cli.error(*command, "--source", tmp_path / "second.npz")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--method=tkmr", "did you mean `tkrm`"),
        ("--method=tkrm --set=lamda1=2", "did you mean `lambda1`"),
        ("--method=tkrm --set=lambda1=-1", "lambda1 must be"),
        ("--method=tkrm --set=lambda2=nan", "lambda2 must be"),
        ("--method=tkrm --set=lambda2", "KEY=VALUE"),
        ("--method=tkrm --set=kernel=gausian", "did you mean `gaussian`"),
        ("--method=sa --set=dimension=2.5", "whole number"),
        ("--normalize=zcore", "did you mean `zscore`"),
        ("--out=labels.xlsx", "name it .csv"),
        ("--select=oracle", "upper bound"),
    ],
)
def test_bad_usage(cli, usual, flags, message):
    assert message in cli.error(*usual, *flags.split(), status=2)


@pytest.mark.parametrize(
    ("source", "target", "flags", "message"),
    [
        ((domain(1, 36)[0], np.ones(36)), domain(2, 30), "", "only one class"),
        ((domain(1, 36)[0], None), domain(2, 30), "", "--source-labels"),
        (domain(1, 36), (domain(2, 30)[0], np.arange(30) % 4), "", "{0, 1, 2, 3}"),
        (domain(1, 36), domain(2, 30, 41), "", "different widths"),
        (domain(1, 36), domain(2, 2), "--method=idsda", "at least 3 target clips"),
        (domain(1, 36), domain(2, 10), "--method=tkl", "at least 11 target clips"),
        (domain(1, 36), domain(2, 30), "--method=gfk --set=dimension=30", "which is 29 here"),
        (domain(1, 36), domain(2, 30), "--normalize=mirror", "layout"),
        (domain(1, 20_001, 2), domain(2, 30, 2), "--method=tkrm", "--max-samples"),
        # 66 samples of 40 features take 0.00004 GiB with their copy, and their kernels 0.00013.
        (domain(1, 36), domain(2, 30), "--max-memory-gib=0.00003", "--max-memory-gib"),
        (domain(1, 36), domain(2, 30), "--method=tkrm --max-memory-gib=0.0001", "GiB of memory"),
        (
            domain(1, 36),
            domain(2, 30),
            "--method=tkrm --set=kernel=poly --normalize=center",
            "negative inner product",
        ),
    ],
)
def test_bad_data_leaves_no_output(cli, files, tmp_path, source, target, flags, message):
    outputs = ["--out", tmp_path / "out.csv", "--save", tmp_path / "out.model"]
    assert message in cli.error(*files(source, target), *flags.split(), *outputs)
    assert sorted(os.listdir(tmp_path)) == ["source.npz", "target.npz"]


@pytest.mark.parametrize("shape", [(50_000, 50), (150, 49_152)])
def test_idsda_fits_in_a_gibibyte(cli, files, shape):
    command = files(domain(1, *shape), domain(2, *shape))
    assert cli.peak_megabytes(*command, "--method=idsda") < 1024


def test_the_main_job_takes_under_200_megabytes(cli, data):
    source, _, target = sorted((data / "lbptop").glob("*.mat"))
    assert (
        cli.peak_megabytes("adapt", "--source", source, "--target", target, "--method=tkrm") < 200
    )


def test_a_closed_pipe_ends_quietly(cli, usual):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([cli.path, *usual], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


def test_each_listed_method_runs_with_its_listed_defaults(cli, usual):
    methods = cli.json("methods")["methods"]
    assert {"svm", "tkrm", "idsda", "auto"} < {method["name"] for method in methods}
    for method in methods:
        assert method["paper"] in cli.run("methods", method["name"]).stdout
        if method["slow"]:
            continue
        fixed = {
            it["name"]: it["default"] for it in method["parameters"] if not it["shrinks_to_fit"]
        }
        assert cli.json(*usual, "--method", method["name"])["parameters"].items() >= fixed.items()
