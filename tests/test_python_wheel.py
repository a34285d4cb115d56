"""The built wheel, in a fresh environment outside the checkout, on synthetic data."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
from synthetic import XS, XT, YS

WHEELS = Path(__file__).resolve().parent.parent / "target" / "wheels"
MAIN_JOB = """
import json, cdmer
source, target = cdmer.load("source.npz", "target.npz")
print(json.dumps(cdmer.Auto().fit(source.X, source.y).predict(target.X).tolist()))
"""


def test_the_wheel_gives_the_package_and_the_command(cli, tmp_path):
    def run(*command):
        return subprocess.check_output(command, cwd=tmp_path, text=True)

    (wheel,) = WHEELS.glob("cdmer-*-abi3-*.whl")
    programs = tmp_path / "fresh" / "bin"
    run(sys.executable, "-m", "venv", "--without-pip", "fresh")
    pip = [sys.executable, "-m", "pip", "--python", programs / "python"]
    run(*pip, "install", "--quiet", "--no-compile", wheel)
    assert "Requires: numpy, scikit-learn\n" in run(*pip, "show", "cdmer")

    np.savez(tmp_path / "source", X=XS, y=YS)
    np.savez(tmp_path / "target", X=XT)
    adapt = ["adapt", "--source", "source.npz", "--target", "target.npz"]
    expected = cli.json(*adapt, cwd=tmp_path)["predictions"]
    assert json.loads(run(programs / "python", "-I", "-c", MAIN_JOB)) == expected
    assert json.loads(run(programs / "cdmer", *adapt, "--json"))["predictions"] == expected
    assert subprocess.run([programs / "cdmer", "adopt"], capture_output=True).returncode == 2


def test_the_command_starts_without_numpy():
    script = "import sys, cdmer.__main__; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
