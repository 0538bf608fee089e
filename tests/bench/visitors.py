"""Synthetic visitors whose true visits are known, and the measures of visits that were found.

The paths are made up. The errors of BLE and Wi-Fi are recorded ones, replayed on those paths. It
shares nothing with `scoii simulate`, so the product cannot tune its own test.
"""

from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import shapely
from numpy.typing import NDArray
from scipy import ndimage, sparse
from scipy.sparse.csgraph import dijkstra

from reference import Cell

from .simulate import WALKWAYS

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
ERRORS = Path(__file__).with_name("errors")
START_MS = 1_709_546_400_000
MIN_DWELL_S = 60
# What a visitor does at a room: its share, the median seconds, and their spread (of the log).
HABITS = {
    "shop": {"wander": (0.35, 300, 0.8), "brief": (0.2, 90, 0.2), "wall": (0.15, 900, 0.6)}
    | {"window": (0.3, 50, 0.7)},
    "work": {"wander": (0.1, 400, 0.8), "brief": (0.2, 90, 0.2), "wall": (0.3, 1500, 0.6)}
    | {"sit": (0.25, 1500, 0.6), "window": (0.15, 180, 0.7)},
    "window": {"window": (1.0, 150, 0.7)},
}


class Visit(NamedTuple):
    object: str
    cell: str
    begin: int
    end: int


class Feed(NamedTuple):
    """`noise` is white, drift or sticky with a median of `error` metres, or names a recording."""

    noise: str
    error: float
    every_s: float
    habits: str = "shop"


class Floor:
    """One floor's cells, and a 1 m lattice that is cheap to cross only on walkways."""

    def __init__(self, name: str, cells: list[Cell]) -> None:
        shapes = [cell.shape for cell in cells]
        order = np.argsort([shape.area for shape in shapes], kind="stable")
        self.name, self.shapes = name, np.array(shapes)[order]
        self.ids = [cells[i].id for i in order]
        categories = [cells[i].category for i in order]
        self.is_room = np.array([c not in WALKWAYS for c in categories] + [False])
        x0, y0, x1, y1 = shapely.total_bounds(shapes)
        x, y = np.meshgrid(np.arange(x0 + 0.5, x1), np.arange(y0 + 0.5, y1), indexing="ij")
        self.xy = np.c_[x.ravel(), y.ravel()]
        self.cell = self.locate(self.xy)
        walkway = ((self.cell >= 0) & ~self.is_room[self.cell]).reshape(x.shape)
        cost = np.where(walkway, 2.0 - ndimage.binary_erosion(walkway), 30.0).ravel()
        node = np.arange(x.size).reshape(x.shape)
        a, b = np.r_[node[1:].flat, node[:, 1:].flat], np.r_[node[:-1].flat, node[:, :-1].flat]
        edges = sparse.csr_matrix((cost[a] + cost[b], (a, b)), shape=(x.size, x.size))
        self.edges, self.walkway = edges + edges.T, np.flatnonzero(walkway)
        fronts = set(self.cell[ndimage.binary_dilation(walkway).ravel()])
        sizes = np.bincount(self.cell + 1)[1:]
        self.rooms = [int(c) for c in sorted(fronts) if self.is_room[c] and sizes[c] >= 12]
        self.routes: dict[int, Ints] = {}

    def locate(self, xy: Floats) -> Ints:
        """The smallest cell that covers each point, or -1."""
        found = np.full(len(xy), len(self.shapes))
        cell, point = shapely.STRtree(shapely.points(xy)).query(self.shapes, "covers")
        np.minimum.at(found, point, cell)
        return np.where(found < len(self.shapes), found, -1)

    def route(self, node: int, room: int) -> list[int]:
        """From a node to the first one inside a room."""
        if room not in self.routes:
            inside = np.flatnonzero(self.cell == room)
            self.routes[room] = dijkstra(self.edges, True, inside, True, min_only=True)[1]
        path = [node]
        while (node := int(self.routes[room][node])) >= 0:
            path.append(node)
        return path


def make_floors(cells: list[Cell]) -> list[Floor]:
    names = sorted({floor for cell in cells for floor in cell.floors})
    return [Floor(name, [cell for cell in cells if name in cell.floors]) for name in names]


