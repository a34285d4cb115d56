"""Video to features, beside ffmpeg's decoding alone, and beside OpenCV, mediapipe and NumPy."""

import subprocess
import tempfile
from pathlib import Path

from bench import mediapipe_setup
from bench.harness import CDMER, best_seconds, cdmer, row
from bench.recordings import MAN, WOMAN, cut_list, ffmpeg, long_recording

# The peer, too, may measure the face on only every eighth frame, and it seeks between cuts.
PEER_GAP = 8


def compare(name: str, video: Path, cuts: list[range], folder: Path, repeats: int) -> None:
    ends = [(cut.start, cut.stop - 1) for cut in cuts]
    clips = cut_list(folder / "cuts.csv", video, [*ends])
    models = mediapipe_setup.models()
    extract = ["extract", clips, "--models", models, "--out", folder / "features.npz"]
    ours = best_seconds(lambda: cdmer(*extract), repeats)

    decode = ["-i", video, "-an", "-frames:v", ends[-1][1], "-f", "null", "-"]
    row(
        f"{name}; ffmpeg only decodes",
        ours,
        best_seconds(lambda: ffmpeg(*decode), repeats),
        1 / 1.5,
    )

    peer = [*mediapipe_setup.peer_command(), "features", str(video), str(PEER_GAP)]
    peer += [f"{first}-{last}" for first, last in ends]
    inner: list[float] = []

    def run_peer() -> None:
        inner.append(float(subprocess.check_output(peer, stderr=subprocess.DEVNULL)))

    row(f"{name}; OpenCV, mediapipe, NumPy", ours, best_seconds(run_peer, repeats), 2)
    row(f"{name}; the same, less Python's start and imports", ours, min(inner), 2)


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
        compare("30 cuts from 3 min of 1080p", video, cuts, folder, 1)
        models, out = mediapipe_setup.models(), folder / "features.npz"
        peak = peak_megabytes("extract", folder / "cuts.csv", "--models", models, "--out", out)
        print(f"| the same, peak memory with ffmpeg's | {peak:.0f} MB | | | 500 MB |")
