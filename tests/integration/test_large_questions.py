"""A question with more visits than the server has memory for is answered in parts."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import shapely

from harness import Site, span
from reference import DAY, MINUTE, Cell

T0 = 1_767_225_600_000
CELLS = [Cell(f"c{i}", shapely.box(10 * i, 0, 10 * i + 10, 10), ("1",)) for i in range(8)]
OBJECTS, ROUNDS = 100, 500
VISITS = OBJECTS * ROUNDS  # of each cell


@pytest.fixture
def site(start_server):
    """Everyone goes round the cells, with one fix a minute in the next."""
    made = Site(start_server("--memory", "256M"), "mall", settings={"accuracy_m": 0})
    made.plan(CELLS)
    rows = (
        f"{who},{T0 + step * MINUTE},1,{step % len(CELLS) * 10 + 5},5\n"
        for step in range(ROUNDS * len(CELLS))
        for who in range(OBJECTS)
    )
    made.server.scoii("ingest", "mall", "-", input="object,time,floor,x,y\n" + "".join(rows))
    made.compact()
    return made


def test_several_at_once_are_all_answered(site):
    options = {"settings": {"min_dwell": span(0), "jitter": span(0)}}

    def count_entries(**fields):
        rows = site.items("RangeQuery", "rows", options=options, **fields)
        return [sum(row.entries for row in rows if row.cell == cell.id) for cell in CELLS]

    with ThreadPoolExecutor() as pool:
        whole = [pool.submit(count_entries) for _ in range(2)]
        daily = pool.submit(count_entries, every=span(DAY))
        flows = pool.submit(site.items, "FlowsQuery", "flows", options=options)
    for answer in *whole, daily:
        assert answer.result() == [VISITS] * len(CELLS)
    assert sorted(flow.count for flow in flows.result()) == [VISITS - OBJECTS] + [VISITS] * 7
