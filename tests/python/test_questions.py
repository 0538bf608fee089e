"""The package's answers are the command's, and other libraries take them."""

import json
import shlex
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import duckdb
import geopandas
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import shapely

import scoii
from harness import ROOT

NOON = "2025-03-30 14:02"
TRIANGLE = shapely.Polygon([(0, 0), (150, 0), (0, 70)])

# A command, and the same question in Python. WHO and CELL stand for a visitor and a shop.
QUESTIONS = {
    "range": lambda s, who, cell: s.range(),
    "range --every 1h --cell CELL": lambda s, who, cell: s.range(every="1h", cell=cell),
    "range --every day --group-by floor --without role=staff": lambda s, who, cell: s.range(
        every="day", group_by="floor", without={"role": "staff"}
    ),
    "range --every 90m --cell CELL --passing-distance 3 --look-back 1d --visit-lengths 90s,1h": (
        lambda s, who, cell: s.range(
            every=timedelta(minutes=90),
            cell=[cell],
            passing_distance=3,
            look_back="1d",
            visit_lengths=["90s", timedelta(hours=1)],
        )
    ),
    "range --hours 12-15:30 --passers-by --only role=staff": lambda s, who, cell: s.range(
        hours="12-15:30", passers_by=True, only="role=staff"
    ),
    "range --from 2025-03-30 --to '2025-03-30 15:00'": lambda s, who, cell: s.range(
        begin=date(2025, 3, 30), end=datetime(2025, 3, 30, 15)
    ),
    "range --accuracy 6 --delay 30s --inside-bias 0.9": lambda s, who, cell: s.range(
        accuracy=6, delay="30s", inside_bias=0.9
    ),
    "range --accuracy 0 --jitter 0s --min-dwell 5m --max-gap 15s": lambda s, who, cell: s.range(
        accuracy=0, jitter="0s", min_dwell="5m", max_gap="15s"
    ),
    "range --every hour-of-week --by-label role --percentiles 10,95,99.9 --exit-percentiles 50": (
        lambda s, who, cell: s.range(
            every="hour-of-week", by_label="role", percentiles=[10, 95, 99.9], exit_percentiles=50
        )
    ),
    "range --every day-of-week --floor F1 --category walkway --figures peak": lambda s, who, cell: (
        s.range(every="day-of-week", floor="F1", category=["walkway"], figures=["peak"])
    ),
    "range --every hour --cell CELL --from 2025-03-30 --compare previous --hours 10-20": (
        lambda s, who, cell: s.range(
            every="hour", cell=cell, begin="2025-03-30", compare="previous", hours="10-20"
        )
    ),
    "range --polygon SHAPE --floor F1": lambda s, who, cell: s.range(polygon=TRIANGLE, floor="F1"),
    "range --visits --polygon SHAPE --floor F2": lambda s, who, cell: s.visits(
        polygon=TRIANGLE, floor="F2"
    ),
    "range --layer wing": lambda s, who, cell: s.range(layer="wing"),
    "range --fixes": lambda s, who, cell: s.fixes(),
    "range --fixes --object WHO --object cart": lambda s, who, cell: s.fixes(object=[who, "cart"]),
    "range --visits --accuracy auto": lambda s, who, cell: s.visits(accuracy="auto"),
    "range --stops --cell CELL": lambda s, who, cell: s.stops(cell=cell),
    "range --stops --hours 12-14": lambda s, who, cell: s.reader("stops", hours="12-14").read_all(),
    "trajectory WHO": lambda s, who, cell: s.trajectory(who),
    "trajectory cart --fixes": lambda s, who, cell: s.trajectory("cart", fixes=True),
    "within --box 0,0,90,50 --floor F1": lambda s, who, cell: s.within((0, 0, 90, 50), floor="F1"),
    "within --box -60,0,90,50 --grid 7.5": lambda s, who, cell: s.within(
        [-60, 0, 90, 50], grid=7.5
    ),
    "within --polygon SHAPE --fixes": lambda s, who, cell: s.within(TRIANGLE, fixes=True),
    "near --point 20,40 -k 7 --floor F1": lambda s, who, cell: s.near((20, 40), k=7, floor="F1"),
    "near --point 20,41 --objects": lambda s, who, cell: s.near(
        shapely.Point(20, 41), objects=True
    ),
    f"presence --at '{NOON}'": lambda s, who, cell: s.presence(NOON),
    f"presence --count --at '{NOON}'": lambda s, who, cell: s.presence(NOON, count=True),
    "routes --length 2 --passages": lambda s, who, cell: s.routes(length=2, passages=True),
    "routes --whole --group-by category": lambda s, who, cell: s.routes(
        whole=True, group_by="category"
    ),
    "routes --via walkway --via CELL --every hour-of-week": lambda s, who, cell: s.funnel(
        ["walkway", cell], every="hour-of-week"
    ),
    "overlap --cell CELL": lambda s, who, cell: s.overlap(cell=cell),
    "contacts cart --within 50 --episodes": lambda s, who, cell: s.contacts(
        "cart", within=50, episodes=True
    ),
    "cells --layer wing": lambda s, who, cell: s.cells(layer="wing").drop_columns("geometry"),
    "flows": lambda s, who, cell: s.flows(),
    "flows --cell CELL --skip walkway --max-travel 20m": lambda s, who, cell: s.flows(
        cell=cell, skip="walkway", max_travel="20m"
    ),
    "contacts WHO --group-by floor": lambda s, who, cell: s.contacts(who, group_by="floor"),
    "contacts cart --by-cell": lambda s, who, cell: s.contacts("cart", by_cell=True),
    "profile WHO": lambda s, who, cell: s.profile(who),
    "objects": lambda s, who, cell: s.objects(),
    "objects --visited CELL": lambda s, who, cell: s.objects(visited=cell),
    "cells": lambda s, who, cell: s.cells().drop_columns("geometry"),
    "label": lambda s, who, cell: s.labels(),
}


