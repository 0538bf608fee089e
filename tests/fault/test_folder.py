"""A folder that is damaged, or already in use."""

import pytest

from harness import BUILD, Site, pb, refused, run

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
