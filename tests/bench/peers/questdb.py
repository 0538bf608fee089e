"""A QuestDB server of the benchmark's own, from its makers' jar, on loopback.

It has no polygons. A feed's fixes stay without a cell, and those of a file come with theirs.
"""

import os
import secrets
import selectors
import signal
import socket
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import psycopg
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.feather
import pyarrow.parquet

from harness import Daemon, run, wait_until
from harness.programs import free_port

from . import peer, wire
from .peer import BOX, Loaded

VERSION = "9.3.4"
JARS = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "scoii"
FED = 3_200_000  # more than it takes in the time of a feed
LOG = "writers=stdout\nw.stdout.class=io.questdb.log.LogConsoleWriter\nw.stdout.level=ERROR\n"

# Only a table's own timestamp, in microseconds, narrows what is read.
WINDOW = "ts >= {start_us} AND ts < {end_us}"
OVERLAP = "ts >= {since_us} AND ts < {end_us} AND (finish > {start} OR start >= {start})"
NAMES = "id", "name", "floor", "category"


def _rows(cells: str) -> str:
    """Its percentiles are only approximate, so they have other names and are not checked."""
    return f"""
        SELECT id, name, fixes, objects, visits, visitors, entries, dwell, about_median, about_p95
        FROM {cells.format(table="cells")}
        LEFT JOIN (SELECT place, count() fixes, count_distinct(object) objects
                   FROM (SELECT * FROM {cells.format(table="fixes")}) WHERE {WINDOW}) f ON (place)
        LEFT JOIN (SELECT place, count() visits, count_distinct(object) visitors,
                     sum(CASE WHEN start >= {{start}} THEN 1 ELSE 0 END) entries, {peer.DWELL},
                     approx_percentile(finish - start, 0.5) about_median,
                     approx_percentile(finish - start, 0.95) about_p95
                   FROM (SELECT * FROM {cells.format(table="visits")}) WHERE {OVERLAP}
                  ) v ON (place)"""


def _stamps(milliseconds: Any) -> Any:
    return milliseconds.cast(pa.timestamp("ms")).cast(pa.timestamp("us"))


def _lines(table: pa.Table, name: str, size: int) -> list[bytes]:
    """Bodies of the line protocol."""
    x, y = (pc.round(pc.multiply(table[axis], 1000)).cast("int32").cast("string") for axis in "xy")
    parts = f"{name},object=", table["object"], ",floor=", table["floor"], " x=", x, "i,y=", y, "i "
    text = pc.binary_join_element_wise(*parts, table["time"].cast("string"), "\n", "")
    _, offsets, data = text.combine_chunks().buffers()
    ends = np.frombuffer(offsets, np.int32)
    return [
        data[ends[i] : ends[min(i + size, len(text))]].to_pybytes()
        for i in range(0, len(text), size)
    ]


