"""Boxes, shapes, nearest neighbours and presence equal a scan of every fix."""

import time

import pytest
import shapely

from harness import fixes_of, ms, pb, refused, stamp, window
from harness.noisy import NoisyWorld
from harness.site import polygons
from harness.twin import Twin, assert_same, options_field, plain
from harness.world import FLOOR_CODE, LABELS, SIDE_M, World
from reference import DAY, HOUR, MINUTE, SECOND, Cell, Fix, Label, Options, Window, spatial

START = 1_700_000_000_000
YEAR = 365 * DAY


def ask(twin, method, during, options, **fields):
    """Returns the pages of the answer, and the view and window in which to check it."""
    options = options or Options()
    view = twin.view(options)
    pages = twin.site.pages(
        method, window=window(*during), options=options_field(options), **fields
    )
    return list(pages), view, view.window(*during)


def place_fields(place):
    fields = {"floor": place.get("floor", "")}
    if "box" in place:
        fields["box"] = dict(zip(("x0", "y0", "x1", "y1"), place["box"], strict=True))
    return fields | {
        "polygons": [p for shape in place.get("polygons", ()) for p in polygons(shape)]
    }


def squares_of(pages):
    grids = (page.grid for page in pages)
    return [square for g in grids for square in zip(g.row, g.column, g.fixes, strict=True)]


def check_within(twin, during=(None, None), options=None, grid=1.0, pages=1, **place):
    """Checks the counts, the squares and the listing. Returns the number of fixes."""
    fields = place_fields(place)
    [reply], view, span = ask(twin, "WithinQuery", during, options, **fields)
    counts = spatial.within(view, span, **place)
    assert {"fixes": reply.fixes, "objects": reply.objects} == counts, (during, options, place)

    squares = spatial.within_squares(view, span, grid, **place)
    size = len(squares) // pages + 1
    replies, *_ = ask(twin, "WithinQuery", during, options, grid=grid, page_size=size, **fields)
    assert_same(squares_of(replies), squares)
    assert all(r.fixes == reply.fixes and len(r.grid.row) <= size for r in replies)

    size = reply.fixes // pages + 1
    replies, *_ = ask(twin, "WithinQuery", during, options, list=True, page_size=size, **fields)
    listed = [fix for r in replies for fix in fixes_of(r.list)]
    assert_same(listed, spatial.within_fixes(view, span, **place))
    return reply.fixes


def check_near(twin, point, during=(None, None), options=None, **fields):
    sent = {"x": point[0], "y": point[1]}
    [reply], view, span = ask(twin, "NearQuery", during, options, point=sent, **fields)
    got, want = [plain(n) for n in reply.neighbours], spatial.near(view, span, point, **fields)
    assert_same([n["fix"] for n in got], [n["fix"] for n in want])
    assert [n["distance_m"] for n in got] == pytest.approx([n["distance_m"] for n in want], 1e-7)
    return got


def check_presence(twin, at, options=None, cells=(), page_size=0):
    options = options or Options()
    fields = {"options": options_field(options), "cells": cells, "page_size": page_size}
    got = [plain(p) for p in twin.site.items("PresenceQuery", "present", at=stamp(at), **fields)]
    assert_same(got, spatial.presence(twin.view(options), at, cells))
    return got


def some_window(rng, view, some_time):
    while True:
        bounds = sorted([some_time(), some_time()])
        during = [None if rng.random() < 0.3 else bound for bound in bounds]
        if view.window(*during).start < view.window(*during).end:
            return during


