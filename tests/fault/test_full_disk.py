"""Something else fills the disk of a folder."""

import errno
import os
import shutil
from pathlib import Path

import pytest

from harness import Site, pb, refused, wait_until
from harness.programs import Daemon

FIXES = 100_000
MIB = 1 << 20


@pytest.fixture
def disk(tmp_path):
    """A file system of 100 MiB, mounted in a namespace that ends with the test."""
    script = 'mount -t tmpfs -o size=100m tmpfs "$0" && echo mounted && exec sleep 1000'
    (tmp_path / "disk").mkdir()
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, tmp_path / "disk"]
    holder = Daemon(command, tmp_path / "log")
    holder.start()
    try:
        wait_until(lambda: "mounted" in holder.log or not holder.running)
        holder.assert_running()
        yield Path(f"/proc/{holder.pid}/root{tmp_path}/disk")
    finally:
        holder.kill()


def fill(disk, leave=0):
    with (disk / "filler").open("ab", buffering=0) as filler:
        while (room := shutil.disk_usage(disk).free - leave) > 0:
            try:
                filler.write(bytes(min(room, MIB)))
            except OSError as error:
                if error.errno != errno.ENOSPC:  # the server may have taken the room first
                    raise


def load(site, rng, name):
    x = [rng.randrange(100_000) for _ in range(FIXES)]
    columns = pb.FixColumns(
        objects=[name], time_delta_ms=[1_600_000_000_000] + [1000] * (FIXES - 1), x=x, y=x[::-1]
    )
    site.call("IngestBatch", columns=columns)


def objects(server, site):
    return [row["object"] for row in server.table("objects", site)]


@pytest.mark.parametrize("free", [30 * MIB, 0])
def test_it_opens_answers_backs_up_and_is_emptied(start_server, disk, rng, tmp_path, free):
    server = start_server(store=["--data", disk / "data"])
    sites = [Site(server, name) for name in ("erased", "expired", "deleted")]
    for site in sites:
        load(site, rng, "ann-in-a-segment")
        load(site, rng, "bob")
        site.compact()
        load(site, rng, "cy-in-the-journal")

    def scoii(*arguments):
        """The disk is full again before each command, whatever the last one has freed."""
        fill(disk, free)
        return server.scoii(*arguments)

    for _ in "before a restart", "after it":
        fill(disk, free)
        with refused("RESOURCE_EXHAUSTED", "is full"):
            load(sites[0], rng, "late")
        assert objects(server, "erased") == ["ann-in-a-segment", "bob", "cy-in-the-journal"]
        scoii("check", "erased")
        scoii("backup", "erased", tmp_path / "backup")
        server.kill()
        fill(disk, free)
        server.start()

    scoii("site", "deleted", "--delete", "--yes")
    scoii("site", "expired", "--retention", "30d", "--yes")
    scoii("erase", "erased", "ann-in-a-segment", "cy-in-the-journal", "--yes", "--wait")
    assert (objects(server, "erased"), objects(server, "expired")) == (["bob"], [])

    # The files of "bob" in one site are all that is left.
    def size():
        return sum(entry.stat().st_size for entry in os.scandir(disk / "data/values"))

    scoii("compact", "expired")
    wait_until(lambda: size() < 10 * FIXES)

    (disk / "filler").unlink()
    load(sites[0], rng, "late")
    assert objects(server, "erased") == ["bob", "late"]
    server.scoii("restore", "copy", tmp_path / "backup")
    assert len(objects(server, "copy")) == 3


def test_with_no_reserve_it_still_answers(start_server, disk, rng):
    """As for a folder of version 0.1.0, which kept none."""
    server = start_server(store=["--data", disk / "data"])
    site = Site(server, "mall")
    load(site, rng, "ann")
    server.stop()
    (disk / "data/reserve").unlink()
    fill(disk)

    server.start()
    assert objects(server, "mall") == ["ann"]
    with refused("RESOURCE_EXHAUSTED", "is full"):
        load(site, rng, "bob")
    (disk / "filler").unlink()
    server.scoii("erase", "mall", "ann", "--yes", "--wait")
    assert objects(server, "mall") == []


def test_its_own_data_leaves_room(start_server, disk, rng):
    server = start_server(store=["--data", disk / "data"])
    site = Site(server, "mall")
    fill(disk, 72 * MIB)
    with refused("RESOURCE_EXHAUSTED", "is full"):
        for number in range(100):
            load(site, rng, f"tag {number}")
    assert shutil.disk_usage(disk).free > 50 * MIB
