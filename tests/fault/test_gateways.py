"""HBase's gateway as it is found in the field."""

import http.client
import signal
import ssl
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from harness import BUILD, Site, pb, refused, run, wait_until
from harness.certificates import certify
from harness.ledger import Ledger

MANNERS = {
    "framed": (["-hsha", "-f"], ["--hbase-framed"]),
    "compact": (["-threadpool", "-c"], ["--hbase-compact"]),
    "framed-compact": (["-hsha", "-f", "-c"], ["--hbase-framed", "--hbase-compact"]),
}
IDLE_MS = 1000


@pytest.fixture
def table(name):
    return "--table", name.replace("-", "_")


def obeys_the_contract(*store):
    """Runs the tests that the embedded store passes."""
    run(BUILD / "test-store-contract", *store, timeout=300)


def refusal(*store):
    done = run(BUILD / "scoiid", "--listen", "127.0.0.1:0", *store, check=False, timeout=30)
    assert done.returncode == 1
    return done.stderr


def serves(server):
    ledger = Ledger(Site(server, "mall").name)
    ledger.send(server, ledger.next_batch(), timeout=60)
    server.call("Compact", site="mall")
    assert ledger.audit(server) == 1
    return ledger


def test_unframed(hbase, table):
    obeys_the_contract("--hbase", hbase.address, *table)
    for flag in "--hbase-framed", "--hbase-compact":
        said = refusal("--hbase", hbase.address, flag)
        assert "without --hbase-framed and without --hbase-compact" in said


@pytest.mark.parametrize("manner", MANNERS)
def test_other_manners(hbase, table, manner):
    theirs, ours = MANNERS[manner]
    with hbase.other_gateway(*theirs) as (_, address):
        obeys_the_contract("--hbase", address, *ours, *table)
        said = refusal("--hbase", address)
        assert all(f"with {flag}" in said for flag in ours)


@contextmanager
def hosted(address, cert, key, secret):
    """A front for an HTTP gateway, which adds TLS and wants a header, as hosted services do."""

    class Front(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_POST(self):
            request, status, reply = self.rfile.read(int(self.headers["Content-Length"])), 401, b""
            if self.headers["AccessKey"] == secret:
                gateway = http.client.HTTPConnection(address)
                gateway.request("POST", "/", request)
                response = gateway.getresponse()
                status, reply = response.status, response.read()
                gateway.close()
            self.send_response(status)
            self.send_header("Content-Length", str(len(reply)))
            self.end_headers()
            self.wfile.write(reply)

        def log_message(self, *_):
            pass

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(cert, key)
    with ThreadingHTTPServer(("127.0.0.1", 0), Front) as front:
        front.socket = context.wrap_socket(front.socket, server_side=True)
        threading.Thread(target=front.serve_forever, args=(0.02,)).start()
        try:
            yield f"https://127.0.0.1:{front.server_address[1]}"
        finally:
            front.shutdown()


def test_http_and_https(hbase, table, start_server, tmp_path):
    cert, key = certify(tmp_path, "front")
    headers = tmp_path / "headers"
    headers.write_text("AccessKey: opensesame\r\n")
    with hbase.other_gateway(GATEWAY_HTTP="true") as (_, address):
        obeys_the_contract("--hbase", f"http://{address}", *table)
        assert f"use --hbase http://{address}" in refusal("--hbase", address)
        with hosted(address, cert, key, "opensesame") as url:
            assert "--hbase-ca" in refusal("--hbase", url, "--hbase-headers", headers)
            assert "--hbase-headers" in refusal("--hbase", url, "--hbase-ca", cert)
            options = "--hbase-ca", cert, "--hbase-headers", headers, "--table", f"{table[1]}_2"
            server = start_server(store=["--hbase", url, *options])
            serves(server)
            server.stop()
            assert "opensesame" not in server.log


def test_thrift1_is_named(hbase):
    with hbase.other_gateway(GATEWAY_THRIFT="1") as (_, address):
        assert "Thrift1" in refusal("--hbase", address)


def test_idle_connections_and_failover(hbase, table, start_server):
    idle = f"-Dhbase.thrift.server.socket.read.timeout={IDLE_MS}"
    with hbase.other_gateway("-threadpool", idle) as (gateway, address):
        server = start_server(store=["--hbase", f"{address},{hbase.address}", *table])
        ledger = serves(server)

        # Its health probe would keep a connection in use.
        server.signal(signal.SIGSTOP)
        time.sleep(2 * IDLE_MS / 1000)
        server.signal(signal.SIGCONT)
        ledger.send(server, ledger.next_batch())
        gateway.kill()
        ledger.send(server, ledger.next_batch())
        assert ledger.audit(server) == 3


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP])
def test_an_outage_is_reported_and_ends_by_itself(hbase, table, start_server, fault):
    server = start_server(store=["--hbase", hbase.address, *table])
    ledger, health = serves(server), health_pb2_grpc.HealthStub(server.channel)

    def is_serving():
        status = health.Check(health_pb2.HealthCheckRequest()).status
        return status == health_pb2.HealthCheckResponse.SERVING

    hbase.gateway.signal(fault)
    try:
        with refused("UNAVAILABLE"):
            server.stub.RangeQuery(pb.RangeQueryRequest(site="mall"), timeout=3)
        with refused("UNAVAILABLE"):
            ledger.send(server, ledger.next_batch(), timeout=3)
        wait_until(lambda: not is_serving())
    finally:
        hbase.gateway.signal(signal.SIGCONT)
        hbase.start()
    wait_until(is_serving)
    ledger.send(server, ledger.next_batch(), timeout=60)
    assert ledger.audit(server) == 2


