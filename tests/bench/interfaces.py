"""Each feature through each interface, on a small site and on a large one.

A question must give the same number of rows through all. Other tests compare the rows themselves.
"""

import http.client
import json
import statistics
import subprocess
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode

import pyarrow as pa
import shapely
from google.protobuf.json_format import MessageToDict

from harness import ROOT, Server, pb, run, span, stamp, window
from harness.gateway import SERVICE, Gateway, events
from harness.package import compile_api
from harness.programs import environment
from reference import HOUR, MINUTE

from . import driver
from .peers.peer import timed
from .report import figure
from .session import Session
from .workload import write_csv

SMALL_FIXES, FILE_FIXES, LIVE_OBJECTS, MESSAGES = 20_000, 50_000, 20_000, 5000
ENOUGH_S, MOST_TIMES = 0.1, 15  # a figure is the median of as many tries as fit in that time
WAYS = "gRPC", "API as JSON", "Table by URL", "Command", "Python"
DAILY = {"calendar": "CALENDAR_UNIT_DAY"}
# Python's names, where they are not the command's.
KEYWORDS = {"from": "begin", "to": "end"}


class Case(NamedTuple):
    """`options` are the command's, the URL's and Python's. `fields` say the same to `method`."""

    title: str
    command: str
    options: dict[str, Any]
    method: str
    fields: dict[str, Any]


def _cases(server: Server, site: str, fix: dict[str, Any]) -> list[Case]:
    """They are about a fix in the middle of the site's time, and its two busiest rooms."""
    who, at = fix["object"], fix["time"]
    busiest = "--category", "unit", "--sort", "visits", "--top", 2
    cell, other = (row["cell"] for row in server.table("range", site, *busiest))
    hour = {"from": at - HOUR, "to": at}, {"window": window(at - HOUR, at)}

    def ranged(title: str, options: dict[str, Any], /, **fields: Any) -> Case:
        return Case(title, "range", options, "RangeQuery", fields)

    return [
        ranged("One cell, an hour", {"cell": cell} | hour[0], cells=[cell], **hour[1]),
        ranged("Every cell by day", {"every": "day"}, **DAILY),
        ranged(
            "An hour, placed afresh",
            {"accuracy": 3, "delay": "1m", "inside-bias": 0.3} | hour[0],
            options={"settings": {"accuracy_m": 3, "delay": span(MINUTE), "inside_bias": 0.3}},
            **hour[1],
        ),
        ranged("A layer", {"layer": "zones"}, options={"layer": "zones"}),
        ranged(
            "Percentiles",
            {"percentiles": 90, "exit-percentiles": 90},
            percentiles=[90],
            exit_percentiles=[90],
        ),
        ranged("By label", {"by-label": "role"}, by_label="role"),
        ranged(
            "A floor by hour of the week",
            {"floor": fix["floor"], "every": "hour-of-week"},
            floors=[fix["floor"]],
            calendar="CALENDAR_UNIT_HOUR_OF_WEEK",
        ),
        ranged(
            "Against the hour before",
            {"compare": "previous"} | hour[0],
            compare_previous=True,
            **hour[1],
        ),
        ranged(
            "A category's visitors alone",
            {"category": "unit", "figures": "visitors"},
            categories=["unit"],
            figures=["visitors"],
        ),
        ranged(
            "A polygon",
            {"polygon": shapely.box(90, 90, 110, 110), "floor": fix["floor"]},
            floors=[fix["floor"]],
            polygons=[{"rings": [{"xy": [90, 90, 110, 90, 110, 110, 90, 110, 90, 90]}]}],
        ),
        ranged(
            "Without still devices", {"without": "still=yes"}, options={"without": ["still=yes"]}
        ),
        ranged("Only random MACs", {"only": "mac=random"}, options={"only": ["mac=random"]}),
        Case("Routes", "routes", {}, "RoutesQuery", {}),
        Case(
            "A funnel by day",
            "routes",
            {"via": [cell, other], "every": "day"},
            "FunnelQuery",
            {"via": [cell, other], **DAILY},
        ),
        Case("Overlap of a room", "overlap", {"cell": cell}, "OverlapQuery", {"cells": [cell]}),
        Case(
            "Within 2 m of a visitor",
            "contacts",
            {"object": who, "within": 2},
            "ExposureQuery",
            {"object": who, "within_m": 2},
        ),
        Case("Everyone's distance and speed", "objects", {}, "ListObjects", {}),
        Case(
            "Heads",
            "presence",
            {"at": at, "count": True},
            "PresenceQuery",
            {"at": stamp(at), "count": True},
        ),
    ]


