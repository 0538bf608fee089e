"""ClickHouse, embedded by its makers' chDB. It has no prepared statements."""

import json
import os
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, ClassVar

import pyarrow as pa
import pyarrow.feather
import shapely
from chdb.session import Session

from . import peer
from .peer import AFTER, BEFORE, BOX, BUCKETS, DWELL, OVERLAP, SHARED, WINDOW, Loaded, timed

CORES = len(os.sched_getaffinity(0))
INPUT = (
    "object LowCardinality(String), time Int64, floor LowCardinality(String), x Float64, y Float64"
)
STOPS = "object String, cell Int16, start Int64, finish Int64"
SHAPE = "shape Array(Array(Array(Tuple(Float64, Float64))))"
DURABLE = "SETTINGS fsync_after_insert = 1"
FINE = f"{DURABLE}, index_granularity = 1024"

QUICK = f"""(object LowCardinality(String), time Int64, floor LowCardinality(String),
    x Int32, y Int32, cell Int16) ENGINE MergeTree ORDER BY (cell, time) {DURABLE}"""
SMALL = f"""(
    object LowCardinality(String) CODEC(ZSTD(1)), time Int64 CODEC(Delta, ZSTD(1)),
    floor LowCardinality(String) CODEC(ZSTD(1)), x Int32 CODEC(GCD, Delta(4), ZSTD(1)),
    y Int32 CODEC(GCD, Delta(4), ZSTD(1)), cell Int16 CODEC(ZSTD(1)),
    INDEX place (floor, x, y) TYPE minmax, INDEX there cell TYPE bloom_filter)
    ENGINE MergeTree ORDER BY (intDiv(time, 86400000), object, time) {DURABLE}"""

# Objects are numbered, so that bitmaps can count them. Each table is (its order, its rows).
WHO = "dictGet('b.numbers', 'number', tuple(object))"
ASKED = {
    "by_time": ("time", f"SELECT {WHO} AS who, * FROM quick"),
    "by_cell": ("(cell, time)", "SELECT cell, time, who FROM by_time"),
    "by_place": (
        "(floor, tx, ty, time)",
        """SELECT floor, toInt16(intDiv(x, 10000)) AS tx, toInt16(intDiv(y, 10000)) AS ty, time,
                  x, y, who FROM by_time""",
    ),
    "counts": (
        "(grain, cell, bucket)",
        f"""SELECT grain, cell, intDiv(time, grain) * grain AS bucket, count() AS n,
                   groupBitmapState(who) AS seen
            FROM by_cell ARRAY JOIN [{peer.SLOT}, 3600000] AS grain WHERE cell >= 0 GROUP BY ALL""",
    ),
    "visits": ("(cell, start)", f"SELECT * REPLACE ({WHO} AS object) FROM {{visits}}"),
    "stops": (
        "(cell, start)",
        "SELECT * REPLACE (toLowCardinality(object) AS object) FROM {stops}",
    ),
    "journeys": ("(object, start)", "SELECT * FROM stops JOIN cells USING cell"),
    "moves": ("start", peer.MOVES),
}


def _named(cell: str, prefix: str = "") -> str:
    return ", ".join(f"dictGet('b.names', '{n}', {cell}) AS {prefix}{n}" for n in ("id", "name"))


def _rows(cells: str, edges: str) -> str:
    counted = "SELECT cell, count() AS n, groupBitmapState(who) AS seen"
    return f"""
        SELECT {_named("cell")}, fixes, objects, visits, visitors, entries, dwell, median, p95
        FROM (SELECT cell, sum(n) AS fixes, groupBitmapMerge(seen) AS objects FROM (
                SELECT cell, n, seen FROM counts WHERE {cells} AND {BUCKETS}
                UNION ALL {counted} FROM {edges} WHERE {cells} AND (({BEFORE}) OR ({AFTER}))
                GROUP BY cell)
              GROUP BY cell) f
        FULL JOIN (SELECT cell, count() AS visits, uniqExact(object) AS visitors,
                     countIf(start >= {{start}}) AS entries, {DWELL},
                     quantileExactLow(finish - start) AS median,
                     quantileExact(0.95)(finish - start) AS p95
                   FROM visits WHERE {cells} AND {OVERLAP} GROUP BY cell) v USING cell"""


