"""Replies as Arrow, with the columns of the command's tables."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from operator import attrgetter
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from google.protobuf.json_format import MessageToDict

from . import api, varints
from .config import Config
from .errors import InvalidArgument, warn

NAME = pa.dictionary(pa.int32(), pa.string())
NAMES = pa.list_(pa.string())
COUNT = pa.int64()
REAL = pa.float64()
TIME = pa.timestamp("ms")  # it gets the site's zone
INFO_KEY = b"scoii"
ROWS_HELD = 256  # as Python objects; thousands would set off the garbage collector

# A column is a type, if the rows have a field of its name, or else a type and a getter.
Column: TypeAlias = pa.DataType | tuple[pa.DataType, Callable[[Any], Any]]
Columns = dict[str, Column]


def milliseconds(stamp: Any) -> int:
    return int(stamp.seconds * 1000 + stamp.nanos // 10**6)


def bound(window: Any, side: str) -> int | None:
    return milliseconds(getattr(window, side)) if window.HasField(side) else None


def _getter(name: str, column: Column) -> tuple[pa.DataType, Callable[[Any], Any]]:
    if isinstance(column, tuple):
        return column
    get = attrgetter(name)
    if column == TIME:
        return column, lambda row: milliseconds(get(row))
    return column, (lambda row: get(row)[:]) if column == NAMES else get


def batch(rows: Iterable[Any], columns: Columns, config: Config) -> pa.RecordBatch:
    getters = {name: _getter(name, column) for name, column in columns.items()}
    values: dict[str, list[Any]] = {name: [] for name in columns}
    left, arrays = iter(rows), {}
    while some := list(islice(left, ROWS_HELD)):
        for name, (_, get) in getters.items():
            values[name] += map(get, some)
    for name, (kind, _) in getters.items():
        zoned = pa.timestamp("ms", config.zone) if kind == TIME else kind
        arrays[name] = pa.array(values[name], zoned)
    return pa.record_batch(arrays)


def _of(part: str, columns: Columns) -> Columns:
    """The columns of a message inside each row."""

    def inside(kind: pa.DataType, get: Callable[[Any], Any]) -> Column:
        return kind, lambda row: get(getattr(row, part))

    return {name: inside(*_getter(name, column)) for name, column in columns.items()}


def _word(field: str, enum: str) -> Column:
    return NAME, lambda row: api.words(enum).get(getattr(row, field))


def _unless(missing: Callable[[Any], bool], columns: Columns) -> Columns:
    """Null in the rows where the figures do not exist."""

    def guarded(kind: pa.DataType, get: Callable[[Any], Any]) -> Column:
        return kind, lambda row: None if missing(row) else get(row)

    return {name: guarded(*_getter(name, column)) for name, column in columns.items()}


def _spelt(labels: Any) -> list[str]:
    """A label that holds over several spans of time is listed once."""
    return list(dict.fromkeys(f"{label.key}={label.value}" for label in labels))


def _each(kind: pa.DataType, names: str) -> Columns:
    return dict.fromkeys(names.split(), kind)


def _percentiles(field: str, ending: str, asked: Sequence[float]) -> Columns:
    """A column for each item of a repeated field, which may be empty."""

    def item(place: int) -> Column:
        return REAL, lambda row: getattr(row, field)[place] if getattr(row, field) else None

    return {f"p{percentile:g}_{ending}": item(i) for i, percentile in enumerate(asked)}


def _week(request: Mapping[str, Any]) -> Columns:
    unit = request.get("calendar", "")
    hour = " hour" if "HOUR_OF_WEEK" in unit else ""
    return _each(COUNT, f"weekday{hour}" if "OF_WEEK" in unit else "")


MOTION = _of(
    "motion",
    {
        "distance_m": (REAL, lambda motion: round(motion.distance_m * 10) / 10),
        "moving_s": REAL,
        "speed_mps": (
            REAL,
            lambda motion: round(motion.speed_mps * 100) / 100 if motion.moving_s else None,
        ),
    },
)
STOPS: Columns = {
    **_each(NAME, "object cell name floor category"),
    "tags": NAMES,
    **_each(TIME, "begin end"),
    "duration_s": REAL,
    "ended": _word("ended", "Ending"),
}
FLOWS: Columns = {
    **_each(NAME, "from_cell from_name to_cell to_name"),
    **_each(COUNT, "count objects"),
    "median_travel_s": REAL,
}
CONTACTS: Columns = {
    "object": NAME,
    "overlap_s": REAL,
    "cells": (NAMES, lambda row: [shared.cell for shared in row.cells]),
    "names": (NAMES, lambda row: [shared.name for shared in row.cells]),
}
OBJECTS: Columns = {
    "object": NAME,
    **_each(TIME, "first_seen last_seen"),
    **_each(COUNT, "fixes days_seen"),
    "hours_present": REAL,
    "labels": (NAMES, lambda row: _spelt(row.labels)),
    **MOTION,
    "automatic_labels": (NAMES, lambda row: _spelt(row.automatic_labels)),
}
EXPOSURES: Columns = {
    "object": NAME,
    "exposure_s": REAL,
    **_each(TIME, "first last"),
    "episodes": COUNT,
    "nearest_m": (REAL, lambda row: round(row.nearest_m * 100) / 100),
    **_each(NAME, "cell name"),
}
ROUTES: Columns = {
    **_each(NAMES, "cells names"),
    **_each(COUNT, "count objects"),
    **_each(REAL, "median_s p95_s"),
}
OVERLAPS: Columns = {
    **_each(NAME, "cell name other_cell other_name"),
    **_each(COUNT, "visitors shared"),
    "share": REAL,
}
HEADS = _each(NAME, "cell name") | _unless(attrgetter("suppressed"), {"heads": COUNT})
CELLS: Columns = {
    "cell": (NAME, attrgetter("id")),
    "name": NAME,
    "floor": (NAME, lambda row: ";".join(row.floors)),
    "category": NAME,
    "tags": NAMES,
    "area_m2": REAL,
    "passage": _word("passage", "Passage"),
}
LABELS: Columns = {
    **_each(NAME, "object key value"),
    "begin": (TIME, lambda row: bound(row.window, "begin")),
    "end": (TIME, lambda row: bound(row.window, "end")),
}
COUNTS = _unless(attrgetter("suppressed"), _each(COUNT, "fixes objects"))
NEIGHBOUR: Columns = {"distance_m": REAL}
PRESENCE: Columns = {"age_s": REAL, **_each(NAME, "placed_cell placed_name")}


def _latest_plan(site: Any) -> Any:
    return site.plans[-1] if site.plans else api.message_class("PlanVersion")()


STATUS: Columns = {
    "site": (NAME, attrgetter("name")),
    "coordinates": (NAME, lambda site: Config.of(site.config).coordinates),
    "zone": (NAME, attrgetter("config.zone")),
    "cells": (COUNT, lambda site: _latest_plan(site).cells),
    "floors": (NAMES, lambda site: _latest_plan(site).floors[:]),
    **_of(
        "status",
        _unless(
            attrgetter("withheld"),
            {
                "fixes": COUNT,
                "begin": (TIME, lambda status: bound(status.extent, "begin")),
                "end": (TIME, lambda status: bound(status.extent, "end")),
                **_unless(lambda status: not status.fixes, {"outside_share": REAL}),
                "median_interval_s": (REAL, lambda status: status.median_interval_s or None),
                **_each(COUNT, "bytes segments tail_fixes"),
                "accuracy_m": (REAL, lambda status: status.accuracy_m or None),
            },
        ),
    ),
    "random_mac_share": (
        REAL,
        lambda site: (
            None
            if site.config.pseudonyms or not site.status.recent_objects
            else site.status.random_mac_share
        ),
    ),
    **_of("status", _unless(lambda status: not status.recent_objects, {"still_share": REAL})),
}


def located(own: Columns, config: Config) -> Columns:
    """The columns of rows that have a LocatedFix, with their `own` in the middle."""
    fix: Columns = {
        "object": NAME,
        "time": TIME,
        "floor": NAME,
        "x": (REAL, lambda fix: round(fix.x, config.decimals)),
        "y": (REAL, lambda fix: round(fix.y, config.decimals)),
        **_each(NAME, "cell name"),
    }
    accuracy: Columns = {"accuracy": (REAL, lambda fix: fix.accuracy_m or None)}
    return _of("fix", fix) | own | _of("fix", accuracy)


def _compared(figures: Columns) -> Columns:
    """Each of `figures` in the previous window, and its change from then."""

    def change(get: Callable[[Any], Any]) -> Column:
        def of(row: Any) -> float | None:
            now, then = get(row), get(row.previous)
            return (now - then) / then if then and now is not None else None

        return REAL, of

    columns: Columns = {}
    for name, column in _of("previous", _each(TIME, "begin end") | figures).items():
        columns[f"previous_{name}"] = column
        if name in figures:
            columns[f"{name.removesuffix('_s')}_change"] = change(_getter(name, figures[name])[1])
    return columns


def figures(request: Mapping[str, Any], lengths: Sequence[str]) -> Columns:
    """The columns of a range. `lengths` are the lower bounds of the visits' lengths."""

    def of_length(place: int) -> Column:
        return COUNT, lambda row: row.visit_lengths[place]

    def of_visits(columns: Columns) -> Columns:
        return _unless(lambda row: not row.visits, columns)

    def of_open_hours(names: str) -> Columns:
        return _unless(lambda row: not row.open_s, _each(REAL, names))

    columns: Columns = {
        **_each(COUNT, "fixes objects visits visitors entries"),
        "dwell_s": REAL,
        **of_visits(_each(REAL, "median_visit_s p95_visit_s")),
        "peak": COUNT,
        **of_open_hours("occupancy density"),
    }
    left_out = {*columns, "utilisation"} - {*request["figures"]} if request["figures"] else set()
    if request["passers_by"]:
        columns["passers_by"] = COUNT
        columns |= _unless(lambda row: not row.visitors + row.passers_by, {"capture_rate": REAL})
    if request["look_back"]:
        columns["returning"] = COUNT
    columns |= {f"visits_from_{length}": of_length(i) for i, length in enumerate(lengths)}
    columns |= of_open_hours("utilisation")
    columns |= of_visits(_percentiles("visit_percentiles_s", "visit_s", request["percentiles"]))
    if request["exit_percentiles"]:
        of_exits = _percentiles("exit_percentiles_s", "exit_s", request["exit_percentiles"])
        columns |= {"exits": COUNT} | _unless(lambda row: not row.exits, of_exits)
    columns = {name: column for name, column in columns.items() if name not in left_out}
    columns = _unless(attrgetter("suppressed"), columns)

    key = _each(NAME, "cell name floor category" + (" label" if request["by_label"] else ""))
    key |= _each(TIME, "begin end")
    if week := _week(request):
        key |= week | {"open_s": REAL}
    return key | columns | (_compared(columns) if request["compare_previous"] else {})


