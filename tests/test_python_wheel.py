"""The built wheel, in a fresh environment outside the checkout, and the sdist."""

import re
import subprocess
import sys

from conftest import ROOT

WHEELS = ROOT / "target" / "wheels"


def test_the_wheel_spots_adapts_and_benchmarks(models, tmp_path):
    def run(*command):
        return subprocess.check_output(command, cwd=tmp_path, text=True)

    (wheel,) = WHEELS.glob("cdmer-*-abi3-*.whl")
    programs = tmp_path / "fresh" / "bin"
    run(sys.executable, "-m", "venv", "--without-pip", "fresh")
    pip = [sys.executable, "-m", "pip", "--python", programs / "python"]
    run(*pip, "install", "--quiet", "--no-compile", wheel)
    assert "Requires: numpy, scikit-learn\n" in run(*pip, "show", "cdmer")

    assert str(programs / "cdmer") in run(programs / "python", "-I", ROOT / "tests" / "smoke.py")
    assert subprocess.run([programs / "cdmer", "adopt"], capture_output=True).returncode == 2


def test_the_sdist_has_every_source_file_and_its_locked_versions(tmp_path):
    sdist = [sys.executable, "-m", "maturin", "sdist", "--out", tmp_path]
    subprocess.run(sdist, cwd=ROOT, check=True)
    subprocess.run(
        ["tar", "-xf", next(tmp_path.glob("*.tar.gz")), "--strip-components=1"],
        cwd=tmp_path,
        check=True,
    )
    tracked = subprocess.check_output(
        ["git", "ls-files", "crates", "python", "LICENSE"], cwd=ROOT, text=True
    )
    assert [name for name in tracked.splitlines() if not (tmp_path / name).is_file()] == []

    def versions():
        return set(
            re.findall(r"name = (.*)\nversion = (.*)", (tmp_path / "Cargo.lock").read_text())
        )

    locked = versions()
    subprocess.run(["cargo", "tree", "--offline"], cwd=tmp_path, check=True)
    assert versions() <= locked


def test_the_command_starts_without_numpy():
    script = "import sys, cdmer.__main__; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
