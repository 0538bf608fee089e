"""Heads are the reference's, whether asked for, counted by a watch, or listed in its snapshot."""

import time
from bisect import bisect
from collections import Counter
from itertools import groupby
from statistics import median

import pytest
import shapely

from harness import Site, ms, pb, refused, span, stamp
from harness.noisy import NoisyWorld
from harness.tokens import Bearing, section, write_private
from harness.twin import Twin, assert_same, options_field, plain
from harness.watcher import Watcher, in_order
from harness.world import World
from reference import DAY, HOUR, MINUTE, SECOND, Cell, Fix, Label, Options, Window, spatial
from reference.heads import heads, place_of_head

BELL = Cell("bell", shapely.box(0, 0, 2, 2), ("roof",), category="bell")
ROOMS = [Cell(id, shapely.box(10 * i, 0, 10 * i + 10, 10)) for i, id in enumerate("abc")]
# So that nobody falls silent while a test runs, however slowly.
PATIENT = (("max_gap", 30 * DAY),)


def now():
    return int(time.time() * 1000)


def view_for_heads(twin, options):
    settings = {"delay": min(twin.view(options).settings.delay, MINUTE)} | dict(options.settings)
    return twin.view(options._replace(settings=tuple(settings.items())))


def check_counts(twin, world, options, count):
    rng, view, most = world.rng, view_for_heads(twin, options), 0
    for _ in range(count):
        at = rng.choice([world.some_time(), rng.choice(world.fixes).time + view.settings.max_gap])
        cells = [p.name for p in rng.sample(view.places, min(len(view.places), rng.choice([0, 2])))]
        fields = {"at": stamp(at), "cells": cells, "options": options_field(options)}
        got = twin.site.items("PresenceQuery", "counts", count=True, page_size=40, **fields)
        assert_same([plain(row) for row in got], heads(view, at, cells))
        most = max(most, sum(row.heads for row in got))
    return most


