"""Every kind of answer changes with an erasure and with retention, as the reference's does."""

import time
from functools import partial

import shapely

import reference
from harness import Site, stamp
from harness.site import polygons
from harness.twin import Twin, assert_same, plain
from reference import DAY, HOUR, MINUTE, SECOND, Calendar, Cell, Fix, Label, Options, Window
from reference.heads import heads

ROOMS = [
    Cell(id, shapely.box(10 * i, 0, 10 * i + 10, 10), category=id) for i, id in enumerate("abcd")
]
WING = shapely.box(0, 0, 20, 10)
DAYS, PEOPLE = 8, 6


def someone(who, day, start):
    """Goes through the rooms from `start`, and comes again on most days after `day`."""
    return [
        Fix(who, start + later * DAY + minute * MINUTE, "1", 1 + minute + day / 10, 5)
        for later in range(day, DAYS, 1 + day % 2)
        for minute in range(38)
    ]


def test_erasure_and_retention_reach_every_answer(each_server, name):
    now = int(time.time()) * SECOND
    start = (now // DAY - 20) * DAY
    end, morning = start + DAYS * DAY, start + 9 * HOUR
    fixes = [fix for day in range(PEOPLE) for fix in someone(f"p{day}", day, morning)]
    fixes += [
        Fix(f"once{d}", f.time, *f[2:]) for d in range(4) for f in someone("", d, morning)[:38]
    ]
    for who in "printer", "kiosk":
        fixes += [Fix(who, at, "1", 35, 9) for at in range(start, end, 3 * HOUR)]
    fixes.sort(key=lambda fix: fix.time)

    twin, wing = Twin(each_server, name), reference.Model()
    twin.plan(ROOMS)
    twin.site.plan([Cell("wing", WING)], layer="wings")
    wing.plan([Cell("wing", WING)])
    twin.label(Label("p0", "role", "staff"))
    twin.ingest(fixes[:-50])
    twin.site.call("Compact", settle=True)
    twin.ingest(fixes[-50:])
    wing.ingest(fixes)
    neighbour = Site(each_server, f"{name}-2")
    neighbour.plan(ROOMS)
    neighbour.ingest(fixes)

    def figures(rows):
        return [(row["visitors"], row["dwell_s"]) for row in rows]

    def answers():
        options: dict = {"by_label": "role", "percentiles": [90], "exit_percentiles": [50]}
        found = {
            "range": twin.ask("rows", every=Calendar("hour_of_week"), categories=["a"], **options),
            "compare": twin.ask("rows", start + DAYS // 2 * DAY, end, compare_previous=True),
            "routes": twin.ask("routes"),
            "funnel": twin.ask("funnel", via=["a", "c"]),
            "overlap": twin.ask("overlap"),
            "exposure": twin.ask("exposure", object="p0", within_m=2),
            "distance": twin.ask("profile", object="p0") + twin.ask("objects"),
            "still": twin.ask("objects", options=Options(only=("still=yes",))),
            "heads": [],
        }
        for at in range(morning + 5 * MINUTE, end, DAY):
            counts = twin.site.items("PresenceQuery", "counts", count=True, at=stamp(at))
            found["heads"] += map(plain, counts)
            assert_same(found["heads"][-len(ROOMS) :], heads(twin.view(), at))
        view = wing.view()
        for title, where in (
            ("layer", {"options": {"layer": "wings"}}),
            ("polygon", {"polygons": polygons(WING)}),
        ):
            found[title] = figures(map(plain, twin.site.items("RangeQuery", "rows", **where)))
            assert found[title] == figures(reference.range_rows(view, view.window()))
        both = each_server.table("range", f"{name}*", "--cell", "a")
        assert [(row["site"], int(row["visitors"])) for row in both] == [
            (name, twin.ask("rows", cells=["a"])[0]["visitors"]),
            (neighbour.name, PEOPLE + 4),
        ]
        return found

    day = Window(start + 2 * DAY, start + 3 * DAY)
    cutoff = start + 4 * DAY + 4 * HOUR  # the next fix expires two hours later
    before = answers()
    gone = ["p1", "kiosk"]
    for changes in (
        (partial(twin.erase, gone), partial(wing.erase, gone)),
        (partial(twin.erase_window, day), partial(wing.erase_window, day, ())),
        (partial(twin.retain, now - cutoff, now), partial(wing.expire, cutoff)),
    ):
        for change in changes:
            change()
        after = answers()
        assert [title for title in after if after[title] == before[title]] == []
        before = after
    twin.site.compact(merge=True)
    assert answers() == before
