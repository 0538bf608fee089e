"""The commands that make, label, watch, copy and remove."""

import json
import time

import pytest
import shapely

from harness import BUILD, Daemon, Site, wait_until
from reference import DAY, SECOND, Cell, Fix

NOW = int(time.time()) * SECOND
ROOMS = [Cell("a", shapely.box(0, 0, 10, 10)), Cell("b", shapely.box(10, 0, 20, 10))]


def fill(site):
    site.plan(ROOMS)
    site.ingest([Fix("ann", NOW - 10 * DAY, "1", 5, 5), Fix("ann", NOW - DAY, "1", 5, 5)])
    site.ingest([Fix("bob", NOW - DAY, "1", 15, 5), Fix("bob", NOW - DAY + SECOND, "1", 50, 5)])
    return site


def objects_of(site):
    return {found.object: found.fixes for found in site.items("ListObjects", "objects")}


def test_site_creates_changes_and_shows(server, name):
    def settings(*arguments):
        [row] = json.loads(server.scoii("site", name, *arguments, "--format", "json").stdout)
        return row

    new = settings("--zone", "Asia/Shanghai", "--coordinates", "lonlat", "--jitter", "0s")
    assert new == {
        "site": name,
        "coordinates": "lonlat",
        "zone": "Asia/Shanghai",
        "max_gap_s": 600,
        "jitter_s": 0,
        "min_dwell_s": 60,
        "retention_s": None,
        "pseudonyms": "off",
        "floor_aliases": [],
        "group_settings": [],
        "accuracy": "auto",
        "delay_s": 300,
        "inside_bias": 0.5,
    }
    changed = settings("--group-by=site", "--max-gap=1h", "--alias=20040=F4", "--retention=1d")
    assert changed == settings()
    assert changed == new | {
        "group_settings": ["site: max-gap 1h"],
        "floor_aliases": ["20040=F4"],
        "retention_s": 86400,
    }
    assert settings("--group-by=site", "--reset", "--alias=20040=", "--retention=forever") == new
    placing = settings("--accuracy=2.5", "--delay=1m", "--inside-bias=0")
    assert placing == new | {"accuracy": 2.5, "delay_s": 60, "inside_bias": 0}
    assert settings("--accuracy=0")["accuracy"] == 0
    assert settings("--accuracy=auto") == placing | {"accuracy": "auto"}
    assert settings("--group-by=floor", "--accuracy=0")["group_settings"] == ["floor: accuracy 0"]
    for wrong in "--accuracy=3m", "--accuracy=-1", "--inside-bias=2":
        assert server.scoii("site", name, wrong, check=False).returncode == 1


def test_pseudonyms(start_server, tmp_path):
    key = tmp_path / "key"
    key.write_text("0123456789abcdef" * 4)
    key.chmod(0o600)
    site = Site(start_server("--pseudonym-key", key), "ward")
    assert site.server.table("site", "ward", "--pseudonyms")[0]["pseudonyms"] == "on"
    assert "ann" not in objects_of(fill(site))
    assert len(site.server.table("trajectory", "ward", "ann", "--fixes")) == 2

    site.ingest([Fix("badge-17", NOW, "1", 5, 5)])
    [pseudonym] = {row["object"] for row in site.server.table("trajectory", "ward", "badge-17")}
    for command, path in ("report", tmp_path / "a.html"), ("map", tmp_path / "a.svg"):
        site.server.scoii(command, "ward", "--object", "badge-17", "-o", path)
        assert "badge-17" not in path.read_text() and pseudonym[:12] in path.read_text()
        site.server.scoii(command, "ward", "--object", "badge-71", "-o", path)
        assert "badge-71" not in path.read_text()


@pytest.mark.parametrize(
    ("line", "said", "left"),
    [
        ("erase SITE ann --wait", "1 object from", {"bob": 2}),
        ("erase SITE --to WHEN", "every object", {"ann": 1, "bob": 2}),
        ("site SITE --retention 7d", "Keeping 7d removes", {"ann": 1, "bob": 2}),
    ],
)
def test_removing_data_asks_first(site, line, said, left):
    words = line.replace("SITE", fill(site).name).replace("WHEN", str(NOW - 2 * DAY)).split()
    for answer in ("", "n\n"):
        done = site.server.scoii(*words, input=answer, check=False)
        assert done.returncode == 1 and said in done.stderr and "nothing was changed" in done.stderr
    assert objects_of(site) == {"ann": 2, "bob": 2}
    site.server.scoii(*words, input="y\n")
    assert objects_of(site) == left


