"""Retention removes what is too old, says so, and is not misled by a wrong clock."""

import time
from pathlib import Path

import pytest

from harness import Site, columns, pb, span, wait_until
from harness.programs import STRICT
from reference import DAY, HOUR, SECOND, Fix

KEPT = 90 * DAY


def now():
    return int(time.time() * SECOND)


def wrong_clock(path):
    """The environment of a program whose time of day is off by what the file says, as in +366d."""
    [library] = Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1")
    return {
        "LD_PRELOAD": library,
        "FAKETIME_TIMESTAMP_FILE": path,
        "FAKETIME_NO_CACHE": 1,
        "FAKETIME_DONT_FAKE_MONOTONIC": 1,
        "ASAN_OPTIONS": STRICT["ASAN_OPTIONS"] + ":verify_asan_link_order=0",
    }


def set_clock(path, offset):
    path.with_suffix(".new").write_text(offset)
    path.with_suffix(".new").replace(path)


def holdings(site):
    return site.call("WithinQuery").fixes, len(site.items("ListLabels", "labels"))


@pytest.mark.parametrize("at_start", [True, False], ids=["from-the-start", "while-running"])
def test_a_clock_a_year_ahead_costs_nothing(
    start_server, new_store, store_kind, tmp_path, at_start
):
    clock = tmp_path / "clock"
    set_clock(clock, "+0")
    server = start_server(store=new_store(store_kind), env=wrong_clock(clock))
    site, last = Site(server, "mall", retention=span(KEPT)), now()
    site.call("SetLabels", labels=[{"object": "a0", "key": "name", "value": "Alice"}])
    for part in range(3):
        site.compact()
        site.ingest(Fix(f"a{i % 10}", last - i * HOUR - part, "1", 1, 1) for i in range(1000))

    if at_start:
        server.stop()
    set_clock(clock, "+366d")
    if at_start:
        server.start()
    wait_until(lambda: site.call("WithinQuery").fixes == 0)
    site.compact(merge=True)
    set_clock(clock, "+0")
    wait_until(lambda: holdings(site) == (3000, 1), timeout=10)
    server.restart()
    assert holdings(site) == (3000, 1)


def test_a_wrong_clock_empties_no_backup_and_a_longer_retention_deletes_nothing(
    start_server, tmp_path
):
    """The server never reads the right time, as when a store of format 1 is first opened."""
    clock, backup = tmp_path / "clock", tmp_path / "mall.scoii"
    set_clock(clock, "+366d")
    server = start_server(env=wrong_clock(clock))
    site = Site(server, "mall", retention=span(KEPT))
    site.ingest(Fix("ann", now() + 366 * DAY - KEPT + 5 * SECOND + i, "1", 1, 1) for i in range(9))
    wait_until(lambda: site.call("WithinQuery").fixes == 0, timeout=30)

    server.scoii("backup", "mall", backup)
    server.scoii("restore", "copy", backup)
    for name in "mall", "copy":
        server.scoii("site", name, "--retention", "forever")
        assert server.stub.WithinQuery(pb.WithinQueryRequest(site=name)).fixes == 9


def test_a_backfill_older_than_the_retention_is_rejected(each_server, name):
    site = Site(each_server, name, retention=span(KEPT))
    fixes = [Fix("ann", now() - age, "1", 1, 1) for age in (KEPT + HOUR, KEPT - HOUR)]
    receipt = site.call("IngestBatch", columns=columns(fixes)).receipt
    assert (receipt.accepted, list(receipt.rejected_index)) == (1, [0])
    assert list(receipt.rejected_reason) == [pb.REJECT_REASON_EXPIRED]
    assert site.call("WithinQuery").fixes == 1


def test_a_label_goes_once_it_is_old_and_its_object_has_no_fix(each_site):
    def labelled():
        return {label.object for label in each_site.items("ListLabels", "labels")}

    each_site.ingest([Fix("gone", now() - DAY, "1", 1, 1), Fix("here", now() + HOUR, "1", 1, 1)])
    labels = [{"object": who, "key": "name", "value": "Alice"} for who in ("gone", "here", "never")]
    each_site.call("SetLabels", labels=labels)
    each_site.call("UpdateSite", config={"retention": span(HOUR)})
    assert labelled() == {"gone", "here", "never"}, "they are newer than the retention"
    each_site.call("UpdateSite", config={"retention": span(SECOND)})
    wait_until(lambda: labelled() == {"here"}, timeout=30)
    [warning] = each_site.call("RangeQuery", options={"only": ["name=Alic"]}).info.warnings
    assert "Alice" not in warning
