"""A PostgreSQL server of the benchmark's own, with PostGIS, on loopback."""

import os
import secrets
import shutil
import subprocess
from pathlib import Path
from typing import ClassVar

import psycopg

from harness.programs import free_port

from . import peer, wire
from .peer import AFTER, BEFORE, BOX, BUCKETS, OVERLAP, SLOT, WINDOW, Loaded, timed

PROGRAMS = max(Path("/usr/lib/postgresql").glob("*/bin"), default=Path())
SETTINGS = {
    "listen_addresses": "127.0.0.1",
    "unix_socket_directories": "''",
    "shared_buffers": "6GB",
    "work_mem": "256MB",
    "maintenance_work_mem": "1GB",
    "max_wal_size": "8GB",
    "wal_level": "minimal",
    "max_wal_senders": "0",
    "random_page_cost": "1.1",
    "jit": "off",
    "plan_cache_mode": "force_generic_plan",
}
TILE = 5000  # mm

# Objects are numbered. Each index holds all that its question reads.
ASKED = f"""
    CREATE INDEX ON fixes (cell, time) INCLUDE (who);
    CREATE INDEX ON fixes (who, time);
    CREATE INDEX ON fixes (floor, tx, ty, time) INCLUDE (x, y, who);
    CREATE INDEX ON fixes USING gist (place);
    CREATE TABLE rollup AS
      SELECT {SLOT}::int8 AS grain, cell, time / {SLOT} * {SLOT} AS bucket, who, count(*)::int AS n
      FROM fixes GROUP BY 2, 3, 4;
    CREATE TABLE seen AS SELECT DISTINCT bucket, who, object FROM rollup JOIN objects USING (who);
    CREATE INDEX ON seen (bucket) INCLUDE (who, object);
    INSERT INTO rollup
      SELECT 3600000, cell, bucket / 3600000 * 3600000, who, sum(n) FROM rollup GROUP BY 2, 3, 4;
    CREATE INDEX ON rollup (grain, cell, bucket) INCLUDE (who, n);
    CREATE TABLE visits AS
      SELECT who AS object, cell, start, finish FROM given_visits JOIN objects USING (object);
    CREATE INDEX ON visits (cell, start) INCLUDE (finish, object);
    CREATE TABLE moves AS {peer.MOVES} ORDER BY origin, cell;
    CREATE TABLE journeys AS
      SELECT * FROM given_stops JOIN cells USING (cell) ORDER BY object, start;
    CREATE INDEX ON journeys (object, start) INCLUDE (finish, cell, id, name, floor, category);
    CREATE TABLE meetings AS
      SELECT cell, object, int8range(start, finish) AS during FROM given_stops WHERE finish > start
      ORDER BY cell, start;
    CREATE INDEX ON meetings USING gist (cell, during) INCLUDE (object);
    DROP TABLE given_stops, given_visits"""
TABLES = "fixes", "objects", "rollup", "seen", "visits", "moves", "journeys", "meetings"


def _counted(rows: str) -> str:
    """Quicker than count(DISTINCT), which sorts."""
    return f"""
        SELECT sum(n)::int8 AS fixes, count(*) AS objects
        FROM (SELECT sum(n) AS n FROM ({rows}) parts GROUP BY who) each_object"""


def _rows(cell: str, kept: str) -> str:
    edge = f"UNION ALL SELECT who, 1 FROM fixes WHERE cell = {cell} AND"
    rolled_up = f"""
        SELECT who, n FROM rollup WHERE cell = {cell} AND {BUCKETS}
        {edge} {BEFORE} {edge} {AFTER}"""
    return f"""
        SELECT id, name, f.*, v.* FROM cells c, LATERAL ({_counted(rolled_up)}) f, LATERAL (
          SELECT count(*) AS visits, count(DISTINCT object) AS visitors,
            count(*) FILTER (WHERE start >= {{start}}) AS entries, {peer.DWELL},
            percentile_disc(0.5) WITHIN GROUP (ORDER BY finish - start) AS median,
            percentile_disc(0.95) WITHIN GROUP (ORDER BY finish - start) AS p95
          FROM visits WHERE cell = {cell} AND {OVERLAP}) v
        WHERE {kept}"""


