"""What the handlers add to the layers below: checks of fields, receipts, paging and ids."""

import math
import time
from collections.abc import Callable

import pytest
import shapely

from harness import BUILD, Site, columns, fixes_of, ms, pb, refused, run, span, stamp, window
from reference import DAY, Cell, Fix

T0 = 1_700_000_000_000
SHOP = Cell("shop", shapely.box(0, 0, 10, 10))


def fix(**changes):
    fields = {"object": "ann", "time": stamp(T0), "floor": "1", "x": 5, "y": 5} | changes
    return pb.Fix(**fields)


def stored(site):
    pages = site.pages("RangeQuery", list="LISTING_FIXES")
    return [found for page in pages for found in fixes_of(page.fixes)]


def test_each_fix_is_judged_alone(site):
    site.plan([SHOP])
    cases = [
        (fix(x=0, y=0), None),
        (fix(time=None), "NO_TIME"),
        (fix(time={"nanos": -1}), "NO_TIME"),
        (fix(y=None), "NO_POSITION"),
        (fix(x=math.nan), "NO_POSITION"),
        (fix(time=stamp(-(2**43))), "TOO_EARLY"),
        (fix(time=stamp(int(time.time() * 1000) + 2 * DAY)), "TOO_LATE"),
        (fix(x=2_000_001), "OUT_OF_BOUNDS"),
        (fix(object="a" * 256), "NAME_TOO_LONG"),
        (fix(object="ann\0x"), "BAD_TEXT"),
        (fix(cell="nowhere"), "UNKNOWN_CELL"),
        (fix(object="bob", cell="shop", x=None, y=None), None),
        (fix(object="cy", floor="9"), None),
    ]
    receipt = site.call("IngestBatch", fixes=[sent for sent, _ in cases]).receipt
    reasons = map(pb.RejectReason.Name, receipt.rejected_reason)
    assert dict(zip(receipt.rejected_index, reasons, strict=True)) == {
        i: f"REJECT_REASON_{reason}" for i, (_, reason) in enumerate(cases) if reason
    }
    assert (receipt.accepted, receipt.outside, receipt.unknown_floor) == (3, 1, 1)
    assert [(found.object, found.time, cell) for found, cell in stored(site)] == [
        ("ann", T0, "shop"),
        ("bob", T0, "shop"),
        ("cy", T0, ""),
    ]


TWO = {"time_delta_ms": [T0, 1], "x": [1, 2], "y": [1, 2]}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"y": [1]}, "y has 1 entries"),
        ({"x": [], "y": []}, "x has 0 entries"),
        ({"time_delta_ms": []}, "time_delta_ms has 0"),
        ({"objects": ["a", "b"]}, "object_index has 0"),
        ({"floors": ["a", "b"]}, "floor_index has 0"),
        ({"cells": ["shop"], "cell_index": [1, 0], "x": [], "y": []}, "x has 0"),
        ({"objects": ["a"], "object_index": [0, 1]}, "object"),
        ({"cell_index": [0, 1]}, "cell"),
    ],
)
def test_columns_must_agree(site, changes, cause):
    with refused("INVALID_ARGUMENT", cause):
        site.call("IngestBatch", columns=TWO | changes)
    assert not stored(site)


def test_columns_of_cells_alone(site):
    site.plan([SHOP])
    site.call("IngestBatch", columns={"time_delta_ms": [T0], "cells": ["shop"], "cell_index": [1]})
    assert [cell for _, cell in stored(site)] == ["shop"]


@pytest.mark.threads
def test_stream_acknowledges_in_order(server, name):
    """Batches alternate between two sites, and one that is wrong ends the stream at its place."""
    sites = [Site(server, name + suffix) for suffix in "ab"]
    batches = [
        pb.IngestRequest(
            site=sites[i % 2].name, batch_id=i, columns=columns([Fix("a", T0 + i, "", 0, 0)])
        )
        for i in range(600)
    ]
    batches[500].site = "nowhere"
    acknowledged: list[int] = []
    with refused("NOT_FOUND", "nowhere"):
        acknowledged.extend(reply.batch_id for reply in server.stub.Ingest(iter(batches)))
    assert acknowledged == list(range(500))
    assert [len(stored(site)) for site in sites] == [250, 250]
    assert not list(server.stub.Ingest(iter([])))


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"window": window(5, 5)}, "window"),
        ({"window": {"end": {"seconds": 2**60}}}, "window: end"),
        ({"every": span(0)}, "every"),
        ({"every": span(-1)}, "every"),
        ({"every": span(1), "calendar": "CALENDAR_UNIT_DAY"}, "not both"),
        ({"hours": {"close": span(DAY + 1)}}, "hours"),
        ({"objects": ["ann"]}, "needs list"),
        ({"passing_distance_m": math.nan}, "passing_distance_m"),
        ({"visit_length_bounds": [span(2), span(1)]}, "ascend"),
        ({"options": {"settings": {"jitter": {"seconds": 2**62}}}}, "settings: jitter"),
    ],
)
def test_error_names_the_field(site, fields, cause):
    with refused("INVALID_ARGUMENT", cause):
        site.call("RangeQuery", **fields)


def test_times_before_1970(site):
    site.call("IngestBatch", fixes=[fix(time={"seconds": -2, "nanos": 999_999_999})])
    bounds = site.call("RangeQuery").info.window
    assert (bounds.begin, bounds.end) == (stamp(-1001), stamp(-1000))


