"""Fetches whatever `data/` lacks from GitHub."""

import sys

from bench.fetch.download import fetch
from bench.fetch.sources import SOURCES
from bench.harness import FETCHED

failures = fetch(SOURCES, FETCHED, "https://github.com")
for file, cause in failures.items():
    print(f"error: {file}: {cause}", file=sys.stderr)
print(f"{len(SOURCES) - len(failures)} of {len(SOURCES)} files are in {FETCHED}")
sys.exit("The tests that need the others will skip. Run this again to retry." if failures else 0)
