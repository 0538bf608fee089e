"""A PostgreSQL server of the benchmark's own, with PostGIS, on a private socket."""

import os
import shutil
import subprocess
from pathlib import Path

import psycopg

from .peer import BOX, FIXES, SQL, WINDOW, Input, Peer, peak_memory, timed

PROGRAMS = max(Path("/usr/lib/postgresql").glob("*/bin"), default=Path())
SETTINGS = {
    "listen_addresses": "''",
    "shared_buffers": "4GB",
    "work_mem": "256MB",
    "maintenance_work_mem": "1GB",
    "max_wal_size": "8GB",
    "wal_level": "minimal",
    "max_wal_senders": "0",
    "random_page_cost": "1.1",
    "jit": "off",
}
POINT = "ST_Point({x} + {offset}, {y})"
ENVELOPE = "ST_MakeEnvelope({x0} + {offset}, {y0}, {x1} + {offset}, {y1})"


class PostGIS(Peer):
    median = "percentile_disc(0.5) WITHIN GROUP (ORDER BY travel)"
    sql = SQL | {
        "box": f"SELECT {FIXES} FROM fixes WHERE place && {ENVELOPE} AND {BOX} AND {WINDOW}",
        "near": f"""
            SELECT place <-> {POINT}, object, time, x, y, cell FROM fixes
            WHERE floor = '{{floor}}' AND {WINDOW} ORDER BY place <-> {POINT} LIMIT 10""",
    }

    def __init__(self, given: Input) -> None:
        super().__init__(given)
        self.owner = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        self.data = given.folder / "data"
        if not self.data.exists():
            shutil.chown(given.folder, self.owner or os.geteuid())
            self._control("initdb", "--username=bench", "--locale=C", "--auth=trust")
        options = " ".join(f"-c {name}={value}" for name, value in SETTINGS.items())
        log = given.folder / "log"
        self._control("pg_ctl", "start", f"--log={log}", f"--options={options} -k {self.data}")
        self.db = psycopg.connect(host=str(self.data), user="bench", dbname="postgres")
        self.db.autocommit = True

    def _control(self, program: str, *arguments: str) -> None:
        command = [str(PROGRAMS / program), *arguments, f"--pgdata={self.data}"]
        subprocess.run(command, user=self.owner, cwd="/", check=True, stdout=subprocess.DEVNULL)

    def run(self, sql: str) -> list[tuple]:
        return self.db.execute(sql.encode()).fetchall()

    def close(self) -> None:
        self._control("pg_ctl", "stop", "--mode=fast", "--timeout=600")

    def peak_memory(self) -> float:
        return peak_memory(self.db.info.backend_pid)

    def _copy(self, table: str, path: Path) -> None:
        sql = f"COPY {table} FROM STDIN (FORMAT csv, HEADER)"
        with self.db.cursor().copy(sql.encode()) as stream, path.open("rb") as file:
            while chunk := file.read(1 << 20):
                stream.write(chunk)

    def _load_fixes(self) -> None:
        self._copy("raw", self.given.fixes)
        flat = (
            f"x + (array_position(ARRAY{self.given.floors}, floor) - 1) * {self.given.floor_shift}"
        )
        sql = f"""
            CREATE TABLE fixes AS
            SELECT object, time, floor, round(x * 1000)::int x, round(y * 1000)::int y,
                   ST_Point(round(({flat}) * 1000), round(y * 1000)) AS place,
                   coalesce(locate(ST_Point({flat}, y)), -1) AS cell
            FROM raw;
            CREATE INDEX ON fixes (cell, time) INCLUDE (object);
            CREATE INDEX ON fixes (object, time) INCLUDE (cell);
            CREATE INDEX ON fixes USING brin (time);
            CREATE INDEX ON fixes USING gist (place)"""
        self.db.execute(sql.encode())

    def load(self) -> tuple[float, int]:
        self.db.execute("""
            CREATE EXTENSION postgis;
            CREATE TABLE plan (id int, area float8, shape geometry);
            CREATE UNLOGGED TABLE raw (object text, time int8, floor text, x float8, y float8);
            CREATE TABLE visits (object text, cell int, start int8, finish int8);
            CREATE TABLE stops (LIKE visits);
            CREATE FUNCTION locate(p geometry) RETURNS int LANGUAGE sql STABLE PARALLEL SAFE
              COST 1000 RETURN (SELECT id FROM plan WHERE ST_Intersects(shape, p)
                                ORDER BY area, id LIMIT 1)""")
        self.db.cursor().executemany(
            "INSERT INTO plan SELECT %s, %s, ST_Subdivide(ST_GeomFromText(%s), 16)",
            [(cell, shape.area, shape.wkt) for cell, shape in self.given.flat_shapes()],
        )
        self.db.execute("CREATE INDEX ON plan USING gist (shape); ANALYZE plan")
        seconds = timed(self._load_fixes)[0]
        self._copy("visits", self.given.visits)
        self._copy("stops", self.given.stops)
        self.db.execute("""
            CREATE INDEX ON visits (cell, start) INCLUDE (finish, object);
            CREATE INDEX ON visits (object, start) INCLUDE (finish, cell);
            CREATE INDEX ON stops (cell, start) INCLUDE (finish, object);
            CREATE INDEX ON stops (object);
            DROP TABLE raw""")
        self.db.execute("VACUUM ANALYZE")
        return seconds, self.run("SELECT pg_total_relation_size('fixes')")[0][0]
