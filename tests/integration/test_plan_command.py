"""scoii plan loses nothing silently: it asks, refuses, lists, exports, removes and undoes."""

import json

import pytest

from harness import ROOT
from harness.files import collection, feature, square, write

T = 1709544600
OLD = collection(feature(square(200), "a", name="Books"), feature(square(210), "b", name="Tea"))
NEW = collection(feature(square(200), "a", name="Tea"), feature(square(210), "b", name="Gym"))


@pytest.fixture
def plan(server, name, tmp_path):
    """For a site where Tea moves from b to a at T."""

    def run(*arguments, **options):
        return server.scoii("plan", name, *arguments, cwd=tmp_path, **options)

    write(tmp_path, {"old": OLD, "new": NEW})
    run("old")
    run("new", f"--from={T}")
    return run


def versions(plan):
    return [(row["from"], row["to"]) for row in json.loads(plan("--list", "--format=json").stdout)]


def names(plan, *options):
    return [
        f["properties"]["name"] for f in json.loads(plan("--export", *options).stdout)["features"]
    ]


TURN = "2024-03-04T09:30:00.000Z"
BOTH = [(None, TURN), (TURN, None)]


def test_dated_versions_go_only_when_the_user_agrees(plan):
    for answer in "", "n\n":
        done = plan("old", input=answer, check=False)
        assert done.returncode == 1 and "drops 1 dated version" in done.stderr
    assert versions(plan) == BOTH
    plan("old", input="y\n")
    assert versions(plan) == [(None, None)]
    plan("new")
    assert names(plan) == ["Tea", "Gym"]


def test_a_plan_with_no_cell_is_refused(plan, tmp_path):
    write(tmp_path, {"flat": collection(feature(square(200, 0, 0), "a"))})
    assert plan("flat", "--yes", check=False).returncode == 1
    assert versions(plan) == BOTH


def test_remove_and_undo(plan):
    assert "--list shows" in plan(f"--remove={T + 1}", check=False).stderr
    plan(f"--remove={TURN}")
    assert names(plan) == ["Books", "Tea"]
    plan("--undo")
    plan("--remove=undated")
    assert versions(plan) == [(TURN, None)]
    plan("--undo")
    plan("old", "--yes")
    plan("--undo")
    assert versions(plan) == BOTH
    assert names(plan, f"--at={T - 1}") == ["Books", "Tea"] and names(plan) == ["Tea", "Gym"]


def test_a_room_is_found_by_its_name_at_the_time(server, name, plan):
    rows = f"badge,time,room\nx,{T - 1},Tea\nx,{T},Tea\nx,{T + 1},Books\n"
    said = server.scoii("ingest", name, "-", input=rows, check=False).stderr
    assert "input:4: the plan has no cell with that id or name at that time" in said
    assert [row["cell"] for row in server.table("export", name)] == ["b", "a"]


RING = {
    "type": "Polygon",
    "coordinates": [*square(0, 0, 30)["coordinates"], *square(5, 5)["coordinates"]],
}
PLANS: dict[str, list] = {
    "the demo": [(ROOT / "deploy/demo-mall.geojson").read_text()],
    "few metres": [
        collection(
            feature(RING, 'a "1"', floor=["G;H", "1"], tags=["a;b", "k=v"], passage=True),
            feature(square(6, 6, 1.001), floor=""),
        ),
        "--coordinates=metres",
    ],
    "wide degrees": [collection(feature(square(2.0000001, 48, 1), "a")), "--coordinates=lonlat"],
    "feet": [collection(feature(square(987000.5, 211000.25, 33), "a"), crs="EPSG:2263")],
}


@pytest.mark.parametrize("kind", PLANS)
def test_an_exported_plan_loads_again_unchanged(server, name, tmp_path, kind):
    text, *options = PLANS[kind]
    server.scoii("plan", name, "-", *options, input=text)
    before = server.call("ListCells", site=name, geometry=True)
    server.scoii("plan", name, "--export", "-o", tmp_path / "p.geojson.gz")
    for site in name, f"{name}-copy":
        assert "warning" not in server.scoii("plan", site, tmp_path / "p.geojson.gz").stderr
        assert server.call("ListCells", site=site, geometry=True) == before
