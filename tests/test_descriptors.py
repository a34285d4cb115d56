"""Flow and joined descriptors, on real faces that known, synthetic motions have moved."""

import json
import re

import cv2
import numpy as np
import pytest
from trees import features, write_clip

from bench.apex_trials import trial
from bench.footage import (
    FACES,
    dense_flow,
    end_point_error,
    face_frames,
    moved,
    opencv_flow,
    warped_pairs,
    with_noise,
)
from bench.recordings import cut_list

Y, X = np.mgrid[:112, :112] - 55.5
INSIDE = np.s_[16:-16, 16:-16]


def field(u, v):
    return np.stack(np.broadcast_arrays(u, v, X)[:2], axis=-1)


def bump(x, y):
    return np.exp(-((X - x) ** 2 + (Y - y) ** 2) / (2 * 10**2))


BROWS = field(0, -bump(-22, -32) - bump(22, -32))


def head(share):
    """A shift, a turn of 2° and a growth of 2%."""
    return share * field(3.3 + 0.02 * X - 0.035 * Y, -2.4 + 0.02 * Y + 0.035 * X)


@pytest.fixture(scope="module", params=FACES)
def face(request, data):
    return face_frames(request.param, 112, 112)[0]


def noisy(frames):
    return with_noise(np.array(frames), 2, np.random.default_rng(0))


def describe(cli, folder, clips, descriptor="flow"):
    for index, clip in enumerate(clips):
        write_clip(folder / "clips" / str(index), clip, "reg_{}.bmp")
    return features(cli, folder / "clips", folder, "--descriptor", descriptor)["X"]


def peak(row):
    return np.linalg.norm(row.reshape(-1, 3)[:, :2], axis=1).max()


@pytest.mark.parametrize("pixels", [0.2, 1.5, 5])
def test_the_error_is_no_worse_than_opencvs(data, pixels):
    clips, truth = warped_pairs(112, pixels, 2, seed=50)
    ours = end_point_error(dense_flow(clips, head="keep"), truth)
    assert ours <= end_point_error(opencv_flow(clips), truth)


@pytest.mark.parametrize(
    ("motion", "strain"),
    [
        (field(1.5, -0.5), 0),
        (field(0.04 * Y, 0), 0.04 / np.sqrt(2)),
        (field(0.03 * X, -0.04 * Y), 0.05),
        (field(-0.03 * Y, 0.03 * X), 0),
    ],
    ids=["shift", "shear", "stretch", "turn"],
)
def test_known_motions_give_u_v_and_strain(face, motion, strain):
    clip = np.array([face, moved(face, motion).round().clip(0, 255)], np.uint8)
    flow = dense_flow(clip[None], head="keep")[0][INSIDE]
    assert end_point_error(flow, motion[INSIDE]) < 0.06
    assert flow[..., 2].mean() == pytest.approx(strain, abs=0.01)


def test_the_head_and_the_light_are_taken_out(cli, face, tmp_path):
    rest = moved(face, head(1))
    raised = moved(face, 1.5 * BROWS)
    lasts = [face, moved(face, head(2.5)), 0.93 * rest + 4, raised, moved(raised, head(1))]
    rows = describe(cli, tmp_path, [noisy([face, last]) for last in lasts])
    for still in rows[:3]:
        assert peak(still) < 0.3
        assert np.linalg.norm(still) < 0.3 * np.linalg.norm(rows[3])
    truth = cv2.resize(BROWS, (28, 28), interpolation=cv2.INTER_AREA)
    for row in rows[3:]:
        assert peak(row) == pytest.approx(1)
        flow = row.reshape(28, 28, 3)[..., :2]
        assert np.corrcoef(flow.ravel(), truth.ravel())[0, 1] > 0.85
        assert np.abs(flow[16:]).mean() < 0.03


