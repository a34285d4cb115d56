"""`cargo xtask fetch`, on synthetic files in local git repositories."""

import hashlib
import subprocess

import numpy as np
import pytest
from conftest import require
from PIL import Image

from bench.fetch.conversions import CONVERSIONS
from bench.fetch.download import check_out, fetch
from bench.fetch.sources import SOURCES, Source, digest
from bench.harness import DATA


def git(folder, *arguments):
    return subprocess.check_output(["git", "-C", folder, *arguments], text=True).strip()


class Host:
    """Stands in for GitHub."""

    def __init__(self, folder):
        self.repository, self.url = folder / "host" / "lab" / "paper", (folder / "host").as_uri()
        self.data = folder / "data"
        self.repository.mkdir(parents=True)
        git(self.repository, "init", "--quiet")

    def commit(self, files):
        for name, content in files.items():
            path = self.repository / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, str):
                path.write_bytes(content.encode())
            else:
                Image.fromarray(content).save(path)
        git(self.repository, "-c", "core.autocrlf=false", "add", ".")
        git(self.repository, "commit", "--quiet", "--message=Add files")
        return git(self.repository, "rev-parse", "HEAD")

    def fetch(self, *sources):
        return fetch(sources, self.data, self.url)

    def contents(self):
        files = (path for path in self.data.rglob("*") if path.is_file())
        return {path.relative_to(self.data).as_posix(): path.read_bytes() for path in files}


@pytest.fixture
def host(tmp_path, monkeypatch):
    """Git can reach only local folders, and changes line ends as it does on Windows."""
    settings = (
        "[user]\nname = test\nemail =\n[core]\nautocrlf = true\n[uploadpack]\nallowFilter = 1"
    )
    (tmp_path / "gitconfig").write_text(settings)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    return Host(tmp_path)


def source(file, commit, paths, text, conversion="copy"):
    sha256 = hashlib.sha256(text.encode()).hexdigest()
    return Source(file, "lab/paper", commit, paths, conversion, sha256)


def test_a_file_comes_from_its_pinned_commit_and_only_when_it_is_needed(host, capsys):
    old = host.commit({"sets/CAS(ME)^2 a.csv": "old\n"})
    new = host.commit({"sets/CAS(ME)^2 a.csv": "new\n", "b.csv": "b\n"})
    sources = [
        source("sheets/a.csv", old, "sets/CAS(ME)^2 a.csv", "old\n"),
        source("sheets/b.csv", new, "b.csv", "b\n"),
    ]
    expected = {"sheets/a.csv": b"old\n", "sheets/b.csv": b"b\n"}
    assert host.fetch(*sources) == {} and host.contents() == expected
    (host.data / "sheets" / "b.csv").write_text("damaged")
    capsys.readouterr()
    assert host.fetch(*sources) == {} and host.contents() == expected
    assert capsys.readouterr().out == f"fetching from lab/paper at {new[:8]}\n"


def test_no_other_file_and_no_history_is_downloaded(host, tmp_path):
    host.commit({"flow/a.txt": "earlier"})
    commit = host.commit({"flow/a.txt": "a", "frames/flow/a.txt": "not ours", "README": "read me"})
    check_out(f"{host.url}/lab/paper", commit, ["flow/*.txt"], tmp_path / "checkout")
    objects = git(tmp_path / "checkout", "cat-file", "--batch-all-objects", "--batch-check")
    assert (objects.count("blob"), objects.count("commit")) == (1, 1)


def test_each_failure_is_explained_and_stops_no_other_file(host):
    commit = host.commit({"a": "a", "b": "changed", "c": "too few columns"})
    failures = host.fetch(
        source("x/gone", commit, "a", "a")._replace(repository="lab/gone"),
        source("x/rewritten", "1" * 40, "a", "a"),
        source("x/moved", commit, "elsewhere", "a"),
        source("x/changed", commit, "b", "b"),
        source("x/garbled", commit, "c", "c", "truth"),
        source("x/good", commit, "a", "a"),
    )
    assert "git fetch failed" in failures["x/gone"] and "1" * 40 in failures["x/rewritten"]
    assert "has no elsewhere" in failures["x/moved"] and "SHA-256" in failures["x/changed"]
    assert "x/garbled" in failures and host.contents() == {"x/good": b"a"}


@pytest.mark.parametrize("order", [1, -1])
def test_flow_images_are_packed_as_the_list_has_them_with_strain_last(host, tmp_path, order):
    images = np.random.default_rng(0).integers(0, [256, 256, 30], (2, 28, 28, 3), np.uint8)
    listing = "casme2,sub01,EP01,0\nsmic,s02,b,2\nsmic,s01,a,1\n"
    stored = {"uv/s02_b .png": images[0, ..., ::order], "uv/s01_a .png": images[1, ..., ::order]}
    commit = host.commit({"list.csv": listing, **stored})
    names = {"y": ["surprise", "positive"], "subject": ["s02", "s01"], "clip": ["b", "a"]}
    np.savez(expected := tmp_path / "expected.npz", X=images.reshape(2, -1), **names)
    assert not host.fetch(
        source("annotations/combined_3class_gt.csv", commit, "list.csv", listing),
        Source("flow/smic.npz", "lab/paper", commit, "uv/s[0-9]*.png", "flow", digest(expected)),
    )
    with np.load(host.data / "flow" / "smic.npz") as packed:
        np.testing.assert_array_equal(packed["X"], images.reshape(2, -1), strict=True)
        assert {name: packed[name].tolist() for name in names} == names


def test_intervals_are_converted_within_the_baselines_lengths(host):
    commit = host.commit(
        {
            "info.txt": "s15 0401 macro-expression 5.0 7.0 9.0\r\n006 1 micro-expression 1 -2 3\n",
            "ME2_macro_txtClips/p1/v.txt": "1 16 1.0\n21 37 1.0\n",
            "ME2_micro_txtClips/p1/v.txt": "1 6 1.0\n11 17 1.0\n21 36 1.0\n41 57 1.0\n",
        }
    )
    truth = "video,kind,onset,apex,offset\ns15_0401,macro,5,7,9\n006_1,micro,1,-2,3\n"
    found = "video,kind,onset,offset\nv,micro,11,17\nv,micro,21,36\nv,macro,21,37\n"
    assert not host.fetch(
        source("s/truth.csv", commit, "info.txt", truth, "truth"),
        source("s/found.csv", commit, "ME2_m[ai]cro_txtClips/p1/*.txt", found, "predictions"),
    )
    assert host.contents() == {"s/truth.csv": truth.encode(), "s/found.csv": found.encode()}


@pytest.mark.parametrize("listed", SOURCES, ids=lambda listed: listed.file)
def test_the_data_that_the_tests_read_is_what_the_list_pins(listed):
    require([listed.file])
    assert len(listed.commit) == 40 and listed.conversion in CONVERSIONS
    assert digest(DATA / listed.file) == listed.sha256
