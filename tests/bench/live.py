"""Many watchers on a busy site, and head counts."""

import re
import subprocess
import time
from collections import Counter
from contextlib import ExitStack
from copy import copy
from pathlib import Path
from typing import Any, NamedTuple

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from harness import HBase, Site, pb, stamp, wait_until
from reference import HOUR, MINUTE, SECOND, Cell, Fixes, Model, Settings
from reference.heads import heads as reference_heads

from . import driver
from .peers.peer import timed
from .report import OURS, Job, figure, median_and_p99
from .session import Session, live_through
from .workload import SITE, Workload

OBJECTS, CELLS, WATCHERS, BATCH = 20_000, 200, 1000, 200
STAY_S, FEED_S, WARMING_ROUNDS = 300, 12, 25
JITTER_S = Settings().jitter // SECOND

# As on a cluster. Left to itself, Java keeps so small a heap that it stops every few seconds.
FIXED_HEAP = "-Xms1g -Xmn600m -XX:+AlwaysPreTouch"


class Cost(NamedTuple):
    cpu_s: float
    resident_mib: float
    delays: list[float]


def _fixes(seconds: np.ndarray, start: int, error: float, seed: int) -> pa.Table:
    """Each object goes on to the next of a row of 10 m rooms every STAY_S seconds."""
    second, who = np.repeat(seconds, OBJECTS), np.tile(np.arange(OBJECTS), len(seconds))
    phase = who * 7919 % STAY_S
    x, y = np.random.default_rng(seed).normal(5, error, (2, len(who)))
    return pa.table(
        {
            "object": pa.array(who.astype(str)),
            "time": start + second * SECOND,
            "floor": pa.repeat("1", len(who)),
            "x": (who + (second + phase) // STAY_S) % CELLS * 10 + x,
            "y": y,
        }
    )


def _cpu_s(pid: int) -> float:
    """Of the threads that are alive, to the nanosecond."""
    tasks = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(path.read_text().split()[0]) for path in tasks) / 1e9


def _resident_mib(pid: int) -> float:
    return int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024


def _count_replies(path: Path) -> int:
    with path.open("rb") as file:
        return sum(1 for _ in driver.read_replies(file, "Watch"))


