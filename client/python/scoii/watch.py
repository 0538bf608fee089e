"""Live events."""

import math
from collections import deque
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
    event: str  # "enter", "exit" or "lost"
    object: str
    cell: str
    name: str
    duration_s: float | None  # of the stop, if it ended


class Watch:
    """An endless iterator of events, which goes on where it left off after a lost connection.

    It is in place once it has been made. `close` ends it, from any thread.
    """

    def __init__(self, connection: Connection, request: Any, zone: str) -> None:
        self._connection, self._request, self._zone = connection, request, ZoneInfo(zone)
        self._events: deque[Any] = deque()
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
        self._token_before = self._request.resume_token
        self._request.resume_token = reply.resume_token
        self._events.extend(reply.events)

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
        event = self._events.popleft()
        time = moment_of(milliseconds(event.time)).astimezone(self._zone)
        kind = api.words("EventKind").get(event.kind) or ""
        duration_s = None if kind == "enter" else event.duration_s
        return Event(time, kind, event.object, event.cell, event.name, duration_s)

    def close(self) -> None:
        self._closed = True
        self._stream.cancel()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
