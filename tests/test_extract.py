"""`extract`: frames in, feature files out, and what it does with bad clips."""

import json
import struct

import cv2
import numpy as np
import pandas as pd
import pytest
import scipy.io
from PIL import Image
from trees import SMALL, features, noise, write_clip

from bench.footage import FACES, face_frames
from bench.peers.descriptors import lbp_top, tim


def moved_mass(ours, theirs):
    return np.abs(ours - theirs).sum() / theirs.sum()


@pytest.mark.parametrize(
    ("preset", "radius", "grids"), [("tkrm", 3, (1, 2, 4, 8)), ("idsda", 2, (8,))]
)
def test_real_faces_match_the_reference(cli, data, tmp_path, preset, radius, grids):
    clips = [face_frames(video, 112, 112)[:length] for video in FACES for length in (4, 16, 72)]
    for index, clip in enumerate(clips):
        write_clip(tmp_path / "clips" / str(index), clip, "reg_{}.bmp")
    found = features(cli, tmp_path / "clips", tmp_path, "--preset", preset)["X"]
    for ours, clip in zip(found, clips, strict=True):
        assert moved_mass(ours, lbp_top(tim(clip, 16), radius, grids)) < 1e-4


@pytest.mark.parametrize("extension", ["png", "bmp", "jpg"])
def test_colour_frames_give_the_grey_of_opencv(cli, tmp_path, extension):
    frames = np.stack([noise(seed) for seed in range(3)], axis=-1)
    colour = write_clip(tmp_path / "clips" / "colour", frames, "reg_{}." + extension)
    if extension == "jpg":
        grey = [cv2.imread(colour / f"reg_{n}.jpg", cv2.IMREAD_GRAYSCALE) for n in range(1, 9)]
    else:
        grey = [cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY) for frame in frames]
    write_clip(tmp_path / "clips" / "grey", grey)
    ours, theirs = features(cli, tmp_path / "clips", tmp_path, *SMALL)["X"]
    # JPEG decoders may differ by one grey level.
    assert moved_mass(ours, theirs) <= (0.02 if extension == "jpg" else 0)


def test_frames_are_turned_upright(cli, tmp_path):
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[0x0112] = orientation
        folder = tmp_path / "tagged" / str(orientation)
        folder.mkdir(parents=True)
        for number, frame in enumerate(noise(0, 4, 24, 32)):
            Image.fromarray(frame).save(folder / f"reg_{number}.png", exif=exif)
        upright = [cv2.imread(folder / f"reg_{n}.png", cv2.IMREAD_GRAYSCALE) for n in range(4)]
        write_clip(tmp_path / "upright" / str(orientation), upright)
    ours, theirs = (features(cli, tmp_path / n, tmp_path, *SMALL) for n in ("tagged", "upright"))
    np.testing.assert_array_equal(ours["X"], theirs["X"])


def test_gaps_are_filled_and_steady_steps_are_no_gaps(cli, tmp_path):
    frames = noise(0) // 2 * 2
    frames[3] = frames[2] // 2 + frames[4] // 2
    write_clip(tmp_path / "clips" / "whole", frames)
    (write_clip(tmp_path / "clips" / "gap", frames) / "reg_img4.png").unlink()
    write_clip(tmp_path / "clips" / "tenths", frames, "reg_{}_cam2.png", range(0, 80, 10))
    found = features(cli, tmp_path / "clips", tmp_path, *SMALL)["X"]
    assert (found == found[0]).all()


@pytest.fixture
def clips(tmp_path):
    for seed in range(6):
        write_clip(tmp_path / "clips" / "ab"[seed % 2] / f"good{seed}", noise(seed, 5 + seed))
    return tmp_path / "clips"


