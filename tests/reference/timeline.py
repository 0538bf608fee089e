"""Runs, stops and visits."""

from typing import NamedTuple

import numpy as np

from .fixes import Fixes
from .plan import OUTSIDE

CLAIMED_WEIGHT = 6


class Settings(NamedTuple):
    max_gap: int = 600_000
    jitter: int = 60_000
    min_dwell: int = 60_000
    accuracy: float | None = 0  # metres, or None for auto, which a new site of the server's has
    delay: int = 300_000
    inside_bias: float = 0.5


class Window(NamedTuple):
    """[start, end)"""

    start: int = -(2**60)
    end: int = 2**60


ALWAYS = Window()


class Run(NamedTuple):
    object: str
    cell: int
    begin: int
    end: int
    fixes: int
    claimed: int  # the part of its length that a room has claimed
    ended: str  # moved, lost or open


class Stop(NamedTuple):
    object: str
    cell: int
    begin: int
    end: int
    ended: str

    @property
    def length(self) -> int:
        return self.end - self.begin

    def overlaps(self, window: Window) -> bool:
        return self.begin < window.end and (self.end > window.start or self.begin >= window.start)

    def begins_in(self, window: Window) -> bool:
        return window.start <= self.begin < window.end

    def time_in(self, window: Window) -> int:
        return max(0, min(self.end, window.end) - max(self.begin, window.start))


def runs(fixes: Fixes, cells: np.ndarray, claimed: np.ndarray, max_gap: int) -> list[Run]:
    """Every object's runs in order, those outside too."""
    if not len(fixes):
        return []
    later = np.r_[np.diff(fixes.object) == 0, False]
    follows = later & np.r_[np.diff(fixes.time) <= max_gap, False]
    last = np.flatnonzero(~follows | np.r_[np.diff(cells) != 0, True])
    first = np.r_[0, last[:-1] + 1]
    waits = np.r_[np.diff(fixes.time), 0] * follows
    columns = (
        np.array(fixes.object_names, object)[fixes.object[first]],
        cells[first],
        fixes.time[first],
        fixes.time[last + follows[last]],
        last - first + 1,
        np.add.reduceat(waits * claimed, first),
        np.array(["open", "lost", "moved"], object)[later[last].astype(int) + follows[last]],
    )
    return [Run(*row) for row in zip(*(c.tolist() for c in columns), strict=True) if row[0]]


def stops(fixes: Fixes, cells: np.ndarray, claimed: np.ndarray, settings: Settings) -> list[Stop]:
    """Runs with their excursions forgiven, by object and in order, leaving out those outside."""
    all_runs, found, first = runs(fixes, cells, claimed, settings.max_gap), [], 0
    while first < len(all_runs):
        start, last, ahead, owed = all_runs[first], first, first, 0
        while owed < settings.jitter and all_runs[ahead].ended == "moved":
            ahead += 1
            run = all_runs[ahead]
            weight = min(
                run.end - run.begin + (CLAIMED_WEIGHT - 1) * run.claimed,
                run.fixes * settings.jitter // 3,
            )
            owed = max(0, owed - weight) if run.cell == start.cell else owed + weight
            if run.cell == start.cell and owed == 0:
                last = ahead
        if start.cell != OUTSIDE:
            end = all_runs[last]
            found.append(Stop(start.object, start.cell, start.begin, end.end, end.ended))
        first = last + 1
    return found