def examine_indoors(world, twin, rounds=4, options=None):
    rng, found = world.rng, 0

    def spot():
        return tuple(rng.randint(-1, SIDE_M) + rng.choice([0, 0, 0.5, 0.001]) for _ in "xy")

    for _ in range(rounds):
        chosen = options or world.some_options()
        view = twin.view(chosen)
        during = some_window(rng, view, world.some_time)
        floor = rng.choice(["", "", "", "F1", "b1", FLOOR_CODE, "roof"])
        scribble = shapely.Polygon([spot() for _ in range(rng.randint(4, 7))])
        shapes = [scribble, *shapely.get_parts(rng.choice(world.cells).shape)]
        box = shapely.MultiPoint([spot(), spot()]).bounds
        for place in {"box": box}, {"polygons": shapes}, {}:
            how = {"grid": rng.choice([0.001, 0.5, 7, 100]), "pages": rng.choice([1, 4])}
            found += check_within(twin, during, chosen, floor=floor, **how, **place)
        for objects in False, True:
            k = rng.choice([1, 3, 10, 200])
            check_near(twin, spot(), during, chosen, k=k, floor=floor, objects=objects)
        fix = rng.choice(world.fixes)
        at = fix.time + rng.choice(
            [0, -1, MINUTE, view.settings.max_gap, view.settings.max_gap + 1]
        )
        check_presence(twin, at, chosen, page_size=rng.choice([0, 2]))
        check_presence(twin, at, chosen, [place.name for place in view.places[::2]])
    return found


