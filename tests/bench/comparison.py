"""The peers' side of the main table. Each runs in a process of its own."""

import math
import shutil
import statistics
import time
from functools import partial
from operator import methodcaller
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.feather
import shapely
import shapely.affinity

from reference import HOUR

from . import questions
from .peers import Input, Peer, in_a_new_process
from .peers.peer import SLOT, Columns, Loaded
from .questions import Case, Series
from .workload import Workload, warmed, write_csv

SERIES_S, LEAST_ASKED = 1.0, 5  # a series is cut short after this long, and this many
POSTGIS_FIXES = 1_000_000
# A peer locates in floating point, and so may give a fix that is all but on a wall to another cell.
ON_WALLS, ON_WALLS_SHARE = 3, 1e-4


def _located(workload: Workload, path: Path) -> None:
    view = workload.view
    fixes, ids = view.fixes, [*(place.id for place in view.places), None]
    columns = {
        "object": pa.array(fixes.object_names).take(fixes.object),
        "floor": pa.array(fixes.floor_names).take(fixes.floor),
        "x": fixes.x,
        "y": fixes.y,
        "place": pa.array(ids).take(view.cells % len(ids)),
        "ts": pa.array(fixes.time * 1000, pa.timestamp("us")),
    }
    pyarrow.feather.write_feather(pa.table(columns).take(np.argsort(fixes.time)), path, "lz4")


def given(workload: Workload, folder: Path) -> Input:
    cells = sorted(workload.cells, key=lambda cell: cell.id)
    floors = sorted({floor for cell in cells for floor in cell.floors})
    x0, _, x1, _ = shapely.total_bounds([cell.shape for cell in cells])
    shift = math.ceil(x1 - x0) + 1000
    shapes = [
        (number, shapely.affinity.translate(cell.shape, floors.index(floor) * shift))
        for number, cell in enumerate(cells)
        for floor in cell.floors
    ]
    names = [
        {"cell": i, "id": c.id, "name": c.name, "floor": ";".join(c.floors), "category": c.category}
        for i, c in enumerate(cells)
    ]
    return Input(
        folder,
        workload.csv,
        workload.file("located.arrow", partial(_located, workload)),
        workload.file("cells.csv", partial(pyarrow.csv.write_csv, pa.Table.from_pylist(names))),
        workload.stops_csv("stops"),
        workload.stops_csv("visits"),
        shapes,
        floors,
        shift,
    )


def kept_postgis(workload: Workload) -> Path:
    """It takes minutes to load, so its database is kept, and its loading is timed on a share."""

    def make(folder: Path) -> None:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        in_a_new_process("PostGIS", given(workload, folder), methodcaller("load"))

    return workload.file("postgis", make)


def load(name: str, workload: Workload, folder: Path) -> tuple[list[Loaded], int, float]:
    """Returns the set-ups, how many fixes each holds, and the peak MiB."""
    source, count = given(workload, folder), len(workload.table)
    if name == "PostGIS" and count > POSTGIS_FIXES:
        share, count = workload.table.slice(0, POSTGIS_FIXES), POSTGIS_FIXES
        source = source._replace(fixes=workload.file("share.csv", partial(write_csv, share)))
    warmed(source.fixes)
    setups, memory = in_a_new_process(name, source, methodcaller("load"))
    return setups, count, memory


def _parameters(source: Input, case: Case, longest: int) -> dict[str, Any]:
    known = case.parameters
    start, end = known["start"], known["end"]
    grain = HOUR if end - start > HOUR else SLOT
    first = min(-(-start // grain) * grain, end)
    return known | {
        "grain": grain,
        "first": first,
        "last": max(end // grain * grain, first),
        "since": start - longest,
        "flat_x": known["x"] + source.floors.index(known["floor"]) * source.floor_shift * 1000,
    }


def _check(columns: Columns, totals: dict[str, float], what: object) -> None:
    """Compares the number of rows, and the sum of each figure."""
    got = {
        name: sum(float(v or 0) for v in columns[name]) for name in totals.keys() & columns.keys()
    }
    got["rows"] = len(next(iter(columns.values()), []))
    assert len(got) > 1 or not totals["rows"], f"{what}: no figure to check"
    for name, total in got.items():
        located = name in ("fixes", "objects") and "dwell" in totals
        slack = ON_WALLS + ON_WALLS_SHARE * total if located else 0.001
        assert abs(total - totals[name]) <= slack, f"{what}: {name} is {total}, not {totals[name]}"


def _series(peer: Peer, sql: str, both: list[list[tuple[dict, dict]]]) -> float:
    """The first list warms it up. Returns the median seconds of the second."""
    statement = peer.prepare(sql)

    def ask(cases: list[tuple[dict, dict]]) -> list[float]:
        taken: list[float] = []
        for parameters, totals in cases:
            seconds, columns = statement(parameters)
            _check(columns, totals, (sql, parameters))
            taken.append(seconds)
            if len(taken) >= LEAST_ASKED and sum(taken) > SERIES_S:
                break
        return taken

    warm = time.monotonic() + peer.warm_up_s
    while ask(both[0]) and time.monotonic() < warm:
        pass
    return statistics.median(ask(both[1]))


def _ask(peer: Peer, asked: dict[Series, list]) -> dict[Series, float]:
    peer.warm()
    return {
        series: min(_series(peer, sql, both) for sql in peer.sql[series.shape])
        for series, both in asked.items()
        if series.shape in peer.sql
    }


def ask(
    name: str, workload: Workload, folder: Path, seed: int
) -> tuple[dict[Series, float], float]:
    """Returns each series' median seconds, and the peak MiB. A wrong answer is a failure."""
    source = given(workload, kept_postgis(workload) if name == "PostGIS" else folder)
    stops = pyarrow.csv.read_csv(source.stops)
    longest = int(np.max(stops["finish"].to_numpy() - stops["start"].to_numpy()))
    asked = {
        series: [
            [(_parameters(source, case, longest), case.totals) for case in cases]
            for cases in questions.draw(workload, series, seed)
        ]
        for series in questions.ALL
    }
    return in_a_new_process(name, source, partial(_ask, asked=asked))
