"""A change of plan can be taken back, and a name means the cell that had it at the time."""

import pytest
import shapely

from harness import Site, fixes_of, pb, refused, stamp
from reference import DAY, Cell

T0 = 1_740_000_000_000
WEST, EAST = shapely.box(0, 0, 10, 10), shapely.box(10, 0, 20, 10)


@pytest.fixture
def moved(each_site):
    """The bakery moves from the west unit to the east one at T0."""
    each_site.plan([Cell("w", WEST, name="Bakery"), Cell("e", EAST, name="Bank")])
    each_site.plan([Cell("w", WEST, name="Cafe"), Cell("e", EAST, name="Bakery")], since=T0)
    return each_site


def tenants(site, at):
    return [cell.name for cell in site.call("ListCells", at=stamp(at)).cells]


def test_a_fix_that_names_a_shop_lies_where_the_shop_was(moved):
    named = [("Bakery", T0 - DAY), ("Bakery", T0), ("Cafe", T0 - 1), ("Bank", T0 - 2)]
    fixes = [{"object": "ann", "time": stamp(time), "cell": name} for name, time in named]
    receipt = moved.call("IngestBatch", fixes=fixes).receipt
    assert list(receipt.rejected_index) == [2]
    assert list(receipt.rejected_reason) == [pb.REJECT_REASON_UNKNOWN_CELL]
    listed = moved.call("TrajectoryQuery", object="ann", fixes=True).fixes
    assert [cell for _, cell in fixes_of(listed)] == ["w", "e", "e"]


@pytest.mark.parametrize("cells", [[], [Cell("flat", shapely.Polygon([(0, 0), (1, 1), (2, 2)]))]])
def test_a_plan_with_no_cell_is_refused(moved, cells):
    with refused("INVALID_ARGUMENT"):
        moved.plan(cells)
    assert tenants(moved, T0) == ["Bakery", "Cafe"]


def test_undo_brings_back_every_version(moved):
    moved.plan([Cell("wrong", WEST, name="Mistake")])
    moved.call("UndoPlan")
    assert (tenants(moved, T0 - 1), tenants(moved, T0)) == (["Bank", "Bakery"], ["Bakery", "Cafe"])
    moved.call("UndoPlan")
    assert tenants(moved, T0) == ["Mistake"]


def test_only_a_version_that_exists_is_removed(moved):
    with refused("NOT_FOUND"):
        moved.call("RemovePlan", since=stamp(T0 + 1))
    moved.call("RemovePlan", since=stamp(T0))
    assert tenants(moved, T0) == ["Bank", "Bakery"]


def test_there_may_be_nothing_to_undo(server, name):
    with refused("FAILED_PRECONDITION"):
        Site(server, name).call("UndoPlan")
