"""python -m scoii"""

import sys

import duckdb
import pandas as pd
import polars as pl
import pytest

from harness import run
from harness.package import IMPORTABLE
from scoii.__main__ import main


@pytest.fixture
def command(server, monkeypatch, capsys):
    """Runs it in this process, which saves starting Python. Returns what it printed."""

    def call(*words, status=0):
        monkeypatch.setattr(sys, "argv", ["scoii", *map(str, words), "--server", server.address])
        returned, printed = main(), capsys.readouterr()
        assert returned == status, printed.err
        return printed.out + printed.err

    return call


def add(site, *times):
    site.ingest(pd.DataFrame({"object": "ann", "time": times, "floor": 1, "x": 1, "y": 1}))


def test_an_export_loads_into_another_site_unchanged(mall, client, name, tmp_path):
    env, folder = IMPORTABLE | {"SCOII_SERVER": mall.server.address}, tmp_path / "days"
    run(sys.executable, "-m", "scoii", "export", mall.name, folder, env=env)
    assert sorted(f.name for f in folder.iterdir()) == ["2025-03-29.parquet", "2025-03-30.parquet"]
    assert {file.stat().st_mode & 0o777 for file in folder.iterdir()} == {0o600}
    fixes = mall.site.fixes()
    assert len(pd.read_parquet(folder)) == len(pl.read_parquet(folder)) == len(fixes)
    assert duckdb.sql(f"SELECT count(*) FROM '{folder}/*.parquet'").fetchall() == [(len(fixes),)]

    run(sys.executable, "-m", "scoii", "ingest", name, folder, "--create", env=env)
    copy = client.site(name).fixes()
    assert copy.schema == fixes.schema
    kept = ["object", "time", "floor", "x", "y", "accuracy"]
    assert copy.select(kept).to_pylist() == fixes.select(kept).to_pylist()


def test_only_what_is_missing_is_written_again(shop, server, command, tmp_path):
    def export(*options):
        before = {file.stem: file.stat().st_ino for file in tmp_path.iterdir()}
        said = command("export", shop.name, tmp_path, *options)
        return sorted(
            f.stem for f in tmp_path.iterdir() if before.get(f.stem) != f.stat().st_ino
        ), said

    assert export()[0] == []
    add(shop, "1970-01-01 01:00", "2025-03-01 00:00", "2025-03-01 23:59:59.999", "2025-03-02 00:00")
    assert export("--from", "2025-03-01", "--to", "2025-03-02")[0] == ["2025-03-01"]
    assert export()[0] == ["1970-01-01", "2025-03-02"]
    assert export() == ([], "Days written: 0. Days already there: 3.\n")
    add(shop, "2025-03-02 18:00", "2025-03-04 09:00")
    assert export()[0] == ["2025-03-02", "2025-03-04"]
    assert len(pd.read_parquet(tmp_path)) == 6

    server.scoii("erase", shop.name, "--to", "2025-03-01 12:00", "--yes")
    written, said = export()
    assert written == [] and "2025-03-01.parquet has fixes that the site no longer has" in said


def test_exports_are_not_mixed(shop, client, command, tmp_path):
    add(shop, "2025-03-01 00:00")
    command("export", shop.name, tmp_path)
    birds = client.site(f"{shop.name}-birds")
    birds.configure(coordinates="lonlat")
    assert "not an export with the site" in command("export", birds.name, tmp_path, status=1)
    assert "are in metres, but the site is in lonlat" in command(
        "ingest", birds.name, tmp_path, status=1
    )
    shop.configure(zone="UTC")
    assert "not an export with the zone 'UTC'" in command("export", shop.name, tmp_path, status=1)


def test_other_files_are_read_or_their_fault_is_named(shop, command, tmp_path):
    path = tmp_path / "feed.parquet"
    assert "no .parquet file" in command("ingest", shop.name, tmp_path, status=1)
    assert str(path) in command("ingest", shop.name, path, status=1)
    pl.DataFrame({"mac": "a", "time": 1.7e9, "x": [1, None], "y": 1}).write_parquet(path)
    assert "--map object=" in command("ingest", shop.name, path, status=1)
    said = command("ingest", shop.name, path, "--map", "object=mac", status=1)
    assert f"{path}: row 1: no_position" in said and "Fixes stored: 1. Rejected: 1." in said
    assert "is not a time zone" in command(
        "ingest", shop.name, path, "--object", "a", "--zone", "Paris", status=1
    )
    path.write_bytes(path.read_bytes()[:-9])
    assert f"{path} is not Parquet, or is damaged" in command("ingest", shop.name, path, status=1)


def test_the_folders_of_a_partitioned_table_are_columns(shop, command, tmp_path):
    fixes = pd.DataFrame({"object": ["007", "8"], "time": 1.7e9, "floor": "1", "x": 1, "y": 1})
    fixes.to_parquet(tmp_path, partition_cols=["floor", "object"])
    command("ingest", shop.name, tmp_path)
    assert shop.fixes().select(["object", "floor"]).to_pydict() == {
        "object": ["007", "8"],
        "floor": ["1", "1"],
    }


def test_the_command_points_here(shop, server, tmp_path):
    pl.DataFrame({"x": [1]}).write_parquet(path := tmp_path / "fixes.parquet")
    assert "python -m scoii ingest" in server.scoii("ingest", shop.name, path, check=False).stderr
    refusal = server.scoii("export", shop.name, "-o", path, check=False).stderr
    assert "python -m scoii export" in refusal
