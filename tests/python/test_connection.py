"""Credentials, errors, outages, progress and events."""

import functools
import pickle
import sys
import threading
import time

import numpy as np
import pytest
import tqdm

import scoii
from harness.certificates import certify

ADMIN, TENANT = "a" * 20, "t" * 20
TOKENS = f"""
[operator]
token = {ADMIN}
sites = *
scopes = ingest, individual, admin

[tenant]
token = {TENANT}
sites = lab
scopes = aggregate
min-objects = 5
"""
HALL = {
    "type": "Feature",
    "properties": {"id": "hall"},
    "geometry": {"type": "Polygon", "coordinates": [[[0, 0], [200, 0], [200, 9], [0, 9]]]},
}


def make_lab(address, **options):
    lab = scoii.connect(address, **options).site("lab")
    lab.configure(accuracy=0, jitter="0s", min_dwell="0s")
    lab.plan(HALL)
    return lab


def stay(count, start=1_700_000_000):
    return {"time": start + np.arange(count), "x": np.ones(count), "y": np.ones(count)}


def test_errors_carry_the_servers_message(shop, client, server):
    with pytest.raises(scoii.NotFound) as raised:
        shop.range(cell="Shpo")
    said = server.scoii("range", shop.name, "--cell", "Shpo", check=False).stderr
    assert "Shpo" in str(raised.value) and str(raised.value) in said
    assert pickle.loads(pickle.dumps(raised.value)).code == "NOT_FOUND"
    shop.delete()
    with pytest.raises(scoii.NotFound, match=shop.name):
        shop.reader()


def test_the_environment_gives_the_server_token_and_tls(start_server, tmp_path, monkeypatch):
    (cert, key), (own_cert, own_key) = certify(tmp_path, "server"), certify(tmp_path, "client")
    (tokens := tmp_path / "tokens").touch(0o600)
    tokens.write_text(TOKENS)
    tls = "--tls-cert", cert, "--tls-key", key, "--tls-client-ca", own_cert
    server = start_server(*tls, "--tokens", tokens)
    monkeypatch.setenv("SCOII_SERVER", server.address)
    with pytest.raises(scoii.Unavailable, match=server.address):
        scoii.connect().status()
    for variable, path in {"CA": cert, "CERT": own_cert, "KEY": own_key}.items():
        monkeypatch.setenv(f"SCOII_TLS_{variable}", str(path))
    with pytest.raises(scoii.Unauthenticated):
        scoii.connect().status()
    monkeypatch.setenv("SCOII_TOKEN", f"{ADMIN}\n")
    lab = make_lab(None)
    lab.ingest(stay(3), object="ann")
    assert lab.range()["fixes"].to_pylist() == [3]

    few = scoii.connect(token=TENANT).site("lab")
    with pytest.raises(scoii.PermissionDenied, match="individual"):
        few.fixes()
    with pytest.warns(scoii.ScoiiWarning, match="too few objects"):
        rows = few.range(cell="hall", begin="2023", end="2024")
    assert set(rows.drop_columns(rows.column_names[:6]).to_pylist()[0].values()) == {None}
    assert scoii.info(rows)["min_objects"] == 5
    with pytest.warns(scoii.ScoiiWarning, match="too few objects"):
        assert few.within().to_pylist() == [{"fixes": None, "objects": None}]
    assert few.status().select(["cells", "fixes"]).to_pylist() == [{"cells": 1, "fixes": None}]


def test_a_reader_outlasts_a_restart_but_not_its_patience(start_server):
    server = start_server()
    lab, count = make_lab(server.address), 500_000
    lab.ingest(stay(count), object="ann")
    reader = lab.reader()
    impatient = scoii.connect(server.address, patience="0s").site("lab").reader()
    server.kill()
    with pytest.raises(scoii.Unavailable):
        impatient.read_all()
    restart = threading.Timer(0.3, server.start)
    restart.start()
    times = reader.read_all()["time"].cast("int64")
    restart.join()
    assert np.array_equal(times, stay(count)["time"] * 1000)


def test_a_watch_outlasts_a_restart_and_can_be_resumed(start_server):
    server = start_server()
    lab, now = make_lab(server.address), int(time.time()) - 60
    lab.configure(zone="Asia/Tokyo")
    with lab.watch(cell="hall") as watch:
        lab.ingest(stay(3, now), object="ann")
        entered = next(watch)
        assert entered[1:6] == ("enter", "ann", "hall", "", None)
        assert (entered.time.timestamp(), entered.time.tzname()) == (now, "JST")
        token = watch.resume_token
        server.kill()
        server.start()
        lab.ingest({"time": [now + 9, now + 10], "x": [1, 1], "y": [50, 1]}, object="ann")
        with pytest.warns(scoii.ScoiiWarning, match="trying again"):
            left = next(watch)
        assert (left.event, left.duration_s) == ("exit", 9)
    with lab.watch(cell="hall", resume=token) as watch:
        threading.Timer(1, watch.close).start()
        assert [event.event for event in watch] == ["exit", "enter"]


def test_a_watch_gives_a_snapshot_counts_alerts_and_positions(start_server):
    lab, now = make_lab(start_server().address), int(time.time()) - 10

    def first(rows, **options):
        with lab.watch(cell="hall", **options) as watch:
            return [next(watch)[1:] for _ in range(rows)]

    with lab.watch(cell="hall", over=0) as alerts:
        lab.ingest(stay(3, now), object="ann")
        alert = next(alerts)
    assert (alert.event, alert.cell, alert.heads, alert.duration_s) == ("over", "hall", 1, None)
    reset, nowhere = ("reset", "", "", "", None, None), (None,) * 4
    assert first(2, count=True) == [reset + nowhere, ("count", "", "hall", "", None, 1, *nowhere)]
    _, present, position = first(3, snapshot=True, positions=True)
    assert present == ("present", "ann", "hall", "", None, None, *nowhere)
    last = lab.fixes().to_pylist()[-1]
    where = last["floor"], last["x"], last["y"], None
    assert position == ("position", "ann", "hall", "", None, None, *where)
    for wrong in {"over": -1}, {"snapshot": True, "count": True}:
        with pytest.raises(scoii.InvalidArgument):
            lab.watch(**wrong)


@pytest.mark.parametrize("where", ["terminal", "notebook", "script"])
def test_progress_is_shown_to_people(where, shop, capsys, monkeypatch):
    undelayed = functools.partial(tqdm.tqdm, delay=0)
    monkeypatch.setattr(tqdm, "tqdm", lambda delay, **options: undelayed(**options))
    monkeypatch.setattr(sys.stderr, "isatty", lambda: where == "terminal")
    if where == "notebook":
        monkeypatch.setitem(sys.modules, "ipykernel", None)
    else:
        monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    shop.ingest(stay(2000), object="ann")
    assert ("2.00k/2.00k" in capsys.readouterr().err) == (where != "script")
    shop.fixes()
    assert ("2.00k rows" in capsys.readouterr().err) == (where != "script")
