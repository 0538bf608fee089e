"""Runs the benchmark and prints its tables as Markdown. Progress goes to standard error."""

import argparse
import os
import sys
from contextlib import ExitStack
from pathlib import Path

from harness import ROOT
from reference import write_cells

from . import indexes, storage, strain, table, year
from .accuracy import accuracy
from .console import console
from .feeds import feeds
from .forms import forms
from .frames import python
from .gateway import gateway
from .interfaces import interfaces
from .journeys import journeys
from .live import heads, watchers
from .mall import draw_mall
from .peers.peer import timed
from .placing import placing
from .ranges import ranges
from .report import OURS, PEERS
from .session import Session
from .sites import sites
from .workload import simulated

MAIN = [table.prepare, table.queries, table.batches, table.live, table.hbase]
MAIN += [indexes.locate, table.ghz]
OTHER = [strain.tenfold, strain.mixed, strain.watch, strain.wall, strain.shapes, strain.small]
OTHER += [strain.writers, forms, python, strain.commands, indexes.ibstcode, accuracy, placing]
OTHER += [ranges, journeys, sites, heads, storage.layers, watchers, storage.segments]
OTHER += [gateway, feeds, console, interfaces]
SECTIONS = {section.__name__: [section] for section in MAIN + OTHER + year.PARTS} | {
    "main": MAIN,
    "other": OTHER,
    "year": year.PARTS,
}
INPUTS = "clean", "noisy"


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("tests/bench/run", description=__doc__)
    add, systems = parser.add_argument, [name.lower() for name in (OURS, *PEERS)]
    add("sections", nargs="*", metavar="SECTION", help=f"of {', '.join(SECTIONS)}; by default main")
    add("--only", action="append", choices=systems, help="a system to time; by default all")
    add("--store", choices=["folder", "hbase"], default="folder", help="of scoii")
    add("--plan", type=Path, help="GeoJSON in metres; by default a made-up mall")
    add("--input", action="append", choices=INPUTS, help="of the main table; by default both")
    add("--lonlat", type=Path, nargs="+", default=[], help="more fixes for the section ibstcode")
    add("--days", type=int, help="by default 7, and 365 in the year")
    add("--visitors", type=int, default=1200, help="each day")
    add("--seed", type=int, default=1, help="of the workload and the questions")
    add("--work", type=Path, default=ROOT / "build/bench", help="keeps the prepared workloads")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"there is no section {unknown.pop()}")
    arguments.only = arguments.only or systems
    return arguments


def main() -> int:
    arguments = _arguments()
    work, size = arguments.work.resolve(), (arguments.days or 7, arguments.visitors, arguments.seed)
    work.mkdir(parents=True, exist_ok=True)
    plan = arguments.plan.resolve() if arguments.plan else work / "mall.geojson"
    if not arguments.plan:
        write_cells(work / f"mall-{os.getpid()}", draw_mall()).rename(plan)
    kinds = arguments.input or INPUTS
    inputs = {f"{kind.title()} input": simulated(work, plan, size, kind) for kind in kinds}
    peers = [peer for peer in PEERS if peer.lower() in arguments.only]
    with ExitStack() as cleanup:
        standard, ours = simulated(work, plan, size), OURS in arguments.only
        session = Session(
            standard, size[2], peers, ours, arguments.store, cleanup, arguments.lonlat, inputs
        )
        session.days, report = arguments.days, session.report
        report.notes.append(
            f"{len(standard.table):,} synthetic fixes on {len(standard.cells):,} cells."
        )
        for section in (s for name in arguments.sections or ["main"] for s in SECTIONS[name]):
            with report.surviving(f"the section {section.__name__}"):
                seconds = timed(section, session)[0]
                print(f"{section.__name__} took {seconds:.0f} s", file=sys.stderr)
            report.write(work / "latest.md")
        print(report.write(work / "latest.md"), end="")
    return report.failed


if __name__ == "__main__":
    sys.exit(main())
