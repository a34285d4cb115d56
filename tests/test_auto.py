"""`auto` on the data that it was developed on. These guard against regressions, no more."""

import pytest

from bench import accuracy
from bench.plain_auto import plain_auto
from bench.tasks import Task


@pytest.mark.parametrize(
    ("family", "metric", "least"),
    [
        ("four", "mean_f1", 65),
        ("flow", "mean_f1", 72.2),
        ("cameras", "mean_f1", 69.8),
        ("office", "accuracy", 48.5),
    ],
)
def test_with_no_flags(data, baseline, family, metric, least):
    assert accuracy.mean_score(accuracy.families()[family], metric) >= least


@pytest.mark.parametrize("keys", accuracy.FOUR)
def test_it_equals_the_plain_version(data, baseline, keys):
    task = Task.lbp_top(keys)
    labels = [int(label) - 1 for label in accuracy.adapt(task.paths)["predictions"]]
    assert labels == plain_auto(task.source, task.labels, task.target).tolist()


def test_small_and_skewed_targets_do_no_worse_than_the_svm(data, baseline):
    scores = accuracy.small_targets(seeds=3)
    assert len(scores) == 6
    assert all(auto >= svm for auto, svm in scores.values()), scores