@pytest.mark.parametrize("kind", [World, NoisyWorld])
def test_counts_at_an_instant(each_server, name, rng, kind):
    world, twin = kind(rng), Twin(each_server, name)
    twin.plan(world.cells)
    if kind is NoisyWorld:
        twin.settings(accuracy=None)
    for part in world.parts(5):
        twin.ingest(part)
        if rng.random() < 0.6:
            twin.site.compact()
    assert check_counts(twin, world, Options(), 12) > 1
    for _ in range(4):
        check_counts(twin, world, world.some_options(), 4)

    twin.plan(world.refit(), since=world.fixes[len(world.fixes) // 2].time)
    twin.label(Label(world.objects[0], "role", "staff", Window(world.some_time())))
    twin.erase(world.objects[1:2])
    twin.erase_window(Window(at := world.some_time(), at + 20 * MINUTE))
    assert check_counts(twin, world, Options(without=("role=staff",)), 12) > 0


@pytest.mark.parametrize("error", [0, 1])
def test_a_still_device_is_counted_from_its_last_hours(server, name, rng, error):
    twin, end = Twin(server, name), 1_700_000_000_000
    twin.plan(ROOMS)
    twin.settings(accuracy=None)
    for who, x, wait in ("printer", 5, MINUTE), ("by a wall", 19, 7 * MINUTE):
        times = range(end - 2 * DAY, end, wait)
        twin.ingest([Fix(who, time, "1", x + rng.gauss(0, error), 5) for time in times])
    at = rng.randrange(end - DAY, end)
    want = heads(view_for_heads(twin, Options()), at)
    assert [row["heads"] for row in want] == [1, 1, 0]

    month = range(end - 32 * DAY, end - 2 * DAY, MINUTE)
    twin.site.ingest(Fix("printer", time, "1", 5 + rng.gauss(0, error), 5) for time in month)
    twin.site.compact()
    reply = twin.site.call("PresenceQuery", count=True, at=stamp(at), options={"explain": True})
    assert_same([plain(row) for row in reply.counts], want)
    assert reply.info.explanation.fixes_read < len(month) / 10


@pytest.mark.parametrize("error", [0, 0.4, 2])
def test_stored_whereabouts_spare_the_fixes(server, name, rng, error):
    """Three segments, cut in the middle of the tracks. Then late fixes make some of them wrong."""
    twin, start, fixes = Twin(server, name), 1_700_000_000_000, []
    twin.plan(ROOMS)
    twin.settings(accuracy=None if error else 0)
    for who in "uv":
        x = 5.0
        for at in range(start, start + HOUR, 2 * SECOND):
            x = rng.uniform(-3, 33) if rng.random() < 0.01 else x
            fixes.append(Fix(who, at, "1", rng.gauss(x, error), rng.gauss(5, error)))
    late = [fix for fix in fixes if fix.object == "u" and 15 <= (fix.time - start) / MINUTE < 20]
    timely = sorted(set(fixes) - set(late), key=lambda fix: fix.time)
    for part in range(3):
        twin.ingest([fix for fix in timely if (fix.time - start) // (20 * MINUTE) == part])
        twin.site.compact()

    def fixes_read():
        read, view, for_heads = [], twin.view(), view_for_heads(twin, Options())
        for at in rng.sample(range(start, start + 70 * MINUTE), 7):
            fields = {"at": stamp(at), "options": {"explain": True}}
            counted = twin.site.call("PresenceQuery", count=True, **fields)
            listed = twin.site.call("PresenceQuery", **fields)
            assert_same([plain(row) for row in counted.counts], heads(for_heads, at))
            assert_same([plain(row) for row in listed.present], spatial.presence(view, at))
            read.append([reply.info.explanation.fixes_read for reply in (counted, listed)])
        return [median(column) for column in zip(*read, strict=True)]

    for_heads, for_presence = fixes_read()
    assert for_heads == 0 and for_presence <= 2 * 256
    twin.ingest(late)
    fixes_read()
    twin.site.compact()
    fixes_read()


def brought_to_now(fixes):
    shift = (now() - fixes[-1].time) // HOUR * HOUR
    return in_order(fix._replace(time=fix.time + shift) for fix in fixes)


class Bell:
    """Each ring puts one more head in its own cell, which shows that all before it was told."""

    def __init__(self, twin):
        self.twin, self.rings = twin, 0

    def ring(self):
        self.rings += 1
        name, at = f"~{self.rings}", now() - HOUR
        self.twin.ingest([Fix(name, at + n * 2 * MINUTE, "roof", 1, 1) for n in range(20)])
        return name


def assert_alike(twin, bell, options, counting, listing, resets):
    last = bell.ring()
    view = view_for_heads(twin, options)
    counting.until(lambda: counting.counts.get("bell") == bell.rings and last in counting.positions)
    listing.until(lambda: last in listing.places)
    rows = heads(view, now())
    asked = twin.site.call("PresenceQuery", count=True, options=options_field(options))
    assert_same([plain(row) for row in asked.counts], rows)
    want = Counter({row["cell"]: row["heads"] for row in rows})
    if resets is not None:
        # The events with which it catches up come before its new snapshot, and need not add up.
        listing.until(
            lambda: (
                listing.resets > resets
                and not listing.misfits
                and Counter(listing.places.values()) == want
            )
        )
    assert listing.misfits == []
    assert Counter(counting.counts) == want == Counter(listing.places.values())
    present = [row["fix"] for row in spatial.presence(view, now())]
    assert_same([plain(fix) for _, fix in sorted(counting.positions.items())], present)
    return want.total() - bell.rings


@pytest.mark.parametrize("kind", [World, NoisyWorld])
def test_watchers_agree_with_the_question(each_server, name, rng, kind):
    world, twin = kind(rng), Twin(each_server, name)
    twin.plan([*world.cells, BELL])
    if kind is NoisyWorld:
        twin.settings(accuracy=None)
    options = Options(PATIENT, without=("role=staff",), group_by=rng.choice(["", "category"]))
    bell, parts = Bell(twin), world.parts(9, brought_to_now(world.fixes))
    twin.ingest(parts[0])
    with (
        Watcher(twin.site, options, count=True, positions=True) as counting,
        Watcher(twin.site, options, snapshot=True) as listing,
    ):
        # Each with whether it brings a new snapshot.
        changes = [
            (twin.site.compact, False),
            (lambda: twin.label(Label(world.objects[0], "role", "staff")), False),
            (lambda: twin.erase(world.objects[1:3]), True),
            (lambda: twin.unlabel(Label(world.objects[0], "role", "")), False),
            (lambda: twin.plan([*world.cells[::2], BELL]), True),
            (lambda: twin.settings(jitter=20 * SECOND), True),
            (counting.resume, False),
            (listing.resume, True),
        ]
        listing.until(lambda: listing.resets)
        totals = [assert_alike(twin, bell, options, counting, listing, None)]
        for part, (change, resets) in zip(parts[1:], changes, strict=True):
            before = listing.resets if resets else None
            twin.ingest(part)
            change()
            totals.append(assert_alike(twin, bell, options, counting, listing, before))
    assert max(totals) > 2


def crossings(view, fixes, over):
    """From the heads after each instant at which there is a fix."""
    where: dict[str, int] = {}
    before: set[int] = set()
    found = []
    for at, then in groupby(fixes, lambda fix: fix.time):
        where |= {fix.object: place_of_head(view, fix.object, at) for fix in then}
        counts = Counter(where.values())
        after = {place for place, n in counts.items() if n > over and place >= 0}
        found += [
            (view.places[p].id, at, "over" if p in after else "clear", counts[p])
            for p in before ^ after
        ]
        before = after
    return sorted(found)


@pytest.mark.parametrize("away", ["never", "unfolded", "folded"])
def test_every_crossing_is_told_once(each_server, name, rng, away):
    world, twin = World(rng, crowd=14, steps=40), Twin(each_server, name)
    twin.plan([*world.cells, BELL])
    options, over = Options((*PATIENT, ("jitter", 10 * SECOND))), int(away == "never")
    walks = [f for f in world.fixes if f.object.count(":") + f.object.count("-") == 5]
    fixes = brought_to_now([f._replace(object=f.object.lower().replace("-", ":")) for f in walks])
    cuts = sorted(rng.sample(sorted({fix.time for fix in fixes})[1:], 3))
    parts = [list(part) for _, part in groupby(fixes, lambda fix: bisect(cuts, fix.time))]

    with Watcher(twin.site, options, over=over) as watcher:
        for part in parts:
            if away != "never":
                watcher.close()
            twin.ingest(part)
            if away == "folded":
                twin.site.compact()
            if away != "never":
                watcher.resume()
            want = crossings(
                twin.view(options), [f for f in fixes if f.time <= part[-1].time], over
            )
            watcher.until_told(len(want))
    got = [(e["cell"], e["time"], e["kind"], e["heads"]) for e in watcher.events]
    assert sorted(got) == want and len(want) > 6
    assert [event["number"] for event in watcher.events] == list(range(1, len(got) + 1))


def stand(room, names, at=None):
    return [Fix(name, at or now(), "1", 10 * "abc".index(room) + 5, 5) for name in names]


def test_silence_takes_heads_away(site):
    site.plan(ROOMS)
    options = Options((("max_gap", 3 * SECOND),))
    with (
        Watcher(site, options, count=True, positions=True) as counting,
        Watcher(site, options, over=1) as alarm,
        Watcher(site, options, snapshot=True) as listing,
    ):
        listing.until(lambda: listing.resets)
        while not alarm.events or counting.counts["a"] < 2:
            site.ingest(stand("a", ["ann", "bob"]))
            alarm.poll()
            counting.until(lambda: counting.resets)
            counting.poll()
        counting.until(lambda: counting.counts["a"] == 0 and not counting.positions)
        alarm.until(lambda: alarm.events[-1]["kind"] == "clear")
        listing.until(lambda: listing.events and not listing.places)
    assert listing.events[-1]["kind"] == "lost" and not listing.misfits


def test_a_load_of_old_fixes_makes_events_but_no_heads(site):
    site.plan(ROOMS)
    with Watcher(site, over=0) as alarm, Watcher(site) as following:
        site.ingest(stand("a", ["ann", "bob"], now() - DAY))
        following.until(lambda: len(following.events) == 2)
        with Watcher(site, snapshot=True) as listing:
            listing.until(lambda: listing.resets)
            site.ingest(stand("b", ["ann"]))
            listing.until(lambda: listing.places)
        alarm.until(lambda: alarm.events)
    assert [(e["kind"], e["cell"]) for e in alarm.events] == [("over", "b")]
    assert [(e["kind"], e["cell"]) for e in listing.events] == [("enter", "b")]


def test_retention_takes_heads_away(each_site):
    site = each_site
    site.plan(ROOMS)
    site.ingest(stand("a", ["old"], now() - 3 * DAY) + stand("b", ["new"]))
    options = Options(PATIENT)
    with Watcher(site, options, count=True, positions=True) as counting:
        counting.until(lambda: counting.counts.get("a") == 1)
        site.call("UpdateSite", config={"retention": span(2 * DAY)})
        counting.until(lambda: counting.counts["a"] == 0 and list(counting.positions) == ["new"])
    reply = site.call("PresenceQuery", count=True, options=options_field(options))
    assert [row.heads for row in reply.counts] == [0, 1, 0]


def test_a_layer_has_heads_of_its_own(each_site):
    each_site.plan(ROOMS)
    each_site.plan([Cell("wing", shapely.box(0, 0, 20, 10))], layer="wings")
    each_site.ingest(stand("a", ["ann"]) + stand("c", ["cat"]))
    options = options_field(Options(PATIENT)) | {"layer": "wings"}
    with Watcher(each_site, options, snapshot=True) as listing:
        each_site.ingest(stand("b", ["bob"]))
        listing.until(lambda: listing.resets and len(listing.places) == 2)
        assert listing.places == {"ann": "wing", "bob": "wing"}
        rows = each_site.server.table(
            "presence", each_site.name, "--count", "--layer", "wings", "--max-gap", "1d"
        )
        assert rows == [{"cell": "wing", "name": "", "heads": "2"}]

        each_site.plan([Cell("east", shapely.box(10, 0, 30, 10))], layer="wings")
        listing.until(lambda: listing.places == {"bob": "east", "cat": "east"})
        each_site.call("RemovePlan", layer="wings", all=True)
        with refused("NOT_FOUND", "wings"):
            listing.until(lambda: False)


@pytest.fixture
def guarded(start_server, tmp_path):
    sections = [
        section("root", "admin, ingest, individual"),
        section("screen", "aggregate"),
        section("public", "aggregate", extra="min-objects = 3"),
    ]
    server = start_server("--tokens", write_private(tmp_path / "tokens", "".join(sections)))
    server.stub = Bearing(server, "root")
    site = Site(server, "mall")
    site.plan(ROOMS)
    return site


def test_an_aggregate_token_gets_heads_and_no_ids(guarded):
    screen, public = (Bearing(guarded.server, name) for name in ("screen", "public"))
    guarded.ingest(stand("a", ["secret"]))
    for fields in {}, {"snapshot": True}, {"count": True, "positions": True}:
        with refused("PERMISSION_DENIED", "individual"):
            next(screen.Watch(pb.WatchRequest(site="mall", **fields)))
    with refused("PERMISSION_DENIED", "individual"):
        screen.PresenceQuery(pb.PresenceQueryRequest(site="mall"))
    with refused("PERMISSION_DENIED", "at least 2"):
        next(public.Watch(pb.WatchRequest(site="mall", over=1)))
    with refused("PERMISSION_DENIED", "label"):
        next(public.Watch(pb.WatchRequest(site="mall", count=True, options={"only": ["a=b"]})))
    with Watcher(guarded, Options(PATIENT), stub=screen, count=True, over=0) as watcher:
        watcher.until(lambda: watcher.counts.get("a") == 1 and watcher.events)
    assert not any(b"secret" in reply.SerializeToString() for reply in watcher.replies)


def test_too_few_heads_look_like_none(guarded):
    public, options = Bearing(guarded.server, "public"), Options((*PATIENT, ("jitter", 0)))

    def asked():
        request = pb.PresenceQueryRequest(site="mall", count=True, options=options_field(options))
        return [(row.heads, row.suppressed) for row in public.PresenceQuery(request).counts]

    with (
        Watcher(guarded, options, stub=public, count=True, over=2) as watcher,
        Watcher(guarded, options, count=True) as witness,
    ):
        watcher.until(lambda: watcher.resets)
        nobody, told = asked(), len(watcher.replies)
        for room in "abc":
            guarded.ingest(stand(room, ["ann", "bob"]))
            witness.until_counted(room, 2)
            assert asked() == nobody == [(0, True)] * 3
        guarded.ingest(stand("c", ["cat"]))
        watcher.until(lambda: watcher.counts["c"] == 3)
        assert asked() == [(0, True), (0, True), (3, False)]

        # Nothing but keep-alives came while they were too few, and no token tells of them.
        news = [r for r in watcher.replies[told:] if r.counts or r.events]
        assert [(c.cell, c.heads) for r in news for c in r.counts] == [("c", 3)]
        elapsed = ms(watcher.replies[-1].time) - ms(watcher.replies[0].time)
        assert len(watcher.replies[told:]) - len(news) <= elapsed // (19 * SECOND)
        assert not any(r.HasField("newest_fix") for r in watcher.replies)
        assert {r.resume_token[2] for r in watcher.replies} == {0}, "the journal's slot"
        assert witness.replies[-1].resume_token[2] and witness.replies[-1].HasField("newest_fix")

        # Nor does it matter whether a slot that is put in the token exists.
        for slot in 1, 127:
            token = watcher.request.resume_token
            Watcher(
                guarded,
                options,
                public,
                count=True,
                resume_token=token[:2] + bytes([slot]) + token[3:],
            ).close()

        # A crossing while it is away is told when it resumes.
        watcher.close()
        guarded.ingest(stand("a", ["cat"], now() + 1))
        watcher.resume()
        watcher.until(lambda: len(watcher.events) == 2)
    crossed = [(e["kind"], e["heads"], e["suppressed"]) for e in watcher.events]
    assert crossed == [("over", 3, False), ("clear", 0, True)]
