"""`spot` from end to end: its inputs, its faces, its outputs, and reading those back."""

import json
import re
import shutil

import cdmer
import cv2
import numpy as np
import openpyxl
import pandas as pd
import pympi
import pytest
from trees import write_clip

from bench import mediapipe_setup
from bench.recordings import LOSSLESS, MAN, MAN_THEN_CARTOON, WOMAN, ffmpeg, filtered

pytestmark = pytest.mark.usefixtures("data", "models")
FIELDS = "video face onset apex offset onset_seconds apex_seconds offset_seconds kind strength"
FIELDS = [*FIELDS.split(), "label", "probability", "units", "flags", "face_x", "face_y"]
STILL = "trim=end_frame=1,loop=500:1,settb=1/30,setpts=N,fps=30"


def spans(result, keys=("onset", "apex", "offset")):
    return [tuple(event[key] for key in keys) for event in result["events"]]


@pytest.fixture(scope="module")
def smile(cli, data, tmp_path_factory):
    """A smile that comes and goes, beside a larger face that is still; and what is found in it."""
    video = tmp_path_factory.mktemp("smile") / "two & <1%>.mp4"
    filters = (
        "[0]crop=260:360:160:0,split[a][b];[b]reverse[c];[a][c]concat,settb=1/30,setpts=N,fps=30[man];"
        f"[1]{STILL},crop=384:360:256:0[woman];[woman][man]hstack"
    )
    ffmpeg("-i", MAN, "-i", WOMAN, "-an", "-filter_complex", filters, "-t", 4.8, *LOSSLESS, video)
    return video, cli.json("spot", video, "--models", mediapipe_setup.models())


def test_each_face_has_its_own_number_and_events(smile):
    video, found = smile
    assert found["videos"] == [{"video": str(video), "frames": 144, "seconds": 4.767, "faces": 2}]
    assert found["events"] and found["unmeasured"] == []
    for event in found["events"]:
        assert list(event) == FIELDS
        assert event["face"] == 2 and 384 < event["face_x"] < 644
        assert event["onset"] < event["apex"] <= event["offset"]
        assert event["apex_seconds"] == pytest.approx((event["apex"] - 1) / 30, abs=1e-3)


def test_python_and_any_threads_give_the_commands_result(smile):
    video, found = smile
    assert vars(cdmer.spot(video, n_jobs=1)) == found
    with pytest.raises(ValueError, match="`sensitivity`"):
        cdmer.spot(video, sensitivity=0)


@pytest.mark.parametrize("extension", ["csv", "xlsx", "eaf"])
def test_events_are_read_back_as_cuts_of_their_own_face(cli, smile, tmp_path, extension):
    video, found = smile
    (before := tmp_path / "before").mkdir()
    shutil.copy(video, before)
    for _ in range(2):  # It replaces its own earlier file.
        cli.run("spot", video.name, "--out", f"events.{extension}", cwd=before)
    events = before.rename(tmp_path / "moved") / f"events.{extension}"
    rows = [f"{video},{a},{b},{c},500,150\n" for a, b, c in spans(found)]
    (tmp_path / "cuts.csv").write_text("path,onset,apex,offset,face_x,face_y\n" + "".join(rows))
    ours, plain = (cdmer.extract(it, descriptor="flow") for it in (events, tmp_path / "cuts.csv"))
    assert np.array_equal(ours.X, plain.X)
    assert ours.y is None  # Guesses are no true labels.
    cli.run("check", events, "--landmarks", tmp_path / "points.csv")
    assert pd.read_csv(tmp_path / "points.csv").x0.min() > 384


def test_tables_hold_the_events_and_a_reviewed_one_is_kept(cli, smile, tmp_path):
    video, found = smile
    for name, read in [("e.csv", pd.read_csv), ("e.xlsx", pd.read_excel)]:
        cli.run("spot", video, "--out", tmp_path / name)
        table = read(tmp_path / name)
        assert list(table) == [*FIELDS, "path"]
        assert table[FIELDS[:10]].values.tolist() == [*map(list, spans(found, FIELDS[:10]))]
    openpyxl.load_workbook(tmp_path / "e.xlsx").save(tmp_path / "e.xlsx")
    assert "not replaced" in cli.error("spot", video, "--out", tmp_path / "e.xlsx", status=2)
    assert (
        cli.json("score", "--truth", tmp_path / "e.xlsx", tmp_path / "e.csv")["overall"]["f1"] == 1
    )


def test_a_table_that_was_edited_is_kept_aside_and_an_equal_one_is_not(cli, smile, tmp_path):
    out, taken = tmp_path / "e.csv", tmp_path / "e.earlier-1.csv"
    for _ in range(2):
        cli.run("spot", smile[0], "--out", out)
    assert list(tmp_path.iterdir()) == [out]
    spotted = out.read_text()
    reviewed = spotted.replace(smile[1]["events"][0]["label"], "polite smile")
    out.write_text(reviewed)
    taken.write_text("notes")
    assert "e.earlier-2.csv" in cli.run("spot", smile[0], "--out", out).stderr
    texts = [path.read_text() for path in sorted(tmp_path.iterdir())]
    assert texts == [spotted, "notes", reviewed]


