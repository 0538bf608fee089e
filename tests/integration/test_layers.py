"""A layer answers as a site would that had it as its plan, and leaves the main plan alone."""

import json
import time

import pytest
import shapely

from harness import Site, refused
from harness.noisy import NoisyWorld
from harness.tokens import Bearing, section, write_private
from harness.twin import Twin
from harness.world import FLOOR_CODE, World
from reference import DAY, HOUR, MINUTE, SECOND, Cell, Fix, Options, Window

LAYER = "queues"


class InLayer(Site):
    """A site whose plans and questions go to one of its layers."""

    def __init__(self, site):
        self.__dict__ = site.__dict__

    @staticmethod
    def _aim(method, fields):
        if method in ("RemovePlan", "UndoPlan"):
            return fields | {"layer": LAYER}
        if "options" in fields:
            return fields | {"options": fields["options"] | {"layer": LAYER}}
        return fields

    def call(self, method, /, **fields):
        reply = super().call(method, **self._aim(method, fields))
        if method in ("RemovePlan", "UndoPlan"):
            del reply.site.plans[:]
            reply.site.plans.extend(reply.site.layers[0].plans)
        return reply

    def pages(self, method, /, **fields):
        return super().pages(method, **self._aim(method, fields))

    def plan(self, cells, since=None, layer=LAYER):
        return super().plan(cells, since, layer)


def layered(server, name, world):
    """The reference has the layer as its plan. The site's main plan is another."""
    twin = Twin(server, name, zone=world.zone)
    twin.site.plan(world.draw_plan())
    twin.site = InLayer(twin.site)
    return twin


def load(twin, parts):
    for part in parts:
        twin.site.compact()
        twin.ingest(part)


@pytest.mark.parametrize("kind", [World, NoisyWorld])
def test_a_layer_through_folds_plans_and_erasures(each_server, name, rng, kind):
    world = kind(rng)
    twin = layered(each_server, name, world)
    if kind is NoisyWorld:
        twin.settings(accuracy=None)
    *early, last = world.parts(5)
    load(twin, early)
    twin.plan(world.cells)
    world.examine(twin, 5)
    twin.site.call("Compact", settle=True)
    twin.ingest(last)
    for change in (
        lambda: twin.site.compact(merge=True),
        lambda: twin.site.plan(world.draw_plan(), layer=""),
        lambda: twin.plan(world.refit(), since=world.start + DAY + HOUR),
        lambda: twin.site.server.restart(),
        lambda: twin.alias(FLOOR_CODE, "F1"),
        lambda: twin.site.compact(merge=True),
        lambda: twin.erase([world.spelling(who) for who in rng.sample(world.objects, 2)]),
        lambda: twin.erase_window(Window(world.start + DAY - MINUTE, world.start + DAY), wait=True),
        lambda: twin.remove_plan(world.start + DAY + HOUR),
        twin.undo_plan,
    ):
        change()
        world.examine(twin, 2)
        world.examine(twin, 2, Options())
    assert not twin.site.call("Check").problems


