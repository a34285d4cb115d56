"""The files that `cdmer benchmark --out` writes, on synthetic data with awkward names."""

import csv
import json
import re
import shutil
import subprocess
from html.parser import HTMLParser

import numpy as np
import pytest

NAMES = ["<b>", "a_b%", "=1+1"]
ROW = r"[x]\{#}|$^~&é中"


@pytest.fixture(scope="module")
def out(cli, tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("report"), np.random.default_rng(0)
    classes = np.arange(30) % 3
    for index in range(3):
        features = random.normal(size=(30, 8)) + np.eye(8)[classes]
        np.savez(folder / f"{index}.npz", X=features, y=np.array(NAMES)[classes])
    inputs = [f"{name}={folder / f'{index}.npz'}" for index, name in enumerate(NAMES)]
    flags = ["--methods", f"svm,sa:name={ROW},tgsr:kappa=2/4:xi=1,gfk:dimension=99"]
    cli.run("benchmark", *inputs, *flags, "--select", "default,oracle", "--out", folder / "out")
    return folder / "out"


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.links, self.texts = set(), set(), []
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links |= {value for name, value in attributes if name in ("href", "src")}

    def handle_data(self, text):
        self.texts.append(text.strip())


def test_the_page_keeps_names_as_text_and_loads_nothing(out):
    source = (out / "report.html").read_text()
    page = Page(source)
    assert {*NAMES, ROW, "<b>→a_b%", "oracle: upper bound"} <= set(page.texts)
    assert "script" not in page.tags and not re.search(r"url\(|@import", source)
    assert all(link.startswith(("#", "data:")) for link in page.links)
    assert all(
        f'class="{plot}' in source for plot in ("spread", "scatter", "difference", "weights")
    )
    hashes = [d["sha256"] for d in json.loads((out / "results.json").read_text())["databases"]]
    assert set(hashes) <= set(page.texts)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles(out):
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "tables.tex"]
    done = subprocess.run(command, cwd=out, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout
    assert r"a\_b\%" in (out / "tables.tex").read_text()


def test_markdown_keeps_its_columns_and_marks_the_oracle(out):
    text = (out / "tables.md").read_text()
    rows = [line for line in text.splitlines() if line.startswith("|")]
    assert {len(re.findall(r"(?<!\\)\|", row)) for row in rows} == {10, 5}
    assert "<b>" not in text and "&lt;b&gt;" in text
    *sections, by_rule = text.split("## ")[1:]
    assert r"oracle<sup>\*" in by_rule and "Upper bound" in by_rule
    for section in sections:
        assert ("oracle" in section) == ("Upper bound" in section) == (r"svm<sup>\*" in section)


def test_csv_files_hold_the_jsons_figures_and_no_formula(out):
    def rows(name):
        with (out / name).open(newline="") as file:
            return list(csv.DictReader(file))

    cells = json.loads((out / "results.json").read_text())["results"]
    for row, cell in zip(rows("results.csv"), cells, strict=True):
        assert row["upper_bound"] == json.dumps(cell["select"] == "oracle")
        assert float(row["mean_f1"] or -1) == (cell["metrics"] or {"mean_f1": -1})["mean_f1"]
    assert len(rows("predictions.csv")) == sum(len(cell["predictions"]) for cell in cells)
    values = {
        v for name in ("results.csv", "predictions.csv") for r in rows(name) for v in r.values()
    }
    assert "'=1+1" in values and not any(value.startswith("=") for value in values)
