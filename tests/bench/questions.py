"""The timed questions, drawn from the data so that busy places are asked about more."""

import random
from typing import Any, NamedTuple

import numpy as np

from harness import Server, pb, twin, window
from reference import DAY, HOUR, OUTSIDE, SECOND, View, Window, spatial

from . import driver
from .report import PEERS, Job
from .workload import SITE, Workload

BOX_MM = 20_000


class Series(NamedTuple):
    """`shape` names the peers' SQL."""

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
        spatial_methods = {"box": "WithinQuery", "near": "NearQuery"}
        return spatial_methods.get(self.kind) or twin.KINDS[self.kind].method


TRAJECTORY = Series("Trajectory, 10 h", "trajectory", 10 * HOUR, 5)
CELL_HOUR = Series("One cell, 1 h", "one cell", HOUR, 2)
BOX_HOUR = Series("20 m box, 1 h", "box", HOUR, 5)
SMALL = (TRAJECTORY, CELL_HOUR, BOX_HOUR)
ALL = (
    TRAJECTORY,
    CELL_HOUR,
    Series("One cell, 7 d", "one cell", 7 * DAY, 5),
    Series("All cells, 24 h", "all cells", DAY, 5, 20),
    BOX_HOUR,
    Series("20 m box, 7 d", "box", 7 * DAY, 5),
    Series("Ten nearest, 7 d", "near", 7 * DAY, 2, 30),
    Series("Flows, 7 d", "flows", 7 * DAY, 2, 20),
    Series("Contacts, 7 d", "contacts", 7 * DAY, 2, 20),
)


class Case(NamedTuple):
    """`total` is what the first column of a peer's rows should add up to."""

    fields: dict[str, Any]
    parameters: dict[str, Any]
    want: list
    total: float


def _case(view: View, series: Series, row: int, during: Window) -> Case:
    fix, cell = view.fixes[row], int(view.cells[row])
    x, y = int(view.fixes.x[row]) + 137, int(view.fixes.y[row]) - 291
    box = {
        "x0": x - BOX_MM // 2,
        "y0": y - BOX_MM // 2,
        "x1": x + BOX_MM // 2,
        "y1": y + BOX_MM // 2,
    }
    parameters = during._asdict() | box | {"x": x, "y": y}
    parameters |= {"cell": cell, "object": fix.object, "floor": fix.floor}
    fields: dict[str, Any]
    want: list
    match series.shape:
        case "box":
            fields = {"floor": fix.floor, "box": {side: mm / 1000 for side, mm in box.items()}}
            want = [spatial.within(view, during, tuple(fields["box"].values()), floor=fix.floor)]
            total = want[0]["fixes"]
        case "near":
            fields = {"floor": fix.floor, "point": {"x": x / 1000, "y": y / 1000}}
            want = spatial.near(view, during, (x / 1000, y / 1000), floor=fix.floor)
            total = sum(neighbour["distance_m"] for neighbour in want) * 1000
        case "trajectory":
            fields = {"object": fix.object}
            want = twin.expected(view, series.kind, during, **fields)
            cells = view.cells[view.fixes.belong_to(fix.object) & view.fixes.during(*during)]
            total = np.count_nonzero(np.diff(cells)) + bool(len(cells))
        case "contacts":
            fields = {"object": fix.object}
            want = twin.expected(view, series.kind, during, **fields)
            total = sum(contact["overlap_s"] for contact in want) * 1000
        case _:
            fields = {"cells": [view.places[cell].id]} if series.shape == "one cell" else {}
            want = twin.expected(view, series.kind, during, **fields)
            total = sum(found["count" if series.kind == "flows" else "fixes"] for found in want)
    return Case(fields, parameters, want, total)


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

    name = f"{series.shape.replace(' ', '-')}-{series.span // HOUR}h-{series.samples}-{seed}"
    return workload.kept(name, make)


def request(series: Series, case: Case, site: str = SITE, shift: int = 0) -> Any:
    during = window(case.parameters["start"] + shift, case.parameters["end"] + shift)
    return getattr(pb, f"{series.method}Request")(site=site, window=during, **case.fields)


def _answered(series: Series, page: Any) -> list:
    if series.kind == "box":
        return [{"fixes": page.fixes, "objects": page.objects}]
    if series.kind == "near":
        return [twin.plain(neighbour) for neighbour in page.neighbours]
    return twin.answered(series.kind, page)


def ask(server: Server, series: Series, cases: list[Case], **options: int) -> list[float]:
    """Returns the seconds that each took. Fails unless every answer is the reference's."""
    answers = driver.call(server, series.method, [request(series, c) for c in cases], **options)
    for case, (_, pages) in zip(cases, answers, strict=True):
        try:
            twin.assert_same([item for p in pages for item in _answered(series, p)], case.want)
        except AssertionError as error:
            error.add_note(f"{series.title}: {case.parameters}")
            raise
    return [seconds for seconds, _ in answers]
