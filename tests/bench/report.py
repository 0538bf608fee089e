"""The figures of a run, as Markdown."""

import os
import re
import sys
import traceback
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from harness import BUILD, ROOT, run

OURS = "scoii"
PEERS = ("ClickHouse", "DuckDB", "PostGIS", "QuestDB")
BASELINE = "Baseline"
UNITS = "fixes/s", "ms", "bytes a fix"  # in the order of their rows


class Job(NamedTuple):
    """`target` is how many times better than the best of `against` ours should be."""

    title: str
    unit: str
    against: tuple[str, ...] = ()
    target: float | None = None
    table: str = ""  # the heading that it goes under


def figure(value: float | None) -> str:
    if value is None:
        return ""
    return f"{float(f'{value:.3g}'):,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def markdown(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """A column of figures is set to the right."""
    rule = "".join(
        "--:|"
        if any(re.fullmatch(r"[-+]?[\d,. ]+[x%]?", "".join(row[i : i + 1])) for row in rows) and i
        else "---|"
        for i in range(len(header))
    )
    lines = [f"| {' | '.join(row)} |" for row in (header, *rows)]
    return "\n".join([lines[0], f"|{rule}", *lines[1:]])


def median_and_p99(seconds: Sequence[float]) -> tuple[float, float]:
    """In milliseconds, by nearest rank."""
    median, p99 = np.percentile(seconds, [50, 99], method="inverted_cdf") * 1000
    return median, p99


def _origin() -> str:
    processor = re.search(r"^Model name: *(.*)", run("lscpu").stdout, re.MULTILINE)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    cache = (BUILD / "CMakeCache.txt").read_text()
    compiler, kind = (
        re.findall(rf"CMAKE_{n}:\w+=(.*)", cache)[0] for n in ("C_COMPILER", "BUILD_TYPE")
    )
    return (
        f"{len(os.sched_getaffinity(0))} cores of {processor[1] if processor else 'a processor'}, "
        f"{memory:.0f} GiB; {run(compiler, '--version').stdout.splitlines()[0]}, {kind}; "
        f"commit {run('git', '-C', ROOT, 'describe', '--always', '--dirty').stdout.strip()}."
    )


class Report:
    def __init__(self) -> None:
        self.notes = [f"`tests/bench/run {' '.join(sys.argv[1:])}`", _origin()]
        self._figures: dict[Job, dict[str, float]] = defaultdict(dict)
        self._latencies: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
        self._tables: list[str] = []
        self._rows: dict[tuple[str, ...], list[Sequence[str]]] = defaultdict(list)
        self.failed = False

    def add(self, job: Job, system: str, value: float) -> None:
        self._figures[job][system] = value
        print(
            f"{job.table or 'Other'}: {job.title}: {system}: {figure(value)} {job.unit}",
            file=sys.stderr,
        )

    def add_latency(
        self, job: Job, system: str, cold: Sequence[float], warm: Sequence[float], error: float = 0
    ) -> None:
        """`error` is the largest relative difference between an answer and the reference's."""
        figures = map(figure, (*median_and_p99(warm), *median_and_p99(cold)))
        self._latencies[job.title, system] = {
            "Samples": str(len(warm)),
            **dict(zip(("Warm", "p99", "After a restart", "p99 then"), figures, strict=True)),
            "Answers": f"off by up to {error:.2%}" if error else "equal",
        }
        self.add(job, system, median_and_p99(warm)[0])

    def add_table(self, title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
        self.add_text(title, markdown(header, rows))

    def add_row(self, title: str, header: Sequence[str], row: Sequence[str]) -> None:
        self._rows[title, *header].append(row)

    @contextmanager
    def surviving(self, what: str) -> Iterator[None]:
        """A failure is told, in the tables too, and the run goes on."""
        try:
            yield
        except Exception:
            traceback.print_exc()
            self.failed = True
            self.notes.append(f"**Failed: {what}.**")

    def add_text(self, title: str, text: str) -> None:
        self._tables.append(f"## {title}\n\n{text}")

    def _main_row(self, job: Job, systems: Sequence[str]) -> list[str]:
        figures, verdict = self._figures[job], ["", f"{job.target:g}x" if job.target else ""]
        rivals = [figures[system] for system in job.against if system in figures]
        if rivals and OURS in figures:
            ours = figures[OURS]
            ratio = ours / max(rivals) if job.unit.endswith("/s") else min(rivals) / ours
            verdict[0] = f"{ratio:.2f}x"
            if job.target:
                verdict[1] += ", met" if ratio >= job.target else ", **missed**"
        return [job.title, job.unit, *(figure(figures.get(s)) for s in systems), *verdict]

    def write(self, path: Path) -> str:
        parts = ["  \n".join(self.notes)]
        for table in sorted({job.table for job in self._figures}, key=lambda t: (not t, t)):
            jobs = [job for job in self._figures if job.table == table]
            jobs.sort(key=lambda job: UNITS.index(job.unit) if job.unit in UNITS else len(UNITS))
            used = {system for job in jobs for system in self._figures[job]}
            systems = [system for system in (OURS, *PEERS, BASELINE) if system in used]
            rows = [self._main_row(job, systems) for job in jobs]
            text = markdown(["Job", "Unit", *systems, "Times better", "Target"], rows)
            parts.append(f"## {table or 'Other figures'}\n\n{text}")
        if self._latencies:
            header = ["Question", "System", *next(iter(self._latencies.values()))]
            rows = [[*key, *row.values()] for key, row in sorted(self._latencies.items())]
            parts.append(f"## Median and 99th percentile (ms)\n\n{markdown(header, rows)}")
        gathered = [f"## {key[0]}\n\n{markdown(key[1:], rows)}" for key, rows in self._rows.items()]
        text = "\n\n".join(parts + self._tables + gathered) + "\n"
        path.write_text(text)
        return text
