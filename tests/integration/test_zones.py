"""A site whose time zone has no file on the machine."""

import shutil
from pathlib import Path

import pytest

from harness import Site
from reference import Fix

ZONES = Path("/usr/share/zoneinfo")
NOON_IN_INDIA = 1_700_029_800_000


@pytest.fixture
def store(start_server):
    server = start_server()
    Site(server, "mall", zone="Asia/Calcutta").ingest([Fix("ann", NOON_IN_INDIA, "", 0, 0)])
    server.call("Compact", site="mall")
    server.stop()
    return server.store


def zone_files(folder, *names):
    """The environment of a machine that has only these."""
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ZONES / name, folder / name)
    return {"TZDIR": folder}


def first_seen(server, site, env):
    return server.table("within", site, "--box=-1,-1,1,1", "--fixes", env=env)[0]["time"]


def test_an_old_name_needs_no_file(start_server, store, tmp_path):
    """Debian 13 has it only in tzdata.zi."""
    env = zone_files(tmp_path, "Asia/Kolkata", "tzdata.zi")
    server = start_server(store=store, env=env)
    server.scoii("backup", "mall", tmp_path / "backup", env=env)
    server.scoii("restore", "copy", tmp_path / "backup", env=env)
    for site in "mall", "copy":
        assert first_seen(server, site, env).startswith("2023-11-15T12:00:00")
        assert server.call("GetSite", site=site).site.config.zone == "Asia/Calcutta"


def test_an_unknown_zone_can_be_changed(start_server, store, tmp_path):
    env = zone_files(tmp_path, "Asia/Kolkata")
    server = start_server(store=store, env=env)
    days = server.scoii("range", "mall", "--every", "day", env=env, check=False)
    assert days.returncode == 1 and "Asia/Calcutta" in days.stderr and "tzdata" in days.stderr

    assert not server.call("Check", site="mall").problems
    server.scoii("status", env=env)
    server.scoii("backup", "mall", tmp_path / "backup", env=env)
    server.scoii("restore", "copy", tmp_path / "backup", env=env)
    for site in "mall", "copy":
        server.scoii("site", site, "--zone", "Asia/Kolkata", env=env)
        assert first_seen(server, site, env).startswith("2023-11-15T12:00:00")


def test_dublin_keeps_its_name(server, name):
    site = Site(server, name, zone="Europe/Dublin")
    assert site.call("RangeQuery").info.zone == "Europe/Dublin"