def assert_same(table, printed):
    """Compares with the command's JSON: the columns and their order, the values, and the zone."""
    expected = json.loads(printed)
    assert len(table) == len(expected) > 0
    assert table.column_names == list(expected[0])
    for column in table.column_names:
        ours, theirs = table[column].to_pylist(), [row[column] for row in expected]
        if pa.types.is_timestamp(table[column].type):
            theirs = [time and datetime.fromisoformat(time) for time in theirs]
            ours, theirs = ([t and t.isoformat() for t in times] for times in (ours, theirs))
        elif pa.types.is_floating(table[column].type) and column not in ("x", "y"):
            rounding = 5.1e-4 if column.endswith(("_m", "_m2")) else 0
            theirs = [value and pytest.approx(value, 1e-13, rounding) for value in theirs]
        assert ours == theirs, column


@pytest.mark.parametrize("command", QUESTIONS)
def test_an_answer_is_the_commands(command, each_mall, tmp_path):
    who, cell = each_mall.visit["object"], each_mall.visit["name"]
    (shape := tmp_path / "shape.geojson").write_text(shapely.to_geojson(TRIANGLE))
    verb, *words = (
        {"WHO": who, "CELL": cell, "SHAPE": shape}.get(word, word) for word in shlex.split(command)
    )
    printed = each_mall.server.scoii(verb, each_mall.name, *words, "--format", "json").stdout
    table = QUESTIONS[command](each_mall.site, who, cell)
    assert_same(table, printed)
    assert pa.string() not in table.schema.types
    assert len(table.to_pandas()) == len(pl.from_arrow(table)) == len(table)
    assert duckdb.from_arrow(table).count("*").fetchall() == [(len(table),)]


def test_the_status_is_the_commands(shop, server, client):
    shop.ingest({"object": ["a", "a"], "time": [1.7e9, 1.7e9 + 2], "x": [1, 1], "y": [1, 2]})
    assert_same(shop.status(), server.scoii("status", shop.name, "--format", "json").stdout)
    assert shop.name in client.status()["site"].to_pylist()