def test_all_formats_and_thread_counts_agree(cli, clips, tmp_path):
    found = features(cli, clips, tmp_path, "--threads", 1, *SMALL)
    for name in ("f.mat", "f.csv"):
        cli.run("extract", clips, "--out", tmp_path / name, "--threads", 3, *SMALL)
    np.testing.assert_array_equal(scipy.io.loadmat(tmp_path / "f.mat")["X"], found["X"])
    table = pd.read_csv(tmp_path / "f.csv")
    np.testing.assert_allclose(table.select_dtypes("number"), found["X"], atol=1e-15)
    report = cli.json("check", tmp_path / "f.mat")
    assert report["classes"] == {"a": 3, "b": 3}
    assert report["extraction"]["settings"]["grids"] == "1,2"


def test_bad_clips_are_all_listed_or_all_skipped(cli, clips, tmp_path):
    good = features(cli, clips, tmp_path, *SMALL)
    for extension in ("jpg", "png", "bmp"):
        clip = write_clip(clips / "a" / f"cut-{extension}", noise(0), "reg_{}." + extension)
        frame = clip / f"reg_5.{extension}"
        frame.write_bytes(frame.read_bytes()[:-40])
    (write_clip(clips / "a" / "text", noise(0)) / "reg_img2.png").write_text("no image")
    (clips / "b" / "empty").mkdir()
    write_clip(clips / "b" / "single", noise(0, 1))
    write_clip(clips / "b" / "sizes", [*noise(0), *noise(0, 1, 25)])
    write_clip(write_clip(clips / "b" / "twice", noise(0)), noise(0, 1), "reg_img{:02}.png")
    write_clip(clips / "b" / "vast", noise(0, 3), numbers=[1, 2, 10**18])
    frame = write_clip(clips / "b" / "wide", noise(0), "reg_{}.bmp") / "reg_1.bmp"
    header = frame.read_bytes()
    frame.write_bytes(header[:18] + struct.pack("<ii", 20_000, 20_000) + header[26:])
    bad = ["a/cut-bmp", "a/cut-jpg", "a/cut-png", "a/text", "b/empty", "b/single", "b/sizes"]
    bad += ["b/twice", "b/vast", "b/wide"]

    message = cli.error("extract", clips, "--out", tmp_path / "none.npz", *SMALL)
    assert [line.split(":")[0].strip() for line in message.splitlines()[1:]] == bad
    assert "--max-frames" in message and "--max-megapixels" in message
    assert not (tmp_path / "none.npz").exists()
    report = json.loads(cli.run("check", clips, "--json", status=1).stdout)
    assert [clip["clip"] for clip in report["bad"]] == bad

    kept = features(cli, clips, tmp_path, "--skip-bad", *SMALL)
    for name in ("X", "y", "clip"):
        np.testing.assert_array_equal(kept[name], good[name])
    skipped = cli.json("check", tmp_path / "features.npz")["extraction"]["skipped"]
    assert [clip["clip"] for clip in skipped] == bad


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--descriptor", "lbptop"], "did you mean `lbp-top`"),
        (["--set", "raduis=2"], "did you mean `radius`"),
        (["--set", "radius=8"], "needs 17 frames"),
        (["--set", "radius=1.5"], "whole"),
        (["--set", "grids=40"], "leaves a block empty"),
        (["--set", "neighbours=6"], "choose from: 4, 8"),
        (["--preset", "tkmr"], "did you mean `tkrm`"),
        (["--label-set", "mgec"], "did you mean `megc`"),
    ],
)
def test_bad_settings_are_refused(cli, clips, tmp_path, options, cause):
    assert cause in cli.error("extract", clips, "--out", tmp_path / "f.npz", *options, status=2)


def test_outputs_are_checked_first(cli, clips, tmp_path):
    assert ".npz" in cli.error("extract", "absent", "--out", tmp_path / "f.bin", status=2)
    out = ["--out", tmp_path / "f.npz"]
    assert "outside" in cli.error("extract", clips, *out, "--preview", clips / "new", status=2)
    assert "--max-feature-gib" in cli.error("extract", clips, *out, "--max-feature-gib", 1e-6)
