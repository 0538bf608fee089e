"""What only one interface does. A file has 1/`scale` of its full size."""

import json
import sys
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from itertools import groupby
from pathlib import Path

import pyarrow as pa
from pyspark.sql import SparkSession

from harness import ROOT, run
from harness.files import collection, feature
from reference import HOUR

from ..peers.peer import timed
from ..workload import write_csv
from .doors import Doors

FILE_FIXES, MESSAGES, METRES_A_DEGREE = 50_000, 5000, 111_000
ON_THE_GROUND = "-s_srs", "+proj=tmerc +lat_0=48 +lon_0=2", "-t_srs", "EPSG:4326"

Times = Iterator[tuple[str, float]]


def _command(doors: Doors, line: str, site: str = "", **values: object) -> tuple[str, float]:
    """The title has the names of `values` in their place."""
    title = line.format(folder="", **{name: name.upper() for name in values}).replace(" /", " ")
    verb, *rest = line.format(folder=doors.folder, **values).split()
    return f"`{title}`", timed(doors.server.scoii, verb, site or doors.site, *rest)[0]


def _write_gpx(fixes: pa.Table, path: Path) -> None:
    def point(fix: dict) -> str:
        lat, lon = (fix[axis] / METRES_A_DEGREE for axis in "yx")
        time = datetime.fromtimestamp(fix["time"] / 1000, UTC).isoformat()
        return f'<trkpt lat="{lat:.7f}" lon="{lon:.7f}"><time>{time}</time></trkpt>\n'

    tracks = "".join(
        f"<trk><name>{who}</name><trkseg>{''.join(map(point, own))}</trkseg></trk>"
        for who, own in groupby(fixes.sort_by("object").to_pylist(), lambda fix: fix["object"])
    )
    path.write_text(f'<?xml version="1.0"?><gpx version="1.1">{tracks}</gpx>')


def _position_files(doors: Doors, fixes: pa.Table, scale: int) -> Times:
    folder, few = doors.folder, fixes.slice(0, FILE_FIXES // scale)
    write_csv(few, csv := folder / "fixes.csv")
    (folder / "fixes.json").write_text(json.dumps(few.to_pylist()))
    for form, name in ("geojson", "fixes.geojson"), ("mf-json", "fixes.mf.json"):
        doors.command(
            "export", "--to", few["time"][-1].as_py(), "--format", form, "-o", folder / name
        )
    run("ogr2ogr", folder / "fixes.xlsx", csv)
    run("ogr2ogr", "-a_srs", "None", folder / "fixes.gpkg", folder / "fixes.geojson")
    for name in "csv", "json", "geojson", "mf.json", "xlsx", "gpkg":
        yield _command(doors, f"ingest {{folder}}/fixes.{name} --dry-run")
    _write_gpx(few.set_column(0, "object", few["object"].cast(pa.string())), folder / "fixes.gpx")
    yield _command(doors, "ingest {folder}/fixes.gpx --create --dry-run", "outdoors")
    for sample in sorted((ROOT / "tests/integration/feeds").glob("*.jsonl")):
        message = sample.read_text().splitlines(keepends=True)[0]
        (folder / "feed.jsonl").write_text(message * (MESSAGES // scale))
        yield _command(
            doors, f"ingest {{folder}}/feed.jsonl --feed {sample.stem} --floor F1 --dry-run"
        )


def _plan_files(doors: Doors, plan: Path, scale: int) -> Times:
    """Each makes a new site. A drawing has only shapes and layers, so there a floor is a layer."""
    cells = [c for c in json.loads(plan.read_text())["features"] if c["properties"]["floor"]]
    cells, source = cells[: len(cells) // scale], doors.folder / "plan.geojson"
    for cell in cells:
        if isinstance(floors := cell["properties"]["floor"], list):
            cell["properties"]["floor"] = ";".join(floors)
    layers = [cell["properties"]["floor"].split(";")[0] for cell in cells]
    drawn = [feature(c["geometry"], Layer=layer) for c, layer in zip(cells, layers, strict=True)]
    plain = ("-a_srs", "None"), "--coordinates metres"
    forms = dict.fromkeys(["geojson", "gpkg", "shp", "fgb", "gml"], plain)
    for name, (making, loading) in (forms | {"kml": (ON_THE_GROUND, ""), "dxf": plain}).items():
        source.write_text(collection(*drawn if name == "dxf" else cells))
        run("ogr2ogr", *making, doors.folder / f"mall.{name}", source)
        if name == "dxf":
            loading = "--units m --map floor=layer {layers}"
        chosen = " ".join(f"--file-layer={layer}" for layer in sorted(set(layers)))
        line = f"plan {{folder}}/mall.{name} {loading}".strip()
        yield _command(doors, line, f"{name}-{doors.site}", layers=chosen)


def _spark(doors: Doors, spark: SparkSession, fixes: pa.Table) -> Times:
    """Beside Spark's own reading of the exported files. The first run warms Java up."""
    import scoii.spark

    def count(table: str) -> int:
        rows = (
            spark.read.parquet(str(doors.folder / "days"))
            if table == "Parquet"
            else scoii.spark.read(spark, doors.site, table, server=doors.server.address)  # type: ignore[arg-type]
        )
        return sum(row["count"] for row in rows.groupBy("cell").count().collect())

    for table in "fixes", "visits", "Parquet":
        seconds, found = min(timed(count, table) for _ in range(3))
        assert found == len(doors.python.visits() if table == "visits" else fixes)
        yield f"Spark counts each cell's rows of {table}", seconds


def chores(doors: Doors, spark: SparkSession, plan: Path, fixes: pa.Table, scale: int) -> Times:
    folder, site, at = doors.folder, doors.site, fixes["time"][len(fixes) // 2].as_py()
    command = partial(_command, doors, plan=plan, time=at, later=at + HOUR)
    yield command("range --every day --sort visitors --top 10")
    yield "`range 'SITE*'`", timed(doors.server.scoii, "range", f"{site}*")[0]
    yield command("check --accuracy --like wifi")
    yield command("plan --list")
    yield command("plan --export -o {folder}/exported.geojson")
    size = "--visitors", 200 // scale, "-o", folder / "made.csv"
    yield (
        "`simulate --like wifi --truth`",
        timed(doors.server.scoii, "simulate", plan, "--like", "wifi", "--truth", *size)[0],
    )
    export = sys.executable, "-m", "scoii", "export", site, folder / "days"
    yield (
        "`python -m scoii export`",
        timed(partial(run, *export, env={"SCOII_SERVER": doors.server.address}))[0],
    )
    yield from _spark(doors, spark, fixes)
    yield from _position_files(doors, fixes, scale)
    yield from _plan_files(doors, plan, scale)
    yield command("plan {plan} --from {time}")
    yield command("plan --remove {time} --yes")
    yield command("plan --undo --yes")
    yield command("erase --from {time} --to {later} --wait --yes")
