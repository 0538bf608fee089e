"""Each feature through each interface, on a small site and on a large one."""

import warnings
from contextlib import closing
from pathlib import Path

import pyarrow as pa

from harness.gateway import Gateway
from harness.package import compile_api
from harness.spark import local_spark

from ..report import figure
from ..session import Session
from .chores import chores
from .doors import Doors
from .questions import questions
from .watches import WAYS as WATCH_WAYS
from .watches import watches

SMALL_FIXES, LIVE_OBJECTS = 20_000, 20_000
WAYS = "gRPC", "API as JSON", "Table by URL", "Command", "Python"


def _fill(doors: Doors, plan: Path, fixes: pa.Table) -> None:
    doors.command("plan", plan, "--coordinates", "metres")
    doors.command("plan", plan, "--layer", "zones")
    doors.python.ingest(fixes.set_column(1, "time", fixes["time"].cast(pa.timestamp("ms", "UTC"))))
    doors.python.label(fixes["object"].unique().to_pylist()[::10], {"role": "staff"})
    doors.server.call("Compact", site=doors.site, settle=True)


def interfaces(session: Session) -> None:
    compile_api()
    import scoii

    warnings.simplefilter("ignore", scoii.ScoiiWarning)  # that 2 m is too near for such errors
    *_, workload = session.inputs.values()
    plan, report, done = workload.plan, session.report, []
    with (
        session.server(planned=False) as server,
        Gateway(server) as gateway,
        scoii.connect(server.address, progress=False) as client,
    ):
        for site, count, scale in ("small", SMALL_FIXES, 100), ("large", None, 1):
            fixes = workload.table.slice(0, count)
            with closing(gateway.connect()) as connection:
                doors = Doors(server, gateway, connection, client, site, session.scratch())
                _fill(doors, plan, fixes)
                rows = list(questions(doors, fixes.slice(len(fixes) // 2, 1).to_pylist()[0]))
                title = f"Each interface, with {len(fixes):,} fixes (ms)"
                report.add_table(title, ["Question", "Rows", *WAYS], rows)
                with local_spark(doors.folder) as spark:
                    done.append(dict(chores(doors, spark, plan, fixes, scale)))
                server.call("Compact", site=site, settle=True)
                connection.close()  # it has idled for longer than the gateway waits
                rows = list(watches(doors, fixes, LIVE_OBJECTS // scale))
                title = f"Each interface, with {LIVE_OBJECTS // scale:,} objects present (ms)"
                report.add_table(title, ["Case", "Rows", *WATCH_WAYS], rows)
    rows = [[title, *(figure(each[title] * 1000) for each in done)] for title in done[0]]
    report.add_table("What one interface does (ms)", ["Command", "Small", "Large"], rows)