class QuestDB(peer.Peer):
    warm_up_s = 1.5  # for the JVM to compile a question's path
    sql: ClassVar = {
        "trajectory": [
            f"""SELECT object, id, name, floor, category, start, finish, finish - start AS length
                FROM journeys WHERE object = {{object}} AND {OVERLAP}"""
        ],
        "one cell": [_rows("({table} WHERE place = {{place}})")],
        "all cells": [f"SELECT * FROM ({_rows('{table}')}) WHERE fixes > 0 OR visits > 0"],
        "box": [
            f"""SELECT count() fixes, count_distinct(object) objects FROM fixes
                WHERE {BOX} AND {WINDOW}"""
        ],
        "presence": [
            f"""SELECT object, {{end}} - 1 - ts::long / 1000 AS age, floor, x, y, place FROM fixes
                WHERE {WINDOW} LATEST ON ts PARTITION BY object"""
        ],
    }

    def __init__(self, given: peer.Input) -> None:
        super().__init__(given)
        jar, folder, self.port = JARS / f"questdb-{VERSION}.jar", given.folder, free_port(2)
        if not jar.exists():
            fetch = f"-Dartifact=org.questdb:questdb:{VERSION}", f"-DoutputDirectory={JARS}"
            run("mvn", "-B", "-q", "dependency:copy", *fetch, timeout=600)
        self.password, self.peak = secrets.token_hex(), 0.0
        self.settings: dict[str, object] = {
            "http.net.bind.to": f"127.0.0.1:{self.port}",
            "pg.net.bind.to": f"127.0.0.1:{self.port + 1}",
            "pg.password": self.password,
            "http.min.enabled": "false",
            "line.tcp.enabled": "false",
            "line.udp.enabled": "false",
            "telemetry.enabled": "false",
            "query.timeout": "10m",
            "cairo.commit.mode": "sync",
            "cairo.sql.copy.root": folder,
        }
        java = ["java", "-XX:+UseParallelGC", "-XX:+UnlockExperimentalVMOptions"]
        main = ["-p", jar, "-m", "io.questdb/io.questdb.ServerMain", "-d", folder]
        self.process = Daemon([*java, *main], folder / "out")
        self._start()

    def _start(self) -> None:
        conf = self.given.folder / "conf"
        conf.mkdir(exist_ok=True)
        (conf / "server.conf").write_text("".join(f"{k}={v}\n" for k, v in self.settings.items()))
        (conf / "log.conf").write_text(LOG)
        self.process.start()

        def connected() -> Any:
            self.process.assert_running()
            with suppress(psycopg.OperationalError):
                return psycopg.connect(
                    wire.uri(self.port + 1, "admin", self.password), autocommit=True
                )

        try:
            self.db = wait_until(connected)
        except BaseException:
            self.close()
            raise

    def run(self, sql: str) -> list[tuple]:
        cursor = self.db.execute(sql.encode())
        return cursor.fetchall() if cursor.description else []

    def prepare(self, sql: str) -> peer.Statement:
        statement = wire.prepare(self.db, sql)

        def ask(parameters: dict[str, Any]) -> tuple[float, peer.Columns]:
            times = {f"{name}_us": parameters[name] * 1000 for name in ("start", "end", "since")}
            return statement(parameters | times)

        return ask

    def close(self) -> None:
        self.peak_memory()
        self.process.end(signal.SIGTERM)

    def peak_memory(self) -> float:
        if self.process.running:
            self.peak = peer.peak_memory(self.process.pid)
        return self.peak

    def _create(self, table: str, columns: str, dedup: str = "") -> None:
        self.run(f"""
            CREATE TABLE {table} ({columns}, ts TIMESTAMP) TIMESTAMP(ts) PARTITION BY DAY WAL
            {dedup}""")

    def _create_fixes(self, table: str, more: str = "", objects: int = 16_384) -> None:
        columns = f"object SYMBOL CAPACITY {objects}, floor SYMBOL, x INT, y INT{more}"
        self._create(table, columns, "DEDUP UPSERT KEYS(ts, object)")

    def _settle(self, table: str) -> int:
        """Waits until what was acknowledged can be queried. Returns the rows."""
        sql = f"SELECT sequencerTxn - writerTxn, suspended FROM wal_tables() WHERE name = '{table}'"
        while (state := self.run(sql)[0])[0]:
            assert not state[1], self.process.log[-2000:]
            time.sleep(0.005)
        return self.run(f"SELECT count() FROM {table}")[0][0]

    def _insert(self, table: str, rows: pa.Table) -> float:
        """From Parquet, which is its quickest way in. Writing that is not timed."""
        path = self.given.folder / f"{table}.parquet"
        pyarrow.parquet.write_table(rows, path, compression="none")
        began, names = time.perf_counter(), ", ".join(rows.column_names)
        self.run(f"INSERT INTO {table} ({names}) SELECT * FROM read_parquet('{path.name}')")
        assert self._settle(table) == len(rows)
        seconds = time.perf_counter() - began
        path.unlink()
        return seconds

    def _files(self, table: str) -> list[Path]:
        [(folder,)] = self.run(f"SELECT directoryName FROM tables() WHERE table_name = '{table}'")
        return list((self.given.folder / "db" / folder).glob("????-??-??*/*"))

    def load(self) -> list[Loaded]:
        given, place = self.given, ", place SYMBOL CAPACITY 2048"
        fixes = pyarrow.feather.read_table(given.located, memory_map=True)
        self._create_fixes("warm", place)
        self._insert("warm", fixes.slice(0, 1_000_000))
        self.run("DROP TABLE warm")
        self._create_fixes("fixes", place)
        quick = self._insert("fixes", fixes)

        began = time.perf_counter()
        self.run("ALTER TABLE fixes ALTER COLUMN place ADD INDEX")
        self._settle("fixes")
        seconds = quick + time.perf_counter() - began
        texts = pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(NAMES, pa.string()))
        cells = pyarrow.csv.read_csv(given.cells, convert_options=texts)
        cells = cells.append_column("place", cells["id"])
        names = ", ".join(f"{name} SYMBOL CAPACITY 2048" for name in NAMES)
        self._create("cells", f"cell INT, {names}{place} INDEX")
        self._insert("cells", cells.append_column("ts", _stamps(pa.repeat(0, len(cells)))))
        stop = "cell INT, start LONG, finish LONG, object SYMBOL CAPACITY 16384"
        self._create("journeys", f"{stop} INDEX, {names}{place}")
        self._create("visits", f"{stop}, {names}{place} INDEX")
        for table, path in ("journeys", given.stops), ("visits", given.visits):
            rows = pyarrow.csv.read_csv(path).join(cells, "cell").sort_by("start")
            seconds += self._insert(table, rows.append_column("ts", _stamps(rows["start"])))

        files = self._files("fixes")
        bare = [file for file in files if not {".k", ".v"} & {*file.suffixes}]
        files += self._files("journeys") + self._files("visits")
        self.close()  # which gives back the room that it keeps for more rows
        small, large = (sum(file.stat().st_size for file in each) for each in (bare, files))
        return [Loaded(peer.QUICK, quick, small), Loaded(peer.ASKED, seconds, large)]

    def feed(self, fixes: Path, size: int, in_flight: int) -> float:
        """The fixes a second, until they can be queried. What is in flight goes as it is, on a
        connection for each batch, or gathered on two."""
        self.close()
        self.settings["shared.network.worker.count"] = 16  # so that their syncs overlap
        self._start()
        table = pyarrow.feather.read_table(fixes, memory_map=True).slice(0, FED)
        gathered = size * in_flight // 2, 2
        self._feed("warm", table, *gathered)
        return max(self._feed("apart", table, size, in_flight), self._feed("fed", table, *gathered))

    def _feed(self, name: str, table: pa.Table, size: int, connections: int) -> float:
        bodies = _lines(table, name, size)
        self._create_fixes(name, objects=131_072)
        began = time.perf_counter()
        count = min(self._post(bodies, connections) * size, len(table))
        assert self._settle(name) == count
        seconds = time.perf_counter() - began
        self.run(f"DROP TABLE {name}")
        return count / seconds

    def _post(self, bodies: list[bytes], connections: int) -> int:
        """Each connection waits for its reply. Returns how many bodies went."""
        head = b"POST /write?precision=ms HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"
        selector, sent, deadline = selectors.DefaultSelector(), 0, time.monotonic() + peer.FEED_S

        def send_next(link: socket.socket) -> None:
            nonlocal sent
            if sent < len(bodies) and time.monotonic() < deadline:
                link.sendall(head % len(bodies[sent]) + bodies[sent])
                sent += 1
            else:
                selector.unregister(link)
                link.close()

        for _ in range(connections):
            link = socket.create_connection(("127.0.0.1", self.port), timeout=120)
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            selector.register(link, selectors.EVENT_READ, (link, bytearray()))
            send_next(link)
        while selector.get_map():
            ready = selector.select(120)
            assert ready, "QuestDB does not answer"
            for link, reply in (key.data for key, _ in ready):
                reply.extend(received := link.recv(4096))
                assert received and b"HTTP/1.1 204".startswith(reply[:12]), reply
                if reply.endswith(b"\r\n\r\n"):
                    reply.clear()
                    send_next(link)
        return sent
