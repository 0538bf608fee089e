"""The sections of the main table."""

import json
import math
from functools import partial
from operator import methodcaller

import numpy as np
import pyarrow as pa
import shapely
from google.protobuf.json_format import MessageToDict

from harness import BUILD, Server, run
from reference import SECOND

from . import questions
from .peers import Input, Peer, in_a_new_process
from .peers.peer import peak_memory
from .report import BASELINE, OURS, PEERS, Job
from .session import BATCH, Session, assert_holds, batch_file, load, stream
from .simulate import FIRST_DAY_MS
from .workload import SITE, Workload

LOAD = Job("Load the CSV until durable and folded", "fixes/s", ("ClickHouse",), 3)
SIZE = Job("Size on disk, all indexes", "bytes a fix", ("DuckDB",), 1)
LOAD_MEMORY = Job("Peak memory, loading", "MiB")
QUERY_MEMORY = Job("Peak memory, answering", "MiB")
STREAM = Job("Stream columnar batches of 10,000", "fixes/s", ("ClickHouse",), 5)
LIVE = Job("Live feed: 100,000 objects, 64 streams, batches of 100", "fixes/s", ("ClickHouse",), 5)
HBASE_LOAD = Job("Load into HBase, against two rows a fix", "fixes/s", (BASELINE,), 15)
GHZ = Job("ghz on a small RangeQuery, against the health check", "calls/s", (BASELINE,), 0.7)

LIVE_OBJECTS, LIVE_STREAMS, LIVE_BATCH = 100_000, 64, 100


def _peer_input(session: Session) -> Input:
    workload = session.standard
    number = {name: i for i, name in enumerate(sorted(cell.id for cell in workload.cells))}
    shapes = [(number[c.id], floor, c.shape) for c in workload.cells for floor in c.floors]
    x0, _, x1, _ = shapely.total_bounds([cell.shape for cell in workload.cells])
    return Input(
        session.scratch(),
        workload.csv,
        workload.stops_csv("stops"),
        workload.stops_csv("visits"),
        shapes,
        sorted({floor for _, floor, _ in shapes}),
        math.ceil(x1 - x0) + 100,
    )


def _peer_ask(peer: Peer, asked: list[tuple[str, list[dict]]]) -> list[list[tuple[float, float]]]:
    """For each series, each question's seconds and the sum of its first column."""
    return [
        [(seconds, sum(float(row[0]) for row in rows)) for seconds, rows in peer.ask(*series)]
        for series in asked
    ]


def _peer_queries(session: Session, name: str) -> None:
    report, given, count = session.report, _peer_input(session), len(session.standard.table)
    (seconds, size), memory = in_a_new_process(name, given, methodcaller("load"))
    report.add(LOAD, name, count / seconds)
    report.add(SIZE, name, size / count)
    report.add(LOAD_MEMORY, name, memory)

    drawn = [(s, questions.draw(session.standard, s, session.seed)) for s in questions.ALL]
    asked = [(s.shape, [c.parameters for c in cases]) for s, both in drawn for cases in both]
    answers, memory = in_a_new_process(name, given, partial(_peer_ask, asked=asked))
    report.add(QUERY_MEMORY, name, memory)
    for (series, both), cold, warm in zip(drawn, answers[::2], answers[1::2], strict=True):
        errors = [
            round(abs(total - case.total) / max(case.total, 1), 9)
            for cases, got in zip(both, (cold, warm), strict=True)
            for case, (_, total) in zip(cases, got, strict=False)
        ]
        if errors:
            times = ([seconds for seconds, _ in got] for got in (cold, warm))
            report.add_latency(series.job, name, next(times), next(times), max(errors))


def _our_queries(session: Session, server: Server, on_hbase: bool = False) -> None:
    memory = 0.0
    for series in questions.ALL:
        first, second = questions.draw(session.standard, series, session.seed)
        server.restart()
        cold, warm = (questions.ask(server, series, cases) for cases in (first, second))
        job = Job(f"{series.title}, on HBase", "ms") if on_hbase else series.job
        session.report.add_latency(job, OURS, cold, warm)
        memory = max(memory, peak_memory(server.pid))
    if not on_hbase:
        session.report.add(QUERY_MEMORY, OURS, memory)


