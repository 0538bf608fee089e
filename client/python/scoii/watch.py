"""Live events."""

import math
from collections import deque
from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple, Self
from zoneinfo import ZoneInfo

import grpc

from . import api
from .arguments import moment_of
from .connection import OUTAGE_OR_LOAD, Connection, Outage
from .errors import from_status, warn
from .tables import milliseconds

PASSING = OUTAGE_OR_LOAD | {"DEADLINE_EXCEEDED"}  # a watch has no deadline but a proxy's


class Event(NamedTuple):
    time: datetime
    event: str  # as in the column of `scoii watch`
    object: str
    cell: str
    name: str
    duration_s: float | None  # of the stop, if it ended
    heads: int | None = None  # with "count", "over" and "clear", unless too few for the token
    floor: str | None = None  # this and the rest with "position"
    x: float | None = None
    y: float | None = None
    accuracy: float | None = None


class Watch:
    """An endless iterator of events, which goes on where it left off after a lost connection.

    It is in place once it has been made. `close` ends it, from any thread.
    """

    def __init__(self, connection: Connection, request: Any, zone: str) -> None:
        self._connection, self._request, self._zone = connection, request, ZoneInfo(zone)
        self._events: deque[Event] = deque()
        self._closed = False
        self._token_before = b""
        self._stream = connection.follow("Watch", request)
        try:
            first = next(self._stream)
        except grpc.RpcError as failure:
            raise from_status(failure, connection.address.server) from None
        for warning in first.info.warnings:
            warn(warning)
        self._take(first)

    @property
    def resume_token(self) -> bytes:
        """For `Site.watch(resume=...)`, which may repeat some events and loses none."""
        return self._token_before if self._events else bytes(self._request.resume_token)

    def _take(self, reply: Any) -> None:
        """A reply with no token is continued by the next."""
        self._token_before = self._request.resume_token
        self._request.resume_token = reply.resume_token or self._token_before
        self._events.extend(self._rows(reply))

    def _moment(self, time: Any) -> datetime:
        return moment_of(milliseconds(time)).astimezone(self._zone)

    def _rows(self, reply: Any) -> Iterator[Event]:
        now, kinds = self._moment(reply.time), api.words("EventKind")
        if reply.reset:
            yield Event(now, "reset", "", "", "", None)
        for event in reply.events:
            kind, time = kinds.get(event.kind) or "", self._moment(event.time)
            duration_s = event.duration_s if kind in ("exit", "lost") else None
            heads = event.heads if kind in ("over", "clear") and not event.suppressed else None
            yield Event(time, kind, event.object, event.cell, event.name, duration_s, heads)
        for count in reply.counts:
            heads = None if count.suppressed else count.heads
            yield Event(now, "count", "", count.cell, count.name, None, heads)
        for fix in reply.positions:
            time, where = self._moment(fix.time), (fix.floor, fix.x, fix.y, fix.accuracy_m or None)
            yield Event(time, "position", fix.object, fix.cell, fix.name, None, None, *where)
        for name in reply.gone:
            yield Event(now, "gone", name, "", "", None)

    def _receive(self) -> None:
        outage = None
        while not self._closed:
            try:
                return self._take(next(self._stream))
            except grpc.RpcError as failure:
                if self._closed:
                    break
                if failure.code().name not in PASSING:
                    raise from_status(failure, self._connection.address.server) from None
            except StopIteration:
                pass
            if not outage:
                outage = Outage(math.inf)
                warn(f"the watch on {self._connection.address.server} broke; trying again")
            outage.wait()
            self._stream = self._connection.follow("Watch", self._request)
        self._stream.cancel()
        raise StopIteration

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Event:
        while not self._events:
            self._receive()
        return self._events.popleft()

    def close(self) -> None:
        self._closed = True
        self._stream.cancel()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
