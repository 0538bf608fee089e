"""Users' tables of fixes, read as the columns that the server takes."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .arguments import UNIX_BOUNDS
from .config import Config
from .errors import InvalidArgument
from .tables import stored_info

FIX_ROLES = {
    "object": ("object", "object_id"),
    "time": ("time", "timestamp", "datetime", "t"),
    "floor": ("floor", "level", "storey", "floor_id", "floor_name"),
    "x": ("x",),
    "y": ("y",),
    "cell": ("cell", "cell_id"),
    "accuracy": ("accuracy", "accuracy_m", "horizontal_accuracy"),
}
DEGREE_ROLES = {"x": ("lon", "lng", "longitude", "x"), "y": ("lat", "latitude", "y")}
EXACT_FLOATS = 2**53
FAR_MS = 2**60  # a time that is out of range, and whose differences still fit


def find_columns(
    present: Sequence[Any], roles: Mapping[str, Iterable[str]], chosen: Mapping[str, str | None]
) -> dict[str, Any]:
    """The column of each role that has one. Letter case and spaces round a name do not count."""
    if unknown := set(chosen) - set(roles):
        raise InvalidArgument(f"columns: {unknown.pop()!r} is none of the roles {list(roles)}")
    found = {}
    for role, aliases in roles.items():
        if role in chosen:
            matches = [name for name in present if name == chosen[role]]
            if chosen[role] is not None and not matches:
                raise InvalidArgument(f"there is no column {chosen[role]!r} among {list(present)}")
        else:
            each = ([n for n in present if str(n).strip().lower() == alias] for alias in aliases)
            matches = next(filter(None, each), [])
        if len(matches) > 1:
            raise InvalidArgument(f"the columns {matches} could each be the {role}")
        if matches:
            found[role] = matches[0]
        elif role == "floor" and role not in chosen:
            # Overlooking it would put every floor on top of the others.
            for name in (n for n in present if re.search("floor|^level", str(n).lower())):
                raise InvalidArgument(
                    f"is {name!r} the floor? Say so with columns={{'floor': {name!r}}}, "
                    "or give None there"
                )
    return found


def with_index(frame: Any) -> Any:
    """A DataFrame with the named levels of its index among its columns."""
    levels = [name for name in frame.index.names if name and name not in frame.columns]
    return frame.reset_index(levels) if levels else frame


def _from_pandas(column: Any) -> pa.Array:
    try:
        return pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # mixed values, such as the floors 1 and "B1"
        return pa.array(column.astype("string"), from_pandas=True)


def _points(frame: Any, config: Config) -> Any:
    """A GeoDataFrame with x and y in place of its points."""
    points = frame.geometry
    if points.crs and config.crs:
        points = points.to_crs(config.crs)
    elif points.crs and not points.crs.is_engineering:
        raise InvalidArgument(
            f"the points are in {points.crs.name}, but the site is in its own metres; "
            "if the points are too, use set_crs(None, allow_override=True)"
        )
    return frame.assign(x=points.x, y=points.y)


class Frame:
    """A pandas DataFrame, a dict of columns, or anything that gives an Arrow stream."""

    def __init__(
        self, data: Any, config: Config, chosen: Mapping[str, str | None], given: Iterable[str]
    ) -> None:
        """`given` are the roles that need no column."""
        roles = FIX_ROLES | (DEGREE_ROLES if config.lonlat else {})
        chosen = dict(chosen) | dict.fromkeys(given)
        data = pa.table(data) if isinstance(data, Mapping) else data
        self.length: int | None = len(data) if hasattr(data, "__len__") else None
        if hasattr(data, "iloc"):
            if getattr(data, "active_geometry_name", None) and "x" not in chosen:
                data, chosen = _points(data, config), chosen | {"x": "x", "y": "y"}
            data = with_index(data)
            present = list(data.columns)
            self.columns = find_columns(present, roles, chosen)
            table = pa.table({role: _from_pandas(data[n]) for role, n in self.columns.items()})
            self._batches: Iterable[pa.RecordBatch] = table.to_batches()
        elif hasattr(data, "__arrow_c_stream__"):
            stream = data
            if not isinstance(data, pa.RecordBatchReader):
                stream = pa.RecordBatchReader.from_stream(data)
            _check_coordinates(stream, config)
            present = stream.schema.names
            self.columns = find_columns(present, roles, chosen)
            self._batches = (
                pa.record_batch({role: rows[n] for role, n in self.columns.items()})
                for rows in stream
            )
        else:
            raise TypeError(f"fixes must be a pandas, polars or Arrow table, not {type(data)}")
        self._check_roles(present, chosen, config)

    def _check_roles(self, present: list[Any], chosen: Mapping[str, Any], config: Config) -> None:
        needed = ["time"] if "object" in chosen else ["object", "time"]
        if "cell" not in self.columns or {"x", "y"} & set(self.columns):
            needed += ["x", "y"]
        for role in (role for role in needed if role not in self.columns):
            if role in DEGREE_ROLES and find_columns(present, {role: DEGREE_ROLES[role]}, {}):
                raise InvalidArgument(
                    f"the fixes are in degrees, but the site is in {config.coordinates}"
                )
            raise InvalidArgument(
                f"no column among {present} is the {role}; name it, as in "
                f"columns={{{role!r}: ...}} or --map {role}=..."
            )

    def slices(self, size: int) -> Iterator[pa.RecordBatch]:
        """With the roles as names. A table's small chunks are joined, and a stream's never wait."""
        held: list[pa.RecordBatch] = []
        count = 0
        for rows in self._batches:
            for start in range(0, len(rows), size):
                part = rows.slice(start, size)
                if count + len(part) > size:
                    yield from _join(held)
                    held, count = [], 0
                if self.length is None:
                    yield part
                else:
                    held.append(part)
                    count += len(part)
        yield from _join(held)


def _join(parts: list[pa.RecordBatch]) -> list[pa.RecordBatch]:
    return parts if len(parts) < 2 else pa.Table.from_batches(parts).combine_chunks().to_batches()


def _check_coordinates(stream: pa.RecordBatchReader, config: Config) -> None:
    """Fixes that came from scoii say what their numbers are."""
    theirs = stored_info(stream.schema).get("coordinates", config.coordinates)
    if theirs != config.coordinates:
        raise InvalidArgument(f"the fixes are in {theirs}, but the site is in {config.coordinates}")


def _is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def _plain(column: pa.Array) -> pa.Array:
    column = column.dictionary_decode() if pa.types.is_dictionary(column.type) else column
    if not _is_text(column.type):
        return column
    trimmed = pc.utf8_trim_whitespace(column.cast(pa.large_string()))
    return pc.if_else(pc.equal(trimmed, ""), None, trimmed)


def read_numbers(column: pa.Array) -> np.ndarray:
    """A missing one is NaN."""
    return np.asarray(_plain(column).cast(pa.float64(), safe=False).to_numpy(False))


@dataclass
class Texts:
    """A column as its distinct texts, and each row's place among them."""

    names: list[str]
    index: np.ndarray


