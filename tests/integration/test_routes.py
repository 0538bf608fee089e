"""Routes, funnels and overlap on a small clinic, and on more than fits in memory at once."""

from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
import shapely

from harness import Site, refused, span, window
from harness.twin import Twin
from reference import HOUR, MINUTE, SECOND, Cell, Fix

T0 = 1_772_355_600_000
ROOMS = {"Desk": "desk", "Hall": "corridor", "Exam 1": "exam", "Exam 2": "exam", "Lab": "lab"}
# The minute at which each comes, and then each room with the minutes in it.
PATIENTS: dict[str, tuple] = {
    "ann": (0, ("Desk", 10), ("Hall", 2), ("Exam 1", 20), ("Lab", 5)),
    "bob": (30, ("Desk", 5), ("Hall", 5), ("Desk", 30), ("Exam 1", 10), ("Lab", 10)),
    "cy": (60, ("Desk", 3), ("Exam 2", 15), ("Desk", 2)),
    "di": (70, ("Desk", 45)),
}


@pytest.fixture
def clinic(site):
    site.plan(
        Cell(f"c{i}", shapely.box(10 * i, 0, 10 * i + 10, 10), name=name, category=category)
        for i, (name, category) in enumerate(ROOMS.items())
    )
    for who, (first, *stays) in PATIENTS.items():
        xs = [10 * list(ROOMS).index(room) + 5 for room, length in stays for _ in range(2 * length)]
        times = range(T0 + first * MINUTE, T0 + 9 * HOUR, 30 * SECOND)
        site.ingest(Fix(who, time, "1", x, 5) for time, x in zip(times, xs + xs[-1:], strict=False))
    return site


def lines(site, command, *options):
    return site.server.scoii(command, site.name, *options, "--format=csv").stdout.splitlines()


def test_routes(clinic):
    assert lines(clinic, "routes") == [
        "cells,names,count,objects,median_s,p95_s",
        '"c0;c2;c4","Desk;Exam 1;Lab",2,2,2220.000,3600.000',
        '"c0;c3;c0","Desk;Exam 2;Desk",1,1,1200.000,1200.000',
    ]

    def names(*options):
        return [
            line.strip('"') for line in lines(clinic, "routes", "--columns=names", *options)[1:]
        ]

    assert names("--whole", "--cell=Desk") == ["Desk;Exam 1;Lab", "Desk", "Desk;Exam 2;Desk"]
    assert names("--passages", "--length=2", "--top=1") == ["Desk;Hall"]
    assert "Desk > Exam 1 > Lab" in clinic.server.scoii("routes", clinic.name).stdout


def test_a_wait_counts_from_the_first_arrival_in_the_hour_where_it_began(clinic):
    """Bob steps out and back, and is seen after ten. Cy comes back without reaching the lab."""
    steps = "--via=Desk", "--via=exam", "--via=Lab", "--every=1h"
    chosen = "--columns=via,count,objects,p50_step_s,p95_step_s,p95_total_s"
    assert lines(clinic, "routes", *steps, chosen)[1:] == [
        "Desk,2,2,,,",
        "exam,2,2,720.000,2400.000,2400.000",
        "Lab,2,2,600.000,1200.000,3000.000",
        "Desk,2,2,,,",
        "exam,1,1,180.000,180.000,180.000",
        "Lab,0,0,,,",
    ]
    rows = clinic.items("FunnelQuery", "rows", via=["Desk", "Lab"], window=window(T0, T0 + HOUR))
    assert [row.count for row in rows] == [2, 2]


def test_the_same_step_twice_gives_a_cycle_time(clinic):
    rows = clinic.items("FunnelQuery", "rows", via=["Desk", "Desk"], percentiles=[0, 100])
    assert [(row.count, row.step_s) for row in rows] == [(6, []), (2, [600, 1080])]


def test_overlap(clinic):
    assert lines(clinic, "overlap", "--cell=Desk") == [
        "cell,name,other_cell,other_name,visitors,shared,share",
        "c0,Desk,c2,Exam 1,4,2,0.5",
        "c0,Desk,c3,Exam 2,4,1,0.25",
        "c0,Desk,c4,Lab,4,2,0.5",
    ]
    assert len(lines(clinic, "overlap", "--cell=Hall")) == 4


