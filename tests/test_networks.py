"""The networks through the command and Python, on the public flow images, for a few epochs."""

import json
import pickle
import signal
import subprocess
import time

import cdmer
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from synthetic import XS, XT, YS, YT

NETWORKS = ["ststnet", "off-apexnet", "sssnet"]


@pytest.fixture(scope="module")
def files(flow_files):
    return flow_files[::-1]


@pytest.fixture(scope="module")
def arrays(files):
    source, target = map(np.load, files)
    return source["X"], source["y"], target["X"]


def adapt(cli, files, method, *flags, **parameters):
    settings = [f"--set={name}={value}" for name, value in parameters.items()]
    inputs = ["--source", files[0], "--target", files[1]]
    return cli.json("adapt", *inputs, "--method", method, *settings, *flags)


def test_ststnet_at_its_defaults_scores_as_in_pytorch(cli, files):
    # PyTorch's mean over five seeds.
    assert adapt(cli, files, "ststnet")["metrics"]["mean_f1"] == pytest.approx(0.81, abs=0.05)


@pytest.mark.parametrize(
    ("method", "kind"), [*zip(NETWORKS, ["adversarial", "mmd", "none"], strict=True)]
)
def test_the_command_python_and_a_saved_model_agree(cli, files, arrays, tmp_path, method, kind):
    parameters, path = {"adapt": kind, "epochs": 3, "rate": 1e-3, "seed": 4}, tmp_path / "net.model"
    adapted = adapt(cli, files, method, "--save", path, "--threads=1", **parameters)
    assert len(set(adapted["predictions"])) > 1
    assert_allclose(cli.json("predict", "--model", path, files[1])["scores"], adapted["scores"])
    fitted = cdmer.METHODS[method](**parameters).fit(*arrays)
    for model in (fitted, cdmer.load_model(path), pickle.loads(pickle.dumps(fitted))):
        assert type(model) is cdmer.METHODS[method]
        assert_allclose(model.predict_proba(arrays[2]), adapted["scores"])


def test_a_network_that_does_not_adapt_is_an_ordinary_classifier(arrays, tmp_path):
    X, y, target = arrays
    search = GridSearchCV(cdmer.STSTNet(epochs=10), {"rate": [1e-9, 3e-3]}, cv=2).fit(X, y)
    assert search.best_params_ == {"rate": 3e-3}
    search.best_estimator_.save(tmp_path / "net.model")
    assert_array_equal(
        search.predict(target), clone(search.best_estimator_).fit(*arrays).transduction_
    )


def test_the_oracle_takes_the_best_epoch(cli, files):
    row = "--methods=ststnet:epochs=8:rate=0.01"
    results = cli.json("benchmark", *files, row, "--tasks=smic:casme2", "--select=default,oracle")
    last, best = results["results"]
    by_epoch = [
        adapt(cli, files, "ststnet", epochs=it, rate=0.01)["metrics"]["mean_f1"]
        for it in range(1, 9)
    ]
    assert (last["metrics"]["mean_f1"], last["upper_bound"]) == (by_epoch[-1], False)
    assert (best["metrics"]["mean_f1"], best["upper_bound"]) == (max(by_epoch), True)
    assert best["parameters"]["stop"] == np.argmax(by_epoch) + 1


@pytest.mark.parametrize("protocol", ["loso", "composite", "holdout"])
def test_a_network_adapts_under_every_protocol(cli, files, protocol):
    row = "--methods=ststnet:epochs=1:adapt=mmd"
    results = cli.json("benchmark", *files, row, "--protocol", protocol)["results"]
    assert {cell["status"] for cell in results} == {"done"}


def test_simulated_faces_are_a_further_source(cli, files):
    alone, both = (
        adapt(cli, files, "ststnet", *flags, epochs=5, rate=1e-3)
        for flags in ([], ["--source=simulated"])
    )
    assert both["scores"] != alone["scores"]
    assert both["metrics"]["mean_f1"] > 0.6


def test_a_benchmark_runs_a_network_only_when_it_is_named(cli, files):
    rows = {
        cell["method"] for cell in cli.json("benchmark", *files, "--tasks=smic:casme2")["results"]
    }
    assert set(cdmer.METHODS) - rows == set(NETWORKS)


def test_on_other_features_a_network_is_not_applicable():
    with pytest.raises(ValueError, match="takes images of optical flow"):
        cdmer.SSSNet().fit(XS, YS, XT)
    results = cdmer.benchmark({"a": (XS, YS), "b": (XT, YT)}, ["svm", "sssnet"], tasks="a:b")
    assert [cell["status"] for cell in results] == ["done", "not-applicable"]


def test_an_interrupted_run_resumes_by_fold(cli, files, tmp_path):
    run = ["benchmark", files[0], "--protocol=loso", "--methods=ststnet:epochs=15", "--threads=1"]
    out = ["--out", tmp_path / "out"]
    process = subprocess.Popen([cli.path, *run, *out])
    while process.poll() is None and len(list(tmp_path.glob("out/cells/*.json"))) < 3:
        time.sleep(0.001)
    process.send_signal(signal.SIGINT)
    assert process.wait() != 0
    # A changed label shows which fold was read back, and not trained again.
    fold = min(tmp_path.glob("out/cells/*.json"), key=lambda path: path.stat().st_mtime_ns)
    stored = json.loads(fold.read_text())
    stored[0]["labels"][0] = (stored[0]["labels"][0] + 1) % 3
    fold.write_text(json.dumps(stored))
    resumed, whole = (cli.json(*run, *flags)["results"][0]["predictions"] for flags in (out, []))
    assert np.sum(np.array(resumed) != whole) == 1
    assert len(list(tmp_path.glob("out/cells/*.json"))) == 1
