"""One question to each store of a chain, by the command line, beside DuckDB.

DuckDB has the visits ready made, in one table with a column for the site, and with objects and
cells as numbers. It is already running, so the time that the command takes to start and connect is
given apart. Both write CSV, and must give the same rows.
"""

import csv
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harness import ROOT, Server
from harness.package import compile_api
from reference import DAY, Fixes, Model, Options, read_cells

from .peers.peer import timed
from .report import OURS, Job
from .session import Session
from .simulate import simulate
from .workload import Workload

PLAN = ROOT / "deploy/demo-mall.geojson"
STORES = [f"store-{number:03}" for number in range(100)]
VISITORS = 300  # a day, in the busiest store
THINNING = 15  # of the simulator's fixes, which are 2 s apart
REPEATS = 9

FIGURES = "visits,visitors,dwell_s,median_visit_s"
DAYS = f"unnest(range(start // {DAY} * {DAY}, finish, {DAY})) AS day"
INSIDE = f"least(finish, day + {DAY}) - greatest(start, day)"


class Question(NamedTuple):
    """`sql` gives the `columns`. Our rows with no visit are not compared."""

    title: str
    command: str
    columns: str
    sql: str


def _figures(dwell: str) -> str:
    return f"""count(*), count(DISTINCT object), sum({dwell}) / 1000,
               quantile_disc(finish - start, 0.5) / 1000"""


def _questions(cell: str) -> list[Question]:
    whole, daily = _figures("finish - start"), _figures(INSIDE)
    return [
        Question(
            "Each cell of each store",
            "range",
            f"site,cell,{FIGURES}",
            f"SELECT site, cell, {whole} FROM visits GROUP BY ALL",
        ),
        Question(
            "The same by day",
            "range --every day",
            f"site,cell,{FIGURES}",
            f"""SELECT site, cell, {daily}
                FROM (SELECT *, {DAYS} FROM visits) GROUP BY site, cell, day""",
        ),
        Question(
            "One cell of each store",
            f"range --cell {cell}",
            f"site,{FIGURES}",
            f"SELECT site, {whole} FROM visits WHERE cell = '{cell}' GROUP BY site",
        ),
        Question(
            "Each store as a whole, by day",
            "range --group-by site --every day",
            f"site,{FIGURES}",
            f"SELECT site, {daily} FROM (SELECT *, {DAYS} FROM stays) GROUP BY site, day",
        ),
        Question(
            "Each store's flows",
            "flows",
            "site,from_cell,to_cell,count,objects,median_travel_s",
            """SELECT site, origin, cell, count(*), count(DISTINCT object),
                      quantile_disc(travel, 0.5) / 1000
               FROM (SELECT *, lag(cell) OVER own AS origin, start - lag(finish) OVER own AS travel
                     FROM visits WINDOW own AS (PARTITION BY site, object ORDER BY start))
               WHERE travel <= 3600000 GROUP BY ALL""",
        ),
    ]


def _crowd(session: Session) -> Workload:
    """Each store gets some of these people."""

    def make() -> pa.Table:
        fixes = simulate(read_cells(PLAN), session.days or 7, VISITORS, session.seed)
        fixes = fixes.sort_by([("object", "ascending"), ("time", "ascending")])
        return fixes.take(np.arange(0, len(fixes), THINNING)).sort_by("time")

    return Workload(session.standard.folder / "chain", PLAN, make)


def _visits(crowd: Workload, group_by: str) -> pa.Table:
    def make() -> pa.Table:
        model = Model()
        model.plan(crowd.cells)
        view = model.view(Options(group_by=group_by), fixes=Fixes.from_table(crowd.table))
        rows = [(v.object, view.places[v.cell].id, v.begin, v.end) for v in view.visits]
        return pa.table([*zip(*rows, strict=True)], ["name", "cell", "start", "finish"])

    return crowd.kept(f"visits-{group_by}", make)


def _load(session: Session, server: Server, duck: duckdb.DuckDBPyConnection) -> None:
    compile_api()
    import scoii

    crowd, rng = _crowd(session), np.random.default_rng(session.seed)
    names, customers = crowd.table["object"].unique(), []
    connection = scoii.connect(server.address, progress=False)
    for store in STORES:
        own = names.filter(rng.random(len(names)) < rng.uniform(0.3, 1))
        customers.append(pa.table({"site": [store] * len(own), "name": own}))
        server.scoii("plan", store, PLAN, "--coordinates", "metres")
        server.call("UpdateSite", site=store, config={"settings": {"accuracy_m": 0}})
        fixes = crowd.table.filter(pc.is_in(crowd.table["object"], own))
        times = fixes["time"].cast(pa.timestamp("ms", "UTC"))
        connection.site(store).ingest(fixes.set_column(1, "time", times))
        server.call("Compact", site=store, merge=True)

    duck.register("customers", pa.concat_tables(customers))
    duck.execute("CREATE TYPE sites AS ENUM (SELECT DISTINCT site FROM customers ORDER BY site)")
    for table, group_by in ("visits", ""), ("stays", "site"):
        duck.register("given", _visits(crowd, group_by))
        duck.execute(f"""
            CREATE TYPE {table}_cells AS ENUM (SELECT DISTINCT cell FROM given);
            CREATE TABLE {table} AS
              SELECT site::sites AS site, cell::{table}_cells AS cell,
                     (dense_rank() OVER (ORDER BY name))::INT AS object, start, finish
              FROM given JOIN customers USING (name) ORDER BY site, cell, start""")
    duck.execute("SET enable_progress_bar = false; CHECKPOINT")


def _rows(path: Path) -> list[list]:
    def read(text: str) -> object:
        return float(text) if text.replace(".", "").isdigit() else text

    with path.open() as file:
        return sorted([*map(read, row)] for row in list(csv.reader(file))[1:] if all(row))


def _milliseconds(*action: Any) -> float:
    return 1000 * median(timed(*action)[0] for _ in range(REPEATS))


def sites(session: Session) -> None:
    folder = session.scratch()
    with session.server(planned=False) as server, duckdb.connect(folder / "chain.db") as duck:
        _load(session, server, duck)
        [(cell, count)] = duck.sql("SELECT mode(cell), count(*) FROM visits").fetchall()
        session.report.notes.append(f"The chain has {len(STORES)} stores and {count:,} visits.")

        def ask(question: Question) -> None:
            verb, *rest = question.command.split()
            rest += ["--figures", FIGURES] if verb == "range" else []
            with (folder / "ours").open("w") as file:
                options = "--columns", question.columns, "--format", "csv"
                server.scoii(verb, "store-*", *rest, *options, stdout=file)

        start = _milliseconds(server.scoii, "cells", STORES[0])
        session.report.add(Job("The command's start, left out below", "ms"), OURS, start)
        for question in _questions(cell):
            job = Job(question.title, "ms", ("DuckDB",), 2)
            copy = f"COPY ({question.sql}) TO '{folder}/theirs'"
            session.report.add(job, OURS, _milliseconds(ask, question) - start)
            session.report.add(job, "DuckDB", _milliseconds(duck.execute, copy))
            theirs = _rows(folder / "theirs")
            assert theirs and _rows(folder / "ours") == theirs, question.title