def _feed(session: Session, n_watchers: int, error: float) -> Cost:
    folder, start = session.scratch(), int(time.time() - 300) * SECOND
    before, during = np.arange(-2 * JITTER_S, 0, 10), np.arange(FEED_S)
    past, feed = (
        driver.write_requests(
            folder / name, driver.batches(_fixes(s, start, error, len(s) + size), size)
        )
        for name, s, size in [("past", before, OBJECTS), ("feed", during, BATCH)]
    )
    asked = [pb.WatchRequest(site=SITE, cells=[str(i % CELLS)]) for i in range(n_watchers)]
    requests, told = driver.write_requests(folder / "watch", asked), folder / "told"
    told.touch()
    with session.server(planned=False) as server, ExitStack() as held:
        rooms = [Cell(str(i), shapely.box(10 * i, 0, 10 * i + 10, 10)) for i in range(CELLS)]
        Site(server, SITE).plan(rooms)
        driver.drive(server, "Ingest", past)
        if n_watchers:
            files = held.enter_context(requests.open("rb")), held.enter_context(told.open("wb"))
            watching = subprocess.Popen(
                driver.command(server, "Watch"), stdin=files[0], stdout=files[1]
            )
            held.enter_context(watching)
            held.callback(watching.terminate)
            wait_until(lambda: _count_replies(told) >= n_watchers)
            # Its first count shows that the tracker has taken up every object.
            counts = server.stub.Watch(pb.WatchRequest(site=SITE, count=True))
            next(reply for reply in counts if reply.reset)
            counts.cancel()
        cpu = _cpu_s(server.pid)
        acks = driver.drive(server, "Ingest", feed, depth=16, interval=BATCH * 10**9 // OBJECTS)
        time.sleep(0.2)
        cost = Cost(_cpu_s(server.pid) - cpu, _resident_mib(server.pid), [])

    # With exact positions, the fix that comes jitter after a move decides its exit.
    with told.open("rb") as file:
        for reply in driver.read_replies(file, "Watch") if not error else ():
            for event in reply.message.events:
                second = max((event.time.ToMilliseconds() - start) // SECOND + JITTER_S, 0)
                if event.kind == pb.EVENT_KIND_EXIT:
                    deciding = (second * OBJECTS + int(event.object)) // BATCH
                    cost.delays.append(reply.received - acks[deciding].sent)
    return cost


def _warm(session: Session) -> None:
    """Java compiles a method fully once it has run some 15,000 times, and does so on the same two
    cores. A cluster in use is long past that."""
    batches = driver.batches(_fixes(np.arange(FEED_S), 0, 0, 0), BATCH)
    feed = driver.write_requests(session.scratch() / "feed", batches)
    with session.server(planned=False) as server:
        Site(server, SITE).plan([Cell("room", shapely.box(0, 0, 10, 10))])
        driver.drive(server, "Ingest", feed, rounds=WARMING_ROUNDS, shift=FEED_S * SECOND)
    _feed(session, WATCHERS, 0)


def watchers(session: Session) -> None:
    """Each has a connection and a cell. A delay counts from when the deciding batch is sent."""
    errors, rows = {"Exact": 0, "2 m off": 1.7}, []
    session = copy(session)
    session.hbase = HBase(session.scratch(), HBASE_OPTS=FIXED_HEAP)
    with session.empty_store():  # one HBase serves all the feeds
        if session.store == "hbase":
            _warm(session)
        costs = [[_feed(session, n, error) for n in (0, WATCHERS)] for error in errors.values()]
    for (title, error), (alone, watched) in zip(errors.items(), costs, strict=True):
        assert error or len(watched.delays) > WATCHERS
        delays = median_and_p99(watched.delays) if watched.delays else (None, None)
        figures = [cost.cpu_s / FEED_S * 1000 for cost in (alone, watched)]
        figures += [watched.cpu_s / alone.cpu_s, watched.resident_mib - alone.resident_mib]
        rows.append([title, *map(figure, [*figures, *delays])])
    header = ["Positions", "CPU unwatched (ms/s)", "Watched", "Times", "MiB added"]
    session.report.add_table(
        f"{WATCHERS:,} watchers on {OBJECTS:,} objects, each with a fix a second",
        [*header, "Median delay (ms)", "99th percentile"],
        rows,
    )


def _our_heads(session: Session, workload: Workload, job: Job, instants: list[int]) -> None:
    def ask(later: int) -> list[tuple[float, list[Any]]]:
        ats = (stamp(at + later) for at in instants)
        asked = [pb.PresenceQueryRequest(site=SITE, count=True, at=at) for at in ats]
        return driver.call(server, "PresenceQuery", asked)

    with session.server(placing=True) as server:
        live_through(server, workload)
        server.restart()
        cold, warm = ask(-MINUTE), ask(0)
    at, model = instants[0], Model(SITE, settings=Settings(accuracy=None, delay=MINUTE))
    model.plan(workload.cells)
    recent = (pc.field("time") > at - 4 * HOUR) & (pc.field("time") <= at)
    want = reference_heads(model.view(fixes=Fixes.from_table(workload.table.filter(recent))), at)
    got = Counter({c.cell: c.heads for page in warm[0][1] for c in page.counts})
    assert got == Counter({row["cell"]: row["heads"] for row in want}) and got.total()
    session.report.add_latency(job, OURS, [s for s, _ in cold], [s for s, _ in warm])


def _duckdb_heads(session: Session, workload: Workload, job: Job, instants: list[int]) -> None:
    """SQL cannot tell which stops were certain at an instant. DuckDB gets the stops ready made, and
    counts those that turned out to be under way. Like scoii, it gives a row for every cell."""
    places = [{"cell": i, "id": p.id, "name": p.name} for i, p in enumerate(workload.view.places)]
    with duckdb.connect() as db:
        db.register("places", pa.Table.from_pylist(places))
        db.execute(f"""
            ATTACH '{session.scratch()}/stops.db' (ROW_GROUP_SIZE 16384); USE stops;
            CREATE TABLE cells AS FROM places;
            CREATE TABLE stays AS
              SELECT cell, start, finish FROM '{workload.stops_csv("stops")}' ORDER BY start;
            CHECKPOINT;
            PREPARE heads AS
              SELECT id, name, coalesce(n, 0) FROM cells LEFT JOIN (
                SELECT cell, count(*) AS n FROM stays WHERE start <= $1 AND finish > $1
                GROUP BY cell) USING (cell)""")

        def ask(at: int) -> float:
            return timed(lambda: db.execute(f"EXECUTE heads({at})").to_arrow_table())[0]

        runs = [[ask(at + later) for at in instants] for later in (-MINUTE, 0)]
    session.report.add(job, "DuckDB", median_and_p99(runs[1])[0])


def heads(session: Session) -> None:
    for title, workload in session.inputs.items():
        job = Job("Heads in every cell", "ms", ("DuckDB",), 2, title)
        instants = np.random.default_rng(session.seed).choice(workload.table["time"], 100).tolist()
        if session.ours:
            _our_heads(session, workload, job, instants)
        if "DuckDB" in session.peers:
            _duckdb_heads(session, workload, job, instants)