def test_a_namespace_is_made_or_found(hbase, name, start_server):
    for table in "first", "second":
        serves(start_server(store=["--hbase", hbase.address, "--table", f"n{name[5:]}:{table}"]))


def test_a_lasting_refusal_ends_the_start(hbase, table, name):
    with hbase.other_gateway(HADOOP_USER_NAME="stranger") as (_, address):
        for missing in table, ("--table", f"n{name[5:]}:scoii"):
            said = refusal("--hbase", address, *missing)
            assert "AccessDenied" in said and "--print-schema" in said
        hbase.create_table(table[1], "d")
        assert "AccessDenied" in refusal("--hbase", address, *table)


def test_large_batches_are_synced_before_they_are_acknowledged(hbase, table, start_server, rng):
    """HBase's default log provider skips about one in ten of the syncs that such writes ask for."""
    site, count = Site(start_server(store=["--hbase", hbase.address, *table]), "mall"), 16_000
    x, y = ([rng.randrange(2**21) for _ in range(count)] for _ in "xy")
    for batch in range(60):
        columns = pb.FixColumns(objects=[f"tag {batch}"], time_delta_ms=[1] * count, x=x, y=y)
        before = hbase.synced
        site.call("IngestBatch", columns=columns)
        assert hbase.synced - before >= count * 2 * 21 // 8, f"batch {batch} is not on the disk"


def test_a_table_made_beforehand(hbase, table, start_server):
    schema = run(BUILD / "scoiid", "--print-schema", *table).stdout
    assert schema.startswith(f"create 'default:{table[1]}', {{NAME => 'd'")
    hbase.create_table(table[1], "d")
    serves(start_server(store=["--hbase", hbase.address, *table]))

    hbase.create_table(f"{table[1]}_other", "cf")
    assert "no column family" in refusal("--hbase", hbase.address, "--table", f"{table[1]}_other")
    hbase.create_table(f"{table[1]}_ttl", "d", ttl_s=3600)
    assert "TTL" in refusal("--hbase", hbase.address, "--table", f"{table[1]}_ttl")