def funnel(request: Mapping[str, Any]) -> Columns:
    columns = _each(COUNT, "count objects") | {"share": REAL}
    for field in "step_s", "total_s":
        columns |= _percentiles(field, field, request["percentiles"])
    key = _each(TIME, "begin end") | _week(request) | {"step": COUNT, "via": NAME}
    return key | _unless(attrgetter("suppressed"), columns)


def contacts_by_cell(page: Any, config: Config) -> pa.RecordBatch:
    rows = [(contact.object, shared) for contact in page.contacts for shared in contact.cells]
    columns: Columns = {
        "object": (NAME, lambda row: row[0]),
        "overlap_s": (REAL, lambda row: row[1].overlap_s),
        "cell": (NAME, lambda row: row[1].cell),
        "name": (NAME, lambda row: row[1].name),
    }
    return batch(rows, columns, config)


def profile(page: Any, config: Config) -> pa.RecordBatch:
    """Each row has the object's motion. If it moved and made no visit, there is a row for that."""
    kinds = {"category": page.categories, "tag": page.tags}
    rows = [(kind, interest) for kind in kinds for interest in kinds[kind]]
    interests: Columns = {
        "name": (NAME, lambda row: row[1].name),
        "visits": (COUNT, lambda row: row[1].visits),
        "dwell_s": (REAL, lambda row: row[1].dwell_s),
        # The longest comes first. If even that has no length, there is nothing to share out.
        "share": (REAL, lambda row: row[1].share if kinds[row[0]][0].dwell_s else None),
    }
    columns = {"kind": (NAME, lambda row: row[0])} | _unless(lambda row: not row[1], interests)
    table = batch(rows or [("motion", None)] * (page.motion.moving_s > 0), columns, config)
    motion = batch([page] * len(table), MOTION, config)
    return pa.record_batch(table.columns + motion.columns, [*columns, *MOTION])