def test_many_sites_are_the_commands(server, client, name):
    for number, zone in enumerate(["Asia/Tokyo", "Europe/Paris", "Europe/Paris"]):
        site = client.site(f"{name}-{number}")
        site.configure(zone=zone)
        site.plan(
            geopandas.GeoDataFrame({"id": [zone], "geometry": [TRIANGLE]}), coordinates="metres"
        )
        site.ingest({"time": [1.7e9, 1.7e9 + 90], "x": [1, 1], "y": [1, 1]}, object="ann")
    printed = server.scoii("range", f"{name}-1,{name}-2", "--format", "json").stdout
    assert_same(client.sites(f"{name}-1", f"{name}-2").range(), printed)
    everywhere = client.sites(f"{name}-*")
    assert everywhere.range()["begin"].type.tz == "UTC"
    with pytest.warns(scoii.ScoiiWarning, match=f"{name}-0 is left out"):
        assert everywhere.range(cell="Europe/Paris")["visitors"].to_pylist() == [1, 1]
    with pytest.raises(scoii.NotFound, match="no site matches"):
        client.sites(f"{name}-x*")


def test_contacts_may_leave_out_passages(mall):
    passages = {row["name"] for row in mall.site.cells().to_pylist() if row["passage"]}
    who = mall.site.objects().sort_by("hours_present")["object"][-1].as_py()
    every, rest = (mall.site.contacts(who, by_cell=True, skip=skip) for skip in ((), "passage"))
    assert rest.to_pylist() == [row for row in every.to_pylist() if row["name"] not in passages]
    assert len(rest) < len(every)


def test_a_layer_comes_and_goes(shop):
    shop.ingest({"time": [1.7e9, 1.7e9 + 90], "x": [1, 1], "y": [1, 1]}, object="ann")
    queue = geopandas.GeoDataFrame({"id": ["queue"], "geometry": [shapely.box(0, 0, 2, 2)]})
    shop.plan(queue, layer="queues", begin="2020")
    assert shop.layers() == ["queues"]
    assert [shop.range(layer=x)["cell"][0].as_py() for x in (None, "queues")] == ["shop", "queue"]
    with pytest.raises(scoii.FailedPrecondition, match="layer has dated plans"):
        shop.plan(queue, layer="queues")
    shop.remove_layer("queues")
    assert (shop.layers(), len(shop.cells())) == ([], 1)


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ("now", "2025-03-30T23:30Z"),
        ("-1d12h", "2025-03-29T11:30Z"),
        ("Today", "2025-03-31T00:00+02:00"),
        ("yesterday", "2025-03-30T00:00+01:00"),
        ("tomorrow 09:15", "2025-04-01T09:15+02:00"),
    ],
)
def test_a_time_may_count_from_now(given, meant):
    now = datetime(2025, 3, 30, 23, 30, tzinfo=UTC)
    found = scoii.arguments.time_ms("begin", given, "Europe/Paris", now)
    assert found == datetime.fromisoformat(meant).timestamp() * 1000


def test_figures_that_do_not_exist_are_null(shop):
    [row] = shop.range(cell="shop", begin="2025", end="2025-02", passers_by=True).to_pylist()
    missing = [column for column, value in row.items() if value is None]
    assert missing == ["median_visit_s", "p95_visit_s", "capture_rate"]


def test_an_empty_answer_has_its_columns(shop, mall):
    for question in "fixes", "visits", "range", "flows", "objects", "presence", "labels":
        empty = getattr(shop, question)()
        assert len(empty) == 0
        assert empty.schema == getattr(mall.site, question)().schema


@pytest.mark.parametrize(
    ("crs", "corner", "side"), [("EPSG:2263", (985_000, 210_000), 90), ("EPSG:4326", (2, 48), 3e-4)]
)
def test_positions_are_in_the_sites_numbers(crs, corner, side, client, server, name, tmp_path, rng):
    x, y = corner
    hall = {"id": ["hall"], "geometry": [shapely.box(x, y, x + side, y + side)]}
    plan = geopandas.GeoDataFrame(hall, crs=crs)
    plan.to_file(tmp_path / "plan.geojson")
    server.scoii("plan", name, tmp_path / "plan.geojson")
    site = client.site(name)
    assert site.plan(plan.to_crs(4326)) == 1
    xs, ys = ([low + side * rng.uniform(0.1, 0.9) for _ in range(50)] for low in corner)
    fixes = pd.DataFrame({"object": "a", "time": 1_700_000_000 + np.arange(50)})
    site.ingest(fixes.assign(x=xs, y=ys))
    points = geopandas.points_from_xy(xs, ys, crs=crs)
    site.ingest(geopandas.GeoDataFrame(fixes.assign(object="b"), geometry=points).to_crs(3857))
    assert site.fixes()["x"].to_pylist() == pytest.approx(xs * 2, abs=side / 3000)

    box, grid = (x, y, x + side, y + side), 1e-4 if side < 1 else 10
    for table, verb, *words in [
        (site.fixes(), "range", "--fixes"),
        (site.near(corner), "near", "--point", f"{x},{y}"),
        (site.within(box, grid=grid), "within", "--box", str(box)[1:-1], "--grid", grid),
    ]:
        assert_same(table, server.scoii(verb, name, *words, "--format", "json").stdout)
    cells = geopandas.GeoDataFrame.from_arrow(site.cells())
    assert cells.crs == crs
    assert cells.total_bounds == pytest.approx(box, abs=side / 3000)


