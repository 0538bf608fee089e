"""The commands that ask questions, on a morning small enough to work out by hand."""

import json
import time
import uuid
from datetime import datetime

import pytest
import shapely

from harness import Site
from harness.terminal import on_terminal
from reference import DAY, MINUTE, SECOND, Cell, Fix, write_cells

NINE = int(datetime.fromisoformat("2025-03-01T09:00+01:00").timestamp()) * SECOND
SATURDAY = ("--from", "2025-03-01 09:00", "--to", "2025-03-01 10:00")
CELLS = [
    Cell("a", shapely.box(0, 0, 10, 10), ("F1",), "Bakery", "food", ("bread", "price=low")),
    Cell("b", shapely.box(10, 0, 20, 10), ("F1",), "茶馆", "food"),
    Cell("c", shapely.box(20, 0, 30, 10), ("F1",), "=SUM(A1)\x1b[2J", "shop"),
    Cell("h", shapely.box(0, 10, 30, 15), ("F1",), "Hall", "corridor"),
]


def stay(who, first, last, x, y, day=0):
    """A fix every 30 s, from the first minute after nine to the last."""
    begin = NINE + day * DAY
    times = range(begin + int(first * MINUTE), begin + int(last * MINUTE) + 1, 30 * SECOND)
    return [Fix(who, moment, "F1", x, y) for moment in times]


@pytest.fixture(scope="module")
def mall(shared_server):
    site = Site(shared_server("folder"), f"mall-{uuid.uuid4().hex}", zone="Europe/Paris")
    site.plan(CELLS)
    site.ingest(
        stay("ann", 0, 9.5, 5, 5) + stay("ann", 10, 11.5, 5, 12) + stay("ann", 12, 20, 15, 5)
    )
    site.ingest(stay("bob", 5, 30, 6, 5) + stay("bob", 0, 5, 6, 5, day=1))
    site.ingest(stay("cat", 0, 2, 5, 11))
    site.call("SetLabels", labels=[{"object": "bob", "key": "role", "value": "staff"}])
    return site


def csv_of(site, command, *arguments, **options):
    """The lines of CSV, with the morning's times cut short."""
    done = site.server.scoii(command, site.name, *arguments, "--format", "csv", **options)
    assert done.stderr == ""
    return done.stdout.replace("2025-03-01T", "").replace(":00.000+01:00", "").splitlines()


def test_range_has_every_column(mall):
    done = mall.server.scoii("range", mall.name, "--cell", "Bakery", *SATURDAY, "--format=csv")
    assert done.stdout == (
        "cell,name,floor,category,begin,end,fixes,objects,visits,visitors,entries,dwell_s,"
        "median_visit_s,p95_visit_s,peak,occupancy,density,utilisation\n"
        "a,Bakery,F1,food,2025-03-01T09:00:00.000+01:00,2025-03-01T10:00:00.000+01:00,"
        "71,2,2,2,2,2100.000,600.000,1500.000,2,0.583333333333333,0.00583333333333333,0.5\n"
    )


