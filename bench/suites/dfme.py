"""`extract` on generated trees shaped like DFME, beside OpenCV and its decoding alone."""

import multiprocessing
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from bench.footage import FACES, face_frames, with_noise
from bench.harness import CDMER, best_seconds, row
from bench.suites.extract import decode, decode_and_describe, one_thread


def write_tree(root: Path, count: int, extension: str) -> list[Path]:
    """Clips of 130 frames on average, as in DFME, linked to a stock of noisy colour faces."""
    random, stock = np.random.default_rng(0), []
    frames = with_noise(face_frames(next(iter(FACES)), 224, 224, grey=False), 3, random)
    for index, frame in enumerate(frames):
        stock.append(root / f".{index}{extension}")
        cv2.imwrite(str(stock[-1]), frame, [cv2.IMWRITE_JPEG_QUALITY, 75] * (extension == ".jpg"))
    clips = [root / "train" / f"sub{i // 10:04}_{i % 10:02}" for i in range(count)]
    sheet = "Subject,Filename,OnsetFrame,OffsetFrame,Emotion,Fps,AU\n"
    for clip in clips:
        clip.mkdir(parents=True)
        length = int(random.integers(40, 221))
        sheet += f"{clip.name[:7]},{clip.name},0,{length - 1},fear,500,4\n"
        for number in range(length):
            (clip / f"{number:05}{extension}").hardlink_to(stock[number % len(stock)])
    (root / "DFME.csv").write_text(sheet)
    return clips


def measure(count: int, extension: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        clips, out = write_tree(Path(folder), count, extension), Path(folder, "features.npz")
        command = ["time", "--format=%M", str(CDMER), "extract", folder, "--face", "none"]
        start = time.perf_counter()
        done = subprocess.run([*command, "--out", str(out)], capture_output=True, check=True)
        ours = time.perf_counter() - start
        beyond = (int(done.stderr.split()[-1]) * 1024 - out.stat().st_size) / 1e6
        with multiprocessing.get_context("spawn").Pool(initializer=one_thread) as pool:
            pool.map(decode_and_describe, clips[:8], 1)
            decoding = best_seconds(partial(pool.map, decode, clips, 1), 1)
            peer = best_seconds(partial(pool.map, decode_and_describe, clips, 1), 1)
    work = f"extract, {count:,} clips of {extension}"
    row(f"{work}; OpenCV and NumPy", ours, peer, 2)
    # OpenCV's JPEG decoder is as fast as any. Its PNG decoder is slower than ours, so is no bound.
    kind = "bound: " if extension == ".jpg" else ""
    row(f"{work}; {kind}OpenCV only decodes to grey", ours, decoding, 0.8 if kind else 0)
    goal = "300 MB" + ("" if beyond < 300 else ", missed")
    print(f"| memory beyond the features, {count:,} clips | {beyond:.0f} MB | | | {goal} |")


def run() -> None:
    # All of DFME as JPEG, which is quick to decode, and its smallest split as PNG, as it comes.
    measure(2629, ".jpg")
    measure(299, ".png")
