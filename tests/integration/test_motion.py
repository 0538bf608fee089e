"""Distance, exposure and still devices, against what really happened."""

import csv
import io
import math
import time

import numpy as np
import pyarrow.csv
import pytest
import shapely

from harness import ROOT, Site, ms, refused, scoii, window
from harness.tokens import write_private
from harness.twin import Twin
from reference import DAY, HOUR, MINUTE, SECOND, Cell, Fix, Options, Window, write_cells

MALL = ROOT / "deploy/demo-mall.geojson"
T0 = 1_772_323_200_000
HALL = Cell("hall", shapely.box(0, 0, 100, 100), name="Hall")


def simulate(server, name, tmp_path, *options, plan=MALL):
    """Loads simulated people. Returns each one's rows as columns, with the truth."""
    path = tmp_path / "fixes.csv"
    scoii("simulate", plan, "--truth", "--from", T0, *options, "-o", path)
    table = pyarrow.csv.read_csv(path)
    found = {column: table[column].to_numpy() for column in table.column_names}
    found["time"] = found["time"].astype("datetime64[ms]").astype(np.int64)
    server.scoii("plan", name, plan, "--coordinates=metres")
    server.scoii("ingest", name, path)
    names, numbers = np.unique(found["object"].astype(str), return_inverse=True)
    return {
        who: {column: values[numbers == i] for column, values in found.items()}
        for i, who in enumerate(names.tolist())
    }


@pytest.mark.parametrize(
    "habits", [["--visitors=20"], ["--visitors=10", "--sit=40m"]], ids=" ".join
)
@pytest.mark.parametrize(
    ("feed", "tolerance"),
    [
        ("--like=uwb", 0.1),
        ("--error=0.3", 0.1),
        ("--like=uwb --error=1", 0.25),
        ("--error=1", 0.25),
    ],
)
def test_distance_is_near_the_truth(server, name, tmp_path, habits, feed, tolerance):
    """The whole crowd's is. So is each person's, but for what they walked in a silence."""
    people = simulate(server, name, tmp_path, *feed.split(), *habits)
    found = {row.object: row.motion for row in server.call("ListObjects", site=name).objects}
    truth = sum(person["walked_m"][-1] for person in people.values())
    assert sum(m.distance_m for m in found.values()) == pytest.approx(truth, rel=tolerance)
    for who, person in people.items():
        in_sight = np.diff(person["walked_m"])[np.diff(person["time"]) < 10 * SECOND].sum()
        least, most = in_sight * (1 - tolerance), person["walked_m"][-1] * (1 + tolerance)
        assert least <= found[who].distance_m <= most
        assert found[who].speed_mps == pytest.approx(1.1, rel=tolerance)


def test_noise_that_is_new_at_each_fix_adds_no_distance(site, rng):
    """Each hour a nurse walks 60 m in a minute, or back. The steps add up to many kilometres."""

    def fix(second):
        way = min(second % 3600, 60)
        x = way if second // 3600 % 2 == 0 else 60 - way
        return Fix("nurse", T0 + second * SECOND, "1", x + rng.gauss(0, 0.26), rng.gauss(0, 0.26))

    site.ingest(map(fix, range(8 * 3600)))
    motion = site.call("ProfileQuery", object="nurse").motion
    assert motion.distance_m == pytest.approx(8 * 60, rel=0.05)
    assert motion.moving_s == pytest.approx(8 * 60, rel=0.15)
    assert motion.speed_mps == pytest.approx(1, rel=0.1)


def true_exposures(people):
    """The seconds for which each pair was within 2 m."""
    seconds, places = np.arange(T0, T0 + DAY, SECOND), {}
    for who, person in people.items():
        floors = np.unique(person["true_floor"].astype(str), return_inverse=True)
        level = np.array([sum(map(ord, floor)) for floor in floors[0]])[floors[1]]
        x, y = person["true_x"] + 1000 * level, person["true_y"]
        places[who] = np.interp(seconds, person["time"], x + 1j * y, np.nan, np.nan)
    return {
        (a, b): int((np.abs(places[a] - places[b]) <= 2).sum())
        for a in people
        for b in people
        if a != b
    }


