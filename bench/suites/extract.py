"""`extract` on a tree of JPEGs the size of CASME II, beside OpenCV on the same cores."""

import multiprocessing
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from bench.footage import FACES, face_frames, with_noise
from bench.harness import best_seconds, cdmer, row

CLIPS = 255


def write_tree(root: Path, quality: int) -> list[Path]:
    """Clips of 24 to 141 colour frames of about 280 × 340, with a camera's noise."""
    random = np.random.default_rng(0)
    stocks = []
    for index in range(6):
        frames = face_frames(list(FACES)[index % 2], 262 + 7 * index, 320 + 9 * index, grey=False)
        options = [cv2.IMWRITE_JPEG_QUALITY, quality]
        noisy = with_noise(frames, 3, random)
        stocks.append([cv2.imencode(".jpg", frame, options)[1].tobytes() for frame in noisy])
    clips = [root / f"class{index % 3}" / f"clip{index}" for index in range(CLIPS)]
    for index, clip in enumerate(clips):
        clip.mkdir(parents=True)
        for frame in range(24 + int(117 * random.beta(1.6, 2.8))):
            (clip / f"reg_img{frame + 1}.jpg").write_bytes(stocks[index % 6][frame % 72])
    return clips


def decode(clip: Path) -> None:
    for name in os.listdir(clip):
        cv2.imread(f"{clip}/{name}", cv2.IMREAD_GRAYSCALE)


def decode_and_describe(clip: Path) -> None:
    from descriptors import lbp_top, tim

    frames = []
    for number in range(1, len(os.listdir(clip)) + 1):
        frame = cv2.imread(f"{clip}/reg_img{number}.jpg", cv2.IMREAD_GRAYSCALE)
        assert frame is not None
        frames.append(cv2.resize(frame, (112, 112), interpolation=cv2.INTER_AREA))
    lbp_top(tim(np.array(frames), 16))


def one_thread() -> None:
    cv2.setNumThreads(0)
    threadpool_limits(1)


def peer_seconds(work: Callable[[Path], None], clips: list[Path], repeats: int) -> float:
    """One process a core, started before the clock."""
    with multiprocessing.get_context("spawn").Pool(initializer=one_thread) as pool:
        pool.map(work, clips[:8], 1)
        return best_seconds(lambda: pool.map(work, clips, 1), repeats)


def measure(folder: Path, quality: int) -> None:
    clips = write_tree(folder / "clips", quality)
    ours = best_seconds(lambda: cdmer("extract", folder / "clips", "--out", folder / "a.npz"), 3)
    frames = sum(len(os.listdir(clip)) for clip in clips)
    work = f"extract, {frames:,} JPEGs of quality {quality}"
    row(f"{work}; OpenCV only decoding to grey", ours, peer_seconds(decode, clips, 3), 0.8)
    row(f"{work}; OpenCV and NumPy", ours, peer_seconds(decode_and_describe, clips, 1), 2)


def run() -> None:
    for quality in (75, 95):
        with tempfile.TemporaryDirectory() as folder:
            measure(Path(folder), quality)