@pytest.mark.parametrize(("length", "apex", "pixels"), [(9, 3, 1), (41, 13, 0.5), (60, 41, 1.5)])
def test_the_apex_is_found_while_the_head_drifts(cli, face, tmp_path, length, apex, pixels):
    phases = np.interp(np.arange(length), [0, apex, length - 1], [0, np.pi / 2, np.pi])
    clip = noisy(
        [
            moved(face, pixels * np.sin(phase) ** 2 * BROWS + head(index / length))
            for index, phase in enumerate(phases)
        ]
    )
    write_clip(tmp_path / "clip", clip, "reg_{}.bmp", range(length))
    rows = ["clip,unknown,\n"] + [f"clip{n},{n},{n}\n" for n in range(1, length)]
    for n in range(1, length):
        (tmp_path / f"clip{n}").symlink_to("clip")
    (tmp_path / "list.csv").write_text("path,clip,apex\n" + "".join(rows))
    found, *given = features(cli, tmp_path / "list.csv", tmp_path, "--descriptor", "flow")["X"]
    distances = np.linalg.norm(given - found, axis=1)
    assert abs(1 + distances.argmin() - apex) <= 2
    assert distances.min() < 0.1 * np.linalg.norm(found) < distances[0]


def found_and_given(cli, folder, clips, apexes):
    """Each clip's flow with no apex given, and with the true one."""
    rows = []
    for index, (clip, apex) in enumerate(zip(clips, apexes, strict=True)):
        write_clip(folder / f"found{index}", clip, "reg_{}.bmp", range(len(clip)))
        (folder / f"given{index}").symlink_to(f"found{index}")
        rows += [f"found{index},found{index},\n", f"given{index},given{index},{apex}\n"]
    (folder / "list.csv").write_text("path,clip,apex\n" + "".join(rows))
    flows = features(cli, folder / "list.csv", folder, "--descriptor", "flow")["X"]
    return zip(flows[::2], flows[1::2], strict=True)


def test_the_apex_is_found_through_drift_noise_light_and_a_blink(cli, flow_files, tmp_path):
    trials = [trial(seed) for seed in range(1000, 1060)]
    pairs = found_and_given(cli, tmp_path, [t.frames for t in trials], [t.apex for t in trials])
    assert np.mean([np.corrcoef(pair)[0, 1] >= 0.9 for pair in pairs]) >= 0.95


@pytest.mark.parametrize("blur", [1.5, 3])
def test_a_drift_does_not_hide_a_patch_of_noise_that_sinks(cli, tmp_path, blur):
    texture = cv2.GaussianBlur(np.random.default_rng(0).normal(size=(224, 224)), (0, 0), blur)
    texture = 128 + 40 * texture / texture.std()
    y, x = np.mgrid[:224, :224].astype(np.float32)
    patch = np.exp(-((x - 112) ** 2 + (y - 70) ** 2) / (2 * 18**2))

    def frame(share, drift):
        sunk = y - np.float32(np.sin(np.pi * share)) * patch
        across = x - np.float32(drift * share)
        return cv2.remap(texture, across, sunk, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT)

    shares = np.linspace(0, 1, 21)
    clips = [[frame(share, drift) for share in shares] for drift in (0, 0.5, 1.5, 4)]
    clips = np.array(clips).round().clip(0, 255).astype(np.uint8)
    for found, given in found_and_given(cli, tmp_path, clips, [10] * len(clips)):
        assert peak(found) > max(0.4, 0.9 * peak(given))
        assert np.corrcoef(found, given)[0, 1] > 0.97


def test_a_light_from_one_side_is_no_motion(cli, face, tmp_path):
    lit = face * (0.95 + 0.1 * X / 56 - 0.05 * Y / 56)
    assert peak(describe(cli, tmp_path, [noisy([face, lit])])[0]) < 0.3


def test_only_the_face_counts_in_aligned_video(cli, data, models, tmp_path):
    """The man's head sways, so the room behind him moves more than any part of his face."""
    cuts = [(start, start + 20) for start in (1, 25, 50, 80)]
    cuts = cut_list(tmp_path / "cuts.csv", data / "video" / "neutral_webcam.mp4", cuts)
    flows = features(cli, cuts, tmp_path, "--descriptor", "flow")["X"].reshape(-1, 28, 28, 3)
    for lengths in np.linalg.norm(flows[..., :2], axis=-1):
        corners = np.hstack([lengths[-5:, :4], lengths[-5:, -4:]])
        assert corners.max() < 0.1 and lengths.max() < 0.9


