"""A set of fixes, as columns in whole units."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.csv

UNITS = {"metres": 1e3, "lonlat": 1e7}
MAC = re.compile(r"[0-9A-Fa-f]{2}([:-][0-9A-Fa-f]{2}){5}")


class Fix(NamedTuple):
    """As a client sends it: Unix milliseconds, and metres or degrees."""

    object: str
    time: int
    floor: str
    x: float
    y: float
    accuracy: float = 0  # its own error in metres, if it states one


def canonical(object_id: str) -> str:
    return object_id.lower().replace("-", ":") if MAC.fullmatch(object_id) else object_id


def whole_units(values: Sequence[float] | np.ndarray, coordinates: str) -> np.ndarray:
    return np.rint(np.asarray(values, float) * UNITS[coordinates])


def _rank(names: list[str], indexes: np.ndarray) -> tuple[list[str], np.ndarray]:
    """The distinct names in order, and each row's place among them."""
    ordered = sorted(set(names))  # code points sort as their UTF-8 bytes do
    place = {name: i for i, name in enumerate(ordered)}
    return ordered, np.array([place[name] for name in names], np.int32)[indexes]


def _dictionary(column: pa.ChunkedArray) -> tuple[list[str], np.ndarray]:
    encoded = column.combine_chunks().dictionary_encode()
    return encoded.dictionary.to_pylist(), encoded.indices.to_numpy()


SCHEMA = pa.schema(
    {
        "object": pa.string(),
        "time": pa.int64(),
        "floor": pa.string(),
        "x": pa.float64(),
        "y": pa.float64(),
    }
)


@dataclass(frozen=True)
class Fixes:
    """Distinct fixes ordered by object, time, floor, x, y. `object` and `floor` index the names.

    `accuracy` is in centimetres.
    """

    coordinates: str
    object_names: list[str]
    floor_names: list[str]
    object: np.ndarray
    time: np.ndarray
    floor: np.ndarray
    x: np.ndarray
    y: np.ndarray
    accuracy: np.ndarray

    @classmethod
    def from_table(cls, table: pa.Table, coordinates: str = "metres") -> Self:
        ids, rows = _dictionary(table["object"])
        object_names, objects = _rank([canonical(name) for name in ids], rows)
        floor_names, floors = _rank(*_dictionary(table["floor"]))
        x, y = (whole_units(table[axis].to_numpy(), coordinates).astype(np.int32) for axis in "xy")
        columns = [objects, table["time"].to_numpy(), floors, x, y]
        stated = table["accuracy"].to_numpy() if "accuracy" in table.column_names else x * 0
        accuracy = np.rint(stated * 100).astype(np.int32)
        order = np.lexsort([accuracy, accuracy == 0, *columns[::-1]])
        columns = [column[order] for column in columns]
        distinct = np.ones(len(order), bool)
        distinct[1:] = np.any([column[1:] != column[:-1] for column in columns], axis=0)
        kept = (column[distinct] for column in (*columns, accuracy[order]))
        return cls(coordinates, object_names, floor_names, *kept)

    @classmethod
    def of(cls, fixes: Iterable[Fix], coordinates: str = "metres") -> Self:
        schema = SCHEMA.append(pa.field("accuracy", pa.float64()))
        columns = list(zip(*fixes, strict=True)) or [()] * len(schema)
        return cls.from_table(pa.table([list(c) for c in columns], schema=schema), coordinates)

    @classmethod
    def read(cls, path: Path, coordinates: str = "metres") -> Self:
        """From clean CSV with the columns object, time (Unix milliseconds), floor, x and y."""
        options = pyarrow.csv.ConvertOptions(column_types=SCHEMA)
        return cls.from_table(pyarrow.csv.read_csv(path, convert_options=options), coordinates)

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, row: int) -> Fix:
        unit = UNITS[self.coordinates]
        return Fix(
            self.object_names[self.object[row]],
            int(self.time[row]),
            self.floor_names[self.floor[row]],
            int(self.x[row]) / unit,
            int(self.y[row]) / unit,
            int(self.accuracy[row]) / 100,
        )

    def where(self, keep: np.ndarray | slice) -> Self:
        columns = ("object", "time", "floor", "x", "y", "accuracy")
        return replace(self, **{name: getattr(self, name)[keep] for name in columns})

    def moved_to(self, points: np.ndarray) -> Self:
        return replace(self, x=points[:, 0], y=points[:, 1])

    def belong_to(self, object_id: str) -> np.ndarray:
        """Which fixes are the object's."""
        name = canonical(object_id)
        return self.object == (self.object_names.index(name) if name in self.object_names else -1)

    def during(self, start: int, end: int) -> np.ndarray:
        """Which fixes lie in [start, end)."""
        return (self.time >= start) & (self.time < end)

    def objects_of(self, rows: np.ndarray) -> set[str]:
        """The objects of some fixes. A fix with no object adds nothing."""
        return {self.object_names[i] for i in np.unique(self.object[rows])} - {""}