def walk(floor: Floor, habits: str, rng: np.random.Generator) -> Floats:
    """One visitor's true position at each second."""
    popularity = 1 / (1 + np.random.default_rng(0).permutation(len(floor.rooms))) ** 0.8
    count = min(int(rng.integers(3, 10)), len(floor.rooms))
    speed = rng.choice([0.4, 0.8, 1.3])
    node = int(rng.choice(floor.walkway))
    points, waits = [floor.xy[node]], [0.0]

    def go(to: Floats, speed: float, pause: float = 0) -> None:
        waits.extend([float(np.hypot(*(to - points[-1]))) / speed, pause])
        points.extend([to, to])

    for room in rng.choice(floor.rooms, count, False, popularity / popularity.sum()):
        kinds = HABITS[habits]
        kind = rng.choice(list(kinds), p=[share for share, _, _ in kinds.values()])
        path = floor.route(node, room)
        for step in path[: -1 if kind == "window" else None]:
            go(floor.xy[node := step], speed)
        until = sum(waits) + rng.lognormal(np.log(kinds[kind][1]), kinds[kind][2])
        shape, inside, door = floor.shapes[room], floor.xy[floor.cell == room], points[-1]
        while (left := until - sum(waits)) > 0.001:
            spots = inside[rng.integers(len(inside), size=1 if kind == "sit" else 12)]
            spots = spots[shape.covers(shapely.linestrings([[door, s] for s in spots]))]
            if kind == "window" or not len(spots):
                go(points[-1], 1, left)
            elif kind == "wall":
                gaps = shapely.distance(shape.boundary, shapely.points(spots))
                go(spots[np.argmin(abs(gaps - 0.6))], 0.7, left)
            else:
                go(spots[0], 0.5, left if kind == "sit" else min(left, rng.exponential(25)))
        go(door, 0.7)
    for step in floor.route(node, rng.choice(floor.rooms))[:-1]:
        go(floor.xy[step], speed)
    at, xy = np.cumsum(waits), np.array(points)
    return np.stack([np.interp(np.arange(at[-1]), at, xy[:, i]) for i in (0, 1)], axis=1)


def true_visits(cells: Ints, is_room: NDArray[np.bool_]) -> list[list[int]]:
    """Cell, first second and end of each stay in a room. Ten seconds elsewhere end one."""
    edges = np.r_[0, np.flatnonzero(np.diff(cells)) + 1, len(cells)].tolist()
    stays: list[list[int]] = []
    latest: dict[int, list[int]] = {}
    for begin, end in pairwise(edges):
        if (cell := int(cells[begin])) in latest and begin - latest[cell][2] < 10:
            latest[cell][2] = end
        else:
            latest[cell] = [cell, begin, end]
            stays.append(latest[cell])
    return [s for s in stays if is_room[s[0]] and s[2] - s[1] >= MIN_DWELL_S]


def made_errors(kind: str, error: float, xy: Floats, rng: np.random.Generator) -> Floats:
    """Each second's dx, dy and floors off. `drift` fades in 30 s, `sticky` over 4 m walked."""
    walked = np.r_[0, np.hypot(*np.diff(xy, axis=0).T).cumsum()]
    clock = 10 * (walked / 4 if kind == "sticky" else np.arange(len(xy)) / 30)
    slow, keep = rng.standard_normal((int(clock[-1]) + 1, 2)), np.exp(-0.1)
    for i in range(1, len(slow)):
        slow[i] = keep * slow[i - 1] + np.sqrt(1 - keep**2) * slow[i]
    share = {"white": 0.0, "drift": 0.85, "sticky": 0.75}[kind]
    off = share**0.5 * slow[clock.astype(int)] + (1 - share) ** 0.5 * rng.standard_normal(xy.shape)
    off += (rng.random((len(xy), 1)) < 0.03) * 4 * rng.standard_normal(xy.shape)
    floors = (rng.random(len(xy)) < 0.004 * error) * rng.choice([-1, 1], len(xy))
    return np.c_[off * error / 1.2, floors]


