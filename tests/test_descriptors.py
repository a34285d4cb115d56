"""Flow and joined descriptors, on real faces that known, synthetic motions have moved."""

import json

import cv2
import numpy as np
import pytest
from trees import features, write_clip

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
