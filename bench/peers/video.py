"""Video to landmarks or features with OpenCV, `mediapipe` and NumPy.

`landmarks VIDEO` prints each frame's points as JSON, with null where there is no face.
`features VIDEO EVERY [FIRST-LAST]...` prints the seconds that the cuts' features take,
imports aside, with landmarks on every EVERY-th frame of a cut.
"""

import importlib
import json
import sys
import time
from collections.abc import Iterator
from types import ModuleType
from typing import Any

import cv2
import numpy as np

# The package imports these to draw and to record sound, and the mesh does neither.
for unused in ("matplotlib", "matplotlib.pyplot", "mediapipe.tasks", "mediapipe.tasks.python"):
    sys.modules[unused] = ModuleType(unused)
sys.modules["mediapipe.tasks"].__dict__["python"] = sys.modules["mediapipe.tasks.python"]
FaceMesh = importlib.import_module("mediapipe.python.solutions.face_mesh").FaceMesh

# The eyes' outer corners and the nose's base, and their places in a crop of 112 × 112.
ANCHORS = [33, 263, 2]
PLACES = np.array([[16, 28], [96, 28], [56, 74]], np.float32)
SEEK_BEYOND = 60


def frames(video: str) -> Iterator[Any]:
    capture = cv2.VideoCapture(video)
    while (frame := capture.read()[1]) is not None:
        yield frame


def landmarks(mesh: Any, frame: Any) -> Any:
    faces = mesh.process(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)).multi_face_landmarks
    height, width = frame.shape[:2]
    return faces and [(point.x * width, point.y * height) for point in faces[0].landmark]


def features(video: str, every: int, cuts: list[range]) -> None:
    # This file runs as a script, in an environment of its own, so its folder is on the path.
    descriptors = importlib.import_module("descriptors")
    capture, mesh, position = cv2.VideoCapture(video), FaceMesh(), 0
    for cut in cuts:
        if cut.start - position > SEEK_BEYOND:
            capture.set(cv2.CAP_PROP_POS_FRAMES, position := cut.start)
        for _ in range(position, cut.start):
            capture.grab()
        position, crops = cut.stop, []
        for index in range(len(cut)):
            frame = capture.read()[1]
            if index % every == 0 and (points := landmarks(mesh, frame)):
                transform = cv2.estimateAffinePartial2D(np.array(points)[ANCHORS], PLACES)[0]
            crops.append(
                cv2.cvtColor(cv2.warpAffine(frame, transform, (112, 112)), cv2.COLOR_BGR2GRAY)
            )
        descriptors.lbp_top(descriptors.tim(np.array(crops), 16))


def main(task: str, video: str, *rest: str) -> None:
    if task == "landmarks":
        mesh = FaceMesh()
        json.dump([landmarks(mesh, frame) for frame in frames(video)], sys.stdout)
        return
    every, *cuts = rest
    ranges = [range(int(first) - 1, int(last)) for first, last in (cut.split("-") for cut in cuts)]
    start = time.perf_counter()
    features(video, int(every), ranges)
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main(*sys.argv[1:])
