"""A plan and its fixes, with what is derived from them kept in a folder between runs."""

import gc
import hashlib
import pickle
import sys
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.feather

from reference import Fixes, Model, Settings, Stop, View, read_cells

from .simulate import simulate
from .visitors import read_series

SITE = "bench"
PLACED_AT_ONCE = 200_000


def write_csv(table: pa.Table, path: Path) -> None:
    options = pyarrow.csv.WriteOptions(quoting_style="none", quoting_header="none")
    pyarrow.csv.write_csv(table, path, options)


def warmed(path: Path) -> Path:
    """Reads the file into the system's cache, or the first to load it would wait for the disk."""
    with path.open("rb") as file:
        while file.read(1 << 20):
            pass
    return path


def _placed_stops(model: Model, fixes: Fixes) -> Iterator[Stop]:
    """A few objects at a time, since placing holds several Python objects for each fix."""
    firsts = np.unique(np.searchsorted(fixes.object, fixes.object[::PLACED_AT_ONCE]))
    for first, end in pairwise([*firsts, len(fixes)]):
        gc.disable()  # it finds nothing here, and would take as long as the placing
        stops = model.view(fixes=fixes.where(slice(first, end))).stops
        gc.enable()
        yield from stops


class Workload:
    """`make` gives the fixes, with the columns object, time, floor, x and y.

    With `placing`, its site has the default settings. Without, it has an accuracy of 0, which
    spares the reference many minutes.
    """

    def __init__(
        self, folder: Path, plan: Path, make: Callable[[], pa.Table], placing: bool = False
    ) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.plan, self.cells, self._make = folder, plan, read_cells(plan), make
        self.placing, self._prefix = placing, "placed-" * placing

    def file(self, name: str, write: Callable[[Path], object]) -> Path:
        """Has `write` make the file unless an earlier run did."""
        path = self.folder / name
        if not path.exists():
            print(f"preparing {path}", file=sys.stderr)
            unfinished = path.with_name(f"unfinished-{name}")
            write(unfinished)
            unfinished.rename(path)
        return path

    def kept(self, name: str, make: Callable[[], Any]) -> Any:
        """For what the reference works out, which depends on placing."""
        name = f"{self._prefix}{name}.pickle"
        path = self.file(name, lambda path: path.write_bytes(pickle.dumps(make())))
        return pickle.loads(path.read_bytes())

    @cached_property
    def table(self) -> pa.Table:
        def write(path: Path) -> None:
            pyarrow.feather.write_feather(self._make(), path, compression="uncompressed")

        return pyarrow.feather.read_table(self.file("fixes.arrow", write), memory_map=True)

    @property
    def csv(self) -> Path:
        return self.file("fixes.csv", lambda path: write_csv(self.table, path))

    @cached_property
    def view(self) -> View:
        def make() -> View:
            model = Model(SITE, settings=Settings(accuracy=None if self.placing else 0))
            model.plan(self.cells)
            view = model.view(fixes=Fixes.from_table(self.table))
            if self.placing:
                view.stops = list(_placed_stops(model, view.fixes))
            assert view.visits is not None  # and so they are kept too
            return view

        return self.kept("reference", make)

    def stops_csv(self, name: str) -> Path:
        """The reference's "stops" or "visits", which the peers get free of charge."""

        def write(path: Path) -> None:
            columns = zip(*getattr(self.view, name), strict=True)
            names = "object", "cell", "start", "finish"
            write_csv(pa.table(dict(zip(names, columns, strict=False))), path)

        return self.file(f"{self._prefix}{name}.csv", write)


def simulated(work: Path, plan: Path, size: tuple[int, int, int], kind: str = "") -> Workload:
    """`size` is the days, the visitors on each and the seed. `kind` is "clean" or "noisy" for a
    workload with placing. The clean one has the same fixes as the one without."""
    name = "-".join([hashlib.sha256(plan.read_bytes()).hexdigest()[:8], *map(str, size)])

    def make() -> pa.Table:
        errors = np.concatenate(read_series("wifi-walking")) if kind == "noisy" else None
        return simulate(read_cells(plan), *size, errors)

    return Workload(work / name / (kind if kind == "noisy" else ""), plan, make, bool(kind))
