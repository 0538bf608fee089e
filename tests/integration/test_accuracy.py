"""Visits must stay true under real errors, and the simulator and `check --accuracy` honest."""

import csv
import io
import json
import re
from collections import defaultdict
from datetime import datetime

import numpy as np
import pytest
import shapely

from bench.accuracy import FEEDS, ask_visits, load
from bench.visitors import make, make_floors, score
from harness import ROOT, scoii
from reference import Cell, read_cells

MALL = ROOT / "deploy/demo-mall.geojson"


@pytest.fixture(scope="module")
def floors():
    return make_floors(read_cells(MALL))


@pytest.mark.parametrize(
    ("feed", "least_f1", "least_time"),
    [("Exact, 2 s", 99, 99), ("BLE, 10 s", 88, 81), ("Wi-Fi, 10 s", 81, 77)],
)
def test_visits_are_true_with_no_setting(
    server, name, tmp_path, floors, feed, least_f1, least_time
):
    fixes, truth = make(floors, FEEDS[feed], 100, seed=1)
    load(server, name, MALL, fixes, tmp_path)
    found = score(truth, ask_visits(server, name))
    assert found.f1 >= least_f1 and found.time_in_right_room >= least_time, found


def write_plan(path, *cells):
    features = [cell.to_feature() for cell in cells]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


def test_a_cart_stops_at_both_stations(server, name, tmp_path):
    stations = [Cell(id, shapely.box(x, 0, x + 3, 3)) for id, x in (("a", 0), ("b", 3))]
    server.scoii("plan", name, write_plan(tmp_path / "p", *stations), "--coordinates", "metres")
    seconds = np.arange(0, 3000, 2)
    x, y = np.random.default_rng(1).normal(1.5, 0.3 / 1.177, (2, len(seconds)))
    x += 3 * (seconds % 60 >= 40)
    rows = [
        f"cart,{1_709_546_400 + row[0]},{row[1]},{row[2]}\n"
        for row in zip(seconds, x, y, strict=True)
    ]
    server.scoii("ingest", name, "-", input="".join(["object,time,x,y\n", *rows]))
    assert [stop["cell"] for stop in server.table("trajectory", name, "cart")] == ["a", "b"] * 50


def simulated(*options):
    """Each object's seconds and positions."""
    tracks = defaultdict(list)
    text = scoii("simulate", *options, "--from=2025-03-03").stdout
    for row in csv.DictReader(io.StringIO(text)):
        second = datetime.fromisoformat(row["time"]).timestamp()
        tracks[row["object"]].append((second, float(row["x"]), float(row["y"])))
    return {who: np.array(track) for who, track in tracks.items()}


@pytest.mark.parametrize(("like", "median", "p90"), [("ble", 2.8, 6.1), ("wifi", 5.9, 15)])
def test_simulated_errors_are_like_the_recorded(tmp_path, like, median, p90):
    booth = write_plan(tmp_path / "p", Cell("booth", shapely.box(1000, 0, 1001.5, 1.5)))
    tracks = simulated(booth, "--like", like, "--visitors=49")
    errors = np.concatenate([np.hypot(t[:, 1] - 1000.75, t[:, 2] - 0.75) for t in tracks.values()])
    assert np.percentile(errors, [50, 90]) == pytest.approx([median, p90], rel=0.15)
    hidden = [track for who, track in tracks.items() if not who.startswith("02:5c:")]
    longest = max(track[-1, 0] - track[0, 0] for track in hidden)
    assert len(hidden) >= 24 and (longest < 15 * 60) == (like == "ble")


def test_simulation_across_the_date_line(tmp_path):
    pier = write_plan(tmp_path / "p", Cell("pier", shapely.box(179.9999, 0, -179.9999, 0.0001)))
    tracks = simulated(pier, "--coordinates=lonlat", "--visitors=3", "--error=0")
    x = np.concatenate([track[:, 1] for track in tracks.values()])
    assert (abs(x) >= 179.9999).all() and (abs(x) <= 180).all() and x.min() < 0 < x.max()


def test_check_names_the_rooms_that_are_too_small(server, name, tmp_path):
    booths = [Cell(f"booth{i}", shapely.box(2 * i, 6, 2 * i + 2, 8)) for i in range(4)]
    hall = Cell("hall", shapely.box(20, 6, 50, 36))
    way = Cell("way", shapely.box(-40, 0, 60, 6), category="corridor")
    plan = write_plan(tmp_path / "p", *booths, hall, way)
    server.scoii("plan", name, plan, "--coordinates", "metres")
    refused = server.scoii("check", name, "--accuracy", check=False)
    assert refused.returncode == 1 and "give --like or --error" in refused.stderr
    assert server.table("check", name, "--accuracy", "--like=uwb") == []

    fixes = scoii("simulate", plan, "--like=wifi", "--visitors=20").stdout
    server.scoii("ingest", name, "-", input=fixes)
    before = server.table("status", name)
    done = server.scoii("check", name, "--accuracy", "--format=csv")
    rooms = list(csv.DictReader(io.StringIO(done.stdout)))
    assert {room["cell"] for room in rooms} == {booth.id for booth in booths}
    assert all(int(room["found"]) < 50 for room in rooms)
    said = re.search(r"like wifi, of ([\d.]+) m, with a fix every ([\d.]+) s", done.stderr)
    assert said and [float(said[1]), float(said[2])] == pytest.approx([5.9, 10], rel=0.3)
    assert server.table("status", name)[0]["fixes"] == before[0]["fixes"]
