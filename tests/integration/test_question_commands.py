"""The commands that ask questions, on a morning small enough to work out by hand."""

import json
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
    return [Fix(who, time, "F1", x, y) for time in times]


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
        "median_visit_s,p95_visit_s,peak,occupancy,density\n"
        "a,Bakery,F1,food,2025-03-01T09:00:00.000+01:00,2025-03-01T10:00:00.000+01:00,"
        "71,2,2,2,2,2100.000,600.000,1500.000,2,0.583333333333333,0.00583333333333333\n"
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
    assert csv_of(site, "profile", "ann", "--min-dwell=0s")[1] == "category,food,1,0.000,"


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
        "name     dwell_s",
        "Bakery  2100.000",
        "茶馆     480.000",
        "Hall     240.000",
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
    assert csv_of(mall, "profile", "ann") == [
        "kind,name,visits,dwell_s,share",
        "category,food,2,1080.000,0.9",
        "category,corridor,1,120.000,0.1",
        "tag,bread,1,600.000,0.5",
        "tag,price=low,1,600.000,0.5",
    ]


def test_objects(mall):
    assert csv_of(mall, "objects", "--only", "role=staff") == [
        "object,first_seen,last_seen,fixes,days_seen,hours_present,labels",
        "bob,09:05,2025-03-02T09:05,62,2,0.5,role=staff",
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
