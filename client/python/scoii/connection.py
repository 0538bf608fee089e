"""Calls to one server: credentials, pages, trying again, and progress."""

import os
import random
import sys
import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import grpc

from . import api
from .errors import InvalidArgument, from_status

DEFAULT_SERVER = "127.0.0.1:7411"
CHANNEL_OPTIONS = [
    ("grpc.enable_http_proxy", 0),
    ("grpc.enable_retries", 0),
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.keepalive_time_ms", 20_000),
    ("grpc.keepalive_timeout_ms", 20_000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 2000),
    ("grpc.http2.lookahead_bytes", 4 << 20),
]

# The statuses that may pass. A proxy that resets a call gives CANCELLED or INTERNAL.
OUTAGE = frozenset({"UNAVAILABLE", "ABORTED", "CANCELLED", "INTERNAL"})
OUTAGE_OR_LOAD = OUTAGE | {"RESOURCE_EXHAUSTED"}

File = str | os.PathLike[str]


def _or_environment(given: File | None, variable: str) -> str | None:
    return os.fspath(given or "") or os.environ.get(variable) or None


def _read(given: File | None, variable: str) -> bytes | None:
    path = _or_environment(given, variable)
    return Path(path).read_bytes() if path else None


@dataclass(frozen=True)
class Address:
    """A server, and all that it takes to be let in. It can be sent to another process."""

    server: str
    token: str | None = field(repr=False)
    tls: tuple[bytes | None, bytes | None, bytes | None] | None = field(repr=False)

    @classmethod
    def find(
        cls,
        server: str | None = None,
        token: str | None = None,
        tls: bool = False,
        tls_ca: File | None = None,
        tls_cert: File | None = None,
        tls_key: File | None = None,
    ) -> Self:
        """Takes what is not given from the environment, as the command does."""
        token = (_or_environment(token, "SCOII_TOKEN") or "").strip()
        if not (token.isascii() and token.isprintable()):
            raise InvalidArgument("a token must be one line of printable ASCII")
        ca, key = _read(tls_ca, "SCOII_TLS_CA"), _read(tls_key, "SCOII_TLS_KEY")
        cert = _read(tls_cert, "SCOII_TLS_CERT")
        if (cert is None) != (key is None):
            raise InvalidArgument("a client certificate and its key must be given together")
        tls = tls or _or_environment(None, "SCOII_TLS") not in (None, "0")
        pems = (ca, key, cert) if tls or ca is not None or key is not None else None
        return cls(_or_environment(server, "SCOII_SERVER") or DEFAULT_SERVER, token or None, pems)


class Outage:
    """Spaces out the attempts to get through."""

    def __init__(self, patience_s: float) -> None:
        self.began, self.patience_s = time.monotonic(), patience_s

    def wait(self) -> bool:
        """Returns whether to try again. Each pause is about as long as the outage so far."""
        lasted = time.monotonic() - self.began
        if lasted >= self.patience_s:
            return False
        time.sleep(min(max(lasted, 0.05), 2) * random.uniform(0.5, 1))
        return True


class Connection:
    def __init__(
        self,
        address: Address,
        timeout_s: float | None = None,
        patience_s: float = 60,
        progress: bool | None = None,
    ) -> None:
        self.address, self.timeout_s, self.patience_s = address, timeout_s, patience_s
        self.progress = progress
        self.answered = False  # until then a failure is likelier a wrong address than an outage
        self._metadata = [("authorization", f"Bearer {address.token}")] if address.token else []
        if address.tls:
            credentials = grpc.ssl_channel_credentials(*address.tls)
            self.channel = grpc.secure_channel(address.server, credentials, CHANNEL_OPTIONS)
        else:
            self.channel = grpc.insecure_channel(address.server, CHANNEL_OPTIONS)

    def _stub(self, kind: Any, method: str) -> Any:
        parse = api.message_class(f"{method}Response").FromString
        return kind(f"/{api.SERVICE}/{method}", lambda sent: sent.SerializeToString(), parse)

    def start(self, method: str, request: Any) -> Any:
        """Begins a call, which `finish` waits for."""
        stub = self._stub(self.channel.unary_unary, method)
        return stub.future(request, self.timeout_s, self._metadata)

    def finish(self, call: Any, method: str, request: Any, again: Collection[str] = OUTAGE) -> Any:
        """Returns the reply. After a status in `again` it repeats the call, for a while."""
        outage = None
        while True:
            try:
                reply = call.result()
            except grpc.RpcError as failure:
                outage = outage or Outage(self.patience_s)
                if not (self.answered and failure.code().name in again and outage.wait()):
                    raise from_status(failure, self.address.server) from None
                call = self.start(method, request)
            except KeyboardInterrupt:
                call.cancel()
                raise
            else:
                self.answered = True
                return reply

    def call(self, method: str, /, again: Collection[str] = OUTAGE, **fields: Any) -> Any:
        request = api.request(method, **fields)
        return self.finish(self.start(method, request), method, request, again)

    def pages(self, method: str, /, **fields: Any) -> Iterator[Any]:
        """The server makes each page while the caller works on the one before."""
        request = api.request(method, **fields)
        call = self.start(method, request)
        try:
            while call is not None:
                page, call = self.finish(call, method, request), None
                if token := getattr(page, "next_page_token", None):
                    request.page_token = token
                    call = self.start(method, request)
                yield page
        finally:
            if call is not None:
                call.cancel()

    def send(self, method: str, requests: Iterator[Any]) -> Any:
        """Calls a method that takes a stream, once."""
        try:
            return self._stub(self.channel.stream_unary, method)(requests, None, self._metadata)
        except grpc.RpcError as failure:
            raise from_status(failure, self.address.server) from None

    def follow(self, method: str, request: Any) -> Any:
        """Calls a method that gives a stream."""
        return self._stub(self.channel.unary_stream, method)(request, None, self._metadata)

    def bar(self, title: str, total: int | None = None) -> Any:
        """Counts rows. It appears after a second, and by default only if a person is looking."""
        from tqdm import tqdm

        watched = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
        shown = watched if self.progress is None else self.progress
        return tqdm(
            desc=title, total=total, unit=" rows", unit_scale=True, delay=1, disable=not shown
        )
