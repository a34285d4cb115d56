"""He's spotting method (2021, as its author revised it in 2024), with OpenCV's Farnebäck flow.

The method takes landmarks from each window's first frame. Here the caller gives the eyes' place and
the other points are a usual face's, so the peer's time includes no face detector.
"""

from collections.abc import Iterator
from itertools import islice, pairwise
from pathlib import Path

import cv2
import numpy as np
from scipy.ndimage import label, minimum_filter1d, uniform_filter1d
from scipy.signal import find_peaks

from bench.footage import Image

SIDE = 320
#: The pixels between the eyes' centres in the crop, which puts their inner corners 80 apart.
UNIT = 143
BETWEEN_EYES = np.array([160, 90])
WINDOW, ADVANCE = 200, 100

# Left, top, right and bottom, in eye distances from between the eyes.
Box = tuple[float, float, float, float]


def square(x: float, y: float) -> Box:
    return x - 10 / UNIT, y - 10 / UNIT, x + 10 / UNIT, y + 10 / UNIT


def mirrored(boxes: list[Box]) -> list[Box]:
    return [(-right, top, -left, bottom) for left, top, right, bottom in boxes]


BROW = [(0.1, -0.55, 0.9, -0.2), square(0.22, -0.35), square(0.45, -0.4), square(0.68, -0.38)]
CORNER, WING = [(0.3, 0.98, 0.58, 1.22)], [(0.18, 0.45, 0.42, 0.72)]
LIPS = [(-0.6, 0.85, 0.6, 1.38), square(0, 0.98), square(-0.15, 1.22), square(0.15, 1.22)]
#: The regions that share one patch of flow.
PATCHES = [BROW, mirrored(BROW), LIPS + CORNER + mirrored(CORNER), WING + mirrored(WING)]
NOSE = (-0.3, 0.1, 0.3, 0.85)


def pixels(box: Box) -> Image:
    corners: Image = (np.reshape(box, (2, 2)) * UNIT + BETWEEN_EYES).round().astype(int)
    return corners


def region_motions(reference: Image, crop: Image, boxes: list[Box], share: float) -> list[Image]:
    """The mean of each box's longest `share` of flow."""
    corners = np.array([pixels(box) for box in boxes])
    low, high = corners[:, 0].min(axis=0), corners[:, 1].max(axis=0)
    patch = np.s_[low[1] : high[1], low[0] : high[0]]
    empty = np.zeros((*reference[patch].shape, 2), np.float32)
    flow = cv2.calcOpticalFlowFarneback(
        reference[patch], crop[patch], empty, 0.5, 3, 15, 5, 7, 1.5, 0
    )
    motions = []
    for (left, top), (right, bottom) in corners - low:
        vectors = flow[top:bottom, left:right].reshape(-1, 2)
        lengths = np.hypot(*vectors.T)
        motions.append(vectors[lengths >= np.quantile(lengths, 1 - share)].mean(axis=0))
    return motions


def window_signals(frames: list[Image], eyes: tuple[int, int], eye_distance: float) -> Image:
    """Regions × frames: how far each region is from the first frame, less the nose."""
    scale, shift = UNIT / eye_distance, np.zeros(2)

    def cut(frame: Image) -> Image:
        origin = BETWEEN_EYES - scale * np.array(eyes) - shift
        return cv2.warpAffine(frame, np.column_stack([scale * np.eye(2), origin]), (SIDE, SIDE))

    reference, signals = cut(frames[0]), []
    for frame in frames:
        crop = cut(frame)
        [nose] = region_motions(reference, crop, [NOSE], 0.7)
        if np.hypot(*nose) > 1:
            shift += nose
            crop = cut(frame)
            [nose] = region_motions(reference, crop, [NOSE], 0.7)
        motions = [m for boxes in PATCHES for m in region_motions(reference, crop, boxes, 0.25)]
        signals.append(np.hypot(*(np.array(motions) - nose).T))
    return np.array(signals).T


def intervals(signal: Image, rate: float) -> Iterator[tuple[int, int]]:
    """One region's events in one window, as first and last frames from 0."""
    spectrum = np.fft.rfft(signal)
    spectrum[np.fft.rfftfreq(len(signal), 1 / rate) >= 5] = 0
    smooth = np.fft.irfft(spectrum, len(signal))
    height = smooth - minimum_filter1d(smooth, 61)
    detrended = smooth - uniform_filter1d(smooth, 101)
    kept = (smooth - smooth.min() > 1.4) & (height > 1.8) & (detrended - detrended.min() > 0.8)
    runs, count = label(kept)
    for run in range(1, count + 1):
        inside = np.flatnonzero(runs == run)
        top = inside[height[inside].argmax()]
        widened = label(height > height[top] / 3)[0]
        span = np.flatnonzero(widened == widened[top])
        dips = span[find_peaks(-smooth[span], prominence=max(0.8, height[top] / 3))[0]]
        borders = [span[0], *dips, span[-1]]
        yield from ((int(a), int(b)) for a, b in pairwise(borders))


def merged(found: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Joins intervals that overlap by a third of the shorter."""
    joined: list[tuple[int, int]] = []
    for first, last in sorted(found):
        if joined:
            start, end = joined[-1]
            if min(end, last) - first >= min(end - start, last - first) / 3:
                joined[-1] = start, max(end, last)
                continue
        joined.append((first, last))
    return joined


def spot(video: Path, eyes: tuple[int, int], eye_distance: float) -> list[tuple[int, int]]:
    """Each event's onset and offset, from 1, in a video of about 30 frames a second."""
    capture = cv2.VideoCapture(str(video))

    def decoded() -> Iterator[Image]:
        while (read := capture.read())[0]:
            yield cv2.cvtColor(read[1], cv2.COLOR_BGR2GRAY)

    frames, rate = decoded(), capture.get(cv2.CAP_PROP_FPS)
    window, start, found = list(islice(frames, WINDOW)), 1, []
    while True:
        for signal in window_signals(window, eyes, eye_distance):
            # An interval that runs into a window's end is seen whole in the next or the one before.
            whole = [(a, b) for a, b in intervals(signal, rate) if a > 0 and b < len(window) - 1]
            found += [(start + a, start + b) for a, b in whole]
        more = list(islice(frames, ADVANCE))
        if not more:
            return merged(found)
        window, start = window[ADVANCE:] + more, start + ADVANCE
