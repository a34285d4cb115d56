"""The histogram descriptors on one core, on real faces that are already in memory."""

from functools import partial
from pathlib import Path

import numpy as np

from bench.footage import FACES, Image, descriptor_seconds, face_frames
from bench.harness import best_seconds, row
from bench.peers.descriptors import lbp_top, tim


def numpy_features(clips: Image, frames: int, radius: int, grids: tuple[int, ...]) -> None:
    for clip in clips:
        lbp_top(clip if len(clip) == frames else tim(clip, frames), radius, grids)


def has_avx2() -> bool:
    facts = Path("/proc/cpuinfo")
    return facts.exists() and "avx2" in facts.read_text().split()


def run() -> None:
    # After freeing one large array, glibc reuses NumPy's memory, which makes it four times as fast.
    np.ones(30_000_000, np.uint8)
    for size, frames, radius, grids in [
        (112, 16, 3, (1, 2, 4, 8)),
        (112, 16, 2, (8,)),
        (48, 10, 1, (4,)),
        (256, 32, 4, (1, 5)),
    ]:
        faces = [face_frames(video, size, size) for video in FACES]
        clips = np.array([face[start : start + frames] for face in faces for start in (0, 36)])
        spelled = ",".join(map(str, grids))
        timed = partial(descriptor_seconds, clips, frames=frames, radius=radius, grids=spelled)
        peer = best_seconds(partial(numpy_features, clips, frames, radius, grids), 3)
        work = f"LBP-TOP, {size} × {size} × {frames}, radius {radius}, grids {spelled}"
        row(f"{work}; NumPy", timed() / len(clips), peer / len(clips), 40)
        if has_avx2():
            held = timed(simd="avx2") / len(clips)
            row("the same, with our loops held to AVX2; NumPy", held, peer / len(clips), 40)

    clips = np.array([face_frames(video, 112, 112)[:16] for video in FACES])
    histograms = descriptor_seconds(clips) / len(clips)
    for name in ("higo-top", "stlbp-ip"):
        ours = descriptor_seconds(clips, descriptor=name) / len(clips)
        row(f"{name.upper()}, 112 × 112 × 16; our LBP-TOP", ours, histograms, 0.5)
