"""The two papers' own experiments: locating a fix, and keys for space and time."""

import json

from harness import BUILD, HBase, run

from . import driver
from .report import BASELINE, OURS, Job, figure
from .session import Session

LOCATE = Job("Locate a fix, against a GEOS tree of prepared polygons", "ns", (BASELINE,), 25)
LOCATORS = {"scoii": "scoii", "GEOS": "GEOS, prepared tree", "paper": "The paper's 90% rule"}
COSTS = {
    "boxes": "Boxes",
    "largest_over_median": "Largest over median",
    "ranges": "Ranges",
    "bytes": "Bytes read",
    "ms": "ms",
}


def locate(session: Session) -> None:
    files = session.standard.plan, session.standard.csv
    found = json.loads(run(BUILD / "bench-locate", *files, timeout=driver.LONGEST_S).stdout)
    session.report.add(LOCATE, OURS, found["scoii"]["ns"])
    session.report.add(LOCATE, BASELINE, found["GEOS"]["ns"])
    rows = [[t, figure(found[n]["ns"]), f"{found[n]['wrong']:.2%}"] for n, t in LOCATORS.items()]
    session.report.add_table("Locating", ["Method", "ns a fix", "In the wrong cell"], rows)


def ibstcode(session: Session) -> None:
    inputs: dict[str, list] = {"Uniform": ["uniform"], "Standard": ["metres", session.standard.csv]}
    if session.lonlat:
        inputs["Given in degrees"] = ["lonlat", *session.lonlat]
    rows = []
    for title, arguments in inputs.items():
        with HBase(session.scratch()) as hbase:
            program = BUILD / "bench-ibstcode", hbase.address
            for key in json.loads(run(*program, *arguments, timeout=driver.LONGEST_S).stdout):
                level = str(key["level"] or "")
                rows.append([title, key["key"], level, *(figure(key[cost]) for cost in COSTS)])
    header = ["Data", "Key", "Level", *COSTS.values()]
    session.report.add_table("IBSTCode on HBase, the mean of a question", header, rows)
