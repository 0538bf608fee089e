"""scoii ingest of JSON: every row stands alone, and a list of positions gives them all."""

import json

import pytest
import shapely

from harness import Site
from harness.files import lines
from reference import Cell

T = 1709544600
ROOM = Cell(id="k", name="Kitchen", floors=("1",), shape=shapely.box(0, 0, 100, 100))


@pytest.fixture
def load(server, name):
    """Loads text into a new site. Gives each fix as (object, second, x), and what was said."""
    sites: list[Site] = []

    def run(text, *options):
        site = Site(server, f"{name}-{len(sites)}")
        sites.append(site)
        site.plan([ROOM])
        said = server.scoii("ingest", site.name, "-", *options, input=text, check=False).stderr
        rows = server.table("export", site.name)
        return [(r["object"], int(r["time"][17:19]), float(r["x"])) for r in rows], said

    return run


def spot(second, **more):
    return {"time": T + second, "x": second, "y": 1, **more}


def series(*seconds):
    return {"x": list(seconds), "y": [1] * len(seconds), "ts": [T + s for s in seconds]}


PATH = {"type": "LineString", "coordinates": [[1, 1, 9], [2, 1, 9]]}
BOTH = [("a", 1, 1), ("a", 2, 2)]
SHAPES: dict[str, list] = {
    "a list on many lines": [json.dumps([spot(1, mac="a"), spot(2, mac="a")], indent=1)],
    "a list on each line": [lines([spot(1, mac="a")], [], [spot(2, mac="a")])],
    "positions in a list": [lines({"mac": "a", "timestamp": T, "trail": [spot(1), spot(2)]})],
    "mapped to the first": [
        lines({"who": "a", "at": [{"e": n, "n": 1, "when": T + n} for n in (1, 2)]}),
        "--map=object=who,x=at.0.e,y=at.0.n,time=at.when",
    ],
    "lists in lists": [
        lines(
            {
                "data": {
                    "seen": [
                        {
                            "clientMac": "a",
                            "last": {"time": T},
                            "trail": [spot(n, heard=[{"id": 1}, {"id": 2}])],
                        }
                        for n in (1, 2)
                    ]
                }
            }
        )
    ],
    "lists side by side": [lines({"mac": "a", "trail": series(1, 2)})],
    "a line with times": [
        lines({"geometry": PATH, "properties": {"tag": "a", "times": [T + 1, T + 2]}})
    ],
    "anchors beside a position": [
        lines(*[spot(n, mac="a", anchors=[{"x": 7, "y": 7}, {"x": 8, "y": 8}]) for n in (1, 2)])
    ],
    "items read by number": [
        lines(*[{"mac": "a", "t": T + n, "v": [{"is": n}, {"is": 1}]} for n in (1, 2)]),
        "--map=x=v.0.is,y=v.1.is",
    ],
    "pairs and units": [
        lines(
            {"mac": "a", "t": T + 1, "location": [1, 1, 3]},
            {"mac": "a", "t": T + 2, "position_mm": {"x": 2000, "y": 1}},
        )
    ],
}


@pytest.mark.parametrize("shape", SHAPES)
def test_shape_gives_every_position(load, shape):
    fixes, said = load(*SHAPES[shape])
    assert fixes == BOTH and "rejected" not in said, said


REFUSED = {
    "no list of their times": {"geometry": PATH, "properties": {"tag": "a", "time": T}},
    "do not go together": {"mac": "a", **series(1, 2), "y": [1]},
    "either id or mac": spot(1, id="7", mac="a"),
    "x is missing": spot(1, mac="a") | {"x": None},
    "no column is known as the object": spot(1, who="a"),
    "the site is in its own metres": spot(1, mac="a", crs="EPSG:4326"),
    "two columns are called x": '{"mac": "a", "time": 1709544600, "x": 1, "x": 2, "y": 1}',
    "not one whole JSON object": '{"mac": "a", "time":',
}


@pytest.mark.parametrize("reason", REFUSED)
def test_an_odd_first_row_is_rejected_alone(load, reason):
    row = REFUSED[reason]
    first = row + "\n" if isinstance(row, str) else lines(row)
    fixes, said = load(first + lines(spot(1, mac="a"), spot(2, mac="a")))
    assert fixes == BOTH and "1 row was rejected" in said
    assert any(
        line.startswith("standard input:1:") and reason in line for line in said.splitlines()
    ), said


def test_shuffled_rows_store_the_same_fixes(load, rng):
    kinds = [
        lambda who, n: (spot(n, mac=who), n),
        lambda who, n: (spot(n, id=who, room="k", floor="1"), n),
        lambda who, n: ({"tag": who, "ts": (T + n) * 1000, "room": "k"}, 50),
        lambda who, n: ({"mac": who, "trail": [spot(n)]}, n),
        lambda who, n: ({"device": {"id": who}, "at": series(n)}, n),
        lambda who, n: ({"mac": who, "t": T + n, "position": {"coordinates": [n, 1]}}, n),
        lambda who, n: (spot(n, mac=who) | {"x": f"{n},5"}, n + 0.5),
        lambda who, n: (spot(n, mac=who) | {"x": n + 0.25}, n + 0.25),
        lambda who, n: ({"mac": who, "time": T + n, "at": series()}, None),
        lambda who, n: ({"status": "starting"}, None),
    ]
    rows, expected = ["Connected.\n", '{"mac": "cut", "x":\n'], []
    for n in range(60):
        who = rng.choice("abc")
        row, x = kinds[n % len(kinds)](who, n)
        rows.append(lines(row))
        expected += [] if x is None else [(who, n, x)]
    for _ in range(8):
        rng.shuffle(rows)
        fixes, said = load("".join(rows))
        assert fixes == sorted(expected) and "14 rows were rejected" in said, said


def test_a_rejected_item_is_saved_with_the_keys_around_it(load, tmp_path):
    feed = lines({"mac": "a", "trail": [spot(1), spot(2) | {"x": "two"}]})
    assert load(feed, f"--rejects={tmp_path}/bad")[0] == BOTH[:1]
    assert load((tmp_path / "bad").read_text().replace("two", "2"))[0] == BOTH[1:]


def test_one_object_across_many_buffers(load):
    trail = [spot(n % 60, mac=f"m{n // 60}", note="n" * 200) for n in range(9000)]
    assert len(load(json.dumps({"events": trail}, indent=1))[0]) == 9000
