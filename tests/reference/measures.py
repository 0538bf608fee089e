"""Offsets in whole millimetres, as placing and the passage rule measure them."""

from typing import NamedTuple, Self

UNIT_OF_LATITUDE_UM = 11_120
HALF_TURN = 180 * 10**7

Point = tuple[int, int]


def div(a: int, b: int) -> int:
    """Rounds towards zero. `b` is positive."""
    return a // b if a >= 0 else -(-a // b)


def length(offset: Point) -> int:
    shorter, longer = sorted(map(abs, offset))
    return longer + shorter // 2


class Ruler(NamedTuple):
    """The micrometres in a whole unit of x and of y, at one place."""

    east: int = 1000
    north: int = 1000
    wraps: bool = False

    @classmethod
    def at(cls, coordinates: str, y: int) -> Self:
        if coordinates == "metres":
            return cls()
        squared = div(y, 10**7) ** 2
        east = UNIT_OF_LATITUDE_UM * (32400 - 4 * squared) // (32400 + squared)
        return cls(max(east, 100), UNIT_OF_LATITUDE_UM, True)

    def _wrapped(self, x: int) -> int:
        if self.wraps and abs(x) > HALF_TURN:
            return x - 2 * HALF_TURN if x > 0 else x + 2 * HALF_TURN
        return x

    def offset(self, origin: Point, to: Point) -> Point:
        east, north = self._wrapped(to[0] - origin[0]), to[1] - origin[1]
        return div(east * self.east, 1000), div(north * self.north, 1000)

    def moved(self, point: Point, offset: Point) -> Point:
        east, north = div(offset[0] * 1000, self.east), div(offset[1] * 1000, self.north)
        return self._wrapped(point[0] + east), point[1] + north
