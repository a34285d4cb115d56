"""`spot` beside He's method and beside ffmpeg's decoding alone, and its memory over an hour."""

import tempfile
import time
from pathlib import Path

from bench import mediapipe_setup
from bench.harness import best_seconds, cdmer, row
from bench.peers import he
from bench.recordings import MAN, ffmpeg
from bench.suites.video import best_in_turns, peak_megabytes

# The man's face in his video of 360 rows.
BETWEEN_EYES, EYE_DISTANCE = (296, 171), 72


def looped(folder: Path, rows: int, seconds: int) -> Path:
    """H.264 at 30 frames a second: the man smiles and stops, every four seconds."""
    part, whole = folder / f"part-{rows}.mp4", folder / f"{rows}-{seconds}.mp4"
    if not part.exists():
        there_and_back = f"trim=end=2,split[a][b];[b]reverse[c];[a][c]concat,scale=-2:{rows},fps=30"
        quality = ["-preset", "veryfast", "-crf", 17]
        ffmpeg("-i", MAN, "-an", "-filter_complex", there_and_back, *quality, part)
    ffmpeg("-stream_loop", seconds // 4 - 1, "-i", part, "-c", "copy", whole)
    return whole


def compare(folder: Path, rows: int, seconds: int) -> None:
    video, scale = looped(folder, rows, seconds), rows / 360
    eyes = round(scale * BETWEEN_EYES[0]), round(scale * BETWEEN_EYES[1])
    ours, decoding = best_in_turns(
        3,
        lambda: cdmer("spot", video, "--models", mediapipe_setup.models()),
        lambda: ffmpeg("-i", video, "-f", "null", "-"),
    )
    peer = best_seconds(lambda: he.spot(video, eyes, scale * EYE_DISTANCE), 1)
    row(f"{seconds} s of {rows}p; He's method, given the face's place", ours, peer, 2)
    row(f"{seconds} s of {rows}p; bound: ffmpeg only decodes", ours, decoding, 0.8)


def over_time(folder: Path, minutes: int) -> None:
    video, start = looped(folder, 360, 60 * minutes), time.perf_counter()
    peak = peak_megabytes("spot", video, "--models", mediapipe_setup.models())
    each = (time.perf_counter() - start) / (60 * minutes * 30)
    work = f"{minutes} min of 360p: a frame's time, and peak memory with ffmpeg's"
    print(f"| {work} | {1000 * each:.2f} ms, {peak:.0f} MB | | | 400 MB |", flush=True)


def run() -> None:
    with tempfile.TemporaryDirectory() as name:
        compare(Path(name), 540, 20)
        compare(Path(name), 1080, 40)
        for minutes in (1, 60):
            over_time(Path(name), minutes)
