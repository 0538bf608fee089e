"""Several servers on one table."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import shapely

from harness import Site, pb, refused
from harness.ledger import BATCH, Ledger
from reference import Cell, Fix

pytestmark = pytest.mark.hbase

T0 = 1_700_000_000_000


@pytest.fixture
def servers(start_server, new_store):
    store = new_store("hbase")
    return [start_server(store=store) for _ in range(4)]


def test_a_fix_is_visible_at_once_through_every_server(servers):
    ledger = Ledger(Site(servers[0], "mall").name)

    def write(index):
        for turn in range(60):
            batch = ledger.next_batch()
            ledger.send(servers[index], batch, timeout=60)
            ledger.audit(servers[(index + 1 + turn % 3) % 4], since=batch)
            if turn % 25 == index:
                servers[index].call("Compact", site="mall", merge=index % 2 == 0)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(4)))
    for server in servers:
        assert server.call("WithinQuery", site="mall").fixes == 4 * 60 * BATCH


def test_no_writer_starves(servers):
    """Each keeps writing until all have had 50 turns, which one that starves never would."""
    ledger, turns = Ledger(Site(servers[0], "mall").name), [0] * 4
    deadline = time.monotonic() + 120

    def write(index):
        while min(turns) < 50 and time.monotonic() < deadline:
            ledger.send(servers[index], ledger.next_batch(), timeout=60)
            turns[index] += 1

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(4)))
    assert min(turns) >= 50 and max(turns) < 20 * min(turns)
    ledger.audit(servers[0])


def test_every_change_shows_through_the_others(servers):
    first, second, third, fourth = servers
    site = Site(first, "ward")
    site.ingest([Fix(who, T0 + 40_000 * i, "1", 5, 5) for who in ("ann", "bob") for i in range(4)])

    site.server = second
    site.plan([Cell("room", shapely.box(0, 0, 10, 10))])
    assert third.call("RangeQuery", site="ward").rows[0].visitors == 2
    third.call("Erase", site="ward", objects=["ann"])
    assert [o.object for o in fourth.call("ListObjects", site="ward").objects] == ["bob"]
    fourth.call("DeleteSite", site="ward")
    with refused("NOT_FOUND"):
        first.call("RangeQuery", site="ward")
    Site(second, "ward")
    assert first.call("WithinQuery", site="ward").fixes == 0


def test_events_reach_a_watcher_on_another_server(servers):
    site = Site(servers[0], "ward")
    site.plan([Cell("room", shapely.box(0, 0, 10, 10))])
    watch = servers[1].stub.Watch(pb.WatchRequest(site="ward"), timeout=60)
    next(watch)
    # A server skips a look at the journal after a write of its own, but only one.
    servers[1].scoii("label", "ward", "bob", "role=nurse")
    site.ingest([Fix("ann", T0 + 40_000 * i, "1", 5, 5) for i in range(4)])
    event = next(event for reply in watch for event in reply.events)
    watch.cancel()
    assert (event.object, event.cell) == ("ann", "room")
