"""DuckDB with its spatial extension, embedded."""

import uuid
from typing import Any, ClassVar

import duckdb
import duckdb_extensions
import pyarrow as pa

from . import peer
from .peer import AFTER, BEFORE, BOX, BUCKETS, DWELL, OVERLAP, SHARED, WINDOW, Loaded, timed

# Small row groups, since the least and greatest values of each are all the index that there is.
ASKED = """
    CREATE TYPE who AS ENUM (SELECT DISTINCT object FROM quick.fixes);
    CREATE TYPE level AS ENUM (SELECT DISTINCT floor FROM quick.fixes);
    CREATE TABLE cells AS
      FROM read_csv('{cells}', types = ['INT2', 'TEXT', 'TEXT', 'TEXT', 'TEXT']);
    CREATE TABLE by_time AS
      SELECT * REPLACE (object::who AS object, floor::level AS floor)
      FROM quick.fixes ORDER BY time;
    CREATE TABLE by_cell AS SELECT cell, time, object FROM by_time ORDER BY cell, time;
    CREATE TABLE by_place AS
      SELECT floor, x, y, time, object FROM by_time ORDER BY floor, x // 10000, y // 10000, time;
    CREATE TABLE counts AS
      SELECT {slot} AS grain, cell, time // {slot} * {slot} AS bucket, object, count(*)::INT AS n
      FROM by_cell WHERE cell >= 0 GROUP BY ALL ORDER BY cell, bucket;
    INSERT INTO counts
      SELECT 3600000, cell, bucket // 3600000 * 3600000 AS hour, object, sum(n)
      FROM counts GROUP BY ALL ORDER BY cell, hour;
    CREATE TABLE counts_by_time AS FROM counts WHERE grain = 3600000 ORDER BY bucket, cell;
    CREATE TABLE visits AS
      SELECT object::who AS object, cell::SMALLINT AS cell, start, finish FROM '{visits}'
      ORDER BY cell, start;
    CREATE TABLE visits_by_time AS FROM visits ORDER BY start;
    CREATE TABLE stops AS
      SELECT object::who AS object, cell::SMALLINT AS cell, start, finish FROM '{stops}'
      ORDER BY start;
    CREATE TABLE journeys AS FROM stops JOIN cells USING (cell) ORDER BY object, start;
    CREATE TABLE moves AS {moves} ORDER BY start;
    CHECKPOINT"""


def _rows(cells: str, order: str, edges: str) -> str:
    return f"""
        SELECT id, name, f.* EXCLUDE cell, v.* EXCLUDE cell
        FROM (SELECT cell, sum(n)::BIGINT AS fixes, count(*) AS objects FROM (
                SELECT cell, sum(n)::BIGINT AS n FROM (
                  SELECT cell, object, n FROM counts{order} WHERE {cells} AND {BUCKETS}
                  UNION ALL SELECT cell, object, 1 FROM {edges} WHERE {cells} AND {BEFORE}
                  UNION ALL SELECT cell, object, 1 FROM {edges} WHERE {cells} AND {AFTER})
                GROUP BY cell, object)
              GROUP BY cell) f
        FULL JOIN (SELECT cell, count(*) AS visits, count(DISTINCT object) AS visitors,
                     count(*) FILTER (start >= {{start}}) AS entries, {DWELL},
                     quantile_disc(finish - start, 0.5) AS median,
                     quantile_disc(finish - start, 0.95) AS p95
                   FROM visits{order} WHERE {cells} AND {OVERLAP} GROUP BY cell) v USING (cell)
        JOIN cells USING (cell)"""


def _typed(sql: str) -> str:
    """Or else each row's value would be compared as text."""
    return sql.replace("{object}", "{object}::who").replace("{floor}", "{floor}::level")


