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
from harness.noisy import NoisyWorld
from harness.twin import Twin
from harness.world import FLOOR_CODE, World
from reference import DAY, HOUR, MINUTE, Label, Options, Window

SITE = "sample"
QUESTIONS: list[tuple[str, Options, dict]] = [
    ("rows", Options(), {"every": 12 * HOUR}),
    ("rows", Options(without=("role=staff",), group_by="site"), {}),
    ("stops", Options(), {}),
    ("stops", Options((("accuracy", 0),)), {}),
    ("fixes", Options(), {}),
    ("flows", Options(), {}),
    ("objects", Options(), {}),
]


def fill(twin: Twin, world: World) -> None:
    """Leaves a merged segment, a folded one, and a journal with fixes and erasures."""
    twin.settings(jitter=45_000, accuracy=None)
    twin.settings("site", max_gap=HOUR)
    twin.alias(FLOOR_CODE, "F1")
    twin.plan(world.cells)
    twin.plan(world.refit(), since=world.start + DAY + 30 * MINUTE)
    twin.plan(world.refit(), since=world.start + 3 * DAY)
    twin.remove_plan(world.start + 3 * DAY)
    twin.plan(world.draw_plan())
    twin.undo_plan()
    twin.label(Label("walker 1", "role", "staff", Window(world.start + DAY)))
    first, second, third, fourth = world.parts(4)
    for part, merge in (first, False), (second, True), (fourth, False):
        twin.ingest(part)
        twin.site.compact(merge)
    twin.ingest(third)
    twin.erase(["walker 2"], block=True)
    twin.erase_window(Window(world.start + DAY - 5 * MINUTE, world.start + DAY))
    twin.erase_window(Window(world.start + DAY + 10 * MINUTE), ["walker 3"])


def _anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
    """RocksDB's logs name the paths of the machine, and the reserve holds no data."""
    if Path(member.name).name.startswith(("LOG", "reserve")):
        return None
    member.uid = member.gid = member.mtime = 0
    member.uname = member.gname = ""
    return member


def main() -> None:
    world = NoisyWorld(random.Random(1))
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
