"""An answer depends only on the set of fixes stored, and equals the reference's."""

import time

import pytest

from harness.twin import Twin, joined, plain
from harness.world import FLOOR_CODE, GROUPINGS, LABELS, World
from reference import ALWAYS, DAY, HOUR, MINUTE, SECOND, Fix, Label, Options, Window


@pytest.fixture
def world(rng):
    return World(rng)


@pytest.fixture
def twin(each_server, name, world):
    made = Twin(each_server, name, zone=world.zone)
    made.plan(world.cells)
    return made


def load(twin, parts, fold_last=False):
    """Makes a segment of each part, and leaves the last in the tail."""
    for part in parts:
        twin.ingest(part)
        if fold_last or part is not parts[-1]:
            twin.site.compact()


def examine_through_a_merge(world, twin, **how):
    world.examine(twin, **how)
    twin.site.compact(merge=True)
    world.examine(twin, **how)
    assert not twin.site.call("Check").problems


ORDERS = {
    "in-order": lambda rng, fixes: fixes,
    "shuffled": lambda rng, fixes: rng.sample(fixes, len(fixes)),
    "newest-first": lambda rng, fixes: fixes[::-1],
    "twice": lambda rng, fixes: fixes + fixes,
    "by-object": lambda rng, fixes: sorted(fixes),
}


@pytest.mark.parametrize("order", ORDERS)
def test_the_tail_and_then_one_fold(twin, world, rng, order):
    for part in world.parts(6, ORDERS[order](rng, world.fixes)):
        twin.ingest(part)
    world.examine(twin)
    twin.site.compact()
    world.examine(twin)


@pytest.mark.parametrize("order", ORDERS)
def test_many_folds_and_then_a_merge(twin, world, rng, order):
    load(twin, world.parts(7, ORDERS[order](rng, world.fixes)))
    examine_through_a_merge(world, twin)


def test_questions_between_folds(twin, world):
    """Stops that were open, or not yet decided, go on in the next segment."""
    for part in world.parts(12):
        twin.ingest(part)
        world.examine(twin, 2, Options())
        twin.site.compact()
        world.examine(twin, 2, Options())


def test_late_fixes(twin, world, rng):
    """They split stops and bridge silences that were already folded and asked about."""
    tardy = set(rng.sample(world.objects, 2))
    fixes = rng.sample(world.fixes, len(world.fixes))
    late = [f for f in fixes if f.object in tardy and rng.random() < 0.5] + fixes[:12]
    held = set(late)
    load(twin, world.parts(4, [f for f in world.fixes if f not in held]), fold_last=True)
    world.examine(twin, 5, Options())
    for part in (*world.parts(2, late[:-3]), late[-3:-1], late[-1:] + fixes[-20:]):
        twin.ingest(part)
        world.examine(twin, 5, Options())
        twin.site.compact()
        world.examine(twin, 5, Options())
    examine_through_a_merge(world, twin, count=5)


def test_restarts(twin, world):
    first, second, third = world.parts(3)
    for step in (
        lambda: twin.ingest(second),
        lambda: load(twin, [first, third]),
        lambda: twin.site.compact(merge=True),
    ):
        step()
        twin.site.server.restart()
        world.examine(twin, 10)


def test_segments_of_many_blocks(each_server, name, rng):
    world = World(rng, crowd=60, steps=1000)
    twin = Twin(each_server, name, zone=world.zone)
    twin.plan(world.cells)
    load(twin, [*world.parts(3), rng.sample(world.fixes, 500)])
    examine_through_a_merge(world, twin, count=10, options=Options())


@pytest.mark.parametrize(
    "settings",
    [
        {"jitter": 0, "min_dwell": 0},
        {"jitter": 1},
        {"jitter": 100 * SECOND},
        {"jitter": 20 * MINUTE, "max_gap": 7 * MINUTE},
        {"max_gap": 2 * DAY},
    ],
    ids=lambda settings: ",".join(f"{k}={v}" for k, v in settings.items()),
)
def test_settings_overridden_and_then_made_the_site_s(twin, world, settings):
    *early, last = world.parts(5)
    load(twin, early)
    world.examine(twin, 8, Options(tuple(settings.items())))
    twin.settings(**settings)
    world.examine(twin, 4, Options())
    load(twin, [last], fold_last=True)
    examine_through_a_merge(world, twin, count=4, options=Options())


def test_groups(twin, world):
    twin.settings("site", max_gap=45 * MINUTE, min_dwell=5 * MINUTE)
    load(twin, world.parts(4))
    for grouping in GROUPINGS:
        world.examine(twin, 8, Options(group_by=grouping))
    world.examine(twin, 4, Options((("max_gap", MINUTE),), group_by="site"))


