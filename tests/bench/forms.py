"""The same fixes in the forms that users have."""

import gzip
import json
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from typing import Any

from .peers.peer import timed
from .report import figure
from .session import Session, assert_holds
from .workload import SITE

FIXES = 2_000_000
HEADER = "object,time,floor,x,y\n"


def _date(fix: dict[str, Any], pattern: str) -> str:
    moment = datetime.fromtimestamp(fix["time"] // 1000, UTC)
    return f"{moment:{pattern}}.{fix['time'] % 1000:03}"


def _plain(fix: dict[str, Any]) -> str:
    return "{object},{time},{floor},{x},{y}\n".format_map(fix)


# A form's header, its line for a fix, and its options.
FORMS: dict[str, tuple[str, Callable[[dict[str, Any]], str], list[str]]] = {
    "Clean CSV": (HEADER, _plain, []),
    "gzip": (HEADER, _plain, []),
    "Every field quoted, CRLF": (
        HEADER,
        lambda fix: '"{object}","{time}","{floor}","{x}","{y}"\r\n'.format_map(fix),
        [],
    ),
    "Semicolons, decimal commas": (
        HEADER.replace(",", ";"),
        lambda fix: _plain(fix).replace(",", ";").replace(".", ","),
        [],
    ),
    "RFC 3339": (HEADER, lambda fix: _plain(fix | {"time": _date(fix, "%FT%T") + "Z"}), []),
    "Local date and time in two columns": (
        HEADER.replace("time", "date,time"),
        lambda fix: _plain(fix | {"time": _date(fix, "%d/%m/%Y,%T")}),
        ["--time-format", "dmy"],
    ),
    "A time pattern": (
        HEADER,
        lambda fix: _plain(fix | {"time": _date(fix, "%Y%m%d%H%M%S")}),
        ["--time-format", "%Y%m%d%H%M%S"],
    ),
    "Windows-1252": (HEADER, _plain, ["--encoding", "windows-1252"]),
    "JSON Lines": ("", lambda fix: json.dumps(fix) + "\n", []),
}


def forms(session: Session) -> None:
    fixes, rows = session.standard.table.slice(0, FIXES).to_pylist(), []
    path = session.scratch() / "fixes"
    for title, (header, line, options) in FORMS.items():
        text = (header + "".join(map(line, fixes))).encode()
        path.write_bytes(gzip.compress(text, 6) if title == "gzip" else text)
        with session.server() as server:
            seconds = timed(partial(server.scoii, "ingest", SITE, path, *options))[0]
            assert_holds(server, len(fixes))
        rows.append([title, figure(len(fixes) / seconds), figure(len(text) / seconds / 1e6)])
    session.report.add_table("Forms of a file", ["Form", "Fixes/s", "MB of text a second"], rows)