@pytest.mark.parametrize(
    ("arguments", "rows"),
    [
        ("--columns cell,visitors", "a,2 b,1 h,2"),
        ("--columns cell,visitors --without role=staff", "a,1 b,1 h,2"),
        ("--columns cell,visitors --only role=staff", "a,1"),
        ("--columns cell,visitors --min-dwell 9m", "a,2 b,0 h,0"),
        ("--columns cell,visitors --group-by category", "corridor,2 food,2"),
        ("--columns cell,fixes --cell c --cell 茶馆", "b,17 c,0"),
        ("--columns begin,entries --cell a --every 30m", "09:00,2 09:30,0"),
        ("--columns dwell_s --cell a --hours 9:20-10", "600.000"),
        (
            "--columns passers_by,capture_rate --cell a --passing-distance 1.5",
            "1,0.666666666666667",
        ),
        ("--columns passers_by --cell a --passers-by --min-dwell 15m", "1"),
        ("--columns visits_from_0s,visits_from_15m --cell a --visit-lengths 15m", "1,1"),
        ("--columns cell --category corridor --category shop --floor f1", "h"),
        ("--columns begin,visits --cell a --every hour", "09:00,2"),
        ("--columns label,dwell_s --cell a --by-label role", ",600.000 staff,1500.000"),
        (
            "--columns p0_visit_s,p99.5_visit_s --cell a --percentiles 0,95,p99.5",
            "600.000,1500.000",
        ),
        (
            "--columns exits,p50_exit_s --cell a --every 20m --exit-percentiles 50",
            "1,600.000 1,1500.000 0,",
        ),
        ("--columns weekday,hour,open_s --category corridor --every hour-of-week", "6,9,3600.000"),
        ("--columns cell,dwell_s --sort dwell:asc --top 2", "h,240.000 b,480.000"),
        ("--columns cell --sort visitors,cell:desc", "h a b"),
        ("--columns cell --top 2", "a h"),
        ("--columns cell --sort median_visit:asc --cell c --cell a --cell h", "h a c"),
        ("--columns object,begin,ended --cell a --visits", "ann,09:00,moved bob,09:05,lost"),
        ("--columns cell --visits --object ann --min-dwell 5m", "a b"),
        ("--columns cell --stops --object ann --min-dwell 5m", "a h b"),
        ("--columns y,cell --fixes --object ann --cell h", "12.000,h " * 4),
    ],
)
def test_range_options(mall, arguments, rows):
    assert (
        csv_of(mall, "range", *SATURDAY, *arguments.split(), env={"LC_ALL": "C"})[1:]
        == rows.split()
    )


def test_a_comparison_has_each_figure_and_its_change(mall):
    asked = [
        "--from",
        "2025-03-02",
        "--to",
        "2025-03-03",
        "--compare",
        "previous",
        "--format",
        "json",
    ]
    bakery, teahouse, _ = json.loads(mall.server.scoii("range", mall.name, *asked).stdout)
    assert bakery["previous_begin"] == "2025-03-01T00:00:00.000+01:00"
    assert (bakery["visitors"], bakery["previous_visitors"], bakery["visitors_change"]) == (
        1,
        2,
        -0.5,
    )
    assert (teahouse["dwell_change"], teahouse["median_visit_change"]) == (-1, None)


def test_a_polygon_around_two_rooms_has_their_visitors(mall, tmp_path):
    (shape := tmp_path / "zone.geojson").write_text(shapely.to_geojson(shapely.box(0, 0, 20, 10)))
    asked = "--polygon", shape, *SATURDAY, "--columns", "cell,visitors,visits"
    assert csv_of(mall, "range", *asked)[1:] == ["polygon,2,3"]


def test_times_count_from_now(site):
    now = int(time.time()) * SECOND
    site.ingest([Fix(str(days), now - days * DAY - MINUTE, "F1", 0, 0) for days in (0, 5, 8)])
    for window, seen in [
        ("--from -7d", "0 5"),
        ("--from -9d --to -1h", "5 8"),
        ("--from yesterday --to now", "0"),
        ("--from 2020-12 --to yesterday", "5 8"),
    ]:
        listed = csv_of(site, "objects", *window.split(), "--columns", "object")[1:]
        assert listed == seen.split()


def test_a_table_has_names_and_the_largest_first(site):
    twins = [
        Cell(f"wc-{i}", shapely.box(40, 10 * i, 50, 10 * i + 10), ("F1",), "WC") for i in (0, 1)
    ]
    site.plan([*CELLS, *twins, Cell("x7", shapely.box(50, 0, 60, 10), ("F1",))])
    for who in "abc":
        way = [(5, 5), (5, 12), (45, 15 if who == "a" else 5), (55, 5)]
        site.ingest([fix for i, xy in enumerate(way) for fix in stay(who, 3 * i, 3 * i + 2.5, *xy)])
    assert site.server.scoii("flows", site.name).stdout.splitlines() == [
        "from_name  to_name    count  objects  median_travel",
        "Bakery     WC (wc-0)      2        2         3m 00s",
        "WC (wc-0)  x7             2        2             0s",
        "Bakery     WC (wc-1)      1        1         3m 00s",
        "WC (wc-1)  x7             1        1             0s",
    ]
    assert "Hall" in site.server.scoii("flows", site.name, "--passages").stdout
    assert csv_of(site, "flows")[1].startswith("a,Bakery,h,Hall,3")


