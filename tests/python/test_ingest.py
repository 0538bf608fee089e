"""Tables as analysts have them go in whole, or the cause is named."""

from datetime import UTC, datetime

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import scoii
from harness import pb
from harness.relay import breaking_relay
from scoii import varints

TIMES = pd.to_datetime(["2025-03-01 09:30:00.001", "2025-07-01 09:30:00.999"]).as_unit("ns")
CLEAN = pd.DataFrame(
    {
        "object": ["17", "18"],
        "time": TIMES.tz_localize("Europe/Paris"),
        "floor": ["1", "1"],
        "x": [1.001, 2.5],
        "y": [3.0, 4.0],
        "accuracy": [2.25, None],
    }
)
UNIX_NS = CLEAN["time"].astype("int64")
FORMS = {
    "pandas": lambda: CLEAN,
    "categories": lambda: CLEAN.astype({"object": "category", "floor": "category"}),
    "pandas on Arrow": lambda: CLEAN.convert_dtypes(dtype_backend="pyarrow"),
    "nullable": lambda: CLEAN.convert_dtypes(),
    "indexed": lambda: CLEAN.set_index(["object", "time"]),
    "other names": lambda: CLEAN.rename(columns={"time": "Timestamp", "x": " X", "floor": "level"}),
    "other columns": lambda: CLEAN.assign(note=[object(), 1], cell="elsewhere"),
    "numbers as names": lambda: CLEAN.assign(object=[17, 18], floor=1.0),
    "mixed names": lambda: CLEAN.assign(object=[17, "18"], floor=["1", 1]),
    "numbers as text": lambda: CLEAN.assign(x=[" 1.001", "2.5"], accuracy=["2.25", ""]),
    "float32": lambda: CLEAN.astype({"x": "float32", "y": "int8"}),
    "local times": lambda: CLEAN.assign(time=TIMES),
    "finer times": lambda: CLEAN.assign(time=CLEAN["time"] + pd.Timedelta(999, "us")),
    "local text": lambda: CLEAN.assign(time=TIMES.astype(str)),
    "text with offsets": lambda: CLEAN.assign(time=CLEAN["time"].astype(str)),
    "Unix seconds": lambda: CLEAN.assign(time=UNIX_NS // 10**6 / 1000),
    "Unix ms": lambda: CLEAN.assign(time=UNIX_NS // 10**6),
    "Unix us": lambda: CLEAN.assign(time=UNIX_NS // 10**3),
    "Unix ns": lambda: CLEAN.assign(time=UNIX_NS),
    "Unix text": lambda: CLEAN.assign(time=UNIX_NS.astype(str)),
    "polars": lambda: pl.from_pandas(CLEAN),
    "polars categories": lambda: pl.from_pandas(CLEAN).cast({"object": pl.Categorical}),
    "Arrow chunks": lambda: pa.Table.from_batches(pa.table(CLEAN).to_batches(1)),
    "Arrow stream": lambda: pa.table(CLEAN).to_reader(1),
    "DuckDB": lambda: duckdb.from_arrow(pa.table(CLEAN)),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_fixes(form, shop, server):
    receipt = shop.ingest(FORMS[form]())
    assert (receipt.accepted, receipt.outside, len(receipt.rejected)) == (2, 0, 0)
    assert server.scoii("export", shop.name).stdout.splitlines()[1:] == [
        "17,2025-03-01T09:30:00.001+01:00,1,1.001,3.000,shop,Shop,2.25",
        "18,2025-07-01T09:30:00.999+02:00,1,2.500,4.000,shop,Shop,",
    ]


def test_columns_can_be_named_or_stood_in_for(shop):
    frame = pd.DataFrame({"when": ["2025-03-01 09:30"], "e": [1], "n": [2], "x": [99]})
    roles = {"time": "when", "x": "e", "y": "n"}
    assert shop.ingest(frame, columns=roles, object=5, dry_run=True).accepted == 1
    assert len(shop.fixes()) == 0
    shop.ingest(frame, columns=roles, object=5, floor=1, zone="Asia/Tokyo")
    [fix] = shop.fixes().to_pylist()
    assert (fix["object"], fix["floor"], fix["x"]) == ("5", "1", 1)
    assert fix["time"] == datetime(2025, 3, 1, 0, 30, tzinfo=UTC)


def test_a_bad_row_is_rejected_alone(shop):
    good = {"object": "a", "time": "2025-03-01 09:30", "x": 1.0, "y": 1.0, "cell": None}
    bad: list[tuple[str, dict]] = [
        ("no_time", {"time": None}),
        ("clock_change", {"time": "2025-03-30 02:30"}),
        ("too_late", {"time": "2200-01-01 00:00"}),
        ("clock_change", {"time": "2024-10-27 02:30"}),
        ("no_position", {"y": None}),
        ("out_of_bounds", {"x": 4_294_968.296}),  # in 32 bits, its millimetres would wrap to 1 m
        ("out_of_bounds", {"x": -np.inf}),
        ("unknown_cell", {"x": None, "cell": "attic"}),
        ("name_too_long", {"object": "é" * 5_000_000}),
        ("bad_text", {"object": "a\0b"}),
    ]
    first = 70_000  # past the first batch
    rows = [good] * first + [good | fault for _, fault in bad]
    frame = pd.DataFrame([*rows, good | {"object": "b", "x": None, "y": None, "cell": "Shop"}])
    with pytest.warns(scoii.ScoiiWarning, match=f"2 for clock_change.*the first is row {first}"):
        receipt = shop.ingest(frame)
    assert receipt.rejected.to_pydict() == {
        "row": list(range(first, first + len(bad))),
        "reason": [reason for reason, _ in bad],
    }
    assert receipt.accepted == first + 1
    assert shop.fixes(cell="shop")["object"].to_pylist() == ["a", "b"]


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (CLEAN.rename(columns={"object": "mac"}), r"\['mac', .* is the object; name it"),
        (CLEAN.rename(columns={"x": "lon", "y": "lat"}), "in degrees, but the site is in metres"),
        (CLEAN.rename(columns={"floor": "Étage_floor"}), "is 'Étage_floor' the floor"),
        (CLEAN.assign(X=1), r"\['x', 'X'\] could each be the x"),
        (CLEAN.assign(x=["1,5", "2"]), "column 'x' .*'1,5'"),
        (CLEAN.assign(time=["01/02/2025", "02/02/2025"]), "column 'time' .*'01/02/2025'"),
        (CLEAN.assign(time=[20250301093000, 20250301093001]), "column 'time' .*digits of a date"),
        (CLEAN.assign(object=[8.67946e18, None]), "column 'object' .*lost digits"),
    ],
    ids=range(8),
)
def test_a_frame_that_cannot_be_read_says_why(frame, message, shop):
    with pytest.raises(scoii.InvalidArgument, match=message):
        shop.ingest(frame)
    assert len(shop.fixes()) == 0


def test_positions_in_the_wrong_unit_get_a_warning(shop):
    with pytest.warns(scoii.ScoiiWarning, match="2 of 2 fixes lie in no cell"):
        shop.ingest(CLEAN.assign(x=[1001, 2500]))


def test_no_rows_are_no_error(shop):
    assert shop.ingest(CLEAN[:0]).accepted == 0


def test_long_ids_get_through_a_lost_connection(shop, server):
    count = 80_000  # with 17 MB of ids, which is more than a request may hold
    objects = [f"{number:0220}" for number in range(count)]
    frame = pd.DataFrame({"object": objects, "time": 1_700_000_000, "x": 1, "y": 1})
    with breaking_relay(server.address, 2_500_000) as address, scoii.connect(address) as client:
        assert client.site(shop.name).ingest(frame).accepted == count
    assert shop.fixes()["object"].to_pylist() == objects


def test_packed_numbers_are_protobufs(rng):
    for size in 0, 1, 2, 1000:
        numbers = [rng.getrandbits(rng.randrange(1, 32)) for _ in range(size)]
        times = [rng.getrandbits(rng.randrange(1, 61)) * rng.choice([-1, 1]) for _ in range(size)]
        packed = varints.encode(np.array(numbers, np.int32))
        deltas = varints.encode_deltas(np.array(times, np.int64))
        for ours, theirs in [
            (packed, pb.FixColumns(cell_index=numbers)),
            (deltas, pb.FixColumns(time_delta_ms=np.diff(times, prepend=0).tolist())),
        ]:
            whole = theirs.SerializeToString()
            assert whole.endswith(ours) and len(whole) - len(ours) <= 3
        assert varints.decode(packed, np.int32).tolist() == numbers
        assert varints.decode_deltas(deltas).tolist() == times
