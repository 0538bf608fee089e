"""From a DataFrame and to an Arrow table, through each system's Python client."""

import statistics
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.feather

from harness.package import compile_api

from .peers import Input, in_a_new_process
from .peers.peer import timed
from .report import OURS, figure
from .session import Session, assert_holds
from .workload import SITE

FIXES = 4_000_000
SLOW_FIXES = 1_000_000  # for a client that makes a Python object of each value
READS = 3
TARGETS = ["Target", "3,000,000", "10,000,000"]


def _frame(path: Path) -> Any:
    table = pyarrow.feather.read_table(path).slice(0, FIXES)
    kinds = [pa.string(), pa.timestamp("ms", "UTC"), pa.string(), pa.float64(), pa.float64()]
    columns = dict(zip(["object", "time", "floor", "x", "y"], kinds, strict=True))
    return table.select(list(columns)).cast(pa.schema(columns)).to_pandas()


def _read_rate(read: Callable[[], pa.Table], frame: Any, times: int = READS) -> float:
    seconds = []
    for _ in range(times):
        taken, table = timed(read)
        assert len(table) == len(frame)
        assert abs(table["x"].to_numpy().mean() - frame["x"].mean()) < 1e-6
        seconds.append(taken)
    return len(frame) / statistics.median(seconds)


def _clickhouse(path: Path, peer: Any) -> dict[str, tuple[float, float]]:
    frame = _frame(path)
    peer.run("""
        CREATE TABLE fixes (object LowCardinality(String), time DateTime64(3, 'UTC'),
          floor LowCardinality(String), x Float64, y Float64)
        ENGINE MergeTree ORDER BY (object, time) SETTINGS fsync_after_insert = 1""")
    seconds = timed(peer.session.query, "INSERT INTO fixes SELECT * FROM Python(frame)")[0]
    read = partial(peer.session.query, "SELECT * FROM fixes", "ArrowTable")
    return {"ClickHouse, chDB": (len(frame) / seconds, _read_rate(read, frame))}


def _postgresql(path: Path, peer: Any) -> dict[str, tuple[float, float]]:
    from adbc_driver_postgresql import dbapi

    frame = _frame(path)
    columns = "object text, time timestamptz, floor text, x float8, y float8"
    peer.db.execute(f"CREATE TABLE fixes ({columns}); CREATE TABLE few (LIKE fixes)".encode())
    rates = {}
    with dbapi.connect(peer.uri, autocommit=True) as db:
        cursor = db.cursor()
        seconds = timed(lambda: cursor.adbc_ingest("fixes", pa.table(frame), mode="append"))[0]
        read_rate = _read_rate(lambda: cursor.execute("TABLE fixes").fetch_arrow_table(), frame)
        rates["PostgreSQL, ADBC"] = len(frame) / seconds, read_rate
        cursor.close()

    few = frame[:SLOW_FIXES]

    def copy() -> None:
        with peer.db.cursor().copy("COPY few FROM STDIN (FORMAT binary)") as rows:
            rows.set_types([column.split()[1] for column in columns.split(",")])
            for row in few.itertuples(index=False):
                rows.write_row(row)

    def fetch() -> pa.Table:
        rows = peer.db.execute("TABLE few", binary=True).fetchall()
        return pa.table(list(zip(*rows, strict=True)), names=list(few))

    rates["PostgreSQL, psycopg"] = len(few) / timed(copy)[0], _read_rate(fetch, few, 1)
    return rates


def python(session: Session) -> None:
    assert len(session.standard.table)  # and so the file is there
    path, rates = session.standard.folder / "fixes.arrow", {}
    if session.ours:
        import scoii  # after the harness, whose scoii.v1 it must find

        compile_api()
        frame = _frame(path)
        with session.server() as server, scoii.connect(server.address, progress=False) as client:
            site = client.site(SITE)
            seconds = timed(site.ingest, frame)[0]
            assert_holds(server, len(frame))
            server.call("Compact", site=SITE)
            rates[OURS] = len(frame) / seconds, _read_rate(site.fixes, frame)
    for peer, measure in {"ClickHouse": _clickhouse, "PostGIS": _postgresql}.items():
        if peer in session.peers:
            given = Input(session.scratch(), path, path, path, path, path, [], [], 0)
            rates |= in_a_new_process(peer, given, partial(measure, path))[0]
    rows = [[client, *map(figure, both)] for client, both in rates.items()]
    header = ["Client", "From a DataFrame, fixes/s", "To an Arrow table, fixes/s"]
    session.report.add_table("Python", header, [*rows, TARGETS])
