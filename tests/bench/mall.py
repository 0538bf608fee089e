"""The default plan: a made-up mall as large as a real one, in metres.

It has the measures of the mall in the Indoor Location Competition 2.0: five floors and about 1,300
cells, from stalls of a few square metres to stores of thousands. A floor's outline is its walkway,
and the shops lie on it. No wall follows an axis.
"""

from collections.abc import Iterator

import numpy as np
import shapely
import shapely.affinity

from reference import Cell

# Each floor's width, depth and number of shops.
FLOORS = {
    "B1": (290, 215, 720),
    "F1": (215, 120, 175),
    "F2": (215, 120, 140),
    "F3": (215, 120, 145),
    "F4": (215, 120, 125),
}
TURN_DEGREES = 11
STALL_M2 = 22  # the least floor for a shop, with its share of the aisles
BLOCK_SHOPS = 14


def _block(box: np.ndarray, count: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Shops side by side, and back to back if there are enough, so that each has a front."""
    along = int(np.argmax(box[1] - box[0]))
    rows = np.array_split(rng.lognormal(0, 0.45, count), 2 if count >= 4 else 1)
    backs = np.linspace(box[0, 1 - along], box[1, 1 - along], len(rows) + 1)
    for row, widths in enumerate(rows):
        walls = np.interp(np.r_[0, widths.cumsum()], [0, widths.sum()], box[:, along])
        for i in range(len(widths)):
            shop = np.empty((2, 2))
            shop[:, along], shop[:, 1 - along] = walls[i : i + 2], backs[row : row + 2]
            yield shop


def _shops(box: np.ndarray, count: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Cuts a box, as two corners, by a corridor. One side gets more than its share of shops."""
    if count <= BLOCK_SHOPS:
        yield from _block(box, count, rng)
        return
    size, share = box[1] - box[0], rng.uniform(0.35, 0.65)
    axis, area = int(np.argmax(size)), size.prod()
    cut, corridor = box[0, axis] + share * size[axis], np.clip(area**0.5 / 14, 2, 7)
    first, second = box.copy(), box.copy()
    first[1, axis], second[0, axis] = cut - corridor / 2, cut + corridor / 2
    odds = share / (1 - share) * rng.lognormal(0, 2.2)
    room = area / min(STALL_M2, area / count)
    taken = np.clip(count * odds / (1 + odds), count - room * (1 - share), room * share)
    taken = int(np.clip(round(taken), 1, count - 1))
    yield from _shops(first, taken, rng)
    yield from _shops(second, count - taken, rng)


def _rounded(shape: shapely.Geometry, radius: float, pieces: int) -> shapely.Geometry:
    return shape.buffer(-radius, join_style="mitre").buffer(radius, quad_segs=pieces)


def _placed(shape: shapely.Geometry) -> shapely.Geometry:
    turned = shapely.affinity.rotate(shape, TURN_DEGREES, origin=(0, 220))
    return shapely.transform(turned, lambda points: points.round(3))


def draw_mall() -> list[Cell]:
    rng, cells = np.random.default_rng(1), []
    for floor, (width, depth, count) in FLOORS.items():
        outline = _rounded(shapely.box(0, 0, width, depth), 30, 18)
        cells.append(
            Cell(f"{floor}-walkway", _placed(outline), (floor,), f"{floor} walkway", "walkway")
        )
        inside = outline.buffer(-3)
        for number, box in enumerate(
            _shops(np.array([[3, 3], [width - 3, depth - 3.0]]), count, rng)
        ):
            shop = shapely.box(*box.ravel())
            if rng.random() < 0.1:
                shop = _rounded(shop, min(box[1] - box[0]) / 4, 2)
            if (shop := shop.intersection(inside)).area >= 1:
                name = f"{floor}-{number + 1:03}"
                cells.append(Cell(rng.bytes(12).hex(), _placed(shop), (floor,), name, "unit"))
    return cells
