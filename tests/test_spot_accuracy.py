"""What `spot` finds in real footage, and how it labels that."""

import cdmer
import pytest

from bench.disturbances import DISTURBANCES
from bench.recordings import MAN, WOMAN, cut_list
from bench.spotting_footage import (
    BLINKING,
    STRONG,
    WEAK,
    WEBCAM,
    about_face,
    encode,
    events,
    f1,
    frames,
    right_labels,
)

pytestmark = pytest.mark.usefixtures("data", "models")


def spotted(cli, folder, rest, pictures, *options):
    video = encode(folder / "footage.mp4", about_face(rest, pictures), *options)
    return cli.json("spot", video)["events"]


@pytest.mark.parametrize(("peaks", "least"), [(STRONG, 0.92), (WEAK, 0.65)])
def test_measured_flow_on_a_real_face_is_found(cli, flow_files, tmp_path, peaks, least):
    truths = events(WEBCAM, 45, peaks, seed=7)
    found = spotted(cli, tmp_path, WEBCAM, frames(WEBCAM, 45, truths))
    assert f1([(event["onset"], event["offset"]) for event in found], truths) >= least
    assert right_labels(found, truths) > 0.5
    assert not any(event["flags"] for event in found)


@pytest.mark.parametrize("rest", [WEBCAM, BLINKING], ids=["swaying", "blinking"])
def test_a_face_at_rest_gives_no_events(cli, tmp_path, rest):
    assert spotted(cli, tmp_path, rest, frames(rest, 12, [])) == []


@pytest.mark.parametrize("name", ["light", "eyes", "key frames"])
def test_disturbances_are_no_events(cli, tmp_path, name):
    disturb, options = DISTURBANCES[name]
    assert spotted(cli, tmp_path, WEBCAM, disturb(WEBCAM, frames(WEBCAM, 10, [])), *options) == []


def test_the_smile_is_positive_with_unit_12(cli):
    [smile] = cli.json("spot", MAN)["events"]
    assert 13 <= smile["onset"] <= 19 and smile["offset"] >= 68 and smile["kind"] == "macro"
    assert smile["label"] == "positive" and smile["probability"] > 0.6 and 12 in smile["units"]


def test_nothing_under_the_hand_is_labelled(cli):
    """Her hand is over her face from about frame 58 to frame 228, and then she smiles."""
    result = cli.json("spot", WOMAN)
    under = [event for event in result["events"] if event["onset"] < 228 and event["offset"] > 58]
    assert under and all("occlusion" in event["flags"] for event in under)
    assert all(event["label"] is None and event["probability"] is None for event in under)
    [covered] = [gap for gap in result["unmeasured"] if gap["reason"] == "covered"]
    assert abs(covered["onset"] - 58) < 12 and abs(covered["offset"] - 228) < 12
    assert "positive" in [event["label"] for event in result["events"] if event["onset"] > 228]


def test_labels_can_come_from_the_users_own_source_or_model(cli, tmp_path):
    cuts = cut_list(tmp_path / "cuts.csv", MAN, [(a, a + 14) for a in (13, 14, 15, 40, 44, 48)])
    labels = ["label", *["grin"] * 3, *["calm"] * 3]
    rows = zip(cuts.read_text().splitlines(), labels, strict=True)
    cuts.write_text("".join(f"{row},{label}\n" for row, label in rows))
    source, model = tmp_path / "source.npz", tmp_path / "own.model"
    cli.run("extract", cuts, "--descriptor", "flow", "--out", source)
    cli.run("adapt", "--source", source, "--target", source, "--method", "svm", "--save", model)
    [smile] = cli.json("spot", MAN, "--model", model)["events"]
    assert smile["label"] == "grin" and 12 in smile["units"]
    [smile] = cdmer.spot(MAN, source=source, relabel="grin=glad").events
    assert smile["label"] == "glad"
    assert "no source" in cli.error("spot", MAN, "--model", model, "--source", source, status=2)


def test_only_features_that_can_be_made_serve_as_a_source(cli, data):
    published = data / "lbptop" / "CrossCorpus_LBPTOP_R3P8_CASME2_112by112.mat"
    [smile] = cli.json("spot", MAN, "--source", published)["events"]
    assert smile["label"] in ("1", "2", "3")
    surf = data / "office-caltech" / "dslr_SURF_L10.mat"
    assert "from elsewhere" in cli.error("spot", MAN, "--source", surf)
