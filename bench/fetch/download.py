"""Gets single files of pinned commits with git, and keeps those that have the right digest."""

import os
import subprocess
import tempfile
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from zipfile import BadZipFile

from bench.fetch.conversions import CONVERSIONS
from bench.fetch.sources import Source, digest


def check_out(url: str, commit: str, patterns: Sequence[str], folder: Path) -> None:
    """Downloads no file but those that match. Some repositories hold frames that are not ours."""

    def git(*arguments: str) -> None:
        # GitHub asks for a password where a repository is gone.
        environment = os.environ | {"GIT_TERMINAL_PROMPT": "0"}
        command = ["git", "-C", str(folder), *arguments]
        done = subprocess.run(command, env=environment, capture_output=True, errors="replace")
        if done.returncode:
            raise OSError(f"git {arguments[0]} failed for {url}: {' '.join(done.stderr.split())}")

    folder.mkdir()
    git("init")
    git("remote", "add", "origin", url)
    git("sparse-checkout", "set", "--no-cone", *(f"/{pattern}" for pattern in patterns))
    # The digests are of the committed bytes, whatever the user's settings for line ends.
    (folder / ".git" / "info" / "attributes").write_text("* -text\n")
    git("fetch", "--depth=1", "--filter=blob:none", "--no-tags", "origin", commit)
    git("checkout", "--detach", commit)


def is_right(file: Path, source: Source) -> bool:
    try:
        return digest(file) == source.sha256
    except (OSError, EOFError, ValueError, BadZipFile):
        return False


def install(source: Source, checkout: Path, data: Path) -> None:
    """Makes the file beside the checkout, and moves it into place only if it is right."""
    inputs = sorted(checkout.glob(source.paths))
    if not inputs:
        raise ValueError(f"{source.repository} has no {source.paths} at {source.commit}")
    file = data / source.file
    draft = checkout.with_name(file.name)
    CONVERSIONS[source.conversion](inputs, draft, data)
    if not is_right(draft, source):
        raise ValueError(f"what {source.repository} gave has another SHA-256, and was not kept")
    file.parent.mkdir(exist_ok=True)
    draft.replace(file)


def fetch(sources: Sequence[Source], data: Path, host: str) -> dict[str, str]:
    """Gets each file that is absent or damaged, in order. Returns those it could not, and why."""
    data.mkdir(exist_ok=True)
    wanted = [source for source in sources if not is_right(data / source.file, source)]
    failures: dict[str, str] = {}
    for (repository, commit), group in groupby(wanted, lambda it: (it.repository, it.commit)):
        print(f"fetching from {repository} at {commit[:8]}", flush=True)
        members = list(group)
        with tempfile.TemporaryDirectory(dir=data) as scratch:
            checkout = Path(scratch, "checkout")
            try:
                check_out(f"{host}/{repository}", commit, [it.paths for it in members], checkout)
            except OSError as error:
                failures |= {source.file: str(error) for source in members}
                continue
            for source in members:
                try:
                    install(source, checkout, data)
                except (OSError, ValueError) as error:
                    failures[source.file] = str(error)
    return failures
