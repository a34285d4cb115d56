"""`spot` beside He's method and beside ffmpeg's decoding alone, and its memory over an hour."""

import tempfile
import time
from pathlib import Path

from bench import mediapipe_setup
from bench.harness import best_seconds, cdmer, row
from bench.peers import he
from bench.recordings import MAN, ffmpeg
from bench.suites.video import peak_megabytes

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


def spot_seconds(video: Path) -> float:
    return best_seconds(lambda: cdmer("spot", video, "--models", mediapipe_setup.models()), 3)


def beside_the_peer(folder: Path) -> None:
    video, scale = looped(folder, 540, 20), 540 / 360
    eyes = round(scale * BETWEEN_EYES[0]), round(scale * BETWEEN_EYES[1])
    peer = best_seconds(lambda: he.spot(video, eyes, scale * EYE_DISTANCE), 1)
    row("20 s of 540p; He's method, given the face's place", spot_seconds(video), peer, 3)


def beside_decoding(folder: Path) -> None:
    video = looped(folder, 1080, 40)
    decoding = best_seconds(lambda: ffmpeg("-i", video, "-f", "null", "-"), 3)
    row("40 s of 1080p; ffmpeg only decodes", spot_seconds(video), decoding, 1 / 1.5)


def over_time(folder: Path, minutes: int) -> None:
    video, start = looped(folder, 360, 60 * minutes), time.perf_counter()
    peak = peak_megabytes("spot", video, "--models", mediapipe_setup.models())
    each = (time.perf_counter() - start) / (60 * minutes * 30)
    work = f"{minutes} min of 360p: a frame's time, and peak memory with ffmpeg's"
    print(f"| {work} | {1000 * each:.2f} ms, {peak:.0f} MB | | | 400 MB |", flush=True)


def run() -> None:
    with tempfile.TemporaryDirectory() as name:
        beside_the_peer(Path(name))
        beside_decoding(Path(name))
        for minutes in (1, 60):
            over_time(Path(name), minutes)
