"""The timed questions, drawn from the data so that busy places are asked about more."""

import copy
import random
from collections.abc import Callable
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

import reference.range
from harness import Server, pb, stamp, twin, window
from reference import DAY, HOUR, MINUTE, OUTSIDE, SECOND, Settings, View, Window, spatial

from . import driver
from .report import PEERS, Job
from .workload import SITE, Workload

BOX_MM, CELLS_AT_ONCE = 20_000, 50
# Of a cell, scoii is asked for the figures that the peers work out.
FIGURES = ["fixes", "objects", "visits", "visitors", "entries", "dwell_s"]
FIGURES += ["median_visit_s", "p95_visit_s"]
LEFT_OUT = dict.fromkeys({*reference.range.FIGURES} - {*FIGURES}, 0)


class Series(NamedTuple):
    """`shape` names the peers' SQL. `target` is how many times quicker than they ours should be."""

    title: str
    shape: str
    span: int
    target: float
    samples: int = 100

    @property
    def job(self) -> Job:
        return Job(self.title, "ms", PEERS, self.target)

    @property
    def kind(self) -> str:
        return "rows" if "cell" in self.shape else self.shape

    @property
    def method(self) -> str:
        spatial_methods = {"box": "WithinQuery", "near": "NearQuery", "presence": "PresenceQuery"}
        return spatial_methods.get(self.kind) or twin.KINDS[self.kind].method


TRAJECTORY = Series("Trajectory, 10 h", "trajectory", 10 * HOUR, 1)
CELL_HOUR = Series("One cell, 1 h", "one cell", HOUR, 1)
BOX_HOUR = Series("20 m box, 1 h", "box", HOUR, 3)
PRESENCE = Series("Presence", "presence", Settings().max_gap + 1, 2, 20)
SMALL = (TRAJECTORY, CELL_HOUR, BOX_HOUR)
ALL = (
    TRAJECTORY,
    CELL_HOUR,
    Series("One cell, 7 d", "one cell", 7 * DAY, 3, 50),
    Series("All cells, 24 h", "all cells", DAY, 3, 10),
    BOX_HOUR,
    Series("20 m box, 7 d", "box", 7 * DAY, 3, 50),
    Series("Ten nearest, 7 d", "near", 7 * DAY, 1, 50),
    Series("Flows, 7 d", "flows", 7 * DAY, 3, 10),
    Series("Contacts, 7 d", "contacts", 7 * DAY, 3, 30),
    PRESENCE,
)

# The columns of a peer's rows, and the figures of ours that each must add up to.
TOTALS: dict[str, dict[str, Callable[[dict], float]]] = {
    "trajectory": {"length": lambda row: row["end"] - row["begin"], "start": itemgetter("begin")},
    "rows": {n: itemgetter(n) for n in ("fixes", "objects", "visits", "visitors", "entries")}
    | {"dwell": lambda row: round(row["dwell_s"] * 1000)}
    | {"median": lambda row: round(row["median_visit_s"] * 1000)},
    "box": {"fixes": itemgetter("fixes"), "objects": itemgetter("objects")},
    "near": {"distance": lambda row: row["distance_m"] * 1000},
    "flows": {"trips": itemgetter("count"), "objects": itemgetter("objects")}
    | {"median": lambda row: round(row["median_travel_s"] * 1000)},
    "contacts": {"overlap": lambda row: round(row["overlap_s"] * 1000)},
    "presence": {"age": lambda row: round(row["age_s"] * 1000)},
}


class Case(NamedTuple):
    """`fields` are of our request, and `parameters` of a peer's."""

    fields: dict[str, Any]
    parameters: dict[str, Any]
    want: list
    totals: dict[str, float]


def _only(view: View, rows: np.ndarray) -> View:
    """With fewer fixes and all the stops. The reference reads every fix, so this saves minutes."""
    narrow, rows = copy.copy(view), np.flatnonzero(rows)
    narrow.fixes, narrow.cells = view.fixes.where(rows), view.cells[rows]
    narrow._located = view._located[rows]
    return narrow


