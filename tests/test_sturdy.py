"""Runs that meet too little memory or disk, a signal, or odd names."""

import os
import resource
import signal
import struct
import subprocess
import sys
import time
import zipfile
import zlib
from pathlib import Path

import cv2
import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse
import trees

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits and /proc")

ADAPT = ["adapt", "--source", "a.npz", "--target", "a.npz"]


@pytest.fixture(autouse=True)
def in_a_folder_with_inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_features("a.npz", 30, 500)
    for number in range(4):
        trees.write_clip(Path("clips", "ab"[number % 2], str(number)), trees.noise(number))
    Path("out").mkdir()


def save_features(name, rows, columns):
    values = np.random.default_rng(0).random((rows, columns), np.float32)
    np.savez(name, X=values, y=np.arange(rows) % 3)


def capped(kind, size):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (size, size))}


def in_half_a_gibibyte(run, *arguments):
    return run(*arguments, "--threads", 2, **capped(resource.RLIMIT_AS, 1 << 29))


def run_to_end(command, **options):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_the_usual_jobs_need_little_address_space(cli):
    assert in_half_a_gibibyte(cli.json, *ADAPT)["metrics"]["accuracy"] > 0.9
    assert "4 × 15045" in in_half_a_gibibyte(cli.run, "extract", "clips", "-o", "f.npz").stdout


@pytest.mark.parametrize(("side", "cause"), [(20_000, "not enough memory"), (30_000, "the limit")])
def test_a_small_file_with_more_than_fits_is_an_error(cli, side, cause):
    with open("claim.npy", "wb") as file:
        claim = {"descr": "<f8", "fortran_order": False, "shape": (side, side)}
        np.lib.format.write_array_header_1_0(file, claim)
    scipy.io.savemat("sparse.mat", {"X": scipy.sparse.csc_array((side, side))})
    with h5py.File("seven.mat", "w") as file:
        file.create_dataset("X", (side, side), "f8", chunks=True)
    for name in ("claim.npy", "sparse.mat", "seven.mat"):
        assert cause in in_half_a_gibibyte(cli.error, "check", name)


@pytest.mark.parametrize(
    ("flags", "cause"), [([], "may have 0.50"), (["--max-memory-gib=99"], "alloc")]
)
def test_a_fit_too_large_for_memory_fails_and_writes_nothing(cli, flags, cause):
    save_features("a.npz", 9000, 3)
    command = [cli.path, *ADAPT, "--method", "tkrm", "-o", "out/p.csv", *flags]
    done = in_half_a_gibibyte(lambda *more, **limit: run_to_end([*command, *more], **limit))
    assert done.returncode != 0 and cause in done.stderr.lower() and contents("out") == {}


