"""Gets Google's `mediapipe` package, for its two face networks and as a peer and an oracle."""

import subprocess
import sys
import zipfile
from functools import cache
from pathlib import Path

from bench.harness import ROOT

HOME = ROOT / "target" / "mediapipe"
NETWORKS = [
    "face_detection/face_detection_short_range.tflite",
    "face_landmark/face_landmark.tflite",
]
# Only what its face mesh needs. It pins an old NumPy, hence an environment of its own.
DEPENDENCIES = [
    "absl-py==2.5.1",
    "attrs==26.2.0",
    "numpy==1.26.4",
    "opencv-python-headless==4.11.0.86",
    "protobuf==4.25.9",
]
#: It has no wheel for a later Python. The networks can still be read out of an earlier one's.
PYTHON = min(sys.version_info[:2], (3, 12))
IS_RUNNABLE = sys.version_info[:2] == PYTHON


def pip(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *arguments], check=True)


def wheel() -> Path:
    if not any(HOME.glob("*.whl")):
        version = "--python-version={}.{}".format(*PYTHON)
        pip("download", "--no-deps", version, "--dest", HOME, "mediapipe==0.10.21")
    return next(HOME.glob("*.whl"))


@cache
def models() -> Path:
    """A folder for CDMER_MODELS."""
    folder = HOME / "models"
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(wheel()) as archive:
        for network in NETWORKS:
            (folder / Path(network).name).write_bytes(archive.read(f"mediapipe/modules/{network}"))
    return folder


@cache
def peer_command() -> list[str]:
    """Runs `peers/video.py` where it can import the package."""
    if not IS_RUNNABLE:
        raise RuntimeError("the mediapipe peer needs Python 3.12 or earlier")
    environment = HOME / "venv"
    python, ready = environment / "bin" / "python", environment / "ready"
    if not ready.exists():
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
        pip("--python", python, "install", "--no-deps", wheel(), *DEPENDENCIES)
        ready.touch()
    return [str(python), "-B", str(ROOT / "bench" / "peers" / "video.py")]
