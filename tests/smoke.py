"""Tries an installed cdmer at its three jobs, on the demo's synthetic faces, in an empty folder.

    python tests/smoke.py PROGRAM    # a binary
    python tests/smoke.py            # this Python's package, and its command

It needs ffmpeg and nothing of the tests' own, so it runs on any system. Without CDMER_MODELS, the
face networks are downloaded, as they are for a user.
"""

import json
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

SOURCE, TARGET = "demo/synthetic-A", "demo/synthetic-B"
SMILE = f"{SOURCE}/positive/a01-1"
# 45 frames of rest on each side of the clip's 21.
FILM = "tpad=start=45:stop=45:start_mode=clone:stop_mode=clone,scale=228:280,pad=400:400:86:60:gray"
PACKAGE_JOB = """
import json, cdmer
source, target = cdmer.load("source.npz", "target.npz")
labels = cdmer.Auto().fit(source.X, source.y).predict(target.X).tolist()
print(json.dumps({"labels": labels, "events": len(cdmer.spot("smile é.mkv").events)}))
"""


def smoke(program, folder, with_package):
    def run(*command):
        return subprocess.check_output(command, cwd=folder)

    def cdmer(*arguments):
        return json.loads(run(program, *arguments, "--json"))

    cdmer("demo", "--out", "demo")

    frames = ["-framerate", "30", "-i", f"{SMILE}/reg_%d.png"]
    run("ffmpeg", "-loglevel", "error", *frames, "-vf", FILM, "-c:v", "ffv1", "smile é.mkv")
    events = cdmer("spot", "smile é.mkv", "--out", "events.eaf")["events"]
    assert [event["label"] for event in events] == ["positive"], events
    assert 45 < events[0]["apex"] <= 66, events

    cdmer("extract", SOURCE, "--out", "source.npz")
    cdmer("extract", TARGET, "--out", "target.npz")
    adapted = cdmer("adapt", "--source", "source.npz", "--target", "target.npz", "--save", "model")
    labels = adapted["predictions"]
    right = [
        clip.split("/")[0] == label for clip, label in zip(adapted["clips"], labels, strict=True)
    ]
    assert sum(right) > 0.8 * len(right), adapted
    assert cdmer("predict", "--model", "model", "target.npz")["predictions"] == labels

    benchmark = ["benchmark", "source.npz", "target.npz", "--methods", "svm,tkrm", "--out", "paper"]
    cells = cdmer(*benchmark)["results"]
    assert len(cells) == 4 and all(cell["metrics"]["mean_f1"] > 0.5 for cell in cells), cells
    assert "TKRM" in (folder / "paper" / "tables.tex").read_text(encoding="utf-8")
    assert all(cell["reused"] for cell in cdmer(*benchmark)["results"])

    if with_package:
        found = json.loads(run(sys.executable, "-I", "-c", PACKAGE_JOB))
        # A classifier gives every row a class, where the command calls a still clip `none`.
        pairs = zip(labels, found["labels"], strict=True)
        assert all(label in ("none", own) for label, own in pairs) and found["events"] == 1, found


if __name__ == "__main__":
    given = sys.argv[1:]
    program = (
        Path(given[0]).resolve()
        if given
        else shutil.which("cdmer", path=sysconfig.get_path("scripts"))
    )
    with tempfile.TemporaryDirectory() as folder:
        smoke(program, Path(folder), with_package=not given)
    print(f"{program} spots, adapts and benchmarks.")
