"""The commands on a site in a state plane: positions are its feet, and lengths true metres."""

import json
import re

import pytest
import shapely

from harness import Site, stamp
from reference import MINUTE, Cell

T0 = 1_741_000_000_000
EAST, NORTH, FOOT = 987_000, 213_000, 0.3048
PROJECTION = {"crs": "EPSG:2263", "origin_x": EAST, "origin_y": NORTH, "metres_per_unit": FOOT}


@pytest.fixture
def plane(server, name):
    """A shop of 100 ft by 50 ft, and someone who stands 10 ft and 20 ft from its corner."""
    site = Site(server, name, projection=PROJECTION)
    site.plan([Cell("shop", shapely.box(EAST, NORTH, EAST + 100, NORTH + 50), name="Shop")])
    at = {"object": "ann", "floor": "1", "x": EAST + 10, "y": NORTH + 20}
    site.call("IngestBatch", fixes=[at | {"time": stamp(T0 + i * MINUTE)} for i in range(5)])
    return site


def test_tables_have_the_site_s_numbers(plane):
    def first(command, *arguments):
        return plane.server.table(command, plane.name, *arguments)[0]

    near = first("near", "--point", f"{EAST + 40},{NORTH + 60}")
    box = f"{EAST + 9},{NORTH + 19},{EAST + 11},{NORTH + 21}"
    listed = first("within", "--box", box, "--fixes")
    for row in near, listed, first("presence", "--at", T0), first("export"):
        assert (row["x"], row["y"]) == ("987010.000", "213020.000")
    assert near["distance_m"] == "15.240"
    assert first("cells")["area_m2"] == "464.515"
    assert first("status")["coordinates"] == first("site")["coordinates"] == "EPSG:2263"
    square = first("within", "--box", box, "--grid", 3)
    assert (float(square["x"]), float(square["y"])) == pytest.approx(
        (EAST + 3 / FOOT, NORTH + 6 / FOOT), abs=0.001
    )


def test_a_report_is_drawn_in_true_metres(plane, tmp_path):
    plane.server.scoii("report", plane.name, "--object", "ann", "-o", tmp_path / "a.html")
    report = json.loads(re.findall(r'\{"site":.*', (tmp_path / "a.html").read_text())[0])
    [ring] = report["floors"][0]["shapes"][0]["rings"]
    assert (max(ring[::2]), max(ring[1::2])) == (30.48, 15.24)
    assert report["replay"]["steps"][0][2:4] == [3.05, 9.14]


@pytest.mark.parametrize("box", [[], ["--box", f"{EAST},{NORTH},{EAST + 30},{NORTH + 30}"]])
def test_a_heat_map_finds_the_fixes_and_names_the_site_s_numbers(plane, tmp_path, box):
    done = plane.server.scoii("map", plane.name, "--heat", *box, "-o", tmp_path / "a.svg")
    texts = re.findall(r">([^<>]+)</t", (tmp_path / "a.svg").read_text())
    assert done.stderr.startswith("Wrote") and {"5", "987020", "213020"} <= set(texts)
