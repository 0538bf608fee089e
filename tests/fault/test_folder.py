"""A folder that is damaged, or already in use."""

import re

import pytest

from harness import BUILD, Site, pb, refused, run, wait_until
from harness.ledger import BATCH, Ledger

FIXES = 300_000


def test_a_second_server_is_refused(start_server):
    server = start_server()
    done = run(BUILD / "scoiid", *server.store, "--listen", "127.0.0.1:0", check=False)
    assert done.returncode == 1 and "in use" in done.stderr
    Site(server, "still-serving")


def spoil(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 4 :: 1000] = bytes(byte ^ 1 for byte in data[len(data) // 4 :: 1000])
    path.write_bytes(data)


@pytest.mark.parametrize("harm", [spoil, lambda path: path.unlink()], ids=["changed", "missing"])
def test_damage_is_named_and_never_answered_from(start_server, rng, harm):
    server = start_server()
    site = Site(server, "mall")
    x = [rng.randrange(100_000) for _ in range(FIXES)]
    columns = pb.FixColumns(objects=["ann"], time_delta_ms=[1000] * FIXES, x=x, y=x[::-1])
    site.call("IngestBatch", columns=columns)
    site.compact(merge=True)
    assert server.scoii("check", "mall").returncode == 0
    server.stop()

    for path in (server.store[1] / "values").iterdir():
        harm(path)
    server.start()
    with refused("DATA_LOSS", "segment"):
        site.items("TrajectoryQuery", "stops", object="ann", fixes=True)
    with refused("DATA_LOSS", "segment"):
        site.items("RangeQuery", "stops", list="LISTING_FIXES")
    checked = server.scoii("check", "mall", check=False)
    assert checked.returncode == 1 and "segment" in checked.stdout + checked.stderr


def test_acknowledged_writes_are_dropped_only_by_recover(start_server):
    server = start_server()
    ledger = Ledger(Site(server, "mall").name)
    for _ in range(100):
        ledger.send(server, ledger.next_batch())
    server.kill()
    log = max((server.store[1] / "keys").glob("*.log"))
    log.write_bytes(log.read_bytes()[:-4096] + bytes(4096))

    done = run(BUILD / "scoiid", *server.store, "--listen", "127.0.0.1:0", check=False)
    assert done.returncode == 1 and "--recover" in done.stderr
    [dropped] = re.findall(r"the last (\d+) or more acknowledged changes", done.stderr)
    recovered = start_server("--recover", store=server.store)
    assert f"drops the last {dropped} or more" in recovered.log
    recovered.stop()

    server.start()
    assert not server.call("Check", site="mall").problems
    kept = int(server.table("status", "mall")[0]["fixes"]) // BATCH
    assert 100 - int(dropped) <= kept < 100
    for batch in range(kept, 100):
        ledger.send(server, batch)
    ledger.audit(server)


def test_one_sites_damage_stops_no_erasure_in_another(start_server, rng):
    server = start_server()
    x = [rng.randrange(100_000) for _ in range(FIXES)]
    columns = pb.FixColumns(objects=["ann"], time_delta_ms=[1000] * FIXES, x=x, y=x[::-1])
    Site(server, "damaged").call("IngestBatch", columns=columns)
    server.call("Compact", site="damaged")
    for path in (server.store[1] / "values").iterdir():
        with path.open("r+b") as file:
            file.write(bytes(20))

    Site(server, "sound").call("IngestBatch", columns=columns)
    server.scoii("erase", "sound", "ann", "--yes", "--wait")
    server.scoii("site", "damaged", "--delete", "--yes")
    wait_until(lambda: not list((server.store[1] / "values").iterdir()))