def test_flow_of_an_earlier_revision_is_not_mixed_in(cli, face, tmp_path):
    for label in ("up", "down"):
        write_clip(tmp_path / "clips" / label / "1", noisy([face, moved(face, BROWS)]))
    new = features(cli, tmp_path / "clips", tmp_path, "--descriptor", "flow")
    record = json.loads(new["cdmer"].item())
    assert record["extraction"].pop("revisions") == {"flow": 2}
    np.savez(tmp_path / "old.npz", **new | {"cdmer": json.dumps(record), "y": ["up", "down"]})
    inputs = ["--source", tmp_path / "old.npz", "--target", tmp_path / "features.npz"]
    assert "extract" in cli.error("adapt", *inputs)
    unchanged = features(cli, tmp_path / "clips", tmp_path)["cdmer"].item()
    assert "revisions" not in json.loads(unchanged)["extraction"]


def test_the_mirror_of_the_flow_holds(cli, data, tmp_path):
    clips = [
        face_frames(video, 131, 150)[start : start + 9] for video in FACES for start in (0, 40)
    ]
    rows = describe(cli, tmp_path, clips + [clip[..., ::-1] for clip in clips])
    ours, mirrored = rows.reshape(2, len(clips), 28, 28, 3)
    assert np.abs(ours[:, :, ::-1] * [-1, 1, 1] - mirrored).max() < 0.01


@pytest.mark.parametrize("name", ["lbp-top", "higo-top", "stlbp-ip"])
def test_the_stored_mirror_holds_on_the_default_grids(cli, data, tmp_path, name):
    clips = [face_frames(video, 112, 112)[:40] for video in FACES]
    rows = describe(cli, tmp_path, clips + [clip[..., ::-1] for clip in clips], name)
    ours, mirrored = np.split(rows, 2)
    expected = []
    for grid in json.loads(np.load(tmp_path / "features.npz")["cdmer"].item())["layout"]["maps"]:
        shape = (len(clips), grid["columns"], grid["rows"], grid["bins"])
        blocks, ours = np.split(ours, [np.prod(shape[1:])], axis=1)
        blocks = blocks.reshape(shape)[:, ::-1, :, grid["mirror"]["from"]]
        expected.append(blocks.reshape(len(clips), -1))
    misplaced = np.abs(np.hstack(expected) - mirrored).sum() / 2 / mirrored.sum()
    assert misplaced <= (1e-4 if name == "stlbp-ip" else 0.1)


def test_joined_descriptors_weigh_the_same(cli, face, tmp_path):
    clips = [noisy([face, moved(face, BROWS), face]), noisy([face] * 3)]
    names = ["lbp-top", "higo-top", "stlbp-ip", "flow"]
    parts = [describe(cli, tmp_path, clips, name)[0] for name in names]
    moving, still = describe(cli, tmp_path, clips, ",".join(reversed(names)))
    np.testing.assert_allclose(moving, np.hstack([p / np.linalg.norm(p) for p in parts]), rtol=1e-5)
    assert np.linalg.norm(still[-28 * 28 * 3 :]) < 0.2


def test_the_preview_marks_what_moved(cli, face, tmp_path):
    clip = write_clip(tmp_path / "clips" / "brows", noisy([face, moved(face, BROWS)]))
    features(cli, clip.parent, tmp_path, "--descriptor", "flow", "--preview", tmp_path / "seen")
    blue, _, red = cv2.split(
        cv2.imread(tmp_path / "seen" / "clips" / "brows.flow.png").astype("i2")
    )
    marked = np.argwhere(red - blue > 60)
    assert len(marked) > 500 and np.quantile(marked[:, 0], 0.95) < 224


def test_the_contact_sheet_has_labels_and_arrows_with_any_descriptor(cli, face, tmp_path):
    write_clip(tmp_path / "brows", noisy([face, moved(face, BROWS)]))
    write_clip(tmp_path / "still", noisy([face, face]))
    (tmp_path / "list.csv").write_text("path,label,units\nbrows,<up>,1\nstill,calm,\n")
    features(cli, tmp_path / "list.csv", tmp_path, "--preview", tmp_path / "seen")
    page = (tmp_path / "seen" / "list" / "index.html").read_text()
    assert "&#60;up&#62;" in page and "(AU1)" in page
    brows, still = re.findall(r'<path d="([^"]*)" stroke="#000"', page)
    shafts = np.array(re.findall(r"M(\S+) (\S+?)l(\S+) ([^M]+)", brows)[::3], float)
    assert len(shafts) >= 2 and shafts[:, 1].max() < 50 and still == ""
