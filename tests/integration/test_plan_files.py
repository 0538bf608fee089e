"""scoii plan: GeoJSON as tools write it, IMDF, OpenStreetMap and control points."""

import json
import math
import zipfile

import pytest

T = 1709544600
STEP = 1e-4  # degrees: some metres


def square(x, y=0, size=10):
    ring = [[x, y], [x + size, y], [x + size, y + size], [x, y + size], [x, y]]
    return {"type": "Polygon", "coordinates": [ring]}


def room(place):
    return square(2 + place * STEP, 48, STEP)


def feature(geometry, own_id=None, /, **properties):
    return {"type": "Feature", "id": own_id, "properties": properties, "geometry": geometry}


def collection(*features, crs=None):
    member = {"crs": {"type": "name", "properties": {"name": crs}}} if crs else {}
    return json.dumps({"type": "FeatureCollection", **member, "features": features}, indent=1)


@pytest.fixture
def plan(server, name, tmp_path):
    """Writes `files`, and loads them or what `arguments` names."""

    def run(files, *arguments, check=True):
        for path, content in files.items():
            (tmp_path / path).parent.mkdir(exist_ok=True)
            (tmp_path / path).write_bytes(content.encode() if isinstance(content, str) else content)
        named = [] if any(not word.startswith("-") for word in arguments) else files
        return server.scoii("plan", name, *named, *arguments, cwd=tmp_path, check=check)

    return run


@pytest.fixture
def cells(server, name):
    def get():
        listed = server.call("ListCells", site=name).cells
        return [(c.id, c.name, list(c.floors), c.category, sorted(c.tags)) for c in listed]

    return get


@pytest.fixture
def locate(server, name):
    """The cell of each (floor, x, y)."""

    def get(*places):
        rows = "".join(f"a,{T + i},{f},{x},{y}\n" for i, (f, x, y) in enumerate(places))
        server.scoii("ingest", name, "-", input="object,time,floor,x,y\n" + rows)
        return [row["cell"] for row in server.table("export", name)]

    return get


A, B = square(200), square(210)
FIRST = feature(A, id="1", name="Café", floor="1", category="shop", tags=["a", "k=v"])
SECOND = feature(B, id="2", name="Lift", floor=["1", "2"])
CLEAN = collection(FIRST, SECOND)
EXPECTED = [("1", "Café", ["1"], "shop", ["a", "k=v"]), ("2", "Lift", ["1", "2"], "", [])]
RAISED = {"type": "MultiPolygon", "coordinates": [[[[*p, 4] for p in B["coordinates"][0]]]]}

FORMS = {
    "clean": [CLEAN],
    "mark and CRLF": ["\ufeff" + CLEAN.replace("\n", "\r\n")],
    "a feature on each line": [f"\x1e{json.dumps(FIRST)}\n\x1e{json.dumps(SECOND)}\n"],
    "other names and numbers": [
        collection(
            feature(A, 1, NAME="Café ", Level=1.0, type="shop", tags={"a": True, "k": "v"}),
            feature(RAISED, 2, NAME={"en": "Lift"}, Level="1;2", type=None),
            crs="urn:ogc:def:crs:OGC:1.3:CRS84",
        )
    ],
    "ref": [CLEAN.replace('"id": "', '"ref": "')],
    "mapped": [
        CLEAN.replace('"floor"', '"etage"').replace('"name"', '"nom"'),
        "--map=floor=etage,name=nom",
    ],
    "millimetres": [
        collection(
            FIRST | {"geometry": square(2e5, 0, 1e4)}, SECOND | {"geometry": square(21e4, 0, 1e4)}
        ),
        "--units=mm",
    ],
    "latin-1": [CLEAN.replace("\\u00e9", "é").encode("latin-1"), "--encoding=latin1"],
}


@pytest.mark.parametrize("form", FORMS)
def test_form_gives_the_clean_cells(plan, cells, locate, form):
    content, *options = FORMS[form]
    assert "warning" not in plan({"p": content}, *options).stderr
    assert cells() == EXPECTED
    assert locate((1, 209.999, 5), (2, 210.001, 10), (1, 220.001, 5)) == ["1", "2", ""]


