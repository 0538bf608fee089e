"""Runs the real programs for the tests and the benchmark. The fixtures are in conftest.py."""

from .api import columns, fixes_of, ms, pb, refused, span, stamp, window
from .hbase import HBase
from .programs import BUILD, ROOT, Daemon, free_port, run, scoii, wait_until
from .server import Server
from .site import Site

__all__ = [
    "BUILD",
    "ROOT",
    "Daemon",
    "HBase",
    "Server",
    "Site",
    "columns",
    "fixes_of",
    "free_port",
    "ms",
    "pb",
    "refused",
    "run",
    "scoii",
    "span",
    "stamp",
    "wait_until",
    "window",
]
