"""Synthetic shoppers on a floor plan in metres: the standard workload.

Visitors walk between shops of Zipf popularity and report every 2 s or so, with 1 m of drifting
error, wrong floors and silences. One in five comes back on later days; one in fifty is staff and
stays ten hours. Rows are in time order, from 2024-03-04 (UTC). A week of 1,200 visitors a day is
about 17M fixes. The noisy workload has a fix every 10 s or so, to the millimetre, with recorded
errors. It all shares nothing with `scoii simulate`, so the product cannot tune its own test.
"""

from functools import partial
from itertools import pairwise

import numpy as np
import pyarrow as pa
import shapely
from scipy import signal, sparse
from scipy.sparse.csgraph import dijkstra

from reference import Cell

FIRST_DAY_MS = 1_709_510_400_000
STEP_M = 2.0
WALK_M_PER_S = 1.1
SHOPS = 600
RECORDED_EVERY_S = 2
WALKWAYS = ("walkway", "corridor")


class Mall:
    """A lattice over every floor, cheap to cross on walkways and dear through anything else."""

    def __init__(self, cells: list[Cell], rng: np.random.Generator) -> None:
        cells_by_floor = [(cell, floor) for cell in cells for floor in cell.floors]
        self.floors = sorted({floor for _, floor in cells_by_floor})
        geometries = [cell.shape for cell, _ in cells_by_floor]
        x0, y0, x1, y1 = shapely.total_bounds(geometries)
        floor, x, y = np.meshgrid(
            range(len(self.floors)),
            np.arange(x0, x1, STEP_M),
            np.arange(y0, y1, STEP_M),
            indexing="ij",
        )
        self.nodes = np.stack([floor.ravel(), x.ravel(), y.ravel()], axis=1)

        cost = np.full(len(self.nodes), 40.0)
        shops = []
        for i in np.argsort([-g.area for g in geometries], kind="stable"):
            cell, floor_name = cells_by_floor[i]
            level = np.flatnonzero(self.nodes[:, 0] == self.floors.index(floor_name))
            inside = level[
                shapely.contains_xy(geometries[i], self.nodes[level, 1], self.nodes[level, 2])
            ]
            cost[inside] = 1 if cell.category in WALKWAYS else 10
            if cell.category not in WALKWAYS and len(inside) >= 6:
                shops.append(inside)
        self.shops = [shops[i] for i in rng.permutation(len(shops))[:SHOPS]]
        self.popularity = 1 / np.arange(1, len(self.shops) + 1) ** 0.8
        self.popularity /= self.popularity.sum()
        self.doors = rng.choice(np.flatnonzero(cost == 1), 8)
        self.previous = dijkstra(
            self._edges(floor.shape, cost, rng),
            directed=False,
            return_predecessors=True,
            indices=[shop[len(shop) // 2] for shop in self.shops],
        )[1]

    @staticmethod
    def _edges(
        size: tuple[int, ...], cost: np.ndarray, rng: np.random.Generator
    ) -> sparse.csr_matrix:
        index = np.arange(len(cost)).reshape(size)
        pairs = [(index[:, :-1], index[:, 1:]), (index[:, :, :-1], index[:, :, 1:])]
        for lower, upper in pairwise(index):
            stairs = np.argsort(cost[lower.ravel()] + cost[upper.ravel()] + rng.random(lower.size))[
                :12
            ]
            pairs.append((lower.ravel()[stairs], upper.ravel()[stairs]))
        a, b = (np.concatenate([pair[side].ravel() for pair in pairs]) for side in (0, 1))
        return sparse.csr_matrix((cost[a] + cost[b], (a, b)), shape=(len(cost),) * 2)

    def route(self, node: int, shop: int) -> list[int]:
        path = [node]
        while (node := self.previous[shop, node]) >= 0:
            path.append(node)
        return path


def itinerary(mall: Mall, rng: np.random.Generator, staff: bool) -> tuple[np.ndarray, np.ndarray]:
    """The nodes that one visit passes, and the seconds at which it reaches them."""
    nodes, pauses = [int(rng.choice(mall.doors))], [0.0]
    for shop in rng.choice(len(mall.shops), 1 if staff else rng.integers(2, 12), p=mall.popularity):
        path = mall.route(nodes[-1], shop)
        nodes += path
        pauses += [STEP_M / WALK_M_PER_S] * len(path)
        dwell = 36_000 if staff else min(rng.lognormal(np.log(240), 1), 7200)
        spots = rng.choice(mall.shops[shop], int(dwell // 60) + 1)
        nodes += np.repeat(spots, 2).tolist()
        pauses += [10, max(dwell / len(spots) - 10, 1)] * len(spots)
    return mall.nodes[nodes], np.cumsum(pauses)


def observe(
    mall: Mall, rng: np.random.Generator, places: np.ndarray, seconds: np.ndarray
) -> list[np.ndarray]:
    """What a positioning system reports of an itinerary: ms since arrival, floor, x, y."""
    waits = rng.uniform(1.75, 2.25, int(seconds[-1] / 1.75) + 1)
    waits += (rng.random(len(waits)) < 0.0005) * rng.uniform(20, 600, len(waits))
    at = np.cumsum(waits)
    at = at[at < seconds[-1]]
    floor = places[np.searchsorted(seconds, at), 0] + (rng.random(len(at)) < 0.002) * rng.choice(
        [-1, 1], len(at)
    )
    drift = signal.lfilter([0.6], [1, -0.8], rng.standard_normal((2, len(at))))
    x, y = (
        np.round(np.interp(at, seconds, places[:, axis + 1]) + drift[axis], 2) for axis in (0, 1)
    )
    return [
        (at * 1000).astype(np.int64),
        floor.clip(0, len(mall.floors) - 1).astype(np.int32),
        x,
        y,
    ]


def replay(
    errors: np.ndarray,
    mall: Mall,
    rng: np.random.Generator,
    places: np.ndarray,
    seconds: np.ndarray,
) -> list[np.ndarray]:
    """As `observe`, with a stretch of a recording's dx, dy and floors off, turned at random."""
    at = np.cumsum(rng.uniform(5, 15, int(seconds[-1] / 5) + 1))
    at = at[at < seconds[-1]]
    error = errors[(rng.integers(len(errors)) + at.astype(int) // RECORDED_EVERY_S) % len(errors)]
    off = (error[:, 0] + 1j * error[:, 1]) * np.exp(2j * np.pi * rng.random())
    floor = places[np.searchsorted(seconds, at), 0] + error[:, 2]
    return [
        (at * 1000).astype(np.int64),
        floor.clip(0, len(mall.floors) - 1).astype(np.int32),
        np.round(np.interp(at, seconds, places[:, 1]) + off.real, 3),
        np.round(np.interp(at, seconds, places[:, 2]) + off.imag, 3),
    ]


def simulate(
    cells: list[Cell], days: int, visitors: int, seed: int, errors: np.ndarray | None = None
) -> pa.Table:
    rng = np.random.default_rng(seed)
    mall, report = Mall(cells, rng), observe if errors is None else partial(replay, errors)
    names: list[str] = []
    visits = []
    for day in range(days):
        returning = rng.permutation(len(names))[: visitors // 5].tolist()
        for k in range(visitors):
            if k >= len(returning):
                names.append(rng.bytes(6).hex(":"))
            staff = rng.random() < 0.02
            hour = rng.uniform(9, 10) if staff else rng.triangular(10, 18, 21)
            time, *rest = report(mall, rng, *itinerary(mall, rng, staff))
            who = returning[k] if k < len(returning) else len(names) - 1
            visits.append(
                [
                    np.full(len(time), who, np.int32),
                    time + FIRST_DAY_MS + int((day * 24 + hour) * 3.6e6),
                    *rest,
                ]
            )
    who, time, floor, x, y = (np.concatenate(column) for column in zip(*visits, strict=True))
    table = pa.table(
        {
            "object": pa.array(names).take(who),
            "time": time,
            "floor": pa.array(mall.floors).take(floor),
            "x": x,
            "y": y,
        }
    )
    return table.take(np.argsort(time, kind="stable"))
