"""With positions that are metres off, answers still equal the reference's, however they arrive."""

import pytest

from harness import pb
from harness.noisy import NoisyWorld
from harness.twin import Twin
from reference import DAY, HOUR, MINUTE, Calendar, Label, Options, Plan, Window

PASSAGES = {
    pb.PASSAGE_UNSPECIFIED: "",
    pb.PASSAGE_MARKED: "marked",
    pb.PASSAGE_INFERRED: "inferred",
}


@pytest.fixture
def world(rng, request):
    return NoisyWorld(rng, getattr(request, "param", "metres"))


@pytest.fixture
def twin(each_server, name, world):
    made = Twin(each_server, name, "lonlat" if world.corner else "metres", world.zone)
    made.plan(world.cells)
    made.settings(accuracy=None)
    return made


def load(twin, parts):
    for part in parts:
        twin.site.compact()
        twin.ingest(part)


on_a_plane_and_the_globe = pytest.mark.parametrize("world", ["metres", "lonlat"], indirect=True)


def test_a_new_site_places_with_no_setting(server, name):
    settings = server.call("CreateSite", site=name).site.config.settings
    assert settings.accuracy_auto and settings.delay.seconds == 300


@on_a_plane_and_the_globe
def test_passages(twin, world):
    inferred = 0
    for cells in world.cells, world.draw_plan(), world.refit(), world.refit():
        twin.plan(cells)
        plan = Plan(cells, twin.site.coordinates)
        listed = {cell.id: PASSAGES[cell.passage] for cell in twin.site.call("ListCells").cells}
        assert listed == {
            cell.id: kind for cell, kind in zip(plan.cells, plan.passages, strict=True)
        }
        inferred += "inferred" in listed.values()
    assert inferred


@on_a_plane_and_the_globe
@pytest.mark.parametrize("order", ["in-order", "shuffled"])
def test_folds_a_restart_and_a_merge(twin, world, rng, order):
    fixes = world.fixes + world.repeats
    load(twin, world.parts(6, fixes if order == "in-order" else rng.sample(fixes, len(fixes))))
    world.examine(twin, 8)
    twin.site.server.restart()
    world.examine(twin, 4)
    twin.site.compact(merge=True)
    world.examine(twin, 8)
    assert not twin.site.call("Check").problems
    assert twin.ask("stops") != twin.ask("stops", options=Options((("accuracy", 0),)))
    assert any(fix.accuracy for fix, _ in twin.ask("fixes"))


def test_questions_between_folds(twin, world):
    """A later fix may move those of the last `delay`, which are already in a segment."""
    for part in world.parts(10):
        twin.ingest(part)
        world.examine(twin, 1, Options())
        twin.site.compact()
        world.examine(twin, 1, Options())


def test_questions_while_the_tail_grows(twin, world, rng):
    """Each goes on from where the one before left the tail, unless what led there has changed."""
    first, *rest = world.parts(4)
    late = first.pop(-2)
    load(twin, [first, []])
    for part in rest:
        twin.ingest(part)
        twin.ask("stops")
        world.examine(twin, 2, Options())
    twin.ask("stops", options=Options((("delay", MINUTE),)))
    twin.ask("stops")
    twin.erase_window(Window(late.time - 2 * MINUTE, late.time))
    twin.ask("stops")
    twin.ingest([late, *rng.sample(rest[0], 3)])
    twin.ask("stops")
    world.examine(twin, 2, Options())


def test_a_tail_is_placed_once(twin, world):
    def fixes_read():
        reply = twin.site.call("RangeQuery", list="LISTING_STOPS", options={"explain": True})
        return reply.info.explanation.fixes_read

    times = {(fix.object, fix.time): fix for fix in world.fixes if fix.object}
    twin.ingest(list(times.values()))
    assert fixes_read() - fixes_read() >= len(times)


@pytest.mark.threads
def test_large_folds_and_merges_place_on_other_threads(server, name, rng):
    world = NoisyWorld(rng, crowd=180)
    twin = Twin(server, name, "metres", world.zone)
    twin.plan(world.cells)
    twin.settings(accuracy=None)
    half = len(world.fixes) // 2
    load(twin, [world.fixes[:half], world.fixes[half:]])
    for merge in False, True:
        twin.site.compact(merge=merge)
        twin.ask("stops")
        world.examine(twin, 3, Options())


@pytest.mark.threads
def test_objects_that_are_longer_than_a_parcel_among_many_short_ones(server, name, world, rng):
    """A parcel is cut at 32,768 fixes, and a roster's page has 1,024 objects."""
    twin = Twin(server, name, "metres", world.zone)
    twin.plan(world.cells)
    twin.settings(accuracy=None)
    path, start = [fix for fix in world.fixes if fix.object == "walker 4"], world.fixes[0].time

    def walk(who, count, since=start):
        steps = (path[i // 40 % len(path)] for i in range(count))
        return [fix._replace(object=who, time=since + 500 * i) for i, fix in enumerate(steps)]

    fixes = walk("", 40_000) + walk("id 700 stays", 70_000) + world.fixes
    for i in range(1500):
        fixes += walk(f"id {i}", 3, start + rng.randrange(9 * HOUR))
    for first in range(0, len(fixes), 10_000):
        twin.ingest(fixes[first : first + 10_000])
    twin.site.compact(merge=True)
    assert twin.ask("stops") and twin.ask("rows", every=Calendar("day")) and twin.ask("objects")
    server.scoii("check", name)


def test_late_fixes_and_lesser_accuracies(twin, world, rng):
    late = rng.sample(world.fixes, 12)
    load(twin, world.parts(3, [fix for fix in world.fixes if fix not in late]))
    for part in late[:1], late[1:], world.repeats:
        load(twin, [part])
        world.examine(twin, 2, Options())
        twin.site.compact()
        world.examine(twin, 2, Options())


def test_settings_overridden_and_then_made_the_site_s(twin, world):
    """Stops that were stored under one rule are not used under another."""
    for part in world.parts(4):
        settings = world.some_settings()
        load(twin, [part])
        world.examine(twin, 2, Options(tuple(settings.items())))
        twin.settings(**settings)
        world.examine(twin, 2, Options())
    twin.settings("category", accuracy=2, delay=MINUTE)
    world.examine(twin, 3, Options(group_by="category"))


@on_a_plane_and_the_globe
def test_dated_plans(twin, world, rng):
    for part in world.parts(3):
        load(twin, [part])
        twin.plan(world.refit(), since=rng.choice(part).time)
        world.examine(twin, 4)
    twin.site.compact(merge=True)
    twin.undo_plan()
    world.examine(twin, 4, Options())


def test_labels_and_erasure_drop_fixes_before_they_are_placed(twin, world, rng):
    load(twin, world.parts(4))
    for who in world.objects[::2]:
        start = rng.choice([fix for fix in world.fixes if fix.object == who]).time
        twin.label(Label(who, "role", "staff", Window(start, start + rng.choice([MINUTE, HOUR]))))
    world.examine(twin, 5, Options(without=("role=staff",)))
    midnight = world.start + DAY
    twin.erase_window(Window(midnight - 3 * MINUTE, midnight - MINUTE))
    world.examine(twin, 4, Options())
    twin.site.compact(merge=True)
    world.examine(twin, 4, Options())
