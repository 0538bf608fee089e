"""The sections of the main table."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from operator import methodcaller
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from google.protobuf.json_format import MessageToDict

from harness import BUILD, Server, run
from reference import SECOND

from . import comparison, driver, questions
from .peers import in_a_new_process
from .peers.peer import ASKED, QUICK, SMALL, peak_memory
from .report import BASELINE, OURS, PEERS, Job, figure, median_and_p99
from .session import BATCH, Session, assert_holds, batch_file, live_through, load, stream
from .simulate import FIRST_DAY_MS
from .workload import SITE, Workload

LOCATING = "ClickHouse", "DuckDB", "PostGIS"
LOADS = {
    QUICK: Job("Load the CSV; a peer makes one table", "fixes/s", LOCATING, 3),
    ASKED: Job("Load the CSV; a peer makes all that its questions read", "fixes/s", LOCATING),
}
READY_MADE = Job("Load; QuestDB gets Parquet, with the cells", "fixes/s", ("QuestDB",))
SIZES = {
    SMALL: Job("Size; a peer has one table, tuned for size", "bytes a fix", PEERS, 0.8),
    ASKED: Job("Size; a peer has all that its questions read", "bytes a fix", PEERS),
}
LOAD_MEMORY = Job("Peak memory, loading", "MiB", PEERS)
QUERY_MEMORY = Job("Peak memory, answering", "MiB", PEERS)
STREAM = Job("Stream batches of 10,000, with 16 in flight", "fixes/s", PEERS, 5)
LIVE = Job("Live feed: 100,000 objects, 64 streams, batches of 100", "fixes/s", PEERS, 5)
HBASE_LOAD = Job("Load into HBase, against two rows a fix", "fixes/s", (BASELINE,), 15)
GHZ = Job("ghz on a small RangeQuery, against the health check", "calls/s", (BASELINE,), 0.7)

LIVE_OBJECTS, LIVE_STREAMS, LIVE_BATCH = 100_000, 64, 100
FED_PEERS = "ClickHouse", "QuestDB"
NEARLY_EMPTY = questions.TRAJECTORY, questions.CELL_HOUR, questions.PRESENCE
MOST_EMPTY_CALLS, MOST_HBASE_MS = 1.3, 0.5


@contextmanager
def _folder() -> Iterator[Path]:
    """For a peer. Nothing that the one before it wrote is still on its way to the disk."""
    os.sync()
    with tempfile.TemporaryDirectory(prefix="scoii-bench-") as folder:
        yield Path(folder)


def _peer_queries(session: Session, name: str, title: str, workload: Workload) -> None:
    def add(job: Job, value: float) -> None:
        session.report.add(job._replace(table=title), name, value)

    with _folder() as folder:
        setups, count, memory = comparison.load(name, workload, folder)
        for setup, seconds, size in setups:
            if name in LOCATING and setup in LOADS:
                add(LOADS[setup], count / seconds)
            elif setup == QUICK:
                add(READY_MADE, count / seconds)
            if setup in SIZES:
                add(SIZES[setup], size / count)
            row = [title, name, setup, figure(count / seconds), figure(size / count)]
            session.report.add_row(
                "Set-ups", ["Input", "Peer", "Set-up", "Fixes/s", "Bytes a fix"], row
            )
        if count == len(workload.table):
            add(LOAD_MEMORY, memory)
        os.sync()
        medians, memory = comparison.ask(name, workload, folder, session.seed)
    for series, seconds in medians.items():
        add(series.job, seconds * 1000)
    add(QUERY_MEMORY, memory)


class Asked(NamedTuple):
    """The seconds of a series, and of as many empty calls just after it."""

    cold: list[float]
    warm: list[float]
    empty: list[float]
    memory: float


Answers = dict[questions.Series, Asked]


def _ask_all(session: Session, server: Server, workload: Workload) -> Answers:
    live_through(server, workload)
    os.sync()
    found = {}
    for series in questions.ALL:
        first, second = questions.draw(workload, series, session.seed)
        server.restart()
        cold, warm = (questions.ask(server, series, cases) for cases in (first, second))
        found[series] = Asked(cold, warm, driver.empty_calls(server, 100), peak_memory(server.pid))
    return found


def _both(seconds: list[float]) -> str:
    return ", ".join(map(figure, median_and_p99(seconds)))


def _judged(value: float, most: float) -> str:
    return f"{value:.2f}, {'met' if value <= most else '**missed**'}"


def _our_queries(session: Session, title: str, workload: Workload) -> None:
    def add(job: Job, value: float) -> None:
        session.report.add(job._replace(table=title), OURS, value)

    with session.server(placing=True) as server:
        os.sync()
        rate = load(server, workload)
        for job in *LOADS.values(), READY_MADE:
            add(job, rate)
        add(LOAD_MEMORY, peak_memory(server.pid))
    with session.server(placing=True) as server:
        found = _ask_all(session, server, workload)
        size = server.call("Compact", site=SITE, settle=True).bytes
    for job in SIZES.values():
        add(job, size / len(workload.table))
    add(QUERY_MEMORY, max(asked.memory for asked in found.values()))
    rows = []
    for series, (cold, warm, empty, _) in found.items():
        add(series.job, median_and_p99(warm)[0])
        times = median_and_p99(warm)[0] / median_and_p99(empty)[0]
        against = _judged(times, MOST_EMPTY_CALLS) if series in NEARLY_EMPTY else ""
        rows.append([series.title, _both(warm), _both(cold), _both(empty), against])
    header = [
        "Question",
        "Warm",
        "After a restart",
        "An empty call",
        f"Times that, at most {MOST_EMPTY_CALLS}",
    ]
    session.report.add_table(f"{title}: scoii's median and 99th percentile (ms)", header, rows)


def queries(session: Session) -> None:
    for title, workload in session.inputs.items():
        session.report.notes.append(f"{title} has {len(workload.table):,} fixes.")
        if session.ours:
            _our_queries(session, title, workload)
        for name in session.peers:
            with session.report.surviving(f"{name} on {title.lower()}"):
                _peer_queries(session, name, title, workload)


def _feed(session: Session, job: Job, workload: Workload, size: int, **options: int) -> None:
    count = len(workload.table) * options.get("rounds", 1)
    if session.ours:
        with session.server(placing=True) as server:
            os.sync()
            rate = stream(server, batch_file(workload, size), count, **options)
            session.report.add(job, OURS, rate)
            assert_holds(server, count)
    in_flight = options.get("streams", 1) * options.get("depth", 1)
    feed = methodcaller("feed", workload.folder / "fixes.arrow", size, in_flight)
    for name in (name for name in FED_PEERS if name in session.peers):
        with _folder() as folder, session.report.surviving(f"{name}'s feed"):
            given = comparison.given(session.inputs[job.table], folder)
            session.report.add(job, name, in_a_new_process(name, given, feed)[0])


def batches(session: Session) -> None:
    for title, workload in session.inputs.items():
        _feed(session, STREAM._replace(table=title), workload, BATCH, depth=16)


def live_feed(session: Session) -> Workload:
    """Each object reports every 2 s, following a stretch of the first input."""
    source = next(iter(session.inputs.values()))

    def make() -> pa.Table:
        tracks = source.table.sort_by([("object", "ascending"), ("time", "ascending")])
        rounds = min(40, len(tracks) // LIVE_OBJECTS + 1)
        rng = np.random.default_rng(session.seed)
        step, who = np.divmod(np.arange(rounds * LIVE_OBJECTS), LIVE_OBJECTS)
        rows = tracks.take(rng.integers(len(tracks) - rounds, size=LIVE_OBJECTS)[who] + step)
        names = pa.array([rng.bytes(6).hex(":") for _ in range(LIVE_OBJECTS)])
        time = FIRST_DAY_MS + 2 * SECOND * step + 2 * SECOND * who // LIVE_OBJECTS
        return rows.set_column(0, "object", names.take(who)).set_column(1, "time", pa.array(time))

    feed = Workload(source.folder / "live", source.plan, make)
    batch_file(feed, LIVE_BATCH)
    return feed


def live(session: Session) -> None:
    title, feed = next(iter(session.inputs)), live_feed(session)
    length = int(np.ptp(feed.table["time"].to_numpy())) + 2 * SECOND
    options = {"streams": LIVE_STREAMS, "rounds": 4, "shift": length}
    _feed(session, LIVE._replace(table=title), feed, LIVE_BATCH, **options)


def _report_stores(session: Session, title: str, near: Answers, far: Answers) -> None:
    rows = []
    for series, (cold, warm, *_) in far.items():
        added = median_and_p99(warm)[0] - median_and_p99(near[series].warm)[0]
        figures = map(_both, (near[series].warm, warm, cold))
        rows.append([series.title, *figures, _judged(added, MOST_HBASE_MS)])
    header = ["Question", "Folder", "HBase", "After a restart", f"Adds, at most {MOST_HBASE_MS}"]
    session.report.add_table(
        f"{title} on each store: median and 99th percentile (ms)", header, rows
    )


def hbase(session: Session) -> None:
    """The folder is asked again here, while HBase idles beside it too."""
    title, workload = next(iter(session.inputs.items()))
    with session.server("hbase", placing=True) as server:
        far = _ask_all(session, server, workload)
        with session.server("folder", placing=True) as other:
            _report_stores(session, title, _ask_all(session, other, workload), far)
        with session.server("hbase", placing=True) as other:
            session.report.add(HBASE_LOAD, OURS, load(other, workload))
        baseline = run(BUILD / "bench-two-rows", session.hbase.address, workload.csv)
        session.report.add(HBASE_LOAD, BASELINE, float(baseline.stdout))


def ghz(session: Session) -> None:
    series, workload = questions.CELL_HOUR, next(iter(session.inputs.values()))
    cases = questions.draw(workload, series, session.seed)[0]
    bodies = [MessageToDict(questions.request(series, case)) for case in cases]
    calls = {
        BASELINE: ("grpc.health.v1.Health/Check", [{}]),
        OURS: ("scoii.v1.ScoiiService/RangeQuery", bodies),
    }
    with session.server(placing=True) as server:
        load(server, workload)
        for system, (method, data) in calls.items():
            load_options = "--concurrency", 50, "--total", 30_000, "--format", "json"
            call = "--call", method, "--data", json.dumps(data)
            result = json.loads(
                run("ghz", "--insecure", *load_options, *call, server.address).stdout
            )
            assert list(result["statusCodeDistribution"]) == ["OK"]
            session.report.add(GHZ, system, result["rps"])


def prepare(session: Session) -> None:
    """Does the slow work that is kept, so that none of it runs between timings."""
    live_feed(session)
    for workload in session.inputs.values():
        batch_file(workload)
        for series in questions.ALL:
            questions.draw(workload, series, session.seed)
        if session.peers:
            comparison.given(workload, workload.folder)
        if "PostGIS" in session.peers:
            comparison.kept_postgis(workload)
        vars(workload).pop("view", None)  # gigabytes that nothing else needs
