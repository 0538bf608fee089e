"""DuckDB with its spatial extension, embedded."""

import duckdb
import duckdb_extensions

from .peer import Input, Peer, timed


class DuckDB(Peer):
    def __init__(self, given: Input) -> None:
        super().__init__(given)
        self.path = given.folder / "fixes.db"
        self.db = duckdb.connect(str(self.path), config={"autoinstall_known_extensions": False})
        self.db.execute("SET enable_progress_bar = false")

    def run(self, sql: str) -> list[tuple]:
        return self.db.execute(sql).fetchall()

    def close(self) -> None:
        self.db.close()

    def load(self) -> tuple[float, int]:
        given = self.given
        duckdb_extensions.import_extension("spatial")
        self.run("LOAD spatial; CREATE TEMP TABLE plan (id INT, area DOUBLE, shape GEOMETRY)")
        self.db.executemany(
            "INSERT INTO plan VALUES (?, ?, ST_GeomFromText(?::TEXT))",
            [(cell, shape.area, shape.wkt) for cell, shape in given.flat_shapes()],
        )
        offset = f"(list_position({given.floors}, floor) - 1) * {given.floor_shift}"
        sql = f"""
            CREATE TABLE fixes AS FROM (
              SELECT object, time, floor, (x * 1000)::INT x, (y * 1000)::INT y,
                     coalesce(arg_min(id, area), -1) cell
              FROM read_csv('{given.fixes}', types = {{'object': 'TEXT', 'floor': 'TEXT'}})
              LEFT JOIN plan ON ST_Intersects(shape, ST_Point(x + {offset}, y))
              GROUP BY ALL)
            ORDER BY time // 3600000, cell, time;
            CHECKPOINT"""
        seconds, size = timed(self.run, sql)[0], self.path.stat().st_size
        for name, path in ("visits", given.visits), ("stops", given.stops):
            self.run(f"CREATE TABLE {name} AS FROM '{path}' ORDER BY cell, start; CHECKPOINT")
        return seconds, size
