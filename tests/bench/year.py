"""A year of a real venue, asked about as it lies after hourly folds, with the default memory.

Whichever part runs first loads the store. It stays in --work, until that folder of it is deleted.
"""

import os
import random
import re
import statistics
import subprocess
import sys
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path
from typing import Any

import duckdb

from harness import HBase, Server, ms, pb, stamp, window
from reference import DAY, HOUR

from . import driver
from .console import history
from .driver import LONGEST_S
from .peers.peer import peak_memory, timed
from .report import figure
from .session import Session
from .simulate import FIRST_DAY_MS
from .venue_year import REGULARS, Year, feed, regular
from .workload import SITE

SAMPLES, COLD_SAMPLES, ROUNDS = 40, 5, 3
START_S = 1.5  # a server that has just started sweeps its store for garbage

# The longest come first, so that eight are under way for as long as can be.
COMMANDS = """
    export
    objects
    range --every day --group-by site
    export --visits
    check
    backup /dev/null
    map --floor {floor} --heat -o {out}.png
    near --point 100,100 -k 1000
    report -o {out}.html
    routes
    overlap
    flows
    range
    range --every month
    range --every day
    range --every day --without role=staff
    range --every day --by-label role
    range --every hour-of-week --cell {cell}
    range --every month --cell {cell} --passers-by --look-back 30d
    range --cell {cell} --fixes
    routes --via {cell} --via {other} --every month
    trajectory {staff}
    contacts {staff}
    contacts {staff} --within 2
    profile {staff}
    presence --at {noon}
    within --box 100,100,120,120
    within --box 100,100,105,105 --floor {floor} --fixes
    status
    cells"""

# DuckDB counts no fixes, and its visits are made already. None here passes two midnights.
DAYS_SQL = f"""
    WITH parts AS NOT MATERIALIZED (
      SELECT *, start // {DAY} AS day, start AS since, least(finish, (day + 1) * {DAY}) AS until
      FROM visits
      UNION ALL
      SELECT *, (finish - 1) // {DAY} AS day, day * {DAY}, finish
      FROM visits WHERE day > start // {DAY}),
    edges AS (
      SELECT cell, name, day, unnest([since, until]) AS time, unnest([1, -1]) AS step FROM parts),
    levels AS (
      SELECT cell, name, day, sum(step) OVER (
        PARTITION BY cell, name, day ORDER BY time, step ROWS UNBOUNDED PRECEDING) AS level
      FROM edges),
    peaks AS (SELECT cell, name, day, max(level) AS peak FROM levels GROUP BY ALL),
    figures AS (
      SELECT cell, name, day, count(*) AS visits, count(DISTINCT object) AS visitors,
             sum(until - since) AS dwell, quantile_disc(finish - start, [0.5, 0.95]) AS lengths
      FROM parts GROUP BY ALL)
    FROM figures JOIN peaks USING (cell, name, day)"""
FLOWS_SQL = """
    WITH trips AS (
      SELECT object, cell, name, lag(cell) OVER own AS from_cell, lag(name) OVER own AS from_name,
             start - lag(finish) OVER own AS travel
      FROM visits WINDOW own AS (PARTITION BY object ORDER BY start))
    SELECT from_cell, from_name, cell, name, count(*) AS count, count(DISTINCT object) AS objects,
           quantile_disc(travel, 0.5) AS travel
    FROM trips WHERE travel <= 3600000 GROUP BY ALL"""


def _days(session: Session) -> range:
    return range(session.days or 365)


