"""Floor plans, and the cell in which a fix lies."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Self

import numpy as np
import shapely
import shapely.geometry

from .fixes import UNITS, Fixes, whole_units
from .measures import Ruler, div, length

OUTSIDE = -1
EARTH_RADIUS_M = 6_371_008.8
PASSAGE_CATEGORIES = {
    "walkway",
    "movingwalkway",
    "corridor",
    "hallway",
    "concourse",
    "circulation",
    "aisle",
    "passage",
    "footbridge",
    "area",
    "level",
}
PASSAGE_TAGS = {"": True, "yes": True, "true": True, "no": False, "false": False}


@dataclass(frozen=True)
class Cell:
    """`shape` is a polygon or several, in metres or degrees."""

    id: str
    shape: shapely.Geometry
    floors: tuple[str, ...] = ("1",)
    name: str = ""
    category: str = ""
    tags: tuple[str, ...] = ()

    @classmethod
    def from_feature(cls, feature: dict) -> Self:
        properties = feature["properties"]
        floors = properties["floor"]
        return cls(
            str(properties["id"]),
            shapely.geometry.shape(feature["geometry"]),
            tuple(floors if isinstance(floors, list) else str(floors).split(";")),
            properties.get("name") or "",
            properties.get("category") or "",
            tuple(properties.get("tags") or ()),
        )

    def to_feature(self) -> dict:
        properties = {
            "id": self.id,
            "name": self.name,
            "floor": ";".join(self.floors),
            "category": self.category,
            "tags": list(self.tags),
        }
        geometry = shapely.geometry.mapping(self.shape)
        return {"type": "Feature", "properties": properties, "geometry": geometry}


def read_cells(path: Path) -> list[Cell]:
    """From clean GeoJSON."""
    return [Cell.from_feature(feature) for feature in json.loads(path.read_bytes())["features"]]


def write_cells(path: Path, cells: Iterable[Cell]) -> Path:
    features = [cell.to_feature() for cell in cells]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


def repaired(shape: shapely.Geometry, coordinates: str) -> shapely.Geometry:
    """The shape in whole units and valid: empty if it has no area."""
    shape = shapely.transform(shape, lambda points: whole_units(points, coordinates))
    if shape.is_valid:
        return shape
    valid = shapely.make_valid(shape, method="structure", keep_collapsed=False)
    return shapely.set_precision(valid, 1)


def _square_metres(shape: shapely.Geometry, coordinates: str) -> float:
    if coordinates == "metres":
        return shape.area / UNITS["metres"] ** 2

    def equal_area(points: np.ndarray) -> np.ndarray:
        lon, lat = np.radians(points / UNITS["lonlat"]).T
        return np.column_stack([lon, np.sin(lat)]) * EARTH_RADIUS_M

    # A wall that is straight in degrees is curved in this projection, so it goes in short pieces.
    pieces = shapely.segmentize(shape, max(shape.length, 1) / 200)
    return shapely.transform(pieces, equal_area).area


class Plan:
    """`cells` are those with an area, smallest first; `shapes` are theirs in whole units."""

    def __init__(
        self,
        cells: Iterable[Cell],
        coordinates: str = "metres",
        aliases: Mapping[str, str] | None = None,
    ) -> None:
        shaped = [(cell, repaired(cell.shape, coordinates)) for cell in cells]
        shaped = sorted((p for p in shaped if p[1].area > 0), key=lambda p: (p[1].area, p[0].id))
        self.coordinates = coordinates
        self.cells = [cell for cell, _ in shaped]
        self.shapes = [shape for _, shape in shaped]
        self._aliases = {a.casefold(): floor.casefold() for a, floor in (aliases or {}).items()}
        self._floors: dict[str, list[int]] = {}
        for i, cell in enumerate(self.cells):
            for floor in {floor.casefold() for floor in cell.floors}:
                self._floors.setdefault(floor, []).append(i)

    def on_floor(self, floor: str) -> list[int]:
        """The cells on the floor that a fix means by `floor`, smallest first."""
        floor = floor.casefold()
        if not floor and len(self._floors) == 1:
            [floor] = self._floors
        return self._floors.get(floor) or self._floors.get(self._aliases.get(floor, floor), [])

    def locate(self, fixes: Fixes) -> np.ndarray:
        """Each fix's index in `cells`, or OUTSIDE. Smaller cells are painted over larger ones."""
        located = np.full(len(fixes), OUTSIDE, np.int32)
        shapely.prepare(self.shapes)
        for floor, name in enumerate(fixes.floor_names):
            rows = np.flatnonzero(fixes.floor == floor)
            rows = rows[np.argsort(fixes.x[rows])]
            x, y = fixes.x[rows].astype(float), fixes.y[rows].astype(float)
            for i in reversed(self.on_floor(name)):
                x0, y0, x1, y1 = self.shapes[i].bounds
                near = np.arange(np.searchsorted(x, x0), np.searchsorted(x, x1, "right"))
                near = near[(y[near] >= y0) & (y[near] <= y1)]
                located[rows[near[shapely.intersects_xy(self.shapes[i], x[near], y[near])]]] = i
        return located

    @cached_property
    def areas(self) -> list[float]:
        """Each cell's square metres that no smaller cell takes, added up over its floors."""
        areas = [0.0] * len(self.cells)
        for indexes in self._floors.values():
            tree = shapely.STRtree([self.shapes[i] for i in indexes])
            for rank, i in enumerate(indexes):
                smaller = [self.shapes[indexes[k]] for k in tree.query(self.shapes[i]) if k < rank]
                free = self.shapes[i].difference(shapely.union_all(smaller))
                areas[i] += _square_metres(free, self.coordinates)
        return areas

    @cached_property
    def sizes(self) -> list[int]:
        return [min(int(area + 1.001), 10**7) for area in self.areas]

    @cached_property
    def passages(self) -> list[str]:
        """For each cell "marked", "inferred", or nothing for a room."""
        named = [cell.category.lower() in PASSAGE_CATEGORIES for cell in self.cells]
        unnamed = [cells for cells in self._floors.values() if not any(named[i] for i in cells)]
        inferred = {i for cells in unnamed for i in self._infer_passages(cells)}
        found = []
        for i, cell in enumerate(self.cells):
            values = [v for key, _, v in (t.partition("=") for t in cell.tags) if key == "passage"]
            told = PASSAGE_TAGS.get(values[0].lower()) if values else None
            if told is None and not named[i]:
                found.append("inferred" if i in inferred else "")
            else:
                found.append("" if told is False else "marked")
        return found

    def _infer_passages(self, floor: list[int]) -> list[int]:
        facing: dict[int, set[int]] = defaultdict(set)
        frontage: Counter[int] = Counter()
        for i in floor:
            for ring in shapely.get_rings(shapely.get_parts(self.shapes[i])):
                for a, b in pairwise(shapely.get_coordinates(ring).astype(int).tolist()):
                    middle = div(a[0] + b[0], 2), div(a[1] + b[1], 2)
                    ruler = Ruler.at(self.coordinates, middle[1])
                    wall = ruler.offset(a, b)
                    for away in -500, 500:
                        point = ruler.moved(
                            middle, (0, away) if abs(wall[0]) > abs(wall[1]) else (away, 0)
                        )
                        faced = next(
                            (k for k in floor if shapely.intersects_xy(self.shapes[k], *point)), i
                        )
                        if self.sizes[faced] > self.sizes[i] and a != b:
                            facing[faced].add(i)
                            frontage[faced] += length(wall)
        return [
            i
            for i, cells in facing.items()
            if len(cells) >= 5 and (frontage[i] // 1000) ** 2 >= 24 * self.sizes[i]
        ]