UNREADABLE = {
    "metres or degrees": [collection(feature(square(0))), "--coordinates metres or"],
    "latitude first": [collection(feature(square(30, 120, STEP))), "latitude, in that order"],
    "far away": [collection(feature(square(5e5, 5e6)), crs="EPSG:32631"), "--control-points"],
    "cut short": [CLEAN[:99], "p:7: this is not GeoJSON"],
    "other JSON": ['{"rooms": []}', 'no "features"'],
    "not UTF-8": [FORMS["latin-1"][0], "--encoding"],
    "no polygon": [collection(feature({"type": "Point", "coordinates": [1, 2]})), "only 1 point"],
    "text for numbers": [CLEAN.replace("220", '"220"'), "feature 2: the coordinates"],
    "unknown property": [CLEAN, "The properties are: id, name", "--map=floor=etage"],
}


@pytest.mark.parametrize("form", UNREADABLE)
def test_unreadable_plan_names_the_cause(server, name, plan, form):
    content, cause, *options = UNREADABLE[form]
    done = plan({"p": content}, *options, check=False)
    assert done.returncode == 1 and cause in done.stderr, done.stderr
    assert name not in [site.name for site in server.call("ListSites").sites]


def test_says_what_was_repaired_and_skipped(name, plan):
    bow = {"type": "Polygon", "coordinates": [[[0, 0], [4, 4], [4, 0], [0, 4], [0, 0]]]}
    others = [
        feature(bow, id="bow", floor=1),
        feature(square(0, 0, 0), id="dot", floor=1),
        feature(A, id="roof"),
        feature(None),
        feature({"type": "Point", "coordinates": [1, 2]}),
        feature({"type": "LineString", "coordinates": [[1, 2], [3, 4]]}),
    ]
    done = plan({"p": collection(FIRST, *others)}, "--format=csv")
    assert done.stdout.splitlines()[1] == f"{name},metres,2,1,5,1"
    assert "1 feature with no geometry, 1 point, 1 line, 1 polygon with no floor" in done.stderr
    assert "repaired cell bow" in done.stderr and "left out cell dot" in done.stderr


def test_an_unknown_floor_property_is_not_passed_over(plan):
    assert "--map floor=PROPERTY" in plan({"p": CLEAN.replace('"floor"', '"etage"')}).stderr


def test_made_ids_survive_reordering_and_moved_walls(plan, cells):
    rest = [feature(square(x), name=n) for x, n in [(0, "WC"), (20, "WC"), (40, None), (40, None)]]
    plan({"p": collection(feature(A, name="Shop"), *rest)})
    before = cells()
    plan({"p": collection(*reversed(rest), feature(B, name="Shop"))})
    assert cells() == before and len(before) == 5


@pytest.mark.parametrize(
    ("paths", "options"),
    [(["G.json", "U.json"], []), (["G/m", "U/m"], []), (["a", "b"], ["--floor=G", "--floor=U"])],
)
def test_a_file_for_each_floor(plan, locate, paths, options):
    done = plan(dict.fromkeys(paths, collection(feature(A, 0))), *options)
    assert "repeated" in done.stderr
    assert locate(("G", 201, 1), ("U", 201, 1)) == ["G/0", "U/0"]


def test_degrees_and_web_mercator(plan, locate):
    assert "lonlat" in plan({"p": collection(feature(room(0), "r"))}).stdout
    y = 6378137 * math.asinh(math.tan(math.radians(48)))
    drawn = collection(feature(square(6378137 * math.radians(2), y), "m"), crs="EPSG:3857")
    plan({"p": drawn})
    assert locate(("", 2.000001, 48.000001), ("", 2.000001, 47.999999)) == ["m", ""]
    assert "the site is in degrees" in plan({"p": CLEAN}, check=False).stderr


def test_a_dated_version(server, name, plan, locate):
    plan({"p": CLEAN})
    plan({"p": collection(feature(A, "new", floor=1))}, f"--from={T + 1}")
    assert locate((1, 201, 1), (1, 201, 1)) == ["1", "new"]
    stops = server.scoii("export", name, "--stops", "--jitter=0s", "--format=geojson").stdout
    assert [f["geometry"]["coordinates"] for f in json.loads(stops)["features"]] == [[205, 5]] * 2