def _week(session: Session) -> range:
    days = _days(session)
    return days[min(len(days) // 2, max(len(days) - 7, 0)) :][:7]


def _bytes_written(server: Server) -> float:
    target = re.findall(r"metrics at (http://\S+)", server.log)[-1]
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(target) as page:
        return float(re.findall(rb"\nscoii_store_written_bytes_total (\S+)", page.read())[0])


@cache
def _hbase(folder: Path, cleanup: ExitStack) -> HBase:
    """One for all the parts of a run."""
    return cleanup.enter_context(HBase(folder))


class Venue:
    """The kept stores of one kind: the "year", and its middle "week" alone."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.kept = session.variant(f"year-{len(_days(session))}-{session.store}", lambda: None)

    def _server(self, name: str) -> Server:
        store = ["--data", str(self.kept.folder / name)]
        if self.session.store == "hbase":
            store = [
                "--hbase",
                _hbase(self.kept.folder, self.session.cleanup).address,
                "--table",
                name,
            ]
        return Server(self.kept.folder / f"{name}.log", store, "--metrics", "127.0.0.1:0")

    def load(self, name: str) -> list[float]:
        """Unless an earlier run did. Returns the figures of the loading."""
        session, whole = self.session, name == "year"

        def make() -> list[float]:
            days, plan = (_days if whole else _week)(session), session.standard.plan
            source = session.standard.kept(
                "year", partial(Year, session.standard.cells, session.seed)
            )
            with self._server(name) as server:
                if server.call("ListSites").sites:  # of a run that was cut short
                    server.call("DeleteSite", site=SITE)
                seconds, fixes = timed(feed, server, SITE, source, plan, days, whole)
                if not whole:
                    server.call("Compact", site=SITE, merge=True)
                status, written = server.table("status", SITE)[0], _bytes_written(server)
                kept = int(status["bytes"])
                return [
                    fixes,
                    seconds,
                    _processor_seconds(server),
                    int(status["segments"]),
                    kept / fixes,
                    written / kept,
                    peak_memory(server.pid),
                ]

        return self.kept.kept(f"{name}-loaded", make)

    def serve(self, name: str = "year") -> Server:
        self.load(name)
        return self._server(name)


def _processor_seconds(server: Server) -> float:
    fields = Path(f"/proc/{server.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def year_load(session: Session) -> None:
    row = [*map(figure, Venue(session).load("year"))]
    header = ["Fixes", "Seconds", "Of the server's processor", "Segments", "Bytes a fix"]
    session.report.add_table("Loading the year", [*header, "Written over kept", "Peak MiB"], [row])


def _busy_cells(server: Server, week: range) -> list[Any]:
    """The rows of the rooms, busiest first."""
    during = window(FIRST_DAY_MS + week.start * DAY, FIRST_DAY_MS + week.stop * DAY)
    rows = server.call("RangeQuery", site=SITE, window=during).rows
    return sorted((row for row in rows if row.category != "walkway"), key=lambda row: -row.visits)


def _commands(session: Session, at_once: int, title: str) -> None:
    """A command that fails is reported, and the others go on."""
    lines, folder = [line.strip() for line in COMMANDS.strip().splitlines()], session.scratch()
    with Venue(session).serve() as server:
        cell, other, *_ = _busy_cells(server, week := _week(session))
        words = {"cell": cell.cell, "other": other.cell, "floor": cell.floor.split(";")[0]}
        words |= {"staff": regular(REGULARS), "noon": FIRST_DAY_MS + week.start * DAY + 12 * HOUR}

        def run(line: str) -> list[str]:
            name, *rest = line.format(**words, out=folder / str(lines.index(line))).split()
            if name not in ("map", "report", "check", "backup"):
                rest += ["--format", "csv"]
            options = {"stdout": subprocess.DEVNULL, "timeout": LONGEST_S}
            before = _processor_seconds(server)
            seconds = "**failed**"
            with session.report.surviving(f"`{line}`"):
                seconds = figure(timed(lambda: server.scoii(name, SITE, *rest, **options))[0])
            row = [f"`{line}`", seconds, figure(_processor_seconds(server) - before)]
            print(*row, file=sys.stderr)
            return row

        with ThreadPoolExecutor(at_once) as pool:
            seconds, rows = timed(lambda: list(pool.map(run, lines)))
        rows.append(["All", figure(seconds), figure(_processor_seconds(server))])
        header = ["Command", "Seconds", "Of the server's processor" + " meanwhile" * (at_once > 1)]
        session.report.add_table(title, header, rows)
        session.report.notes.append(
            f"{title}: the server's peak was {peak_memory(server.pid):,.0f} MiB."
        )


def year_alone(session: Session) -> None:
    _commands(session, 1, "Each command over the whole year")


def year_together(session: Session) -> None:
    _commands(session, 8, "The commands over the whole year, eight at once")


def _make_visits(server: Server, folder: Path, path: Path) -> None:
    server.scoii("export", SITE, "--visits", "-o", folder / "visits.csv", timeout=LONGEST_S)
    path.unlink(missing_ok=True)
    with duckdb.connect(path) as db:
        db.execute(f"""
            SET enable_progress_bar = false;
            CREATE TEMP TABLE given AS
              SELECT object, cell, coalesce(name, '') AS name,
                     epoch_ms(begin::TIMESTAMPTZ) AS start, epoch_ms("end"::TIMESTAMPTZ) AS finish
              FROM read_csv('{folder}/visits.csv', all_varchar = true);
            CREATE TYPE ids AS ENUM (SELECT DISTINCT cell FROM given);
            CREATE TYPE names AS ENUM (SELECT DISTINCT name FROM given);
            CREATE TABLE visits AS
              SELECT (dense_rank() OVER (ORDER BY object))::INT AS object, cell::ids AS cell,
                     name::names AS name, start, finish
              FROM given ORDER BY object, start""")
    (folder / "visits.csv").unlink()


def year_duckdb(session: Session) -> None:
    by_day = pb.RangeQueryRequest(site=SITE, calendar="CALENDAR_UNIT_DAY")
    flows = pb.FlowsQueryRequest(site=SITE)
    venue, rows, differences = Venue(session), [], []
    with venue.serve() as server:
        visits = venue.kept.file("visits.db", partial(_make_visits, server, session.scratch()))
        db = duckdb.connect(visits, read_only=True)
        db.execute("SET enable_progress_bar = false")
        for title, method, request, field, sql, columns in (
            ("range --every day", "RangeQuery", by_day, "rows", DAYS_SQL, "visits visitors peak"),
            ("flows", "FlowsQuery", flows, "flows", FLOWS_SQL, "count objects"),
        ):
            server.restart()
            first, *again = driver.call(server, method, [request] * (ROUNDS + 1))
            theirs = [timed(lambda sql=sql: db.sql(sql).to_arrow_table()) for _ in range(ROUNDS)]
            found = [row for page in first[1] for row in getattr(page, field)]
            for column in columns.split():
                values = filter(None, (getattr(row, column) for row in found))
                if sorted(values) != sorted(theirs[0][1][column].to_pylist()):
                    differences.append(f"{title}: {column}")
            ours, peer = (statistics.median(s for s, _ in runs) for runs in (again, theirs))
            rows.append(
                [f"`{title}`", *map(figure, (len(found), first[0], ours, peer, peer / ours))]
            )
    header = ["Seconds", "Rows", "After a restart", "Warm", "DuckDB", "Times better"]
    session.report.add_table("The year beside DuckDB", header, rows)
    assert not differences, f"DuckDB's answers differ in {differences}"


def _hour_requests(server: Server, week: range, seed: int) -> dict[str, tuple[str, list[Any]]]:
    rng, cells = random.Random(seed), _busy_cells(server, week)[:100]
    asked: dict[str, tuple[str, list[Any]]] = {}
    for _ in range(SAMPLES):
        start = FIRST_DAY_MS + rng.choice(week) * DAY + rng.randrange(12 * HOUR, 19 * HOUR)
        during, cell = {"window": window(start, start + HOUR)}, rng.choice(cells)
        stops = server.call("RangeQuery", site=SITE, list="LISTING_STOPS", page_size=9, **during)
        who = {"object": stops.stops[-1].object}
        box = {"box": {"x0": 100, "y0": 100, "x1": 120, "y1": 120}}
        for title, method, fields in (
            ("One cell", "RangeQuery", during | {"cells": [cell.cell]}),
            ("All cells", "RangeQuery", during),
            ("Flows", "FlowsQuery", during),
            ("Trajectory", "TrajectoryQuery", during | who),
            ("Contacts", "ContactsQuery", during | who),
            ("20 m box", "WithinQuery", during | box),
            ("Presence", "PresenceQuery", {"at": stamp(ms(during["window"].end))}),
        ):
            request = getattr(pb, f"{method}Request")(site=SITE, **fields)
            asked.setdefault(title, (method, []))[1].append(request)
    return asked


def _ask_cold(server: Server, method: str, request: Any) -> float:
    """Returns the seconds that it takes when the site is loaded and its cache empty."""
    server.restart()
    server.table("cells", SITE)
    time.sleep(START_S)
    return driver.call(server, method, [request])[0][0]


def year_hour(session: Session) -> None:
    """Beside a site with only that week, in one segment, as the year has it by then."""
    venue, rows = Venue(session), []
    with venue.serve() as server, venue.serve("week") as small:
        asked = _hour_requests(server, _week(session), session.seed)
        for title, (method, requests) in asked.items():
            medians: list[list[float]] = [[], []]
            for _ in range(2 * ROUNDS):
                for found, one in zip(medians, (server, small), strict=True):
                    found.append(
                        statistics.median(s for s, _ in driver.call(one, method, requests))
                    )
            whole, week = (min(found) * 1000 for found in medians)
            rows.append([title, *map(figure, (whole, week, whole / week))])
        for row, (method, requests) in zip(rows, asked.values(), strict=True):
            pairs = [
                [_ask_cold(one, method, request) * 1000 for one in (server, small)]
                for request in requests[:COLD_SAMPLES]
            ]
            whole, week = map(statistics.median, zip(*pairs, strict=True))
            row += map(figure, (whole, week, whole / week))
    columns = ["In that week alone", "Ratio"]
    header = ["Milliseconds", "In the year", *columns, "In the year, cache empty", *columns]
    session.report.add_table("An hour's question", header, rows)


def year_console(session: Session) -> None:
    with Venue(session).serve() as server:
        history(session, server, SITE, "The console's history of the year")


PARTS = [year_load, year_alone, year_together, year_hour, year_duckdb, year_console]
