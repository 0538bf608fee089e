"""A token with min-objects cannot tell nobody from too few."""

import grpc
import pytest
import shapely

from harness import Site, pb, refused, span, stamp, window
from harness.site import polygons
from harness.tokens import Bearing, section, token, write_private
from reference import DAY, HOUR, MINUTE, SECOND, Cell, Fix

T0 = 1_772_359_200_000
LEAST = 5
SHOPS = [
    Cell(f"shop{i}", shapely.box(10 * i, 0, 10 * i + 10, 10), category="shop") for i in range(3)
]
OFFICES = [
    Cell(f"office{i}", shapely.box(100 + 10 * i, 0, 110 + 10 * i, 10), ("2",), category="office")
    for i in range(4)
]
OFFICE_BOX = {"x0": 100, "y0": 0, "x1": 140, "y1": 10}
TOKENS = section("root", "ingest, individual, admin") + section(
    "tenant", "aggregate", extra=f"min-objects = {LEAST}\nlabels = role, team=red"
)


@pytest.fixture
def start_guarded(start_server, new_store, tmp_path):
    def start(kind="folder"):
        tokens = write_private(tmp_path / "tokens", TOKENS)
        server = start_server("--tokens", tokens, store=new_store(kind))
        server.stub = Bearing(server, "root")
        return server

    return start


def walk(rng, who, cells, start):
    fixes, time = [], start
    for cell in rng.choices(cells, k=6):
        x0, *_ = cell.shape.bounds
        for _ in range(rng.choice([1, 5, 30])):
            fixes.append(Fix(who, time, cell.floors[0], x0 + rng.uniform(1, 9), rng.uniform(1, 9)))
            time += 30 * SECOND
    return fixes


def some_question(rng, start):
    """About the offices, or about every cell, where the shops' rows must not change either."""
    bounds = start + rng.randrange(-HOUR, HOUR), start + rng.randrange(HOUR, 3 * HOUR)
    group_by = rng.choice(["", "", "floor", "category"])
    offices = {"": [c.id for c in rng.sample(OFFICES, 2)], "floor": ["2"], "category": ["office"]}
    labels = rng.choice([{}, {}, {"only": ["role=manager"]}, {"without": ["role=manager"]}])
    cells = {"cells": offices[group_by]}
    lengths = {"percentiles": [100], "exit_percentiles": [0]}
    method, optional = rng.choice(
        [
            ("RangeQuery", cells | {"every": span(HOUR), "passers_by": True}),
            ("RangeQuery", cells | {"every": span(15 * MINUTE), "passing_distance_m": 3}),
            ("RangeQuery", cells | {"look_back": span(DAY), "visit_length_bounds": [span(HOUR)]}),
            ("RangeQuery", cells | lengths | {"by_label": "role", "compare_previous": True}),
            ("RangeQuery", lengths | {"calendar": "CALENDAR_UNIT_HOUR_OF_WEEK", "floors": ["2"]}),
            ("RangeQuery", {"categories": ["office"], "compare_previous": True}),
            ("RangeQuery", {"polygons": polygons(OFFICES[0].shape), "every": span(HOUR)}),
            ("PresenceQuery", cells),
            ("FlowsQuery", cells | {"max_travel": span(DAY)}),
            ("RoutesQuery", cells | {"whole": True, "length": 2, "limit": 3}),
            ("FunnelQuery", {"every": span(HOUR), "percentiles": [100]}),
            ("OverlapQuery", cells),
            ("WithinQuery", {"grid": rng.choice([2, 50])}),
        ]
    )
    fields = {name: value for name, value in optional.items() if rng.random() < 0.7}
    if method == "WithinQuery":
        fields |= rng.choice([{"box": OFFICE_BOX}, {"floor": "2"}])
    if method == "FunnelQuery":
        shops = {"": "shop0", "floor": "1", "category": "shop"}
        fields["via"] = rng.choices([shops[group_by], *offices[group_by]], k=2)
    if method == "PresenceQuery":
        fields |= {"count": True, "at": stamp(start + rng.randrange(20 * MINUTE))}
    else:
        fields["window"] = window(*(None if rng.random() < 0.15 else bound for bound in bounds))
    return method, fields | {
        "options": labels | {"group_by": group_by, "layer": rng.choice(["", "", "zones"])},
        "page_size": rng.choice([0, 0, 3, 7]),
    }


def hear(server, token, method, fields):
    """Every page of the answer, or its error."""
    request, pages = getattr(pb, f"{method}Request")(**fields), []
    try:
        while True:
            pages.append(getattr(Bearing(server, token), method)(request))
            if not getattr(pages[-1], "next_page_token", ""):
                return pages
            request.page_token = pages[-1].next_page_token
            if method in ("FlowsQuery", "OverlapQuery"):  # a random number follows the last name
                pages[-1].next_page_token = request.page_token.rpartition(b"\0")[0]
    except grpc.RpcError as error:
        return [*pages, (error.code(), error.details())]