@pytest.mark.parametrize("form", ["csv", "json"])
def test_the_top_of_a_long_answer(site, rng, form):
    xs = rng.sample(range(10**6), 30_000)
    columns = {"objects": ["tag"], "time_delta_ms": [NINE] + [1] * (len(xs) - 1), "x": xs, "y": xs}
    site.call("IngestBatch", columns=columns)

    def listed(*options):
        asked = "trajectory", site.name, "tag", "--fixes", "--columns", "x", "--format", form
        out = site.server.scoii(*asked, *options).stdout
        rows = [row["x"] for row in json.loads(out)] if form == "json" else out.split()[1:]
        return [round(float(x) * 1000) for x in rows]

    assert listed("--sort", "y:asc") == sorted(xs)
    assert listed("--sort", "y", "--top", 700) == sorted(xs, reverse=True)[:700]
    assert listed("--top", 700) == xs[:700]


def test_many_sites_make_one_table(server, name):
    for ending, zone, cells in [
        ("a", "Asia/Tokyo", CELLS),
        ("b", "UTC", CELLS[1:]),
        ("c", "UTC", CELLS),
    ]:
        site = Site(server, f"{name}-{ending}", zone=zone)
        site.plan(cells)
        site.ingest([fix for who in range(ord(ending) - 96) for fix in stay(str(who), 0, 5, 15, 5)])

    def ask(pattern, *options, check=True):
        return server.scoii("range", pattern, "--from", "2025-03-01", *options, check=check)

    rows = json.loads(ask(f"{name}-*", "--format", "json").stdout)
    assert [(row["site"][-1], row["visitors"]) for row in rows] == [("a", 1), ("b", 2), ("c", 3)]
    assert next(iter(rows[0])) == "site"
    assert rows[0]["begin"] == "2025-03-01T00:00:00.000+09:00"
    assert datetime.fromisoformat(rows[1]["begin"]) == datetime.fromisoformat("2025-03-01T00:00Z")
    ranked = ask(f"{name}-a,{name}-c", "--top", 1).stdout.splitlines()
    assert [line.split()[:2] for line in ranked] == [["site", "name"], [f"{name}-c", "茶馆"]]
    partly = ask(f"{name}-?", "--cell", "Bakery", "--format", "csv")
    assert len(partly.stdout.splitlines()) == 3 and f"{name}-b is left out" in partly.stderr
    for pattern, options in (f"{name}-*", ["--cell", "Nowhere"]), (f"{name}-a,{name}-z", []):
        failed = ask(pattern, *options, check=False)
        assert (failed.returncode, failed.stdout) == (1, "")


def test_sites_that_are_asked_ahead_answer_as_each_does_alone(server, name):
    names = [f"{name}-{number:02}" for number in range(11)]
    for number, one in enumerate(names):
        site = Site(server, one, zone=["Asia/Tokyo", "UTC", "America/Lima"][number % 3])
        site.plan(CELLS)
        site.ingest([fix for who in range(number + 1) for fix in stay(str(who), 0, 5, 5, 5)])

    def lines(sites, *options):
        day = "--from", "2025-03-01", "--to", "2025-03-02", "--cell", "Bakery"
        return server.scoii("range", sites, *day, *options, "--format=csv").stdout.splitlines()[1:]

    assert lines(f"{name}-*") == [f"{one},{line}" for one in names for line in lines(one)]
    seconds = lines(f"{names[0]},{names[1]}", "--every=1s", "--columns=site,begin")
    assert len(set(seconds)) == len(seconds) == 2 * 86_400, "each has several pages"
    assert len(lines(f"{name}-*", "--fixes", "--top=1")) == 1


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--sort visiters", 'no column "visiters"'),
        ("--sort visitors:up", "asc or desc"),
        ("--top 0", "--top must be"),
        ("--every hours", "hour-of-week"),
        ("--from lastweek", "yesterday"),
        ("--from -7days", "not a length"),
        ("--percentiles 50,101", "from 0 to 100"),
        ("--compare previous", "needs --from"),
        ("--visits --by-label role", "not for a list"),
    ],
)
def test_a_mistake_in_range_is_named(mall, options, said):
    done = mall.server.scoii("range", mall.name, *options.split(), check=False)
    assert (done.returncode, done.stdout) == (1, "") and said in done.stderr


def test_calendar_buckets_and_returning_visitors(mall):
    asked = (
        "--cell a --every day --look-back 7d --from 2025-03-01 --columns begin,visitors,returning"
    )
    assert csv_of(mall, "range", *asked.split())[1:] == ["00:00,2,0", "2025-03-02T00:00,1,1"]