def test_retention_covers_a_layer(each_server, name, rng):
    now = int(time.time()) * SECOND
    cutoff = (now // DAY - 10) * DAY + 3 * MINUTE
    world = World(rng, start=cutoff // DAY * DAY - 2 * DAY)
    # This hole gives the test five minutes in which nothing expires.
    world.fixes = [f for f in world.fixes if not cutoff - SECOND <= f.time < cutoff + 5 * MINUTE]
    twin = layered(each_server, name, world)
    twin.plan(world.cells)
    twin.ingest(world.fixes)
    twin.site.compact(merge=True)
    twin.retain(now - cutoff, now)
    world.examine(twin, 5)
    twin.site.compact(merge=True)
    world.examine(twin, 5)


@pytest.mark.parametrize("layer", ["", LAYER])
def test_stored_stops_outlast_a_later_plan(server, name, rng, layer):
    """Its cell sorts first, so every number in the rows and the carries is out of date."""
    world = NoisyWorld(rng)
    twin = layered(server, name, world) if layer else Twin(server, name, zone=world.zone)
    twin.settings(accuracy=None)
    twin.plan(world.cells)
    for part in world.parts(3):
        twin.ingest(part)
        twin.site.call("Compact", settle=True)

    def work():
        found = twin.site.call("FlowsQuery", options={"explain": True}).info.explanation
        return found.fixes_read, found.stops_read

    before = work()
    later = max(fix.time for fix in world.fixes) + 1
    twin.plan([Cell("!", shapely.box(0, 0, 1, 1)), *world.cells], since=later)
    assert work() == before
    assert before[0] < len(world.fixes) / 2 and before[1] > 0
    world.examine(twin, 8, Options())
    assert not twin.site.call("Check").problems


def test_a_layer_keeps_to_scopes_and_small_counts(start_server, tmp_path):
    tokens = section("root", "ingest, individual, admin")
    tokens += section("tenant", "aggregate", extra="min-objects = 3")
    server = start_server("--tokens", write_private(tmp_path / "tokens", tokens))
    server.stub = Bearing(server, "root")
    site = Site(server, "mall")
    zones = [Cell("busy", shapely.box(0, 0, 10, 10)), Cell("quiet", shapely.box(10, 0, 20, 10))]
    site.plan(zones, layer=LAYER)
    site.ingest(
        Fix(str(who), DAY + i * MINUTE, "1", 15 if who == 0 else 5, 5)
        for who in range(4)
        for i in range(5)
    )
    site.call("Compact", settle=True)

    server.stub = Bearing(server, "tenant")
    options = {"layer": LAYER}
    found = site.items("RangeQuery", "rows", cells=["busy", "quiet"], options=options)
    assert {row.cell: row.visitors for row in found} == {"busy": 3}
    for forbidden in (
        lambda: site.call("TrajectoryQuery", object="0", options=options),
        lambda: site.plan(zones, layer="own"),
        lambda: site.call("RemovePlan", layer=LAYER, all=True),
    ):
        with refused("PERMISSION_DENIED"):
            forbidden()


def drawing(path, **boxes):
    features = [
        {"type": "Feature", "properties": {"name": name}, "geometry": shape.__geo_interface__}
        for name, shape in boxes.items()
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


@pytest.fixture
def lobby(server, name):
    """Two rooms on one floor, with a visitor in each."""
    site = Site(server, name)
    site.plan(
        Cell(room, shapely.box(x, 0, x + 10, 10), name=room, floors=("G",))
        for room, x in (("east", 10), ("west", 0))
    )
    site.ingest(
        Fix(who, DAY + i * MINUTE, "G", x, 5)
        for who, x in (("ann", 5), ("bob", 15))
        for i in range(5)
    )
    return site


def rows(site, *arguments):
    out = site.server.scoii(arguments[0], site.name, *arguments[1:], "--format=csv").stdout
    return [line.split(",") for line in out.splitlines()[1:]]


def visitors(site, layer=""):
    found = site.items("RangeQuery", "rows", options={"layer": layer})
    return {row.name: row.visitors for row in found}


def test_a_zone_around_two_rooms(lobby, tmp_path):
    zone = drawing(tmp_path / "zone.geojson", wing=shapely.box(0, 0, 20, 10))
    rows(lobby, "plan", zone, "--layer=zones")
    assert visitors(lobby, "zones") == {"wing": 2}
    assert visitors(lobby) == {"east": 1, "west": 1}
    assert [row[1:3] for row in rows(lobby, "cells", "--layer=zones")] == [["wing", "G"]]
    assert [row[2:] for row in rows(lobby, "plan", "--list")] == [
        ["2", "G", ""],
        ["1", "G", "zones"],
    ]
    exported = lobby.server.scoii("plan", lobby.name, "--layer=zones", "--export").stdout
    assert [cell["properties"]["name"] for cell in json.loads(exported)["features"]] == ["wing"]

    lobby.server.scoii("backup", lobby.name, tmp_path / "backup")
    rows(lobby, "plan", "--layer=zones", "--remove=all")
    assert not lobby.call("GetSite").site.layers
    with refused("NOT_FOUND", 'no layer "zones"; it has none'):
        visitors(lobby, "zones")
    lobby.server.restart()
    rows(lobby, "plan", "--layer=zones", "--undo")
    assert visitors(lobby, "zones") == {"wing": 2}

    lobby.name += "-copy"
    lobby.server.scoii("restore", lobby.name, tmp_path / "backup")
    assert visitors(lobby, "zones") == {"wing": 2}
    assert visitors(lobby) == {"east": 1, "west": 1}


def test_mistakes_are_named(lobby, tmp_path):
    zone = drawing(tmp_path / "zone.geojson", wing=shapely.box(0, 0, 20, 10))

    def complaint(command, *arguments):
        return lobby.server.scoii(command, lobby.name, *arguments, check=False).stderr

    assert 'floor "g1" is not in the main plan' in complaint(
        "plan", zone, "--layer=a", "--floor=g1"
    )
    assert 'no layer "b"; it has a' in complaint("cells", "--layer=b")
    assert 'no layer "b"' in complaint("plan", "--layer=b", "--list")
    assert "needs a name" in complaint("plan", zone, "--layer=")
    lobby.plan([Cell("lift", shapely.box(0, 0, 2, 2), floors=("G", "U"))])
    assert "no floor, and the site has several: G, U" in complaint("plan", zone, "--layer=a")