def _all_rows(view: View, during: Window) -> list:
    """A few cells at a time. A cell that is named gets a row even if that is empty."""
    rows = []
    for first in range(0, len(view.places), CELLS_AT_ONCE):
        ids = [place.id for place in view.places[first : first + CELLS_AT_ONCE]]
        there = _only(view, view.cells // CELLS_AT_ONCE == first // CELLS_AT_ONCE)
        rows += twin.expected(there, "rows", during, cells=ids)
    return [row for row in rows if row["fixes"] or row["visits"]]


def _contacts(view: View, during: Window, name: str) -> list:
    narrow, own = copy.copy(view), [stop for stop in view.stops if stop.object == name]
    hours = {h for stop in own for h in range(stop.begin // HOUR, stop.end // HOUR + 1)}
    cells = {stop.cell for stop in own}
    narrow.stops = [
        stop
        for stop in view.stops
        if stop.cell in cells
        and not hours.isdisjoint(range(stop.begin // HOUR, stop.end // HOUR + 1))
    ]
    return twin.expected(narrow, "contacts", during, object=name)


def _answer(view: View, series: Series, known: dict[str, Any]) -> tuple[dict[str, Any], list]:
    """The fields of a request, and the reference's answer."""
    during, fixes, floor = Window(known["start"], known["end"]), view.fixes, known["floor"]
    match series.shape:
        case "box":
            box = {side: known[side] / 1000 for side in ("x0", "y0", "x1", "y1")}
            corners = box["x0"], box["y0"], box["x1"], box["y1"]
            found = spatial.within(view, during, corners, floor=floor)
            return {"floor": floor, "box": box}, [found]
        case "near":
            x, y = known["x"] / 1000, known["y"] / 1000
            nearest = spatial.near(view, during, (x, y), floor=floor)
            return {"floor": floor, "point": {"x": x, "y": y}}, nearest
        case "presence":
            # Placing looks no further back than the hour, its warm-up and two samples before that.
            recent = fixes.during(during.start // HOUR * HOUR - 35 * MINUTE, during.end)
            return {}, spatial.presence(_only(view, recent), during.end - 1)
        case "trajectory":
            fields = {"object": known["object"]}
            return fields, twin.expected(view, "trajectory", during, **fields)
        case "contacts":
            return {"object": known["object"]}, _contacts(view, during, known["object"])
        case "one cell":
            there, cells = _only(view, view.cells == known["cell"]), [known["place"]]
            return {"cells": cells}, twin.expected(there, "rows", during, cells=cells)
        case "all cells":
            return {}, _all_rows(_only(view, fixes.during(*during)), during)
    return {}, twin.expected(view, series.kind, during)


def _case(view: View, series: Series, row: int, during: Window) -> Case:
    fix, cell = view.fixes[row], int(view.cells[row])
    x, y, half = int(view.fixes.x[row]) + 137, int(view.fixes.y[row]) - 291, BOX_MM // 2
    known = during._asdict() | {"x0": x - half, "y0": y - half, "x1": x + half, "y1": y + half}
    known |= {"x": x, "y": y, "object": fix.object, "floor": fix.floor}
    known |= {"cell": cell, "place": view.places[cell].id}
    fields, want = _answer(view, series, known)
    rows = (
        [part for whole in want for part in whole["cells"]] if series.kind == "contacts" else want
    )
    totals = {name: sum(map(figure, rows)) for name, figure in TOTALS[series.kind].items()}
    return Case(fields, known, want, totals | {"rows": len(rows)})


def draw(workload: Workload, series: Series, seed: int) -> tuple[list[Case], list[Case]]:
    """Two lists, to ask after a restart and then warm. The second has each window moved a little,
    so that it reads much the same data and no question is asked twice."""

    def make() -> tuple[list[Case], list[Case]]:
        view, rng = workload.view, random.Random(f"{seed} {series.title}")
        extent, located = view.window(), np.flatnonzero(view.cells != OUTSIDE)
        first: list[Case] = []
        second: list[Case] = []
        for _ in range(series.samples):
            row = int(located[rng.randrange(len(located))])
            centred = int(view.fixes.time[row]) - series.span // 2
            start = max(min(centred, extent.end - series.span), extent.start)
            for cases, most in (first, -60 * SECOND), (second, 60 * SECOND):
                moved = start + int(rng.random() * most)
                cases.append(_case(view, series, row, Window(moved, moved + series.span)))
        return first, second

    name = f"cases-{series.shape.replace(' ', '-')}-{series.span // HOUR}h-{series.samples}-{seed}"
    return workload.kept(name, make)


def request(series: Series, case: Case, site: str = SITE, shift: int = 0) -> Any:
    start, end = case.parameters["start"] + shift, case.parameters["end"] + shift
    when = {"at": stamp(end - 1)} if series.kind == "presence" else {"window": window(start, end)}
    fields = case.fields | when | ({"figures": FIGURES} if series.kind == "rows" else {})
    return getattr(pb, f"{series.method}Request")(site=site, **fields)


def _answered(series: Series, page: Any) -> list:
    if series.kind == "box":
        return [{"fixes": page.fixes, "objects": page.objects}]
    if series.kind == "near":
        return [twin.plain(neighbour) for neighbour in page.neighbours]
    if series.kind == "presence":
        return [twin.plain(present) for present in page.present]
    return twin.answered(series.kind, page)


def ask(server: Server, series: Series, cases: list[Case], **options: int) -> list[float]:
    """Returns the seconds that each took. Fails unless every answer is the reference's."""
    answers = driver.call(server, series.method, [request(series, c) for c in cases], **options)
    for case, (_, pages) in zip(cases, answers, strict=True):
        want = [row | LEFT_OUT for row in case.want] if series.kind == "rows" else case.want
        try:
            twin.assert_same([item for p in pages for item in _answered(series, p)], want)
        except AssertionError as error:
            error.add_note(f"{series.title}: {case.parameters}")
            raise
    return [seconds for seconds, _ in answers]
