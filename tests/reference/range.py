"""RangeQuery and TrajectoryQuery. Answers have the API's field names, and times in ms."""

from bisect import bisect_right
from collections.abc import Sequence

import numpy as np
import shapely

from .calendar import Calendar, Hours, buckets, open_parts
from .fixes import UNITS, Fix, canonical
from .model import View, grouped
from .timeline import Stop, Window


def nearest_rank(values: Sequence[int], percent: int) -> int:
    return sorted(values)[(len(values) * percent + 99) // 100 - 1] if values else 0


def ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


def _peak(visits: list[Stop], part: Window) -> int:
    """The most under way is reached when one of them begins, or when the part does."""
    begins, ends = np.array([v.begin for v in visits]), np.array([v.end for v in visits])
    instants = {max(v.begin, part.start) for v in visits if v.begin < part.end}
    return max((int(((begins <= t) & (t < ends)).sum()) for t in instants), default=0)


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


def range_rows(
    view: View,
    window: Window,
    cells: Sequence[str] = (),
    every: int | Calendar | None = None,
    hours: Hours | None = None,
    passers_by: bool = False,
    passing_distance_m: float = 0,
    look_back: int = 0,
    visit_length_bounds: Sequence[int] = (),
) -> list[dict]:
    fixes, visits_to, found = view.fixes, grouped(view.visits, "cell"), []
    for bucket in buckets(view.zone, window, every):
        parts = open_parts(view.zone, bucket, hours)
        rows = np.flatnonzero(_during(view, parts))
        asked = rows[np.isin(view.cells[rows], view.find(cells))] if cells else rows
        by_cell = asked[np.argsort(view.cells[asked], kind="stable")]
        edges = np.searchsorted(view.cells[by_cell], range(len(view.places) + 1))

        for cell in view.find(cells) if cells else range(len(view.places)):
            own = by_cell[edges[cell] : edges[cell + 1]]
            visits = [v for v in visits_to[cell] if any(map(v.overlaps, parts))]
            if not (cells or len(own) or visits):
                continue
            place, lengths = view.places[cell], [v.length for v in visits]
            visitors = {v.object for v in visits}
            dwell = sum(v.time_in(part) for v in visits for part in parts)
            open_ms = sum(part.end - part.start for part in parts)
            occupancy = ratio(dwell, open_ms)

            passing = fixes.objects_of(own) if passers_by or passing_distance_m else set()
            if passing_distance_m:
                passing |= fixes.objects_of(_near(view, cell, rows, passing_distance_m))
            passing -= visitors
            before = Window(bucket.start - look_back, bucket.start)
            earlier = [v for v in visits_to[cell] if look_back and v.overlaps(before)]
            bins = [bisect_right(visit_length_bounds, length) for length in lengths]

            found.append(
                {
                    "cell": place.id,
                    "name": place.name,
                    "floor": place.floor,
                    "category": place.category,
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
                    "density": ratio(occupancy, view.area(cell, bucket.start)),
                    "passers_by": len(passing),
                    "capture_rate": (
                        ratio(len(visitors), len(visitors) + len(passing))
                        if passers_by or passing_distance_m
                        else 0.0
                    ),
                    "returning": len(
                        visitors & {v.object for v in earlier if not v.overlaps(bucket)}
                    ),
                    "visit_lengths": (
                        [bins.count(i) for i in range(len(visit_length_bounds) + 1)]
                        if visit_length_bounds
                        else []
                    ),
                    "suppressed": False,
                    "open_s": open_ms / 1000,
                }
            )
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
) -> list[dict]:
    places, names = view.find(cells), {canonical(name) for name in objects}
    parts = open_parts(view.zone, window, hours)
    found = [
        stop
        for stop in (view.visits if visits else view.stops)
        if any(map(stop.overlaps, parts))
        and (not cells or stop.cell in places)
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
) -> list[tuple[Fix, str]]:
    rows = _during(view, open_parts(view.zone, window, hours))
    if cells:
        rows &= np.isin(view.cells, view.find(cells))
    if objects:
        rows &= np.any([view.fixes.belong_to(name) for name in objects], axis=0)
    return view.located(rows)


def trajectory(view: View, window: Window, object_id: str) -> list[dict]:
    name = canonical(object_id)
    return [_described(view, s) for s in view.stops if s.object == name and s.overlaps(window)]
