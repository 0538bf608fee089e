"""The Python package, run from the checkout."""

import fcntl
import sys
from functools import cache

from .programs import ROOT, run

PACKAGE = ROOT / "client/python"
IMPORTABLE = {"PYTHONPATH": str(PACKAGE)}  # the environment of a process that is to use it


@cache
def compile_api() -> None:
    """Does what building a wheel would. Of several test processes, only the first must write."""
    compiled = PACKAGE / "scoii/api.binpb"
    with (PACKAGE / "hatch_build.py").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        newest = max(path.stat().st_mtime for path in (ROOT / "proto/scoii").rglob("*.proto"))
        if not compiled.exists() or compiled.stat().st_mtime <= newest:
            run(sys.executable, PACKAGE / "hatch_build.py")
