"""scoiid behind nginx, as it comes and as deploy/nginx.conf sets it up."""

import json
import socket
from contextlib import ExitStack

import grpc
import pytest

from harness import ROOT, Daemon, free_port, pb, wait_until
from harness.api import Stub
from harness.server import CHANNEL_OPTIONS

BARE = "server { listen 127.0.0.1:7410 http2; location / { grpc_pass grpc://127.0.0.1:7411; } }"
OURS = (ROOT / "deploy/nginx.conf").read_text()
T0 = 1_700_000_000


@pytest.fixture
def nginx(server, tmp_path):
    """Starts one with the given part of its http block. Gives its address."""

    def start(text):
        port = free_port()
        text = text.replace("127.0.0.1:7410", f"127.0.0.1:{port}")
        text = text.replace("127.0.0.1:7411", server.address)
        kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
        folders = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
        (tmp_path / "nginx.conf").write_text(
            "daemon off; master_process off; pid pid; events {}"
            f"http {{ access_log off; {folders}\n{text} }}"
        )
        command = ["/usr/sbin/nginx", "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]
        proxy = Daemon(command, tmp_path / "nginx.log")
        proxy.start()
        started.callback(proxy.kill)

        def listening():
            proxy.assert_running()
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        wait_until(listening)
        return f"127.0.0.1:{port}"

    with ExitStack() as started:
        yield start


def through(address, site, *arguments, **options):
    return site.server.scoii(*arguments, env={"SCOII_SERVER": address}, **options)


@pytest.mark.parametrize("objects", [100, 300_000])
def test_ingest_gets_through_as_it_comes(nginx, site, rng, objects):
    rows = "".join(
        f"02:00:00:{i % objects:08x},{T0 + i},{rng.random() * 900:.3f},{rng.random() * 900:.3f}\n"
        for i in range(300_000)
    )
    done = through(nginx(BARE), site, "ingest", site.name, "-", input=f"object,time,x,y\n{rows}")
    assert "warning" not in done.stderr
    site.compact(merge=True)  # after which a fix that was sent twice is counted once
    assert site.server.table("status", site.name)[0]["fixes"] == "300000"


def large_plan(path):
    def cell(i):
        x, y = i % 100 * 3, i // 100 * 3
        ring = [[x + step / 25, y + step % 2 / 10] for step in range(50)] + [[x + 1, y + 2], [x, y]]
        shape = {"type": "Polygon", "coordinates": [ring]}
        return {"type": "Feature", "properties": {"id": f"c{i}", "floor": "1"}, "geometry": shape}

    features = [cell(i) for i in range(1500)]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


def test_one_large_call_is_told_what_to_set(nginx, site, tmp_path):
    plan = large_plan(tmp_path / "plan.json")
    done = through(nginx(BARE), site, "plan", site.name, plan, check=False)
    assert done.returncode == 1 and "client_max_body_size 0" in done.stderr


def test_our_configuration_lets_any_client_through(nginx, site, tmp_path):
    address = nginx(OURS)
    through(address, site, "plan", site.name, large_plan(tmp_path / "plan.json"))

    def batch(number):
        times, numbers = [T0 * 1000] + [1] * 99_999, [2**20] * 100_000
        columns = pb.FixColumns(objects=[f"{number}"], time_delta_ms=times, x=numbers, y=numbers)
        return pb.IngestRequest(site=site.name, columns=columns)

    with grpc.insecure_channel(address, CHANNEL_OPTIONS) as channel:
        acks = Stub(channel).Ingest(map(batch, range(4)), timeout=120)
        assert [ack.receipt.accepted for ack in acks] == [100_000] * 4


def test_a_quiet_watch_is_not_cut(nginx, site):
    """nginx ends a stream that is silent for a minute."""
    with grpc.insecure_channel(nginx(BARE), CHANNEL_OPTIONS) as channel:
        replies = Stub(channel).Watch(pb.WatchRequest(site=site.name), timeout=40)
        first, heartbeat = next(replies), next(replies)
        assert not first.events and not heartbeat.events
