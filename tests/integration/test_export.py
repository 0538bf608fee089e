"""scoii export and scoii simulate, and the demo that uses them."""

import csv
import gzip
import io
import json
from collections import Counter

import pytest
import shapely

from harness import BUILD, ROOT, Site, run, scoii
from reference import Cell, Fix

T = 1709544600000
MALL = ROOT / "deploy/demo-mall.geojson"
AWKWARD = [
    *["", "=1+1", "'=1+1", "''@a", "'plain", "+33", "-x", "-1", "'-1", "007", " edge ", "\ttab"],
    *['a,"b";c', "two\r\nlines", "\x1b[2J", "名字😀", "object", "\ufeffmark", "\\", "null"],
]
CELLS = [
    Cell(id="=a", name="@home", floors=("-1",), shape=shapely.box(0, 0, 10, 10)),
    Cell(id="b", name='B, "the" room', floors=("-1",), shape=shapely.box(10, 0, 20, 10)),
]


def walk(who):
    return [Fix(who, T + i * 30_001, "-1", (5 if i < 4 else 15) + i / 1000, 2.5) for i in range(8)]


@pytest.fixture
def site(server, name):
    made = Site(server, name, zone="Asia/Kolkata")
    made.plan(CELLS)
    made.ingest([fix for who in AWKWARD for fix in walk(who)] + [Fix("far", T, "=F", -3, 0.001)])
    return made


def export(site, *options):
    return site.server.scoii("export", site.name, *options, text=False).stdout.decode()


@pytest.mark.parametrize("form", ["csv", "jsonl", "json", "geojson", "mf-json", "csv.gz"])
def test_round_trip(server, site, tmp_path, form):
    copy = Site(server, f"{site.name}-copy", zone="Asia/Kolkata")
    copy.plan(CELLS)
    export(site, "-o", tmp_path / f"all.{form}")
    server.scoii("ingest", copy.name, tmp_path / f"all.{form}")
    for listing in "UNSPECIFIED", "STOPS", "FIXES":
        assert copy.call("RangeQuery", list=f"LISTING_{listing}") == site.call(
            "RangeQuery", list=f"LISTING_{listing}"
        )
    assert set(copy.call("RangeQuery", list="LISTING_FIXES").fixes.objects) == {*AWKWARD, "far"}


def test_formulas_stay_text(site):
    rows = list(csv.reader(io.StringIO(export(site, "--object", "=1+1"), newline="")))
    assert rows[1] == [
        "'=1+1",
        "2024-03-04T15:00:00.000+05:30",
        "-1",
        "5.000",
        "2.500",
        "'=a",
        "'@home",
        "",
    ]


def test_filters(site):
    chosen = ["--format=jsonl", "--object=007", "--object=+33", "--cell=b"]
    fixes = [json.loads(row) for row in export(site, *chosen, f"--to={T + 150_006}").splitlines()]
    assert [(fix["object"], fix["x"]) for fix in fixes] == [
        (who, x) for who in ("+33", "007") for x in (15.004, 15.005)
    ]
    assert len(export(site, *chosen, "--stops", "--min-dwell=1h").splitlines()) == 2
    assert export(site, *chosen, "--visits", "--min-dwell=1h") == ""


@pytest.mark.parametrize(("what", "count"), [("--fixes", 161), ("--stops", 38)])
def test_gdal_opens_the_geojson(site, tmp_path, what, count):
    export(site, what, "-o", tmp_path / "out.geojson")
    done = run("ogrinfo", "-so", "-al", tmp_path / "out.geojson")
    assert f"Feature Count: {count}\n" in done.stdout and "Geometry: Point" in done.stdout
    assert "metre" in done.stdout and "WGS" not in done.stdout and not done.stderr


def test_moving_features(site):
    site.ingest([Fix("007", T + 240_000, "2", 1, 1), Fix("007", T + 10**7, "2", 2, 2)])
    features = json.loads(export(site, "--format=mf-json", "--object=007"))["features"]
    paths = [feature["temporalGeometry"] for feature in features]
    assert [feature["properties"]["floor"] for feature in features] == ["-1", "2", "2"]
    assert [path["interpolation"] for path in paths] == ["Linear", "Discrete", "Discrete"]
    assert paths[0]["coordinates"] == [[round(fix.x, 3), fix.y] for fix in walk("007")]
    assert paths[0]["datetimes"][::7] == [
        "2024-03-04T15:00:00.000+05:30",
        "2024-03-04T15:03:30.007+05:30",
    ]

    stop = json.loads(export(site, "--format=mf-json", "--object=007", "--stops"))["features"][0]
    assert stop["properties"]["duration_s"] == 120.004
    assert stop["temporalGeometry"]["coordinates"] == [[5, 5], [5, 5]]


