"""What holds for every file that a command writes."""

import gzip
import os
import shutil
import signal
import subprocess
import threading
from pathlib import Path

import pytest
import shapely

from harness import BUILD, ROOT, run, scoii, wait_until
from reference import Cell, Fix

MALL = ROOT / "deploy/demo-mall.geojson"
OLD = b"last week's"


@pytest.fixture(params=["export.csv", "map.svg", "report.html", "backup.scoii"])
def writer(request, site, tmp_path):
    """A command that lacks only the path of its output, and a path that suits it."""
    site.plan([Cell("shop", shapely.box(0, 0, 10, 10))])
    site.ingest([Fix(f"o{i % 7}", i * 10_000, "1", i * i % 97 / 10, i % 10) for i in range(999)])
    command = request.param.partition(".")[0]
    words = [command, site.name] + ([] if command == "backup" else ["-o"])
    return words, tmp_path / request.param


def test_is_private_and_written_through_a_link(server, writer, tmp_path):
    words, link = writer
    real = tmp_path / "real"
    link.symlink_to("real")
    for _ in ("made", "replaced"):
        server.scoii(*words, link, umask=0)
        assert link.is_symlink() and real.stat().st_size > 200
        assert real.stat().st_mode & 0o777 == 0o600
        real.write_bytes(OLD)
    assert set(tmp_path.iterdir()) == {link, real}


def test_a_full_disk_spares_the_old_file(server, writer, tmp_path):
    # Not a preexec_fn, which makes Python fork: gRPC's open channels can then abort the child.
    limited = "env", "--ignore-signal=XFSZ", "prlimit", "--fsize=100", BUILD / "scoii"
    words, path = writer
    path.write_bytes(OLD)
    done = run(*limited, *words, path, env={"SCOII_SERVER": server.address}, check=False)
    assert done.returncode == 1 and "File too large" in done.stderr
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == OLD


def test_a_named_pipe_is_written_directly(server, writer):
    words, path = writer
    os.mkfifo(path)
    got = []
    reader = threading.Thread(target=lambda: got.append(path.read_bytes()), daemon=True)
    reader.start()
    server.scoii(*words, path)
    reader.join(30)
    assert len(got[0]) > 200 and path.is_fifo()


def test_the_token_file_is_not_overwritten(server, writer):
    words, path = writer
    path.write_text("0123456789abcdef")
    done = server.scoii(*words, path, "--token-file", path, check=False)
    assert done.returncode == 1 and "which this command reads" in done.stderr
    assert path.read_text() == "0123456789abcdef"


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1"])
def test_standard_output_by_name_is_added_to(site, tmp_path, name):
    site.ingest([Fix("ann", 0, "1", 1, 1)])
    path = tmp_path / "all.csv"
    path.write_text("before\n")
    with path.open("a") as output:
        site.server.scoii("export", site.name, "-o", name, stdout=output)
    assert path.read_text() == "before\n" + site.server.scoii("export", site.name).stdout


def test_a_refused_export_spares_the_old_file(site, tmp_path):
    path = tmp_path / "fixes.csv"
    path.write_bytes(OLD)
    done = site.server.scoii("export", site.name, "--cell", "nowhere", "-o", path, check=False)
    assert done.returncode == 1
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == OLD


def test_an_interrupted_command_leaves_only_the_old_file(tmp_path):
    path = tmp_path / "years.csv"
    path.write_bytes(OLD)
    process = subprocess.Popen([BUILD / "scoii", "simulate", MALL, "--days", "3000", "-o", path])
    try:
        wait_until(lambda: any(file.stat().st_size > 1000 for file in tmp_path.iterdir()))
    finally:
        process.terminate()
    assert process.wait() == -signal.SIGTERM
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == OLD


def test_a_name_in_gz_is_compressed(tmp_path):
    asked = ("simulate", MALL, "--visitors", 3, "--from", "2025-03-03")
    scoii(*asked, "-o", tmp_path / "day.csv.gz")
    assert gzip.decompress((tmp_path / "day.csv.gz").read_bytes()).decode() == scoii(*asked).stdout


@pytest.mark.parametrize("name", ["copy.zip", "copy.scoii.gz"])
def test_a_backup_is_not_named_as_another_format(site, tmp_path, name):
    done = site.server.scoii("backup", site.name, tmp_path / name, check=False)
    assert done.returncode == 1 and "does not write" in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["plan.json", "link.csv"])
def test_simulate_does_not_overwrite_its_plan(tmp_path, name):
    plan = Path(shutil.copy(MALL, tmp_path / "plan.json"))
    (tmp_path / "link.csv").symlink_to(plan)
    done = scoii("simulate", plan, "--visitors", 1, "-o", tmp_path / name, check=False)
    assert done.returncode == 1 and plan.read_bytes() == MALL.read_bytes()