def test_pympi_reads_the_elan_file(cli, smile, tmp_path):
    video, found = smile
    cli.run("spot", video, "--out", tmp_path / "e.eaf")
    eaf = pympi.Elan.Eaf(str(tmp_path / "e.eaf"))
    times = spans(found, ["onset_seconds", "offset_seconds", "label"])
    expected = [(round(1000 * a), round(1000 * b), label or "") for a, b, label in times]
    assert eaf.get_annotation_data_for_tier("face 2") == expected
    kinds = [value for _, _, value, _ in eaf.get_ref_annotation_data_for_tier("face 2 kind")]
    assert kinds == [event["kind"] for event in found["events"]]
    assert eaf.media_descriptors[0]["MEDIA_URL"] == f"file://{video}".replace("%", "%25")


def test_a_coders_elan_file_is_a_list_of_cuts(cli, tmp_path):
    eaf = pympi.Elan.Eaf()
    eaf.add_linked_file("file:///C:/gone/sound.wav")
    eaf.add_linked_file(f"file:///C:/gone/{MAN.name}", mimetype="video/mp4", time_origin="100")
    for tier, values in [("Faces", ["Joy", "fear"]), ("Speech", ["hello"])]:
        eaf.add_tier(tier)
        for number, value in enumerate(values):
            eaf.add_annotation(tier, 1000 * number + 400, 1000 * number + 900, value)
    eaf.to_file(str(tmp_path / "coded.eaf"))
    shutil.copy(MAN, tmp_path)
    message = cli.error("check", tmp_path / "coded.eaf")
    assert "`Faces`, `Speech`" in message and "--tab" in message
    (tmp_path / "cuts.csv").write_text(f"path,onset,offset\n{MAN},16,31\n{MAN},46,61\n")
    coded = cdmer.extract(tmp_path / "coded.eaf", tab="faces")
    assert list(coded.y) == ["joy", "fear"]
    assert np.array_equal(coded.X, cdmer.extract(tmp_path / "cuts.csv").X)


@pytest.mark.parametrize("extension", ["srt", "vtt"])
def test_ffmpeg_reads_the_subtitles(cli, smile, tmp_path, extension):
    video, found = smile
    for _ in range(2):
        cli.run("spot", video, "--out", tmp_path / f"e.{extension}")
    ffmpeg("-i", tmp_path / f"e.{extension}", tmp_path / "e.ass")
    cues = re.findall(
        r"Dialogue: 0,0:00:([\d.]+),0:00:([\d.]+),.*Face 2", (tmp_path / "e.ass").read_text()
    )
    times = spans(found, ["onset_seconds", "offset_seconds"])
    np.testing.assert_allclose(np.array(cues, float), times, atol=0.011)


def test_the_motion_table_has_each_face_in_each_frame(cli, smile, tmp_path):
    cli.run("spot", smile[0], "--motion", tmp_path / "motion.csv")
    faces = [rows for _, rows in pd.read_csv(tmp_path / "motion.csv").groupby("face")]
    assert [list(rows.frame) for rows in faces] == [list(range(1, 145))] * 2
    still, smiling = (rows.left_lip_corner.max() for rows in faces)
    assert still < 0.5 and smiling > 3
    assert faces[1].eye_distance.median() == pytest.approx(72, abs=4)


def test_the_pose_follows_a_tilt_and_a_mirror(cli, tmp_path):
    filters = {"plain": "null", "mirrored": "hflip", "tilted": "rotate=20*PI/180"}
    videos = [
        filtered(WOMAN, f"trim=start_frame=420,{f}", tmp_path / f"{n}.mp4")
        for n, f in filters.items()
    ]
    cli.run("spot", *videos, "--motion", tmp_path / "motion.csv")
    poses = pd.read_csv(tmp_path / "motion.csv").groupby("video", sort=False).first()
    plain, mirrored, tilted = poses.itertuples()
    assert abs(plain.yaw) > 5 and mirrored.yaw == pytest.approx(-plain.yaw, abs=5)
    assert tilted.roll == pytest.approx(plain.roll + 20, abs=2)
    assert tilted.pitch == pytest.approx(plain.pitch, abs=3)


@pytest.mark.parametrize(("away", "shift"), [(1, 0), (1, 220), (12, 220)])
def test_a_face_is_found_again_under_its_number(cli, tmp_path, away, shift):
    back = 30 + 30 * away
    filters = (
        f"{STILL},crop=520:240:120:80,pad=820:240:300:0,"
        f"crop=520:240:'if(lt(n,{back}),300,300-{shift})':0,"
        f"drawbox=t=fill:enable='between(n,30,{back - 1})'"
    )
    found = cli.json("spot", filtered(MAN, filters, tmp_path / "v.mp4", back + 45))
    (gap,) = found["unmeasured"]
    assert found["videos"][0]["faces"] == 1 and found["events"] == []
    assert (gap["face"], gap["reason"], gap["onset"]) == (1, "no-face", 31)
    assert back <= gap["offset"] <= back + (15 if shift else 0)


