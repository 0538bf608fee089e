"""Running the server: options, logs, metrics, health, reflection and stopping."""

import json
import queue
import re
import signal
import urllib.request
from urllib.error import URLError

import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection_pb2

from harness import BUILD, ROOT, Daemon, Site, columns, free_port, pb, refused, run, wait_until
from harness.api import METHODS
from reference import Fix

T0 = 1_700_000_000_000


def fetch(url):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as reply:
        return reply.read().decode()


def test_configuration_file(start_server, tmp_path):
    config = tmp_path / "scoiid.conf"
    config.write_text("# ours\r\n[scoiid]\r\nlog-format = json\r\nlisten = 127.0.0.1:1\r\n")
    server = start_server("--config", config)
    assert not server.address.endswith(":1"), "the command line comes first"
    entries = [json.loads(line) for line in server.log.splitlines()]
    assert entries and all(set(entry) >= {"time", "level", "message"} for entry in entries)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("lisen = x", '"lisen" is not an option'),
        ("insecure = yes", "true or false"),
        ("memory = 64M", "at least 256M"),
        ("memory = 1000000000", "such as 512M"),
        ("listen = 7411", "HOST:PORT"),
        ("log-level = loud", "--log-level"),
        ("tls-cert = a.pem", "--tls-key"),
        ("[other]", "[scoiid]"),
    ],
)
def test_bad_configuration(tmp_path, line, cause):
    config = tmp_path / "scoiid.conf"
    config.write_text(f"[scoiid]\n{line}\n")
    done = run(BUILD / "scoiid", "--config", config, "--version", check=False)
    assert done.returncode == 2 and cause in done.stderr


def test_port_is_not_shared(server, new_store):
    done = run(BUILD / "scoiid", *new_store(), "--listen", server.address, check=False)
    assert done.returncode == 1 and "the port is in use" in done.stderr


def test_data_is_private(site):
    site.ingest([Fix("ann", T0, "", 0, 0)])
    folder = site.server.store[1]
    assert not [path for path in [folder, *folder.rglob("*")] if path.stat().st_mode & 0o077]


def test_prometheus_scrapes(start_server, tmp_path):
    server = start_server("--metrics", "127.0.0.1:0")
    target = re.findall(r"metrics at http://(\S+)/metrics", server.log)[0]
    site = Site(server, "mall")
    site.call(
        "IngestBatch", columns=columns([Fix("ann", T0, "", 0, 0), Fix("ann", 2**50, "", 0, 0)])
    )
    with refused("NOT_FOUND"):
        server.call("GetSite", site="nowhere")

    wanted = [
        'method="GetSite",code="NOT_FOUND"} 1',
        'method="IngestBatch",le="+Inf"} 1',
        "scoii_fixes_accepted_total 1",
        'scoii_fixes_rejected_total{reason="too_late"} 1',
        "scoii_tail_fixes 1",
        "scoii_store_up 1",
    ]
    url = f"http://{target}/metrics"
    wait_until(lambda: all(line in fetch(url) for line in wanted), timeout=20)
    assert not re.search(r"\bann\b", fetch(url))
    run("promtool", "check", "metrics", input=fetch(url))

    job = {"job_name": "scoii", "scrape_interval": "1s", "static_configs": [{"targets": [target]}]}
    (tmp_path / "config").write_text(json.dumps({"scrape_configs": [job]}))
    address = f"127.0.0.1:{free_port()}"
    options = f"--config.file={tmp_path}/config", f"--storage.tsdb.path={tmp_path}/tsdb"
    prometheus = Daemon(
        ["prometheus", *options, f"--web.listen-address={address}"], tmp_path / "log"
    )

    def scraped():
        try:
            answer = fetch(f"http://{address}/api/v1/query?query=scoii_fixes_accepted_total")
        except URLError:
            return None
        return json.loads(answer)["data"]["result"]

    prometheus.start()
    try:
        assert wait_until(scraped)[0]["value"][1] == "1"
    finally:
        prometheus.kill()


def test_health(server):
    health = health_pb2_grpc.HealthStub(server.channel)
    request, reply = health_pb2.HealthCheckRequest, health_pb2.HealthCheckResponse
    assert health.Check(request(service="scoii.v1.ScoiiService")).status == reply.SERVING
    with refused("NOT_FOUND"):
        health.Check(request(service="other"))
    for service, status in [("", reply.SERVING), ("other", reply.SERVICE_UNKNOWN)]:
        watch = health.Watch(request(service=service))
        assert next(watch).status == status
        watch.cancel()


@pytest.mark.parametrize("version", ["v1", "v1alpha"])
def test_reflection(server, version):
    request = reflection_pb2.ServerReflectionRequest
    reflect = server.channel.stream_stream(
        f"/grpc.reflection.{version}.ServerReflection/ServerReflectionInfo",
        request.SerializeToString,
        reflection_pb2.ServerReflectionResponse.FromString,
    )
    symbols = [method.full_name for method in METHODS] + ["scoii.v1.Fix.x", "scoii.v1.Nothing"]
    requests = [request(list_services=""), *(request(file_containing_symbol=s) for s in symbols)]
    services, *found, unknown = reflect(iter(requests))
    assert "scoii.v1.ScoiiService" in [s.name for s in services.list_services_response.service]
    assert all(reply.file_descriptor_response.file_descriptor_proto for reply in found)
    assert unknown.error_response.error_code == 5


@pytest.mark.threads
def test_stopping_drains(start_server):
    server = start_server()
    site = Site(server, "mall")
    batches: queue.Queue = queue.Queue()
    acks = server.stub.Ingest(iter(batches.get, None))
    watch = server.stub.Watch(pb.WatchRequest(site="mall"))
    next(watch)

    def upload():
        yield pb.UploadPlanRequest(site="late")
        wait_until(lambda: "stopping" in server.log)
        ring = {"xy": [0, 0, 9, 0, 9, 9]}
        yield pb.UploadPlanRequest(cells=[{"id": "shop", "polygons": [{"rings": [ring]}]}])

    planned = server.stub.UploadPlan.future(upload())
    for i in range(200):
        batches.put(pb.IngestRequest(site="mall", columns=columns([Fix("a", T0 + i, "", 0, 0)])))
    acknowledged = [next(acks) for _ in range(20)]
    server.signal(signal.SIGTERM)

    with refused("UNAVAILABLE", "stopping"):
        acknowledged.extend(acks)
    with refused("UNAVAILABLE", "stopping"):
        list(watch)
    assert planned.result().created, "a call under way is finished"
    batches.put(None)
    server.restart()
    assert site.call("GetSite", status=True).site.status.fixes == len(acknowledged)


@pytest.mark.parametrize("name", ["ingest", "range", "trajectory"])
def test_ghz_configuration(server, name):
    server.call("UpdateSite", site="load", create=True)

    def stored():
        server.call("Compact", site="load", merge=True)
        return server.call("GetSite", site="load", status=True).site.status.fixes

    before = stored()
    config = ROOT / f"deploy/ghz/{name}.json"
    options = "--config", config, "--total", 8, "--concurrency", 2, "--format", "json"
    report = json.loads(run("ghz", *options, server.address).stdout)
    assert report["statusCodeDistribution"] == {"OK": 8}
    assert stored() - before == (8 * 100 if name == "ingest" else 0), "no fix is a repeat"
