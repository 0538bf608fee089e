"""RangeQuery and TrajectoryQuery. Answers have the API's field names, and times in ms."""

import copy
import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import shapely

from .calendar import Bucket, Calendar, Hours, buckets, open_parts, previous_buckets
from .fixes import UNITS, Fix, canonical
from .model import View, grouped
from .plan import OUTSIDE
from .timeline import Stop, Window

FIGURES = ["fixes", "objects", "visits", "visitors", "entries", "dwell_s", "median_visit_s"]
FIGURES += ["p95_visit_s", "peak", "occupancy", "density", "utilisation"]


def nearest_rank(values: Sequence[int], percent: float) -> int:
    rank = math.ceil(len(values) * Fraction(str(percent)) / 100)
    return sorted(values)[max(rank, 1) - 1] if values else 0


def ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


def _peak(visits: list[Stop], part: Window) -> int:
    """The most under way is reached when one of them begins, or when the part does."""
    begins, ends = np.array([v.begin for v in visits]), np.array([v.end for v in visits])
    instants = {max(v.begin, part.start) for v in visits if v.begin < part.end}
    return max((int(((begins <= t) & (t < ends)).sum()) for t in instants), default=0)


def _busy(visits: list[Stop], part: Window) -> int:
    """How long at least one is under way."""
    total, reached = 0, part.start
    for visit in sorted(visits, key=lambda visit: visit.begin):
        total += max(min(visit.end, part.end) - max(visit.begin, reached), 0)
        reached = max(reached, visit.end)
    return total


def _during(view: View, parts: list[Window]) -> np.ndarray:
    rows = np.zeros(len(view.fixes), bool)
    for part in parts:
        rows |= view.fixes.during(*part)
    return rows


def _near(view: View, place: int, rows: np.ndarray, metres: float) -> np.ndarray:
    """Those of the fixes that are on a floor of the place and this near to it, on a plane."""
    assert view.fixes.coordinates == "metres"
    fixes = view.fixes.where(rows)
    points, near = shapely.points(fixes.x, fixes.y), np.zeros(len(fixes), bool)
    for window, plan, places in view.versions:
        for floor, name in enumerate(fixes.floor_names):
            there = fixes.during(*window) & (fixes.floor == floor)
            for shape in (plan.shapes[i] for i in plan.on_floor(name) if places[i] == place):
                near[there] |= shapely.distance(shape, points[there]) <= metres * UNITS["metres"]
    return rows[near]


def _narrowed(
    view: View, cells: Sequence[str], floors: Sequence[str], categories: Sequence[str]
) -> tuple[View, list[int]]:
    """The view in which cells of other floors and categories count as outside, and its places."""
    places = view.find(cells) if cells else list(range(len(view.places)))
    if not (floors or categories):
        return view, places
    latest = {(c.id, c.name): c for version in view.versions for c in version.plan.cells}
    wanted = {view.aliases.get(floor.casefold(), floor.casefold()) for floor in floors}
    kept = {
        identity: (not floors or any(floor.casefold() in wanted for floor in cell.floors))
        and (not categories or cell.category in categories)
        for identity, cell in sorted(latest.items())
    }
    narrow = copy.copy(view)
    narrow._places = np.where([*kept.values(), False], view._places, OUTSIDE)
    left = [place for place in places if place in narrow._places]
    if not view.group_by:
        return view, left
    narrow.cells = narrow._places[view._located]
    narrow.versions = [
        version._replace(
            places=[
                place if kept[c.id, c.name] else OUTSIDE
                for c, place in zip(version.plan.cells, version.places, strict=True)
            ]
        )
        for version in view.versions
    ]
    for cached in ("stops", "visits"):
        vars(narrow).pop(cached, None)
    return narrow, left