def test_cells_have_their_shapes_and_load_again(mall, client, name):
    drawn = geopandas.read_file(ROOT / "deploy/demo-mall.geojson").set_index("id").geometry
    cells = geopandas.GeoDataFrame.from_arrow(mall.site.cells())
    assert all(drawn[row.cell].equals(row.geometry) for row in cells.itertuples())
    for copy, plan in enumerate([cells, ROOT / "deploy/demo-mall.geojson"]):
        site = client.site(f"{name}-{copy}")
        assert site.plan(plan) == len(drawn)
        assert site.cells().to_pylist() == mall.site.cells().to_pylist()


def test_a_plan_that_could_mean_two_things_is_refused(client, name):
    site = client.site(name)
    hall = geopandas.GeoDataFrame({"name": ["Hall"], "geometry": [shapely.box(0, 0, 9, 9)]})
    with pytest.raises(scoii.InvalidArgument, match="metres or in degrees"):
        site.plan(hall)
    with pytest.raises(scoii.InvalidArgument, match="`scoii plan`"):
        site.plan(hall.set_crs(2263))
    with pytest.raises(scoii.InvalidArgument, match="is 'FloorNo' the floor"):
        site.plan(hall.assign(FloorNo=2), coordinates="metres")
    with pytest.raises(scoii.InvalidArgument, match="OpenStreetMap"):
        site.plan(hall.assign(indoor="room", level="0-2"))
    with pytest.raises(scoii.InvalidArgument, match=r"README\.md is not GeoJSON"):
        site.plan(ROOT / "README.md")
    with pytest.raises(scoii.InvalidArgument, match="needs an id or a name"):
        site.plan(hall.drop(columns="name"), coordinates="metres")
    site.plan(hall.assign(FloorNo=2.0), coordinates="metres", columns={"floor": "FloorNo"})
    assert site.cells().select(["cell", "floor"]).to_pylist() == [{"cell": "2/Hall", "floor": "2"}]
    site.plan(hall, begin="2025-03-01")
    with pytest.raises(scoii.FailedPrecondition, match="dated plans"):
        site.plan(hall)
    assert site.cells(at="2025-02-01")["cell"].to_pylist() == ["2/Hall"]


def test_rooms_may_share_a_name(client, name):
    site, shapes = client.site(name), [shapely.box(0, y, 300, y + 1) for y in (0, 2)]
    assert site.plan(geopandas.GeoDataFrame({"name": "WC", "geometry": shapes})) == 2
    before = site.cells().to_pylist()
    site.plan(geopandas.GeoDataFrame({"name": "WC", "geometry": shapes[::-1]}))
    assert site.cells().to_pylist() == before


def test_one_answer_can_narrow_the_next(mall):
    staff = mall.site.objects(only="role=staff")["object"]
    for listed in staff, staff.to_pandas(), staff[0]:
        assert set(mall.site.fixes(object=listed)["object"].to_pylist()) == {mall.visit["object"]}


