"""Makes a sample of the stored format, with the answers that the reference gives for it.

    PYTHONPATH=tests SCOII_BUILD=build/release python tests/format/make_sample.py FILE.tar.xz

Make one for each release that changes the format, and never replace one that was released.
"""

import json
import random
import sys
import tarfile
import tempfile
from pathlib import Path

from harness import Server
from harness.twin import Twin
from harness.world import FLOOR_CODE, World
from reference import DAY, HOUR, Label, Options, Window

SITE = "sample"
QUESTIONS: list[tuple[str, Options, dict]] = [
    ("rows", Options(), {"every": 12 * HOUR}),
    ("rows", Options(without=("role=staff",), group_by="site"), {}),
    ("stops", Options(), {}),
    ("fixes", Options(), {}),
    ("flows", Options(), {}),
    ("objects", Options(), {}),
]


def fill(twin: Twin, world: World) -> None:
    """Leaves a merged segment, a folded one, and a journal with fixes and an erasure."""
    twin.settings(jitter=45_000)
    twin.settings("site", max_gap=HOUR)
    twin.alias(FLOOR_CODE, "F1")
    twin.plan(world.cells)
    twin.plan(world.refit(), since=world.start + 2 * DAY)
    twin.label(Label("still", "role", "staff", Window(world.start + DAY)))
    first, second, third, fourth = world.parts(4)
    for part, merge in (first, False), (second, True), (fourth, False):
        twin.ingest(part)
        twin.site.compact(merge)
    twin.ingest(third)
    twin.erase(["Ab"], block=True)


def _anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
    """RocksDB's logs name the paths of the machine."""
    if Path(member.name).name.startswith("LOG"):
        return None
    member.uid = member.gid = member.mtime = 0
    member.uname = member.gname = ""
    return member


def main() -> None:
    world = World(random.Random(1), crowd=4, steps=80)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with Server(folder / "log", ["--data", folder / "data"]) as server:
            twin = Twin(server, SITE, zone=world.zone)
            fill(twin, world)
            answers = [
                [kind, options._asdict(), given, twin.ask(kind, options=options, **given)]
                for kind, options, given in QUESTIONS
            ]
            server.scoii("backup", SITE, folder / "backup")
        (folder / "answers.json").write_text(json.dumps(answers))
        with tarfile.open(sys.argv[1], "x:xz") as archive:
            for member in "data", "backup", "answers.json":
                archive.add(folder / member, member, filter=_anonymous)


if __name__ == "__main__":
    main()
