"""The interfaces to one site, and how a call through one is timed."""

import http.client
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from harness import Server
from harness.gateway import Gateway

from ..peers.peer import timed

ENOUGH_S, MOST_TIMES = 0.1, 15  # a figure is the median of as many tries as fit in that time


def median(action: Callable[[], tuple[float, Any]]) -> tuple[float, Any]:
    """`action` gives its own seconds, and a result."""
    tries = [action()]
    while len(tries) < MOST_TIMES and sum(seconds for seconds, _ in tries) < ENOUGH_S:
        tries.append(action())
    return statistics.median(seconds for seconds, _ in tries), tries[-1][1]


def pairs(options: dict[str, Any]) -> list[tuple[str, Any]]:
    lists = {name: given if isinstance(given, list) else [given] for name, given in options.items()}
    return [(name, "" if v is True else v) for name, values in lists.items() for v in values]


def words(options: dict[str, Any]) -> list[str]:
    forms = {"object": "{1}"}
    return [forms.get(n, "--{0}={1}").format(n, v).removesuffix("=") for n, v in pairs(options)]


class Doors(NamedTuple):
    server: Server
    gateway: Gateway
    connection: http.client.HTTPConnection
    client: Any
    site: str
    folder: Path

    @property
    def python(self) -> Any:
        return self.client.site(self.site)

    def http(self, target: str, body: str | None = None) -> tuple[float, bytes]:
        began, headers = time.perf_counter(), {"Content-Type": "application/json"}
        self.connection.request("POST" if body else "GET", target, body and body.encode(), headers)
        response = self.connection.getresponse()
        content = response.read()
        assert response.status == 200, content
        return time.perf_counter() - began, content

    def command(self, verb: str, *words: object) -> tuple[float, Any]:
        return timed(self.server.scoii, verb, self.site, *words)