@pytest.mark.parametrize("what", ["--fixes", "--stops"])
def test_a_lone_fix_is_valid_moving_features(server, name, tmp_path, what):
    import movingpandas  # takes seconds, which the other tests need not wait for

    site = Site(server, name)
    site.plan(CELLS)
    site.ingest([*walk("a"), Fix("lone", T, "-1", 1, 1)])
    export(site, what, "--format=mf-json", "-o", tmp_path / "out.json")
    features = json.loads((tmp_path / "out.json").read_text())["features"]
    for path in (feature["temporalGeometry"] for feature in features):
        # OGC's schema asks for two items or more, and that the times all differ.
        assert len(set(path["datetimes"])) == len(path["coordinates"]) >= 2
    assert len(movingpandas.read_mf_json(tmp_path / "out.json", traj_id_property="object")) == len(
        features
    )


def test_a_file_is_what_its_name_says(site, tmp_path):
    export(site, "-o", tmp_path / "v.jsonl.gz")
    assert gzip.decompress((tmp_path / "v.jsonl.gz").read_bytes()).decode() == export(
        site, "--format=jsonl"
    )
    for path, *options in ["v.parquet"], ["v.xlsx"], ["v.parquet", "--format=csv"]:
        done = site.server.scoii(
            "export", site.name, "-o", path, *options, cwd=tmp_path, check=False
        )
        assert done.returncode == 1 and not (tmp_path / path).exists()


def test_numbers_in_options_are_dates_or_refused(site):
    def count(*window):
        return len(export(site, "--object=far", "--format=jsonl", *window).splitlines())

    assert [count(f"--from={t}") for t in (2024, "2024-03", 20240304, 202403041500, 0)] == [1] * 5
    assert [count(f"--from={t}") for t in (2025, "2024-04", 20240305, 202403041501)] == [0] * 4
    for wrong in 45355, 202403, 20241304:
        assert (
            "write a date"
            in site.server.scoii("export", site.name, f"--from={wrong}", check=False).stderr
        )


@pytest.mark.parametrize("form", ["csv", "geojson"])
def test_a_full_disk_is_an_error(site, form):
    done = site.server.scoii(
        "export", site.name, f"--format={form}", "--output=/dev/full", check=False
    )
    assert done.returncode == 1 and "No space left" in done.stderr


def test_simulated_visitors_shop(server, name):
    options = ("simulate", MALL, "--from=2025-03-03", "--days=2", "--visitors=6", "--interval=5s")
    text = scoii(*options).stdout
    assert text == scoii(*options).stdout != scoii(*options, "--seed=2").stdout
    times = [row["time"] for row in csv.DictReader(io.StringIO(text))]
    assert times == sorted(times) and {time[:10] for time in times} == {"2025-03-03", "2025-03-04"}

    server.scoii("plan", name, MALL)
    [loaded] = server.table("ingest", name, "-", input=text)
    assert int(loaded["outside"]) < int(loaded["accepted"]) / 20
    visits = server.table("export", name, "--visits")
    kinds = Counter(visit["category"] for visit in visits)
    assert kinds["food"] + kinds["fashion"] >= 12 and kinds["walkway"] >= 12
    assert {"F1", "F2", "F3"} <= {visit["floor"] for visit in visits}


def test_simulation_in_degrees_stays_in_a_lone_room(server, name, tmp_path):
    (tmp_path / "p").write_text(shapely.to_geojson(shapely.box(2, 48, 2.0002, 48.0001)))
    text = scoii("simulate", tmp_path / "p", "--visitors=2", "--error=0").stdout
    server.scoii("plan", name, tmp_path / "p")
    [loaded] = server.table("ingest", name, "-", input=text)
    assert int(loaded["accepted"]) > 50 and loaded["outside"] == "0"


def test_demo(tmp_path):
    shown = run(ROOT / "deploy/demo", tmp_path / "a demo", env={"SCOII_BUILD": BUILD}).stdout
    assert shown.count("Kettle Lane") >= 9 and "F1 walkway" in shown
    assert f"    {tmp_path}/a demo/report.html\n" in shown
    assert "Kettle Lane" in (tmp_path / "a demo/report.html").read_text()