@pytest.mark.parametrize("nine", ["2025-03-01T08:00:00Z", "2025-03-01 09:00", NINE, NINE // 1000])
def test_forms_of_a_time(mall, nine):
    assert csv_of(mall, "range", "--from", nine, "--cell", "a", "--columns", "begin")[1] == "09:00"


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("--from soon", "--from: "),
        ("--from 2025-03-01 --to 2025-03-01", "--from must be before --to"),
        ("--cell Bakeyr", "scoii cells"),
        ("--columns visitor", 'no column "visitor"'),
        ("--fixes --every 1h", "not for a list"),
    ],
)
def test_a_refused_question_prints_no_rows(mall, arguments, said):
    done = mall.server.scoii("range", mall.name, *arguments.split(), check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert said in done.stderr


@pytest.mark.parametrize("form", ["table", "csv", "json", "jsonl"])
def test_a_figure_that_does_not_exist_is_null(mall, form):
    columns = ["visits", "median_visit_s", "p95_visit_s", "capture_rate"]
    asked = ("--cell", "c", "--passers-by", "--columns", ",".join(columns), "--format", form)
    printed = mall.server.scoii("range", mall.name, *asked).stdout
    if form.startswith("json"):
        assert json.loads(printed.strip("[]\n")) == dict.fromkeys(columns) | {"visits": 0}
    else:
        assert printed.splitlines()[1].replace(",", " ").split() == ["0"]


def test_a_bucket_that_is_closed_has_no_occupancy(mall):
    asked = "--cell a --every 30m --hours 9:30-10 --columns visits,occupancy,density"
    assert csv_of(mall, "range", *SATURDAY, *asked.split())[1:] == ["0,,", "0,0,0"]


def test_a_fix_s_own_accuracy_is_listed(site):
    site.ingest([Fix("ann", NINE, "F1", 5, 5, 2.25), Fix("bob", NINE, "F1", 6, 5)])
    for line in "range --fixes", "near --point 0,0", f"presence --at {NINE}", "export":
        command, *words = line.split()
        assert [row["accuracy"] for row in site.server.table(command, site.name, *words)] == [
            "2.25",
            "",
        ]


def test_a_visit_of_no_length_has_a_median_but_no_share(site):
    site.plan(CELLS)
    site.ingest([Fix("ann", NINE, "F1", 5, 5)])
    assert csv_of(site, "range", "--min-dwell=0s", "--columns=median_visit_s")[1] == "0.000"
    assert (
        csv_of(site, "profile", "ann", "--min-dwell=0s")[1] == "category,food,1,0.000,,0.0,0.000,"
    )


def test_an_empty_site_has_no_shares_or_medians(site):
    [row] = json.loads(site.server.scoii("status", site.name, "--format", "json").stdout)
    assert [row[name] for name in ("outside_share", "median_interval_s", "accuracy_m")] == [
        None
    ] * 3


@pytest.mark.parametrize(
    "line", ["within --box 0,0,9,9 --floor F1 --floor=F2", "near --point 1,1 -k 1 --count 2"]
)
def test_a_second_value_is_not_dropped(mall, line):
    command, *options = line.split()
    done = mall.server.scoii(command, mall.name, *options, check=False)
    assert done.returncode == 2 and "may be given only once" in done.stderr


def test_trajectory(mall):
    assert csv_of(mall, "trajectory", "ann") == [
        "object,cell,name,floor,category,tags,begin,end,duration_s,ended",
        'ann,a,Bakery,F1,food,"bread;price=low",09:00,09:10,600.000,moved',
        "ann,h,Hall,F1,corridor,,09:10,09:12,120.000,moved",
        "ann,b,茶馆,F1,food,,09:12,09:20,480.000,open",
    ]
    assert csv_of(mall, "trajectory", "cat", "--fixes", "--from", "2025-03-01 09:02") == [
        "object,time,floor,x,y,cell,name,accuracy",
        "cat,09:02,F1,5.000,11.000,h,Hall,",
    ]
    unknown = mall.server.scoii("trajectory", mall.name, "nobody", "--format", "csv")
    assert len(unknown.stdout.splitlines()) == 1 and '"nobody"' in unknown.stderr


def test_json_has_numbers_and_lists(mall):
    stops = json.loads(mall.server.scoii("trajectory", mall.name, "ann", "--format", "json").stdout)
    assert [(stop["tags"], stop["duration_s"]) for stop in stops] == [
        (["bread", "price=low"], 600),
        ([], 120),
        ([], 480),
    ]


def test_a_table_is_aligned_and_its_notes_are_apart(mall):
    asked = ("--columns", "name,dwell_s", "--jitter", "45s", "--explain")
    done = mall.server.scoii("range", mall.name, *SATURDAY, *asked)
    assert done.stdout.splitlines() == [
        "name      dwell",
        "Bakery  35m 00s",
        "Hall     4m 00s",
        "茶馆     8m 00s",
    ]
    assert done.stderr.splitlines()[:2] == [
        "3 rows; 2025-03-01 09:00:00 to 2025-03-01 10:00:00 (Europe/Paris); "
        "max-gap 10m, jitter 45s, min-dwell 1m, accuracy 0",
        "Scan plan:",
    ]


def test_bars_are_for_a_terminal(mall):
    asked = ("range", mall.name, *SATURDAY, "--cell", "a", "--every", "20m")
    bars = [line.count("█") for line in on_terminal(mall.server, *asked).splitlines()]
    assert bars == [0, 12, 6, 0]
    assert "█" not in mall.server.scoii(*asked).stdout


@pytest.mark.parametrize("form", ["table", "csv", "json"])
def test_no_control_character_reaches_a_terminal(mall, form):
    shown = on_terminal(mall.server, "cells", mall.name, "--format", form)
    assert "[2J" in shown and "\x1b" not in shown


def test_cells(mall):
    assert csv_of(mall, "cells", "--columns", "cell,name,floor,category,tags,area_m2") == [
        "cell,name,floor,category,tags,area_m2",
        'a,Bakery,F1,food,"bread;price=low",100.000',
        "b,茶馆,F1,food,,100.000",
        "c,'=SUM(A1)\x1b[2J,F1,shop,,100.000",
        "h,Hall,F1,corridor,,150.000",
    ]
    assert csv_of(mall, "cells", "--columns", "cell,passage")[1:] == ["a,", "b,", "c,", "h,marked"]


def test_within(mall, tmp_path):
    hall = write_cells(tmp_path / "hall.geojson", CELLS[3:])
    assert csv_of(mall, "within", "--box", "-1,0,6,5", *SATURDAY) == ["fixes,objects", "71,2"]
    assert csv_of(mall, "within", "--polygon", hall)[1] == "9,2"
    elsewhere = mall.server.table("within", mall.name, "--polygon", hall, "--floor", "F2")
    assert elsewhere == [{"fixes": "0", "objects": "0"}]
    assert len(csv_of(mall, "within", "--polygon", hall, "--fixes")) == 10
    assert csv_of(mall, "within", "--polygon", hall, "--grid", "2") == [
        "x,y,fixes",
        "4.000,10.000,5",
        "4.000,12.000,4",
    ]


def test_near(mall):
    assert csv_of(mall, "near", "--point", "9,9", "-k", "2", "--objects") == [
        "object,time,floor,x,y,cell,name,distance_m,accuracy",
        "cat,09:00,F1,5.000,11.000,h,Hall,4.472,",
        "ann,09:10,F1,5.000,12.000,h,Hall,5.000,",
    ]
    assert len(csv_of(mall, "near", "--point", "9,9")) == 11


def test_presence(mall):
    columns = "--columns", "object,time,floor,x,y,cell,name,age_s"
    assert csv_of(mall, "presence", "--at", "2025-03-01 09:11:10", "--cell", "Hall", *columns) == [
        "object,time,floor,x,y,cell,name,age_s",
        "ann,09:11,F1,5.000,12.000,h,Hall,10.000",
        "cat,09:02,F1,5.000,11.000,h,Hall,550.000",
    ]
    assert len(csv_of(mall, "presence")) == 1


def test_flows(mall):
    assert csv_of(mall, "flows", "--skip", "corridor") == [
        "from_cell,from_name,to_cell,to_name,count,objects,median_travel_s",
        "a,Bakery,b,茶馆,1,1,120.000",
    ]
    assert len(csv_of(mall, "flows", "--skip", "corridor", "--max-travel", "1m")) == 1


def test_contacts(mall):
    assert csv_of(mall, "contacts", "ann") == [
        "object,overlap_s,cells,names",
        "bob,300.000,a,Bakery",
    ]
    assert csv_of(mall, "contacts", "bob", "--by-cell") == [
        "object,overlap_s,cell,name",
        "ann,300.000,a,Bakery",
    ]


@pytest.mark.parametrize("labels", [("--only", "role=staff"), ("--without", "role=staff")])
def test_filters_never_drop_the_subject(mall, labels):
    subject = "ann" if labels[0] == "--only" else "bob"
    for question in ["contacts"], ["trajectory"], ["trajectory", "--fixes"], ["profile"]:
        whole = csv_of(mall, *question, subject)
        assert csv_of(mall, *question, subject, *labels) == whole and len(whole) > 1
    assert len(csv_of(mall, "contacts", "bob" if subject == "ann" else "ann", *labels)) == 1


@pytest.mark.parametrize(
    ("line", "meant"),
    [
        ("range --without role=staf", "role=staff"),
        ("objects --only rol=staff", "role=staff"),
        ("flows --skip corridors", '"corridor"'),
        ("trajectory Ann", '"ann"'),
        ("contacts bbo", '"bob"'),
        ("profile anne", '"ann"'),
        ("range --visits --object anne", '"ann"'),
        ("range --cell bakery", "Bakery"),
        ("objects --visited Bakeyr", "Bakery"),
        ("range --group-by tag:prize", "price"),
        ("within --box 0,0,9,9 --floor F11", '"F1"'),
        ("export --only role=Staff", "role=staff"),
        ("export --only role=Staff --format geojson", "role=staff"),
        ("report --without role=staf -o a.html", "role=staff"),
        ("map --flows --skip coridor -o a.svg", "corridor"),
        ("map --heat --only role=staf -o a.svg", "role=staff"),
    ],
)
def test_what_matches_nothing_is_named_once_with_the_nearest(mall, tmp_path, line, meant):
    command, *words = line.split()
    said = mall.server.scoii(command, mall.name, *words, cwd=tmp_path, check=False).stderr
    assert said.count(meant) == 1, said


def test_profile(mall):
    header, *rows = csv_of(mall, "profile", "ann")
    assert header == "kind,name,visits,dwell_s,share,distance_m,moving_s,speed_mps"
    [_, motion] = csv_of(mall, "objects", "--top", 1, "--columns", "distance_m,moving_s,speed_mps")
    assert [row.removesuffix(f",{motion}") for row in rows] == [
        "category,food,2,1080.000,0.9",
        "category,corridor,1,120.000,0.1",
        "tag,bread,1,600.000,0.5",
        "tag,price=low,1,600.000,0.5",
    ]


def test_objects(mall):
    assert csv_of(mall, "objects", "--only", "role=staff") == [
        "object,first_seen,last_seen,fixes,days_seen,hours_present,labels,"
        "distance_m,moving_s,speed_mps,automatic_labels",
        "bob,09:05,2025-03-02T09:05,62,2,0.5,role=staff,0.0,0.000,,",
    ]
    who = ("--columns", "object")
    assert csv_of(mall, "objects", "--visited", "Bakery", "--then", "b", *who)[1:] == ["ann"]
    assert csv_of(mall, "objects", "--visited", "b", "--then", "Bakery", *who)[1:] == []


def test_a_long_listing_is_whole(site):
    count = 300_000
    numbers = range(count)
    deltas = [NINE] + [1] * (count - 1)
    columns = {"objects": ["tag"], "time_delta_ms": deltas, "x": numbers, "y": numbers}
    site.call("IngestBatch", columns=columns)
    assert site.call("TrajectoryQuery", object="tag", fixes=True).next_page_token
    listed = csv_of(site, "trajectory", "tag", "--fixes", "--columns", "x")
    assert listed[1:] == [f"{number / 1000:.3f}" for number in numbers]


def test_degrees_keep_seven_decimals(server, name):
    site = Site(server, name, "lonlat")
    site.ingest([Fix("tern", NINE, "", -179.9999999, 0.0000001)])
    asked = ("--box", "179,-1,-179,1", "--fixes", "--columns", "x,y")
    assert csv_of(site, "within", *asked)[1] == "-179.9999999,0.0000001"
