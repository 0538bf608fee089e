"""A real scoiid."""

import csv
import io
import re
import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import grpc

from .api import Stub, pb
from .programs import BUILD, PATIENCE_S, Daemon, run, wait_until

CHANNEL_OPTIONS = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]


class Server(Daemon):
    """`store` holds the arguments that name its store, and `wrapper` a command to run it under.

    It listens on a free port of loopback, and on the same one after a restart. As a context, it
    starts and stops.
    """

    def __init__(
        self,
        log_path: Path,
        store: Sequence[object],
        *arguments: object,
        env: Mapping[str, Any] | None = None,
        wrapper: Sequence[object] = (),
        programs: Path = BUILD,
    ) -> None:
        super().__init__([], log_path, env)
        self.store, self.arguments, self.wrapper = list(store), list(arguments), list(wrapper)
        self.programs = programs
        self.address = "127.0.0.1:0"
        self.channel: Any = None
        self.stub: Any = None

    def start(self) -> None:
        program = [*self.wrapper, self.programs / "scoiid", "--listen", self.address]
        self.command = [*program, *self.store, *self.arguments]
        super().start()

        def listening() -> re.Match | None:
            self.assert_running()
            return re.search(r"listening on (\S+:\d+)\D", self.log)

        self.address = wait_until(listening)[1]
        self.channel = grpc.insecure_channel(self.address, CHANNEL_OPTIONS)
        self.stub = Stub(self.channel)

    def end(self, number: int) -> int:
        if self.channel:
            self.channel.close()
        return super().end(number)

    def stop(self) -> None:
        """Asks it to stop, and expects a clean end."""
        status = self.end(signal.SIGTERM)
        assert status == 0, f"scoiid ended with {status}:\n{self.log[-4000:]}"

    def restart(self) -> None:
        self.stop()
        self.start()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def call(self, method: str, /, **fields: Any) -> Any:
        """Calls a method that takes one request, made of `fields`. A dict stands for a message."""
        request = getattr(pb, f"{method}Request")(**fields)
        return getattr(self.stub, method)(request, timeout=PATIENCE_S)

    def pages(self, method: str, /, **fields: Any) -> Iterator[Any]:
        reply = self.call(method, **fields)
        yield reply
        while getattr(reply, "next_page_token", ""):
            reply = self.call(method, **fields, page_token=reply.next_page_token)
            yield reply

    def scoii(self, *arguments: object, **options: Any) -> subprocess.CompletedProcess:
        """Runs the client against this server. `options` are those of `run`."""
        options["env"] = {"SCOII_SERVER": self.address, **options.get("env", {})}
        return run(self.programs / "scoii", *arguments, **options)

    def table(self, *arguments: object, **options: Any) -> list[dict[str, str]]:
        """The rows that a command prints as CSV."""
        printed = self.scoii(*arguments, "--format", "csv", **options).stdout
        return list(csv.DictReader(io.StringIO(printed)))
