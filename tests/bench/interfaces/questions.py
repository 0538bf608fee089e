"""Questions. Each way to ask gives its seconds and its number of rows.

That number must be the same through all. Other tests compare the rows themselves.
"""

import json
import statistics
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import urlencode

import pyarrow as pa
import shapely
from google.protobuf.json_format import MessageToDict

from harness import Server, pb, span, stamp, window
from harness.gateway import SERVICE
from reference import HOUR, MINUTE

from .. import driver
from ..peers.peer import timed
from ..report import figure
from .doors import ENOUGH_S, MOST_TIMES, Doors, median, pairs, words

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


def _request(doors: Doors, case: Case) -> Any:
    return getattr(pb, f"{case.method}Request")(site=doors.site, **case.fields)


def _by_grpc(doors: Doors, case: Case) -> tuple[float, int]:
    """The first call warms the server up, for every interface."""
    [(first, pages)] = driver.call(doors.server, case.method, [_request(doors, case)])
    times = min(int(ENOUGH_S / first) + 1, MOST_TIMES)
    answers = driver.call(doors.server, case.method, [_request(doors, case)] * times)
    rows = sum(len(v) for page in pages for f, v in page.ListFields() if f.is_repeated)
    return statistics.median(seconds for seconds, _ in answers), rows


def _by_api(doors: Doors, case: Case) -> tuple[float, int]:
    total, rows, token = 0.0, 0, ""
    while token is not None:
        request = MessageToDict(_request(doors, case)) | {"pageToken": token}
        seconds, body = doors.http(f"{SERVICE}/{case.method}", json.dumps(request))
        page, total = json.loads(body), total + seconds
        rows += sum(len(value) for value in page.values() if isinstance(value, list))
        token = page.get("nextPageToken")
    return total, rows


def _by_url(doors: Doors, case: Case) -> tuple[float, int]:
    query = urlencode(pairs(case.options))
    seconds, body = doors.http(f"/sites/{doors.site}/{case.command}?{query}")
    return seconds, len(json.loads(body))


def _by_command(doors: Doors, case: Case) -> tuple[float, int]:
    options = dict(case.options)
    if "polygon" in options:
        (path := doors.folder / "shape.geojson").write_text(shapely.to_geojson(options["polygon"]))
        options["polygon"] = path
    seconds, done = doors.command(case.command, *words(options), "--format=csv")
    return seconds, done.stdout.count("\n") - 1


def _by_python(doors: Doors, case: Case) -> tuple[float, int]:
    named = {KEYWORDS.get(n, n.replace("-", "_")): v for n, v in case.options.items()}
    named |= {
        name: pa.scalar(named[name], pa.timestamp("ms", "UTC")).as_py()
        for name in named.keys() & {"begin", "end", "at"}
    }
    ask = getattr(doors.python, "funnel" if "via" in named else case.command)
    seconds, table = timed(partial(ask, **named))
    return seconds, len(table)


def questions(doors: Doors, fix: dict[str, Any]) -> Iterator[list[str]]:
    for case in _cases(doors.server, doors.site, fix):
        by_url = None if "polygon" in case.options else _by_url  # a URL names no file
        first, rows = _by_grpc(doors, case)
        taken: list[float | None] = [first * 1000]
        for way in _by_api, by_url, _by_command, _by_python:
            seconds, count = median(partial(way, doors, case)) if way else (None, rows)
            assert count == rows, f"{case.title}: {way} gave {count} rows, and gRPC {rows}"
            taken.append(seconds and seconds * 1000)
        yield [case.title, f"{rows:,}", *map(figure, taken)]
