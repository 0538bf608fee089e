"""ClickHouse, embedded."""

import os
from pathlib import Path

import pyarrow.feather
import shapely
from chdb.session import Session

from .peer import Input, Peer, timed

INSERTS_S = 40  # after this long, a stream of inserts is cut short
COLUMNS = "object LowCardinality(String), time Int64, floor LowCardinality(String)"
SHAPE = "shape Array(Array(Array(Tuple(Float64, Float64))))"


class ClickHouse(Peer):
    median = "quantileExactLow(travel)"

    def __init__(self, given: Input) -> None:
        super().__init__(given)
        self.session = Session(str(given.folder))
        self.run("CREATE DATABASE IF NOT EXISTS b")
        self.run("USE b")
        self.run("SET use_query_condition_cache = 0")

    def run(self, sql: str) -> list[tuple]:
        lines = self.session.query(sql, "TSV").bytes().decode().splitlines()
        return [tuple(line.split("\t")) for line in lines]

    def close(self) -> None:
        self.session.close()

    def _create(self) -> None:
        self.run(f"CREATE TABLE plan (id Int32, {SHAPE}) ENGINE Log")
        for cell, shape in self.given.flat_shapes():
            text = shapely.multipolygons(shapely.get_parts(shape)).wkt
            self.run(f"INSERT INTO plan SELECT {cell}, readWKTMultiPolygon('{text}')")
        self.run(f"""
            CREATE DICTIONARY cells ({SHAPE}, id Int32 DEFAULT -1) PRIMARY KEY shape
            SOURCE(CLICKHOUSE(DB 'b' TABLE 'plan')) LAYOUT(POLYGON_INDEX_EACH) LIFETIME(0)""")
        self.run("SYSTEM RELOAD DICTIONARY cells")
        self.run(f"""
            CREATE TABLE fixes ({COLUMNS}, x Int32, y Int32, cell Int32,
              INDEX place (x, y, floor) TYPE minmax,
              PROJECTION by_object (SELECT object, time, cell ORDER BY object, time))
            ENGINE MergeTree ORDER BY (cell, time) SETTINGS fsync_after_insert = 1""")

    def _insert(self, source: str) -> float:
        offset = f"(indexOf({self.given.floors}, floor) - 1) * {self.given.floor_shift}"
        sql = f"""
            INSERT INTO fixes SELECT object, time, floor, round(x * 1000), round(y * 1000),
              dictGet('b.cells', 'id', (x + {offset}, y))
            FROM file({source}, '{COLUMNS}, x Float64, y Float64')
            SETTINGS max_insert_threads = {len(os.sched_getaffinity(0))}"""
        return timed(self.run, sql)[0]

    def load(self) -> tuple[float, int]:
        self._create()
        seconds = self._insert(f"'{self.given.fixes}', CSVWithNames")
        self.run("OPTIMIZE TABLE fixes FINAL")
        [(size,)] = self.run(
            "SELECT sum(bytes_on_disk) FROM system.parts WHERE active AND table = 'fixes'"
        )
        for name, path in ("visits", self.given.visits), ("stops", self.given.stops):
            self.run(f"""
                CREATE TABLE {name} (object LowCardinality(String), cell Int32, start Int64,
                  finish Int64) ENGINE MergeTree ORDER BY (cell, start)""")
            self.run(f"INSERT INTO {name} SELECT * FROM file('{path}', CSVWithNames)")
        return seconds, int(size)

    def stream(self, fixes: Path, size: int) -> float:
        """Inserts an Arrow file, `size` rows at a time. Returns the fixes a second."""
        self._create()
        table, batch = (
            pyarrow.feather.read_table(fixes, memory_map=True),
            self.given.folder / "batch",
        )
        seconds, count = 0.0, 0
        while count < len(table) and seconds < INSERTS_S:
            part = table.slice(count, size)
            pyarrow.feather.write_feather(part, batch, compression="uncompressed")
            seconds += self._insert(f"'{batch}', Arrow")
            count += len(part)
        assert self.run("SELECT count() FROM fixes") == [(str(count),)]
        return count / seconds