def squares(page: Any, config: Config) -> pa.RecordBatch:
    grid = page.grid
    side = round(grid.size * (1e7 if config.lonlat else 1e3))
    x, y = (np.array(places[:], np.float64) * side for places in (grid.column, grid.row))
    corners = {"x": config.to_numbers(0, x), "y": config.to_numbers(1, y)}
    return pa.record_batch(corners | {"fixes": pa.array(grid.fixes[:], COUNT)})


def _dictionary(index: np.ndarray, names: list[str]) -> pa.DictionaryArray:
    """pandas refuses a dictionary that holds a name twice, as two cells' names may be."""
    distinct = pa.array(names, pa.string()).dictionary_encode()
    if len(distinct.dictionary) < len(names):
        return distinct.take(index)
    return pa.DictionaryArray.from_arrays(index, distinct.dictionary)


def fixes(columns: Any, config: Config) -> pa.RecordBatch:
    """From a FixColumns."""
    objects, floors, cells, centimetres = (
        varints.decode(b"".join(getattr(columns, field)), np.int32)
        for field in ("object_index", "floor_index", "cell_index", "accuracy_cm")
    )
    times = varints.decode_deltas(b"".join(columns.time_delta_ms))
    accuracy = pa.nulls(len(times), REAL)
    if len(centimetres):
        accuracy = pa.array(centimetres / 100, mask=centimetres == 0)
    return pa.record_batch(
        {
            "object": _dictionary(objects, columns.objects[:]),
            "time": pa.array(times, pa.timestamp("ms", config.zone)),
            "floor": _dictionary(floors, columns.floors[:]),
            "x": config.to_numbers(0, np.frombuffer(b"".join(columns.x), "<i4")),
            "y": config.to_numbers(1, np.frombuffer(b"".join(columns.y), "<i4")),
            "cell": _dictionary(cells, ["", *columns.cells]),
            "name": _dictionary(cells, ["", *columns.cell_names]),
            "accuracy": accuracy,
        }
    )