# A fix's place is on the flat plan, where the floors lie side by side.
POINT = "ST_Point({flat_x}, {y})"
IN_TILES = f"""
    SELECT who, 1 AS n FROM generate_series({{x0}} / {TILE}, {{x1}} / {TILE}) i,
      generate_series({{y0}} / {TILE}, {{y1}} / {TILE}) j,
      LATERAL (SELECT who FROM fixes WHERE tx = i AND ty = j AND {BOX} AND {WINDOW} OFFSET 0) t"""


class PostGIS(peer.Peer):
    sql: ClassVar = {
        "trajectory": [peer.TRAJECTORY],
        "one cell": [_rows("{cell}", "c.cell = {cell}")],
        "all cells": [_rows("c.cell", "objects > 0 OR visits > 0")],
        "box": [_counted(IN_TILES)],
        # The CASE keeps the planner from taking the window for a narrow one, and so on the GiST.
        "near": [
            f"""SELECT distance, (SELECT object FROM objects WHERE who = f.who), time, floor, x, y,
                  (SELECT name FROM cells WHERE cell = f.cell)
                FROM (SELECT place <-> {POINT} AS distance, * FROM fixes
                      WHERE CASE WHEN floor = {{floor}} AND {WINDOW} THEN true END
                      ORDER BY place <-> {POINT} LIMIT 10) f"""
        ],
        "flows": [
            """SELECT a.id, a.name, b.id AS to_id, b.name AS to_name, trips, objects, median FROM (
                 SELECT origin, cell, count(*) AS trips, count(DISTINCT object) AS objects,
                        percentile_disc(0.5) WITHIN GROUP (ORDER BY travel) AS median
                 FROM moves WHERE start >= {start} AND start < {end} GROUP BY origin, cell) m
               JOIN cells a ON a.cell = origin JOIN cells b ON b.cell = m.cell"""
        ],
        "contacts": [
            f"""SELECT b.object, id, name,
                  sum(upper(a.during * b.during) - lower(a.during * b.during))::int8 AS overlap
                FROM (SELECT cell, id, name,
                             int8range(start, finish) * int8range({{start}}, {{end}}) AS during
                      FROM journeys WHERE object = {{object}} AND {OVERLAP}) a,
                  LATERAL (SELECT object, during FROM meetings
                           WHERE cell = a.cell AND during && a.during OFFSET 0) b
                WHERE b.object != {{object}} GROUP BY b.object, id, name"""
        ],
        "presence": [
            f"""SELECT object, {{end}} - 1 - time AS age, f.floor, x, y, id, name
                FROM (SELECT DISTINCT who, object FROM seen
                      WHERE bucket > {{start}} - {SLOT} AND bucket < {{end}}) s
                CROSS JOIN LATERAL (SELECT * FROM fixes WHERE who = s.who AND {WINDOW}
                                    ORDER BY time DESC LIMIT 1) f
                LEFT JOIN cells USING (cell)"""
        ],
    }

    def __init__(self, given: peer.Input) -> None:
        super().__init__(given)
        self.owner = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        self.data, password, port = given.folder / "data", given.folder / "password", free_port()
        if not self.data.exists():
            password.touch(0o600)
            password.write_text(secrets.token_hex())
            for path in given.folder, password:
                shutil.chown(path, self.owner or os.geteuid())
            access = "--username=bench", "--auth=scram-sha-256", f"--pwfile={password}"
            self._control("initdb", "--locale=C", "--encoding=UTF8", *access)
        options = " ".join(f"-c {name}={value}" for name, value in SETTINGS.items())
        log = given.folder / "log"
        self._control("pg_ctl", "start", f"--log={log}", f"--options={options} -p {port}")
        self.uri = wire.uri(port, "bench", password.read_text())
        self.db = psycopg.connect(self.uri, autocommit=True)

    def _control(self, program: str, *arguments: str) -> None:
        command = [str(PROGRAMS / program), *arguments, f"--pgdata={self.data}"]
        subprocess.run(command, user=self.owner, cwd="/", check=True, stdout=subprocess.DEVNULL)

    def run(self, sql: str) -> None:
        self.db.execute(sql.encode())

    def prepare(self, sql: str) -> peer.Statement:
        return wire.prepare(self.db, sql)

    def close(self) -> None:
        self._control("pg_ctl", "stop", "--mode=fast", "--timeout=600")

    def peak_memory(self) -> float:
        return peer.peak_memory(self.db.info.backend_pid)

    def warm(self) -> None:
        """Reads the whole database into its buffers, as one that had been running would have."""
        own = "relnamespace = 'public'::regnamespace AND relkind IN ('r', 'i')"
        self.run(f"SELECT pg_prewarm(oid) FROM pg_class WHERE {own}")

    def _copy(self, table: str, path: Path, where: str = "") -> None:
        sql = f"COPY {table} FROM STDIN (FORMAT csv, HEADER) {where}"
        with self.db.cursor().copy(sql.encode()) as stream, path.open("rb") as file:
            while chunk := file.read(1 << 20):
                stream.write(chunk)

    def _value(self, sql: str) -> int:
        return int(self.db.execute(sql.encode()).fetchall()[0][0])

    def _bytes(self, *tables: str) -> int:
        return sum(self._value(f"SELECT pg_total_relation_size('{table}')") for table in tables)

    def _load_fixes(self) -> None:
        given = self.given
        self._copy("raw", given.fixes)
        flat = f"x + (array_position(ARRAY{given.floors}, floor) - 1) * {given.floor_shift}"
        self.run(f"""
            ANALYZE raw;
            CREATE TABLE objects AS
              SELECT object, row_number() OVER ()::int AS who FROM raw GROUP BY object;
            CREATE INDEX ON objects (who) INCLUDE (object);
            ANALYZE objects;
            CREATE TABLE fixes AS
              SELECT time, who, round(x * 1000)::int AS x, round(y * 1000)::int AS y,
                coalesce(plan.cell, -1) AS cell, round(x * 1000)::int / {TILE} AS tx,
                round(y * 1000)::int / {TILE} AS ty, floor,
                ST_Point(round(({flat}) * 1000), round(y * 1000)) AS place
              FROM raw JOIN objects USING (object)
              LEFT JOIN plan ON ST_Contains(shape, ST_Point({flat}, y));
            DROP TABLE raw""")

    def _derive(self) -> None:
        """The fixes may be only the first of the workload's, so later stops are left out."""
        last = self._value("SELECT max(time) FROM fixes")
        self._copy("given_visits", self.given.visits, f"WHERE start <= {last}")
        self._copy("given_stops", self.given.stops, f"WHERE start <= {last}")
        self.run(ASKED)
        self.run("VACUUM ANALYZE")

    def load(self) -> list[Loaded]:
        self.run("""
            CREATE EXTENSION postgis; CREATE EXTENSION btree_gist; CREATE EXTENSION pg_prewarm;
            CREATE TABLE plan (cell int, shape geometry);
            CREATE TABLE cells (
              cell int PRIMARY KEY, id text, name text, floor text, category text);
            CREATE UNLOGGED TABLE raw (object text, time int8, floor text, x float8, y float8);
            CREATE UNLOGGED TABLE given_stops (object text, cell int, start int8, finish int8);
            CREATE UNLOGGED TABLE given_visits (LIKE given_stops)""")
        self._copy("cells", self.given.cells)
        pieces = [(cell, piece.wkb_hex) for cell, piece in self.given.pieces()]
        self.db.cursor().executemany("INSERT INTO plan VALUES (%s, %s)", pieces)
        self.run("CREATE INDEX ON plan USING gist (shape); ANALYZE plan")
        quick = Loaded(peer.QUICK, timed(self._load_fixes)[0], self._bytes("fixes", "objects"))
        seconds = timed(self._derive)[0]
        return [quick, Loaded(peer.ASKED, quick.seconds + seconds, self._bytes(*TABLES))]
