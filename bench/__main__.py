"""Runs the named suites, or all of them, and prints a Markdown table for each."""

import importlib
import os
import pkgutil
import sys
from pathlib import Path

# Peers get the fastest BLAS kernels that the processor has.
for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(name, None)

suites = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent / "suites")])]
for suite in sys.argv[1:] or suites:
    if suite not in suites:
        sys.exit(f"unknown suite {suite}; choose from: {', '.join(suites)}")
    print(f"\n## {suite}\n\n| work | cdmer | peer | ratio | goal |\n|---|---|---|---|---|")
    importlib.import_module(f"bench.suites.{suite}").run()