def _box(table: str, tiles: str = "1") -> str:
    return f"""
        SELECT count() AS fixes, groupBitmap(who) AS objects FROM {table}
        WHERE {tiles} AND {BOX} AND {WINDOW}"""


def _tiles(axis: str) -> str:
    return f"t{axis} BETWEEN intDiv({{{axis}0}}, 10000) AND intDiv({{{axis}1}}, 10000)"


class ClickHouse(peer.Peer):
    sql: ClassVar = {
        "trajectory": [peer.TRAJECTORY],
        "one cell": [_rows("cell = {cell}", "by_cell")],
        "all cells": [_rows("cell >= 0", "by_time")],
        "box": [_box("by_place", f"{_tiles('x')} AND {_tiles('y')}")],
        "flows": [
            f"""SELECT {_named("origin", "from_")}, {_named("cell", "to_")}, count() AS trips,
                  uniqExact(object) AS objects, quantileExactLow(travel) AS median
                FROM moves WHERE start >= {{start}} AND start < {{end}} GROUP BY origin, cell"""
        ],
        "contacts": [
            f"""WITH own AS (SELECT cell, start, finish FROM journeys WHERE object = {{object}})
                SELECT b.object, {_named("b.cell")}, sum({SHARED}) AS overlap
                FROM (SELECT * FROM stops WHERE cell IN (SELECT cell FROM own)) b
                JOIN own a ON a.cell = b.cell AND b.start < a.finish AND b.finish > a.start
                WHERE b.object != {{object}} AND {SHARED} > 0 GROUP BY b.object, b.cell"""
        ],
        "presence": [
            f"""SELECT any(object), {{end}} - 1 - max(time) AS age, argMax(floor, time),
                  argMax(x, time), argMax(y, time), {_named("argMax(cell, time)")}
                FROM by_time WHERE {WINDOW} GROUP BY who"""
        ],
    }

    def __init__(self, given: peer.Input) -> None:
        super().__init__(given)
        self.session = self._session()

    def _session(self) -> Session:
        session = Session(str(self.given.folder))
        session.query("CREATE DATABASE IF NOT EXISTS b")
        session.query("USE b")
        session.query(f"SET max_insert_threads = {CORES}")
        return session

    def run(self, sql: str) -> str:
        return self.session.query(sql, "TSV").bytes().decode()

    def prepare(self, sql: str) -> peer.Statement:
        def ask(parameters: dict[str, Any]) -> tuple[float, peer.Columns]:
            text = sql.format(**{name: repr(value) for name, value in parameters.items()})
            seconds, result = timed(self.session.query, text, "JSONColumns")
            return seconds, json.loads(result.bytes())

        return ask

    def close(self) -> None:
        self.session.close()

    def _plan(self) -> None:
        """Where polygons overlap, the dictionary gives the smallest."""
        shapes = self.given.folder / "shapes.tsv"
        shapes.write_text(
            "".join(
                f"{cell}\t{shapely.multipolygons(shapely.get_parts(shape)).wkt}\n"
                for cell, shape in self.given.shapes
            )
        )
        self.run(f"""
            CREATE TABLE plan ENGINE Log AS SELECT id, readWKTMultiPolygon(wkt) AS shape
            FROM file('{shapes}', TSV, 'id Int16, wkt String')""")
        self.run(f"""
            CREATE DICTIONARY places ({SHAPE}, id Int16 DEFAULT -1) PRIMARY KEY shape
            SOURCE(CLICKHOUSE(DB 'b' TABLE 'plan')) LAYOUT(POLYGON_INDEX_EACH) LIFETIME(0)""")
        self.run("SYSTEM RELOAD DICTIONARY places")

    def _insert(self, table: str, path: Path, form: str) -> str:
        offset = f"(indexOf({self.given.floors}, floor) - 1) * {self.given.floor_shift}"
        return f"""
            INSERT INTO {table} SELECT object, time, floor, round(x * 1000), round(y * 1000),
              dictGet('b.places', 'id', (x + {offset}, y))
            FROM file('{path}', {form}, '{INPUT}')"""

    def _bytes(self, *tables: str) -> int:
        parts = f"system.parts WHERE active AND table IN {list(tables)}"
        return int(self.run(f"SELECT sum(bytes_on_disk) FROM {parts}"))

    def _load(self, setup: str, table: str, definition: str) -> Loaded:
        self.run(f"CREATE TABLE {table} {definition}")
        seconds = timed(self.run, self._insert(table, self.given.fixes, "CSVWithNames"))[0]
        if setup == peer.SMALL:
            seconds += timed(self.run, f"OPTIMIZE TABLE {table} FINAL")[0]
        return Loaded(setup, seconds, self._bytes(table))

    def _derive(self) -> None:
        given = self.given
        self.run(f"""
            CREATE TABLE cells ENGINE Log AS SELECT * FROM file('{given.cells}', CSVWithNames,
              'cell Int16, id String, name String, floor String, category String')""")
        self.run("""
            CREATE DICTIONARY names (cell Int16, id String, name String) PRIMARY KEY cell
            SOURCE(CLICKHOUSE(DB 'b' TABLE 'cells')) LAYOUT(COMPLEX_KEY_HASHED) LIFETIME(0)""")
        self.run("""
            CREATE TABLE objects ENGINE Log AS
            SELECT object::String AS object, toUInt32(row_number() OVER ()) AS number
            FROM (SELECT DISTINCT object FROM quick)""")
        self.run("""
            CREATE DICTIONARY numbers (object String, number UInt32) PRIMARY KEY object
            SOURCE(CLICKHOUSE(DB 'b' TABLE 'objects')) LAYOUT(COMPLEX_KEY_HASHED) LIFETIME(0)""")
        files = {
            name: f"file('{path}', CSVWithNames, '{STOPS}')"
            for name, path in (("stops", given.stops), ("visits", given.visits))
        }
        for table, (order, rows) in ASKED.items():
            engine = f"ENGINE MergeTree ORDER BY {order} {FINE}"
            self.run(f"CREATE TABLE {table} {engine} AS {rows.format(**files)}")
            self.run(f"OPTIMIZE TABLE {table} FINAL")

    def load(self) -> list[Loaded]:
        self._plan()
        small = self._load(peer.SMALL, "small", SMALL)
        self.run("DROP TABLE small SYNC")
        quick = self._load(peer.QUICK, "quick", QUICK)
        asked = Loaded(peer.ASKED, quick.seconds + timed(self._derive)[0], self._bytes(*ASKED))
        self.run("DROP TABLE quick SYNC")
        return [quick, small, asked]

    def feed(self, fixes: Path, size: int, in_flight: int) -> float:
        """The fixes a second. What is in flight goes in one insert, or in one for each core."""
        self._plan()
        table = pyarrow.feather.read_table(fixes, memory_map=True)
        return max(self._feed(table, size * in_flight // n, n) for n in {1, CORES})

    def _feed(self, table: pa.Table, size: int, writers: int) -> float:
        self.run(f"CREATE TABLE fed {QUICK}")
        with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
            inserts = []
            for first in range(0, min(len(table), size * 2000), size):
                part, path = table.slice(first, size), Path(folder) / str(first)
                for i in 0, 2:
                    part = part.set_column(i, part.field(i).name, part[i].dictionary_encode())
                pyarrow.feather.write_feather(part.combine_chunks(), path, "uncompressed")
                inserts.append((self._insert("fed", path, "Arrow"), len(part)))
            sessions, waiting = [self._session() for _ in range(writers)], iter(inserts)
            began = time.perf_counter()

            def write(session: Session) -> int:
                sent = 0
                for sql, count in waiting:
                    session.query(sql)
                    sent += count
                    if time.perf_counter() - began > peer.FEED_S:
                        break
                return sent

            with ThreadPoolExecutor(writers) as pool:
                count = sum(pool.map(write, sessions))
            seconds = time.perf_counter() - began
        for session in sessions:
            session.close()
        assert int(self.run("SELECT count() FROM fed")) == count
        self.run("DROP TABLE fed SYNC")
        return count / seconds