class Answer:
    """The pages of a reply, each made into a batch by `convert`. It waits for the first."""

    def __init__(
        self,
        pages: Iterator[Any],
        convert: Callable[[Any], pa.RecordBatch],
        about: Mapping[str, Any],
        bar: Callable[[], Any],
    ) -> None:
        self._first, self._later = next(pages), pages
        self._convert, self._about, self._bar = convert, about, bar
        self._info: Any = getattr(self._first, "info", None)
        for warning in self._info.warnings if self._info else ():
            warn(warning)

    def _metadata(self) -> dict[bytes, str]:
        info = MessageToDict(self._info, preserving_proto_field_name=True) if self._info else {}
        if "explanation" in info:  # JSON would have its large numbers as text
            read = self._info.explanation
            info["explanation"] = {f.name: getattr(read, f.name) for f in read.DESCRIPTOR.fields}
        if getattr(self._first, "buckets", 0):
            info |= {"buckets": self._first.buckets, "mean_entries": self._first.mean_entries}
        return {INFO_KEY: json.dumps(info | dict(self._about))}

    def _explain(self, page: Any) -> None:
        total = self._info.explanation
        for field, value in page.info.explanation.ListFields():
            before = getattr(total, field.name)
            whole = max(before, value) if field.name == "segments" else before + value
            setattr(total, field.name, whole)

    def _later_batches(self, rows_before: int) -> Iterator[pa.RecordBatch]:
        with self._bar() as bar:
            bar.update(rows_before)
            for page in self._later:
                if self._info and self._info.HasField("explanation"):
                    self._explain(page)
                rows = self._convert(page)
                bar.update(len(rows))
                yield rows

    def reader(self) -> pa.RecordBatchReader:
        first = self._convert(self._first)
        batches = filter(len, chain([first], self._later_batches(len(first))))
        return pa.RecordBatchReader.from_batches(
            first.schema.with_metadata(self._metadata()), batches
        )

    def table(self) -> pa.Table:
        whole = self.reader().read_all().unify_dictionaries()
        counts = {"fixes", "visitors", "count", "heads"}.intersection(whole.column_names)
        blank = any(whole[name].null_count for name in counts)
        if blank or getattr(self._first, "suppressed", False):
            warn("figures about too few objects for this token are left out")
        return whole.replace_schema_metadata(self._metadata())


def stored_info(schema: pa.Schema) -> dict[str, Any]:
    """Empty unless the rows came from scoii."""
    return dict(json.loads((schema.metadata or {}).get(INFO_KEY, "{}")))


def info(answer: pa.Table | pa.RecordBatchReader) -> dict[str, Any]:
    """How the server understood the question: its window, stop rule, warnings and scan plan."""
    if not (stored := stored_info(answer.schema)):
        raise InvalidArgument("this table is not an answer of scoii")
    return stored
