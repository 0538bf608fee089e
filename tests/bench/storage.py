"""What many segments cost, and how quick a layer is."""

import re
from pathlib import Path

import numpy as np

from harness import BUILD, Server, pb, run

from . import driver, questions
from .peers.peer import timed
from .report import figure, median_and_p99
from .session import Session, load
from .workload import SITE

LAYER = "copy"
FEW, MANY = 20, 20_000


def segments(session: Session) -> None:
    """In one process, without the network or the start of a program, which would hide the cost."""
    program, found = BUILD / "bench-segments", []
    for count in FEW, MANY:
        with session.empty_store() as (_, options):
            printed = run(program, count, *options, timeout=driver.LONGEST_S).stdout
        found.append(np.array(printed.split(), float))
    rows = [
        [title, figure(few), figure(many), figure(many / few)]
        for title, few, many in zip(("A fold", "A restart", "One hour"), *found, strict=True)
    ]
    header = ["", f"{FEW} segments (ms)", f"{MANY:,} segments (ms)", "Ratio"]
    session.report.add_table("Many segments", header, rows)


def _bytes_to_files(server: Server) -> int:
    """All that it gave to write(), which includes RocksDB's log and compactions."""
    return int(re.findall(r"wchar: (\d+)", Path(f"/proc/{server.pid}/io").read_text())[0])


def _median(session: Session, server: Server, series: questions.Series, layer: str) -> float:
    """Fails unless each answer is the main plan's."""
    for cases in questions.draw(session.standard, series, session.seed):
        requests = [questions.request(series, case) for case in cases]
        wanted = driver.call(server, series.method, requests)
        for request in requests:
            request.options.MergeFrom(pb.QueryOptions(layer=layer))
        answers = driver.call(server, series.method, requests)
        assert [pages for _, pages in answers] == [pages for _, pages in wanted]
        answers = driver.call(server, series.method, requests)
    return median_and_p99([seconds for seconds, _ in answers])[0]


def layers(session: Session) -> None:
    """The layer is a copy of the main plan, so both have the same work and the same answers."""
    workload = session.standard
    with session.server() as server:
        load(server, workload)
        server.call("Compact", site=SITE, merge=True)
        before = _bytes_to_files(server)
        server.scoii("plan", SITE, workload.plan, "--layer", LAYER)
        seconds, kept = timed(lambda: server.call("Compact", site=SITE, settle=True))
        share = (_bytes_to_files(server) - before) / kept.bytes
        rows = []
        for series in questions.ALL:
            main, own = (_median(session, server, series, layer) for layer in ("", LAYER))
            rows.append([series.title, figure(main), figure(own), figure(own / main)])
    title = f"A layer, stored in {figure(seconds)} s and {share:.0%} more bytes"
    session.report.add_table(title, ["Question", "Main plan (ms)", "Layer (ms)", "Ratio"], rows)
