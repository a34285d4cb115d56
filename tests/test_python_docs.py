"""The examples of docs/python.md, on synthetic data under the real databases' names."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import trees
from synthetic import XS, XT, YS, YT

PAGE = Path(__file__).resolve().parent.parent / "docs" / "python.md"
CHECKS = """
assert (same.predict(target.X) == model.transduction_).all()
assert [it.objective_ for it in on_the_cluster] == [it.objective_ for it in on_this_machine]
assert len(rows) == len(database.X) == 3 and clips[0].subject is not None
assert {row["status"] for row in results} == {"done"}
"""


def test_the_examples_run(tmp_path):
    np.savez(tmp_path / "casme2", X=XS, y=YS)
    np.savez(tmp_path / "smic", X=XT, y=YT)
    sheet = "Subject,Filename,OnsetFrame,OffsetFrame,Estimated Emotion\n"
    for clip in range(3):
        folder = tmp_path / "CASME2" / "Cropped" / "sub01" / f"EP01_0{clip}"
        trees.write_clip(folder, trees.noise(clip), "reg_img{}.jpg")
        sheet += f"1,{folder.name},1,8,happiness\n"
    (tmp_path / "CASME2" / "CASME2-coding.csv").write_text(sheet)
    examples = re.findall(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)
    subprocess.run([sys.executable, "-c", "".join(examples) + CHECKS], cwd=tmp_path, check=True)
    assert (tmp_path / "results" / "tables.tex").exists()
