"""Every method at its defaults, on the public features."""

import cdmer
import numpy as np
import pytest
from quick_methods import QUICK


@pytest.fixture(scope="module")
def flow(flow_files):
    return [np.load(file) for file in flow_files]


@pytest.mark.parametrize("method", QUICK)
def test_a_method_works_on_flow_in_any_unit(cli, flow, tmp_path, method):
    def adapt(source, target, factor):
        for name, domain in (("source", source), ("target", target)):
            np.savez(tmp_path / name, X=domain["X"] * factor, y=domain["y"])
        files = ["--source", tmp_path / "source.npz", "--target", tmp_path / "target.npz"]
        return cli.json("adapt", *files, "--method", method)

    results = [adapt(*flow, 1.0), adapt(*flow[::-1], 1.0)]
    assert np.mean([result["metrics"]["mean_f1"] for result in results]) >= 0.55
    assert adapt(*flow, 1000.0)["predictions"] == results[0]["predictions"]


def lbptop(data, name):
    return data / "lbptop" / f"CrossCorpus_LBPTOP_R3P8_{name}_112by112.mat"


def test_rstr_works_at_its_defaults(cli, data):
    pairs = [("CASME2", "SMIC_VIS"), ("CASME2", "SMIC_NIR")]
    scores = [
        cli.json("adapt", "--source", lbptop(data, a), "--target", lbptop(data, b), "--method=rstr")
        for a, b in pairs + [pair[::-1] for pair in pairs]
    ]
    assert np.mean([result["metrics"]["mean_f1"] for result in scores]) >= 0.42


def test_nearly_one_class_gets_a_note(cli, data):
    files = ["--source", lbptop(data, "CASME2"), "--target", lbptop(data, "SMIC_NIR")]
    assert "68 of 71 clips got the class" in cli.run("adapt", *files, "--method=tgsr").stderr
    assert "got the class" not in cli.run("adapt", *files, "--method=svm").stderr


def test_each_fold_is_rescaled_by_its_own_training_clips(cli, data, flow):
    X, y, subjects = flow[0]["X"].astype(float), flow[0]["y"], flow[0]["subject"]
    run = ["benchmark", data / "flow" / "casme2.npz", "--protocol=loso", "--methods=svm"]
    (cell,) = cli.json(*run)["results"]
    expected = np.empty_like(y)
    for held in (subjects == subject for subject in np.unique(subjects)):
        scaled = X * np.sqrt(4.7 / X[~held].var(0).sum())
        model = cdmer.SVM(normalize="none").fit(scaled[~held], y[~held])
        expected[held] = model.predict(scaled[held])
    assert cell["predictions"] == expected.tolist()