def spell(value: Any) -> str:
    """pandas makes floats of whole numbers when some are missing, and 1.0 is floor 1."""
    if value is None or value != value:
        return ""
    if isinstance(value, float) and abs(value) >= EXACT_FLOATS:
        raise ValueError(f"{value} has lost digits as a float; read the column as text")
    if isinstance(value, bytes):
        return value.decode()
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def read_texts(column: pa.Array) -> Texts:
    """A missing one is empty."""
    if pa.types.is_null(column.type):
        return Texts([""], np.zeros(len(column), np.int32))
    if pa.types.is_dictionary(column.type):
        used = pc.dictionary_encode(column.indices, null_encoding="encode")
        dictionary = column.dictionary
        if dictionary.type == pa.string_view():  # Arrow cannot take from these
            dictionary = dictionary.cast(pa.large_string())
        values = dictionary.take(used.dictionary)
    else:
        column = column.cast(pa.large_string()) if column.type == pa.string_view() else column
        used = pc.dictionary_encode(column, null_encoding="encode")
        values = used.dictionary
    if _is_text(values.type):
        return Texts(values.fill_null("").to_numpy(False).tolist(), used.indices.to_numpy())
    return Texts([spell(value) for value in values.to_pylist()], used.indices.to_numpy())


def _unix_times(column: pa.Array) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    numbers = read_numbers(column)
    known = np.isfinite(numbers) & (numbers >= UNIX_BOUNDS[0])
    numbers = np.where(known, np.minimum(numbers, FAR_MS * 4), UNIX_BOUNDS[0])
    unit = np.searchsorted(UNIX_BOUNDS, numbers, side="right") - 1
    if any(((numbers >= 19 * size) & (numbers < 21 * size)).any() for size in (1e10, 1e12)):
        raise ValueError("it holds the digits of a date; convert it, as pandas.to_datetime does")
    exact = pa.types.is_integer(column.type)
    whole = column.fill_null(0).to_numpy().astype(np.int64) if exact else numbers.astype(np.int64)
    # A float holds seconds to about a microsecond, and .001 may be just short of itself.
    from_seconds = np.rint(np.minimum(numbers, UNIX_BOUNDS[1]) * 1e6).astype(np.int64) // 1000
    times = np.where(unit == 0, from_seconds, whole // np.array([1, 1, 10**3, 10**6])[unit])
    return times, {"no_time": ~known}


def _parse_times(column: pa.Array) -> pa.Array:
    for kind in pa.timestamp("ns", "UTC"), pa.timestamp("ns"), pa.int64(), pa.float64():
        try:
            return column.cast(kind)
        except pa.ArrowInvalid:
            continue
    raise ValueError(
        "text must be ISO 8601 throughout, all with an offset or all without, and this begins "
        f"with {column.drop_null()[0].as_py()!r}; convert it first, as pandas.to_datetime does"
    )


def _milliseconds(column: pa.Array) -> np.ndarray:
    counts = column.view(pa.int64())
    counts = (counts.fill_null(0) if counts.null_count else counts).to_numpy()
    if column.type.unit == "s":
        return np.clip(counts, -FAR_MS // 1000, FAR_MS // 1000) * 1000
    per_ms = {"ms": 1, "us": 10**3, "ns": 10**6}[column.type.unit]
    return np.clip(counts // per_ms, -FAR_MS, FAR_MS)


def read_times(column: pa.Array, zone: str) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Unix milliseconds, and for each reason the rows that have none."""
    column = _plain(column)
    column = _parse_times(column) if _is_text(column.type) else column
    column = column.cast(pa.timestamp("ms")) if pa.types.is_date(column.type) else column
    if not pa.types.is_timestamp(column.type):
        return _unix_times(column)
    faults = {"no_time": column.is_null().to_numpy(False)} if column.null_count else {}
    if column.type.tz or zone == "UTC":
        return _milliseconds(column), faults
    # The offsets are looked up once for each distinct second, and not for each row.
    local = _milliseconds(column)
    seconds = pc.dictionary_encode(pa.array(local // 1000, pa.timestamp("s")))
    early, late = (
        _milliseconds(
            pc.assume_timezone(seconds.dictionary, zone, ambiguous=side, nonexistent=side)
        )
        for side in ("earliest", "latest")
    )
    index = seconds.indices.to_numpy()
    return early[index] + local % 1000, faults | {"clock_change": (early != late)[index]}