def test_stretches_without_a_face_are_listed(cli, tmp_path):
    late = filtered(MAN, f"{STILL},drawbox=t=fill:enable='lt(n,30)'", tmp_path / "late.mp4", 60)
    none = filtered(MAN, "drawbox=t=fill", tmp_path / "none.mp4", 20)
    done = cli.run("spot", late, none, MAN_THEN_CARTOON, "--json")
    gaps = [
        [gap[key] for key in ("face", "onset", "offset")]
        for gap in json.loads(done.stdout)["unmeasured"]
    ]
    assert gaps[:2] == [[1, 1, 30], [None, 1, 20]]
    assert any(face == 1 and onset <= 100 <= offset for face, onset, offset in gaps[2:])
    assert "none.mp4: no face" in done.stderr


def test_times_do_not_depend_on_the_frame_rate(cli, tmp_path):
    small = "crop=260:300:170:50"
    fast = filtered(MAN, f"{small},framerate=200:scene=100", tmp_path / "fast.mp4", 480)
    uneven = tmp_path / "uneven.mkv"
    ffmpeg("-i", fast, "-vf", "select='lt(n,150)+not(mod(n,7))'", *LOSSLESS, uneven)
    plain = filtered(MAN, small, tmp_path / "plain.mp4", 72)
    events = pd.DataFrame(cli.json("spot", plain, fast, uneven)["events"])
    onsets = events.groupby("video").onset_seconds.first()
    assert len(onsets) == 3 and np.ptp(onsets) < 0.15


def grey_frames(video):
    capture = cv2.VideoCapture(str(video))
    return [cv2.cvtColor(capture.read()[1][50:350, 170:430], cv2.COLOR_BGR2GRAY) for _ in range(72)]


def test_a_folder_of_frames_needs_its_rate_and_keeps_its_numbers(cli, tmp_path):
    folder = write_clip(tmp_path / "frames", grey_frames(MAN), "img{}.bmp", range(1001, 1073))
    assert "--frame-rate" in cli.error("spot", folder, status=2)
    assert "leave out --frame-rate" in cli.error("spot", MAN, "--frame-rate", 30, status=2)
    spot = ["spot", folder, "--frame-rate", 30, "--out"]
    assert "one video" in cli.error(*spot, tmp_path / "e.eaf", status=2)
    ours, theirs = spans(cli.json(*spot, tmp_path / "e.csv")), spans(cli.json("spot", MAN))
    assert np.abs(np.array(ours)[:, 0] - 1000 - np.array(theirs)[:, 0]).max() <= 2
    assert cli.json("check", tmp_path / "e.csv")["clips"] == len(ours)


def test_an_uncut_database_is_scored(cli, data, long_video_sheets, tmp_path):
    root = tmp_path / "CASME_sq"
    write_clip(root / "rawpic" / "s15" / "15_0101disgustingteeth", grey_frames(MAN), "img{}.jpg")
    shutil.copy(data / "annotations" / "code_final.xlsx", root)
    truth = pd.read_csv(data / "spotting" / "casme-squared-truth.csv").query("video == 's15_0101'")
    done = cli.run("spot", root, "--json")
    found = json.loads(done.stdout)
    overall = found["score"]["overall"]
    assert {event["video"] for event in found["events"]} == {"s15_0101"}
    assert overall["tp"] + overall["fn"] == len(truth)
    assert overall["tp"] + overall["fp"] == len(found["events"])
    assert "not on disk" in done.stderr


def test_a_bad_recording_stops_the_run_or_is_skipped(cli, tmp_path):
    (bad := tmp_path / "bad.mp4").write_bytes(MAN.read_bytes()[:50_000])
    spot = ["spot", MAN, bad, "--out", tmp_path / "e.csv", "--motion", tmp_path / "m.csv"]
    message = cli.error(*spot)
    assert "bad.mp4" in message and "--skip-bad" in message
    assert list(tmp_path.iterdir()) == [bad]
    assert [it["clip"] for it in cli.json(*spot, "--skip-bad")["skipped"]] == [str(bad)]


def test_no_output_replaces_a_recording_or_a_persons_file(cli, tmp_path):
    video = shutil.copyfile(MAN, tmp_path / MAN.name)
    (notes := tmp_path / "notes.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\nHello\n")
    for option in ("--out", "--motion"):
        for path in (video, notes, tmp_path / "new.json"):
            cli.error("spot", MAN, option, path, status=2)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["notes.srt", MAN.name]
    assert "Hello" in notes.read_text()
