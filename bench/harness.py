"""What the suites share: the command, the clock and the table's rows."""

import json
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
CDMER = ROOT / "target" / "release" / "cdmer"
FETCHED = ROOT / "data"
#: Several checkouts may share one copy of the public data, in a folder beside them.
SHARED = ROOT.parent / "shared"


def data_folder() -> Path:
    """The public data: the shared copy if there is one, or else what `cargo xtask fetch` got."""
    return SHARED / "data" if (SHARED / "data").is_dir() else FETCHED


DATA = data_folder()


def cdmer(*arguments: object) -> Any:
    """Runs the command and returns its JSON."""
    command = [str(CDMER), *map(str, arguments), "--json"]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def best_seconds(work: Callable[[], object], repeats: int = 5) -> float:
    """The shortest of several runs, which is the least disturbed one."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def duration(seconds: float) -> str:
    return f"{1000 * seconds:.3g} ms" if seconds < 1 else f"{seconds:,.2f} s"


def row(work: str, ours: float, peer: float, goal: float) -> None:
    """Prints our seconds beside the peer's, and whether peer / ours reaches the goal."""
    ratio = peer / ours
    verdict = f"{goal:.3g}x" + ("" if ratio >= goal else ", missed") if goal else "none"
    print(
        f"| {work} | {duration(ours)} | {duration(peer)} | {ratio:.2f}x | {verdict} |", flush=True
    )