@pytest.mark.parametrize("order", ["in-order", "shuffled-with-repeats"])
def test_random_worlds(each_server, name, rng, order):
    world = World(rng, crowd=25, steps=600)
    twin = Twin(each_server, name)
    twin.plan(world.cells)
    fixes = world.fixes
    if order != "in-order":
        fixes = rng.sample(fixes, len(fixes)) + rng.choices(fixes, k=len(fixes) // 3)
    first, second, third = world.parts(3, fixes)
    twin.ingest(first)
    found = examine_indoors(world, twin, 2)
    for part in second, third:
        twin.site.compact()
        twin.ingest(part)
    found += examine_indoors(world, twin)
    twin.site.compact(merge=True)
    assert found + examine_indoors(world, twin) > 0


def test_labels_erasure_retention_and_a_new_plan(server, name, rng):
    now = int(time.time()) * SECOND
    cutoff = (now // DAY - 10) * DAY
    world = World(rng, start=cutoff - 2 * DAY)
    world.fixes = [f for f in world.fixes if not cutoff - SECOND <= f.time < cutoff + 5 * MINUTE]
    twin = Twin(server, name)
    twin.plan(world.cells)
    for part in world.parts(3, world.fixes + world.fixes[::5]):
        twin.site.compact()
        twin.ingest(part)
    for who in world.objects[::2]:
        twin.label(Label(who, *LABELS[0].partition("=")[::2], Window(world.some_time())))
    examine_indoors(world, twin, 3, Options(only=LABELS[:1]))
    examine_indoors(world, twin, 3, Options(without=LABELS[:1]))
    twin.erase(["still", *world.objects[:3]])
    twin.erase_window(Window(cutoff + DAY - HOUR, cutoff + DAY + MINUTE))
    twin.ingest(world.fixes[::7])
    twin.retain(now - cutoff, now)
    twin.plan(world.refit(), since=cutoff + HOUR)
    twin.alias(FLOOR_CODE, "B1")
    examine_indoors(world, twin, 6)


@pytest.mark.parametrize("coordinates", ["metres", "lonlat"])
def test_presence_has_the_placed_cell(each_server, name, rng, coordinates):
    world, twin = NoisyWorld(rng, coordinates), Twin(each_server, name, coordinates)
    twin.plan(world.cells)
    twin.settings(accuracy=None)
    for part in world.parts(3, world.fixes + world.repeats):
        twin.site.compact()
        twin.ingest(part)
    rows = []
    for options in Options(), Options(), world.some_options(), world.some_options():
        for fix in rng.sample(world.fixes, 4):
            rows += check_presence(twin, fix.time + rng.choice([0, 1, MINUTE]), options)
    assert any(row["placed_cell"] != row["fix"]["cell"] for row in rows)
    assert any(row["fix"]["accuracy_m"] for row in check_near(twin, world.repeats[0][3:5], k=2000))


def test_the_globe(each_server, name, rng):
    """Fixes crowd at the date line and the poles, over thirty years, and most have no object."""

    def somewhere():
        lon = rng.choice([180, -180, 179.9, -179.9, 0, 2.35]) + rng.choice([0, rng.gauss(0, 2)])
        lat = rng.choice([90, -90, 89.5, 0, 48.85, -17]) + rng.choice([0, rng.gauss(0, 2)])
        return round(max(-180, min(180, lon)), 7), round(max(-90, min(90, lat)), 7)

    def sometime():
        return START - rng.randrange(30 * YEAR)

    twin = Twin(each_server, name, "lonlat")
    twin.plan([Cell("fiji", shapely.box(177, -19, 180, -16), ("",), "Fiji")])
    for size in 20_000, 6000, 2000:
        twin.site.compact()
        who = ["", "", "", "tern", "ship", "buoy"]
        twin.ingest([Fix(rng.choice(who), sometime(), "", *somewhere()) for _ in range(size)])

    view = twin.view()
    assert check_within(twin, box=(-180, -90, 180, 90), grid=45) == len(view.fixes)
    for box in (179, -20, -179, 1), (180, -90, -180, 90), (180, -90, 180, 90), (-180, 90, 180, 90):
        assert check_within(twin, box=box, grid=0.25) > 0
    assert check_within(twin, (START - YEAR, None), box=(2.36, -90, 2.34, -89), grid=10) > 0
    cap = shapely.Polygon([(-180, 88), (0, 89.6), (180, 88), (180, 90), (-180, 90)])
    assert check_within(twin, (None, START - YEAR), polygons=[cap], pages=3) > 0
    for point in (180, -17), (-180, 0.3), (-179.95, 49), (77, 90), (-100, -89.9), (-90, -45):
        check_near(twin, point, k=40)
        check_near(twin, point, some_window(rng, view, sometime), objects=True)
    for _ in range(6):
        (x0, y0), (x1, y1) = somewhere(), somewhere()
        during = some_window(rng, view, sometime)
        check_within(twin, during, box=(x0, min(y0, y1), x1, max(y0, y1)), grid=3, pages=2)
        check_near(twin, somewhere(), during, k=rng.choice([1, 500]))
    assert check_presence(twin, START, Options((("max_gap", YEAR),)))


def test_a_crowd_at_one_point_and_instant(each_server, name):
    crowd = [Fix(f"{i:06}", START, "", 5, 5) for i in range(100_000)]
    twin = Twin(each_server, name)
    twin.ingest([*crowd, Fix("apart", START, "", 5.001, 5)])
    twin.site.compact()
    twin.ingest(crowd[::100])
    reply = twin.site.call("WithinQuery", box={"x0": 5, "y0": 5, "x1": 5, "y1": 5}, grid=1)
    assert (reply.fixes, reply.objects, squares_of([reply])) == (10**5, 10**5, [(5, 5, 10**5)])
    nearest = check_near(twin, (6, 5), k=3)
    assert [n["fix"]["object"] for n in nearest] == ["apart", "000000", "000001"]

    def present():
        return list(twin.site.pages("PresenceQuery", at=stamp(START), options={"explain": True}))

    assert sum(len(page.present) for page in present()) == 100_001
    explained = [page.info.explanation for page in present()]
    assert not any(e.blocks_fetched for e in explained)


def test_more_repeats_than_are_compared_at_once(site):
    count, columns = 400_000, pb.FixColumns(objects=["tag"])
    columns.x.extend(range(count))
    columns.y.extend([0] * count)
    columns.time_delta_ms.extend([1] * count)
    for first in 0, count, count // 2, 0:
        columns.time_delta_ms[0] = START + first
        site.call("IngestBatch", columns=columns)
    reply = site.call("WithinQuery", grid=100)
    assert squares_of([reply]) == [(0, column, 3 * count // 4) for column in range(4)]


def test_only_the_blocks_that_matter_are_read(site, rng):
    def spot():
        return rng.uniform(0, 500), rng.uniform(0, 500)

    site.ingest([Fix(f"o{i % 50}", START + i, "", *spot()) for i in range(150_000)])
    site.compact()
    how = {"options": {"explain": True}}
    whole = site.call("WithinQuery", **how).info.explanation
    box = site.call("WithinQuery", box={"x0": 20, "y0": 20, "x1": 40, "y1": 40}, **how)
    near = site.call("NearQuery", point={"x": 30, "y": 30}, **how)
    assert (whole.segments, whole.fixes_read, whole.fixes_returned) == (1, 150_000, 150_000)
    assert box.info.explanation.fixes_returned == box.fixes > 0
    assert near.info.explanation.fixes_returned == len(near.neighbours) == 10
    assert max(box.info.explanation.bytes, near.info.explanation.bytes) < whole.bytes / 5


def test_presence_now_keeps_its_instant_across_pages(site):
    now = int(time.time() * SECOND)
    site.plan([Cell("ward", shapely.box(0, 0, 5, 5), ("1",), "Ward")])
    site.ingest(
        [
            Fix("just in", now - SECOND, "1", 1, 1),
            Fix("left", now - 2 * MINUTE, "1", 1, 1),
            Fix("left", now - MINUTE, "1", 9, 9),
            Fix("silent", now - HOUR, "1", 1, 1),
            Fix("still", now - 5 * MINUTE, "1", 2, 2),
            Fix("still", now + HOUR, "1", 9, 9),
        ]
    )
    pages = list(site.pages("PresenceQuery", cells=["Ward"], page_size=1))
    assert [p.fix.object for page in pages for p in page.present] == ["just in", "still"]
    [at] = {ms(page.at) for page in pages}
    assert now <= at < now + MINUTE


def test_an_empty_site(site):
    assert site.call("WithinQuery", grid=1).fixes == 0
    assert not site.call("WithinQuery", list=True).list.x
    assert not site.call("NearQuery", point={"x": 1}).neighbours
    assert not site.call("PresenceQuery").present


def outline(*xy):
    return {"polygons": [{"rings": [{"xy": xy}]}]}


@pytest.mark.parametrize(
    ("method", "fields", "words"),
    [
        ("WithinQuery", {"box": {"x0": 2, "x1": 1}}, "box: x0 is above x1"),
        ("WithinQuery", {"box": {"y0": 2, "y1": 1}}, "box: y0 is above y1"),
        ("WithinQuery", {"box": {"x1": 3e6}}, "2,000 km"),
        ("WithinQuery", {"box": {"x1": 1}} | outline(0, 0, 1, 0, 0, 1), "not both"),
        ("WithinQuery", outline(0, 0, 1, 1, 2, 2), "polygons: the shape has no area"),
        ("WithinQuery", {"polygons": [{}]}, "polygons: the shape has no area"),
        ("WithinQuery", outline(*range(200_002)), "more than 100000 vertices"),
        ("WithinQuery", outline(*(i * i % 9973 for i in range(9000))), "too tangled"),
        ("WithinQuery", {"grid": 0.0001}, "grid: it must be from 1 mm"),
        ("WithinQuery", {"grid": float("nan")}, "grid: it must be"),
        ("WithinQuery", {"grid": 1, "list": True}, "not both"),
        ("NearQuery", {}, "point: it is missing"),
        ("NearQuery", {"point": {"x": float("inf")}}, "point: inf, 0 is not a position"),
        ("NearQuery", {"point": {"x": 1}, "k": 10_001}, "k: the limit is 10000"),
    ],
)
def test_refusals(site, method, fields, words):
    with refused("INVALID_ARGUMENT", words):
        site.call(method, **fields)