class _Figures:
    """What is asked of each row."""

    def __init__(
        self,
        view: View,
        window: Window,
        hours: Hours | None = None,
        passers_by: bool = False,
        passing_distance_m: float = 0,
        look_back: int = 0,
        visit_length_bounds: Sequence[int] = (),
        percentiles: Sequence[float] = (),
        exit_percentiles: Sequence[float] = (),
        by_label: str = "",
        figures: Sequence[str] = (),
    ) -> None:
        self.view, self.hours, self.look_back = view, hours, look_back
        self.passing, self.distance = passers_by or passing_distance_m > 0, passing_distance_m
        self.bounds, asked = visit_length_bounds, {*(figures or FIGURES), "visits"}
        self.left_out = {*FIGURES} - asked - ({"visitors"} if self.passing else set())
        self.percentiles, self.exit_percentiles = percentiles, exit_percentiles
        self.visits_to = grouped(view.visits, "cell")

        known = view.labels_in(window) if by_label in ("mac", "still") else view.labels
        self.labels = [label for label in known if label.key == by_label]
        self.values = sorted({"", *(label.value for label in self.labels)})
        self.fix_values = np.zeros(len(view.fixes), int)
        for label in self.labels:
            rows = view.fixes.belong_to(label.object) & view.fixes.during(*label.window)
            self.fix_values[rows] = self.values.index(label.value)

    def _value(self, visit: Stop) -> str:
        own = (label for label in self.labels if label.object == visit.object)
        return next((label.value for label in own if visit.begins_in(label.window)), "")

    def of(self, bucket: Bucket, places: list[int]) -> Iterator[tuple[bool, Any]]:
        """For each place and value: whether it has a row, and a function that gives its figures."""
        view = self.view
        parts = [p for piece in bucket.pieces for p in open_parts(view.zone, piece, self.hours)]
        during = np.flatnonzero(_during(view, parts))
        by_value = [during[self.fix_values[during] == i] for i in range(len(self.values))]
        for place in places:
            overlapping = [v for v in self.visits_to[place] if any(map(v.overlaps, parts))]
            for value, rows in zip(self.values, by_value, strict=True):
                visits = [v for v in overlapping if self._value(v) == value]
                own = rows[view.cells[rows] == place]
                yield (
                    bool(visits) or (len(own) > 0 and not {"fixes", "objects"} <= self.left_out),
                    partial(self._row, place, bucket.window, parts, rows, own, visits),
                )

    def _row(
        self,
        place: int,
        bucket: Window,
        parts: list[Window],
        rows: np.ndarray,
        own: np.ndarray,
        visits: list[Stop],
    ) -> dict:
        view, fixes = self.view, self.view.fixes
        lengths, visitors = [v.length for v in visits], {v.object for v in visits}
        exits = [
            v.length
            for v in visits
            if self.exit_percentiles
            and any(part.start <= max(v.begin, v.end - 1) < part.end for part in parts)
        ]
        dwell = sum(v.time_in(part) for v in visits for part in parts)
        open_ms = sum(part.end - part.start for part in parts)
        occupancy = ratio(dwell, open_ms)

        passing = fixes.objects_of(own) if self.passing else set()
        if self.distance:
            passing |= fixes.objects_of(_near(view, place, rows, self.distance))
        passing -= visitors
        before = Window(bucket.start - self.look_back, bucket.start)
        earlier = [v for v in self.visits_to[place] if self.look_back and v.overlaps(before)]
        bins = [bisect_right(self.bounds, length) for length in lengths]

        return {
            "begin": bucket.start,
            "end": bucket.end,
            "fixes": len(own),
            "objects": len(fixes.objects_of(own)),
            "visits": len(visits),
            "visitors": len(visitors),
            "entries": sum(any(map(v.begins_in, parts)) for v in visits),
            "dwell_s": dwell / 1000,
            "median_visit_s": nearest_rank(lengths, 50) / 1000,
            "p95_visit_s": nearest_rank(lengths, 95) / 1000,
            "peak": max((_peak(visits, part) for part in parts), default=0),
            "occupancy": occupancy,
            "density": ratio(occupancy, view.area(place, bucket.start)),
            "utilisation": ratio(sum(_busy(visits, part) for part in parts), open_ms),
            "passers_by": len(passing),
            "capture_rate": ratio(len(visitors), len(visitors) + len(passing)) * self.passing,
            "returning": len(visitors & {v.object for v in earlier if not v.overlaps(bucket)}),
            "visit_lengths": [bins.count(i) for i in range(len(self.bounds) + 1) if self.bounds],
            "visit_percentiles_s": [nearest_rank(lengths, p) / 1000 for p in self.percentiles],
            "exits": len(exits),
            "exit_percentiles_s": [nearest_rank(exits, p) / 1000 for p in self.exit_percentiles],
            "suppressed": False,
            "open_s": open_ms / 1000,
        } | dict.fromkeys(self.left_out, 0)