def test_a_replaced_plan_relocates_history(twin, world):
    first, *rest = world.parts(5)
    load(twin, rest)
    world.examine(twin, 5)
    twin.plan(world.draw_plan())
    world.examine(twin, 10)
    twin.ingest(first)
    twin.alias(FLOOR_CODE, "F1")
    examine_through_a_merge(world, twin, count=10)


def test_a_plan_that_comes_after_the_fixes(each_server, name, world):
    twin = Twin(each_server, name, zone=world.zone)
    load(twin, world.parts(3))
    world.examine(twin, 8)
    twin.plan([cell for cell in world.cells if cell.floors == ("F1",)])  # an empty floor matches
    examine_through_a_merge(world, twin, count=8)


def test_dated_plans(each_server, name, world):
    twin = Twin(each_server, name, zone=world.zone)
    twin.plan(world.cells, since=world.start + DAY - 7 * MINUTE)
    for part in world.parts(3):
        twin.site.compact()
        twin.ingest(part)
        twin.plan(world.refit(), since=world.some_time())
        world.examine(twin, 10)
    examine_through_a_merge(world, twin, count=10)


def test_plans_removed_and_undone(twin, world, rng):
    """An undo is a change too, so a second one brings back what the first replaced."""
    first, *rest = world.parts(8)
    twin.ingest(first)
    twin.plan(world.refit(), since=world.start + DAY)
    twin.plan(world.refit(), since=world.start + 2 * DAY)
    twin.site.compact()
    twin.plan(world.draw_plan())
    twin.site.server.restart()
    twin.undo_plan()
    assert len(twin.plan_starts) == 3
    for part in rest:
        world.examine(twin, 3)
        twin.ingest(part)
        match rng.choice(["upload", "remove", "remove", "undo", "undo"]):
            case "undo":
                twin.undo_plan()
            case "remove" if len(twin.plan_starts) > 1:
                twin.remove_plan(rng.choice(twin.plan_starts))
            case _:
                twin.plan(world.refit(), rng.choice([world.some_time(), *twin.plan_starts[1:]]))
        if rng.random() < 0.6:
            twin.site.compact(merge=rng.random() < 0.3)
    twin.remove_plan(twin.plan_starts[0])
    world.examine(twin, 3)
    twin.undo_plan()
    examine_through_a_merge(world, twin, count=5)


def test_labels(twin, world, rng):
    load(twin, world.parts(4))
    for _ in range(40):
        start, end = sorted([world.some_time(), world.some_time()])
        during = rng.choice([ALWAYS, Window(start), Window(end=end), Window(start, end + 1)])
        who = world.spelling(rng.choice(world.objects[-10:]))
        key, value = rng.choice(LABELS).split("=")
        (twin.label if rng.random() < 0.8 else twin.unlabel)(Label(who, key, value, during))
    listed = twin.site.items("ListLabels", "labels", page_size=3)
    assert joined(map(plain, listed)) == joined(twin.view().labels)
    for options in (
        Options(without=LABELS[:1]),
        Options(only=LABELS[:2]),
        Options(only=LABELS),
        Options(only=LABELS[2:], without=LABELS[:1], group_by="floor"),
    ):
        world.examine(twin, 8, options)


def test_automatic_labels(twin, world, rng):
    """Late fixes make a spell, an erasure breaks one, and a label that is set overrides one."""
    still, random_mac = ("still=yes",), ("mac=random",)
    wanderer = [
        Fix("trolley", world.start + minute * MINUTE, "F1", 4 * (minute > 3100) + rng.random(), y)
        for minute in range(-2000, 8000, rng.choice([7, 50, 170]))
        for y in [rng.choice([3] * rng.choice([2, 30]) + [60])]
    ]
    fixes = rng.sample(world.fixes + wanderer, len(world.fixes + wanderer))
    load(twin, world.parts(4, sorted(fixes[300:], key=lambda fix: fix.time)))
    assert "still" in {row["object"] for row in twin.ask("objects", options=Options(only=still))}
    for change in (
        lambda: twin.ingest(fixes[:300]),
        lambda: twin.label(Label("still", "still", "no", Window(world.some_time()))),
        lambda: twin.label(Label(world.objects[0], "mac", "known", Window(world.some_time()))),
        lambda: twin.erase_window(Window(world.start + DAY, world.start + DAY + 7 * HOUR)),
    ):
        change()
        world.examine(twin, 3, Options(without=rng.choice([still, still + random_mac])))
        world.examine(twin, 3, Options(only=rng.choice([still, still, random_mac])))
        twin.ask("objects", pages=3)
        twin.site.compact(merge=rng.random() < 0.3)


