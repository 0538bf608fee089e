"""What the peers share: their input, and SQL that all three understand."""

import re
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import shapely
import shapely.affinity

SERIES_S = 8  # after this long, a series of questions is cut short

WINDOW = "time >= {start} AND time < {end}"
OVERLAP = "finish > {start} AND start < {end}"
FIXES = "count(*) n, count(DISTINCT object) o"
VISITS = (
    "count(*) v, count(DISTINCT object) u, sum(least(finish, {end}) - greatest(start, {start})) d"
)
BOX = "floor = '{floor}' AND x >= {x0} AND x <= {x1} AND y >= {y0} AND y <= {y1}"
SQL = {
    "trajectory": f"""
        SELECT 1, cell, time FROM (
          SELECT cell, time, lag(cell, 1, -2) OVER (ORDER BY time) AS previous
          FROM fixes WHERE object = '{{object}}' AND {WINDOW}) t
        WHERE cell != previous""",
    "one cell": f"""
        SELECT * FROM (SELECT {FIXES} FROM fixes WHERE cell = {{cell}} AND {WINDOW}) f,
                      (SELECT {VISITS} FROM visits WHERE cell = {{cell}} AND {OVERLAP}) v""",
    "all cells": f"""
        SELECT n, o, v, u, d, cell
        FROM (SELECT cell, {FIXES} FROM fixes WHERE cell >= 0 AND {WINDOW} GROUP BY cell) f
        LEFT JOIN (SELECT cell, {VISITS} FROM visits WHERE {OVERLAP} GROUP BY cell) v
        USING (cell)""",
    "box": f"SELECT {FIXES} FROM fixes WHERE {BOX} AND {WINDOW}",
    "flows": """
        SELECT count(*), origin, cell, count(DISTINCT object), {median} FROM (
          SELECT object, cell, start, lag(cell, 1, -2) OVER w AS origin,
                 start - lag(finish) OVER w AS travel
          FROM visits WHERE finish >= {start} - 3600000 AND start < {end}
          WINDOW w AS (PARTITION BY object ORDER BY start)) t
        WHERE origin >= 0 AND start >= {start} AND travel <= 3600000 GROUP BY origin, cell""",
    "contacts": """
        SELECT sum(least(b.finish, a.finish, {end}) - greatest(b.start, a.start, {start})),
               b.object, b.cell
        FROM stops b JOIN (SELECT * FROM stops WHERE object = '{object}') a ON a.cell = b.cell
        WHERE b.object != '{object}' AND b.start < a.finish AND b.finish > a.start
          AND least(b.finish, a.finish, {end}) > greatest(b.start, a.start, {start})
        GROUP BY b.object, b.cell""",
}


class Input(NamedTuple):
    """`shapes` holds (cell, floor, polygon). Spatial joins are flat, so the floors lie side by
    side, `floor_shift` metres apart in the order of `floors`."""

    folder: Path
    fixes: Path
    stops: Path
    visits: Path
    shapes: list[tuple[int, str, shapely.Geometry]]
    floors: list[str]
    floor_shift: int

    def offset(self, floor: str) -> int:
        return self.floors.index(floor) * self.floor_shift

    def flat_shapes(self) -> list[tuple[int, shapely.Geometry]]:
        return [
            (cell, shapely.affinity.translate(shape, self.offset(floor)))
            for cell, floor, shape in self.shapes
        ]


def timed(action: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    began = time.perf_counter()
    result = action(*arguments)
    return time.perf_counter() - began, result


def peak_memory(process: int | str = "self") -> float:
    """In MiB."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[0]) / 1024


class Peer(ABC):
    """Opens the database in `given.folder`."""

    sql = SQL
    median = "median(travel)"

    def __init__(self, given: Input) -> None:
        self.given = given

    @abstractmethod
    def run(self, sql: str) -> list[tuple]: ...

    @abstractmethod
    def load(self) -> tuple[float, int]:
        """Returns the seconds until the fixes are located, indexed and durable, and their bytes."""

    @abstractmethod
    def close(self) -> None: ...

    def peak_memory(self) -> float:
        return peak_memory()

    def ask(self, shape: str, series: list[dict]) -> list[tuple[float, list[tuple]]]:
        """Returns the seconds and the rows of each question that there was time for."""
        answers: list[tuple[float, list[tuple]]] = []
        for parameters in series if shape in self.sql else []:
            offset = self.given.offset(parameters["floor"]) * 1000
            sql = self.sql[shape].format(**parameters, median=self.median, offset=offset)
            answers.append(timed(self.run, sql))
            if len(answers) >= 5 and sum(seconds for seconds, _ in answers) > SERIES_S:
                break
        return answers
