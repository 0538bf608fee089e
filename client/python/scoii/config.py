"""What the package must know of a site to convert its times and positions."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from . import api
from .varints import new_column

INT32_MAX = 2**31 - 1


@dataclass(frozen=True)
class Config:
    zone: str
    lonlat: bool = False
    crs: str | None = None  # None for a site in its own metres
    origin: tuple[float, float] = (0, 0)
    per_number: float = 1e3  # whole units in one of the site's own numbers
    decimals: int = 3

    @classmethod
    def of(cls, config: Any) -> Self:
        """From a SiteConfig."""
        if api.words("Coordinates")[config.coordinates] == "lonlat":
            return cls(config.zone, True, "EPSG:4326", per_number=1e7, decimals=7)
        if not config.HasField("projection"):
            return cls(config.zone)
        system = config.projection
        origin, metres = (system.origin_x, system.origin_y), system.metres_per_unit
        decimals = min(max(math.ceil(3 + math.log10(metres)), 3), 7)
        return cls(config.zone, False, system.crs, origin, metres * 1e3, decimals)

    @property
    def coordinates(self) -> str:
        return "lonlat" if self.lonlat else self.crs or "metres"

    def to_numbers(self, axis: int, whole: np.ndarray) -> np.ndarray:
        numbers = np.divide(whole, self.per_number, out=new_column(len(whole), np.float64))
        if self.lonlat or not self.crs:
            return numbers
        return np.round(numbers + self.origin[axis], self.decimals)

    def to_whole(self, axis: int, numbers: np.ndarray) -> np.ndarray:
        """What does not fit stays beyond every site's reach, so the server rejects it."""
        with np.errstate(over="ignore", invalid="ignore"):
            whole = np.rint((numbers - self.origin[axis]) * self.per_number)
            return np.clip(whole, -INT32_MAX, INT32_MAX, out=whole).astype("<i4")