def test_a_workbook_that_inflates_is_refused(cli):
    book = zipfile.ZipFile("a.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1)
    with book, book.open("xl/worksheets/sheet1.xml", "w") as sheet:
        sheet.writelines(513 * [b"<c><v>1</v></c> " * 2**16])
    assert "save it as CSV" in in_half_a_gibibyte(cli.error, "check", "a.xlsx")


@pytest.mark.parametrize("kind", [".png", ".jpg", ".bmp"])
def test_a_frame_that_claims_too_many_pixels_is_refused(cli, kind):
    image = bytearray(cv2.imencode(kind, np.zeros((8, 8), np.uint8))[1])
    if kind == ".png":
        struct.pack_into(">2I", image, 16, 60_000, 60_000)
        struct.pack_into(">I", image, 29, zlib.crc32(image[12:29]))
    elif kind == ".jpg":
        struct.pack_into(">2H", image, image.index(b"\xff\xc0") + 5, 60_000, 60_000)
    else:
        struct.pack_into("<2I", image, 18, 60_000, 60_000)
    for number in (1, 2):
        Path(f"out/reg_{number}{kind}").write_bytes(image)
    assert "--max-megapixels" in in_half_a_gibibyte(cli.error, "extract", "out", "-o", "f.npz")


def test_nested_brackets_in_a_header_take_no_time(cli):
    Path("a.npy").write_bytes(b"\x93NUMPY\1\0\x6a\0{'a': " + 100 * b"[")
    assert "a.npy" in cli.error("check", "a.npy", timeout=20)


@pytest.mark.parametrize(
    "command",
    [
        ["extract", "clips", "-o", "out/f.npz"],
        ["extract", "clips", "-o", "out/f.mat"],
        ["extract", "clips", "-o", "out/f.csv"],
        [*ADAPT, "-o", "out/fits.csv", "--save", "out/too-large.model"],
    ],
    ids=["npz", "mat", "csv", "model"],
)
def test_a_write_that_fails_or_is_killed_changes_nothing(cli, command):
    cli.run(*command)
    before, little_room = contents("out"), capped(resource.RLIMIT_FSIZE, 8000)
    # Python ignores the signal for a file that grows too large, so the write fails instead.
    message = cli.error(*command, restore_signals=False, **little_room)
    assert message.startswith(f"error: {command[-1]}: File too large")
    assert contents("out") == before
    cli.run(*command, status=-signal.SIGXFSZ, **little_room)
    assert before.items() <= contents("out").items()


def test_a_frame_is_not_replaced(cli):
    before = contents("clips/a/0")
    for command in (["check"], ["adapt", "--target", "clips", "--source"]):
        assert "an input" in cli.error(*command, "clips", "-o", "clips/a/0/reg_img1.png", status=2)
    assert contents("clips/a/0") == before


def test_a_file_behind_standard_output_is_not_replaced(cli):
    Path("log").write_text("earlier")
    with open("log", "a") as log:
        assert subprocess.call([cli.path, *ADAPT, "-o", "/dev/stdout"], stdout=log) == 1
    assert Path("log").read_text() == "earlier"
    assert cli.run(*ADAPT, "-o", "/dev/stdout").stdout.startswith("clip,label,")


@pytest.mark.parametrize(
    "command",
    [
        ["extract", "absent", "-o", "out/f.npz"],
        ["adapt", "--source", "absent", "--target", "absent", "--save", "out/model"],
        ["benchmark", "A=a.npz", "B=a.npz", "--out", "out"],
    ],
    ids=lambda command: command[0],
)
def test_a_read_only_folder_is_refused_before_the_work(cli, command):
    Path("out").chmod(0o555)
    as_a_user = ["setpriv", "--bounding-set", "-dac_override"] if os.geteuid() == 0 else []
    done = subprocess.run([*as_a_user, cli.path, *command], capture_output=True, text=True)
    assert done.returncode == 1 and "cannot write in its folder" in done.stderr, done.stderr


def test_an_interrupt_ends_a_run_that_cannot_look_up(cli):
    """Waiting on a pipe stands in for a decomposition that takes minutes."""
    os.mkfifo("stalled.npz")
    command = [cli.path, "adapt", "--source", "stalled.npz", "--target", "a.npz", "-o", "out/p.csv"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process, open("stalled.npz", "wb"):
        time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        assert process.wait(20) == 130
        assert process.stderr.read() == b"error: interrupted\n"
    assert contents("out") == {}


@pytest.mark.parametrize(("link", "target"), [("a/up", ".."), ("again", "."), ("self", "self")])
def test_a_loop_of_links_is_an_error_that_names_it(cli, link, target):
    Path("clips", link).symlink_to(target)
    assert link in cli.error("extract", "clips", "-o", "f.npz", timeout=20)


def test_names_that_are_not_utf8_work_and_stay_distinct(cli):
    negative, positive = (os.fsdecode(name.encode("gbk")) for name in ("消极", "积极"))
    Path("clips/a").rename(Path("clips", negative))
    Path("clips/b").rename(Path("clips", positive))
    features, model = f"{negative}.npz", f"{negative}.model"
    cli.run("extract", "clips", "-o", features)
    adapt = ["adapt", "--source", features, "--target", "clips", "--method", "1nn"]
    adapted = cli.json(*adapt, "--save", model)
    assert len(adapted["classes"]) == 2
    assert cli.json("predict", "--model", model, features)["predictions"] == adapted["predictions"]
    both = [f"A={features}", f"B={features}"]
    assert len(cli.json("benchmark", *both, "--methods=1nn", "--out", positive)["results"]) == 2
