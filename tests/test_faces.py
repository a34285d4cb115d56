"""Finding, following and aligning faces, on real videos and altered copies of them."""

import json
import subprocess

import cv2
import numpy as np
import pandas as pd
import pytest

from bench import mediapipe_setup
from bench.recordings import (
    LOSSLESS,
    MAN,
    MAN_THEN_CARTOON,
    WEBCAM,
    WOMAN,
    cut_list,
    ffmpeg,
    filtered,
    has_option,
)

pytestmark = pytest.mark.usefixtures("data", "models")


@pytest.fixture
def crops(cli, tmp_path_factory):
    """The frames in one clip's preview, and the run's notes."""

    def align(path, *options):
        folder = tmp_path_factory.mktemp("preview")
        done = cli.run("extract", path, "-o", folder / "f.npz", "--preview", folder, *options)
        strip = cv2.imread(str(next(folder.glob("*/*.frames.png"))), cv2.IMREAD_GRAYSCALE)
        return np.array(np.hsplit(strip, strip.shape[1] // 112), np.float32), done.stderr

    return align


def misfit(crop, other):
    """The most that the affine map between two crops moves a point of the face, in pixels."""
    likeness, warp = cv2.findTransformECC(crop, other, np.eye(2, 3, dtype=np.float32))
    assert likeness > 0.95
    points = np.array([[28, 30, 1], [84, 30, 1], [56, 85, 1]]).T
    return np.linalg.norm((warp - np.eye(2, 3)) @ points, axis=0).max()


def frame_folder(folder, frames, prefix=""):
    folder.mkdir(parents=True)
    for number, frame in enumerate(frames, 1):
        cv2.imwrite(str(folder / f"{prefix}{number}.png"), frame)
    return folder


def first_frame(video):
    return cv2.cvtColor(cv2.VideoCapture(str(video)).read()[1], cv2.COLOR_BGR2GRAY)


@pytest.mark.skipif(not mediapipe_setup.IS_RUNNABLE, reason="mediapipe needs Python 3.12 or before")
@pytest.mark.parametrize(("video", "frames"), [(MAN, 72), (WOMAN, 472), (MAN_THEN_CARTOON, 72)])
def test_landmarks_agree_with_mediapipe(cli, tmp_path, video, frames):
    clips = cut_list(tmp_path / "cuts.csv", video, [(1, frames)])
    cli.run("check", clips, "--landmarks", tmp_path / "points.csv", "--max-seconds", 20)
    ours = pd.read_csv(tmp_path / "points.csv")
    printed = subprocess.check_output([*mediapipe_setup.peer_command(), "landmarks", video])
    theirs = np.array(json.loads(printed)[:frames])[ours.frame - 1]
    eyes = np.linalg.norm(theirs[:, [33, 133]].mean(1) - theirs[:, [362, 263]].mean(1), axis=1)
    points = ours.iloc[:, 2:].to_numpy().reshape(theirs.shape)
    errors = np.linalg.norm(points - theirs, axis=2).mean(1) / eyes
    print(f"mean {errors.mean():.2%}, worst frame {errors.max():.2%}")
    assert len(errors) >= frames / 8
    assert errors.mean() < 0.02


@pytest.mark.parametrize("video", [MAN, WOMAN], ids=["man", "woman"])
def test_altered_copies_give_nearly_the_same_crop(crops, tmp_path, video):
    original = crops(filtered(video, "null", tmp_path / "original.mp4"))[0][0]
    alterations = {
        "shifted": "pad=900:600:222:130",
        "enlarged": "scale=1600:900",
        "shrunk": "scale=448:252",
        "tilted": "pad=800:600:80:120,rotate=20*PI/180",
        "tilted back": "pad=800:600:80:120,rotate=-35*PI/180",
        "wide pixels": "scale=480:360,setsar=4/3",
        "small in a large frame": "scale=480:270,pad=2040:1088:1500:780",
        "small across tiles": "scale=480:270,pad=2040:1088:700:400",
    }
    copies = {name: filtered(video, f, tmp_path / f"{name}.mp4") for name, f in alterations.items()}
    for angle, filters in {
        90: "transpose=clock",
        180: "hflip,vflip",
        270: "transpose=cclock",
    }.items():
        stored = filtered(video, filters, tmp_path / "stored.mp4")
        copies[f"turned {angle}"] = turned(stored, angle, tmp_path / f"{angle}.mp4")
    misfits = {name: misfit(original, crops(copy)[0][0]) for name, copy in copies.items()}
    print({name: round(float(pixels), 2) for name, pixels in misfits.items()})
    assert max(misfits.values()) < 1.5, misfits


def turned(video, angle, out):
    """Marks a video to be shown turned anticlockwise. The option changed in ffmpeg 6."""
    if has_option("-display_rotation"):
        ffmpeg("-display_rotation", angle, "-i", video, "-c", "copy", out)
    else:
        ffmpeg("-i", video, "-c", "copy", "-metadata:s:v", f"rotate={angle}", out)
    return out


@pytest.mark.parametrize(
    ("video", "box"), [(MAN, np.s_[110:295, 232:380]), (WOMAN, np.s_[95:335, 325:535])]
)
def test_cropped_frames_get_the_same_framing(cli, crops, tmp_path, video, box):
    frame = first_frame(video)
    whole = frame_folder(tmp_path / "whole", [frame] * 3)
    cropped = frame_folder(tmp_path / "cropped", [frame[box]] * 3, "reg_")
    assert misfit(crops(whole)[0][0], crops(cropped, "--face", "align")[0][0]) < 3
    assert not cli.json("extract", cropped, "-o", tmp_path / "f.npz")["extraction"]["aligned"]


def test_a_still_head_gets_one_transform_despite_noise_and_an_expression(cli, tmp_path):
    frame, random = first_frame(MAN), np.random.default_rng(0)
    y, x = np.indices(frame.shape, np.float32)
    brows = np.exp(-(((x - 285) / 45) ** 2) - ((y - 140) / 14) ** 2)
    frames = [
        cv2.remap(frame, x, y + 3 * float(lift) * brows, cv2.INTER_CUBIC)
        + random.normal(0, 4, frame.shape)
        for lift in np.sin(np.linspace(0, np.pi, 40))
    ]
    clip = frame_folder(tmp_path / "clip", np.clip(frames, 0, 255).astype(np.uint8))
    assert cli.json("check", clip)["moving_heads"] == 0


def test_a_head_that_moves_is_followed(cli, crops, tmp_path):
    frame = first_frame(MAN)
    clip = frame_folder(tmp_path / "clip", [np.roll(frame, 3 * n, axis=1) for n in range(40)])
    aligned, _ = crops(clip)
    assert cli.json("check", clip)["moving_heads"] == 1
    assert misfit(aligned[0], aligned[-1]) < 6  # Unfollowed, it would be 90.


def test_no_face_is_an_error_that_names_the_clip(cli, tmp_path):
    clips = cut_list(tmp_path / "cuts.csv", MAN_THEN_CARTOON, [(1, 20), (100, 120), (60, 160)])
    message = cli.error("extract", clips, "-o", tmp_path / "f.npz")
    assert "2 of the 3" in message
    assert "@100-120" in message and "no face" in message
    assert "@60-160" in message and "the face is missing" in message


@pytest.mark.parametrize("cover", ["drawbox=t=fill", "noise=alls=100,shufflepixels"])
@pytest.mark.parametrize(
    ("first", "last"), [(3, 5), (7, 14), (9, 9), (1, 5), (28, 32)], ids=lambda frame: frame
)
def test_frames_without_the_face_are_named_and_left_out(crops, tmp_path, cover, first, last):
    still = "trim=end_frame=1,loop=40:1,setpts=N/30/TB"
    when = f"enable='between(n+1,{first},{last})'"
    cover = cover.replace(",", f":{when},") + ("=" if "," in cover else ":") + when
    aligned, notes = crops(filtered(MAN, f"{still},{cover}", tmp_path / "v.mp4", 32))
    span = f"{first} to {last}" if last > first else first
    assert f"the face is lost in {last - first + 1} of its frames" in notes
    assert f": {span} at {(first - 1) / 30:.3f}s" in notes
    assert all(np.array_equal(crop, aligned[0]) for crop in aligned)


@pytest.mark.parametrize("video", [MAN, WOMAN, WEBCAM], ids=["man", "woman", "webcam"])
def test_a_face_on_its_head_or_side_comes_out_upright(crops, tmp_path, video):
    frame = first_frame(video)
    upright = crops(frame_folder(tmp_path / "0", [frame] * 2))[0][0]
    for quarters in (1, 2, 3):
        turned = frame_folder(tmp_path / str(quarters), [np.rot90(frame, quarters)] * 2)
        assert misfit(upright, crops(turned)[0][0]) < 2


@pytest.mark.parametrize(("woman_width", "followed"), [(350, 1), (640, 2)])
def test_one_of_two_people_is_followed_throughout(crops, tmp_path, woman_width, followed):
    man, woman = first_frame(MAN), first_frame(WOMAN)
    woman = cv2.resize(woman, (woman_width, woman_width * 9 // 16), interpolation=cv2.INTER_AREA)
    woman = np.pad(woman, [(0, 360 - len(woman)), (0, 0)])
    people = [man[:, 160:420], woman[:, woman_width * 2 // 5 :]]
    other_alone = np.hstack([person * (i + 1 != followed) for i, person in enumerate(people)])
    frames = [np.hstack(people)] * 6 + [other_alone] * 8 + [np.hstack(people)] * 18
    aligned, notes = crops(frame_folder(tmp_path / "both", frames))
    assert f"of 2 faces, number {followed} from the left" in notes
    alone, _ = crops(frame_folder(tmp_path / "alone", [people[followed - 1]] * 2))
    assert misfit(alone[0], aligned[0]) < 2.5
    assert all(np.array_equal(crop, aligned[0]) for crop in aligned)


def test_features_record_the_frame_rate(cli, tmp_path):
    cli.run("extract", MAN, "-o", tmp_path / "f.npz")
    assert '"frame_rate":30' in str(np.load(tmp_path / "f.npz")["cdmer"]).replace(" ", "")


def test_check_reports_the_codec_rate_repeats_and_face_size(cli, tmp_path):
    report = cli.json("check", MAN)
    assert [(v["codec"], v["frame_rate"]) for v in report["videos"]] == [("h264", 30)]
    assert report["eye_distance"]["median"] == pytest.approx(72, abs=3)
    ffmpeg("-i", WOMAN, "-an", "-t", 1, *LOSSLESS, tmp_path / "plain.mp4")
    ffmpeg("-i", tmp_path / "plain.mp4", "-vf", "fps=48000/1001", tmp_path / "doubled.mp4")
    videos = cli.json("check", tmp_path)["videos"]
    assert [video["repeated_frames"] for video in videos] == [pytest.approx(24, abs=3), 0]
    assert "hevc" in cli.run("check", MAN_THEN_CARTOON, status=1).stdout


def test_a_cut_is_the_same_alone_in_a_batch_and_on_any_threads(cli, tmp_path):
    def features(cuts, threads):
        clips = cut_list(tmp_path / "cuts.csv", WOMAN, cuts)
        cli.run("extract", clips, "-o", tmp_path / "f.npz", "--threads", threads)
        return np.load(tmp_path / "f.npz")["X"]

    assert np.array_equal(features([(1, 30), (20, 45)], 3)[1:], features([(20, 45)], 1))


def test_the_contact_sheet_shows_each_clip_and_keeps_names_as_text(cli, tmp_path):
    rows = [f"{MAN},<b>{n}</b>,{n + 1},{n + 9}" for n in (0, 30, 200)]
    (tmp_path / "cuts.csv").write_text("\n".join(["path,label,onset,offset", *rows]))
    extract = ["extract", "cuts.csv", "-o", "f.npz", "--preview", "seen"]
    cli.error(*extract, cwd=tmp_path)
    page = (tmp_path / "seen" / "cuts" / "index.html").read_text()
    assert "<b>0" not in page and "ends at frame 72" in page
    pictures = list((tmp_path / "seen" / "cuts").glob("*.png"))
    assert len(pictures) == 2 and all(picture.name in page for picture in pictures)


def test_a_cropped_source_is_aligned_for_a_target_that_needs_it(cli, tmp_path):
    face = first_frame(MAN)[110:295, 232:380]
    for number, label in enumerate("aabb"):
        frames = [np.roll(face, step * number, axis=0) for step in range(3)]
        frame_folder(tmp_path / "source" / label / str(number), frames, "reg_")
    cut_list(tmp_path / "target.csv", MAN, [(1, 12), (13, 24), (25, 36)])

    def adapt(source, target):
        return ["adapt", "--source", source, "--target", target, "--method", "tkrm"]

    direct = cli.json(*adapt("source", "target.csv"), cwd=tmp_path)
    cli.run("extract", "source", "-o", "plain.npz", cwd=tmp_path)
    cli.run("extract", "source", "-o", "source.npz", "--face", "align", cwd=tmp_path)
    cli.run("extract", "target.csv", "-o", "target.npz", cwd=tmp_path)
    in_steps = cli.json(*adapt("source.npz", "target.npz"), cwd=tmp_path)
    assert direct["objective"] == in_steps["objective"]
    assert direct["predictions"] == in_steps["predictions"]
    for target in ("target.npz", "target.csv"):
        assert "--face align" in cli.error(*adapt("plain.npz", target), cwd=tmp_path)


def test_a_model_takes_whole_frames_only_if_it_was_told_to(cli, tmp_path):
    face = first_frame(MAN)[110:295, 232:380]
    for shift, label in enumerate("ab"):
        frame_folder(tmp_path / "clips" / label / "1", [face, np.roll(face, shift, 0)], "reg_")
    adapt = ["adapt", "--source", "clips", "--target", "clips", "--method", "svm", "--save", "m"]
    predict = ["predict", "--model", "m", cut_list(tmp_path / "new.csv", MAN, [(1, 4)])]
    cli.run(*adapt, cwd=tmp_path)
    assert "--face align" in cli.error(*predict, cwd=tmp_path)
    cli.run(*predict, "--face", "none", cwd=tmp_path)
    cli.run(*adapt, "--face", "none", cwd=tmp_path)
    cli.run(*predict, cwd=tmp_path)


def test_samm_is_aligned_without_a_flag(cli, tmp_path):
    frame = np.pad(cv2.resize(first_frame(MAN), (1920, 1080)), [(0, 8), (0, 120)])
    (clip := tmp_path / "SAMM" / "006" / "006_1_2").mkdir(parents=True)
    for number in range(5562, 5566):
        cv2.imwrite(str(clip / f"006_0{number}.jpg"), frame)
    (tmp_path / "SAMM" / "SAMM_codes.csv").write_text(
        "Subject,Filename,Onset Frame,Offset Frame,Estimated Emotion\n006,006_1_2,5562,5565,Anger\n"
    )
    report = cli.json("check", tmp_path / "SAMM")
    assert report["kind"] == "samm"
    assert report["eye_distance"]["median"] == pytest.approx(3 * 72, rel=0.04)