def queries(session: Session) -> None:
    workload, report = session.standard, session.report
    if session.ours:
        with session.server() as server:
            report.add(LOAD, OURS, load(server, workload))
            merged = server.call("Compact", site=SITE, merge=True)
            report.add(SIZE, OURS, merged.bytes / len(workload.table))
            report.add(LOAD_MEMORY, OURS, peak_memory(server.pid))
            _our_queries(session, server)
    for name in PEERS:
        if name in session.peers:
            _peer_queries(session, name)


def _feed(session: Session, job: Job, workload: Workload, size: int, **options: int) -> None:
    count = len(workload.table) * options.get("rounds", 1)
    if session.ours:
        with session.server() as server:
            rate = stream(server, batch_file(workload, size), count, **options)
            session.report.add(job, OURS, rate)
            assert_holds(server, count)
    if "ClickHouse" in session.peers:
        # With every stream waiting, the most that one flush can gather is a batch of each.
        insert = methodcaller(
            "stream", workload.folder / "fixes.arrow", size * options.get("streams", 1)
        )
        rate, _ = in_a_new_process("ClickHouse", _peer_input(session), insert)
        session.report.add(job, "ClickHouse", rate)


def batches(session: Session) -> None:
    _feed(session, STREAM, session.standard, BATCH, depth=16)


def live(session: Session) -> None:
    def make() -> pa.Table:
        """Each object reports every 2 s, following a stretch of the standard workload."""
        tracks = session.standard.table.sort_by([("object", "ascending"), ("time", "ascending")])
        rounds = min(40, len(tracks) // LIVE_OBJECTS + 1)
        rng = np.random.default_rng(session.seed)
        step, who = np.divmod(np.arange(rounds * LIVE_OBJECTS), LIVE_OBJECTS)
        rows = tracks.take(rng.integers(len(tracks) - rounds, size=LIVE_OBJECTS)[who] + step)
        names = pa.array([rng.bytes(6).hex(":") for _ in range(LIVE_OBJECTS)])
        time = FIRST_DAY_MS + 2 * SECOND * step + 2 * SECOND * who // LIVE_OBJECTS
        return rows.set_column(0, "object", names.take(who)).set_column(1, "time", pa.array(time))

    feed = session.variant("live", make)
    length = int(np.ptp(feed.table["time"].to_numpy())) + 2 * SECOND
    _feed(session, LIVE, feed, LIVE_BATCH, streams=LIVE_STREAMS, rounds=4, shift=length)


def hbase(session: Session) -> None:
    with session.server("hbase") as server:
        session.report.add(HBASE_LOAD, OURS, load(server, session.standard))
        server.call("Compact", site=SITE, merge=True)
        _our_queries(session, server, on_hbase=True)
        baseline = run(BUILD / "bench-two-rows", session.hbase.address, session.standard.csv)
        session.report.add(HBASE_LOAD, BASELINE, float(baseline.stdout))


def ghz(session: Session) -> None:
    series = questions.CELL_HOUR
    cases = questions.draw(session.standard, series, session.seed)[0]
    bodies = [MessageToDict(questions.request(series, case)) for case in cases]
    calls = {
        BASELINE: ("grpc.health.v1.Health/Check", [{}]),
        OURS: ("scoii.v1.ScoiiService/RangeQuery", bodies),
    }
    with session.server() as server:
        load(server, session.standard)
        for system, (method, data) in calls.items():
            load_options = "--concurrency", 50, "--total", 30_000, "--format", "json"
            call = "--call", method, "--data", json.dumps(data)
            result = json.loads(
                run("ghz", "--insecure", *load_options, *call, server.address).stdout
            )
            assert list(result["statusCodeDistribution"]) == ["OK"]
            session.report.add(GHZ, system, result["rps"])
