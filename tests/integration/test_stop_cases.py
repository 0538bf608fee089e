"""Stops in cases worked out by hand. Each checks the reference as well as the server."""

import pytest
import shapely

from harness import window
from harness.twin import Twin
from reference import DAY, HOUR, MINUTE, SECOND, Calendar, Cell, Fix, Options, milliseconds

T0 = milliseconds("2024-03-04T23:58Z")
PLAN = [
    Cell("a", shapely.box(0, 0, 10, 10), ("1",), "Room A", "shop"),
    Cell("b", shapely.box(10, 0, 20, 10), ("1",), "Room B", "shop"),
    Cell("hall", shapely.box(0, 0, 40, 20), ("1",), "Corridor", "walkway"),
    Cell("up", shapely.box(0, 0, 10, 10), ("2",), "Upstairs", "shop"),
]
SPOTS = {
    "a": ("1", 5, 5),
    "b": ("1", 15, 5),
    "hall": ("1", 5, 15),
    "up": ("2", 5, 5),
    "outside": ("1", 90, 90),
    "wall": ("1", 10, 5),
}
YEARS = 3 * 365 * 86400


def stay(spot, first, last):
    return [(second, spot) for second in range(first, last + 1, 2)]


def every_fifth(spot, seconds):
    return [(t, spot if t % 10 == 4 else "a") for t in range(0, seconds + 1, 2)]


# Fixes as (second, spot), and the stops that they make as (cell, begin, end, ended).
CASES = {
    "back to back": (
        stay("a", 0, 118) + stay("b", 120, 240) + stay("outside", 242, 400),
        [("a", 0, 120, "moved"), ("b", 120, 242, "moved")],
    ),
    "ends inside a stop": (
        stay("hall", 0, 98) + stay("a", 100, 300),
        [("hall", 0, 100, "moved"), ("a", 100, 300, "open")],
    ),
    "years of silence": (
        [(-YEARS, "a"), (0, "a")],
        [("a", -YEARS, -YEARS, "lost"), ("a", 0, 0, "open")],
    ),
    "a stay and then a long silence": (
        stay("a", 0, 300) + stay("b", 9000, 9100),
        [("a", 0, 300, "lost"), ("b", 9000, 9100, "open")],
    ),
    "a silence of exactly max_gap": (
        [(0, "a"), (600, "a"), (1201, "a")],
        [("a", 0, 600, "lost"), ("a", 1201, 1201, "open")],
    ),
    "no stops": (stay("outside", 0, 300), []),
    "every fifth fix across a wall": (every_fifth("b", 600), [("a", 0, 600, "open")]),
    "every fifth fix on another floor": (every_fifth("up", 600), [("a", 0, 600, "open")]),
    "every fifth fix in the corridor": (every_fifth("hall", 3600), [("a", 0, 3600, "open")]),
    "exactly on a shared wall": (stay("wall", 0, 100), [("a", 0, 100, "open")]),
    "two slow fixes elsewhere": (
        list(zip(range(0, 480, 60), "aabbaaaa", strict=True)),
        [("a", 0, 420, "open")],
    ),
    "three slow fixes elsewhere": (
        list(zip(range(0, 540, 60), "aabbbaaaa", strict=True)),
        [("a", 0, 120, "moved"), ("b", 120, 300, "moved"), ("a", 300, 480, "open")],
    ),
}


@pytest.fixture
def twin(each_server, name):
    made = Twin(each_server, name)
    made.plan(PLAN)
    return made


def fixes(track):
    return [Fix("tag", T0 + second * SECOND, *SPOTS[spot]) for second, spot in track]


def stops(twin, **how):
    return [
        (s["cell"], (s["begin"] - T0) / SECOND, (s["end"] - T0) / SECOND, s["ended"])
        for s in twin.ask("trajectory", object="tag", **how)
    ]


@pytest.mark.parametrize("case", CASES)
def test_case(twin, case):
    track, want = CASES[case]
    half = len(track) // 2
    twin.ingest(fixes(track[:half]))
    twin.site.compact()
    twin.ingest(fixes(track[half:]))
    for merge in (False, True):
        assert stops(twin) == want
        visits = {row["cell"]: row["visits"] for row in twin.ask("rows", cells=["a", "b", "hall"])}
        long = [cell for cell, begin, end, _ in want if end - begin >= 60]
        assert visits == {cell: long.count(cell) for cell in ("a", "b", "hall")}
        twin.site.compact(merge=merge)
    assert stops(twin) == want


