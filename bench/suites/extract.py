"""`extract` on a tree of JPEGs the size of CASME II, beside OpenCV on the same cores."""

import multiprocessing
import os
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from bench.footage import FACES, face_frames, with_noise
from bench.harness import CDMER, best_seconds, cdmer, row
from bench.peers.descriptors import lbp_top, tim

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
    clips = [root / "Cropped" / f"sub{i // 10 + 1:02}" / f"EP01_{i % 10:02}" for i in range(CLIPS)]
    sheet = "Subject,Filename,OnsetFrame,OffsetFrame,Estimated Emotion\n"
    for index, clip in enumerate(clips):
        clip.mkdir(parents=True)
        length = 24 + int(117 * random.beta(1.6, 2.8))
        sheet += f"{clip.parent.name},{clip.name},1,{length},happiness\n"
        for frame in range(length):
            (clip / f"reg_img{frame + 1}.jpg").write_bytes(stocks[index % 6][frame % 72])
    (root / "CASME2-coding.csv").write_text(sheet)
    return clips


def decode(clip: Path) -> None:
    for name in os.listdir(clip):
        cv2.imread(f"{clip}/{name}", cv2.IMREAD_GRAYSCALE)


def decode_and_describe(clip: Path) -> None:
    frames = []
    for name in sorted(os.listdir(clip), key=lambda name: (len(name), name)):
        frame = cv2.imread(f"{clip}/{name}", cv2.IMREAD_GRAYSCALE)
        assert frame is not None
        frames.append(cv2.resize(frame, (112, 112), interpolation=cv2.INTER_AREA))
    lbp_top(tim(np.array(frames), 16))


def one_thread() -> None:
    cv2.setNumThreads(0)
    threadpool_limits(1)


def compare(clips: list[Path], tree: Path, quality: int) -> None:
    """The peers get one process a core, started before the clock. The runs take turns."""
    with multiprocessing.get_context("spawn").Pool(initializer=one_thread) as pool:
        pool.map(decode_and_describe, clips[:8], 1)
        works = [
            partial(cdmer, "extract", tree, "--out", tree / "features.npz"),
            partial(pool.map, decode, clips, 1),
            partial(pool.map, decode_and_describe, clips, 1),
        ]
        rounds = [[best_seconds(work, 1) for work in works] for _ in range(3)]
    ours, decoding, describing = np.min(rounds, axis=0)
    work = f"extract, {sum(len(os.listdir(clip)) for clip in clips):,} JPEGs of quality {quality}"
    row(f"{work}; OpenCV and NumPy", ours, describing, 2)
    row(f"{work}; bound: OpenCV only decodes to grey", ours, decoding, 0.8)


def memory(clips: list[Path], tree: Path, copies: int) -> None:
    links = [tree / f"{copies}" / f"{index}" for index in range(copies * len(clips))]
    links[0].parent.mkdir()
    for link, clip in zip(links, clips * copies, strict=True):
        link.symlink_to(clip)
    out = tree / "features.npz"
    # A child of this large process would start with its peak; a child of `time` does not.
    command = [
        "time",
        "--format=%M",
        str(CDMER),
        "extract",
        str(links[0].parent),
        "--out",
        str(out),
    ]
    peak = int(subprocess.run(command, capture_output=True, check=True).stderr.split()[-1]) * 1024
    beyond = (peak - len(links) * 15_045 * 8) / 1e6
    goal = "300 MB" + ("" if beyond < 300 else ", missed")
    print(f"| memory beyond the features, {len(links):,} clips | {beyond:.0f} MB | | | {goal} |")


def run() -> None:
    for quality in (95, 75):
        with tempfile.TemporaryDirectory() as folder:
            clips = write_tree(Path(folder), quality)
            compare(clips, Path(folder), quality)
            if quality == 75:
                memory(clips, Path(folder), 1)
                memory(clips, Path(folder), 10)