def test_erase_blocks_and_warns_of_a_slip(site):
    done = site.server.scoii("erase", fill(site).name, "bob", "anne", "--block", "--yes")
    assert 'nothing of "anne"' in done.stderr and 'nothing of "bob"' not in done.stderr
    assert "Erased 1 object " in done.stderr
    site.ingest([Fix("bob", NOW, "1", 5, 5)])
    assert objects_of(site) == {"ann": 2}


def test_erase_claims_only_what_it_did(site):
    fill(site).call("SetLabels", labels=[{"object": "cat", "key": "name", "value": "Cat"}])
    assert "Erased" not in site.server.scoii("erase", site.name, "x", "y", "--yes").stderr
    assert (
        "Erased 2 objects"
        in site.server.scoii("erase", site.name, "ann", "ann", "cat", "-y").stderr
    )
    assert "Erased" not in site.server.scoii("erase", site.name, "ann", "--yes").stderr


@pytest.mark.parametrize("folded", [False, True])
@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ("badge-17", "Badge-17"),
        ("3c22fb10aa07", "3c:22:fb:10:aa:07"),
        ("3C22.FB10.AA07", "3c:22:fb:10:aa:07"),
        ("3c:22:fb:10:aa:07", "3C22FB10AA07"),
    ],
)
def test_erase_names_another_spelling_and_fails(site, typed, stored, folded):
    site.ingest([Fix(stored, NOW, "1", 5, 5)])
    if folded:
        site.compact()
    for erased in False, True:
        done = site.server.scoii("erase", site.name, typed, "--yes", check=False)
        assert done.returncode == 1 and f'"{stored}"' in done.stderr
        assert ("Erased 1 object " in done.stderr) == erased
        assert objects_of(site) == {stored: 1}
        site.ingest([Fix(typed, NOW, "1", 5, 5)])


def test_erase_a_window(site):
    server, name = fill(site).server, site.name
    server.scoii("label", name, "bob", "role=staff")
    server.scoii("erase", name, "bob", "--from", NOW - DAY, "--to", NOW - DAY + SECOND, "--yes")
    assert objects_of(site) == {"ann": 2, "bob": 1}
    done = server.scoii("erase", name, "--from", NOW - 2 * DAY, "--to", NOW, input="y\n")
    assert "2 fixes" in done.stderr
    assert objects_of(site) == {"ann": 1} and len(server.table("label", name)) == 1
    assert "Erased" not in server.scoii("erase", name, "--from", NOW - 2 * DAY, "--yes").stderr
    assert objects_of(fill(site)) == {"ann": 2, "bob": 2}
    site.ingest([Fix("", NOW - 9 * DAY, "1", 5, 5)])
    assert "Erased" in server.scoii("erase", name, "--to", NOW - 8 * DAY, "--yes").stderr


@pytest.mark.parametrize("words", [[], ["ann", "--block", "--from", "2025-03-01"]])
def test_erase_needs_objects_or_a_window_and_blocks_no_window(site, words):
    assert fill(site).server.scoii("erase", site.name, *words, "--yes", check=False).returncode
    assert objects_of(site) == {"ann": 2, "bob": 2}


def test_delete(site):
    server = fill(site).server
    done = server.scoii("site", site.name, "--delete", check=False)
    assert done.returncode == 1 and "4 fixes" in done.stderr and "--yes" in done.stderr
    assert site.name in [row["site"] for row in server.table("status")]
    server.scoii("site", site.name, "--delete", "--yes")
    assert site.name not in [row["site"] for row in server.table("status")]


def test_compact_status_and_check(site):
    server = fill(site).server
    [compacted] = server.table("compact", site.name, "--merge")
    [status] = server.table("status", site.name)
    [checked] = server.table("check", site.name)
    assert (compacted["segments"], compacted["bytes"]) == ("1", status["bytes"])
    shown = [status[name] for name in ("cells", "floors", "fixes", "outside_share", "tail_fixes")]
    assert shown == ["2", "1", "4", "0.25", "0"]
    assert status["begin"] == time.strftime("%FT%T.000Z", time.gmtime((NOW - 10 * DAY) / SECOND))
    assert (checked["fixes"], checked["problems"]) == ("4", "0")


def labels_of(site, *arguments):
    return site.server.scoii("label", site.name, *arguments, "--format=csv").stdout.splitlines()[1:]


