"""Watches. Each way to watch is a context that gives the rows as they come."""

import socket
import statistics
import subprocess
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import Any
from urllib.parse import urlencode

import pyarrow as pa
import shapely

from harness import Site, pb, span
from harness.gateway import events
from harness.programs import PATIENCE_S, environment
from reference import MINUTE, Cell, Fix

from ..peers.peer import timed
from ..report import figure
from .doors import Doors, median, pairs, words

WAYS = "gRPC", "By URL", "Command", "Python", "Webhook"
MOVES = 200
# With these, each fix in another room is an exit and an enter.
AT_ONCE = {"jitter": "0s", "accuracy": 0}

Options = dict[str, Any]


@contextmanager
def _by_grpc(doors: Doors, options: Options) -> Iterator[Iterator[Any]]:
    fields = {name: value for name, value in options.items() if name not in AT_ONCE}
    if fields != options:
        fields["options"] = {"settings": {"jitter": span(0), "accuracy_m": 0}}
    replies = doors.server.stub.Watch(pb.WatchRequest(site=doors.site, **fields))
    yield (
        row
        for reply in replies
        for row in [reply] * reply.reset + [*reply.events, *reply.counts, *reply.positions]
    )
    replies.cancel()


@contextmanager
def _by_url(doors: Doors, options: Options) -> Iterator[Iterator[Any]]:
    target = f"/sites/{doors.site}/watch?{urlencode(pairs(options))}"
    with doors.gateway.open("GET", target) as response:
        yield (row for event in events(response) for row in event.data or ())


@contextmanager
def _by_command(doors: Doors, options: Options) -> Iterator[Iterator[Any]]:
    line: list[Any] = [doors.server.programs / "scoii", "watch", doors.site, *words(options)]
    state = doors.folder / uuid.uuid4().hex
    env = environment({"SCOII_SERVER": doors.server.address, "XDG_STATE_HOME": state})
    pipes: Any = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*line, "--format=jsonl"], env=env, **pipes) as child:
        try:
            assert child.stdout and child.stderr
            assert any(b"Watching" in said for said in child.stderr)
            yield child.stdout
        finally:
            child.kill()


@contextmanager
def _by_python(doors: Doors, options: Options) -> Iterator[Iterator[Any]]:
    with doors.python.watch(**options) as watch:
        yield watch


@contextmanager
def _by_webhook(doors: Doors, options: Options) -> Iterator[Iterator[Any]]:
    """The receiver does as little as it can, so that the time is the sender's."""

    def receive() -> Iterator[bytes]:
        with listener.accept()[0] as connection:
            request = b""
            while part := connection.recv(4096):
                if (request := request + part).endswith(b"}"):
                    connection.sendall(b"HTTP/1.1 204 No Content\r\n\r\n")
                    yield request
                    request = b""

    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(PATIENCE_S)
        with _by_command(
            doors, options | {"post": f"http://127.0.0.1:{listener.getsockname()[1]}"}
        ):
            yield receive()


_WAYS = _by_grpc, _by_url, _by_command, _by_python, _by_webhook


def _count_first_rows(doors: Doors, options: Options) -> int:
    replies, rows = doors.server.stub.Watch(pb.WatchRequest(site=doors.site, **options)), 0
    for reply in replies:
        rows += reply.reset + len(reply.events) + len(reply.counts) + len(reply.positions)
        if rows and reply.resume_token:
            replies.cancel()
            break
    return rows


def _starts(doors: Doors, fixes: pa.Table, count: int) -> Iterator[list[str]]:
    """Until the first rows have all come, with so many objects on the site now."""
    now, spots = time.time_ns() // 10**6, fixes.slice(0, count)
    spots = spots.set_column(0, "object", pa.array([f"live {i}" for i in range(count)]))
    for age in 150_000, 100_000, 50_000, 0:
        stamps = pa.repeat(now - age, count).cast(pa.timestamp("ms", "UTC"))
        doors.python.ingest(spots.set_column(1, "time", stamps))

    def start(way: Any, options: Options, rows: int) -> None:
        with way(doors, options) as found:
            assert len(list(islice(found, rows))) == rows

    for options in {"snapshot": True}, {"count": True}, {"over": 0}, {"positions": True}:
        rows = _count_first_rows(doors, options)
        ways = _WAYS[:-1] if "positions" in options else _WAYS  # which --post refuses
        taken = [median(partial(timed, start, way, options, rows))[0] for way in ways]
        title = f"The start of `watch {words(options)[0]}`"
        yield [title, f"{rows:,}", *(figure(s * 1000) for s in taken), *[""] * (5 - len(ways))]
    seconds, text = median(partial(doors.http, f"/sites/{doors.site}/metrics"))
    rows = text.count(b"\nscoii_heads{")
    yield ["Heads for Prometheus", f"{rows:,}", "", figure(seconds * 1000), "", "", ""]


def _follow(doors: Doors, way: Any, options: Options, burst: int) -> tuple[float, float]:
    """One object goes to and fro between two rooms, in a batch for each move. Returns the median
    time from a move to its rows, and the time until those of a burst of moves have all come."""
    site = Site(doors.server, uuid.uuid4().hex)
    site.plan([Cell(str(i), shapely.box(10 * i, 0, 10 * i + 10, 10)) for i in range(2)])
    doors = doors._replace(site=site.name)
    first = time.time_ns() // 10**6 - MINUTE
    moves = [Fix("a", first + i, "1", 5 + i % 2 * 10, 5) for i in range(1 + MOVES + burst)]

    def send(part: list[Fix]) -> None:
        for move in part:
            site.ingest([move])

    with way(doors, options | AT_ONCE) as rows, ThreadPoolExecutor(1) as pool:

        def tell(part: list[Fix], count: int) -> None:
            sending = pool.submit(send, part)
            assert len(list(islice(rows, count))) == count
            sending.result()

        tell(moves[:1], 1)
        delays = [timed(tell, [move], 2)[0] for move in moves[1 : 1 + MOVES]]
        return statistics.median(delays), timed(tell, moves[1 + MOVES :], 2 * burst)[0]


def watches(doors: Doors, fixes: pa.Table, count: int) -> Iterator[list[str]]:
    yield from _starts(doors, fixes, count)
    burst = count // 10
    for title, options in ("`watch`", {}), ("`watch --over=0`", {"over": 0}):
        delays, bursts = zip(*(_follow(doors, way, options, burst) for way in _WAYS), strict=True)
        yield [f"From a move to its rows in {title}", "2", *(figure(s * 1000) for s in delays)]
        yield [f"{burst:,} moves in a row", f"{2 * burst:,}", *(figure(s * 1000) for s in bursts)]