class DuckDB(peer.Peer):
    sql: ClassVar = {
        "trajectory": [peer.TRAJECTORY],
        "one cell": [_rows("cell = {cell}", "", "by_cell")],
        "all cells": [_rows("cell >= 0", "_by_time", "by_time")],
        "box": [
            f"""SELECT count(*) AS fixes, count(DISTINCT object) AS objects FROM {table}
                WHERE {BOX} AND {WINDOW}"""
            for table in ("by_place", "by_time")
        ],
        "flows": [
            """SELECT a.id, a.name, b.id AS to_id, b.name AS to_name, trips, objects, median FROM (
                 SELECT origin, cell, count(*) AS trips, count(DISTINCT object) AS objects,
                        quantile_disc(travel, 0.5) AS median
                 FROM moves WHERE start >= {start} AND start < {end} GROUP BY origin, cell) m
               JOIN cells a ON a.cell = origin JOIN cells b ON b.cell = m.cell"""
        ],
        "contacts": [
            f"""SELECT object, id, name, overlap FROM (
                  SELECT b.object, b.cell, sum({SHARED}) AS overlap
                  FROM stops b JOIN (FROM journeys WHERE object = {{object}}) a
                    ON a.cell = b.cell AND b.start < a.finish AND b.finish > a.start
                  WHERE b.object != {{object}} AND {SHARED} > 0 GROUP BY ALL)
                JOIN cells USING (cell)"""
        ],
        "presence": [
            f"""SELECT object, age, p.floor, x, y, id, name FROM (
                  SELECT object, {{end}} - 1 - max(time) AS age,
                         arg_max(COLUMNS(['floor', 'x', 'y', 'cell']), time)
                  FROM by_time WHERE {WINDOW} GROUP BY object) p(object, age, floor, x, y, cell)
                LEFT JOIN cells USING (cell)"""
        ],
    }

    def __init__(self, given: peer.Input) -> None:
        super().__init__(given)
        self.db = duckdb.connect(config={"autoinstall_known_extensions": False})
        self.db.execute(f"""
            SET enable_progress_bar = false; SET temp_directory = '{given.folder}/temporary';
            ATTACH '{given.folder}/asked.db' (ROW_GROUP_SIZE 16384, STORAGE_VERSION 'latest');
            USE asked""")

    def prepare(self, sql: str) -> peer.Statement:
        name, (text, names) = f"s{uuid.uuid4().hex}", peer.numbered(_typed(sql))
        self.db.execute(f"PREPARE {name} AS {text}")

        def ask(parameters: dict[str, Any]) -> tuple[float, peer.Columns]:
            call = f"EXECUTE {name}({', '.join(repr(parameters[n]) for n in names)})"
            seconds, table = timed(lambda: self.db.execute(call).to_arrow_table())
            return seconds, table.to_pydict()

        return ask

    def close(self) -> None:
        self.db.close()

    def load(self) -> list[Loaded]:
        given, folder = self.given, self.given.folder
        duckdb_extensions.import_extension("spatial")
        pieces = [{"id": cell, "wkb": piece.wkb} for cell, piece in given.pieces()]
        self.db.register("pieces", pa.Table.from_pylist(pieces))
        self.db.execute(f"""
            LOAD spatial; ATTACH '{folder}/quick.db' (STORAGE_VERSION 'latest');
            CREATE TEMP TABLE plan AS SELECT id, ST_GeomFromWKB(wkb) AS shape FROM pieces""")
        offset = f"(list_position({given.floors}, floor) - 1) * {given.floor_shift}"
        quick = f"""
            CREATE TABLE quick.fixes AS
            SELECT object, time, floor, (x * 1000)::INT AS x, (y * 1000)::INT AS y,
                   coalesce(id, -1)::SMALLINT AS cell
            FROM read_csv('{given.fixes}', types = {{'object': 'TEXT', 'floor': 'TEXT'}})
            LEFT JOIN plan ON ST_Contains(shape, ST_Point(x + {offset}, y));
            CHECKPOINT quick"""
        small = f"""
            COPY (FROM quick.fixes ORDER BY object, time) TO '{folder}/small.parquet'
            (COMPRESSION zstd, PARQUET_VERSION v2)"""
        asked = ASKED.format(**given._asdict(), moves=peer.MOVES, slot=peer.SLOT)
        first, *more = (timed(self.db.execute, sql)[0] for sql in (quick, small, asked))
        return [
            Loaded(setup, first + seconds, (folder / file).stat().st_size)
            for setup, seconds, file in zip(
                (peer.QUICK, peer.SMALL, peer.ASKED),
                (0, *more),
                ("quick.db", "small.parquet", "asked.db"),
                strict=True,
            )
        ]