def _median(action: Callable[[], tuple[float, Any]]) -> tuple[float, Any]:
    """`action` gives its own seconds, and a result."""
    tries = [action()]
    while len(tries) < MOST_TIMES and sum(seconds for seconds, _ in tries) < ENOUGH_S:
        tries.append(action())
    return statistics.median(seconds for seconds, _ in tries), tries[-1][1]


def _pairs(options: dict[str, Any]) -> list[tuple[str, Any]]:
    lists = {name: given if isinstance(given, list) else [given] for name, given in options.items()}
    return [(name, "" if v is True else v) for name, values in lists.items() for v in values]


def _words(options: dict[str, Any]) -> list[str]:
    forms = {"object": "{1}"}
    return [forms.get(n, "--{0}={1}").format(n, v).removesuffix("=") for n, v in _pairs(options)]


class Doors(NamedTuple):
    """The interfaces to one site. Each way to ask gives its seconds and its number of rows."""

    server: Server
    gateway: Gateway
    connection: http.client.HTTPConnection
    python: Any
    folder: Path

    @property
    def site(self) -> str:
        return self.python.name

    def http(self, target: str, body: str | None = None) -> tuple[float, bytes]:
        began, headers = time.perf_counter(), {"Content-Type": "application/json"}
        self.connection.request("POST" if body else "GET", target, body and body.encode(), headers)
        response = self.connection.getresponse()
        content = response.read()
        assert response.status == 200, content
        return time.perf_counter() - began, content

    def command(self, verb: str, *words: object) -> tuple[float, Any]:
        return timed(self.server.scoii, verb, self.site, *words)

    def _request(self, case: Case) -> Any:
        return getattr(pb, f"{case.method}Request")(site=self.site, **case.fields)

    def by_grpc(self, case: Case) -> tuple[float, int]:
        """The first call warms the server up, for every interface."""
        [(first, pages)] = driver.call(self.server, case.method, [self._request(case)])
        times = min(int(ENOUGH_S / first) + 1, MOST_TIMES)
        answers = driver.call(self.server, case.method, [self._request(case)] * times)
        rows = sum(len(v) for page in pages for f, v in page.ListFields() if f.is_repeated)
        return statistics.median(seconds for seconds, _ in answers), rows

    def by_api(self, case: Case) -> tuple[float, int]:
        total, rows, token = 0.0, 0, ""
        while token is not None:
            request = MessageToDict(self._request(case)) | {"pageToken": token}
            seconds, body = self.http(f"{SERVICE}/{case.method}", json.dumps(request))
            page, total = json.loads(body), total + seconds
            rows += sum(len(value) for value in page.values() if isinstance(value, list))
            token = page.get("nextPageToken")
        return total, rows

    def by_url(self, case: Case) -> tuple[float, int]:
        query = urlencode(_pairs(case.options))
        seconds, body = self.http(f"/sites/{self.site}/{case.command}?{query}")
        return seconds, len(json.loads(body))

    def by_command(self, case: Case) -> tuple[float, int]:
        options = dict(case.options)
        if "polygon" in options:
            (path := self.folder / "shape.geojson").write_text(
                shapely.to_geojson(options["polygon"])
            )
            options["polygon"] = path
        seconds, done = self.command(case.command, *_words(options), "--format=csv")
        return seconds, done.stdout.count("\n") - 1

    def by_python(self, case: Case) -> tuple[float, int]:
        named = {KEYWORDS.get(n, n.replace("-", "_")): v for n, v in case.options.items()}
        named |= {
            name: pa.scalar(named[name], pa.timestamp("ms", "UTC")).as_py()
            for name in named.keys() & {"begin", "end", "at"}
        }
        ask = getattr(self.python, "funnel" if "via" in named else case.command)
        seconds, table = timed(partial(ask, **named))
        return seconds, len(table)


