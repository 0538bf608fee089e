"""Random plans, fixes and questions, made to meet the edges of every definition."""

import random
from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle
from typing import Any

import shapely

from reference import DAY, HOUR, MINUTE, SECOND, Calendar, Cell, Fix, Hours, Options, milliseconds
from reference.range import FIGURES

from .twin import KINDS, Twin

DAYS = 4
SIDE_M = 24
FLOORS = ("F1", "B1")
CATEGORIES = ("shop", "shop", "food", "")
TAGS = ("sale", "brand=a", "brand=b", "kind=服装")
GROUPINGS = ("site", "floor", "category", "tag:brand")
LABELS = ("role=staff", "role=guard", "team=red")
FLOOR_CODE = "20010"  # a floor that no plan has, until it is given an alias

# A zone and a first day. Most of them change their clocks within DAYS days.
CALENDARS = (
    ("UTC", "1969-12-30"),
    ("Europe/Paris", "2024-03-29"),
    ("Europe/Paris", "2024-10-25"),
    ("Asia/Kolkata", "2024-02-28"),
    ("America/St_Johns", "2023-11-03"),
    ("Australia/Lord_Howe", "2024-04-05"),
    ("America/Sao_Paulo", "2018-11-02"),
)
SETTINGS = {
    "max_gap": (1, 20 * SECOND, MINUTE, 10 * MINUTE, HOUR, 2 * DAY),
    "jitter": (0, 0, 1, 2, 10 * SECOND, 30 * SECOND, 100 * SECOND, 20 * MINUTE),
    "min_dwell": (0, 1, 20 * SECOND, MINUTE, 30 * MINUTE),
}
# Waits between fixes that tie with the default settings, or miss by a millisecond.
AWKWARD_WAITS = (0, 0, 1, 20_000, 19_999, 60_000, 59_999, 600_000, 600_001, 599_999, 1_900_000)

Spot = tuple[str, float, float]