def test_sites_that_differ_in_one_person_answer_alike(start_guarded, store_kind, rng):
    """The person keeps to the offices, which never have LEAST objects, and may be the site's first
    or last. In one site of a pair they are absent, or take another path."""
    servers, told_apart = [start_guarded(store_kind), start_guarded(store_kind)], 0
    for pair in range(6):
        name, fold = f"mall{pair}", rng.random() < 0.5
        others = [fix for i in range(40) for fix in walk(rng, f"v{i}", SHOPS, T0 + i * MINUTE)]
        for i in range(rng.choice([0, 0, 1, LEAST - 2])):
            others += walk(rng, f"clerk{i}", OFFICES, T0)
        start = T0 + rng.choice([0, 0, -HOUR, 2 * HOUR, -2 * DAY, 2 * DAY])
        for server, present in zip(servers, [True, rng.random() < 0.4], strict=True):
            site = Site(server, name)
            site.plan(SHOPS + OFFICES)
            site.plan(SHOPS[:2] + OFFICES, layer="zones")
            site.ingest(others + (walk(rng, "boss", OFFICES, start) if present else []))
            labelled = {"v0": "guest"} | ({"boss": "manager"} if present else {})
            site.call(
                "SetLabels",
                labels=[{"object": o, "key": "role", "value": v} for o, v in labelled.items()],
            )
            if fold:
                site.compact()

        questions = [some_question(rng, rng.choice([start, T0])) for _ in range(40)]
        questions += [("GetSite", {"status": True}), ("RangeQuery", {})]
        for method, fields in questions:
            asked = method, fields | {"site": name}
            one, other = (hear(server, "tenant", *asked) for server in servers)
            assert one == other, asked
            told_apart += hear(servers[0], "root", *asked) != hear(servers[1], "root", *asked)
        assert [row.cell for row in one[0].rows if row.visitors] == [cell.id for cell in SHOPS]
    one, other = (hear(server, "tenant", "ListSites", {"status": True}) for server in servers)
    assert one == other and told_apart > 50
    one, other = (s.table("range", "mall*", env={"SCOII_TOKEN": token("tenant")}) for s in servers)
    assert one == other and len(one) == 6 * len(SHOPS)


@pytest.fixture
def office(start_guarded):
    """A manager spends ten minutes alone in an office, while a shop is busy for an hour."""
    site = Site(start_guarded(), "mall")
    site.plan(SHOPS + OFFICES)
    site.ingest(Fix(f"v{i}", T0 + m * MINUTE, "1", 5, 5) for i in range(LEAST) for m in range(60))
    site.ingest(Fix("boss", T0 + m * MINUTE, "2", 105, 5) for m in range(20, 30))
    site.call("SetLabels", labels=[{"object": "boss", "key": "role", "value": "manager"}])
    site.server.stub = Bearing(site.server, "tenant")
    return site


def test_rows_do_not_trace_a_path(office):
    hour = {"window": window(T0, T0 + HOUR), "every": span(5 * MINUTE)}
    assert not office.call("RangeQuery", options={"only": ["role=manager"]}, **hour).rows
    assert {row.cell for row in office.call("RangeQuery", **hour).rows} == {"shop0"}
    named = office.call("RangeQuery", cells=["office0"], **hour).rows
    assert [row.suppressed for row in named] == [True] * 12


def test_the_limit_on_buckets_does_not_tell_the_time_of_a_fix(office):
    for begin in T0, T0 - 2 * DAY, T0 + 2 * DAY:
        with refused("PERMISSION_DENIED"):
            office.call("RangeQuery", window=window(begin, None), every=span(SECOND))


@pytest.mark.parametrize("how", ["only", "without"])
@pytest.mark.parametrize("method", ["RangeQuery", "FlowsQuery", "RoutesQuery", "WithinQuery"])
def test_only_the_listed_labels_may_filter(office, method, how):
    office.call(method, options={how: ["role=anything", "team=red"]})
    for label in "name=Alice", "team=blue", "roles=x", "still=yes":
        with refused("PERMISSION_DENIED"):
            office.call(method, options={how: [label]})


def test_the_commands_say_that_figures_are_withheld(office, tmp_path):
    def scoii(*arguments, **options):
        return office.server.scoii(*arguments, env={"SCOII_TOKEN": token("tenant")}, **options)

    hour = "--from", T0, "--to", T0 + HOUR
    said = scoii("range", "mall", *hour, "--every", "1h").stderr
    assert f"fewer than {LEAST} objects" in said and "mean" not in said
    for command, path in ("report", tmp_path / "a.html"), ("map", tmp_path / "a.svg"):
        scoii(command, "mall", *hour, "--by", "visitors", "-o", path)
        assert f"fewer than {LEAST} people" in path.read_text()
    scoii("map", "mall", *hour, "--heat", "-o", path)
    assert "in each square" in path.read_text()
    assert "--from and --to" in scoii("map", "mall", "-o", path, check=False).stderr
    assert scoii("status", "--columns=cells,fixes", "--format=csv").stdout == "cells,fixes\n7,\n"
