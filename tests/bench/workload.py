"""A plan and its fixes, with what is derived from them kept in a folder between runs."""

import pickle
import sys
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.csv
import pyarrow.feather

from reference import Fixes, Model, View, read_cells

SITE = "bench"


def write_csv(table: pa.Table, path: Path) -> None:
    options = pyarrow.csv.WriteOptions(quoting_style="none", quoting_header="none")
    pyarrow.csv.write_csv(table, path, options)


class Workload:
    """`make` gives the fixes, with the columns object, time, floor, x and y."""

    def __init__(self, folder: Path, plan: Path, make: Callable[[], pa.Table]) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.plan, self.cells, self._make = folder, plan, read_cells(plan), make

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
        path = self.file(f"{name}.pickle", lambda path: path.write_bytes(pickle.dumps(make())))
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
            model = Model(SITE)
            model.plan(self.cells)
            view = model.view(fixes=Fixes.from_table(self.table))
            assert view.visits is not None  # and so they are kept too
            return view

        return self.kept("reference", make)

    def stops_csv(self, name: str) -> Path:
        """The reference's "stops" or "visits", which the peers get free of charge."""

        def write(path: Path) -> None:
            columns = zip(*getattr(self.view, name), strict=True)
            names = "object", "cell", "start", "finish"
            write_csv(pa.table(dict(zip(names, columns, strict=False))), path)

        return self.file(f"{name}.csv", write)