class World:
    """`crowd` objects walk for about `steps` fixes each, among some that stay for days."""

    def __init__(self, rng: random.Random, crowd: int = 12, steps: int = 200, start: int = 0):
        self.rng = rng
        self.zone, day = rng.choice(CALENDARS)
        self.start = start or milliseconds(f"{day}T00:00Z")
        self.cells = self.draw_plan()
        self.spots = [self._spot() for _ in range(12)]

        walkers = [f"0a:bc:00:00:{i // 256:02x}:{i % 256:02x}" for i in range(crowd)]
        tracks = {name: self._walk(steps) for name in (*walkers, "", "Ab", "ab", "顾客")}
        tracks |= {"once": self._walk(1), "still": self._stay((1,), 10 * MINUTE)}
        tracks["on a wall"] = self._stay((1, 1), 5 * MINUTE)
        tracks["in a corner"] = self._stay(rng.choice([(2, 1, 1), (2, 2), (4, 1), (2, 1)]), 420_000)
        self.objects = [name for name in tracks if name]
        self.fixes = sorted(
            (
                Fix(self.spelling(name), time, *spot)
                for name, track in tracks.items()
                for time, spot in track
            ),
            key=lambda fix: fix.time,
        )

    def spelling(self, name: str) -> str:
        if name.count(":") != 5:
            return name
        return self.rng.choice([name, name.upper(), name.upper().replace(":", "-")])

    def draw_plan(self) -> list[Cell]:
        """Rooms that share walls, inside a hall, with shapes that nest, overlap and repeat."""
        rng, hall = self.rng, shapely.box(0, 0, SIDE_M, SIDE_M)
        holed = shapely.box(12, 12, 22, 22).difference(shapely.box(15, 15, 19, 19))
        twice = shapely.box(0, 16, 4, 20)
        shapes = [shapely.box(x, 0, x + 6, 8) for x in range(0, SIDE_M, 6)]
        shapes += [holed, twice, twice, shapely.box(4, 9, 7, 12).union(shapely.box(9, 9, 11, 11))]
        for _ in range(3):
            x, y = rng.randrange(SIDE_M - 4), rng.randrange(SIDE_M - 4)
            shapes.append(shapely.Polygon([(x, y), (x + rng.randint(3, 9), y + 1), (x + 2, y + 7)]))
        rng.shuffle(shapes)
        cells = [Cell(f"hall-{floor}", hall, (floor,), "Hall", "walkway") for floor in FLOORS]
        for i, shape in enumerate(shapes):
            floors = rng.choice([FLOORS[:1], FLOORS[:1], FLOORS[1:], FLOORS])
            tags = tuple(rng.sample(TAGS, rng.randint(0, 3)))
            cells.append(Cell(str(i), shape, floors, f"店 {i % 9}", rng.choice(CATEGORIES), tags))
        return cells

    def refit(self) -> list[Cell]:
        """The plan with some cells gone, moved, let to a new tenant or described anew."""
        changes = (
            lambda cell: cell,
            lambda cell: cell,
            lambda cell: replace(cell, shape=self.rng.choice(self.cells).shape),
            lambda cell: replace(cell, name=f"New {cell.id}"),
            lambda cell: replace(cell, category="clinic", tags=("brand=c",)),
        )
        return [self.rng.choice(changes)(cell) for cell in self.cells if self.rng.random() < 0.85]

    def _spot(self) -> Spot:
        """Often on a wall, and now and then outside or on a floor that the plan lacks."""
        rng = self.rng
        floor = rng.choice(["F1"] * 8 + ["B1"] * 3 + ["f1", "b1", FLOOR_CODE, ""])
        x, y = (rng.randint(-1, SIDE_M) + rng.choice([0, 0, 0.5, 0.001, -0.001]) for _ in "xy")
        return floor, x, y

    def _walk(self, steps: int) -> Iterator[tuple[int, Spot]]:
        """Trips that gather around the same hours, so that objects meet and cross midnight."""
        rng, time = self.rng, 0
        pace, grain = rng.choice([2, 10, 20, 60]) * SECOND, rng.choice([1, SECOND, SECOND])
        for step in range(steps):
            if step == 0 or rng.random() < 3 / steps:
                hour = rng.choice([0, 0, 0, 1, 11])
                time = self.start + rng.randint(1, DAYS - 1) * DAY + hour * HOUR
                time -= rng.randrange(30) * MINUTE
            if step == 0 or rng.random() < 0.08:
                home, other = (rng.choice([*self.spots, self._spot()]) for _ in range(2))
                wobble = rng.choice([0, 0, 0.1, 0.3, 0.5])
            yield time, rng.choice([other, other, self._spot()]) if rng.random() < wobble else home
            usual = rng.randint(pace // 2, pace * 2) // grain * grain
            time += rng.choice(AWKWARD_WAITS) if rng.random() < 0.05 else usual

    def _stay(self, pattern: tuple[int, ...], wait: int) -> Iterator[tuple[int, Spot]]:
        """Days without a silence, with so many fixes in turn at each of a few spots."""
        spots = self.rng.sample([("F1", 3, 4), ("F1", 9, 4), ("F1", 13, 10.5), ("F1", -5, 0)], 3)
        turns = cycle(spot for spot, n in zip(spots, pattern, strict=False) for _ in range(n))
        first = self.start + self.rng.randrange(DAY // wait) * wait
        return zip(range(first, first + 5 * DAY // 2, wait), turns, strict=False)

    def parts(self, count: int, fixes: list[Fix] | None = None) -> list[list[Fix]]:
        """The fixes in their order, cut at random."""
        fixes = self.fixes if fixes is None else fixes
        cuts = sorted(self.rng.sample(range(1, len(fixes)), count - 1))
        return [fixes[a:b] for a, b in zip([0, *cuts], [*cuts, len(fixes)], strict=True)]

    def some_settings(self) -> dict[str, int]:
        names = self.rng.sample(list(SETTINGS), self.rng.randint(1, 3))
        return {name: self.rng.choice(SETTINGS[name]) for name in sorted(names)}

    def some_time(self) -> int:
        """At or next to a fix, a midnight or an hour, or else anywhere."""
        rng = self.rng
        near = rng.choice(self.fixes).time
        choices = [near, near, near // DAY * DAY, near // HOUR * HOUR]
        anywhere = self.start + rng.randrange(-HOUR, DAYS * DAY + HOUR)
        return rng.choice([*choices, anywhere]) + rng.choice([0, 0, 0, 1, -1])

    def _some_window(self, twin: Twin, options: Options) -> tuple[int | None, int | None]:
        rng, view = self.rng, twin.view(options)
        while True:
            edges = [self.some_time(), self.some_time()]
            if view.stops:
                stop = rng.choice(view.stops)
                edges += [stop.begin, stop.end, (stop.begin + stop.end) // 2, stop.begin + 1]
            first = rng.choice(edges)
            second = rng.choice([*edges, first + rng.choice([1, MINUTE, HOUR, DAY])])
            bounds = sorted([first, second])
            start, end = (None if view.extent and rng.random() < 0.2 else t for t in bounds)
            if view.window(start, end).start < view.window(start, end).end:
                return start, end

    def _some_cell_filter(self, twin: Twin) -> dict:
        cells = twin.view().places
        if not cells or self.rng.random() < 0.4:
            return {}
        floor = self.rng.choice(self.rng.choice(cells).floor.split(";"))
        categories = [cell.category for cell in self.rng.choices(cells, k=2)]
        return {"floors": [self.rng.choice([floor, floor.lower()])], "categories": categories}

    def _some_arguments(self, twin: Twin, kind: str, options: Options, length: int) -> dict:
        rng, places = self.rng, twin.view(options).places
        texts = [text for place in places for text in (place.id, place.name)]
        cells = rng.sample(texts, min(len(texts), rng.randint(1, 3)))
        objects = [self.spelling(name) for name in rng.sample([*self.objects, "nobody"], 3)]
        lengths = [n for n in (SECOND, 7 * MINUTE, HOUR, 5 * HOUR, 30 * HOUR) if length < 30 * n]
        hours = Hours(*(half * HOUR // 2 for half in rng.sample([0, 1, 5, 11, 24, 47], 2)))
        optional: dict[str, Any]
        always: dict[str, Any] = {}
        match kind:
            case "rows":
                optional = {
                    "cells": cells,
                    "every": rng.choice([*lengths, *map(Calendar, ("day", "week", "month"))]),
                    "hours": hours,
                    "look_back": rng.choice([MINUTE, HOUR, 3 * DAY]),
                    "visit_length_bounds": [MINUTE, 2 * MINUTE, HOUR],
                }
                optional |= rng.choice([{"passers_by": True}, {"passing_distance_m": 1.5}])
                optional |= {"percentiles": [0, 90, 33.333, 100], "exit_percentiles": [50, 99.9]}
                optional |= {
                    "by_label": rng.choice(["role", "role", "mac", "still"])
                } | self._some_cell_filter(twin)
                optional |= rng.choice([{}, {"figures": rng.sample(FIGURES, rng.randint(1, 6))}])
                if rng.random() < 0.3:
                    optional["every"] = Calendar(rng.choice(["hour_of_week", "day_of_week"]))
                    del optional["look_back"]
            case "visits" | "stops" | "fixes":
                optional = {"cells": cells, "objects": objects, "hours": hours}
                optional |= self._some_cell_filter(twin)
            case "flows":
                optional = {"cells": cells, "max_travel": rng.choice([0, MINUTE, 2 * DAY])}
                optional["skip"] = [rng.choice(["walkway", "passage"]), "B1"]
            case "routes" | "overlap":
                optional = {"cells": cells, "passages": True, "skip": [rng.choice(["food", "B1"])]}
                if kind == "routes":
                    optional |= {"max_travel": rng.choice([0, MINUTE, 2 * DAY]), "whole": True}
                    optional |= {"length": rng.choice([1, 2, 5]), "limit": rng.choice([1, 3, 500])}
            case "funnel":
                texts += [t for place in places for t in (place.category, *place.tags) if t]
                always = {"via": rng.choices(texts, k=rng.randint(2, 4))}
                optional = {
                    "max_travel": rng.choice([0, MINUTE, HOUR, 2 * DAY]),
                    "every": rng.choice([*lengths, Calendar("day"), Calendar("hour_of_week")]),
                    "percentiles": [0, 33.333, 100],
                }
            case "contacts":
                always, optional = {"object": objects[0]}, {"skip": ["passage", "food"]}
            case "exposure":
                always = {"object": objects[0], "within_m": rng.choice([0.001, 0.5, 2, 6, 30])}
                optional = {"episodes": True}
            case "objects":
                optional = {"visited": cells}
            case _:
                return {"object": objects[0]}
        return always | {name: value for name, value in optional.items() if rng.random() < 0.4}

    def some_options(self) -> Options:
        rng = self.rng
        return Options(
            settings=tuple(self.some_settings().items()) if rng.random() < 0.6 else (),
            group_by=rng.choice(GROUPINGS) if rng.random() < 0.4 else "",
        )

    def examine(self, twin: Twin, count: int = 20, options: Options | None = None) -> None:
        """Checks every stop, and then `count` random questions.

        Without `options`, half have the site's own and half have others.
        """
        choices = [options] if options else [Options(), self.some_options()]
        for chosen in choices:
            twin.ask("stops", options=chosen)
        for kind in self.rng.choices([*KINDS, "rows", "rows", "rows", "trajectory"], k=count):
            chosen = self.rng.choice(choices)
            start, end = self._some_window(twin, chosen)
            during = twin.view(chosen).window(start, end)
            if kind == "funnel" and not twin.view(chosen).places:
                continue
            arguments = self._some_arguments(twin, kind, chosen, during.end - during.start)
            if kind == "rows" and start is not None and self.rng.random() < 0.3:
                arguments["compare_previous"] = True
            twin.ask(kind, start, end, chosen, self.rng.choice([1, 1, 1, 3, 12]), **arguments)
