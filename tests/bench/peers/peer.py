"""What the peers share: their input, how they are timed, and SQL that several understand."""

import re
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import shapely

# A peer's set-ups: one table that is quick to load, one that is small, and all that it is asked on.
QUICK, SMALL, ASKED = "Quick to load", "Small", "For questions"
FEED_S = 4  # after this long, a feed is cut short
SLOT = 300_000  # a rollup has buckets of this many ms, and of an hour

# In SQL, {name} is a parameter. [first, last) is the part of the window [start, end) that whole
# buckets of a rollup cover. No stop that overlaps the window starts before `since`.
WINDOW = "time >= {start} AND time < {end}"
BEFORE, AFTER = "time >= {start} AND time < {first}", "time >= {last} AND time < {end}"
BUCKETS = "grain = {grain} AND bucket >= {first} AND bucket < {last}"
OVERLAP = "start >= {since} AND start < {end} AND (finish > {start} OR start >= {start})"
DWELL = "sum(least(finish, {end}) - greatest(start, {start})) AS dwell"
BOX = "floor = {floor} AND x >= {x0} AND x <= {x1} AND y >= {y0} AND y <= {y1}"
SHARED = "least(a.finish, b.finish, {end}) - greatest(a.start, b.start, {start})"
TRAJECTORY = f"""
    SELECT object, id, name, floor, category, start, finish, finish - start AS length
    FROM journeys WHERE object = {{object}} AND {OVERLAP} ORDER BY start"""
MOVES = """
    SELECT object, origin, cell, start, travel FROM (
      SELECT object, cell, start, lag(cell, 1, -1) OVER own AS origin,
             start - lag(finish) OVER own AS travel
      FROM visits WINDOW own AS (PARTITION BY object ORDER BY start)) pairs
    WHERE origin >= 0 AND travel <= 3600000"""

Columns = dict[str, list]
Statement = Callable[[dict[str, Any]], tuple[float, Columns]]


class Input(NamedTuple):
    """`located` has the fixes with their cells, for a peer that cannot find those. `cells` is CSV
    of cell, id, name, floor and category; `stops` and `visits` of object, cell, start and finish.
    `shapes` holds each cell's polygon. Spatial joins are flat, so there the floors lie side by
    side, `floor_shift` metres apart in the order of `floors`."""

    folder: Path
    fixes: Path
    located: Path
    cells: Path
    stops: Path
    visits: Path
    shapes: list[tuple[int, shapely.Geometry]]
    floors: list[str]
    floor_shift: int

    def pieces(self) -> Iterator[tuple[int, shapely.Geometry]]:
        """Small polygons that do not overlap, so that a join finds one cell, and quickly."""
        cells, shapes = zip(*sorted(self.shapes, key=lambda cell: cell[1].area), strict=True)
        tree = shapely.STRtree(shapes)
        for i, (cell, shape) in enumerate(zip(cells, shapes, strict=True)):
            smaller = [shapes[k] for k in tree.query(shape, "intersects") if k < i]
            for piece in _halved(shape.difference(shapely.union_all(smaller))):
                yield cell, piece


def _halved(shape: shapely.Geometry) -> Iterator[shapely.Geometry]:
    """Cuts between two millimetres, where no fix can lie."""
    for part in shapely.get_parts(shape):
        x0, y0, x1, y1 = part.bounds
        if not part.area:
            continue
        if shapely.get_num_coordinates(part) <= 16 or max(x1 - x0, y1 - y0) < 1:
            yield part
            continue
        x, y = (round(middle, 3) + 0.0005 for middle in ((x0 + x1) / 2, (y0 + y1) / 2))
        wide = x1 - x0 > y1 - y0
        for half in (
            [(x0, y0, x, y1), (x, y0, x1, y1)] if wide else [(x0, y0, x1, y), (x0, y, x1, y1)]
        ):
            yield from _halved(part.intersection(shapely.box(*half)))


class Loaded(NamedTuple):
    """The seconds until a set-up is whole and durable, and its bytes."""

    setup: str
    seconds: float
    size: int


def timed(action: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    began = time.perf_counter()
    result = action(*arguments)
    return time.perf_counter() - began, result


def peak_memory(process: int | str = "self") -> float:
    """In MiB."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[0]) / 1024


def numbered(sql: str) -> tuple[str, list[str]]:
    """The SQL with $1, $2 and so on, and the names of those parameters."""
    names = list(dict.fromkeys(re.findall(r"{(\w+)}", sql)))
    return sql.format(**{name: f"${i + 1}" for i, name in enumerate(names)}), names


class Peer(ABC):
    """Opens the database in `given.folder`.

    `sql` has the ways to put each shape of question, of which the quickest counts.
    """

    sql: ClassVar[dict[str, list[str]]]
    warm_up_s = 0.0

    def __init__(self, given: Input) -> None:
        self.given = given

    @abstractmethod
    def load(self) -> list[Loaded]:
        """Makes each set-up, and leaves the one for questions."""

    @abstractmethod
    def prepare(self, sql: str) -> Statement:
        """The statement gives the seconds until the client held the whole answer, and that."""

    @abstractmethod
    def close(self) -> None: ...

    def warm(self) -> None:  # noqa: B027
        """Fills the caches that one pass of questions would not."""

    def peak_memory(self) -> float:
        return peak_memory()
