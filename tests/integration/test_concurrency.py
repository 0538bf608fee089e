"""Ingest, queries, folds and merges at once."""

from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from harness import fixes_of, pb, refused
from harness.api import Stub
from harness.server import CHANNEL_OPTIONS
from harness.twin import Twin
from harness.world import World
from reference import Fixes

WRITERS = 3


@pytest.mark.threads
def test_every_acknowledged_fix_is_seen_once_whatever_else_goes_on(each_server, name, rng):
    world = World(rng)
    twin = Twin(each_server, name, zone=world.zone)
    twin.plan(world.cells)
    site, parts = twin.site, world.parts(60)
    acknowledged = []

    def write(first):
        for part in parts[first::WRITERS]:
            twin.ingest(part)
            acknowledged.extend(part)

    def list_fixes():
        before = Fixes.of(list(acknowledged))
        pages = site.pages("RangeQuery", list="LISTING_FIXES", page_size=1500)
        listed = [fix for page in pages for fix, _ in fixes_of(page.fixes)]
        assert listed == sorted(set(listed))
        assert {before[row] for row in range(len(before))} <= set(listed)

    def ask():
        site.call("RangeQuery", passers_by=True)
        site.call("TrajectoryQuery", object="on a wall")
        site.call("FlowsQuery")
        site.call("ContactsQuery", object="still")
        site.call("WithinQuery", box={"x1": 9, "y1": 9})
        site.call("PresenceQuery")
        site.call("GetSite", status=True)

    def compact():
        site.compact()
        site.compact(merge=True)

    with ThreadPoolExecutor(WRITERS + 4) as pool:
        writers = [pool.submit(write, first) for first in range(WRITERS)]

        def repeat(action):
            while not all(writer.done() for writer in writers):
                action()

        others = [pool.submit(repeat, action) for action in (list_fixes, ask, ask, compact)]
        for job in writers + others:
            job.result()
    twin.ask("fixes")
    world.examine(twin)


def test_a_stream_whose_first_two_replies_are_ready_together(site):
    """The second batch is refused while the first is still being written. Each stream has a new
    connection, on which no other traffic would carry a withheld reply out."""
    wrong = pb.IngestRequest(site=site.name, columns={"objects": ["tag"], "x": [1, 2], "y": [1]})
    for stream in range(20):
        batch = pb.IngestRequest(site=site.name)
        for tag in range(500):
            batch.fixes.add(object=str(tag), x=1, y=1).time.FromSeconds(1_700_000_000 + stream)
        with grpc.insecure_channel(site.server.address, CHANNEL_OPTIONS) as channel:
            acks = Stub(channel).Ingest(iter([batch, wrong]), timeout=10)
            assert next(acks).receipt.accepted == 500
            with refused("INVALID_ARGUMENT", "columns"):
                next(acks)
