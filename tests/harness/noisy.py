"""A random world whose positions are metres off, for placing."""

import math
import random
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import shapely

from reference import DAY, HOUR, MINUTE, SECOND, Cell, Fix, Options

from .world import AWKWARD_WAITS, GROUPINGS, SIDE_M, Spot, World

SETTINGS: dict[str, tuple[Any, ...]] = {
    "accuracy": (None, None, 0.04, 0.3, 0.99, 1, 3, 25),
    "delay": (0, 3, 7 * SECOND, MINUTE, 20 * MINUTE),
    "inside_bias": (0, 0.35, 1),
    "max_gap": (25 * SECOND, 2 * DAY),
    "jitter": (0, 20 * SECOND, 5 * MINUTE),
}
# Longitude and latitude of the plan's corner. The last lies just west of the date line.
CORNERS = ((2.35, 48.85), (-70.6, -33.0001), (15.6, 78.2), (-0.0001, -0.0001), (179.9996, -16.8))
DEGREE_M = 111_195


class NoisyWorld(World):
    """People stay and walk for minutes or hours, often across a full hour of UTC.

    Each has an error of their own, from none to 6 m. Some state it, and some fixes are sent again
    with another. On B1 no category marks a passage, and a corridor is to be inferred.
    """

    def __init__(self, rng: random.Random, coordinates: str = "metres", crowd: int = 9) -> None:
        self.corner = rng.choice(CORNERS) if coordinates == "lonlat" else None
        super().__init__(rng, crowd=0, steps=1)
        self.objects = [f"walker {i}" for i in range(crowd)]
        errors = [0, 0.3, 0.6, 1.5, 3, 6]
        fixes = [f for i, who in enumerate(self.objects) for f in self._trip(who, errors[i % 6])]
        fixes += self._trip("", 1)
        again = [f._replace(accuracy=rng.choice([0, 0.5, 4])) for f in rng.sample(fixes, 20)]
        self.repeats, self.fixes = again, sorted(fixes, key=lambda fix: fix.time)

    def _to_site(self, points: np.ndarray) -> np.ndarray:
        if not self.corner:
            return points.round(3)
        metres = DEGREE_M * np.array([math.cos(math.radians(self.corner[1])), 1])
        lon, lat = (self.corner + points / metres).T
        return np.column_stack([np.where(lon > 180, lon - 360, lon), lat]).round(7)

    def draw_plan(self) -> list[Cell]:
        rng, cells = self.rng, [c for c in super().draw_plan() if c.id != "hall-B1"]
        cells.append(Cell("corridor", shapely.box(0, -5.1, 36, -2), ("B1",), "Corridor"))
        for i in range(12):
            x, y = i // 2 * 6, (-9.3, -2)[i % 2]
            tags = rng.choice([(), (), (), ("passage=yes",), ("passage=no",), ("brand=a",)])
            shape = shapely.box(x, y, x + rng.choice([3, 6, 6, 6, 6]), (-5.1, 0)[i % 2])
            cells.append(Cell(f"store {i}", shape, ("B1",), "Store", "shop", tags))
        for i in range(25):  # so small that more of them compete than a contest keeps
            x, y = 8 + i % 5 * 2, 13 + i // 5 * 2
            cells.append(Cell(f"booth {i}", shapely.box(x, y, x + 2, y + 2), ("F1",), "Booth"))
        return [replace(c, shape=shapely.transform(c.shape, self._to_site)) for c in cells]

    def _spot(self) -> Spot:
        floor = self.rng.choice(["F1", "F1", "B1"])
        return floor, self.rng.uniform(0, SIDE_M + 2), self.rng.uniform(-9 * (floor == "B1"), 21)

    def _trip(self, who: str, error: float) -> Iterator[Fix]:
        rng = self.rng
        pace = rng.choice([2, 5, 10, 10, 30, 105]) * SECOND
        time = self.start + DAY + rng.randrange(2) * HOUR - rng.randrange(pace * 180)
        states, memory = rng.choice([0, 0, 0, 0.3, 1]), rng.choice([0, 0.5, 0.9])
        floor, x, y = goal = self._spot()
        here, off = complex(x, y), 0j
        for _ in range(200):
            if rng.random() < 0.06:
                goal = rng.choice([*self.spots, self._spot(), *[("F1", 13, 18)] * 2])
            way = complex(*goal[1:]) - here
            if abs(way) <= pace / SECOND or not error:
                floor, here = goal[0], here + way
            else:
                here += way / abs(way) * pace / SECOND
            if rng.random() < 0.9:
                fresh = complex(rng.gauss(0, error), rng.gauss(0, error))
                off = memory * off + math.sqrt(1 - memory**2) * fresh
            [[x, y]] = self._to_site(np.array([[(here + off).real, (here + off).imag]])).tolist()
            seen = rng.choice(["F1", "b1", "roof"]) if rng.random() < 0.02 else floor
            accuracy = round(error * rng.uniform(0.3, 2), 2) if rng.random() < states else 0
            yield Fix(who, time, seen, x, y, accuracy)
            usual = rng.choice([pace, rng.randint(pace // 2, pace * 3 // 2)])
            time += rng.choice([*AWKWARD_WAITS, 590_000, 580_000]) if rng.random() < 0.03 else usual

    def some_settings(self) -> dict[str, Any]:
        names = self.rng.sample(list(SETTINGS), self.rng.randint(1, 3))
        return {name: self.rng.choice(SETTINGS[name]) for name in sorted(names)}

    def some_options(self) -> Options:
        group_by = self.rng.choice(GROUPINGS) if self.rng.random() < 0.3 else ""
        return Options(tuple(self.some_settings().items()), group_by=group_by)

    def _some_arguments(self, *arguments: Any) -> dict:
        """The reference measures a passing distance only on a plane."""
        chosen = super()._some_arguments(*arguments)
        return {k: v for k, v in chosen.items() if not self.corner or k != "passing_distance_m"}
