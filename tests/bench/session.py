"""What the sections of one run share."""

import tempfile
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import pyarrow as pa

from harness import HBase, Server
from reference import HOUR

from . import driver
from .peers.peer import timed
from .report import Report
from .workload import SITE, Workload, warmed

BATCH = 10_000


@dataclass
class Session:
    standard: Workload
    seed: int
    peers: list[str]
    ours: bool
    store: str
    cleanup: ExitStack
    lonlat: Sequence[Path] = ()
    inputs: dict[str, Workload] = field(default_factory=dict)  # with placing, by their titles
    days: int | None = None  # unless each section is to have its own
    report: Report = field(default_factory=Report)

    def scratch(self) -> Path:
        """An empty folder, for the length of the run."""
        return Path(self.cleanup.enter_context(tempfile.TemporaryDirectory(prefix="scoii-bench-")))

    @cached_property
    def hbase(self) -> HBase:
        return HBase(self.scratch())

    @contextmanager
    def empty_store(self, store: str = "") -> Iterator[tuple[Path, list[str]]]:
        """A folder for a while, and the server's options that name the store."""
        with ExitStack() as held:
            folder = Path(held.enter_context(tempfile.TemporaryDirectory(prefix="scoii-bench-")))
            arguments = ["--data", str(folder / "data")]
            if (store or self.store) == "hbase":
                if not self.hbase.master.running:
                    held.enter_context(self.hbase)
                arguments = ["--hbase", self.hbase.address, "--table", f"t{uuid.uuid4().hex}"]
            yield folder, arguments

    @contextmanager
    def server(
        self, store: str = "", planned: bool = True, placing: bool = False
    ) -> Iterator[Server]:
        """On an empty store. If `planned`, it has the site with the standard plan."""
        with (
            self.empty_store(store) as (folder, options),
            Server(folder / "log", options) as server,
        ):
            if planned:
                self.plan(server, placing=placing)
            yield server

    def plan(self, server: Server, site: str = SITE, placing: bool = False) -> None:
        """`placing` is as for a Workload."""
        server.scoii("plan", site, self.standard.plan, "--coordinates", "metres")
        if not placing:
            server.call("UpdateSite", site=site, config={"settings": {"accuracy_m": 0}})

    def variant(self, name: str, make: Callable[[], pa.Table]) -> Workload:
        return Workload(self.standard.folder / name, self.standard.plan, make)


def load(server: Server, workload: Workload) -> float:
    """Loads the CSV until it is durable and folded. Returns the fixes a second."""
    csv = warmed(workload.csv)

    def work() -> None:
        server.scoii("ingest", SITE, csv, timeout=driver.LONGEST_S)
        server.call("Compact", site=SITE)

    return len(workload.table) / timed(work)[0]


def batch_file(workload: Workload, size: int = BATCH) -> Path:
    def write(path: Path) -> None:
        driver.write_requests(path, driver.batches(workload.table, size))

    return workload.file(f"batches-{size}", write)


def live_through(server: Server, workload: Workload) -> None:
    """Leaves the store as a live feed would: folded after each hour but the last, and with only
    the merges that the server itself finds due."""
    hour = None
    for request in driver.read_requests(batch_file(workload), "Ingest"):
        before, hour = hour, request.columns.time_delta_ms[0] // HOUR
        if before not in (None, hour):
            server.call("Compact", site=SITE, settle=True)
        list(server.stub.Ingest(iter([request])))


def stream(server: Server, requests: Path, fixes: int, **options: int) -> float:
    """Sends batches that hold so many fixes. Returns the fixes acknowledged a second."""
    acks = driver.drive(server, "Ingest", requests, **options)
    assert sum(ack.message.receipt.accepted for ack in acks) == fixes
    return fixes / (max(ack.received for ack in acks) - min(ack.sent for ack in acks))


def assert_holds(server: Server, fixes: int) -> None:
    assert server.call("WithinQuery", site=SITE).fixes == fixes
