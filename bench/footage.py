"""Clips of real faces for the benchmarks and tests, and the clock for one descriptor."""

import subprocess
from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from bench.harness import DATA, ROOT

Image = NDArray[Any]

# The top, bottom, left and right of the face in each video, as shares of the frame.
FACES = {
    "single_face.mp4": (0.30, 0.84, 0.34, 0.59),
    "WolfgangLanger_Pexels.mp4": (0.28, 0.96, 0.52, 0.84),
}


@cache
def face_frames(video: str, columns: int, rows: int, grey: bool = True) -> Image:
    """The first 72 frames of a video's face, at the given size."""
    capture = cv2.VideoCapture(str(DATA / "video" / video))
    top, bottom, left, right = FACES[video]
    frames = []
    for _ in range(72):
        frame = capture.read()[1]
        high, wide = frame.shape[:2]
        face = frame[int(top * high) : int(bottom * high), int(left * wide) : int(right * wide)]
        face = cv2.resize(face, (columns, rows), interpolation=cv2.INTER_AREA)
        frames.append(cv2.cvtColor(face, cv2.COLOR_BGR2GRAY) if grey else face)
    return np.array(frames)


def with_noise(frames: Image, deviation: float, random: np.random.Generator) -> Image:
    noisy: Image = frames + deviation * random.standard_normal(frames.shape, dtype=np.float32)
    return noisy.round().clip(0, 255).astype(np.uint8)


@cache
def timer() -> str:
    build = ["cargo", "build", "--quiet", "--release", "--workspace", "--example"]
    subprocess.run([*build, "time_descriptor"], cwd=ROOT, check=True)
    return str(ROOT / "target" / "release" / "examples" / "time_descriptor")


def descriptor_seconds(clips: Image, **settings: object) -> float:
    """The time that one core takes to describe all of `clips`, which are already in memory."""
    rows, columns = clips.shape[2:]
    settings = {"size": f"{rows}x{columns}", **settings}
    arguments = [*map(str, clips.shape[1:]), *(f"{key}={value}" for key, value in settings.items())]
    done = subprocess.run(
        [timer(), *arguments], input=clips.tobytes(), stdout=subprocess.PIPE, check=True
    )
    return float(done.stdout)
