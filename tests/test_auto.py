"""`auto` on the data that it was developed on. These guard against regressions, no more."""

import numpy as np
import pytest

from bench import accuracy
from bench.peers.auto import plain_auto

pytestmark = pytest.mark.usefixtures("data")


@pytest.mark.parametrize(
    ("family", "least"),
    [
        ("four", 75),
        ("cameras", 77),
        ("flow", 78),
        ("no source", 69),
        ("no source, flow", 75),
        ("office", 49),
        ("coil", 85),
    ],
)
def test_with_no_options(request, family, least):
    if "flow" in family:
        request.getfixturevalue("flow_files")
    assert np.mean(accuracy.scores(family)) >= least


@pytest.mark.parametrize(("task", "without"), [("CV", ""), ("NC", "simulated"), ("-N", "")])
def test_it_equals_the_plain_version(task, without):
    target = accuracy.database(task[1])[0]
    drawn, emotions = accuracy.simulated(target)
    real = None if task[0] == "-" else accuracy.database(task[0])
    fit = accuracy.fitted(task[0], target, simulated="no" if without else "yes")
    plain = plain_auto(real, (np.asarray(drawn), emotions), target, without)
    assert fit.transduction_.tolist() == plain.tolist()
    assert fit.simulated_ == (not without)


def test_small_and_skewed_targets():
    scores = accuracy.small_targets(seeds=1, tasks=["VC"])
    first_recipe = [61.3, 62.7, 64.4, 66.2, 62.1, 57.0]
    assert all(now >= then for now, then in zip(scores.values(), first_recipe, strict=True)), scores
    assert accuracy.negatives_alone() >= 55


def test_classes_that_are_no_movements_lose_at_most_a_point(flow_files):
    taught, alone = accuracy.unrelated_classes(seeds=4)
    assert 45 < alone < 99 and taught >= alone - 1


@pytest.mark.parametrize("crop", [(3, 1), (1.5, 0.75)])
def test_another_crop_is_found_without_labels(flow_files, crop):
    fit = accuracy.fitted("-", accuracy.recropped("s", *crop))
    assert "crop" in fit.account_
    assert accuracy.mean_f1(accuracy.database("s")[1], fit.transduction_) >= 62
