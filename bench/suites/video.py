"""Video to features, beside ffmpeg's decoding alone, and beside OpenCV, mediapipe and NumPy."""

import json
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from bench import mediapipe_setup
from bench.harness import CDMER, best_seconds, cdmer, row
from bench.recordings import MAN, WOMAN, cut_list, ffmpeg, long_recording

# The peer, too, may measure the face on only every eighth frame, and it seeks between cuts.
PEER_GAP = 8


def best_in_turns(repeats: int, *works: Callable[[], object]) -> list[float]:
    """Each work's shortest time. They take turns, so that a slow spell does not fall on one."""
    rounds = [[best_seconds(work, 1) for work in works] for _ in range(repeats)]
    return [min(times) for times in zip(*rounds, strict=True)]


def packets_of(video: Path) -> list[tuple[int, bool]]:
    """In stored order, each packet's time and whether it is a key frame."""
    entries = ["-select_streams", "V:0", "-show_entries", "packet=pts,flags", "-of", "json"]
    listed = json.loads(subprocess.check_output(["ffprobe", "-v", "error", *entries, str(video)]))
    return [(packet["pts"], "K" in packet["flags"]) for packet in listed["packets"]]


def needed_part(video: Path, cuts: list[range], out: Path) -> int:
    """Copies just the packets from the key frame before each cut to its end, and counts them."""
    packets = packets_of(video)
    shown = sorted(range(len(packets)), key=lambda number: packets[number][0])
    spans = []
    for cut in cuts:
        own = shown[cut.start - 1 : cut.stop - 1]
        spans.append((max(n for n in range(min(own) + 1) if packets[n][1]), max(own)))
    kept = "+".join(rf"between(n\,{first}\,{last})" for first, last in spans)
    ffmpeg("-i", video, "-an", "-c", "copy", "-bsf:v", f"noise=drop=not({kept})", out)
    count = len({number for first, last in spans for number in range(first, last + 1)})
    assert len(packets_of(out)) == count
    return count


def compare(name: str, video: Path, cuts: list[range], folder: Path, repeats: int) -> None:
    ends = [(cut.start, cut.stop - 1) for cut in cuts]
    clips = cut_list(folder / "cuts.csv", video, [*ends])
    models = mediapipe_setup.models()
    extract = ["extract", clips, "--models", models, "--out", folder / "features.npz"]
    frames = needed_part(video, cuts, needed := folder / "needed.mp4")
    command = [*mediapipe_setup.peer_command(), "features", str(video), str(PEER_GAP)]
    command += [f"{first}-{last}" for first, last in ends]
    inner: list[float] = []

    def run_peer() -> None:
        inner.append(float(subprocess.check_output(command, stderr=subprocess.DEVNULL)))

    ours, peer, decoding = best_in_turns(
        repeats, lambda: cdmer(*extract), run_peer, lambda: ffmpeg("-i", needed, "-f", "null", "-")
    )
    row(f"{name}; OpenCV, mediapipe, NumPy", ours, peer, 2)
    row(f"{name}; the same, less Python's start and imports", ours, min(inner), 2)
    row(f"{name}; bound: one ffmpeg only decodes the {frames:,} frames needed", ours, decoding, 0.8)


def peak_megabytes(*arguments: object) -> float:
    """The most memory that the command and its ffmpeg hold together."""
    process = subprocess.Popen([str(CDMER), *map(str, arguments)], stdout=subprocess.DEVNULL)
    peak = 0
    while True:
        try:
            assert process.wait(0.01) == 0
            return peak / 1024
        except subprocess.TimeoutExpired:
            peak = max(peak, peak_kilobytes(str(process.pid)))


def peak_kilobytes(pid: str) -> int:
    """The sum of the peaks of a process and of its living children."""
    try:
        children = " ".join(f.read_text() for f in Path("/proc", pid).glob("task/*/children"))
        peak = int(Path("/proc", pid, "status").read_text().split("VmHWM:")[1].split()[0])
    except (OSError, IndexError):
        return 0  # It has just ended.
    return peak + sum(map(peak_kilobytes, children.split()))


def run() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        compare("one clip, 72 frames of 360p", MAN, [range(1, 73)], folder, 7)
        cuts = [range(first, first + 24) for first in range(1, 450, 40)]
        compare("12 cuts from 20 s of 360p", WOMAN, cuts, folder, 5)
        video = long_recording(folder, 180, "veryfast")
        compare("one clip, 60 frames of 1080p", video, [range(1, 61)], folder, 5)
        cuts = [range(first, first + 30) for first in range(151, 5400, 180)]
        compare("30 cuts from 3 min of 1080p", video, cuts, folder, 2)
        models, out = mediapipe_setup.models(), folder / "features.npz"
        peak = peak_megabytes("extract", folder / "cuts.csv", "--models", models, "--out", out)
        print(f"| the same, peak memory with ffmpeg's | {peak:.0f} MB | | | 500 MB |")