def test_long_exposures_are_found(server, name, tmp_path):
    """People sit in two small rooms, so that many are about 2 m apart."""
    rooms = [Cell(f"r{i}", shapely.box(7 * i, 3, 7 * i + 7, 9), category="room") for i in range(2)]
    corridor = Cell("corridor", shapely.box(0, 0, 14, 3), category="corridor")
    write_cells(ward := tmp_path / "ward.geojson", [*rooms, corridor])
    people = simulate(server, name, tmp_path, "--like=uwb", "--visitors=40", "--sit=30m", plan=ward)
    truth = {pair for pair, seconds in true_exposures(people).items() if seconds >= 15 * 60}
    replies = {
        who: server.call("ExposureQuery", site=name, object=who, within_m=2) for who in people
    }
    found = {
        (who, row.object)
        for who, reply in replies.items()
        for row in reply.exposures
        if row.exposure_s >= 15 * 60
    }
    assert len(truth) > 200
    assert len(truth & found) > 0.9 * len(found) and len(truth & found) > 0.9 * len(truth)
    assert not any(reply.info.warnings for reply in replies.values())


@pytest.mark.parametrize("feed", ["--error=1", "--like=ble", "--like=wifi"])
def test_a_feed_too_coarse_for_the_distance_is_warned_of(server, name, tmp_path, feed):
    for who in simulate(server, name, tmp_path, feed, "--visitors=3"):
        said = server.scoii("contacts", name, who, "--within=2").stderr
        assert "too much to tell who was within 2 m" in said
        assert "too much" not in server.scoii("contacts", name, who, "--within=60").stderr


def test_a_stated_accuracy_decides_the_warning(site):
    site.ingest(Fix("ann", T0 + i * SECOND, "1", 5, 5, 4) for i in range(60))
    (warning,) = site.call("ExposureQuery", object="ann", within_m=2).info.warnings
    assert "about 4 m off" in warning


def rows_of(site, *arguments):
    command, *rest = arguments
    printed = site.server.scoii(command, site.name, *rest, "--format=csv").stdout
    return list(csv.DictReader(io.StringIO(printed)))


def test_people_meet_between_their_fixes(site):
    """Bob walks past Ann at 1 m/s, 1 m from her, and ten minutes later back. He has no fix near
    her. Cy is on the floor above."""
    site.plan([HALL])
    site.ingest(Fix("ann", T0 + m * MINUTE, "1", 50, 50) for m in range(12))
    site.ingest(Fix("cy", T0 + m * MINUTE, "2", 50, 50) for m in range(12))
    site.ingest(Fix("bob", T0 + m * MINUTE, "1", x, 51) for m, x in enumerate([20, *[80] * 10, 20]))
    (bob,) = site.call("ExposureQuery", object="ann", within_m=2).exposures
    assert (bob.object, bob.exposure_s, bob.episodes, bob.nearest_m) == ("bob", 6, 2, 1)
    assert (ms(bob.first), ms(bob.last)) == (T0 + 29 * SECOND, T0 + 631 * SECOND)
    episodes = rows_of(site, "contacts", "ann", "--within=2", "--episodes")
    assert [(row["exposure_s"], row["first"][11:19], row["name"]) for row in episodes] == [
        ("3", "00:00:29", "Hall"),
        ("3", "00:10:29", "Hall"),
    ]
    assert not rows_of(site, "contacts", "ann", "--within=0.9")


@pytest.mark.parametrize("within", [0, -1, math.nan, 1001])
def test_a_distance_out_of_range_is_refused(site, within):
    with refused("INVALID_ARGUMENT", "within_m"):
        site.call("ExposureQuery", object="ann", within_m=within)


def device(rng, who, place, error=0.3, pace=MINUTE, days=5, start=T0):
    """`place` gives the true x at each time since the start, or None while it is away."""
    return [
        Fix(who, start + time, "1", x + rng.gauss(0, size), 50 + rng.gauss(0, size))
        for time in range(0, days * DAY, pace)
        for x, size in [(place(time), error / 1.14 * rng.lognormvariate(0, 0.5))]
        if x is not None
    ]


