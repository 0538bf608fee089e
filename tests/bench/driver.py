"""Requests for driver.c, and its records. Python's gRPC would take longer than the server."""

import struct
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow as pa

from harness import BUILD, Server, pb, run
from reference import whole_units

from .workload import SITE

RECORD = struct.Struct("=4q")
LONGEST_S = 3600


class Reply(NamedTuple):
    """Times are seconds of the monotonic clock."""

    request: int
    sent: float
    received: float
    message: Any


def batches(table: pa.Table, size: int, site: str = SITE) -> Iterator[Any]:
    for first in range(0, len(table), size):
        part = table.slice(first, size)
        objects, floors = (
            part[c].combine_chunks().dictionary_encode() for c in ("object", "floor")
        )
        columns = pb.FixColumns(
            objects=objects.dictionary.to_pylist(),
            floors=floors.dictionary.to_pylist(),
            object_index=objects.indices.to_numpy().tolist(),
            floor_index=floors.indices.to_numpy().tolist(),
            time_delta_ms=np.diff(part["time"].to_numpy(), prepend=0).tolist(),
            x=whole_units(part["x"].to_numpy(), "metres").astype(int).tolist(),
            y=whole_units(part["y"].to_numpy(), "metres").astype(int).tolist(),
        )
        yield pb.IngestRequest(site=site, columns=columns)


def write_requests(path: Path, requests: Iterable[Any]) -> Path:
    with path.open("wb") as file:
        for request in requests:
            message = request.SerializeToString()
            file.write(struct.pack("=I", len(message)) + message)
    return path


def read_requests(path: Path, method: str) -> Iterator[Any]:
    with path.open("rb") as file:
        while head := file.read(4):
            yield getattr(pb, f"{method}Request").FromString(file.read(*struct.unpack("=I", head)))


def command(server: Server, method: str, **options: int) -> list[str]:
    flags = [f"--{name}={value}" for name, value in options.items()]
    return [str(BUILD / "bench-driver"), f"--method={method}", *flags, server.address]


def read_replies(file: IO[bytes], method: str) -> Iterator[Reply]:
    while head := file.read(RECORD.size):
        request, sent, received, length = RECORD.unpack(head)
        message = getattr(pb, f"{method}Response").FromString(file.read(length))
        yield Reply(request, sent / 1e9, received / 1e9, message)


def drive(server: Server, method: str, requests: Path, **options: int) -> list[Reply]:
    """`options` are the driver's. Returns the replies in the order of the requests."""
    with requests.open("rb") as source, tempfile.TemporaryFile() as output:
        run(*command(server, method, **options), stdin=source, stdout=output, timeout=LONGEST_S)
        output.seek(0)
        return sorted(read_replies(output, method), key=lambda reply: reply.request)


def call(
    server: Server, method: str, requests: Iterable[Any], **options: int
) -> list[tuple[float, list[Any]]]:
    """Returns how many seconds each request took, and its pages."""
    pages = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        path = write_requests(Path(folder) / "requests", requests)
        for reply in drive(server, method, path, **options):
            pages[reply.request].append(reply)
    return [
        (sum(r.received - r.sent for r in replies), [r.message for r in replies])
        for replies in pages.values()
    ]


def empty_calls(server: Server, count: int) -> list[float]:
    """The seconds of so many calls of the health check, which does nothing."""
    printed = run(BUILD / "bench-empty-calls", server.address, count).stdout
    return [int(nanoseconds) / 1e9 for nanoseconds in printed.split()]
