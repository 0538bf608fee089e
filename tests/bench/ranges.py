"""Range's options on the standard week, beside DuckDB.

DuckDB is given the visits ready made, with objects as numbers, and both work out only the figures
that each question is about. They must give the same ones.
"""

import zlib
from collections.abc import Callable
from operator import attrgetter
from statistics import median
from typing import Any, NamedTuple

import duckdb
import duckdb_extensions
import pyarrow as pa
import shapely

from harness import Server, pb, span, window
from harness.site import polygons
from reference import DAY, HOUR

from . import driver
from .peers.peer import timed
from .report import OURS, Job
from .session import Session, load
from .workload import SITE, Workload

REPEATS = 9
ROLES = 4
INSIDE = "least(finish, b + {step}) - greatest(start, b)"
BUCKETS = "unnest(range(start // {step} * {step}, finish, {step})) b"


class Question(NamedTuple):
    """The rows of `sql` are what `figures` makes of ours. Rows with no visit are left out."""

    title: str
    fields: dict[str, Any]
    figures: Callable[[Any], tuple]
    sql: str


def _ms(seconds: float) -> int:
    return round(seconds * 1000)


def _role(name: str) -> int:
    return zlib.crc32(name.encode()) % ROLES


def _by_bucket(step: int, source: str, key: str) -> str:
    return f"""
        SELECT count(DISTINCT object), sum({INSIDE.format(step=step)})
        FROM (SELECT *, {BUCKETS.format(step=step)} FROM {source}) GROUP BY {key}"""


def _in_polygon(shape: shapely.Geometry, floor: str) -> str:
    """The visits to a shape, with no jitter. Only objects that came near it are followed."""
    x0, y0, x1, y1 = (round(bound * 1000) for bound in shape.bounds)
    near = f"floor = '{floor}' AND x BETWEEN {x0} AND {x1} AND y BETWEEN {y0} AND {y1}"
    outline = shapely.transform(shape, lambda xy: (xy * 1000).round()).wkt
    return f"""(
        WITH marked AS (
          SELECT object, time, CASE WHEN {near}
                 THEN ST_Intersects('{outline}'::GEOMETRY, ST_Point(x, y)) ELSE false END inside
          FROM fixes WHERE object IN (SELECT object FROM fixes WHERE {near})),
        edges AS (
          SELECT object, time, lead(time) OVER w later, inside,
                 NOT coalesce(lag(inside) OVER w AND time - lag(time) OVER w <= 600000, false) opens
          FROM marked WINDOW w AS (PARTITION BY object ORDER BY time) QUALIFY inside)
        SELECT object, min(time) AS start,
               max(CASE WHEN later - time <= 600000 THEN later ELSE time END) finish
        FROM (SELECT *, sum(opens::INT) OVER (PARTITION BY object ORDER BY time) run FROM edges)
        GROUP BY object, run HAVING finish - start >= 60000)"""