def test_trajectories_are_cut_at_silences_and_floors(shop):
    # The clocks of Paris go back in the first of these.
    start = datetime(2024, 10, 27, 0, 58, tzinfo=UTC)
    minutes = [0, 1, 2, 3, 30, 31, 32, 33]
    times = [start + timedelta(minutes=minute) for minute in minutes]
    fixes = {"time": times, "floor": [1] * 6 + [2] * 2, "x": range(8), "y": [1] * 8}
    with pytest.warns(scoii.ScoiiWarning, match="2 of 8 fixes are on a floor"):
        shop.ingest(fixes, object="ann")
    paths = shop.to_movingpandas().trajectories
    assert [(p.obj_id, p.get_length(), p.get_duration().seconds) for p in paths] == [
        ("ann", 3, 180),
        ("ann", 1, 60),
        ("ann", 1, 60),
    ]


def test_pages_make_one_table(shop):
    count = 300_000
    fixes = {"time": 1_700_000_000_000 + np.arange(count) * 7, "x": np.arange(count) % 13}
    objects = np.arange(count) // 1000 + 1000
    shop.ingest(fixes | {"y": np.ones(count), "object": objects})
    table = shop.fixes(explain=True)
    assert table["time"].num_chunks > 1
    assert np.array_equal(table["time"].cast(pa.int64()), fixes["time"])
    assert np.array_equal(table["object"].to_pandas().astype(int), objects)
    assert np.array_equal(table["cell"].to_pandas() == "shop", fixes["x"] <= 10)
    assert len(table.group_by("object").aggregate([])) == 300
    assert scoii.info(table)["explanation"]["fixes_returned"] >= count
    streamed = duckdb.from_arrow(shop.reader()).query("f", "SELECT count(DISTINCT object) FROM f")
    assert streamed.fetchall() == [(300,)]


@pytest.mark.parametrize(
    "begin",
    [
        "2025-03-30",
        "2025-03-29T23:00:00Z",
        date(2025, 3, 30),
        datetime(2025, 3, 30, tzinfo=ZoneInfo("Europe/Paris")),
        pd.Timestamp("2025-03-30"),
        pd.Timestamp("2025-03-29 18:00", tz="EST"),
        np.datetime64("2025-03-30"),
        1_743_289_200,
        np.int64(1_743_289_200_000),
    ],
    ids=repr,
)
def test_a_time_may_be_written_in_many_ways(begin, mall):
    window = scoii.info(mall.site.range(begin=begin))["window"]
    assert window["begin"] == "2025-03-29T23:00:00Z"


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"begin": "01/02/2025"}, "begin: '01/02/2025' is not a time"),
        ({"begin": 2025}, "begin: 2025 is not a time"),
        ({"begin": pd.NaT}, "begin: NaT is not a time"),
        ({"end": "2025-03-30 02:30"}, "end: the clocks of Europe/Paris skip or repeat"),
        ({"begin": "2025-04", "end": "2025-03"}, "must begin before it ends"),
        ({"every": 60}, "every: 60 is not a length"),
        ({"every": "1 hour"}, "every: '1 hour' is not a length"),
        ({"every": "0s"}, "longer than 0"),
        ({"percentiles": [101]}, "percentiles takes numbers"),
        ({"compare": "last"}, "compare must be"),
        ({"begin": "-7"}, "begin: '7' is not a length"),
        ({"cell": []}, "cell is an empty list"),
        ({"only": []}, "only is an empty list"),
        ({"hours": "9am-5pm"}, "hours must be like"),
        ({"accuracy": "3m"}, "accuracy must be"),
    ],
    ids=str,
)
def test_a_wrong_argument_is_named(mistake, message, mall):
    with pytest.raises(scoii.InvalidArgument, match=message):
        mall.site.range(**mistake)


def test_a_misspelt_argument_is_not_ignored(mall):
    with pytest.raises(TypeError, match="'start'"):
        mall.site.visits(start="2025-03-30")


def test_the_servers_warnings_point_at_the_question(mall):
    with pytest.warns(scoii.ScoiiWarning, match="role=staff") as caught:
        mall.site.range(without="role=staf")
    assert [warning.filename for warning in caught] == [__file__]


def test_labels_are_set_and_taken_off(shop):
    shop.label(range(900), {"role": "staff", "team": 7}, begin="2025-03-01")
    shop.label(range(1, 900), {"role": None})
    assert len(shop.labels()) == 901
    assert shop.labels(0)["value"].to_pylist() == ["staff", "7"]
