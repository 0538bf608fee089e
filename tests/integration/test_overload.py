"""Requests that are too big, malformed or too many. The server refuses them and goes on."""

import asyncio
import re
import threading
from pathlib import Path

import grpc
import pytest

from harness import BUILD, Server, Site, pb, refused, span, wait_until
from harness.server import CHANNEL_OPTIONS

MIB = 1 << 20
T0 = 1_700_000_000_000
# A sanitizer reserves terabytes, and holds on to what is freed.
SANITIZED = not re.search(r"SCOII_SANITIZE:STRING=\n", (BUILD / "CMakeCache.txt").read_text())


def field(number, payload):
    """A length-delimited field on the wire."""
    head, size = bytearray([number << 3 | 2]), len(payload)
    while size > 127:
        head.append(size & 127 | 128)
        size >>= 7
    return bytes(head) + bytes([size]) + payload


SITE = field(1, b"mall")


@pytest.fixture(scope="module")
def capped(tmp_path_factory, new_store):
    wrapper = [] if SANITIZED else ["prlimit", f"--as={2 << 30}"]
    log = tmp_path_factory.mktemp("capped") / "log"
    with Server(log, new_store(), "--memory", "512M", wrapper=wrapper) as server:
        count = 100_000
        line = {"time_delta_ms": [T0] + [1] * (count - 1), "x": range(count), "y": range(count)}
        Site(server, "mall").call("IngestBatch", columns=line | {"objects": ["ann"]})
        yield server
        peak = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())[0]
        assert SANITIZED or int(peak) * 1024 < 512 * MIB


@pytest.fixture(autouse=True)
def _goes_on(capped):
    yield
    assert capped.call("GetSite", site="mall").site.name == "mall"


def send(server, method, data, **options):
    call = server.channel.unary_unary(f"/scoii.v1.ScoiiService/{method}")
    return call(data, timeout=60, **options)


MALFORMED = {
    "cut short": (SITE + b"\x12\x7f", "not a RangeQueryRequest"),
    "endless number": (SITE + b"\x20" + b"\xff" * 11, "not a RangeQueryRequest"),
    "group": (SITE + b"\x0b" * 10_000, "not a RangeQueryRequest"),
    "wrong type": (b"\x08\x01", "not a RangeQueryRequest"),
    "NUL": (field(1, b"mall\0x"), "site: the text is not UTF-8, or holds a NUL"),
    "Latin-1": (SITE + field(3, field(2, b"caf\xe9")), "options: only: the text is not UTF-8"),
    "unknown enum": (SITE + b"\x48\x63", "list: 99 is not a known value"),
    "bad time": (SITE + field(2, field(1, b"\x10\xff\xff\xff\xff\x07")), "window: begin:"),
    "bad token": (SITE + field(5, b"nonsense"), "page_token"),
    "empty": (b"", "site"),
    "long name": (SITE + field(6, "é".encode() * 100_000), "cells"),
}


@pytest.mark.parametrize("case", MALFORMED)
def test_malformed(capped, case):
    data, cause = MALFORMED[case]
    with refused("NOT_FOUND" if case == "long name" else "INVALID_ARGUMENT", cause):
        send(capped, "RangeQuery", data)


def test_unknown_method(capped):
    with refused("UNIMPLEMENTED"):
        send(capped, "Nothing", b"")


def test_no_request(capped):
    with refused("INVALID_ARGUMENT", "no request"):
        capped.channel.stream_unary("/scoii.v1.ScoiiService/GetSite")(iter([]))


@pytest.mark.parametrize("compression", list(grpc.Compression))
def test_size_limit(capped, compression):
    padding = 16 * MIB - len(SITE) - 5
    send(capped, "GetSite", SITE + field(15, bytes(padding)), compression=compression)
    with refused("RESOURCE_EXHAUSTED", "limit", str(16 * MIB)):
        send(capped, "GetSite", SITE + field(15, bytes(padding + 1)), compression=compression)


def test_message_larger_than_the_budget(capped):
    with (
        grpc.insecure_channel(capped.address, CHANNEL_OPTIONS) as channel,
        refused("RESOURCE_EXHAUSTED"),
    ):
        channel.unary_unary("/scoii.v1.ScoiiService/GetSite")(bytes(600 * MIB), timeout=60)


@pytest.mark.parametrize(
    "data",
    [field(3, b"") * 4_000_000, field(4, field(2, b"a")) * 100_000],
    ids=["millions of messages", "one message merged again and again"],
)
def test_costly_to_unpack(capped, data):
    with refused("RESOURCE_EXHAUSTED", "too many parts"):
        send(capped, "IngestBatch", SITE + data)


def test_batch_limit(capped):
    Site(capped, "big")
    fix = field(3, pb.Fix(time={"seconds": 1}, x=1, y=1, object="a").SerializeToString())
    reply = send(capped, "IngestBatch", field(1, b"big") + fix * 500_000)
    assert pb.IngestBatchResponse.FromString(reply).receipt.accepted == 500_000
    with refused("INVALID_ARGUMENT", "500000"):
        send(capped, "IngestBatch", field(1, b"big") + fix * 500_001)


def test_too_many_buckets(capped):
    with refused("INVALID_ARGUMENT", "buckets"):
        capped.call("RangeQuery", site="mall", every=span(1), window={"begin": {"seconds": 0}})


def test_cancelled_upload_changes_nothing(capped):
    sent, cancelled = threading.Event(), threading.Event()

    def pieces():
        yield pb.UploadPlanRequest(site="half")
        sent.set()
        cancelled.wait()

    for _ in range(20):
        sent.clear()
        cancelled.clear()
        call = capped.stub.UploadPlan.future(pieces())
        sent.wait()
        call.cancel()
        cancelled.set()
    capped.call("CreateSite", site="half")


@pytest.mark.threads
def test_thousands_of_streams(capped):
    Site(capped, "feed")
    count = 2000

    async def feed():
        async with grpc.aio.insecure_channel(capped.address, CHANNEL_OPTIONS) as channel:
            streams = [type(capped.stub)(channel).Ingest() for _ in range(count)]

            async def exchange(i, stream):
                fix = {"object": f"o{i}", "time": {"seconds": 1}, "x": 0, "y": 0}
                await stream.write(pb.IngestRequest(site="feed", batch_id=i, fixes=[fix]))
                return (await stream.read()).batch_id

            return await asyncio.gather(*map(exchange, range(count), streams))

    assert asyncio.run(feed()) == list(range(count))
    assert capped.call("WithinQuery", site="feed").objects == count


def test_slow_readers(capped):
    """Unread replies fill their share of the memory, and are then thrown out."""
    tiny_window = [("grpc.http2.bdp_probe", 0), ("grpc.http2.lookahead_bytes", 1024)]
    request = pb.TrajectoryQueryRequest(site="mall", object="ann", fixes=True, page_size=100_000)

    def is_served():
        try:
            return bool(capped.stub.TrajectoryQuery(request))
        except grpc.RpcError as error:
            if "memory for replies is full" not in error.details():
                raise
            return False

    with grpc.insecure_channel(capped.address, CHANNEL_OPTIONS + tiny_window) as channel:
        ask = channel.unary_stream("/scoii.v1.ScoiiService/TrajectoryQuery")
        unread = []
        while is_served():
            unread += [ask(request.SerializeToString()) for _ in range(10)]
            assert len(unread) < 500
        capped.call("GetSite", site="mall")
        wait_until(is_served)