def test_erasure(twin, world, rng):
    """An object that was not blocked starts afresh, even with fixes that it had before."""
    parts = world.parts(4)
    load(twin, parts)
    twin.label(Label("still", "role", "staff"))
    world.examine(twin, 5)
    erased = [world.spelling(name) for name in rng.sample(world.objects, 3)]
    twin.erase([*erased, "still", "on a wall"])
    twin.erase(["Ab"], block=True)
    world.examine(twin, 10)
    twin.ingest(parts[1])
    world.examine(twin, 10)
    twin.erase(["in a corner"], wait=True)
    examine_through_a_merge(world, twin, count=8)


def test_erasing_windows(twin, world, rng):
    """They cut stops that were folded, and the same fixes count again if they are sent again."""
    parts = world.parts(5)
    load(twin, parts)
    twin.label(Label("still", "role", "staff"))
    for turn in range(6):
        start = world.some_time()
        end = start + rng.choice([1, MINUTE, 11 * MINUTE, HOUR, DAY])
        during = rng.choice([Window(start, end)] * 4 + [Window(start), Window(end=end)])
        some = [world.spelling(name) for name in rng.sample(world.objects, 4)]
        named = [*some, "still", "on a wall"] if turn % 2 or during.start in ALWAYS else []
        twin.erase_window(during if named else Window(start, end), named, wait=turn == 3)
        world.examine(twin, 3, Options())
        if rng.random() < 0.7:
            twin.ingest(
                [f for f in world.fixes if abs(f.time - start) < HOUR and rng.random() < 0.6]
            )
        rng.choice([twin.site.compact, twin.site.server.restart, lambda: None])()
        world.examine(twin, 3)
    assert len(twin.site.items("ListLabels", "labels")) == 1
    examine_through_a_merge(world, twin, count=5)
    twin.ingest(world.fixes)
    world.examine(twin, 3)


def test_retention(each_server, name, rng):
    now = int(time.time()) * SECOND
    cutoff = (now // DAY - 10) * DAY + 3 * MINUTE
    world = World(rng, start=cutoff // DAY * DAY - 2 * DAY)
    # Stops span this hole, which gives the test five minutes in which nothing expires.
    world.fixes = [f for f in world.fixes if not cutoff - SECOND <= f.time < cutoff + 5 * MINUTE]
    twin = Twin(each_server, name, zone=world.zone)
    twin.plan(world.cells)
    load(twin, world.parts(5))
    world.examine(twin, 5)
    twin.retain(now - cutoff, now)
    examine_through_a_merge(world, twin)


def test_pages_of_one(each_server, name, rng):
    world = World(rng, crowd=2, steps=40)
    twin = Twin(each_server, name, zone=world.zone)
    twin.plan(world.cells)
    world.fixes = [f for f in world.fixes if f.object not in ("on a wall", "in a corner", "still")]
    load(twin, world.parts(3))
    runs = Options((("jitter", 0), ("min_dwell", 0)))
    for kind in ("rows", "stops", "fixes", "flows", "objects", "routes", "overlap"):
        assert len(twin.ask(kind, options=runs, pages=10**6)) > 1
    near: dict = {"object": "ab", "within_m": 30, "episodes": True}
    twin.ask("exposure", options=runs, pages=10**6, **near)
    for kind in ("trajectory", "track"):
        assert len(twin.ask(kind, options=runs, pages=10**6, object="ab")) > 1


def test_more_objects_than_fit_in_memory(start_server, rng):
    """With the least memory, such a crowd is taken in turns. Some are in several sources."""
    world, twin = World(rng), Twin(start_server("--memory", "256M"), "crowd")
    twin.plan(world.cells)

    def trip(who):
        start = world.start + rng.randrange(DAY)
        here, there = rng.sample(world.spots, 2)
        pace, count = (2 * MINUTE, 5) if rng.random() < 0.03 else (SECOND, 1)
        return [Fix(who, start + i * pace, *(here, there)[i // 3]) for i in range(count)]

    twin.label(Label("7", "role", "staff"))
    for first, end in (0, 40_000), (35_000, 70_000), (69_000, 80_000):
        twin.site.compact()
        twin.ingest([fix for who in range(first, end) for fix in trip(str(who))])
    twin.ask("rows", every=12 * HOUR, look_back=HOUR)
    twin.ask("rows", options=Options(without=("role=staff",)), passers_by=True)
    assert {visit["ended"] for visit in twin.ask("visits")} == {"moved", "lost", "open"}
    twin.ask("flows")
    twin.ask("routes", length=2)
    twin.ask("overlap", passages=True)
    counted = twin.site.call("WithinQuery")
    assert (counted.fixes, counted.objects) == (len(twin.view().fixes), 80_000)