def test_a_shop_that_is_to_become_a_corridor_is_still_on_routes(server, name):
    def rooms(*categories):
        return [
            Cell("abc"[i], shapely.box(10 * i, 0, 10 * i + 10, 10), category=category)
            for i, category in enumerate(categories)
        ]

    twin = Twin(server, name)
    twin.plan(rooms("", "shop", ""))
    twin.ingest([Fix("ann", T0 + i * MINUTE, "1", i // 5 * 10 + 5, 5) for i in range(15)])
    twin.plan(rooms("", "corridor", ""), T0 + 720 * HOUR)
    assert [route["cells"] for route in twin.ask("routes")] == [["a", "b", "c"]]
    twin.ask("overlap")
    twin.ask("flows", skip=["passage"])


@pytest.mark.parametrize(
    ("method", "fields", "code", "words"),
    [
        ("RoutesQuery", {"length": 21}, "INVALID_ARGUMENT", "length"),
        ("RoutesQuery", {"limit": 10_001}, "INVALID_ARGUMENT", "limit"),
        ("FunnelQuery", {"via": ["Desk"]}, "INVALID_ARGUMENT", "from 2 to 20 steps"),
        ("FunnelQuery", {"via": ["Desk"] * 21}, "INVALID_ARGUMENT", "from 2 to 20 steps"),
        ("FunnelQuery", {"via": ["Desk", "Labb"]}, "NOT_FOUND", '"Lab"'),
        ("FunnelQuery", {"via": ["Desk", "Lab"], "percentiles": [101]}, "INVALID_ARGUMENT", "100"),
        ("OverlapQuery", {"page_token": b"\x01"}, "INVALID_ARGUMENT", "page_token"),
    ],
)
def test_bad_questions(clinic, method, fields, code, words):
    with refused(code, words):
        clinic.call(method, **fields)


def test_the_rows_kept_for_one_question_are_not_given_to_another(clinic):
    token = clinic.call("FlowsQuery", page_size=1).next_page_token
    everything = clinic.items("OverlapQuery", "overlaps")
    rest = clinic.call("OverlapQuery", page_token=token).overlaps
    assert rest and list(rest) == everything[-len(rest) :]


CELLS = 2000


@pytest.fixture
def large(start_server):
    """With the least memory, and a row of cells in which each fix is a visit."""
    settings = {"accuracy_m": 0, "jitter": span(0), "min_dwell": span(0)}
    site = Site(start_server("--memory", "256M"), "large", settings=settings)
    site.plan(Cell(f"{i:04}", shapely.box(i, 0, i + 1, 1)) for i in range(CELLS))
    return site


def send(site, cells, first=0):
    """An object for each row of `cells`, which goes to the next of them each second."""
    count, steps = cells.shape
    times = np.tile(T0 + np.arange(steps) * SECOND, count)
    batch = {
        "objects": [f"{who:06}" for who in range(first, first + count)],
        "object_index": np.repeat(np.arange(count), steps).tolist(),
        "time_delta_ms": np.diff(times, prepend=0).tolist(),
        "x": (cells.ravel() * 1000 + 500).tolist(),
        "y": [500] * cells.size,
    }
    site.call("IngestBatch", columns=batch)
    site.compact()


def test_more_routes_than_fit_in_memory(large, seed):
    cells = np.random.default_rng(seed).integers(1, 100, (100, 3000)).cumsum(axis=1) % 100
    send(large, cells)
    counts = Counter(r for row in cells.tolist() for r in zip(row, row[1:], row[2:], strict=False))
    routes = large.items("RoutesQuery", "routes", limit=5000)
    want = sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:5000]
    assert [(tuple(map(int, route.cells)), route.count) for route in routes] == want
    assert {route.median_s for route in routes} <= {2, 3} and len(counts) > 250_000


def test_a_route_that_is_followed_more_often_than_its_times_fit_in_memory(large):
    """Objects go to and fro, and the last 9% stay for two fixes each time."""
    quick, slow = np.arange(2000) % 2, np.arange(4000) // 2 % 2
    send(large, np.tile(quick, (137, 1)))
    send(large, np.tile(slow, (13, 1)), first=137)
    routes = large.items("RoutesQuery", "routes", length=2)
    assert [(r.count, r.objects, r.median_s, r.p95_s) for r in routes] == [
        (150 * 1000, 150, 2, 4),
        (150 * 999, 150, 2, 4),
    ]


def test_more_contacts_and_overlaps_than_fit_in_memory(large):
    """Everyone starts in one cell, and goes on to two others."""
    others = np.arange(140_000) % (CELLS - 2) + 1
    send(large, np.column_stack([others * 0, others, others + 1]))
    pairs = Counter(pair for a in others.tolist() for pair in pairwise([0, a, a + 1, 0]))
    pairs += Counter({(b, a): count for (a, b), count in pairs.items()})
    overlaps = large.items("OverlapQuery", "overlaps")
    assert [((int(o.cell), int(o.other_cell)), o.shared) for o in overlaps] == sorted(pairs.items())

    everyone = [f"{who:06}" for who in range(1, len(others))]
    contacts = large.items("ContactsQuery", "contacts", object="000000")
    assert [contact.object for contact in contacts] == everyone
    exposures = large.items("ExposureQuery", "exposures", object="000000", within_m=0.5)
    assert [exposure.object for exposure in exposures] == everyone
    assert sum(exposure.exposure_s for exposure in exposures) == len(everyone) + 2 * 70
