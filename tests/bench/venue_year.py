"""A year of a mall with Wi-Fi positioning, as it reaches the server hour by hour.

Each day 3,000 visitors report every 30 s, with recorded errors. One in five keeps one id and comes
back; the rest change theirs as they go, so that the year has five million one-off ids. Twenty staff
work every day. A hundredth of the fixes come a week late, and each month some shops change hands.
"""

import json
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from harness import Server, pb
from harness.package import compile_api
from reference import DAY, HOUR, SECOND, Cell

from .driver import LONGEST_S
from .simulate import FIRST_DAY_MS, Mall, itinerary
from .visitors import read_series

VISITORS, REGULARS, STAFF, ONE_OFF_IDS = 3000, 100_000, 20, 5_000_000
PATHS = 4000
EVERY_S = 30
LATE_DAYS = 7
HEX = np.frombuffer(b"0123456789abcdef", np.uint8)


def mac_addresses(numbers: np.ndarray) -> pa.Array:
    """Different numbers below 2^40 give different addresses, in no order."""
    mixed = numbers.astype(np.uint64) * np.uint64(0x9E3779B97F) % np.uint64(1 << 40)
    text = np.tile(np.frombuffer(b"02:00:00:00:00:00", np.uint8), (len(numbers), 1))
    for digit in range(10):
        text[:, 3 + digit + digit // 2] = HEX[mixed >> np.uint64(36 - 4 * digit) & np.uint64(15)]
    return pa.array(text.view("S17").ravel()).cast(pa.string())


def regular(number: int) -> str:
    """The id of a visitor who comes back or, from REGULARS on, of one of the staff."""
    return mac_addresses(np.array([number]))[0].as_py()


class Year:
    def __init__(self, cells: list[Cell], seed: int) -> None:
        rng, self.seed = np.random.default_rng(seed), seed
        mall = Mall(cells, rng)
        self.floors = pa.array(mall.floors)
        self.paths = [self._sample(*itinerary(mall, rng, k < STAFF)) for k in range(STAFF + PATHS)]
        self.errors = np.concatenate(read_series("wifi-walking"))
        length = np.mean([len(path) for path in self.paths[STAFF:]])
        self.fixes_an_id = length / (ONE_OFF_IDS / 365 / (VISITORS * 4 / 5) - 0.5)

    @staticmethod
    def _sample(places: np.ndarray, seconds: np.ndarray) -> np.ndarray:
        at = np.arange(0, seconds[-1], EVERY_S)
        x, y = (np.interp(at, seconds, places[:, axis]) for axis in (1, 2))
        return np.c_[places[np.searchsorted(seconds, at), 0], x, y]

    def day(self, day: int) -> dict[str, np.ndarray]:
        """Its fixes in time order, with numbers for objects and floors."""
        rng = np.random.default_rng([self.seed, day])
        chosen = [*range(STAFF), *rng.integers(STAFF, STAFF + PATHS, VISITORS)]
        lengths = np.array([len(self.paths[k]) for k in chosen])
        floor, x, y = np.concatenate([self.paths[k] for k in chosen]).T
        who = np.repeat(np.arange(len(chosen)), lengths)
        step = np.arange(len(who)) - np.repeat(lengths.cumsum() - lengths, lengths)

        hours = np.r_[rng.uniform(9, 10, STAFF), rng.triangular(10, 17, 20.5, VISITORS)]
        time = FIRST_DAY_MS + day * DAY + (hours * HOUR).astype(np.int64)[who]
        time += step * EVERY_S * SECOND + rng.integers(0, 5 * SECOND, len(who))

        # The errors were recorded every 2 s.
        start = rng.integers(len(self.errors), size=len(chosen))
        error = self.errors[(start[who] + step * (EVERY_S // 2)) % len(self.errors)]
        off = (error[:, 0] + 1j * error[:, 1]) * np.exp(2j * np.pi * rng.random(len(chosen)))[who]

        kept = np.r_[REGULARS + np.arange(STAFF), rng.choice(REGULARS, VISITORS // 5, False)]
        one_off = ((day + 1) * len(chosen) + who) * 1024 + (step / self.fixes_an_id).astype(int)
        fixes = {
            "object": np.where(who < len(kept), kept[np.minimum(who, len(kept) - 1)], one_off),
            "time": time,
            "floor": (floor + error[:, 2]).astype(np.int32).clip(0, len(self.floors) - 1),
            "x": (x + off.real).round(2),
            "y": (y + off.imag).round(2),
            "late": rng.random(len(who)) < 0.01,
        }
        order = np.argsort(time, kind="stable")
        return {name: column[order] for name, column in fixes.items()}

    def _table(self, fixes: dict[str, np.ndarray], rows: np.ndarray) -> pa.Table:
        numbers, index = np.unique(fixes["object"][rows], return_inverse=True)
        return pa.table(
            {
                "object": pa.DictionaryArray.from_arrays(index, mac_addresses(numbers)),
                "time": pa.array(fixes["time"][rows], pa.timestamp("ms", "UTC")),
                "floor": pa.DictionaryArray.from_arrays(fixes["floor"][rows], self.floors),
                "x": fixes["x"][rows],
                "y": fixes["y"][rows],
            }
        )

    def hours(self, days: range, late: bool) -> Iterator[tuple[int, list[pa.Table]]]:
        """Each hour's begin, and what arrives in it."""
        due = defaultdict(list)
        for day in days:
            fixes = self.day(day)
            hour = fixes["time"] // HOUR + fixes["late"] * late * LATE_DAYS * 24
            for at in np.unique(hour):
                due[int(at) * HOUR].append(self._table(fixes, np.flatnonzero(hour == at)))
            for at in sorted(due):
                if at < FIRST_DAY_MS + (day + 1) * DAY:
                    yield at, due.pop(at)


def refit(plan: Path, month: int, path: Path) -> Path:
    """The plan after ten shops a month have changed hands."""
    drawn = json.loads(plan.read_text())
    for changed in range(10 * month):
        properties = drawn["features"][-1 - changed * 7 % len(drawn["features"])]["properties"]
        properties["name"] = f"Tenant {changed}"
    path.write_text(json.dumps(drawn))
    return path


def feed(server: Server, name: str, year: Year, plan: Path, days: range, late: bool = True) -> int:
    """Makes a site, and folds it after each hour of `days`. Returns how many fixes it sent."""
    compile_api()
    import scoii

    server.scoii("plan", name, plan, "--coordinates", "metres")
    for number in range(REGULARS, REGULARS + STAFF):
        server.scoii("label", name, regular(number), "role=staff")
    site, month, sent = scoii.connect(server.address, progress=False).site(name), 0, 0
    for at, tables in year.hours(days, late):
        if (at - FIRST_DAY_MS) // (31 * DAY) > month:
            month = (at - FIRST_DAY_MS) // (31 * DAY)
            refitted = refit(plan, month, server.log_path.with_name("refit.geojson"))
            server.scoii("plan", name, refitted, "--from", at // DAY * DAY)
            print(f"month {month}: {sent:,} fixes", file=sys.stderr)
        for table in tables:
            site.ingest(table)
            sent += len(table)
        server.stub.Compact(pb.CompactRequest(site=name, settle=True), timeout=LONGEST_S)
    return sent