def _questions(doors: Doors, fix: dict[str, Any]) -> Iterator[list[str]]:
    for case in _cases(doors.server, doors.site, fix):
        by_url = None if "polygon" in case.options else doors.by_url  # a URL names no file
        first, rows = doors.by_grpc(case)
        taken: list[float | None] = [first * 1000]
        for way in doors.by_api, by_url, doors.by_command, doors.by_python:
            seconds, count = _median(partial(way, case)) if way else (None, rows)
            assert count == rows, f"{case.title}: {way} gave {count} rows, and gRPC {rows}"
            taken.append(seconds and seconds * 1000)
        yield [case.title, f"{rows:,}", *map(figure, taken)]


def _watches(doors: Doors, fixes: pa.Table, count: int) -> Iterator[list[str]]:
    """Until the first rows have all come, with so many objects on the site now."""
    now, spots = time.time_ns() // 10**6, fixes.slice(0, count)
    spots = spots.set_column(0, "object", pa.array([f"live {i}" for i in range(count)]))
    for age in 150_000, 100_000, 50_000, 0:
        stamps = pa.repeat(now - age, count).cast(pa.timestamp("ms", "UTC"))
        doors.python.ingest(spots.set_column(1, "time", stamps))

    def by_grpc(option: str) -> int:
        replies, rows = (
            doors.server.stub.Watch(pb.WatchRequest(site=doors.site, **{option: True})),
            0,
        )
        for reply in replies:
            rows += reply.reset + len(reply.events) + len(reply.counts) + len(reply.positions)
            if rows and reply.resume_token:
                replies.cancel()
                break
        return rows

    def by_url(option: str, rows: int) -> None:
        with doors.gateway.open("GET", f"/sites/{doors.site}/watch?{option}") as response:
            assert len(next(event.data for event in events(response) if event.data)) == rows

    def by_command(option: str, rows: int) -> None:
        words: list[Any] = [
            doors.server.programs / "scoii",
            "watch",
            doors.site,
            f"--{option}",
            "--format=jsonl",
        ]
        env = environment({"SCOII_SERVER": doors.server.address})
        with subprocess.Popen(
            words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=env
        ) as child:
            lines = list(islice(child.stdout or (), rows))
            child.kill()
        assert len(lines) == rows

    def by_python(option: str, rows: int) -> None:
        with doors.python.watch(**{option: True}) as watch:
            assert len(list(islice(watch, rows))) == rows

    for option in "snapshot", "count", "positions":
        first, rows = _median(partial(timed, by_grpc, option))
        rest = (
            _median(partial(timed, way, option, rows))[0] for way in (by_url, by_command, by_python)
        )
        grpc, *others = (figure(seconds * 1000) for seconds in (first, *rest))
        yield [f"The start of `watch --{option}`", f"{rows:,}", grpc, "", *others]
    seconds, text = _median(partial(doors.http, f"/sites/{doors.site}/metrics"))
    rows = text.count(b"\nscoii_heads{")
    yield ["Heads for Prometheus", f"{rows:,}", "", "", figure(seconds * 1000), "", ""]