def real_errors(series: list[Floats], sticky: bool, xy: Floats, rng: np.random.Generator) -> Floats:
    """Recorded 2 s series end to end, each turned at random; if sticky, a new one every 4 m."""
    leg = np.r_[0, np.hypot(*np.diff(xy, axis=0).T).cumsum()] // 4
    parts, done = [], 0
    while done < len(xy):
        part = np.repeat(series[rng.integers(len(series))], 2, axis=0)
        if sticky:
            length = np.searchsorted(leg, leg[done], "right") - done
            part = part[(rng.integers(len(part)) + np.arange(length)) % len(part)]
        turned = (part[:, 0] + 1j * part[:, 1]) * np.exp(2j * np.pi * rng.random())
        parts.append(np.c_[turned.real, turned.imag, part[:, 2]])
        done += len(part)
    return np.concatenate(parts)[: len(xy)]


def read_series(name: str) -> list[Floats]:
    rows = np.loadtxt(ERRORS / f"{name}.csv.xz", delimiter=",", skiprows=1)
    return np.split(rows[:, 1:], np.flatnonzero(np.diff(rows[:, 0])) + 1)


def make(floors: list[Floor], feed: Feed, visitors: int, seed: int) -> tuple[pa.Table, list[Visit]]:
    """The fixes, by visitor and time, and the true visits."""
    paths, rng = np.random.default_rng(seed).spawn(2)
    series = [] if feed.noise in ("white", "drift", "sticky") else read_series(feed.noise)
    names, truth, fixes = np.array([floor.name for floor in floors]), [], []
    for who in range(visitors):
        level = paths.choice([i for i, floor in enumerate(floors) if floor.rooms])
        floor, start = floors[level], START_MS + who * 10_000
        xy = walk(floor, feed.habits, paths)
        for cell, begin, end in true_visits(floor.locate(xy), floor.is_room):
            truth.append(
                Visit(f"v{who}", floor.ids[cell], start + begin * 1000, start + end * 1000)
            )
        if series:
            off = real_errors(series, "standing" in feed.noise, xy, rng)
        else:
            off = made_errors(feed.noise, feed.error, xy, rng)
        at = np.unique((rng.uniform(0.5, 1.5, len(xy)) * feed.every_s).cumsum().astype(int))
        at = at[at < len(xy)]
        x, y = (xy[at] + off[at, :2]).round(2).T
        on = names[(level + off[at, 2].astype(int)).clip(0, len(names) - 1)]
        columns = {"object": np.full(len(at), f"v{who}"), "time": start + at * 1000, "floor": on}
        fixes.append(pa.table(columns | {"x": x, "y": y}))
    return pa.concat_tables(fixes), truth


class Score(NamedTuple):
    """In percent. An error by room sums each room's, so that too many here cannot hide too few."""

    f1: float
    time_in_right_room: float
    visitors_error: float
    dwell_error: float


def _by_room(visits: list[Visit]) -> tuple[Counter[str], Counter[str]]:
    dwell: Counter[str] = Counter()
    for visit in visits:
        dwell[visit.cell] += visit.end - visit.begin
    return Counter(cell for _, cell in {visit[:2] for visit in visits}), dwell


def score(truth: list[Visit], found: list[Visit]) -> Score:
    """A match is one to one, in the same room, and overlaps half of the shorter visit."""
    alike = defaultdict(list)
    for visit in found:
        alike[visit[:2]].append(visit)
    matched, right = set(), 0
    for true in truth:
        matches = []
        for visit in alike[true[:2]]:
            overlap = min(true.end, visit.end) - max(true.begin, visit.begin)
            right += max(overlap, 0)
            if 2 * overlap >= min(true.end - true.begin, visit.end - visit.begin):
                matches.append(visit)
        matched.update(matches[:1])
    errors = [
        100 * ((true - seen) + (seen - true)).total() / true.total()
        for true, seen in zip(_by_room(truth), _by_room(found), strict=True)
    ]
    stayed = sum(true.end - true.begin for true in truth)
    return Score(200 * len(matched) / (len(found) + len(truth)), 100 * right / stayed, *errors)