def test_openstreetmap(plan, cells):
    shop = {"@id": "way/7", "shop": "books", "name": "Livres", "name:en": "Books"}
    done = plan(
        {
            "p": collection(
                feature(room(0), "way/-1", indoor="room", level="-1;0", **shop),
                feature(room(1), "way/8", indoor="corridor", level="-2--1", repeat_on="3"),
                feature(square(2, 48, 9 * STEP), "way/9", building="yes", level="0"),
                feature(room(2), "way/10", indoor="room"),
            )
        },
        "--language=en",
    )
    assert "1 polygon not tagged indoor=room, area or corridor, 1 polygon with no" in done.stderr
    assert cells() == [
        ("way/7", "Books", ["-1", "0"], "shop", ["shop=books"]),
        ("way/8", "", ["-2", "-1", "3"], "corridor", []),
    ]


def imdf(second_building="b2"):
    def level(own_id, ordinal, building):
        return feature(
            None, own_id, short_name={"fr": "1"}, ordinal=ordinal, building_ids=[building]
        )

    return {
        "v/manifest.json": '{"language": "fr-FR"}',
        "v/building.geojson": collection(feature(None, "b1", name={"fr": "Nord"})),
        "v/level.geojson": collection(level("l1", 0, "b1"), level("l2", 1, second_building)),
        "v/unit.geojson": collection(
            feature(room(0), "u1", level_id="l1", category="room", name=None),
            feature(room(5), "u2", level_id="l2", category="walkway", name={"en": "Hall"}),
        ),
        "v/anchor.geojson": collection(feature(None, "a", unit_id="u1")),
        "v/occupant.geojson": collection(
            feature(None, "o", anchor_id="a", category="cafe", name={"en": "Tea", "fr": "Thé"})
        ),
    }


@pytest.mark.parametrize("source", ["v", "v.zip"])
def test_imdf(plan, cells, locate, tmp_path, source):
    with zipfile.ZipFile(tmp_path / "v.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in imdf().items():
            archive.writestr(path, content)
    assert "2 levels make 1 floor" in plan(imdf(), source).stderr
    assert cells() == [
        ("u1", "Thé", ["1"], "cafe", ["building=Nord", "ordinal=0", "unit=room"]),
        ("u2", "Hall", ["1"], "walkway", ["ordinal=1", "unit=walkway"]),
    ]
    assert locate((1, 2.00005, 48.00005), (1, 2.00055, 48.00005)) == ["u1", "u2"]


def test_imdf_levels_of_one_building_stay_apart(plan, cells):
    assert "--map floor=ordinal" in plan(imdf("b1"), "v", check=False).stderr
    plan(imdf("b1"), "v", "--map=floor=ordinal")
    assert [floors for _, _, floors, _, _ in cells()] == [["0"], ["1"]]


def test_control_points(plan, locate):
    drawn = collection(feature(room(0), "g", floor="G"), feature(room(0), "u", floor="U"))
    # G is mirrored. U has another origin, is turned a quarter, and has only two points.
    points = (
        "floor,lon,lat,x,y\n"
        "G,2,48,0,0\nG,2.001,48,74.63,0\ng,2,48.001,0,-111.19\n"
        "U,2,48,100,0\nU,2.001,48,100,74.63\n"
    )
    arguments = ("p", "--control-points=c")
    done = plan({"p": drawn, "c": points}, *arguments)
    assert "metres" in done.stdout and "warning" not in done.stderr
    inside = [("G", 7.45, -11.11), ("U", 88.89, 7.45)]
    outside = [("G", 7.47, -5), ("U", 88.87, 5), ("U", 1, -1)]
    assert locate(*inside, *outside) == ["g", "u", "", "", ""]

    assert "warning: Floor G" in plan({"c": points + "G,2.001,48.001,9,9\n"}, *arguments).stderr
    assert "stretch" in plan({"c": points.replace("-111.19", "-11.19")}, *arguments).stderr
    said = plan({"c": points.replace("U,", "V,")}, *arguments, check=False).stderr
    assert 'floor "U" needs two control points' in said


def test_a_plan_of_several_messages(server, name, plan):
    many = [feature(square(i % 100 * 10, i // 100 * 10), i, name="n" * 200) for i in range(8000)]
    assert f"{name},metres,8000," in plan({"p": collection(*many)}, "--format=csv").stdout