def _chores(doors: Doors, plan: Path, fixes: pa.Table, scale: int) -> Iterator[tuple[str, float]]:
    """What only the command does, and Python's Parquet. A file has 1/`scale` of its full size."""
    folder, site, at = doors.folder, doors.site, fixes["time"][len(fixes) // 2].as_py()

    def command(line: str) -> tuple[str, float]:
        shown = line.format(at="T", to="T+1h", folder="", plan="PLAN").replace(" /", " ")
        return f"`{shown}`", doors.command(
            *line.format(at=at, to=at + HOUR, folder=folder, plan=plan).split()
        )[0]

    yield command("range --every day --sort visitors --top 10")
    yield "`range 'SITE*'`", timed(doors.server.scoii, "range", f"{site}*")[0]
    yield command("check --accuracy --like wifi")
    yield command("plan --list")
    yield command("plan --export -o {folder}/plan.geojson")
    size = "--visitors", 200 // scale, "-o", folder / "made.csv"
    yield (
        "`simulate --like wifi --truth`",
        timed(doors.server.scoii, "simulate", plan, "--like", "wifi", "--truth", *size)[0],
    )
    export = sys.executable, "-m", "scoii", "export", site, folder / "days"
    yield (
        "`python -m scoii export`",
        timed(partial(run, *export, env={"SCOII_SERVER": doors.server.address}))[0],
    )

    few, csv = fixes.slice(0, FILE_FIXES // scale), folder / "fixes.csv"
    write_csv(few, csv)
    (folder / "fixes.json").write_text(json.dumps(few.to_pylist()))
    for form, name in ("geojson", "fixes.geojson"), ("mf-json", "fixes.mf.json"):
        doors.command(
            "export", "--to", few["time"][-1].as_py(), "--format", form, "-o", folder / name
        )
    run("ogr2ogr", folder / "fixes.xlsx", csv)
    for name in "json", "geojson", "mf.json", "xlsx":
        yield command(f"ingest {{folder}}/fixes.{name} --dry-run")
    for sample in sorted((ROOT / "tests/integration/feeds").glob("*.jsonl")):
        message = sample.read_text().splitlines(keepends=True)[0]
        (folder / "feed.jsonl").write_text(message * (MESSAGES // scale))
        yield command(f"ingest {{folder}}/feed.jsonl --feed {sample.stem} --floor F1 --dry-run")
    for name in "gpkg", "shp", "fgb", "gml":
        run(
            "ogr2ogr",
            "-a_srs",
            "None",
            "-select",
            "id,name,floor,category",
            folder / f"plan.{name}",
            plan,
        )
        yield command(f"plan {{folder}}/plan.{name} --layer {name} --coordinates metres")
        doors.python.remove_layer(name)

    yield command("plan {plan} --from {at}")
    yield command("plan --remove {at} --yes")
    yield command("plan --undo --yes")
    yield command("erase --from {at} --to {to} --wait --yes")


def _fill(doors: Doors, plan: Path, fixes: pa.Table) -> None:
    doors.command("plan", plan, "--coordinates", "metres")
    doors.command("plan", plan, "--layer", "zones")
    doors.python.ingest(fixes.set_column(1, "time", fixes["time"].cast(pa.timestamp("ms", "UTC"))))
    doors.python.label(fixes["object"].unique().to_pylist()[::10], {"role": "staff"})
    doors.server.call("Compact", site=doors.site, settle=True)


def interfaces(session: Session) -> None:
    compile_api()
    import scoii

    warnings.simplefilter("ignore", scoii.ScoiiWarning)  # that 2 m is too near for such errors
    *_, workload = session.inputs.values()
    plan, chores = workload.plan, []
    with (
        session.server(planned=False) as server,
        Gateway(server) as gateway,
        scoii.connect(server.address, progress=False) as client,
    ):
        for site, count, scale in ("small", SMALL_FIXES, 100), ("large", None, 1):
            fixes = workload.table.slice(0, count)
            with closing(gateway.connect()) as connection:
                doors = Doors(server, gateway, connection, client.site(site), session.scratch())
                _fill(doors, plan, fixes)
                rows = list(_questions(doors, fixes.slice(len(fixes) // 2, 1).to_pylist()[0]))
                chores.append(dict(_chores(doors, plan, fixes, scale)))
                server.call("Compact", site=site, settle=True)
                connection.close()  # it has idled for longer than the gateway waits
                rows += _watches(doors, fixes, LIVE_OBJECTS // scale)
            title = f"Each interface, with {len(fixes):,} fixes (ms)"
            session.report.add_table(title, ["Question", "Rows", *WAYS], rows)
    rows = [[title, *(figure(each[title] * 1000) for each in chores)] for title in chores[0]]
    session.report.add_table("What one interface does (ms)", ["Command", "Small", "Large"], rows)
