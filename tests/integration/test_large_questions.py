"""Questions with more visits than the server has memory for."""

from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest
import shapely

from harness import Site, ms, span
from reference import DAY, HOUR, MINUTE, SECOND, Cell, Fix

T0 = 1_767_225_600_000
CELLS = [
    Cell(f"c{i}", shapely.box(10 * i, 0, 10 * i + 10, 10), ("1",), category="" if i % 2 else "shop")
    for i in range(8)
]
OBJECTS, ROUNDS = 100, 500
VISITS = OBJECTS * ROUNDS  # of each cell
EVERY_STOP = {"settings": {"min_dwell": span(0), "jitter": span(0)}}


@pytest.fixture
def times(rng):
    """For each object, of its fixes."""
    waits = np.random.default_rng(rng.getrandbits(32)).integers(
        SECOND, 2 * MINUTE, (OBJECTS, ROUNDS * len(CELLS))
    )
    return T0 + waits.cumsum(axis=1)


def go_round(server, times):
    """Everyone goes round the cells, with each fix in the next."""
    made = Site(server, "mall")
    made.plan(CELLS)
    rows = (
        f"{who},{time},1,{step % len(CELLS) * 10 + 5},5\n"
        for who, own in enumerate(times.tolist())
        for step, time in enumerate(own)
    )
    made.server.scoii("ingest", "mall", "-", input="object,time,floor,x,y\n" + "".join(rows))
    made.compact()
    return made


def by_rank(values, percent):
    return np.percentile(values, percent, method="inverted_cdf") / 1000


@pytest.mark.threads
def test_several_at_once_are_all_answered(start_server, times):
    site = go_round(start_server("--memory", "256M"), times)

    def count_entries(**fields):
        rows = site.items("RangeQuery", "rows", options=EVERY_STOP, **fields)
        return [sum(row.entries for row in rows if row.cell == cell.id) for cell in CELLS]

    with ThreadPoolExecutor() as pool:
        whole = [pool.submit(count_entries) for _ in range(2)]
        daily = pool.submit(count_entries, every=span(DAY))
        flows = pool.submit(site.items, "FlowsQuery", "flows", options=EVERY_STOP, page_size=3)
        shops = pool.submit(
            site.items,
            "RangeQuery",
            "rows",
            options=EVERY_STOP | {"group_by": "category"},
            percentiles=[10],
            exit_percentiles=[99],
            visit_length_bounds=[span(MINUTE)],
        )
    for answer in *whole, daily:
        assert answer.result() == [VISITS] * len(CELLS)
    assert sorted(flow.count for flow in flows.result()) == [VISITS - OBJECTS] + [VISITS] * 7
    assert {flow.objects for flow in flows.result()} == {OBJECTS}

    # This one row has more visits than fit in memory.
    (row,) = shops.result()
    begins, ends = times[:, 0::2].ravel(), times[:, 1::2].ravel()
    lengths = ends - begins
    under_way = np.searchsorted(np.sort(begins), begins, "right") - np.searchsorted(
        np.sort(ends), begins, "right"
    )
    assert (row.visits, row.visitors, row.peak) == (4 * VISITS, OBJECTS, under_way.max())
    assert row.dwell_s == lengths.sum() / 1000
    assert [row.median_visit_s, row.p95_visit_s] == list(by_rank(lengths, [50, 95]))
    assert [*row.visit_percentiles_s, *row.exit_percentiles_s] == list(by_rank(lengths, [10, 99]))
    assert list(row.visit_lengths) == [sum(lengths < MINUTE), sum(lengths >= MINUTE)]


def test_the_nearest_among_more_objects_than_fit_in_memory(start_server, rng):
    site = Site(start_server("--memory", "256M"), "mall")
    site.plan(CELLS)
    offsets = rng.sample(range(1_000_000), 400_000)
    rows = (
        f"{who},{T0 + who * SECOND + step},1,{x},{y}\n"
        for who, offset in enumerate(offsets)
        for step, (x, y) in enumerate(
            [(0, 0), (21 + offset % 1000 / 1000, 21 + offset // 1000 / 1000), (40, 40)]
        )
    )
    site.server.scoii("ingest", "mall", "-", input="object,time,floor,x,y\n" + "".join(rows))
    site.server.scoii("label", "mall", "nobody", "role=staff")
    site.compact()
    found = site.server.table("near", "mall", "--point", "21,21", "--without", "role=staff")
    nearest = sorted(np.hypot(*np.divmod(offsets, 1000)) / 1000)[:10]
    assert [float(row["distance_m"]) for row in found] == pytest.approx(nearest, abs=0.001)

    # Everyone was at this very point, so their names decide.
    tied = site.server.table("near", "mall", "--point", "40,40", "-k", "1000")
    assert [row["object"] for row in tied] == sorted(map(str, range(len(offsets))))[:1000]


def test_without_a_temporary_folder_the_error_names_it(start_server, times, tmp_path):
    missing = tmp_path / "missing"
    site = go_round(start_server("--memory", "256M", env={"TMPDIR": missing}), times)
    with pytest.raises(grpc.RpcError, match=f"temporary file in the server's {missing}"):
        site.call("RangeQuery", options=EVERY_STOP)


@pytest.mark.parametrize("folded", [False, True])
def test_a_fix_from_1970_leaves_hourly_buckets_to_be_had(server, name, folded):
    site = Site(server, name)
    site.plan(CELLS)
    site.ingest(Fix("ann", time, "1", 5, 5) for time in (HOUR, T0, T0 + 40 * DAY))
    if folded:
        site.compact(merge=True)

    def buckets(**fields):
        rows = site.items("RangeQuery", "rows", every=span(HOUR), page_size=500, **fields)
        return [(ms(row.begin), ms(row.end)) for row in rows]

    assert buckets() == [(HOUR, 2 * HOUR), (T0, T0 + HOUR), (T0 + 40 * DAY, T0 + 40 * DAY + 1)]
    every_one = buckets(cells=["c0"])
    assert [bucket for bucket in every_one if bucket[1] - bucket[0] > HOUR] == [(31 * DAY, T0)]
    assert len(every_one) == (31 * 24 - 1) + 1 + (40 * 24 + 1)


def test_only_the_named_figures_are_given(server, name):
    site = Site(server, name)
    site.plan(CELLS)
    site.ingest(Fix("ann", T0 + step * MINUTE, "1", 5, 5) for step in range(4))
    reply = site.call("RangeQuery", figures=["dwell_s", "mean_entries"])
    (row,) = reply.rows
    assert (row.dwell_s, row.visits, reply.mean_entries) == (180, 1, 1)
    assert (row.fixes, row.visitors, row.entries, row.peak, row.median_visit_s) == (0,) * 5
    assert [*server.table("range", name, "--figures", "peak, fixes")[0]][-3:] == [
        "end",
        "fixes",
        "peak",
    ]
    with pytest.raises(grpc.RpcError, match=r'no figure "visiters".*visitors'):
        site.call("RangeQuery", figures=["visiters"])
