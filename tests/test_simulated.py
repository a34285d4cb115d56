"""Simulated faces as a source, and the label `none`."""

import csv
import json

import cdmer
import cv2
import numpy as np
import pytest
import trees

from bench import accuracy, footage

EMOTIONS = ["negative", "positive", "surprise"]


@pytest.fixture(scope="module")
def flow(flow_files):
    return flow_files


@pytest.fixture(scope="module")
def clips(data, tmp_path_factory):
    """Crops of a real face: four in which the skin is still, and one whose brows rise."""
    root, random = tmp_path_factory.mktemp("clips"), np.random.default_rng(0)
    face = footage.face_frames("single_face.mp4", 112, 112)[0]
    y, x = np.mgrid[:112, :112]
    brows = np.zeros((112, 112, 2))
    brows[..., 1] = -2 * np.exp(-(((y - 14) / 13) ** 2) - ((x - 56) / 45) ** 4)
    lids = np.zeros((112, 112, 2))
    lids[..., 1] = 2.5 * np.exp(-(((y - 34) / 4) ** 2) - ((np.abs(x - 54) - 25) / 9) ** 2)
    shares = np.sin(np.linspace(0, np.pi, 15)) ** 2
    turns = [cv2.getRotationMatrix2D((56, 140), angle, 1) for angle in shares]
    made = {
        "blink": [footage.moved(face, share * lids).clip(0, 255).round() for share in shares],
        "identical": [face] * 15,
        "noise": footage.with_noise(np.array([face] * 15), 3, random),
        "sway": [cv2.warpAffine(face, it, (112, 112), None, cv2.INTER_CUBIC, 1) for it in turns],
        "z-brows": [footage.moved(face, share * brows).clip(0, 255).round() for share in shares],
    }
    for name, frames in made.items():
        trees.write_clip(root / name, np.uint8(frames), "reg_{}.bmp")
    return root


def test_predict_needs_no_model_and_a_still_face_is_none(cli, clips):
    result = cli.json("predict", clips)
    assert result["predictions"] == [*["none"] * 4, "surprise"]
    assert result["built_in"] and result["classes"] == EMOTIONS


def test_none_holds_for_any_method_model_and_feature_file(cli, clips, tmp_path):
    features, model, out = (tmp_path / name for name in ("x.npz", "m.model", "out.csv"))
    cli.run("extract", clips, "--descriptor=higo-top", "--out", features)
    flags = ["--method=svm", "--save", model, "--out", out]
    text = cli.run("adapt", "--target", features, *flags).stdout
    assert "simulated faces" in text and "z-brows" in text
    labels = [row["label"] for row in csv.DictReader(out.open())]
    assert labels[:4] == ["none"] * 4 and labels[4] in EMOTIONS
    assert cli.json("predict", "--model", model, clips)["predictions"] == labels
    assert cdmer.load(features).still.tolist() == [*[True] * 4, False]

    def scored(*truth):
        np.save(tmp_path / "y.npy", truth)
        flags = ["--target", features, "--target-labels", tmp_path / "y.npy", "--trust-inputs"]
        return cli.json("adapt", "--method=svm", *flags)

    result = scored(*labels)
    assert result["scored_classes"] == [*EMOTIONS, "none"] and result["metrics"]["accuracy"] == 1
    result = scored(*(EMOTIONS[np.argmax(row)] for row in result["scores"]))
    assert result["predictions"] == labels and result["metrics"]["accuracy"] == 1


def test_real_video_that_measured_flow_moves(flow_files, models):
    moved, at_rest = accuracy.on_video("neutral_webcam.mp4", 10, averaged=3)
    assert moved >= 85 and at_rest >= 90


def test_no_source_is_the_simulated_one_on_any_threads(cli, flow):
    alone = cli.json("adapt", "--target", flow[0], "--threads=1")
    named = cli.json("adapt", "--source", "simulated", "--target", flow[0])
    assert alone["simulated"] and alone["scores"] == named["scores"]
    assert "--source" in cli.error("adapt", "--target", flow[0], "--set=simulated=no", status=2)


def test_features_with_no_layout_cannot_be_simulated(cli, data):
    target = data / "office-caltech" / "dslr_SURF_L10.mat"
    assert "layout is not known" in cli.error("adapt", "--target", target)


def test_the_names_of_the_classes_do_not_matter(flow):
    source, target = cdmer.load(*flow)
    names = {"negative": "悲", "positive": "glad", "surprise": "7"}
    fits = [
        cdmer.Auto().fit(source.X, y, target.X) for y in (source.y, [*map(names.get, source.y)])
    ]
    assert [names[it] for it in fits[0].transduction_] == fits[1].transduction_.tolist()


@pytest.mark.parametrize(
    "arrange",
    [
        lambda images: images / 255,
        lambda images: images[..., ::-1],
        lambda images: images.transpose(0, 3, 1, 2),
        lambda images: images.transpose(0, 3, 2, 1),
    ],
    ids=["shares", "OpenCV", "PyTorch", "MATLAB"],
)
def test_flow_images_are_recognised_as_programs_store_them(flow, arrange):
    def labels(images):
        rows = images.reshape(len(images), -1)
        source = cdmer.simulated(rows)
        return cdmer.Auto().fit(source.X, source.y, rows).transduction_

    images = np.load(flow[0])["X"].reshape(-1, 28, 28, 3).astype(float)
    assert labels(arrange(images)).tolist() == labels(images).tolist()


def test_photographs_and_noise_are_no_flow_images(data):
    photographs = footage.face_frames("WolfgangLanger_Pexels.mp4", 28, 28, grey=False)
    for images in (photographs, np.random.default_rng(0).integers(256, size=photographs.shape)):
        with pytest.raises(ValueError, match="layout is not known"):
            cdmer.simulated(images.reshape(len(images), -1))


def test_every_table_marks_the_cells_that_used_simulated_faces(cli, flow, tmp_path):
    cli.run("benchmark", "simulated", *flow, "--methods=auto,svm", "--out", tmp_path)
    results = json.loads((tmp_path / "results.json").read_text())
    assert {task["target"] for task in results["tasks"]} == {"casme2", "smic"}
    for cell in [*results["results"], *csv.DictReader((tmp_path / "results.csv").open())]:
        expected = cell["method"] == "auto" or cell["source"] == "simulated"
        assert str(cell["simulated"]).lower() == str(expected).lower()
    means = {(mean["group"], mean["method"]): mean["simulated"] for mean in results["means"]}
    assert means["cross-database", "auto"] and not means["cross-database", "svm"]
    for name in ("tables.md", "tables.tex", "report.html"):
        assert "learnt from simulated faces" in (tmp_path / name).read_text()
    off = cli.run("benchmark", *flow, "--methods=auto", "--set=simulated=no").stdout
    assert "simulated faces" not in off
    assert "source only" in cli.error("benchmark", "simulated", *flow, "--protocol=loso", status=2)


def test_flow_images_do_not_mix_with_our_own_flow(cli, clips, flow, tmp_path):
    cli.run("extract", clips, "--descriptor=flow", "--out", tmp_path / "own.npz")
    assert "same way" in cli.error("adapt", "--source", flow[0], "--target", tmp_path / "own.npz")