def range_rows(
    view: View,
    window: Window,
    cells: Sequence[str] = (),
    every: int | Calendar | None = None,
    floors: Sequence[str] = (),
    categories: Sequence[str] = (),
    compare_previous: bool = False,
    open_ended: bool = False,
    **asked: Any,
) -> list[dict]:
    """`asked` is as _Figures takes it. `open_ended` says that the window was given no end."""
    view, places = _narrowed(view, cells, floors, categories)
    periods = [buckets(view.zone, window, every)]
    if compare_previous:
        periods.append(previous_buckets(view.zone, window, every, open_ended))
    figures, found = _Figures(view, Window(periods[-1][0].window.start, window.end), **asked), []
    for pair in zip(*periods, strict=True):
        keys = product(places, figures.values)
        slots = (figures.of(bucket, places) for bucket in pair)
        for (index, value), *both in zip(keys, *slots, strict=True):
            if not any(has_row for has_row, _ in both) and (not cells or asked.get("by_label")):
                continue
            place, (now, *previous) = view.places[index], (row() for _, row in both)
            now |= {"cell": place.id, "name": place.name, "floor": place.floor}
            now |= {"category": place.category, "label": value}
            now |= {"weekday": pair[0].weekday, "hour": pair[0].hour}
            found.append(now | {"previous": previous[0]} if previous else now)
    return found


def _described(view: View, stop: Stop) -> dict:
    place = view.places[stop.cell]
    return {
        "object": stop.object,
        "cell": place.id,
        "name": place.name,
        "floor": place.floor,
        "category": place.category,
        "tags": list(place.tags),
        "begin": stop.begin,
        "end": stop.end,
        "duration_s": stop.length / 1000,
        "ended": stop.ended,
    }


def range_stops(
    view: View,
    window: Window,
    cells: Sequence[str] = (),
    objects: Sequence[str] = (),
    hours: Hours | None = None,
    visits: bool = False,
    floors: Sequence[str] = (),
    categories: Sequence[str] = (),
) -> list[dict]:
    view, places = _narrowed(view, cells, floors, categories)
    names = {canonical(name) for name in objects}
    parts = open_parts(view.zone, window, hours)
    found = [
        stop
        for stop in (view.visits if visits else view.stops)
        if any(map(stop.overlaps, parts))
        and stop.cell in places
        and (not objects or stop.object in names)
    ]
    found.sort(key=lambda stop: (stop.begin, stop.object, stop.cell))
    return [_described(view, stop) for stop in found]


def range_fixes(
    view: View,
    window: Window,
    cells: Sequence[str] = (),
    objects: Sequence[str] = (),
    hours: Hours | None = None,
    floors: Sequence[str] = (),
    categories: Sequence[str] = (),
) -> list[tuple[Fix, str]]:
    view, places = _narrowed(view, cells, floors, categories)
    rows = _during(view, open_parts(view.zone, window, hours))
    if cells or floors or categories:
        rows &= np.isin(view.cells, places)
    if objects:
        rows &= np.any([view.fixes.belong_to(name) for name in objects], axis=0)
    return view.located(rows)


def trajectory(view: View, window: Window, object_id: str) -> list[dict]:
    name = canonical(object_id)
    return [_described(view, s) for s in view.stops if s.object == name and s.overlaps(window)]
