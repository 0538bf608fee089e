"""Erasure, retention and backups, from the answers down to the bytes on the disk."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import shapely

from harness import Site, fixes_of, pb, span, wait_until
from harness.ledger import BATCH, Ledger
from harness.twin import Twin
from harness.world import World
from reference import DAY, MINUTE, Cell, Fix, Label

T0 = 1_700_000_000_000
GONE = "forget-me-7f3a"


def stay(who, start, count=20):
    return [Fix(who, start + i * MINUTE, "1", 5, 5) for i in range(count)]


def files(server):
    return [path for path in server.store[1].rglob("*") if path.is_file()]


def on_disk(server):
    return b"".join(path.read_bytes() for path in files(server))


def everything_said(server, site):
    commands = [
        ["range", site, "--visits"],
        ["range", site, "--fixes"],
        ["within", site, "--box", "0,0,10,10", "--fixes"],
        ["near", site, "--point", "5,5", "-k", 1000],
        ["presence", site, "--at", T0 + 5 * MINUTE],
        ["contacts", site, "ann"],
        ["objects", site],
        ["label", site],
        ["export", site],
    ]
    return "".join(server.scoii(*command).stdout for command in commands)


def test_an_erased_object_leaves_no_trace(start_server, new_store, store_kind, tmp_path):
    server = start_server(store=new_store(store_kind))
    site = Site(server, "ward")
    site.plan([Cell("room", shapely.box(0, 0, 10, 10))])
    server.scoii("label", "ward", GONE, "role=patient")
    for day in range(3):
        site.compact(merge=day == 1)
        site.ingest(stay("ann", T0 + day * DAY) + stay(GONE, T0 + day * DAY))
    watch = server.stub.Watch(pb.WatchRequest(site="ward"), timeout=60)
    token = next(watch).resume_token
    watch.cancel()
    site.ingest(stay(GONE, T0 + 4 * DAY) + stay("ann", T0 + 4 * DAY))
    assert GONE in everything_said(server, "ward")
    assert store_kind == "hbase" or GONE.encode() in on_disk(server)

    server.scoii("erase", "ward", GONE, "--wait", "--yes")
    for copy in "before", "after":
        server.scoii("backup", "ward", tmp_path / copy)
        server.scoii("restore", copy, tmp_path / copy)
        assert GONE.encode() not in (tmp_path / copy).read_bytes()
        for name in "ward", copy:
            said = everything_said(server, name)
            assert GONE not in said and "ann" in said
        watch = server.stub.Watch(pb.WatchRequest(site="ward", resume_token=token), timeout=60)
        assert {event.object for event in next(r.events for r in watch if r.events)} == {"ann"}
        watch.cancel()
        server.stop()
        assert store_kind == "hbase" or GONE.encode() not in on_disk(server)
        server.start()


@pytest.mark.parametrize("how", ["retention", "deletion"])
def test_space_is_given_back(start_server, rng, how):
    server, count = start_server(), 400_000
    site, now = Site(server, "mall"), int(time.time() * 1000)
    x = [rng.randrange(10**6) for _ in range(count)]
    deltas = [now - 100 * DAY] + [1000] * (count - 1)
    site.call("IngestBatch", columns={"objects": ["old"], "time_delta_ms": deltas, "x": x, "y": x})
    site.compact()
    site.ingest(stay("new", now - DAY))

    def size():
        try:
            return sum(
                path.stat().st_blocks * 512 for path in files(server) if path.name != "reserve"
            )
        except FileNotFoundError:
            return float("inf")

    assert size() > 3_000_000
    if how == "deletion":
        site.call("DeleteSite")
    else:
        site.call("UpdateSite", config={"retention": span(90 * DAY)})
        assert site.call("WithinQuery").fixes == 20
    wait_until(lambda: size() < 500_000)


@pytest.mark.hbase
@pytest.mark.parametrize(("source", "target"), [("folder", "hbase"), ("hbase", "folder")])
def test_a_backup_under_load_moves_to_the_other_store(shared_server, name, rng, source, target):
    world, old, new = World(rng), shared_server(source), shared_server(target)
    twin = Twin(old, name, zone=world.zone)
    twin.plan(world.cells)
    twin.plan(world.refit(), since=world.start + DAY)
    twin.label(Label("still", "role", "staff"))
    twin.ingest(world.fixes)
    ledger = Ledger(name)

    def load():
        while not backup.done() or ledger.issued < 20:
            ledger.send(old, ledger.next_batch(), timeout=60)
            if ledger.issued % 5 == 0:
                twin.site.compact(merge=True)

    def take():
        wait_until(lambda: len(ledger.acknowledged) >= 10)
        return len(ledger.acknowledged), old.scoii("backup", name, "-", text=False).stdout

    with ThreadPoolExecutor(2) as pool:
        backup = pool.submit(take)
        pool.submit(load).result()
    owed, copy = backup.result()
    new.scoii("restore", name, "-", input=copy, text=False)

    # One batch was sent at a time, so the source's state at any point is some first batches.
    tags = [f"tag {i}" for i in range(7)]
    pages = new.pages("RangeQuery", site=name, list="LISTING_FIXES", objects=tags)
    held = [fix for page in pages for fix, _ in fixes_of(page.fixes)]
    assert len(held) % BATCH == 0 and len(held) >= owed * BATCH
    assert sorted(round(fix.x * 1000) for fix in held) == list(range(len(held)))
    twin.follow(new, held)
    world.examine(twin)