def test_replies_stay_under_the_limit(site):
    """A client with gRPC's default limit of 4 MiB gets everything, however long the names."""
    count = 2500
    site.plan(
        Cell(f"{i:04}", shapely.box(i, 0, i + 1, 1), name="n" * 2000 + str(i)) for i in range(count)
    )
    site.ingest(Fix("ann", T0 + DAY * i // 24, "1", i + 0.5, 0.5) for i in range(count))
    cases: list[tuple[str, dict, Callable]] = [
        ("ListCells", {}, lambda page: len(page.cells)),
        ("RangeQuery", {}, lambda page: len(page.rows)),
        ("TrajectoryQuery", {"object": "ann"}, lambda page: len(page.stops)),
        ("TrajectoryQuery", {"object": "ann", "fixes": True}, lambda page: len(page.fixes.x)),
    ]
    for method, fields, size in cases:
        sizes = [size(page) for page in site.pages(method, **fields)]
        assert len(sizes) > 1 and sum(sizes) == count, method


def test_site_configuration(server, name):
    config = {"zone": "Asia/Tokyo", "floor_aliases": {"20040": "F4", "x": "F1"}}
    config |= {"group_settings": {"site": {"max_gap": span(DAY)}}}
    assert server.call("UpdateSite", site=name, config=config, create=True).created
    with refused("ALREADY_EXISTS"):
        server.call("CreateSite", site=name)

    change = {"settings": {"jitter": span(0)}, "floor_aliases": {"x": ""}}
    reply = server.call("UpdateSite", site=name, config=change, create=True)
    now = reply.site.config
    assert not reply.created and reply.site == server.call("GetSite", site=name).site
    assert (now.zone, dict(now.floor_aliases)) == ("Asia/Tokyo", {"20040": "F4"})
    assert (ms(now.settings.jitter), ms(now.settings.min_dwell)) == (0, 60_000)
    assert now.group_settings["site"] == pb.Settings(max_gap=span(DAY))
    listed = [s.name for page in server.pages("ListSites", page_size=2) for s in page.sites]
    assert listed == sorted(set(listed)) and name in listed

    server.call("DeleteSite", site=name)
    with refused("NOT_FOUND", name):
        server.call("UpdateSite", site=name)


def test_cells_come_back(site):
    ring = shapely.box(0, 0, 10, 10) - shapely.box(4, 4, 6, 6)
    shape = shapely.MultiPolygon([ring, shapely.box(20, 0, 21, 1)])
    site.plan([Cell("a", shape, ("1", "2"), tags=("k=v",)), SHOP])
    site.plan([SHOP], since=T0)
    assert [cell.id for cell in site.items("ListCells", "cells")] == ["shop"]

    first, _ = site.items("ListCells", "cells", at=stamp(T0 - 1), geometry=True, page_size=1)
    parts = [[zip(r.xy[::2], r.xy[1::2], strict=True) for r in p.rings] for p in first.polygons]
    assert shape.equals(shapely.MultiPolygon([(list(p[0]), [*map(list, p[1:])]) for p in parts]))
    assert (first.floors, first.tags, first.area_m2) == (["1", "2"], ["k=v"], 2 * 97)


def test_labels_are_paged(site):
    labels = [
        pb.Label(object=who, key=key, value="v", window=window(T0) if key == "b" else None)
        for who in ["ann", "bob"]
        for key in "abc"
    ]
    site.call("SetLabels", labels=labels[::-1])
    assert site.items("ListLabels", "labels", page_size=2) == labels
    site.call("RemoveLabels", labels=labels[:1])
    assert site.items("ListLabels", "labels", page_size=1, object="ann") == labels[1:3]


@pytest.mark.parametrize("pseudonyms", [False, True])
def test_ids_are_resolved_everywhere(start_server, tmp_path, pseudonyms):
    key = tmp_path / "key"
    key.touch(0o600)
    key.write_text("k" * 32)
    server = start_server("--pseudonym-key", key)
    site = Site(server, "mall", pseudonyms=pseudonyms)
    site.plan([SHOP])
    sent, asked = "AA:BB:CC:DD:EE:FF", "aa-bb-cc-dd-ee-FF"
    site.ingest(Fix(who, T0 + 60_000 * i, "1", 5, 5) for who in [sent, "bob"] for i in range(3))
    site.call("SetLabels", labels=[{"object": sent, "key": "role"}])

    [stop] = site.call("TrajectoryQuery", object=asked).stops
    assert (stop.object == "aa:bb:cc:dd:ee:ff") != pseudonyms
    assert site.call("RangeQuery", list="LISTING_STOPS", objects=[asked]).stops == [stop]
    assert len(site.call("ContactsQuery", object=asked).contacts) == 1
    own, other = (site.call("ProfileQuery", object=who) for who in (asked, "bob"))
    assert own.info.object == stop.object
    other.info.object = stop.object
    assert own == other
    assert site.call("ListLabels", object=asked).labels[0].object == stop.object

    key.write_text("k" * 32 + "\r\n")
    server.restart()
    assert site.call("TrajectoryQuery", object=asked).stops == [stop]
    server.stop()
    if pseudonyms:
        key.write_text("x" * 32)
        done = run(BUILD / "scoiid", *server.command[1:], check=False)
        assert done.returncode == 1 and "key" in done.stderr