def test_the_paper_s_example(twin):
    twin.ingest(fixes(enumerate(["a", "a", "hall", "hall", "a", "a", "a", "a"])))
    assert stops(twin) == [("a", 0, 7, "open")]
    assert stops(twin, options=Options((("jitter", 0),))) == [
        ("a", 0, 2, "moved"),
        ("hall", 2, 4, "moved"),
        ("a", 4, 7, "open"),
    ]


def test_every_column_of_a_row(twin):
    for who, first, last in ("p", 0, 300), ("q", 100, 200), ("r", 200, 900), ("s", 150, 160):
        twin.ingest([fix._replace(object=who) for fix in fixes(stay("a", first, last))])
    twin.ingest([Fix("", T0 + 2 * MINUTE, *SPOTS["a"])])
    [row] = twin.ask("rows", T0 + 50 * SECOND, T0 + 250 * SECOND, passers_by=True)
    want = {"fixes": 183, "objects": 4, "visits": 3, "visitors": 3, "entries": 2, "dwell_s": 350.0}
    want |= {"median_visit_s": 300, "p95_visit_s": 700, "peak": 2, "passers_by": 1}
    want |= {"occupancy": 1.75, "density": 0.0175, "capture_rate": 0.75}
    assert {column: row[column] for column in want} == pytest.approx(want)


def test_nothing_to_find_is_an_empty_answer(twin):
    for _ in ("with no fix", "with no fix then"):
        for kind in ("rows", "stops", "fixes", "flows", "objects"):
            assert twin.ask(kind, T0 + DAY) == twin.ask(kind, end=T0 - DAY) == []
        for kind in ("trajectory", "track", "contacts"):
            assert twin.ask(kind, object="nobody") == []
        twin.ingest(fixes(stay("a", 0, 100)))


def test_a_tag_on_a_wall_does_not_make_an_hour_read_its_past(each_server, name):
    """With a fix each side in turn it never goes silent and never settles."""
    twin, days = Twin(each_server, name), 365
    twin.plan(PLAN)
    twin.ingest(fixes((t, "ab"[t // 120 % 2]) for t in range(-days * 86400, 0, 120)))
    twin.site.compact()
    start, end = T0 - 30 * HOUR, T0 - 29 * HOUR
    [row] = twin.ask("rows", start, end, cells=["a"])
    assert (row["fixes"], row["visits"], row["dwell_s"]) == (15, 1, 3600)
    asked = {"cells": ["a"], "window": window(start, end), "options": {"explain": True}}
    read = twin.site.call("RangeQuery", **asked).info.explanation.fixes_read
    assert read < len(twin.view().fixes) / 10


@pytest.mark.parametrize(
    ("zone", "midnight", "hours"),
    [
        ("Asia/Kolkata", "2024-03-04T00:00+05:30", 24),
        ("Europe/Paris", "2024-03-31T00:00+01:00", 23),
        ("Europe/Paris", "2024-10-27T00:00+02:00", 25),
        ("Australia/Lord_Howe", "2024-04-07T00:00+11:00", 24.5),
        ("America/Sao_Paulo", "2018-11-04T01:00-02:00", 23),
    ],
)
def test_buckets_follow_the_zone_s_clocks(server, name, zone, midnight, hours):
    twin, day = Twin(server, name, zone=zone), milliseconds(midnight)
    twin.plan(PLAN)
    twin.ingest([Fix("tag", t, *SPOTS["a"]) for t in range(day - DAY, day + 2 * DAY, 5 * MINUTE)])
    start, end, following = day - HOUR, day + 30 * HOUR, day + int(hours * HOUR)

    days = twin.ask("rows", start, end, every=Calendar("day"))
    assert [row["begin"] for row in days] == [start, day, following]
    assert (days[1]["dwell_s"], days[1]["fixes"]) == (hours * 3600, hours * 12)
    hourly = [row["begin"] for row in twin.ask("rows", start, end, every=HOUR)]
    assert hourly == [*range(start, following, HOUR), *range(following, end, HOUR)]