def _questions(workload: Workload) -> list[Question]:
    view = workload.view
    first, last = view.window()
    begin, end = first // DAY * DAY, (last // DAY + 1) * DAY
    middle = end - max((end - begin) // DAY // 2, 1) * DAY
    busiest = max(view.places, key=lambda place: sum(p.floor == place.floor for p in view.places))
    on_floor = [i for i, place in enumerate(view.places) if busiest.floor in place.floor.split(";")]
    rooms = [cell for cell in workload.cells if cell.floors == (busiest.floor,)]
    shape = sorted(rooms, key=lambda cell: cell.shape.area)[len(rooms) * 3 // 4].shape.buffer(3, 2)
    shape = shapely.set_precision(shape, 0.001)
    whole = {"window": window(begin, end)}
    counted, timed_too = {"figures": ["visits"]}, {"figures": ["visitors", "dwell_s"]}

    def heads_and_time(row: Any) -> tuple:
        return row.visitors, _ms(row.dwell_s)

    return [
        Question(
            "Each cell's utilisation",
            whole | {"figures": ["utilisation"]},
            lambda row: (_ms(row.utilisation * row.open_s),),
            """SELECT sum(greatest(finish - greatest(start, reached), 0)) FROM (
                 SELECT *, max(finish) OVER (PARTITION BY cell ORDER BY start
                           ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) reached FROM stays)
               GROUP BY cell""",
        ),
        Question(
            "Each cell's 90th percentile of visits",
            whole | counted | {"percentiles": [90]},
            lambda row: (_ms(row.visit_percentiles_s[0]),),
            "SELECT quantile_disc(finish - start, 0.9) FROM stays GROUP BY cell",
        ),
        Question(
            "The same of the visits that end on each day",
            whole | counted | {"exit_percentiles": [90], "calendar": "CALENDAR_UNIT_DAY"},
            lambda row: (row.exits, _ms(row.exit_percentiles_s[0])) if row.exits else (),
            f"""SELECT count(*), quantile_disc(finish - start, 0.9) FROM stays
                GROUP BY cell, (finish - 1) // {DAY}""",
        ),
        Question(
            "Each cell's visitors and time by label",
            whole | timed_too | {"by_label": "role"},
            heads_and_time,
            """SELECT count(DISTINCT object), sum(finish - start)
               FROM stays LEFT JOIN roles USING (object) GROUP BY cell, role""",
        ),
        Question(
            "One floor's cells by hour of the week",
            whole
            | timed_too
            | {"floors": [busiest.floor], "calendar": "CALENDAR_UNIT_HOUR_OF_WEEK"},
            heads_and_time,
            _by_bucket(HOUR, f"stays WHERE cell IN {tuple(on_floor)}", f"cell, b % {7 * DAY}"),
        ),
        Question(
            "Each cell's visitors against the days before",
            {"window": window(middle, end), "compare_previous": True, "figures": ["visitors"]},
            attrgetter("visitors", "previous.visitors"),
            f"""SELECT count(DISTINCT object) FILTER (finish > {middle}),
                       count(DISTINCT object) FILTER (start < {middle})
                FROM stays WHERE finish > {2 * middle - end} GROUP BY cell""",
        ),
        Question(
            "A polygon's visitors and time by hour",
            whole
            | timed_too
            | {"polygons": polygons(shape), "floors": [busiest.floor], "every": span(HOUR)}
            | {"options": {"settings": {"jitter": span(0)}}},
            heads_and_time,
            _by_bucket(HOUR, _in_polygon(shape, busiest.floor), "b"),
        ),
    ]


def _load_ours(workload: Workload, server: Server, names: list[str]) -> None:
    load(server, workload)
    labels = [{"object": n, "key": "role", "value": str(_role(n))} for n in names if _role(n)]
    for at in range(0, len(labels), 1000):
        server.call("SetLabels", site=SITE, labels=labels[at : at + 1000])
    server.call("Compact", site=SITE, merge=True)


def _load_theirs(workload: Workload, duck: duckdb.DuckDBPyConnection, names: list[str]) -> None:
    duckdb_extensions.import_extension("spatial")
    duck.register("sent", workload.table)
    duck.register("ids", pa.table({"name": names, "role": [*map(_role, names)]}))
    duck.execute(
        f"""LOAD spatial; SET enable_progress_bar = false;
        CREATE TABLE numbers AS SELECT *, row_number() OVER ()::INT id FROM ids;
        CREATE TABLE roles AS SELECT id AS object, role FROM numbers WHERE role > 0;
        CREATE TABLE stays AS SELECT id AS object, cell, start, finish
        FROM '{workload.stops_csv("visits")}' JOIN numbers ON object = name ORDER BY cell, start;
        CREATE TABLE fixes AS SELECT id AS object, time, floor, (x * 1000)::INT x, (y * 1000)::INT y
        FROM sent JOIN numbers ON object = name ORDER BY id, time;
        CHECKPOINT"""
    )


def ranges(session: Session) -> None:
    workload = session.standard
    names = sorted(workload.table["object"].unique().to_pylist())
    with session.server() as server, duckdb.connect(session.scratch() / "ranges.db") as duck:
        _load_ours(workload, server, names)
        _load_theirs(workload, duck, names)
        for question in _questions(workload):
            job = Job(question.title, "ms", ("DuckDB",), 2)
            request = pb.RangeQueryRequest(site=SITE, **question.fields)
            ours = driver.call(server, "RangeQuery", [request] * REPEATS)
            theirs = [
                timed(lambda sql: duck.execute(sql).fetchall(), question.sql)
                for _ in range(REPEATS)
            ]
            rows = [question.figures(row) for page in ours[0][1] for row in page.rows]
            assert theirs[0][1], f"{question.title}: the workload is too small to give a row"
            assert sorted(filter(None, rows)) == sorted(theirs[0][1]), question.title
            for system, answers in (OURS, ours), ("DuckDB", theirs):
                session.report.add(job, system, median(seconds for seconds, _ in answers) * 1000)