def test_only_what_lies_on_one_spot_for_days_is_still(site, rng):
    site.plan([HALL])
    for fixes in (
        device(rng, "printer", lambda _: 50),
        device(rng, "printer on Wi-Fi", lambda _: 50, error=5.9),
        device(rng, "beacon", lambda _: 50, error=2.8, pace=10 * MINUTE),
        device(rng, "clerk", lambda time: 50 if 8 * HOUR < time % DAY < 19 * HOUR else None),
        device(rng, "robot", lambda time: 50 + 10 * math.sin(time / 17 / MINUTE)),
        device(rng, "bed", lambda time: 10 + time // (30 * HOUR) * 10),
        device(rng, "pump", lambda time: 50 if time < 3 * DAY else 10 + time // HOUR % 3 * 10),
    ):
        site.ingest(fixes)
    found = {
        row.object: (ms(row.first_seen), ms(row.last_seen) // HOUR + 1)
        for row in site.items("ListObjects", "objects", options={"only": ["still=yes"]})
    }
    always = T0, (T0 + 5 * DAY) // HOUR
    assert found == dict.fromkeys(["printer", "printer on Wi-Fi", "beacon"], always) | {
        "pump": (T0, (T0 + 3 * DAY) // HOUR)
    }
    first_hour = {"window": window(T0, T0 + HOUR), "options": {"without": ["still=yes"]}}
    reply = site.call("RangeQuery", **first_hour)
    assert (reply.rows[0].objects, reply.info.warnings) == (2, [])


def test_stillness_over_months_follows_each_change(server, name, rng):
    """Spells of about two days cross the ends of the stretches that are judged and kept apart."""
    twin, fixes = Twin(server, name), []
    for who in range(8):
        stays = [rng.choice([7, 8, 9, 20]) for _ in range(30)]
        spots = [100 * (i % 2) for i, periods in enumerate(stays) for _ in range(periods)][:280]
        fixes += [Fix(str(who), T0 + i * 6 * HOUR, "1", x, 0) for i, x in enumerate(spots)]
    late = set(rng.sample(fixes, 60))
    twin.ingest([fix for fix in fixes if fix not in late])
    twin.site.compact()
    first, second = sorted(late)[:30], sorted(late)[30:]
    seen = []
    for change in (
        lambda: None,
        lambda: twin.ingest(first),
        lambda: twin.ingest(second),
        lambda: twin.erase_window(Window(T0 + 20 * DAY, T0 + 22 * DAY)),
    ):
        change()
        seen.append(twin.ask("objects", T0, T0 + 70 * DAY, pages=2))
        assert seen[-1] not in seen[:-1]
    twin.site.compact()
    twin.ask("objects", T0 + 9 * DAY, T0 + 50 * DAY, Options(only=("still=yes",)))


def test_status_gives_the_shares_of_the_last_day(site, rng):
    site.ingest(device(rng, "00:1b:a9:00:00:01", lambda _: 50, pace=HOUR))
    phones = ["DA:A1:19:00:00:01", "6e-00-00-00-00-01", "3c:22:fb:10:aa:07"]
    site.ingest(Fix(who, T0 + 4 * DAY + HOUR, "1", 1, 1) for who in phones)
    site.ingest([Fix("02:00:00:00:00:01", T0, "1", 1, 1)])
    status = site.call("GetSite", status=True).site.status
    assert (status.recent_objects, status.random_mac_share, status.still_share) == (4, 0.5, 0.25)


def test_retention_ends_a_spell(site, rng):
    site.ingest(
        device(rng, "printer", lambda _: 50, pace=HOUR, start=int(time.time()) * SECOND - 5 * DAY)
    )
    assert rows_of(site, "objects", "--only=still=yes")[0]["automatic_labels"] == "still=yes"
    site.server.scoii("site", site.name, "--retention=1d", "--yes")
    assert rows_of(site, "objects")[0]["automatic_labels"] == ""


def test_pseudonyms_hide_which_addresses_are_random(start_server, tmp_path):
    key = write_private(tmp_path / "key", "a key of at least thirty-two bytes")
    site = Site(start_server("--pseudonym-key", key), "mall", pseudonyms=True)
    site.ingest(Fix(who, T0, "1", 1, 1) for who in ("da:a1:19:00:00:01", "3c:22:fb:10:aa:07"))
    for method, asked in (
        ("ListObjects", {"options": {"without": ["mac=random"]}}),
        ("RangeQuery", {"by_label": "mac"}),
    ):
        with refused("INVALID_ARGUMENT", "pseudonyms"):
            site.call(method, **asked)
    site.call(
        "SetLabels", labels=[{"object": "da:a1:19:00:00:01", "key": "mac", "value": "random"}]
    )
    assert len(site.items("ListObjects", "objects", options={"only": ["mac=random"]})) == 1