def test_label(site):
    site.server.scoii("label", site.name, "AA-BB-CC-00-11-22", "role=staff", "note=a=b")
    site.server.scoii("label", site.name, "bob", "role=guest", "--from", "2025-03-01")
    site.server.scoii("label", site.name, "aa:bb:cc:00:11:22", "role", "--remove")
    assert labels_of(site) == [
        "aa:bb:cc:00:11:22,note,a=b,,",
        "bob,role,guest,2025-03-01T00:00:00.000Z,",
    ]
    assert labels_of(site, "bob") == labels_of(site)[1:]
    for wrong in (["bob", "staff"], ["role=staff"]):
        done = site.server.scoii("label", site.name, *wrong, check=False)
        assert done.returncode == 1 and "role=staff" in done.stderr


@pytest.mark.parametrize(
    "text",
    [
        "object,key,value,begin,end\nann,role,staff,,\n'=b,role,guest,,2025-03-01T00:00:00.000Z\n",
        "\ufeffMAC;role;To\r\nann;staff;\r\n\r\n'=b;guest;2025-03-01\r\ncat;;\r\n",
        "object,label,to\nann,role=staff,\n'=b,role=guest,1740787200\n",
    ],
)
def test_labels_from_a_file(site, tmp_path, text):
    (tmp_path / "staff.csv").write_text(text)
    site.server.scoii("label", site.name, "staff.csv", cwd=tmp_path)
    assert labels_of(site) == ["'=b,role,guest,,2025-03-01T00:00:00.000Z", "ann,role,staff,,"]


def test_a_bad_row_of_labels_is_named_and_the_rest_are_set(site):
    rows = "".join(f"badge-{number},staff,\n" for number in range(3000))
    text = f"object,role,from\nann,staff,soon\n,staff,\nbob,staff,45355\n{rows}"
    done = site.server.scoii("label", site.name, "--file", "-", input=text, check=False)
    assert done.returncode == 1
    assert ":2: from: " in done.stderr and ":3: the object is missing" in done.stderr
    assert ":4: 45355 may be a spreadsheet's" in done.stderr
    assert len(labels_of(site)) == 3000


def test_backup_and_restore(site, tmp_path):
    server, copy = fill(site).server, tmp_path / "copy"
    server.scoii("backup", site.name, copy)
    assert [path.stat().st_mode & 0o777 for path in tmp_path.iterdir()] == [0o600]
    piped = server.scoii("backup", site.name, "-", text=False).stdout
    server.scoii("restore", f"{site.name}-file", copy)
    server.scoii("restore", f"{site.name}-pipe", "-", input=piped, text=False)
    for suffix in ("-file", "-pipe"):
        assert server.table("range", site.name + suffix) == server.table("range", site.name) != []

    cut = server.scoii(
        "restore", f"{site.name}-cut", "-", input=piped[:-9], text=False, check=False
    )
    assert cut.returncode == 1
    assert server.scoii("status", f"{site.name}-cut", check=False).returncode == 1
    taken = server.scoii("restore", site.name, copy, check=False)
    assert taken.returncode == 1 and site.name in taken.stderr


def test_watch_goes_on_after_a_restart_of_either_end(start_server, tmp_path):
    site = Site(start_server(), "ward")
    site.plan(ROOMS)
    state = tmp_path / "state"
    command = [BUILD / "scoii", "watch", "ward", "--jitter=0s", "--format=json", "--resume", state]
    watcher = Daemon(command, tmp_path / "log", {"SCOII_SERVER": site.server.address})

    def events(count):
        def so_far():
            watcher.assert_running()
            found = [json.loads(line) for line in watcher.log.splitlines() if line.endswith("}")]
            return len(found) >= count and [(e["event"], e["cell"], e["duration_s"]) for e in found]

        return wait_until(so_far)

    try:
        watcher.start()
        wait_until(lambda: "Watching" in watcher.log)
        site.ingest([Fix("ann", NOW, "1", 5, 5)])
        assert events(1) == [("enter", "a", None)]

        site.server.restart()
        wait_until(lambda: "again." in watcher.log)
        before = state.read_bytes()
        site.ingest([Fix("ann", NOW + SECOND, "1", 15, 5)])
        assert events(3)[1:] == [("exit", "a", 1), ("enter", "b", None)]
        wait_until(lambda: state.read_bytes() != before)

        watcher.kill()
        site.ingest([Fix("ann", NOW + 3 * SECOND, "1", 5, 5)])
        watcher.start()
        assert events(2) == [("exit", "b", 2), ("enter", "a", None)]
    finally:
        watcher.kill()
