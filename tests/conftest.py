"""Fixtures for tests that drive the built command as a user would."""

import json
import os
import subprocess

import pytest

from bench.fetch.sources import SOURCES
from bench.harness import DATA, ROOT, SHARED

# These are the likeliest not to be fetched, so only the tests that read them ask for them.
FLOW = ["flow/casme2.npz", "flow/smic.npz"]
LONG_VIDEO_SHEETS = ["annotations/code_final.xlsx", "annotations/SAMM_LongVideos_V2_Release.xlsx"]


class Command:
    path = ROOT / "target" / "release" / "cdmer"

    def run(self, *arguments, status=0, **options):
        done = subprocess.run(
            [self.path, *map(str, arguments)], capture_output=True, text=True, **options
        )
        assert "panicked" not in done.stderr, done.stderr
        assert done.returncode == status, done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def error(self, *arguments, status=1, **options):
        """The message of a run that must fail and print no result."""
        done = self.run(*arguments, status=status, **options)
        assert done.stdout == ""
        return done.stderr

    def peak_megabytes(self, *arguments):
        # A child of this large process would start with its peak; a child of `time` does not.
        command = ["time", "--format=%M", self.path, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        return int(done.stderr.splitlines()[-1]) / 1024


@pytest.fixture(scope="session")
def cli():
    return Command()


def best_classes(result):
    """Each clip's class by its scores. Clips of noise have the label `none`, whatever those are."""
    return [result["classes"][scores.index(max(scores))] for scores in result["scores"]]


def require(files):
    """Skips aloud without these files of the public data, unless CI was given a shared copy."""
    if missing := [file for file in files if not (DATA / file).is_file()]:
        if os.environ.get("CI") and SHARED.exists():
            pytest.fail(f"{DATA / missing[0]} is missing")
        pytest.skip(f"needs data/{missing[0]}: run `cargo xtask fetch`")


@pytest.fixture(scope="session")
def data():
    """The folder of the public data, which is not part of the repository."""
    require(it.file for it in SOURCES if it.file not in FLOW + LONG_VIDEO_SHEETS)
    return DATA


@pytest.fixture(scope="session")
def flow_files(data):
    """The flow images of CASME II and of SMIC."""
    require(FLOW)
    return [data / file for file in FLOW]


@pytest.fixture(scope="session")
def long_video_sheets(data):
    require(LONG_VIDEO_SHEETS)


@pytest.fixture(scope="session", autouse=True)
def no_download(tmp_path_factory):
    """With a folder named, the command never downloads. This one is empty."""
    os.environ["CDMER_MODELS"] = str(tmp_path_factory.mktemp("no-models"))


@pytest.fixture
def models(no_download, monkeypatch):
    """Gives the command the face networks, and returns their folder."""
    from bench import mediapipe_setup

    monkeypatch.setenv("CDMER_MODELS", str(mediapipe_setup.models()))
    return mediapipe_setup.models()
